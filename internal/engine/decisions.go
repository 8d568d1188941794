package engine

import (
	"k8s.io/apimachinery/pkg/types"

	"berth.dev/berth/internal/engine/evict"
	"berth.dev/berth/internal/engine/hold"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
	"berth.dev/berth/internal/rules/devices"
	"berth.dev/berth/plugin"
)

// Decisions is the outcome of one pass.
type Decisions struct {
	// Admitted names the gangs that were let into their queues.
	Admitted []model.GangKey
	// Bindings are in the order that they were made, with those of one gang's step together.
	Bindings  []Binding
	Evictions []Evictions
	Outcomes  []Outcome
	Displaced []Displacement
	// GiveBack holds the devices of placements that were abandoned.
	GiveBack []devices.Return
	// Pods names running pods whose request for a checkpoint was made or withdrawn.
	Pods []model.Key
	// Gangs and Queues name those whose status may have changed, some perhaps twice.
	Gangs  []model.GangKey
	Queues []string
	// Windows is whether the status of any of those may have.
	Windows bool
}

// A Binding puts a pod on a node. The room is charged until the pod is seen bound or gone, or the binding is refused.
type Binding struct {
	Pod  model.Key
	UID  types.UID
	Gang model.GangKey
	Node string
	// Surplus is zero for a gang's minimum. Otherwise it is the same for the pods of one step, and for no others.
	Surplus uint64
	// IsVital is whether other pods of its gang would be of no use without it.
	IsVital bool
	// Prepare, if set, is to be written first. No pod of a step is bound until all are ready, nor any surplus before the minimum.
	Prepare *model.Preparation
	// Share is set for a pod that has a part of some GPUs.
	Share *model.Share
	// NeedsTrial is set in a gang that was refused before. No pod of the step is bound until all have passed a dry run.
	NeedsTrial bool
	// IsNomination marks one that is only to be tried, before evictions make its room.
	IsNomination bool

	// starts is whether the step is its gang's first, and isJustInTime whether it backfills with no time to spare.
	starts, isJustInTime bool
	// victims is how many pods were evicted for its step.
	victims int
}

// HadVictims reports whether pods were evicted for the binding's step, whose Outcome then comes true only if it lands.
func (b Binding) HadVictims() bool { return b.victims > 0 }

// Evictions are victims that go together. If one of them is refused, those that have not gone are to be spared.
type Evictions struct {
	// For is the claimant. It is zero for a release.
	For model.GangKey
	// ForUID stands for it where its name may not be given.
	ForUID types.UID
	// Nominated are its pods, whose nominations are to be stored before any victim goes.
	Nominated []model.Key
	// Grounds are gangs in the victims' queues whose starts are postponed. Their nominations are to be stored first too.
	Grounds []model.GangKey
	// Trials are to pass as dry runs before that, since the claimant was refused before.
	Trials  []Binding
	Victims []Eviction

	// hold is the claim that they are for, and payer whose rate limit they count against.
	hold  *hold.Hold
	payer tenant
	units []evict.Victim
}

// An Eviction is one pod that is to go.
type Eviction struct {
	Pod  model.Key
	UID  types.UID
	Gang model.GangKey
	Node string
	// To is the node that is held for a pod that is moved.
	To   string
	Kind plugin.EvictionKind
	Why  reason.Evicted
	// IsBudgeted is whether a PodDisruptionBudget could refuse it.
	IsBudgeted bool
	// GraceSeconds, if set, stands in for a grace period that is longer than its queue allows.
	GraceSeconds *int64
	// GPUs counts its accelerators, rounded up, and Owner is its controller.
	GPUs  int64
	Owner types.UID
	// Queue is its gang's. LostGPUSeconds is its accelerators, times the time since its start or last checkpoint.
	Queue          string
	LostGPUSeconds float64
}

// An Outcome says what came of all the evictions for one claimant since its last.
type Outcome struct {
	For model.GangKey
	// Started is false if it stopped waiting with no pod placed, so that its victims went in vain unless it has an heir.
	Started bool
	// Heir is the stronger gang that took over its hold, if that is why. The heir's own outcome counts the victims again.
	Heir model.GangKey
	// Victims counts the pods. Those from before a restart count as one.
	Victims int
}

// A Displacement is a claimant that has had victims, has lost room to a stronger gang, and has claimed other room. It
// keeps its victims' outcome, and may need more of them.
type Displacement struct{ Gang, By model.GangKey }
