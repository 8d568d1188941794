package turn

import (
	"cmp"
	"iter"
	"slices"
	"time"

	"berth.dev/berth/internal/engine/share"
	"berth.dev/berth/internal/heap"
	"berth.dev/berth/internal/model"
)

// A Line is gangs of one queue that every rule treats alike. Only its first is ever tried, and what stops
// that one stops them all, so no event costs more for a longer line.
type Line struct {
	Key
	// Block is set while something other than room stops it.
	Block *Block
	// CannotReserve is whether its first gang found nothing to reserve.
	CannotReserve bool

	queue *Queue
	// lanes are by the ranks of their first gangs, and briefest holds the gangs that end in a known time, by that.
	lanes    heap.Heap[*lane]
	length   int
	briefest heap.Heap[*brief]
	rank     Rank // the first gang's
	// hasTried is whether it has had its turn since its cohort was woken. isCalled gives it one all the same.
	hasTried, isCalled, isDeferred bool

	heap.Position // on the agenda
	inQueue       queuePosition
}

// A Key is all that the gangs of a line have in common. A rule that tells gangs apart needs a field here.
type Key struct {
	Queue    *share.Queue
	Stage    Stage
	Priority int32
	// These say when its gangs may evict, and whether they could be evicted at once.
	NeverPreempts, WasEvicted, IsEvictable bool
	Delay                                  time.Duration
	Patience                               model.Span
	// Core is set for gangs whose next step would add to their queue's core.
	Core string
	// A line for room has a cohort. One for admission has a class, and is or is not overdue.
	Cohort    *Cohort
	Class     string
	IsOverdue bool
	// Limited is set where each user has a limit.
	Limited *share.User
	// Alone is set for a gang that is like no other, since something is held for it.
	Alone *Waiter
}

// brief is a gang's place among those of its line that end in a known time.
type brief struct {
	heap.Position
	waiter  *Waiter
	runtime time.Duration
}

// compare goes by nothing that changes while a gang is in line, as its user's load does.
func (b *brief) compare(other *brief) int {
	ours, theirs := b.waiter.Rank.WithLoad(0), other.waiter.Rank.WithLoad(0)
	return cmp.Or(cmp.Compare(b.runtime, other.runtime), ours.Compare(&theirs))
}

type queuePosition struct {
	heap.Position
	line *Line
}

// A Queue is the lines of one queue.
type Queue struct {
	lines   int
	blocked set[*Line]
	// starting holds the lines that wait for room for a minimum, by rank.
	starting heap.Heap[*queuePosition]
	// barrier is the first gang that waits only for others to leave it enough quota.
	barrier *Waiter
}

// First returns the gang that is tried for the line.
func (l *Line) First() *Waiter { return l.lanes.First().waiters.First() }

// Len is how many gangs it has. A line that has none is never used again.
func (l *Line) Len() int { return l.length }

// All returns its gangs, in no order.
func (l *Line) All() []*Waiter {
	if l.lanes.Len() == 1 {
		return l.lanes.First().waiters.All()
	}
	all := make([]*Waiter, 0, l.length)
	for _, lane := range l.lanes.All() {
		all = append(all, lane.waiters.All()...)
	}
	return all
}

// Briefest returns the gang that would end soonest, or nil if none has a known end.
func (l *Line) Briefest() *Waiter {
	if l.briefest.Len() == 0 {
		return nil
	}
	return l.briefest.First().waiter
}

// IsFirstToStart reports whether no other line of its queue is ahead of it for a minimum.
func (l *Line) IsFirstToStart() bool {
	return l.queue.starting.Len() == 0 || l.queue.starting.First().line == l
}

// Front is how many of a queue's lines are near enough its front to be looked at: the top four levels of a heap.
const Front = 15

// IsFirstAmong reports whether the line is first to start, or is near the front, not blocked, and behind no line that counts.
func (l *Line) IsFirstAmong(counts func(*Line) bool) bool {
	front := l.queue.starting.All()[:min(l.queue.starting.Len(), Front)]
	return l.IsFirstToStart() || (l.Block == nil && slices.ContainsFunc(front, func(at *queuePosition) bool { return at.line == l }) &&
		!slices.ContainsFunc(front, func(at *queuePosition) bool { return at.line.rank.Compare(&l.rank) < 0 && counts(at.line) }))
}

