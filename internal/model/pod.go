package model

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"berth.dev/berth/internal/reason"
)

// PodSpec is what scheduling needs to know of a pod, whoever schedules it.
type PodSpec struct {
	Key
	UID    types.UID
	Labels Labels
	Needs  *Needs
	// Uses is the part of the pod that names volumes and devices, or nil if it has none.
	Uses     *corev1.Pod
	NodeName string
	// OnCards names the GPUs that it shares, once it is bound. With no part of its own, it reserves them for those that do.
	OnCards       []string
	Priority      int32
	PriorityClass string
	// NeverPreempts is whether its preemptionPolicy is Never.
	NeverPreempts bool
	Created       time.Time
	Outcome       Outcome
	Deleting      bool
	// Scheduled is when it was bound, if it says, and Ended when it succeeded or failed or was refused.
	Scheduled, Ended time.Time
	// DeleteBy is the end of its grace period, if it is being deleted.
	DeleteBy time.Time
	// Grace is how long it may take to end, and Preempted whether any scheduler has marked it as a victim.
	Grace     time.Duration
	Preempted bool
	// IsDisrupted is whether it is marked as evicted, by anyone.
	IsDisrupted bool
	// Nominated is the node that its status says room is being made on, and Destinations where that moves other pods.
	Nominated    string
	Destinations Destinations
	// Nominations are those of other pods of its gang.
	Nominations Nominations
	Pin         Pin
	// IsNodesOwn is set for another scheduler's pod that stays through a drain: a DaemonSet's, or a mirror pod.
	IsNodesOwn bool
	// Index is its place among its owner's pods, or -1.
	Index int

	// IsStateless is whether an eviction costs it only the time to start again.
	IsStateless bool
	// IsMovable is whether a controller would replace it, and it has not opted out of moves.
	IsMovable bool
	// Startup is how long it took from being scheduled to becoming ready, or zero if that is unknown.
	Startup time.Duration

	// IsLostWithNode is whether others depend on it, so that it is not waited for once its node has failed.
	// IsReplacedAtOnce is whether its kind of controller replaces it while it is still being deleted.
	IsLostWithNode, IsReplacedAtOnce bool
	// WasRefused is whether it failed because its node's kubelet would not admit it.
	WasRefused bool

	Health      Health
	OwnCooldown Span
	Signals     Signals

	// Reluctance is its own. If InheritsReluctance, it has at least that of its PriorityClass.
	Reluctance         Reluctance
	InheritsReluctance bool
	// Workload names the pods of its namespace that were submitted together, be they one gang or many, or is empty.
	Workload string

	// Membership is zero for another scheduler's pod.
	Membership
	// Implied is the gang that its labels describe, which stands unless a Gang object does.
	Implied *GangSpec
	// Blocked is why it may not be placed, if that is so.
	Blocked reason.Reason
}

// Membership is a pod's place in a gang.
type Membership struct {
	GangKey  GangKey
	SubGroup string
	// Owner is the UID of its controller.
	Owner types.UID
	// Deployment is set if that is a ReplicaSet, which is one of its revisions.
	Deployment string
	// Forecaster is nil unless some of its gang is created only after this pod is bound.
	Forecaster Forecaster
	// IsHub is whether the other pods of its job are of no use without it, as with a Spark driver.
	IsHub bool
}

// Outcome is how a pod ended.
type Outcome uint8

// The outcomes.
const (
	Unfinished Outcome = iota
	Succeeded
	Failed
)

// Pod is a pod in the model.
type Pod struct {
	*PodSpec
	// Shape is nil once it has ended.
	Shape *Shape
	// Node is where it holds room: from the decision to bind it until it has ended or is gone.
	Node *Node
	// Cards names the GPUs there that it shares or reserves.
	Cards []string
	// Since is when it was given that node.
	Since time.Time
	// Gang is nil for another scheduler's pod. Group is nil if its gang has no such leaf.
	Gang  *Gang
	Group *Group

	// Permanent marks a pod that berth cannot expect to leave: another scheduler's, or a node's own.
	Permanent bool
	// AskedAt is set from when it is chosen as a victim until it is evicted. SparedUntil is set after its eviction was refused.
	AskedAt, SparedUntil time.Time
	// IsCounted marks a pod whose eviction counts toward its gang's maxEvictions. It is set by MarkCounted.
	IsCounted bool

	nodes                 nodeSelectors // its gang's
	wakesOnLanding        bool
	demand                *Demand
	rank                  Rank
	doomed, stuck, lifted bool
	isVacant              bool
	refusal               reason.Reason
	refusals              int
	// isHandedOver is whether it is on its node only by the word of a Handover.
	isHandedOver bool
}

