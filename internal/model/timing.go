package model

import (
	"cmp"
	"time"
)

// End returns when the gang is due to have been released, or false if it may run for ever.
func (g *Gang) End(now time.Time) (time.Time, bool) {
	if g.Spec == nil || g.MaxRuntime == 0 || g.Spec.Mode != Preemptible {
		return g.EndsBy, !g.EndsBy.IsZero()
	}
	end := cmp.Or(g.Started, now).Add(g.MaxRuntime)
	if !g.EndsBy.IsZero() && g.EndsBy.Before(end) {
		return g.EndsBy, true
	}
	return end, true
}

// runtimeFor returns how long a gang may run that asks for so long, or with zero does not say.
func (q *Queue) runtimeFor(asked time.Duration) time.Duration {
	for above := q; above != nil; above = above.Parent {
		asked = cmp.Or(asked, above.Spec.DefaultRuntime)
	}
	for ; q != nil; q = q.Parent {
		if most := q.Spec.MaxRuntime; most > 0 && (asked == 0 || asked > most) {
			asked = most
		}
	}
	return asked
}

// PromiseEnd holds a gang to an end, whatever becomes of its spec. The zero time frees it.
func (c *Cluster) PromiseEnd(g *Gang, by time.Time) {
	if !g.EndsBy.Equal(by) {
		g.EndsBy = by
		c.reviseNodesOf(g)
	}
}

// Patience returns the gang's own, or else that of the nearest queue that sets one.
func (g *Gang) Patience() (span Span) {
	if g.Spec != nil {
		span = g.Spec.Patience
	}
	for q := g.Queue; q != nil && !span.IsSet; q = q.Parent {
		span = q.Spec.Patience
	}
	return span
}

// Deadline returns when the gang is overdue, if it has a maxWait.
func (g *Gang) Deadline() (time.Time, bool) {
	if g.Spec == nil || g.Spec.MaxWait == 0 || g.Queue == nil {
		return time.Time{}, false
	}
	return g.Created.Add(max(g.Spec.MaxWait, g.Queue.Spec.ShortestWait())), true
}

// clockSkew is how far ahead of berth's a workload's clock may be.
const clockSkew = 5 * time.Minute

// SavedAt returns when the gang last checkpointed, or zero. A time in the future proves nothing.
func (g *Gang) SavedAt(now time.Time) time.Time {
	if g.Checkpointed.After(now) && g.Checkpointed.Sub(now) > clockSkew {
		return time.Time{}
	}
	return g.Checkpointed
}

// NextCheckpoint returns when the gang is next due to checkpoint, by the gap before its last checkpoint. It is false
// if the gang has not checkpointed in this run, or is late by a twentieth of that gap.
func (g *Gang) NextCheckpoint(now time.Time) (time.Time, bool) {
	before, last := g.checkpoints[0], g.SavedAt(now)
	if before.Before(g.Started) {
		before = g.Started
	}
	if !last.After(before) {
		return time.Time{}, false
	}
	gap := last.Sub(before)
	next := last.Add(gap)
	if !next.After(now) {
		next = next.Add(gap / 20)
	}
	return next, !g.Started.IsZero() && next.After(now)
}

// CheckpointTimeout returns how long the gang is given to checkpoint before it is evicted.
func (g *Gang) CheckpointTimeout() time.Duration {
	if g.Spec == nil || g.Spec.CheckpointTimeout == 0 {
		return 0
	}
	return min(g.Spec.CheckpointTimeout, g.MaxProtection())
}

// Unsaved is how long a gang's pod has run since it started, or since the gang's last checkpoint, if it has any state.
func (p *Pod) Unsaved(now time.Time) time.Duration {
	if p.IsStateless {
		return 0
	}
	since := p.Since
	if saved := p.Gang.SavedAt(now); saved.After(since) {
		since = saved
	}
	return max(now.Sub(since), 0)
}

// Departure foretells, for a pod that is chosen as a victim at some time, how much longer it stays for a checkpoint and
// how much of its work is unsaved then.
func (p *Pod) Departure(now, chosen time.Time) (unsaved, delay time.Duration) {
	next, isDue := p.Gang.NextCheckpoint(now)
	if delay = p.Gang.CheckpointTimeout(); isDue && !next.Before(chosen) {
		delay = min(delay, next.Sub(chosen))
	}
	switch goes := chosen.Add(delay); {
	case p.IsStateless:
		return 0, delay
	case isDue && !next.After(goes):
		return goes.Sub(next), delay
	case goes.Equal(now):
		return p.Unsaved(now), delay
	default:
		return p.Unsaved(now) + goes.Sub(now), delay
	}
}
