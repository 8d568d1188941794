package engine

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
}

type vertex struct {
	heap.Position
	queue    *share.Queue
	parent   *vertex
	lines    heap.Heap[*line]
	children heap.Heap[*vertex]
	// stale lists the children whose first line may have changed, and isStale is whether it is listed.
	stale   []*vertex
	isStale bool

	first    *line
	rank     rank
	standing share.Standing
}

func (v *vertex) compare(other *vertex) int {
	if order := cmp.Or(int(v.rank.stage)-int(other.rank.stage), v.standing.Compare(other.standing)); order != 0 {
		return order
	}
	return v.rank.compare(&other.rank)
}

func (a *agenda) vertexOf(q *share.Queue) *vertex {
	v := a.vertices[q]
	if v == nil {
		v = &vertex{queue: q, lines: heap.New(func(a, b *line) int { return a.rank.compare(&b.rank) }), children: heap.New((*vertex).compare)}
		if a.vertices[q] = v; q.Parent != nil {
			v.parent = a.vertexOf(q.Parent)
		}
	}
	return v
}

// update puts a line on the agenda, moves it or takes it off, as it now needs.
func (a *agenda) update(l *line) {
	if !l.hasTurn() && !l.InHeap() {
		return
	}
	v := a.vertexOf(l.queue)
	if l.hasTurn() {
		v.lines.Put(l)
	} else {
		v.lines.Remove(l)
	}
	for ; v.parent != nil && !v.isStale; v = v.parent {
		v.isStale, v.parent.stale = true, append(v.parent.stale, v)
	}
}

// regrow follows a change to the queue tree.
func (a *agenda) regrow() {
	old := a.vertices
	a.vertices = map[*share.Queue]*vertex{}
	for _, v := range old {
		for v.lines.Len() > 0 {
			l := v.lines.First()
			v.lines.Remove(l)
			a.update(l)
		}
	}
}

// next returns the line whose turn it is, or nil.
func (a *agenda) next(now time.Time) *line {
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
		child.rank = child.first.rank
		if len(v.queue.Children) > 2 || v.parent != nil { // alone beside the strays, it has no one to stand against
			need, basis := child.first.first().need, share.Placing
			switch {
			case child.rank.stage == admitting:
				basis = share.Admitting
			case child.first.first().reservation != nil:
				basis = share.Claiming
			case child.first.alone != nil: // what is held for it counts as taken already
				need = nil
			}
			child.standing = a.tree.Standing(child.queue, need, basis, now)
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
