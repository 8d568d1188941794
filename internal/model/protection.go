package model

import (
	"cmp"
	"math"
	"time"

	"berth.dev/berth/internal/reason"
)

// DefaultMaxProtection is how long a gang's own protections hold, unless a queue says otherwise.
const DefaultMaxProtection = time.Hour

// A Span is a length of time that may be unset. One that is set to zero overrides a wider setting.
type Span struct {
	Length time.Duration
	IsSet  bool
}

// Longest stands for a protection that was asked for in words that do not parse.
var Longest = Span{math.MaxInt64, true}

// Mode is how much of a gang is core.
type Mode uint8

// The modes.
const (
	Preemptible Mode = iota
	SemiPreemptible
	NonPreemptible
)

// Protection is a gang's own settings against eviction. Its cooldown is its root group's.
type Protection struct {
	Mode Mode
	// NonPreemptibleFrom, if set, is the priority from which the mode is NonPreemptible.
	NonPreemptibleFrom *int32
	// MaxEvictions is nil if unset.
	MaxEvictions      *int
	CheckpointTimeout time.Duration
}

// Signals is what a running workload says, on a pod or on its Gang.
type Signals struct {
	BusyUntil, Checkpointed time.Time
	// Shielded is whether it is not evicted for another gang, for as long as its queue allows.
	Shielded bool
	// Asked is when berth asked a pod for a checkpoint, as the pod's annotation has it.
	Asked time.Time
	// Warning is the first of its settings or signals that does not parse, or nil.
	Warning reason.Reason
}

// MinRuntime is how long after its start a gang is not broken, by the kind of eviction.
type MinRuntime struct{ Preempt, Reclaim Span }

// CorePart is how many pods of a leaf are core.
type CorePart struct {
	SubGroup string
	Pods     int
}

// Reluctance orders pods that are otherwise equal, when a node's own pod needs room.
type Reluctance uint8

// The orders.
const (
	Ordinary Reluctance = iota
	OptedOut
	Driver
)

// ReluctanceOf returns how late a victim a pod is. The oldest of a workload has made the others, so it goes last.
func (c *Cluster) ReluctanceOf(p *Pod) Reluctance {
	switch pods := c.workloads[Key{Namespace: p.Namespace, Name: p.Workload}]; {
	case len(pods) > 0 && pods[0] == p:
		return Driver
	case p.InheritsReluctance && c.classes[p.PriorityClass].OptsOut:
		return max(p.Reluctance, OptedOut)
	default:
		return p.Reluctance
	}
}

func (c *Cluster) putInWorkload(p *Pod, exists bool) {
	if p.Workload != "" {
		byAge := func(a, b *Pod) int { return cmp.Or(a.Created.Compare(b.Created), cmp.Compare(a.Name, b.Name)) }
		putSorted(c.workloads, Key{Namespace: p.Namespace, Name: p.Workload}, p, byAge, exists)
	}
}

// MaxProtection returns how long the gang's own protections may hold.
func (g *Gang) MaxProtection() time.Duration {
	var most Span
	for q := g.Queue; q != nil; q = q.Parent {
		if limit := q.Spec.MaxProtection; limit.IsSet && (!most.IsSet || limit.Length < most.Length) {
			most = limit
		}
	}
	if !most.IsSet {
		return DefaultMaxProtection
	}
	return most.Length
}

// ShieldEnd returns when the gang's shield stops holding, or false if it never does: its queue sets no end to
// protections, or the cluster has no Queues and so no tenants.
func (g *Gang) ShieldEnd() (time.Time, bool) {
	most, isImplicit := g.MaxProtection(), g.Queue != nil && g.Queue.specs == nil
	return g.Started.Add(most), most != Longest.Length && !isImplicit
}

// Cooldown returns the narrowest cooldown that is set for a gang's pod.
func (p *Pod) Cooldown() time.Duration {
	span := p.OwnCooldown
	group := p.Group
	if group == nil {
		group = p.Gang.Root
	}
	for ; group != nil && !span.IsSet; group = group.Parent {
		span = group.Spec.Cooldown
	}
	for q := p.Gang.Queue; q != nil && !span.IsSet; q = q.Parent {
		span = q.Spec.Cooldown
	}
	return span.Length
}

// GraceCap returns the longest that a pod may take to end, if its own grace period is longer. That would otherwise
// be a protection with no end.
func (p *Pod) GraceCap() (most time.Duration, isCut bool) {
	if most = DefaultMaxProtection; p.Gang != nil {
		most = max(most, p.Gang.MaxProtection())
	}
	return most, p.Grace > most
}

// EndsBy returns when a pod that is being deleted is counted on to have ended.
func (p *Pod) EndsBy() time.Time {
	if most, isCut := p.GraceCap(); isCut {
		return p.DeleteBy.Add(most - p.Grace)
	}
	return p.DeleteBy
}

// IsPaused reports whether evictions are paused for a queue, which may be nil.
func (q *Queue) IsPaused() bool { return q != nil && (q.Spec.EvictionsPaused || q.Parent.IsPaused()) }

// End returns when the gang is due to have been released, or false if it may run for ever.
func (g *Gang) End(now time.Time) (time.Time, bool) {
	if g.Spec == nil || g.Spec.MaxRuntime == 0 || g.Spec.Mode != Preemptible {
		return g.EndsBy, !g.EndsBy.IsZero()
	}
	end := cmp.Or(g.Started, now).Add(g.Spec.MaxRuntime)
	if !g.EndsBy.IsZero() && g.EndsBy.Before(end) {
		return g.EndsBy, true
	}
	return end, true
}

// PromiseEnd holds a gang to an end, whatever becomes of its spec. The zero time frees it.
func (c *Cluster) PromiseEnd(g *Gang, by time.Time) {
	if !g.EndsBy.Equal(by) {
		g.EndsBy = by
		c.reviseNodesOf(g)
	}
}

// GrantCore sets the part of the gang that is never evicted. It is nil for a preemptible gang.
func (g *Gang) GrantCore(core []CorePart) { g.Core = core }

// CountEviction adds one to the gang's evictions.
func (g *Gang) CountEviction() { g.Evictions++ }

// UncountEviction takes back the count of an eviction that did not happen.
func (g *Gang) UncountEviction() { g.Evictions = max(g.Evictions-1, 0) }

// MarkCounted sets whether the pod's eviction is among those that its gang has counted.
func (p *Pod) MarkCounted(isCounted bool) { p.IsCounted = isCounted }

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
	if g.Checkpointed.Sub(now) > clockSkew {
		return time.Time{}
	}
	return g.Checkpointed
}

// NextCheckpoint returns when the gang is next due to checkpoint, by the gap before its last checkpoint. It is false
// if the gang has not checkpointed in this run, or has missed its time.
func (g *Gang) NextCheckpoint(now time.Time) (time.Time, bool) {
	before, last := g.checkpoints[0], g.SavedAt(now)
	if before.Before(g.Started) {
		before = g.Started
	}
	next := last.Add(last.Sub(before))
	return next, !g.Started.IsZero() && last.After(before) && !next.Before(now)
}

// Unsaved is how long a gang's pod has run since it started, or since the gang's last checkpoint.
func (p *Pod) Unsaved(now time.Time) time.Duration {
	return max(min(now.Sub(p.Since), now.Sub(p.Gang.SavedAt(now))), 0)
}
