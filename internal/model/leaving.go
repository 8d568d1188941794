package model

import (
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/bits-and-blooms/bitset"
)

// IsLeaving reports whether the pod holds room that it is about to give up, at once or after a checkpoint.
func (p *Pod) IsLeaving() bool {
	return p.Node != nil && (p.Deleting || p.doomed || !p.AskedAt.IsZero()) && !p.stuck
}

// Leaving yields the pods that are about to give up their room, in no order.
func (c *Cluster) Leaving() iter.Seq[*Pod] { return maps.Keys(c.leaving) }

func (c *Cluster) noteLeaving(p *Pod) {
	if p.IsLeaving() {
		c.leaving[p] = struct{}{}
	} else {
		delete(c.leaving, p)
	}
}

// Doom marks a pod as evicted, ahead of the API server.
func (c *Cluster) Doom(p *Pod) {
	for _, b := range c.BudgetsDrawnBy(p) {
		b.spent[p.Key] = p
	}
	c.restate(p, func() { p.doomed, p.AskedAt = true, time.Time{} })
}

// Spare takes back Doom, for a pod that was not evicted after all. It is no victim before the time.
func (c *Cluster) Spare(p *Pod, until time.Time) {
	for _, b := range c.budgets[p.Namespace] {
		delete(b.spent, p.Key)
	}
	c.restate(p, func() { p.doomed, p.IsCounted, p.SparedUntil = false, false, until })
	c.noteFreed(p.Node) // those who wait for it must look again
}

// Ask notes when a pod was asked to checkpoint, or with the zero time that it no longer is.
func (c *Cluster) Ask(p *Pod, at time.Time) {
	if c.restate(p, func() { p.AskedAt = at }); at.IsZero() {
		c.noteFreed(p.Node) // those who wait for it must look again
	}
}

// GiveUpOn notes that a pod which is being deleted cannot be counted on to end.
func (c *Cluster) GiveUpOn(p *Pod) {
	c.restate(p, func() { p.stuck = true })
	c.noteFreed(p.Node) // those who wait for it must look again
}

func (c *Cluster) restate(p *Pod, change func()) {
	change()
	c.noteLeaving(p)
	c.unsettle(p.Gang)
	if c.version++; p.Node != nil {
		c.revise(p.Node)
	}
}

// Lift takes a pod off its node's books, or with false puts it back. Unlike trials, lifts are taken back in any
// order, and are not journalled: whoever lifts a pod puts it back before the next event.
func (c *Cluster) Lift(p *Pod, lifted bool) {
	if c.lift(p, lifted) && len(p.Node.claims) > 0 {
		p.Node.cover()
	}
}

// LiftLeaving is Lift for every pod that is leaving.
func (c *Cluster) LiftLeaving() (putBack func()) {
	pods := slices.AppendSeq(make([]*Pod, 0, len(c.leaving)), c.Leaving())
	var seen bitset.BitSet
	var claimed []*Node
	for _, p := range pods {
		if n := p.Node; len(n.claims) > 0 && !seen.Test(uint(n.ID)) {
			seen.Set(uint(n.ID))
			claimed = append(claimed, n)
		}
	}
	lift := func(lifted bool) {
		for _, p := range pods {
			c.lift(p, lifted)
		}
		for _, n := range claimed {
			n.cover()
		}
	}
	lift(true)
	return func() { lift(false) }
}

func (c *Cluster) lift(p *Pod, lifted bool) (changed bool) {
	if p.lifted == lifted {
		return false
	}
	count := 1
	if p.lifted = lifted; lifted {
		count = -1
	}
	c.chargeAs(present, p.Shape, p.Node, count)
	c.liftSupplies(p)
	return true
}
