package model

import (
	"iter"
	"maps"
	"time"
)

// IsLeaving reports whether the pod holds room that it is about to give up, at once or after a checkpoint.
func (p *Pod) IsLeaving() bool {
	return p.Node != nil && (p.Deleting || p.doomed || !p.AskedAt.IsZero()) && !p.stuck && !p.IsLost()
}

// Chosen counts the gang's pods that are victims, and yet to be evicted.
func (g *Gang) Chosen() (pods int) {
	for i := 0; g.Leaving != nil && i < len(g.Pods); i++ {
		if p := g.Pods[i]; p.IsLive() && p.IsLeaving() {
			pods++
		}
	}
	return pods
}

// IsBroken reports whether the gang has lost its minimum to pods that are leaving.
func (g *Gang) IsBroken() bool { return g.Leaving != nil && g.Root != nil && !g.Root.IsFormed() }

// Leaving yields the pods that are about to give up their room, in no order.
func (c *Cluster) Leaving() iter.Seq[*Pod] { return maps.Keys(c.leaving) }

// HasLeaving reports whether there are any.
func (c *Cluster) HasLeaving() bool { return len(c.leaving) > 0 }

func (c *Cluster) noteLeaving(p *Pod) {
	if _, was := c.leaving[p]; was || p.IsLeaving() {
		c.noteChosen(p)
	}
	if p.IsLeaving() {
		c.leaving[p] = struct{}{}
	} else {
		delete(c.leaving, p)
	}
	if c.leavingAreLifted && p.Node != nil {
		c.Lift(p, p.IsLeaving())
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

// Ask notes when a pod was chosen as a victim, and so asked for any checkpoint, or with the zero time that it no longer is.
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
		p.Node.cover()
		c.revise(p.Node)
	}
}

// Lift takes a pod off its node's books, or with false puts it back. Unlike trials, lifts are taken back in any
// order, and are not journalled: whoever lifts a pod puts it back before the next event.
func (c *Cluster) Lift(p *Pod, lifted bool) {
	if p.lifted == lifted {
		return
	}
	count := 1
	if p.lifted = lifted; lifted {
		count = -1
	}
	c.chargeAs(present, p.Shape, p.Node, count)
	if c.liftSupplies(p); len(p.Node.holds) > 0 {
		p.Node.cover()
	}
}

// LiftLeaving is Lift for every pod that is leaving, or comes to be. It costs nothing if they are as it asks already,
// so that plan after plan need not pay for the victims of those before.
func (c *Cluster) LiftLeaving(lifted bool) {
	if c.leavingAreLifted != lifted {
		c.leavingAreLifted = lifted
		for p := range c.leaving {
			c.Lift(p, lifted)
		}
	}
}
