package model

import (
	"iter"
	"slices"

	"k8s.io/apimachinery/pkg/types"
)

// A Hold keeps room on some nodes for pods that cannot be bound yet.
type Hold struct {
	Claims []*Claim
	// For is set if evictions are making the room.
	For    *Gang
	lifted bool
}

// A Claim is a hold's part on one node. The pods that it waits for cover it for as long as they are there,
// so it takes from the free room only what they will not give.
type Claim struct {
	Node    *Node
	PodSets []PodSet
	Awaited []types.UID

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
	for _, claim := range h.Claims {
		claim.hold, claim.Node.claims = h, append(claim.Node.claims, claim)
		claim.findCovering()
		c.applyClaim(claim, 1)
		claim.Node.cover()
	}
	c.version++
}

// Release ends a hold.
func (c *Cluster) Release(h *Hold) {
	for _, claim := range h.Claims {
		n := claim.Node
		c.applyClaim(claim, -1)
		n.claims = slices.DeleteFunc(n.claims, func(other *Claim) bool { return other == claim })
		n.cover()
		c.noteFreed(n)
		c.changes.Peers = c.changes.Peers || slices.ContainsFunc(claim.PodSets, func(l PodSet) bool { return l.Shape.HasTerms() })
		c.forgetIfUnused(n)
	}
	c.version++
}

// Claimants yields the gangs for which evictions are making room on the node.
func (n *Node) Claimants() iter.Seq[*Gang] {
	return func(yield func(*Gang) bool) {
		for _, claim := range n.claims {
			if claim.hold.For != nil && !yield(claim.hold.For) {
				return
			}
		}
	}
}

// TryLifting gives back a hold's room until that is undone.
func (c *Cluster) TryLifting(h *Hold) { c.try(trial{hold: h, count: -1}) }

// IsAwaited reports whether a hold that is in force counts on a pod's leaving.
func (p *Pod) IsAwaited() bool {
	return slices.ContainsFunc(p.Node.claims, func(claim *Claim) bool { return !claim.hold.lifted && claim.awaits(p) })
}

func (claim *Claim) awaits(p *Pod) bool { return slices.Contains(claim.Awaited, p.Identity()) }

func (claim *Claim) findCovering() {
	claim.covering = claim.covering[:0]
	offset := 0
	for _, p := range claim.Node.Pods {
		if claim.awaits(p) {
			claim.covering = append(claim.covering, pledge{p, offset})
		}
		offset += len(p.Shape.Request)
	}
}

// Equal reports whether two claims hold the same room for the same wait.
func (claim *Claim) Equal(other *Claim) bool {
	return claim.Node == other.Node && slices.Equal(claim.PodSets, other.PodSets) && slices.Equal(claim.Awaited, other.Awaited)
}

// IsIdle reports whether any room is kept empty on the claim's node.
func (claim *Claim) IsIdle() bool { return claim.Node.keepsRoom }

func (c *Cluster) applyClaim(claim *Claim, sign int) {
	claim.Node.revision++
	if sign > 0 && slices.ContainsFunc(claim.PodSets, func(l PodSet) bool { return len(l.Shape.Allocators) > 0 }) {
		defer c.lendSupplies(claim)()
	}
	for _, l := range claim.PodSets {
		c.chargeAs(expected, l.Shape, claim.Node, sign*l.Count)
		claim.Node.grant(expected, l.Shape, sign*l.Count)
	}
}

// cover gives back to a node's free room as much of each claim as the pods that it waits for still hold.
// No claim is covered by pods that only another waits for, as those may stay long after its own have gone.
func (n *Node) cover() {
	n.Free.AddVector(n.covered, -1)
	n.covered, n.keepsRoom = n.covered[:0], false
	if len(n.claims) == 0 {
		return
	}
	var buffer [64]int64
	pledged := Vector(buffer[:0]) // of each request of each pod in turn, how much covers a claim already
	for _, claim := range n.claims {
		if !claim.hold.lifted {
			pledged = n.coverClaim(claim, pledged)
		}
	}
	n.Free.AddVector(n.covered, 1)
}

func (n *Node) coverClaim(claim *Claim, pledged Vector) Vector {
	if !slices.ContainsFunc(claim.covering, func(pl pledge) bool { return !pl.pod.lifted }) {
		n.keepsRoom = true
		return pledged
	}
	var buffer [8]int64
	wanted := Vector(buffer[:0])
	for _, l := range claim.PodSets {
		wanted = wanted.Plus(l.Shape.Request, l.Count)
	}
	n.covered.AddVector(wanted, 1)
	for _, pl := range claim.covering {
		if pl.pod.lifted {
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
	for _, claim := range n.claims {
		c.applyClaim(claim, -1)
	}
	n.Free.AddVector(n.covered, -1)
	n.covered = n.covered[:0]
	c.countCapacity(n, -1)
	change()
	c.countCapacity(n, 1)
	for _, claim := range n.claims {
		claim.findCovering()
		c.applyClaim(claim, 1)
	}
	n.cover()
	n.revision++
	c.version++
}
