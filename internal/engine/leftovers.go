package engine

import (
	"slices"

	"berth.dev/berth/internal/engine/evict"
	"berth.dev/berth/internal/engine/hold"
	"berth.dev/berth/internal/engine/place"
	"berth.dev/berth/internal/model"
)

// A victim often frees more than its claimant needs. A pass deals that room out before it commits, so that it evicts
// for the cluster as it will be: first to claimants that can then spare a victim, and then to whoever waits.

// dealOutLeftovers takes the next step of that, and reports whether there was one.
func (e *Engine) dealOutLeftovers() bool {
	ev := &e.evictions
	if ev.dealt == len(ev.chosen) {
		return false
	}
	if ev.dealt = len(ev.chosen); !slices.ContainsFunc(ev.chosen, func(h *hold.Hold) bool { return h.Kind == hold.Claim && len(h.Victims) > 0 }) {
		return false
	}
	for _, h := range ev.chosen {
		if w := e.byGang[h.Owner.Gang]; h.Kind == hold.Claim && !h.RestsOnVictims && w.sparedIn != e.era() &&
			slices.ContainsFunc(h.Victims, func(victim evict.Victim) bool { return e.canSpare(w, h, victim) }) {
			w.sparedIn, w.resumes = e.era(), true
			e.drop(h)
			e.setBack(w, 0)
			ev.dealt = 0
			return true
		}
	}
	e.pass.hasLeftovers = true
	e.wakeUps.changes++
	return true
}

// isLeftOver reports whether the cluster will have so much of a gang's leading resources that no claim is for.
func (e *Engine) isLeftOver(w *entry, need model.Vector) bool {
	return !slices.ContainsFunc(w.Work.Leads, func(r model.Resource) bool { return need.Of(r) > e.leftOver(r) })
}

func (e *Engine) leftOver(r model.Resource) int64 {
	root, unusable := e.tree.Root, e.pass.unusable
	if _, isKnown := unusable[r]; !isKnown {
		unusable[r] = e.tree.Unusable(r)
	}
	return e.tree.Free(r) - unusable[r] + root.Leaving.Of(r) - root.Claimed.Of(r) - root.Held.Of(r)
}

func (e *Engine) mayUseLeftovers(w *entry) bool {
	return e.pass.hasLeftovers && e.isLeftOver(w, w.Work.Need)
}

// canSpare reports whether a claimant would have room although one of its victims stayed.
func (e *Engine) canSpare(w *entry, h *hold.Hold, victim evict.Victim) bool {
	if !e.isLeftOver(w, victim.Request()) || len(victim.To) > 0 || w.Cohort.Effort > 0 { // a hard search would go on in another pass
		return false
	}
	defer e.cluster.Undo(e.tryBeside(h, victim))
	return e.placer.MayFit(w.Gang)
}

// planBeside returns that room, for a gang's minimum.
func (e *Engine) planBeside(w *entry, h *hold.Hold, victim evict.Victim) place.Plan {
	bid := e.bid(w, &w.Work)
	defer e.cluster.Undo(e.tryBeside(h, victim))
	if e.ledger.Lift(e.ledger.Usable(&bid)...); w.Cohort.Effort > 0 || !e.placer.HasSlotsFor(w.Gang) {
		return nil
	}
	e.allow(w.Gang, 0)
	plan, _ := e.placer.Fit(place.Step{Group: w.Gang.Root}, nil)
	return slices.Clone(plan)
}

// tryBeside takes a claim off its nodes, with all the pods that are leaving but one victim's, until that is undone.
func (e *Engine) tryBeside(h *hold.Hold, victim evict.Victim) model.Mark {
	e.cluster.LiftLeaving(true)
	mark := e.cluster.Mark()
	e.ledger.Lift(h)
	for _, p := range victim.Pods {
		if p.IsLeaving() {
			e.cluster.TryWithout(p, false)
		}
	}
	return mark
}