// Identity tells the pod from any other, even one in a manifest that has no UID.
func (p *Pod) Identity() types.UID {
	if p.UID != "" {
		return p.UID
	}
	return types.UID(p.String())
}

// IsLive reports whether the pod runs or may yet run.
func (p *Pod) IsLive() bool { return !p.IsEnding() && !p.IsLost() }

// IsEnding reports whether the pod has ended, or has been told to.
func (p *Pod) IsEnding() bool { return p.Outcome != Unfinished || p.Deleting || p.doomed }

// IsPending reports whether the pod wants a node.
func (p *Pod) IsPending() bool { return p.IsLive() && p.Node == nil }

// IsOnNode reports whether the pod is on a node, and not lifted off it.
func (p *Pod) IsOnNode() bool { return p.Node != nil && !p.lifted }

// IsAssumed reports whether the pod holds room for a binding that has not been seen to land.
func (p *Pod) IsAssumed() bool { return p.Node != nil && p.NodeName == "" }

// HasStarted reports whether a pod on a node is bound, or was placed before some time.
func (p *Pod) HasStarted(by time.Time) bool { return !p.IsAssumed() || p.Since.Before(by) }

// CanBeMoved reports whether a bound pod would be replaced, by one that can go wherever its shape can.
func (p *Pod) CanBeMoved() bool {
	return p.IsMovable && p.NodeName != "" && p.Group != nil && !p.demand.IsTied
}

// Replaces reports whether the pod could be the one that a controller has made in the place of another. Of one
// that is Departed, neither the gang nor the subgroup is known.
func (p *Pod) Replaces(old *PodSpec) bool {
	isKin := (p.GangKey == old.GangKey || (p.GangKey.Lone && p.Owner == old.Owner && p.Namespace == old.Namespace)) && p.SubGroup == old.SubGroup
	return slices.Equal(p.Needs.Amounts, old.Needs.Amounts) && (isKin || (old.Name == "" && old.Owner == p.Lineage()))
}

// IsRetried reports whether the pod is assumed, and was refused before.
func (p *Pod) IsRetried() bool { return p.refusals > 0 && p.IsAssumed() }

// AwaitsRetry reports whether the pod is pending, and was refused before.
func (p *Pod) AwaitsRetry() bool { return p.refusals > 0 && p.IsPending() }

// RefusedOn returns the node of the binding that the pod pauses for, or "".
func (p *Pod) RefusedOn() string {
	refusal, _ := p.refusal.(reason.BindRefused)
	return refusal.Node
}

// BlockedBy returns what keeps this pod, as opposed to its gang, from being placed, or nil.
func (p *Pod) BlockedBy() reason.Reason {
	switch {
	case p.Blocked != nil:
		return p.Blocked
	case p.demand.Blocked != nil:
		return p.demand.Blocked
	case p.Group == nil && p.Gang.Root != nil:
		_, fault := p.Gang.leafOf(p)
		return cmp.Or[reason.Reason](fault, reason.NotFound{Kind: reason.CodeSubGroupNotFound, Name: p.SubGroup})
	default:
		return p.refusal
	}
}

// Compare ranks the pods of a gang: by priority, then a hub first, then by age and name, with worker-2 before worker-10.
func (p *Pod) Compare(other *Pod) int {
	if p.IsHub != other.IsHub && p.Priority == other.Priority {
		return TrueFirst(p.IsHub, other.IsHub)
	}
	if order := cmp.Or(cmp.Compare(other.Priority, p.Priority), p.Created.Compare(other.Created), len(p.Name)-len(other.Name)); order != 0 {
		return order
	}
	return cmp.Compare(p.Name, other.Name)
}
