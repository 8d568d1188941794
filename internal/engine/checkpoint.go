package engine

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"berth.dev/berth/internal/engine/evict"
	"berth.dev/berth/internal/engine/hold"
	"berth.dev/berth/internal/engine/protect"
	"berth.dev/berth/internal/engine/timer"
	"berth.dev/berth/internal/model"
)

// evictChosen evicts the victims of the holds that stand, or asks them for checkpoints first.
func (e *Engine) evictChosen() {
	ev, now := &e.evictions, e.pass.now
	maps.DeleteFunc(ev.orphaned, func(p *model.Pod, _ struct{}) bool { return !isYetToGo(p) })
	waiting := ev.checkpointing
	if len(waiting) > 0 && (ev.checkedAt != e.wakeUps.changes || !ev.next.InHeap()) {
		e.timers.Remove(&ev.next)
		if ev.sparedIn != e.era() { // a try that fails is a change itself
			ev.sparedIn = e.era()
			e.spareReturning(waiting)
			e.cluster.LiftLeaving(false)
		}
		for _, h := range waiting {
			e.advance(h)
		}
	}
	for _, h := range ev.chosen {
		if !h.IsKept() {
			continue
		}
		if w := e.byGang[h.Owner.Gang]; len(h.Victims) > 0 && e.rateVeto(w) != nil { // those before it have used up the limit
			e.abandon(w, h)
		} else if e.advance(h); h.Kind == hold.Claim && h.IsKept() {
			w.claimedAt = cmp.Or(w.claimedAt, now)
		}
	}
	ev.checkpointing = slices.DeleteFunc(append(waiting, ev.chosen...), func(h *hold.Hold) bool { return len(h.Victims) == 0 })
	if ev.chosen, ev.dealt, ev.checkedAt = nil, 0, e.wakeUps.changes; len(ev.checkpointing) == 0 {
		e.timers.Remove(&ev.next)
	}
}

// advance evicts each of a hold's victims that has checkpointed or run out of time. Those that were not asked to run
// on until all have, those of other claims that it counts on too, since the room is of no use before.
func (e *Engine) advance(h *hold.Hold) {
	if len(h.Victims) == 0 {
		return
	}
	ev, now := &e.evictions, e.pass.now
	var ready, waiting, unasked []evict.Victim
	h.End = time.Time{}
	for _, victim := range h.Victims {
		for _, p := range victim.Pods {
			if _, wasTold := ev.deadlines[p.Key]; wasTold && (p.Node == nil || p.IsEnding()) {
				delete(ev.deadlines, p.Key)
			}
		}
	}
	for _, victim := range evict.Remaining(h.Victims) {
		if victim.AskedAt().IsZero() { // another hold had it too, and has ended
			e.ask(victim.Pods, now)
		}
		switch by := protect.CheckpointBy(victim.Context, victim.Gang, victim.AskedAt(), now); {
		case by.After(now):
			waiting, h.End = append(waiting, victim), timer.Later(h.End, by)
		case victim.Gang.Spec != nil && victim.Gang.Spec.CheckpointTimeout > 0:
			ready = append(ready, victim)
		default:
			unasked = append(unasked, victim)
		}
	}
	if h.End = timer.Later(h.End, ev.othersDue(h, now)); h.End.IsZero() {
		ready, unasked = append(ready, unasked...), nil
	}
	// A protection that has come up, or the loss of room that it counted on, ends the whole hold before any victim goes in vain.
	all := slices.Concat(ready, waiting, unasked)
	w := e.byGang[h.Owner.Gang]
	if e.planner.Objection(all, now) != nil || slices.ContainsFunc(all, e.isHomeless) || (h.Kind == hold.Claim && !e.makeSound(w, h)) {
		e.abandon(w, h)
		return
	}
	if h.Kind == hold.Claim && len(ready) > 0 && evict.LeanOnAssumed(all, now.Add(-leastRun)) { // a binding that takes longer holds up no one
		ready = nil
		e.timers.Start(&ev.next, now.Add(leastRun))
	}
	for _, victim := range waiting {
		by := protect.CheckpointBy(victim.Context, victim.Gang, victim.AskedAt(), now)
		for _, p := range victim.Pods {
			if !ev.deadlines[p.Key].Equal(by) {
				ev.deadlines[p.Key], e.pass.out.Pods = by, append(e.pass.out.Pods, p.Key)
			}
		}
		e.timers.Start(&ev.next, by)
	}
	if h.Victims = all[len(ready):]; len(ready) > 0 {
		e.evict(h, ready)
	}
	if h.HasOnlyVictims() && len(h.Victims) == 0 {
		e.drop(h)
	}
}

// makeSound reports whether a claim is sound, if need be at the cost of later ones.
func (e *Engine) makeSound(w *entry, h *hold.Hold) bool {
	if e.isSound(w, h) {
		return true
	}
	e.dropLater(w, h)
	e.absorb()
	return h.IsKept() && e.isSound(w, h)
}

// abandon ends a hold before its victims go. Other claims may count on their quota, so the accounts follow at once.
func (e *Engine) abandon(w *entry, h *hold.Hold) {
	setback := displacement
	isSpared := func(p *model.Pod) bool { return p.IsRunning() && !p.IsLeaving() }
	if slices.ContainsFunc(h.Awaited, isSpared) { // it fell with another claim, whose gang is to give up first
		setback = mishap
	}
	if h.IsKept() {
		e.drop(h)
	}
	e.setBack(w, setback)
	e.absorb()
}

// othersDue returns until when a hold counts on victims that another has yet to evict, and may spare, or zero.
func (ev *evictions) othersDue(h *hold.Hold, now time.Time) (due time.Time) {
	for _, p := range h.Awaited {
		if !p.IsLeaving() || p.IsEnding() || h.HasVictim(p) {
			continue
		}
		for _, other := range slices.Concat(ev.checkpointing, ev.chosen) {
			if other.End.After(now) && other.HasVictim(p) {
				due = timer.Later(due, other.End)
			}
		}
	}
	return due
}
