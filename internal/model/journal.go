package model

import "slices"

// journal records changes to nodes' room twice over: to undo trials, and to let caches catch up.
type journal struct {
	trials []trial

	touched  []*Node
	dropped  Cursor // how many entries have left the front of touched
	revision uint64
}

// A trial puts pods on a node, or else lifts a hold or a pod.
type trial struct {
	shape *Shape
	node  *Node
	count int
	bare  bool
	hold  *Hold
	pod   *Pod
	cards []string
}

// A Mark is a point among the trials that Undo can return to.
type Mark int

// Mark returns the present point.
func (c *Cluster) Mark() Mark { return Mark(len(c.journal.trials)) }

// Try puts so many pods of a shape on a node until it is undone. If they have parts, it returns the cards of each in turn.
// All trials must be undone before the next event.
func (c *Cluster) Try(shape *Shape, n *Node, count int) (cards []string) {
	if shape.Part.GPUs > 0 {
		cards = n.gpus().pick(shape.Part, count)
	}
	c.try(trial{shape: shape, node: n, count: count, cards: cards})
	return cards
}

// TryWithout takes a pod off its node, or with false puts it back, until that is undone.
func (c *Cluster) TryWithout(p *Pod, without bool) {
	if without {
		c.try(trial{pod: p, count: -1})
	} else {
		c.try(trial{pod: p, count: 1})
	}
}

func (c *Cluster) try(t trial) {
	c.journal.trials = append(c.journal.trials, t)
	c.play(t, t.count)
}

func (c *Cluster) play(t trial, count int) {
	switch {
	case t.hold != nil:
		t.hold.lifted = count < 0
		for _, part := range t.hold.Nodes {
			c.applyHold(part, count)
			part.Node.cover()
		}
	case t.pod != nil:
		c.Lift(t.pod, count < 0)
	case t.bare:
		t.node.Ceiling.Add(t.shape.Request, -count)
		c.Touch(t.node)
	default:
		c.chargeAs(present, t.shape, t.node, count)
		t.node.grant(present, t.shape, count)
		if count < 0 {
			t.node.tried = t.node.tried[:len(t.node.tried)-len(t.cards)]
			return
		}
		for _, name := range t.cards {
			t.node.tried = append(t.node.tried, triedPart{t.shape.Part, name})
		}
	}
}

// Undo takes back every trial since the mark.
func (c *Cluster) Undo(mark Mark) {
	for _, t := range slices.Backward(c.journal.trials[mark:]) {
		c.play(t, -t.count)
	}
	c.journal.trials = c.journal.trials[:mark]
}

func (c *Cluster) chargePod(p *Pod, sign int) {
	if p.Permanent {
		p.Node.Ceiling.Add(p.Shape.Request, -sign)
		c.changes.Ceilings = append(c.changes.Ceilings, p.Node)
	}
	c.chargeAs(present, p.Shape, p.Node, sign)
	c.changes.Peers = c.changes.Peers || p.Shape.HasTerms()
}

// presence is whether pods are on a node or only have room held there. Those keep others away, but attract none.
type presence uint8

const (
	present presence = iota
	expected
)

func (c *Cluster) chargeAs(as presence, shape *Shape, n *Node, count int) {
	n.Free.Add(shape.Request, -count)
	if shape.Part.GPUs > 0 {
		n.parts += count
	} else if as == present {
		n.wholes += count * shape.wholeGPUs
	}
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
		t.count(t.selected[as], n, count)
	}
	for _, t := range shape.Avoids {
		t.count(t.avoiders, n, count)
	}
	c.Touch(n)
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

// Touch notes that what a node has room for may have changed.
func (c *Cluster) Touch(n *Node) {
	j := &c.journal
	n.isDrawn = false
	if keep := max(len(c.nodes), 64); len(j.touched) >= 2*keep {
		j.dropped += Cursor(len(j.touched) - keep)
		j.touched = slices.Delete(j.touched, 0, len(j.touched)-keep)
	}
	j.touched = append(j.touched, n)
}
