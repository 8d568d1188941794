package turn

import (
	"maps"
	"slices"
	"time"

	"berth.dev/berth/internal/engine/share"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

// A Block is what stops a line, other than room.
type Block struct {
	Why reason.Reason
	// Under is the queue below which room must be given up for the line to be worth another look.
	Under *share.Queue
	// AnyRoom is set if other pods of the gang could pass, so that room anywhere is worth a look.
	AnyRoom bool
	// Lacks is the resource that it would get if others left it enough. With IsBarrier, later gangs are to do so.
	Lacks     model.Resource
	IsBarrier bool
	// Until is when it may end by itself, if that is known.
	Until time.Time
	// Yields is whether evictions could lift it.
	Yields bool
}

func (t *Turns) watchedBy(b *Block) *share.Queue {
	if b.AnyRoom {
		return t.tree.Root
	}
	return b.Under
}

func (t *Turns) setBlock(l *Line, b *Block) {
	if l.Block != nil {
		model.PutUnder(t.blocked, t.watchedBy(l.Block), l, struct{}{}, false)
		delete(l.queue.blocked, l)
	}
	if l.Block = b; b == nil {
		return
	}
	model.PutUnder(t.blocked, t.watchedBy(b), l, struct{}{}, true)
	l.queue.blocked[l] = struct{}{}
	if ahead := l.queue.barrier; b.IsBarrier && (ahead == nil || l.rank.Admitted().Compare(ahead.Rank.Admitted()) < 0) {
		l.queue.barrier = l.First()
	}
}

// Reblock gives a blocked line another block, or with nil lets it go on.
func (t *Turns) Reblock(l *Line, b *Block) {
	if t.setBlock(l, b); b == nil {
		l.hasTried, t.reordered[l.Queue] = l.lacksRoom(), struct{}{}
	}
	t.agenda.update(l)
}

// NoteReleased is for a queue that has given up room, which may unblock lines at it and above.
func (t *Turns) NoteReleased(q *share.Queue) {
	if len(t.blocked) > 0 {
		t.released[q] = struct{}{}
	}
}

// NoteLeaving is for a queue whose pods have begun to leave, which may let gangs be admitted within its limits.
func (t *Turns) NoteLeaving(q *share.Queue) {
	for above := range q.Path() {
		for l := range t.blocked[above] {
			if l.Stage == Admitting {
				t.NoteChanged(l.Queue)
			}
		}
	}
}

// NoteChanged is for a queue whose own lines may be unblocked.
func (t *Turns) NoteChanged(q *share.Queue) { t.changed[q] = struct{}{} }

// NoteReordered is for a queue in which another gang may be the next to reserve.
func (t *Turns) NoteReordered(q *share.Queue) { t.reordered[q] = struct{}{} }

// TakeReordered calls visit for each queue whose first gang may have changed since the last call, in no order.
func (t *Turns) TakeReordered(visit func(*share.Queue)) {
	for q := range t.reordered {
		visit(q)
	}
	clear(t.reordered)
}

// TakeUnblocked returns the blocked lines that the changes since the last call may have freed, in no order.
func (t *Turns) TakeUnblocked() (lines []*Line) {
	seen := set[*share.Queue]{}
	for q := range t.released {
		for ; q != nil; q = q.Parent {
			if _, done := seen[q]; !done {
				seen[q], lines = struct{}{}, slices.AppendSeq(lines, maps.Keys(t.blocked[q]))
			}
		}
	}
	for q := range t.changed {
		if queue := t.queues[q]; queue != nil {
			for l := range queue.blocked {
				if _, done := seen[t.watchedBy(l.Block)]; !done {
					lines = append(lines, l)
				}
			}
		}
	}
	clear(t.released)
	clear(t.changed)
	return lines
}
