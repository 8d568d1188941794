package engine

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"berth.dev/berth/internal/engine/evict"
	"berth.dev/berth/internal/engine/protect"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
	"berth.dev/berth/plugin"
)

// refusedFor is how long a pod is passed over after the API server refused to evict it.
const refusedFor = 30 * time.Second

// Evictions are victims that go together. If one of them is refused, those that have not gone are to be spared.
type Evictions struct {
	// For is the claimant. It is zero for a release.
	For model.GangKey
	// ForUID stands for it where its name may not be given.
	ForUID types.UID
	// Nominated are its pods, whose nominations are to be stored before any victim goes.
	Nominated []model.Key
	// Trials are to pass as dry runs before that, since the claimant was refused before.
	Trials  []Binding
	Victims []Eviction

	claim *claim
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
	// GPUs counts its accelerators, and Owner is its controller.
	GPUs  int64
	Owner types.UID
	// Queue is its gang's. LostGPUSeconds is its accelerators, times the time since its start or last checkpoint.
	Queue          string
	LostGPUSeconds float64
}

// evict is the one place where a pod becomes a victim: what is evicted, counted and named is what it is given.
func (e *Engine) evict(c *claim, victims []evict.Victim) {
	if len(victims) == 0 {
		return
	}
	batch := Evictions{claim: c, units: victims}
	why := reason.Evicted{Rule: c.rule}
	if w := c.holder; c.hold != nil {
		batch.ForUID = identity(w.gang)
		batch.For, why.For, why.Queue = w.gang.Key, w.gang.Key.String(), w.charge.Queue.Spec.Name
		batch.Nominated = e.Nominees(batch.For)
		batch.Trials = e.trials(w, batch.Nominated)
	}
	hit := set[*model.Gang]{}
	for _, victim := range victims {
		kind := victim.Context.Kind
		if _, counted := hit[victim.Gang]; !counted && kind != plugin.Release && !victim.IsCounted() {
			hit[victim.Gang] = struct{}{}
			victim.Gang.Evictions++
		}
		for _, p := range victim.Pods {
			batch.Victims = append(batch.Victims, Eviction{
				Pod: p.Key, UID: p.UID, Gang: victim.Gang.Key, Node: p.Node.Name, Kind: kind,
				Why: describe(why, victim), IsBudgeted: e.cluster.MayBeBudgeted(p), GraceSeconds: graceSeconds(p),
				GPUs: p.Shape.Accelerators, Owner: p.Owner,
				Queue: queueName(victim.Gang), LostGPUSeconds: float64(p.Shape.Accelerators) * p.Unsaved(e.now).Seconds(),
			})
			e.cluster.Doom(p)
			p.IsCounted = kind != plugin.Release && victim.Gang.Spec != nil && victim.Gang.Spec.MaxEvictions != nil
		}
	}
	if c.hold != nil {
		c.holder.victims += len(batch.Victims)
	}
	e.out.Evictions, e.out.Gangs = append(e.out.Evictions, batch), append(e.out.Gangs, c.holder.gang.Key)
}

func graceSeconds(p *model.Pod) *int64 {
	if most, isCut := p.GraceCap(); isCut {
		return new(int64(most / time.Second))
	}
	return nil
}

func describe(why reason.Evicted, victim evict.Victim) reason.Evicted {
	switch victim.Context.Kind {
	case plugin.GangPreempt, plugin.TaskPreempt:
		why.Rule = reason.LowerPriority
	case plugin.GangReclaim, plugin.TaskReclaim:
		why.Rule = reason.AboveShare
	case plugin.RequiredNode:
		why.Rule = reason.NodesOwnPod
	default:
	}
	switch {
	case len(victim.Pods) == 1:
	case victim.IsGang:
		why.Whole = "gang"
	default:
		why.Whole = "subgroup"
	}
	return why
}

// IsWanted reports whether some evictions still have a claimant, or needed none, and no victim has become busy.
func (e *Engine) IsWanted(batch *Evictions) bool {
	if slices.ContainsFunc(batch.units, func(v evict.Victim) bool { return protect.HasBecomeBusy(v.Context, &v.Unit, e.now) }) {
		return false
	}
	w := e.entries[e.cluster.Gang(batch.For)]
	return batch.For == model.GangKey{} || (w != nil && len(w.claims) > 0 && !batch.claim.isServed)
}

// recallServed takes back this pass's evictions for claimants that have found other room since.
func (e *Engine) recallServed() {
	e.out.Evictions = slices.DeleteFunc(e.out.Evictions, func(batch Evictions) bool {
		if batch.claim.isServed {
			e.Spare(&batch, batch.Victims, nil, e.now)
			e.unfinished = true
		}
		return batch.claim.isServed
	})
}

// IsEvicting reports whether a victim is still there, and has not been seen to go.
func (e *Engine) IsEvicting(victim Eviction) bool {
	p := e.cluster.Pod(victim.Pod)
	return p != nil && p.UID == victim.UID && p.Node != nil && !p.IsLive() && !p.Deleting
}

// Spare tells the engine that some victims were not evicted after all, because the API server refused one of them
// or because they are no longer wanted. Their claimant plans again.
func (e *Engine) Spare(batch *Evictions, spared []Eviction, refused *Eviction, now time.Time) {
	gangs := set[*model.Gang]{}
	for _, victim := range spared {
		if p := e.cluster.Pod(victim.Pod); e.IsEvicting(victim) {
			var until time.Time
			if refused != nil && refused.Pod == victim.Pod {
				until = now.Add(refusedFor)
			}
			e.cluster.Spare(p, until)
			gangs[p.Gang] = struct{}{}
		}
	}
	for g := range gangs {
		lostAny := slices.ContainsFunc(batch.Victims, func(victim Eviction) bool { return victim.Gang == g.Key && !slices.Contains(spared, victim) })
		if !lostAny && batch.For != (model.GangKey{}) {
			g.Evictions = max(g.Evictions-1, 0)
		}
	}
	if w := e.entries[e.cluster.Gang(batch.For)]; w != nil {
		if w.victims = max(w.victims-len(spared), 0); w.line != nil {
			e.call(w.line)
		}
	}
}