// Barrier returns the first gang of the line's queue that waits only for quota, or nil.
func (l *Line) Barrier() *Waiter { return l.queue.barrier }

// Starting yields up to so many of a queue's lines that wait to start, from near the front.
func (t *Turns) Starting(q *share.Queue, most int) iter.Seq[*Line] {
	return func(yield func(*Line) bool) {
		queue := t.queues[q]
		for i := 0; queue != nil && i < min(queue.starting.Len(), most); i++ {
			if !yield(queue.starting.All()[i].line) {
				return
			}
		}
	}
}

// HasTurn reports whether the line is on the agenda, or is to be.
func (l *Line) HasTurn() bool { return l.Len() > 0 && (l.isCalled || (l.Block == nil && !l.hasTried)) }

func (l *Line) lacksRoom() bool { return l.Cohort != nil && l.Cohort.Room == NoRoom }

// Enter puts a gang in line. Runtime is how long it runs at most, or zero.
func (t *Turns) Enter(w *Waiter, key Key, runtime time.Duration) {
	l := t.lines[key]
	if l == nil {
		l = t.newLine(key)
	}
	w.Line = l
	if t.enterLane(w); runtime > 0 {
		w.brief.waiter, w.brief.runtime = w, runtime
		l.briefest.Put(&w.brief)
	}
	if l.First() == w || l.Briefest() == w {
		l.hasTried = l.lacksRoom()
	}
	t.reorder(l)
	t.countBumped(w.Rank.lane, 1)
}

func (t *Turns) newLine(key Key) *Line {
	l := &Line{
		Key: key, queue: t.queues[key.Queue], lanes: heap.New((*lane).compare), briefest: heap.New((*brief).compare),
	}
	if l.queue == nil {
		l.queue = &Queue{blocked: set[*Line]{}, starting: heap.New(func(a, b *queuePosition) int { return a.line.rank.Compare(&b.line.rank) })}
		t.queues[key.Queue] = l.queue
	}
	l.queue.lines++
	if l.inQueue.line, t.lines[key] = l, l; l.Cohort != nil {
		l.Cohort.lines[l] = struct{}{}
	}
	return l
}

// Leave takes a gang out of its line, if it is in one. Its rank may change only while it is in none.
func (t *Turns) Leave(w *Waiter) {
	l := w.Line
	if l == nil {
		return
	}
	w.Line = nil
	t.leaveLane(w)
	if l.briefest.Remove(&w.brief); l.queue.barrier == w {
		l.queue.barrier, t.changed[l.Queue] = nil, struct{}{}
	}
	t.reorder(l)
	t.countBumped(w.Rank.lane, -1)
}

// reorder follows a change to a line's gangs.
func (t *Turns) reorder(l *Line) {
	if l.Len() == 0 {
		t.dropLine(l)
		return
	}
	if first := l.First(); l.rank != first.Rank {
		t.setBlock(l, nil)
		// Its cohort may have no room, but a new gang has yet to look for victims.
		l.rank, l.CannotReserve, l.isCalled = first.Rank, false, l.isCalled || (l.lacksRoom() && !first.HasPlanned)
		t.placeInQueue(l)
	}
	t.agenda.update(l)
}

func (t *Turns) placeInQueue(l *Line) {
	if l.Stage == Starting || l.Stage == Completing || l.Stage == Resuming {
		l.queue.starting.Put(&l.inQueue)
		t.reordered[l.Queue] = struct{}{}
	}
}

func (t *Turns) dropLine(l *Line) {
	t.setBlock(l, nil)
	t.agenda.update(l)
	if delete(t.lines, l.Key); l.Cohort != nil {
		delete(l.Cohort.lines, l)
	}
	if l.isDeferred {
		t.deferred = slices.DeleteFunc(t.deferred, func(other *Line) bool { return other == l })
	}
	if l.inQueue.InHeap() {
		l.queue.starting.Remove(&l.inQueue)
		t.reordered[l.Queue] = struct{}{}
	}
	if l.queue.lines--; l.queue.lines == 0 {
		delete(t.queues, l.Queue)
	}
}
