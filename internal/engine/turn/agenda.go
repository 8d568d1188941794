package turn

import (
	"cmp"
	"time"

	"berth.dev/berth/internal/engine/share"
	"berth.dev/berth/internal/heap"
)

// The agenda holds the lines that have a turn coming, in a copy of the queue tree with a heap at every
// vertex. It is empty once a pass is finished, so no standing in it is ever much older than the pass.
type agenda struct {
	tree     *share.Tree
	vertices map[*share.Queue]*vertex
	lines    int
}

type vertex struct {
	heap.Position
	queue    *share.Queue
	parent   *vertex
	lines    heap.Heap[*Line]
	children heap.Heap[*vertex]
	// stale lists the children whose first line may have changed, and isStale is whether it is listed.
	stale   []*vertex
	isStale bool

	first    *Line
	rank     Rank
	standing share.Standing
}

func (v *vertex) compare(other *vertex) int {
	if order := cmp.Or(int(v.rank.Stage)-int(other.rank.Stage), v.standing.Compare(other.standing)); order != 0 {
		return order
	}
	return v.rank.Compare(&other.rank)
}

func (a *agenda) vertexOf(q *share.Queue) *vertex {
	v := a.vertices[q]
	if v == nil {
		v = &vertex{queue: q, lines: heap.New(func(a, b *Line) int { return a.rank.Compare(&b.rank) }), children: heap.New((*vertex).compare)}
		if a.vertices[q] = v; q.Parent != nil {
			v.parent = a.vertexOf(q.Parent)
		}
	}
	return v
}

// update puts a line on the agenda, moves it or takes it off, as it now needs.
func (a *agenda) update(l *Line) {
	if !l.HasTurn() && !l.InHeap() {
		return
	}
	v := a.vertexOf(l.Queue)
	a.lines -= v.lines.Len()
	if l.HasTurn() {
		v.lines.Put(l)
	} else {
		v.lines.Remove(l)
	}
	a.lines += v.lines.Len()
	for ; v.parent != nil && !v.isStale; v = v.parent {
		v.isStale, v.parent.stale = true, append(v.parent.stale, v)
	}
}

// regrow follows a change to the queue tree.
func (a *agenda) regrow() {
	old := a.vertices
	a.vertices, a.lines = map[*share.Queue]*vertex{}, 0
	for _, v := range old {
		for v.lines.Len() > 0 {
			l := v.lines.First()
			v.lines.Remove(l)
			a.update(l)
		}
	}
}

// next returns the line whose turn it is, or nil.
func (a *agenda) next(now time.Time) *Line {
	root := a.vertexOf(a.tree.Root)
	a.refresh(root, now)
	return root.first
}

func (a *agenda) refresh(v *vertex, now time.Time) {
	for _, child := range v.stale {
		if a.refresh(child, now); child.first == nil {
			v.children.Remove(child)
			continue
		}
		child.rank = child.first.rank.WithLoad(0)         // users take turns only within a queue
		if len(v.queue.Children) > 2 || v.parent != nil { // the root's first child takes only gangs that are in no queue
			basis := share.Holding
			if child.rank.Stage == Admitting {
				basis = share.Admitting
			}
			child.standing = a.tree.Standing(child.queue, &child.first.First().Work, basis, now)
		}
		v.children.Put(child)
	}
	v.stale, v.isStale, v.first = v.stale[:0], false, nil
	if v.lines.Len() > 0 {
		v.first = v.lines.First()
	} else if v.children.Len() > 0 {
		v.first = v.children.First().first
	}
}
