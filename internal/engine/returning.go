package engine

import (
	"slices"
	"time"

	"berth.dev/berth/internal/engine/evict"
	"berth.dev/berth/internal/engine/hold"
	"berth.dev/berth/internal/model"
)

// spareReturning leaves those victims to run whose room no claim needs. They were chosen to bring a claimant's side within
// its promise, stand beside reserved room that is lent to them and not to the claimant, or have been checkpointing while
// other room freed up. It returns their claims.
func (e *Engine) spareReturning(holds []*hold.Hold) (eased []*hold.Hold) {
	for _, h := range holds {
		w := e.byGang[h.Owner.Gang]
		for i := len(h.Victims) - 1; i >= 0 && h.Kind == hold.Claim && h.IsKept(); i-- {
			victim := h.Victims[i].Refreshed()
			if len(victim.Pods) == 0 || !comesBack(victim) || !e.isLeftOver(w, victim.Request()) || (!e.couldStay(w, h, victim) && !e.reseat(w, h, victim)) {
				continue
			}
			askedAt := victim.AskedAt()
			e.ask(slices.Concat(h.Victims[i].Pods, victim.Pods), time.Time{})
			if e.absorb(); h.IsKept() && e.isSound(w, h) && !slices.ContainsFunc(victim.Pods, e.isInAClaimsWay) {
				h.Victims, eased = slices.Delete(h.Victims, i, i+1), append(eased, h)
				e.doubt(w)
			} else if h.IsKept() {
				e.ask(victim.Pods, askedAt)
				e.absorb()
			}
		}
	}
	return eased
}

// comesBack reports whether a victim will be made again, and wait for room.
func comesBack(victim evict.Victim) bool {
	return victim.To == nil && victim.Pods[0].Owner != "" && victim.Gang.Problem == nil
}

// couldStay reports whether a victim is on none of a claim's nodes, or fits beside it with the room that is lent to either.
func (e *Engine) couldStay(w *entry, h *hold.Hold, victim evict.Victim) bool {
	if !slices.ContainsFunc(victim.Pods, func(p *model.Pod) bool { return h.IsOn(p.Node) }) {
		return true
	}
	theirs := e.byGang[victim.Gang]
	own, returning := e.bid(w, &w.Work), e.bid(theirs, theirs.workOf(victim.Request()))
	returning.End, returning.IsEvictable = time.Time{}, e.filter.IsAtOnceEvictable(theirs.Gang)
	e.cluster.LiftLeaving(true)
	defer e.cluster.Undo(e.cluster.Mark())
	e.ledger.Lift(slices.Concat(e.ledger.Usable(&own), e.ledger.Usable(&returning))...)
	for _, p := range victim.Pods {
		if p.Node.Spec == nil || e.cluster.Slots(p.Shape, p.Node) == 0 {
			return false
		}
		e.cluster.Try(p.Shape, p.Node, 1)
	}
	return true
}

// reseat moves a claim that has cost nothing out of a victim's room, and reports whether it could.
func (e *Engine) reseat(w *entry, h *hold.Hold, victim evict.Victim) bool {
	if h.HasCost || w.Gang.Root.IsFormed() || w.Gang.IsIncomplete() || slices.ContainsFunc(h.Victims, func(v evict.Victim) bool { return v.To != nil }) {
		return false
	}
	if w.Work.InAnyPool {
		defer e.cluster.Confine(w.Gang, h.Seats[0].Node.Pool)()
	}
	plan := e.planBeside(w, h, victim)
	if plan == nil || !plan.Need().Equal(h.Need) {
		return false
	}
	e.ledger.Reseat(h, plan)
	e.touch(w)
	return true
}

func (e *Engine) isInAClaimsWay(p *model.Pod) bool {
	return slices.ContainsFunc(slices.Collect(p.Node.Claimants()), func(g *model.Gang) bool {
		return slices.ContainsFunc(e.byGang[g].Claims, func(h *hold.Hold) bool { return !e.ledger.HasRoom(h) })
	})
}
