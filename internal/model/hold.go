package model

import (
	"iter"
	"slices"

	"k8s.io/apimachinery/pkg/types"
)

// A Hold keeps room on some nodes for pods that cannot be bound yet.
type Hold struct {
	Nodes []*NodeHold
	// For is set if evictions are making the room.
	For *Gang
	// IsFirm is whether its pods keep the GPUs that they have parts of. Those of other holds take what is left.
	IsFirm bool
	lifted bool
}

// A NodeHold is a hold's part on one node. The pods that it waits for cover it for as long as they are there,
// so it takes from the free room only what they will not give.
type NodeHold struct {
	Node    *Node
	PodSets []PodSet
	Awaited []types.UID
	// Cards names the GPUs of each pod in turn that has a part.
	Cards []string

	hold *Hold
	// covering holds the awaited pods that are on the node.
	covering []pledge
}

// A pledge is an awaited pod, with the place of its first request among those of all the pods on its node.
type pledge struct {
	pod    *Pod
	offset int
}

// A PodSet is a number of equal pods.
type PodSet struct {
	Shape *Shape
	Count int
}

// Keep puts a hold in force.
func (c *Cluster) Keep(h *Hold) {
	for _, part := range h.Nodes {
		part.hold, part.Node.holds = h, append(part.Node.holds, part)
		part.findCovering()
		c.applyHold(part, 1)
		part.Node.cover()
		part.dealCards()
	}
	c.version++
}

// Release ends a hold.
func (c *Cluster) Release(h *Hold) {
	for _, part := range h.Nodes {
		n := part.Node
		c.applyHold(part, -1)
		n.holds = slices.DeleteFunc(n.holds, func(other *NodeHold) bool { return other == part })
		n.cover()
		c.noteFreed(n)
		c.changes.Peers = c.changes.Peers || slices.ContainsFunc(part.PodSets, func(l PodSet) bool { return l.Shape.HasTerms() })
		c.forgetIfUnused(n)
	}
	c.version++
}

// Claimants yields the gangs for which evictions are making room on the node.
func (n *Node) Claimants() iter.Seq[*Gang] {
	return func(yield func(*Gang) bool) {
		for _, part := range n.holds {
			if part.hold.For != nil && !yield(part.hold.For) {
				return
			}
		}
	}
}

// TryLifting gives back a hold's room until that is undone.
func (c *Cluster) TryLifting(h *Hold) {
	if !h.lifted {
		c.try(trial{hold: h, count: -1})
	}
}

// IsAwaited reports whether a hold that is in force counts on a pod's leaving.
func (p *Pod) IsAwaited() bool {
	return slices.ContainsFunc(p.Node.holds, func(part *NodeHold) bool { return !part.hold.lifted && part.awaits(p) })
}

// leavesCards reports whether holds may count on a pod's GPUs. They are dealt to all holds alike, and a claim must not be
// dealt those of a pod that only a reservation waits for.
func (p *Pod) leavesCards() bool {
	return p.IsAwaited() && (p.IsLeaving() || !slices.ContainsFunc(p.Node.holds, (*NodeHold).isClaim))
}

func (part *NodeHold) isClaim() bool { return !part.hold.lifted && part.hold.For != nil }

func (part *NodeHold) awaits(p *Pod) bool { return slices.Contains(part.Awaited, p.Identity()) }

func (part *NodeHold) findCovering() {
	part.covering = part.covering[:0]
	offset := 0
	for _, p := range part.Node.Pods {
		if part.awaits(p) {
			part.covering = append(part.covering, pledge{p, offset})
		}
		offset += len(p.Shape.Request)
	}
}

// Equal reports whether two holds hold the same room for the same wait.
func (part *NodeHold) Equal(other *NodeHold) bool {
	return part.Node == other.Node && slices.Equal(part.PodSets, other.PodSets) && slices.Equal(part.Awaited, other.Awaited)
}

// IsIdle reports whether any room is kept empty on the hold's node.
func (part *NodeHold) IsIdle() bool { return part.Node.keepsRoom }

func (c *Cluster) applyHold(part *NodeHold, sign int) {
	c.nextRevision(part.Node)
	if sign > 0 && slices.ContainsFunc(part.PodSets, func(l PodSet) bool { return len(l.Shape.Allocators) > 0 }) {
		defer c.lendSupplies(part)()
	}
	for _, l := range part.PodSets {
		c.chargeAs(expected, l.Shape, part.Node, sign*l.Count)
		part.Node.grant(expected, l.Shape, sign*l.Count)
	}
}

// cover gives back to a node's free room as much of each hold as the pods that it waits for still hold.
// No hold is covered by pods that only another waits for, as those may stay long after its own have gone.
func (n *Node) cover() {
	n.Free.AddVector(n.covered, -1)
	n.covered, n.keepsRoom = n.covered[:0], false
	if len(n.holds) == 0 {
		return
	}
	var buffer [64]int64
	pledged := Vector(buffer[:0]) // of each request of each pod in turn, how much covers a hold already
	for _, part := range n.holds {
		if !part.hold.lifted {
			pledged = n.coverHold(part, pledged)
		}
	}
	n.Free.AddVector(n.covered, 1)
}

// isCoveredBy is false of a victim that has been spared, whose room will never be the claim's.
func (part *NodeHold) isCoveredBy(pl pledge) bool {
	return !pl.pod.lifted && (part.hold.For == nil || pl.pod.IsLeaving())
}

func (n *Node) coverHold(part *NodeHold, pledged Vector) Vector {
	if !slices.ContainsFunc(part.covering, part.isCoveredBy) {
		n.keepsRoom = true
		return pledged
	}
	var buffer [8]int64
	wanted := Vector(buffer[:0])
	for _, l := range part.PodSets {
		wanted = wanted.Plus(l.Shape.Request, l.Count)
	}
	n.covered.AddVector(wanted, 1)
	for _, pl := range part.covering {
		if !part.isCoveredBy(pl) {
			continue
		}
		pledged = pledged.extended(pl.offset + len(pl.pod.Shape.Request))
		for i, ask := range pl.pod.Shape.Request {
			if amount := min(wanted.Of(ask.ID), ask.Value-pledged[pl.offset+i]); amount > 0 {
				wanted[ask.ID] -= amount
				pledged[pl.offset+i] += amount
			}
		}
	}
	n.covered.AddVector(wanted, -1)
	n.keepsRoom = n.keepsRoom || !wanted.Equal(nil)
	return pledged
}

// alter makes a change to a node or its pods, with all that is derived from them taken off meanwhile.
func (c *Cluster) alter(n *Node, change func()) {
	for _, part := range n.holds {
		c.applyHold(part, -1)
	}
	n.Free.AddVector(n.covered, -1)
	n.covered = n.covered[:0]
	c.countCapacity(n, -1)
	change()
	c.countCapacity(n, 1)
	for _, part := range n.holds {
		part.findCovering()
		c.applyHold(part, 1)
	}
	n.cover()
	c.nextRevision(n)
	c.version++
}
