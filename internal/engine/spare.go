package engine

import (
	"slices"
	"time"

	"berth.dev/berth/internal/engine/evict"
	"berth.dev/berth/internal/engine/hold"
	"berth.dev/berth/internal/engine/protect"
	"berth.dev/berth/internal/model"
)

// These are for a driver that carries out evictions, which takes time and can fail.

// IsWanted reports whether the hold that some evictions are for still stands, or they needed none, and no victim has
// become busy.
func (e *Engine) IsWanted(batch *Evictions) bool {
	return (batch.hold == nil || batch.hold.Stands()) &&
		!slices.ContainsFunc(batch.units, func(v evict.Victim) bool { return protect.HasBecomeBusy(v.Context, &v.Unit, e.pass.now) })
}

// IsInDoubt reports whether the claim that some evictions are for also counts on pods whose own claimant has since
// given up. Until those are seen to go or are spared, its victims might go in vain.
func (e *Engine) IsInDoubt(batch *Evictions) bool {
	return batch.hold != nil && len(e.evictions.orphaned) > 0 && slices.ContainsFunc(batch.hold.Awaited, func(p *model.Pod) bool {
		_, isOrphaned := e.evictions.orphaned[p]
		return isOrphaned && isYetToGo(p) && !slices.ContainsFunc(batch.Victims, func(victim Eviction) bool { return victim.Pod == p.Key })
	})
}

// isCountedOn reports whether a claimant has victims yet to go that another claim, which has had victims too, waits
// for. If it started in other room they would be spared, and those others might have gone in vain.
func (e *Engine) isCountedOn(w *entry) bool {
	if len(w.Claims) == 0 || (!w.Claims[0].HasCost && len(w.Claims[0].Victims) == 0) || w.Gang.Root.IsFormed() {
		return false
	}
	return slices.ContainsFunc(w.Claims[0].Awaited, func(p *model.Pod) bool {
		if (!w.Claims[0].HasCost || !isYetToGo(p)) && (!p.IsLeaving() || !w.Claims[0].HasVictim(p)) {
			return false
		}
		awaits := func(h *hold.Hold) bool { return h.HasCost && slices.Contains(h.Awaited, p) }
		for g := range p.Node.Claimants() {
			if g != w.Gang && slices.ContainsFunc(e.byGang[g].Claims, awaits) {
				return true
			}
		}
		return false
	})
}

// isYetToGo reports whether a pod has been evicted, as far as the engine goes, and not as far as the API server has said.
func isYetToGo(p *model.Pod) bool { return p.Node != nil && p.IsEnding() && !p.Deleting }

// IsEvicting reports whether a victim is still there, and has not been seen to go.
func (e *Engine) IsEvicting(victim Eviction) bool {
	p := e.cluster.Pod(victim.Pod)
	return p != nil && p.UID == victim.UID && isYetToGo(p)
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
		if !lostAny && batch.hold != nil {
			g.UncountEviction()
		}
	}
	e.chargeRate(batch.payer, -len(spared), now)
	for h := batch.hold; h != nil; h = h.Heir {
		if w := e.byGang[h.Owner.Gang]; w != nil {
			w.victims = max(w.victims-len(spared), 0)
			e.doubt(w)
		}
	}
}

// A gang with maxEvictions has each eviction counted in its status before any pod goes, or a restart could lose the
// count. The status also names those pods, so that the next leader can finish that eviction without counting it again.

// IsRecorded reports whether all that a restart must know of an eviction has been seen stored.
func (e *Engine) IsRecorded(victim Eviction) bool {
	p := e.cluster.Pod(victim.Pod)
	return p == nil || !p.IsCounted || !p.Gang.CanKeepRecord() || p.Gang.RecordsEviction(victim.UID)
}

// recallCounted takes up an eviction that the last leader did not finish.
func (e *Engine) recallCounted(g *model.Gang) {
	for _, p := range g.Pods {
		if g.RecordsEviction(p.UID) {
			p.MarkCounted(true)
			e.evictions.counted = append(e.evictions.counted, p)
		}
	}
}

// forgetCounted protects again the pods that no claimant has come back for.
func (e *Engine) forgetCounted() {
	for _, p := range e.evictions.counted {
		if p.IsLive() {
			p.MarkCounted(false)
			e.pass.out.Gangs = append(e.pass.out.Gangs, p.GangKey)
		}
	}
	e.evictions.counted = nil
}
