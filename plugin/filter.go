package plugin

import "time"

// A VictimFilter has a say on every victim of every kind of eviction. There is no other hook.
//
// Any veto holds, whatever the other filters say and in whatever order they are asked. A filter that vetoes
// every victim stops the eviction: it is never taken to have no opinion.
type VictimFilter interface {
	Plugin

	// Filter is asked while plans are compared, so most of the victims that it sees are never evicted.
	// It is asked once more about each victim of the plan that is chosen.
	Filter(ctx EvictionContext, victim Victim) Verdict
}

// EvictionKind is why a victim would be evicted.
type EvictionKind uint8

// The kinds. A gang kind makes room for a minimum or a whole subgroup. A task kind makes room for one more pod of a
// running gang. No growth of a running gang ever breaks another.
const (
	// Unknown is never asked about: berth refuses it.
	Unknown EvictionKind = iota
	// GangPreempt and TaskPreempt take from lower priorities in the claimant's queue, or an equal's surplus.
	GangPreempt
	// GangReclaim and TaskReclaim take borrowed work from other queues.
	GangReclaim
	TaskPreempt
	TaskReclaim
	// RequiredNode makes room on its node for a DaemonSet's pod, or for a system-critical pod that is pinned there.
	RequiredNode
	// Release ends the remains of a gang that did not heal, or a gang past its maxRuntime. It has no claimant.
	Release
	// Move ends pods for which other room is held first. It has no claimant if their gang cannot heal where it is.
	Move
	// Window clears nodes that a Window sets aside. It has no claimant.
	Window
)

func (k EvictionKind) String() string {
	names := [...]string{"unknown", "gang-preempt", "gang-reclaim", "task-preempt", "task-reclaim", "required-node", "release", "move", "window"}
	if int(k) >= len(names) {
		return names[Unknown]
	}
	return names[k]
}

// IsTask reports whether the kind makes room for one more pod of a running gang.
func (k EvictionKind) IsTask() bool { return k == TaskPreempt || k == TaskReclaim }

// EvictionContext is what an eviction would be for.
type EvictionContext struct {
	Kind EvictionKind
	Now  time.Time
	// Claimant is the gang that needs the room. It is nil for Release and Window, and for the Move of a gang that cannot heal.
	Claimant *Gang
	// Pods are those being placed in this attempt, which need not be all that wait.
	Pods []Pod
	// Task is the one pod being placed for TaskPreempt and TaskReclaim, and nil for any other kind.
	Task *Pod
	// Domain is where the claimant would go, if it has a required topology.
	Domain Domain
}

// Domain is the nodes that have one value of a label. The zero value is the whole cluster.
type Domain struct{ Label, Value string }

// Pod is a pod as plugins see it. They must not change its labels.
type Pod struct {
	Namespace, Name string
	Labels          map[string]string
	// Node is where it runs, and Scheduled since when. Both are zero for a pod that waits.
	Node      string
	Scheduled time.Time
}

// A Victim is evicted whole or not at all: a surplus pod, a surplus subgroup, or a gang.
type Victim struct {
	Gang Gang
	// SubGroup names it if it is a subgroup.
	SubGroup string
	Pods     []Pod
	// Breaks is whether it is all of the gang.
	Breaks bool
}

// A Verdict is one filter's answer. The zero value has no objection.
type Verdict struct {
	// Veto spares the victim. Until is when that ends, if that is known, and Message tells the claimant's owner why,
	// unless the victim is in another namespace.
	Veto    bool
	Until   time.Time
	Message string

	// Cost is added to the work that would be lost, in seconds of one accelerator. It cannot be negative.
	Cost float64

	// Draws are what the victim takes from budgets that the whole plan shares.
	Draws []Draw
}

// A Draw takes an amount from one of a filter's budgets. A plan's draws on it add up to no more than Allowed.
// Any claimant may be told the Budget's name, so that should name no tenant.
type Draw struct {
	Budget          string
	Amount, Allowed int64
}
