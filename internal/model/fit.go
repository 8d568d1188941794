package model

import (
	"cmp"
	"math"
	"slices"

	"github.com/cespare/xxhash/v2"

	"berth.dev/berth/internal/reason"
)

// Slots returns how many more pods of a shape a node that exists can take, under every rule.
// Allocators are tried for the first alone, so for a shape that has any the rest are a hope.
func (c *Cluster) Slots(s *Shape, n *Node) int {
	slots := s.Request.FitsIn(n.Free)
	if slots == 0 || !c.Admits(s, n) {
		return 0
	}
	if slots = n.gpuSlots(s, slots); slots == 0 || (len(s.Ports) == 0 && !s.HasTerms()) {
		return slots
	}
	if slots = min(slots, c.spreadSlots(s, n)); slots == 0 || s.neighbourRejects(n) != reason.None || c.allocatorsReject(s, n) != reason.None {
		return 0
	}
	return s.beside(n, slots)
}

// IsCrowdedOut reports whether the pods on a pod's node, holds aside, need more of something that it asks for than there is.
func (c *Cluster) IsCrowdedOut(p *Pod) bool {
	isShort := func(ask Ask) bool { return ask.Value > 0 && p.Node.Free.Of(ask.ID) < 0 }
	if p.Shape.Part.GPUs+p.Shape.wholeGPUs > 0 && p.Node.IsOverShared() {
		return true
	}
	if !slices.ContainsFunc(p.Shape.Request, isShort) {
		return false
	}
	defer c.Undo(c.Mark())
	for _, part := range p.Node.holds {
		c.TryLifting(part.hold)
	}
	return slices.ContainsFunc(p.Shape.Request, isShort)
}

// IsRepelledBy reports whether a pod of the other shape keeps this one away, or may: by a port, a term, its allocator,
// or the GPU that it is on.
func (s *Shape) IsRepelledBy(other *Shape) bool {
	return slices.ContainsFunc(s.Ports, func(port HostPort) bool { return slices.ContainsFunc(other.Ports, port.clashes) }) ||
		slices.ContainsFunc(s.Avoids, other.IsSelectedBy) || slices.ContainsFunc(other.Avoids, s.IsSelectedBy) ||
		(s.Part.GPUs+other.Part.GPUs > 0 && s.Accelerators > 0 && other.Accelerators > 0) ||
		len(s.Allocators) > 0 || slices.ContainsFunc(s.Spreads, func(spread Spread) bool { return other.IsSelectedBy(spread.Term) })
}

// IsAloneOn reports whether a node can hold no more than one pod of the shape, whatever its room.
func (s *Shape) IsAloneOn(n *Node) bool {
	return slices.ContainsFunc(s.Ports, func(p HostPort) bool { return !p.IsShared }) || s.avoidsItselfOn(n)
}

// beside caps a shape's slots on a node where its pods cannot be beside each other.
func (s *Shape) beside(n *Node, slots int) int {
	if s.IsAloneOn(n) {
		return min(slots, 1)
	}
	return slots
}

// FitsIn returns how many times a request fits in some room.
func (r Request) FitsIn(room Vector) int {
	for i := range slices.Backward(r) { // most nodes have no room, most often for the last, and to divide is slow
		if room.Of(r[i].ID) < r[i].Value {
			return 0
		}
	}
	times := int64(math.MaxInt16) // far above any kubelet's limit, and safe to add up
	for i := range r {
		times = min(times, room.Of(r[i].ID)/r[i].Value)
	}
	return int(times)
}

// Admits reports whether a node's own traits suit a shape, whatever runs there.
func (c *Cluster) Admits(s *Shape, n *Node) bool { return c.rejecter(s, n) == nil }

// Obstacle returns what keeps a shape off a node. Its Cause is reason.None if nothing does.
func (c *Cluster) Obstacle(s *Shape, n *Node) reason.Obstacle {
	if f := c.rejecter(s, n); f != nil {
		return reason.Obstacle{Cause: f.Rejects(n.Spec)}
	}
	var lacks reason.Obstacle
	for _, ask := range s.Request {
		if n.Free.Of(ask.ID) < ask.Value && (lacks.Cause == reason.None || c.Resources.IsAccelerator(ask.ID)) {
			lacks = reason.Obstacle{Cause: reason.Lacks, Resource: ask.Resource}
		}
	}
	if lacks.Cause != reason.None {
		return lacks
	}
	if n.gpuSlots(s, 1) == 0 {
		return reason.Obstacle{Cause: reason.NoOneGPU}
	}
	if c.spreadSlots(s, n) == 0 {
		return reason.Obstacle{Cause: reason.Uneven}
	}
	return reason.Obstacle{Cause: cmp.Or(s.neighbourRejects(n), c.allocatorsReject(s, n))}
}

// neighbourRejects applies the rules that depend on other pods.
func (s *Shape) neighbourRejects(n *Node) reason.Cause {
	for _, holder := range n.portHolders {
		for _, port := range s.Ports {
			if clashes := slices.ContainsFunc(holder.Ports, port.clashes); clashes && port.IsDisk {
				return reason.VolumeInUse
			} else if clashes {
				return reason.PortTaken
			}
		}
	}
	if slices.ContainsFunc(s.Avoids, func(t *Term) bool { return t.near(t.selected[present], n) || t.near(t.selected[expected], n) }) ||
		slices.ContainsFunc(s.SelectedBy, func(t *Term) bool { return t.near(t.avoiders, n) }) {
		return reason.Repelled
	}
	first := s.IsFirstOfItsSet()
	for _, t := range s.Seeks {
		if _, has := n.Label(t.Level); !has || (!first && !t.near(t.selected[present], n)) {
			return reason.NoPeer
		}
	}
	return reason.None
}

// PortsHash is equal for nodes whose ports are taken alike.
func (n *Node) PortsHash() (hash uint64) {
	for _, holder := range n.portHolders {
		hash += xxhash.Sum64String(holder.key)
	}
	return hash
}

// IsFirstOfItsSet reports whether a shape seeks pods like itself while none is placed. Such a pod may go anywhere.
func (s *Shape) IsFirstOfItsSet() bool {
	return len(s.Seeks) > 0 && !slices.ContainsFunc(s.Seeks, func(t *Term) bool { return len(t.selected[present].pods) > 0 || !s.IsSelectedBy(t) })
}

// IsSelectedBy reports whether a term selects the shape's pods.
func (s *Shape) IsSelectedBy(t *Term) bool { return slices.Contains(s.SelectedBy, t) }

func (s *Shape) avoidsItselfOn(n *Node) bool {
	return slices.ContainsFunc(s.Avoids, func(t *Term) bool {
		_, has := n.Label(t.Level)
		return has && s.IsSelectedBy(t)
	})
}
