package engine

import (
	"time"

	"berth.dev/berth/internal/engine/share"
	"berth.dev/berth/internal/model"
)

// slowBind is how long a binding may be under way before its pod counts as missing from its gang.
const slowBind = 30 * time.Second

// A Census is the whole cluster in a few numbers.
type Census struct {
	// Capacity is the room that queues share, and Used what their gangs hold of it.
	Capacity, Used model.Amounts
	// Accelerators is how many of those there are in the capacity, of any kind.
	Accelerators float64
	// PartialGangs hold room while they, or a subgroup, lack a minimum.
	PartialGangs int
	Queues       []QueueCensus
}

// A QueueCensus is one queue's part of a census.
type QueueCensus struct {
	Spec *model.QueueSpec
	share.Status
	IsLeaf bool
	// LongestWait is that of the gangs in this very queue that have yet to start.
	LongestWait time.Duration
}

// Census looks at every gang, so it is not for every pass. Like a status, it is to be asked for after Schedule.
func (e *Engine) Census(now time.Time) Census {
	c := Census{Capacity: e.cluster.Resources.Amounts(e.cluster.Capacity()), Used: e.cluster.Resources.Amounts(e.tree.Root.Used)}
	c.Accelerators = e.cluster.Resources.Accelerators(e.cluster.Capacity())
	waits := map[*share.Queue]time.Duration{}
	for g, w := range e.byGang {
		if w.charge.Waiting > 0 {
			waits[w.charge.Queue] = max(waits[w.charge.Queue], waitOf(g, now))
		}
		if !g.Key.Lone && (len(remains(g.Root)) > 0 || isStuckBinding(g, now)) {
			c.PartialGangs++
		}
	}
	for _, source := range e.cluster.Queues() {
		q := e.tree.Named(source.Spec.Name)
		c.Queues = append(c.Queues, QueueCensus{Spec: q.Spec, Status: e.tree.Status(q), IsLeaf: len(q.Children) == 0, LongestWait: waits[q]})
	}
	return c
}

// waitOf goes by a gang's pods where it can, since one that was evicted has not waited since it was made.
func waitOf(g *model.Gang, now time.Time) time.Duration {
	for _, p := range g.Pods {
		if p.IsPending() {
			return now.Sub(p.Created)
		}
	}
	if !asksAhead(g) {
		return 0
	}
	return now.Sub(g.Created)
}

// asksAhead reports whether a gang asks for room before it has pods.
func asksAhead(g *model.Gang) bool { return g.Spec != nil && len(g.Spec.MinResources) > 0 }

// isStuckBinding reports whether a gang is whole only on paper: some of its pods are bound, and bindings that its
// minimum needs have long been under way.
func isStuckBinding(g *model.Gang, now time.Time) bool {
	if g.Root == nil || len(g.Pods) < 2 {
		return false
	}
	anyBound, stuck := false, map[*model.Group]int{}
	for _, p := range g.Pods {
		switch {
		case p.Group == nil || p.Node == nil || !p.IsLive():
		case !p.IsAssumed():
			anyBound = true
		case now.Sub(p.Since) > slowBind:
			stuck[p.Group]++
		}
	}
	for leaf, pods := range stuck {
		if anyBound && leaf.Placed+leaf.Succeeded-pods < leaf.Spec.Min {
			return true
		}
	}
	return false
}
