package engine

import (
	"slices"
	"time"

	"berth.dev/berth/internal/engine/evict"
	"berth.dev/berth/internal/engine/hold"
	"berth.dev/berth/internal/model"
)

// spareReturning leaves those victims to run that would borrow their own room again at once. They were chosen to bring
// a claimant's side within its promise, or stand beside reserved room that is lent to them and not to the claimant.
// It reports whether there were any.
func (e *Engine) spareReturning(holds []*hold.Hold) (hasSpared bool) {
	for _, h := range holds {
		w := e.byGang[h.Owner.Gang]
		for i := len(h.Victims) - 1; i >= 0 && h.Kind == hold.Claim && h.IsKept(); i-- {
			victim := h.Victims[i]
			if !comesBack(victim) || !e.isLeftOver(w, victim.Request()) || !e.wouldReturn(victim) {
				continue
			}
			askedAt := victim.AskedAt()
			e.ask(victim.Pods, time.Time{})
			if e.absorb(); h.IsKept() && e.isSound(w, h) && !slices.ContainsFunc(victim.Pods, e.isInAClaimsWay) {
				h.Victims, hasSpared = slices.Delete(h.Victims, i, i+1), true
				e.doubt(w)
			} else if h.IsKept() {
				e.ask(victim.Pods, askedAt)
				e.absorb()
			}
		}
	}
	return hasSpared
}

// comesBack reports whether a victim will be made again, and wait for room.
func comesBack(victim evict.Victim) bool {
	return victim.To == nil && victim.Pods[0].Owner != "" && victim.Gang.Problem == nil
}

// wouldReturn reports whether a victim's nodes will have room for it beside the holds that would not lend it theirs.
func (e *Engine) wouldReturn(victim evict.Victim) bool {
	w := e.byGang[victim.Gang]
	bid := e.bid(w, w.workOf(victim.Request()))
	bid.End, bid.IsEvictable = time.Time{}, e.filter.IsAtOnceEvictable(w.Gang)
	e.cluster.LiftLeaving(true)
	defer e.cluster.Undo(e.cluster.Mark())
	e.ledger.Lift(e.ledger.Usable(&bid)...)
	for _, p := range victim.Pods {
		if p.Node.Spec == nil || e.cluster.Slots(p.Shape, p.Node) == 0 {
			return false
		}
		e.cluster.Try(p.Shape, p.Node, 1)
	}
	return true
}

func (e *Engine) isInAClaimsWay(p *model.Pod) bool {
	return slices.ContainsFunc(slices.Collect(p.Node.Claimants()), func(g *model.Gang) bool {
		return slices.ContainsFunc(e.byGang[g].Claims, func(h *hold.Hold) bool { return !e.ledger.HasRoom(h) })
	})
}
