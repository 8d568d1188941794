package model

import (
	"slices"

	"berth.dev/berth/internal/reason"
)

// A grant is the devices and volumes of one pod that is on a node only in a trial or a hold. It is unmet if
// they could not be allocated.
type grant struct {
	shape     *Shape
	as        presence
	giveBacks []func()
	unmet     bool
}

// grant allocates for so many more pods of a shape, or gives it back if count is negative.
func (n *Node) grant(as presence, shape *Shape, count int) {
	for ; count > 0 && len(shape.Allocators) > 0; count-- {
		g := grant{shape: shape, as: as, unmet: true}
		if n.Spec != nil {
			var lacks reason.Cause
			g.giveBacks, lacks = shape.allocate(n, as == expected)
			// A hold that only waits for a volume in use takes nothing from the node's other pods, so it counts as met.
			g.unmet = lacks != reason.None && (as == present || lacks != reason.VolumeInUse)
		}
		n.grants = append(n.grants, g)
	}
	for at := len(n.grants) - 1; count < 0 && at >= 0; at-- {
		if g := n.grants[at]; g.shape == shape && g.as == as {
			giveBack(g.giveBacks)
			n.grants, count = slices.Delete(n.grants, at, at+1), count+1
		}
	}
}

// lendSupplies frees the volumes and devices of the pods that a hold waits for, until that is undone. The hold can
// then take those, and need not close its node to all other allocations.
func (c *Cluster) lendSupplies(part *NodeHold) (undo func()) {
	lenders := slices.DeleteFunc(slices.Clone(part.Node.Pods), func(p *Pod) bool { return p.lifted || !part.awaits(p) })
	lift := func(lifted bool) {
		for _, p := range lenders {
			p.lifted = lifted
			c.liftSupplies(p)
		}
	}
	lift(true)
	return func() { lift(false) }
}

func (c *Cluster) liftSupplies(p *Pod) {
	if p.Uses != nil || p.Shape.Accelerators > 0 {
		for _, supply := range c.supplies.all {
			supply.Lift(p)
		}
	}
}

func (s *Shape) allocate(n *Node, isHeld bool) (giveBacks []func(), lacks reason.Cause) {
	for _, allocator := range s.Allocators {
		undo, lacks := allocator.Take(n, isHeld)
		if lacks != reason.None {
			giveBack(giveBacks)
			return nil, lacks
		}
		giveBacks = append(giveBacks, undo)
	}
	return giveBacks, reason.None
}

func giveBack(giveBacks []func()) {
	for _, undo := range slices.Backward(giveBacks) {
		undo()
	}
}

// isOverdrawn reports whether pods that are tried or held on the node lack their allocations.
func (n *Node) isOverdrawn() bool {
	return slices.ContainsFunc(n.grants, func(g grant) bool { return g.unmet })
}

// allocatorsReject tries to allocate for one more pod. While a hold on the node lacks its own, whatever frees up is kept for it.
func (c *Cluster) allocatorsReject(s *Shape, n *Node) reason.Cause {
	if len(s.Allocators) == 0 {
		return reason.None
	}
	if n.isOverdrawn() {
		return reason.NoDevice
	}
	version := c.supplies.version
	giveBacks, lacks := s.allocate(n, false)
	giveBack(giveBacks)
	c.supplies.version = version // all is as it was
	return lacks
}
