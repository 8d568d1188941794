package model

import "slices"

// journal records changes to nodes' room twice over: to undo trials, and to let caches catch up.
type journal struct {
	trials []trial

	touched []*Node
	dropped Cursor // how many entries have left the front of touched
}

type trial struct {
	shape *Shape
	node  *Node
	count int
}

// A Mark is a point among the trials that Undo can return to.
type Mark int

// Mark returns the present point.
func (c *Cluster) Mark() Mark { return Mark(len(c.journal.trials)) }

// Try puts so many pods of a shape on a node, or takes them off if count is negative, until it is undone.
// All trials must be undone before the next event.
func (c *Cluster) Try(shape *Shape, n *Node, count int) {
	c.journal.trials = append(c.journal.trials, trial{shape, n, count})
	c.charge(shape, n, count)
}

// Undo takes back every trial since the mark.
func (c *Cluster) Undo(mark Mark) {
	for _, t := range slices.Backward(c.journal.trials[mark:]) {
		c.charge(t.shape, t.node, -t.count)
	}
	c.journal.trials = c.journal.trials[:mark]
}

// charge is the one place where a node's room changes.
func (c *Cluster) charge(shape *Shape, n *Node, count int) {
	n.Free.Add(shape.Request, -count)
	if len(shape.Ports) > 0 {
		for range count {
			n.portHolders = append(n.portHolders, shape)
		}
		for range -count {
			i := slices.Index(n.portHolders, shape)
			n.portHolders = slices.Delete(n.portHolders, i, i+1)
		}
	}
	for _, t := range shape.SelectedBy {
		t.count(t.selected, n, count)
	}
	for _, t := range shape.Avoids {
		t.count(t.avoiders, n, count)
	}
	c.journal.touch(n, len(c.nodes))
}

// A Cursor is a point in the history of the nodes' room.
type Cursor uint64

// Cursor returns the present point.
func (c *Cluster) Cursor() Cursor { return c.journal.dropped + Cursor(len(c.journal.touched)) }

// TouchedSince lists the nodes whose room has changed since the cursor, some perhaps many times.
// If that is so long ago that looking at every node is as quick, it reports false.
func (c *Cluster) TouchedSince(cursor Cursor) (nodes []*Node, ok bool) {
	if cursor < c.journal.dropped {
		return nil, false
	}
	return c.journal.touched[cursor-c.journal.dropped:], true
}

func (j *journal) touch(n *Node, nodes int) {
	if keep := max(nodes, 64); len(j.touched) >= 2*keep {
		j.dropped += Cursor(len(j.touched) - keep)
		j.touched = slices.Delete(j.touched, 0, len(j.touched)-keep)
	}
	j.touched = append(j.touched, n)
}
