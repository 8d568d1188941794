// Package protect is the one victim filter: every eviction, whatever its cause, passes through it.
package protect

import (
	"time"

	"berth.dev/berth/internal/engine/share"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
	"berth.dev/berth/plugin"
)

// Context is what an eviction would be for.
type Context struct {
	Kind plugin.EvictionKind
	Now  time.Time

	// Claimant is nil for a release.
	Claimant *model.Gang
	// Window names the one whose nodes are being cleared, which has no claimant either.
	Window string
	// By, if set, is the latest that a checkpoint is waited for.
	By time.Time
	// Rights say from where it may reclaim. With SparesPromised, it may preempt only borrowed work.
	Rights                     share.Rights
	WasEvicted, SparesPromised bool
	// Pods are those being placed, and Domain is where, if the claimant has a required topology.
	Pods   []*model.Pod
	Domain *model.Domain
	// Size is how large those pods are, and Waited how long they have waited. Loss is the work that a pod would lose,
	// and how fast that grows. Sizes are in accelerators, and work in their seconds.
	Size   float64
	Waited time.Duration
	Loss   func(*model.Pod) (lost, rate float64)
	// Since is when the claim began.
	Since time.Time
	// Overrides passes a tenant's own protections. It is for a system-critical pod's last resort, and for lost pods.
	Overrides bool
	// NeverStarted marks the release of a gang whose start was refused, which has no work for a core to protect.
	NeverStarted bool
	// Refills is whether the pods are no growth, though their gang runs: they follow pods of its minimum that have
	// succeeded, or stand by themselves.
	Refills bool
	// FinishesPlan is whether the claimant is back for room that was being made for it. To stop at the victims that now
	// look promised, or that have been counted, would have lost the others in vain.
	FinishesPlan bool
	// IsSettled is whether the victims were chosen earlier, and the shares already count them as gone.
	IsSettled bool

	// These hold answers for as long as the cluster stays as it is.
	cores     map[*model.Gang]spares
	described *plugin.EvictionContext
}

// With returns the context for other pods, or at another time.
func (ctx *Context) With(pods []*model.Pod, now time.Time) *Context {
	other := *ctx
	other.Pods, other.Now, other.cores, other.described = pods, now, nil, nil
	return &other
}

// A Unit is evicted whole or not at all.
type Unit struct {
	Gang *model.Gang
	// Group is nil for a single pod, and for a gang that has no tree.
	Group *model.Group
	Pods  []*model.Pod
	// IsGang is whether it is all of the gang, and Breaks whether that gang was of any use.
	IsGang, Breaks bool
}

// A Verdict is what all the filters together say of a unit.
type Verdict struct {
	// Veto is the one that lasts longest, or nil.
	Veto *reason.Veto
	// Cost is added to the work lost, in seconds of one accelerator.
	Cost  float64
	Draws []Draw
}

// A Draw takes from a budget that a whole plan shares.
type Draw struct {
	Budget          Budget
	Amount, Allowed float64
	Force           Force
}

// Budget names a budget. Only its Protection and Name are for people.
type Budget struct {
	Protection, Name string
	// IsAnyLast is whether Indivisible draws must keep to it whichever unit goes last, and not just the largest.
	IsAnyLast bool

	queue       *share.Queue
	resource    model.Resource
	priority    int32
	leaf        *model.Group
	shape       *model.Shape
	ofBound     bool
	disruptions *model.Budget
}

// Force is how strictly a draw is held to its budget.
type Force uint8

// The forces.
const (
	// Binding draws never add up to more than is allowed.
	Binding Force = iota
	// Indivisible ones may do so by the last unit, if no plan can do without that.
	Indivisible
	// Counted ones are held to nothing, but use up what others draw on.
	Counted
)

const (
	// Minimum names the protection that keeps a gang from being broken for less than another's start.
	Minimum = "a gang's minimum"
	// Worth names the one that keeps work from being lost for a claimant that has waited less than that is worth.
	Worth = "the work that they would lose"
)

type filter struct {
	name string
	// tenants marks a protection that a gang gives itself.
	tenants bool
	judge   func(*Context, *Unit, *ruling)
}

// Filter is all of the protections.
type Filter struct {
	// Paused stops every eviction.
	Paused bool

	cluster *model.Cluster
	tree    *share.Tree
	filters []filter
	plugins bool

	// These are used again for each verdict.
	ruling ruling
	leads  []model.Resource

	reclaimable, promised lastAnswer
}

// New returns the built-in protections, and those of the plugins.
func New(cluster *model.Cluster, tree *share.Tree, plugins []plugin.Plugin) *Filter {
	f := &Filter{cluster: cluster, tree: tree}
	f.filters = []filter{
		{name: "the rules of eviction", judge: f.judgeRights},
		{name: "a pause of evictions", judge: f.judgePause},
		{name: "a system-critical priority", judge: judgeCritical},
		{name: Minimum, judge: judgeMinimum},
		{name: "a queue's promise", judge: f.judgePromise},
		{name: Worth, judge: f.judgeWorth},
		{name: "a PodDisruptionBudget", judge: f.judgeBudgets},
		{name: "its own preemption delay", judge: judgeDelay},
		{name: "a queue that is not reclaimable", judge: judgeKeeping},
		{name: "a queue's minimum runtime", judge: f.judgeMinRuntime},
		{name: "a mark as not preemptable", tenants: true, judge: judgeShield},
		{name: "a gang's core", tenants: true, judge: judgeCore},
		{name: "a cooldown", tenants: true, judge: judgeCooldown},
		{name: "maxEvictions", tenants: true, judge: judgeCount},
		{name: "a busy lease", tenants: true, judge: judgeBusy},
		{name: "a checkpoint", tenants: true, judge: judgeCheckpoint},
	}
	for _, p := range plugins {
		if victims, filters := p.(plugin.VictimFilter); filters {
			f.filters, f.plugins = append(f.filters, filter{name: p.Name(), judge: f.pluginJudge(victims)}), true
		}
	}
	return f
}

// Names lists the protections, so that a test can hold that each has its case.
func (f *Filter) Names() (names []string) {
	for _, filter := range f.filters {
		names = append(names, filter.name)
	}
	return names
}

// Judge asks every filter, so that their order cannot matter. The draws are valid until the next verdict.
func (f *Filter) Judge(ctx *Context, u *Unit) Verdict {
	r := &f.ruling
	r.Verdict = Verdict{Draws: r.Draws[:0]}
	for _, filter := range f.filters {
		if !filter.tenants || !ctx.Overrides {
			r.protection = filter.name
			filter.judge(ctx, u, r)
		}
	}
	return r.Verdict
}

// A ruling is a verdict that one filter after another adds to.
type ruling struct {
	Verdict
	protection string
}

// veto spares the unit until a time, or with the zero time for as long as nothing changes.
func (r *ruling) veto(until time.Time, detail string) {
	if old := r.Veto; old == nil || (!old.Until.IsZero() && (until.IsZero() || until.After(old.Until))) {
		r.Veto = &reason.Veto{Protection: r.protection, Detail: detail, Until: until}
	}
}

func (r *ruling) vetoBefore(until, now time.Time) {
	if until.After(now) {
		r.veto(until, "")
	}
}

func (r *ruling) draw(budget Budget, amount, allowed float64, force Force) {
	budget.Protection = r.protection
	for i := range r.Draws {
		if d := &r.Draws[i]; d.Budget == budget && d.Force == force {
			d.Amount += amount
			return
		}
	}
	r.Draws = append(r.Draws, Draw{budget, amount, allowed, force})
}
