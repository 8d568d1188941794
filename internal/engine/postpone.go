package engine

import (
	"slices"
	"time"

	"berth.dev/berth/internal/engine/hold"
	"berth.dev/berth/internal/engine/share"
	"berth.dev/berth/internal/engine/turn"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

// A claimant's start can open a plan for a gang that had none: a queue comes to borrow, a gang to have surplus, or a
// reservation moves. So a pass that evicts binds no pod that a waiting gang could evict in turn. The pod's room
// becomes a claim, which a stronger gang inherits at no loss, and it is bound when the claimants are.

// A postponement is what a gang with such a claim waits for.
type postponement struct {
	// follows holds the claims that are to come good first, unless that takes past postponedUntil.
	follows        []*hold.Hold
	postponedUntil time.Time
}

// postponeExposed turns such placements into claims. It comes after the pass's evictions.
func (e *Engine) postponeExposed() {
	p := &e.pass
	var claims []*hold.Hold
	for _, batch := range p.out.Evictions {
		if batch.hold != nil {
			claims = append(claims, batch.hold)
		}
	}
	if len(claims) == 0 || len(p.placed) == 0 {
		return
	}
	reclaimers := e.reclaimers()
	kept := set[model.GangKey]{} // their pods would have to be taken back together, and some cannot be
	for _, b := range p.placed {
		if b.Prepare != nil || (!b.starts && b.Surplus == 0) {
			kept[b.Gang] = struct{}{}
		}
	}
	p.placed = slices.DeleteFunc(p.placed, func(b Binding) bool {
		pod := e.cluster.Pod(b.Pod)
		w := e.byGang[pod.Gang]
		if _, isKept := kept[b.Gang]; isKept || (w.seats == nil && (!e.isExposed(w, b, reclaimers) || !w.mayPostpone(p.now))) {
			return false
		}
		if w.follows = claims; w.seats == nil {
			w.seats = map[model.Key]string{}
		}
		w.seats[b.Pod] = b.Node
		e.cluster.Unassume(pod)
		return true
	})
}

// reclaimers returns the rights of the gangs that are promised room, and have none claimed.
func (e *Engine) reclaimers() set[share.Rights] {
	all := set[share.Rights]{}
	for l := range e.turns.Fronts {
		if e.mayYetPlan(l) {
			rights := share.RightsOf(&l.First().Work, share.Holding)
			if rights.Share = nil; rights.ReachAny() { // evening out shares spares a new pod anyway
				all[rights] = struct{}{}
			}
		}
	}
	return all
}

func (e *Engine) mayYetPlan(l *turn.Line) bool {
	return !l.NeverPreempts && len(e.firstOf(l).Claims) == 0
}

// isExposed reports whether a gang that waits could evict a placed pod at once, and no victim would then be in vain.
func (e *Engine) isExposed(w *entry, b Binding, reclaimers set[share.Rights]) bool {
	g, q := w.Gang, w.Work.Queue
	if w.victims > 0 || len(w.Claims) > 0 || !g.EndsBy.IsZero() || g.IsExempt() || !e.filter.IsEvictableAfter(g, 0) {
		return false
	}
	work := &share.Work{Queue: q, Priority: g.Priority, Leads: q.AppendLeads(nil, g.Used, nil)}
	for rights := range reclaimers {
		if rights.Allow(work, share.Running) {
			return true
		}
	}
	for l := range e.turns.Starting(q, turn.Front) {
		if e.mayYetPlan(l) && (l.Priority > g.Priority || (l.Priority == g.Priority && !b.starts)) {
			return true
		}
	}
	return false
}

// mayPostpone bounds the delay where evictions never pause: a spell of it is followed by as long a one without.
func (p *postponement) mayPostpone(now time.Time) bool {
	if now.Sub(p.postponedUntil) > leastRun {
		p.postponedUntil = now.Add(leastRun)
	}
	return p.postponedUntil.After(now)
}

// postponed returns what keeps a gang from taking a claim of that kind, or nil.
func (e *Engine) postponed(w *entry) *turn.Block {
	for len(w.follows) > 0 && !w.follows[0].Stands() {
		w.follows = w.follows[1:]
	}
	if len(w.follows) == 0 || len(w.Claims) == 0 || !w.postponedUntil.After(e.pass.now) {
		w.follows = nil
		return nil
	}
	return &turn.Block{Why: reason.MakingRoom{}, Under: e.tree.Root, Until: w.postponedUntil}
}
