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

// begin asks those of a claim's victims for a checkpoint that want that, and evicts as soon as it may.
func (e *Engine) begin(c *claim, victims []evict.Victim, resumes bool) {
	c.alarm.fire = func() { e.advance(c) }
	waits := false
	for _, victim := range victims {
		e.rate.spend(len(victim.Pods), e.now)
		waits = waits || protect.CheckpointBy(victim.Context, victim.Gang, e.askedAt(victim, resumes), e.now).After(e.now)
	}
	if !waits {
		e.evict(c, victims)
		return
	}
	for _, victim := range victims {
		e.ask(victim.Pods, e.askedAt(victim, resumes))
	}
	e.setPending(c, victims)
	e.advance(c)
}

// askedAt is now, unless the victim was asked before a restart.
func (e *Engine) askedAt(victim evict.Victim, resumes bool) time.Time {
	if before := victim.Pods[0].Signals.Asked; resumes && !before.IsZero() && before.Before(e.now) {
		return before
	}
	return e.now
}

func (e *Engine) ask(pods []*model.Pod, at time.Time) {
	for _, p := range pods {
		if p.Node != nil {
			e.cluster.Ask(p, at)
			e.out.Pods = append(e.out.Pods, p.Key)
			delete(e.deadlines, p.Key)
		}
	}
}

func (e *Engine) setPending(c *claim, victims []evict.Victim) {
	e.timers.Remove(&c.alarm)
	for _, victim := range c.pending {
		for _, p := range victim.Pods {
			delete(e.deadlines, p.Key)
		}
	}
	e.checkpointing = slices.DeleteFunc(e.checkpointing, func(other *claim) bool { return other == c })
	if c.pending, c.checkpointBy = victims, (time.Time{}); len(victims) > 0 {
		e.checkpointing = append(e.checkpointing, c)
	}
}

// advance evicts each victim that has checkpointed or run out of time. Those that were not asked to run on until
// all have, since the room is of no use before.
func (e *Engine) advance(c *claim) {
	var ready, waiting, unasked []evict.Victim
	var deadlines []time.Time
	for _, victim := range c.pending {
		if victim = victim.Refreshed(); len(victim.Pods) == 0 {
			continue
		}
		if victim.AskedAt().IsZero() { // another claim had it too, and has withdrawn the request
			e.ask(victim.Pods, e.now)
		}
		switch by := protect.CheckpointBy(victim.Context, victim.Gang, victim.AskedAt(), e.now); {
		case by.After(e.now):
			waiting, deadlines = append(waiting, victim), append(deadlines, by)
		case victim.Gang.Spec != nil && victim.Gang.Spec.CheckpointTimeout > 0:
			ready = append(ready, victim)
		default:
			unasked = append(unasked, victim)
		}
	}
	if len(waiting) == 0 {
		ready, unasked = append(ready, unasked...), nil
	}
	// A protection that has come up meanwhile ends the whole claim, before any victim goes in vain.
	if e.planner.Objection(slices.Concat(ready, waiting, unasked), e.now) != nil {
		e.dropClaim(c)
		e.refile(c.holder.gang)
		return
	}
	e.setPending(c, slices.Concat(waiting, unasked))
	for i, victim := range waiting {
		c.checkpointBy = later(c.checkpointBy, deadlines[i])
		e.timers.setUnlessSooner(&c.alarm, deadlines[i])
		for _, p := range victim.Pods {
			e.deadlines[p.Key] = deadlines[i]
		}
	}
	e.evict(c, ready)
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

// watchDeletions gives up on each pod that is being deleted, if it is still there well after its grace period.
func (e *Engine) watchDeletions(pods []*model.Pod) {
	for _, p := range pods {
		if p.IsLeaving() {
			e.timers.setUnlessSooner(&e.stuck, p.EndsBy().Add(e.config.Eviction.StuckAfter))
		}
	}
}

func (e *Engine) giveUpOnStuckPods() {
	for _, p := range slices.Collect(e.cluster.Leaving()) {
		if at := p.EndsBy().Add(e.config.Eviction.StuckAfter); p.Deleting && at.After(e.now) {
			e.timers.setUnlessSooner(&e.stuck, at)
		} else if p.Deleting {
			e.cluster.GiveUpOn(p)
		}
	}
}

// followEvictions passes on the changes that bear on claims, made or yet to be made.
func (e *Engine) followEvictions(changes model.Changes) {
	e.watchDeletions(changes.Deleting)
	if changes.Layout || changes.Sizes {
		e.callClaimants(func(*claim) bool { return true })
	} else if changes.Peers { // its last victim may have left another node than those that it holds
		e.callClaimants(func(c *claim) bool { return c.hasTerms() && c.podsLeft() == 0 })
	}
	for _, n := range changes.Freed {
		for g := range n.Claimants() {
			e.call(e.entries[g].line)
		}
	}
	if changes.Protections || changes.Queues || changes.Layout || changes.Peers || len(changes.Freed) > 0 {
		e.sweeps.stirs++
		e.advanceAll()
	}
}

func (e *Engine) advanceAll() {
	for _, c := range slices.Clone(e.checkpointing) {
		e.advance(c)
	}
}

func (e *Engine) callClaimants(isDue func(*claim) bool) {
	for _, l := range e.lines {
		if l.alone != nil && slices.ContainsFunc(l.alone.claims, isDue) {
			e.call(l)
		}
	}
}
