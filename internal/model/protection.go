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

// Longest is a span with no end. A protection that does not parse counts as this, so that a typo exposes no work.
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
	// IsOnHold and IsBumped are what its user has said of its turn.
	IsOnHold, IsBumped bool
	// Asked is when berth asked a pod for a checkpoint, and AskedBy its deadline, as the pod's annotations have them.
	Asked, AskedBy time.Time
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
func (g *Gang) MaxProtection() time.Duration { return g.Queue.MaxProtection() }

// MaxProtection returns that of the gangs in a queue, which may be nil.
func (q *Queue) MaxProtection() time.Duration {
	var most Span
	for ; q != nil; q = q.Parent {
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
