package engine

import (
	"slices"
	"time"

	"berth.dev/berth/internal/engine/evict"
	"berth.dev/berth/internal/engine/protect"
	"berth.dev/berth/internal/model"
)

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

func (e *Engine) advanceAll() {
	for _, c := range slices.Clone(e.checkpointing) {
		e.advance(c)
	}
}
