package engine

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"berth.dev/berth/internal/engine/evict"
	"berth.dev/berth/internal/engine/hold"
	"berth.dev/berth/internal/engine/timer"
	"berth.dev/berth/internal/engine/turn"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

// moves holds the room of each pod that is moved, until a pod that replaces it has claimed that.
type moves struct {
	holds []*hold.Hold
	lapse timer.Timer
}

func (m *moves) of(p *model.Pod) *hold.Hold {
	if at := slices.IndexFunc(m.holds, func(h *hold.Hold) bool { return h.Pod == p && h.IsKept() }); at >= 0 {
		return m.holds[at]
	}
	return nil
}

// mayMove reports, at next to no cost, whether the room that a gang lacks could be there in pieces, for which no gang ahead
// of it has a use. It notes since when, as only that part of the gang's wait could a move have spared it.
func (e *Engine) mayMove(w *entry) bool {
	g := w.Gang
	isRival := func(l *turn.Line) bool { // one that is a barrier waits for the quota that the gang would take
		return (l.Block == nil || l.Block.IsBarrier || l.Block.Under == e.tree.Root) && !e.hasOwnRoom(w, e.firstOf(l))
	}
	may := e.config.Eviction.Moves && !e.filter.Paused && !g.NeverPreempts && !g.IsExempt() && w.Rank.Stage != turn.Growing &&
		(w.Rank.Stage == turn.Completing || w.Hold(hold.Reservation) != nil || w.Line.IsFirstAmong(isRival)) && e.isInPieces(w)
	if w.inPiecesSince = cmp.Or(w.inPiecesSince, e.onset()); !may {
		w.inPiecesSince = time.Time{}
	}
	return may
}

// isInPieces reports whether as much is free as a gang needs, however it lies.
func (e *Engine) isInPieces(w *entry) bool {
	root := e.tree.Root
	for id, need := range w.Work.Need {
		r := model.Resource(id)
		spare := e.tree.Free(r) - root.Claimed.Of(r) - root.Held.Of(r) - need
		if need > 0 && (spare < 0 || (slices.Contains(w.Work.Leads, r) && spare < e.tree.Unusable(r))) {
			return false
		}
	}
	return true
}

// hasOwnRoom reports whether a gang is sized by another resource than a rival, or could use a node that the rival cannot.
func (e *Engine) hasOwnRoom(w, rival *entry) bool {
	own, theirs, c := w.shape, rival.shape, e.cluster
	if own == nil || theirs == nil {
		return false
	}
	return c.Lead(own).ID != c.Lead(theirs).ID || (c.FilterHash(own) != c.FilterHash(theirs) &&
		slices.ContainsFunc(c.Nodes(), func(n *model.Node) bool { return c.Admits(own, n) && !c.Admits(theirs, n) }))
}

// holdReplacements holds the room that a claim's victims are moved to. They must be leaving.
func (e *Engine) holdReplacements(claim *hold.Hold) {
	for _, victim := range claim.Victims {
		for _, p := range victim.Pods {
			e.holdReplacement(claim, p, victim.To[p.Key])
		}
	}
}

func (e *Engine) holdReplacement(claim *hold.Hold, p *model.Pod, node string) {
	if n := e.cluster.Node(node); n != nil && e.moves.of(p) == nil {
		h := hold.NewReplacement(claim, &e.byGang[p.Gang].Owner, p, e.cluster.ShapeOn(p.Shape, n), n)
		e.ledger.Keep(h)
		e.moves.holds = append(e.moves.holds, h)
	}
}

// destinationsOn returns what one of a claimant's nominated pods is to store. A moved pod cannot, since it may be gone
// by the time of a restart.
func (e *Engine) destinationsOn(w *entry, p *model.Pod) model.Destinations {
	isNominated := func(p *model.Pod) bool { return w.nominatedNodes()[p.Key] != "" }
	if len(e.moves.holds) == 0 || w.Gang.Pods[slices.IndexFunc(w.Gang.Pods, isNominated)] != p {
		return ""
	}
	var all []model.Destination
	for _, h := range e.moves.holds {
		if h.IsKept() && h.For.Taker() == w.Gang {
			all = append(all, model.Destination{Pod: h.Pod.UID, Owner: h.Moved.Owner, Node: h.Seats[0].Node.Name})
		}
	}
	return model.JoinDestinations(all)
}

// recallMoves holds again the room of the pods that were moved before a restart. Where one is gone, a waiting pod of
// its owner's stands for it. One that still runs is left to its claimant's next plan.
func (e *Engine) recallMoves() {
	if e.pass.number > 1 {
		return
	}
	claimants, byOwner := set[*entry]{}, map[types.UID][]*model.Pod{}
	for g, w := range e.byGang {
		claimants.put(w, len(w.Claims) > 0 && slices.ContainsFunc(g.Pods, func(p *model.Pod) bool { return p.Destinations != "" }))
	}
	if len(claimants) == 0 {
		return
	}
	for _, g := range slices.SortedFunc(maps.Keys(e.byGang), (*model.Gang).Compare) {
		for _, p := range g.Pods {
			if p.Shape != nil && g.Problem == nil {
				byOwner[p.Owner] = append(byOwner[p.Owner], p)
			}
		}
	}
	for _, w := range byRank(claimants) {
		for _, nominee := range w.Gang.Pods {
			if nominee.IsPending() && nominee.Nominated != "" {
				e.recallDestinations(w.Claims[0], nominee.Destinations, byOwner)
			}
		}
	}
	e.reviewMoves()
	e.absorb()
}

func (e *Engine) recallDestinations(claim *hold.Hold, stored model.Destinations, byOwner map[types.UID][]*model.Pod) {
	for _, d := range stored.Split() {
		kin := byOwner[d.Owner]
		at := slices.IndexFunc(kin, func(p *model.Pod) bool { return p.UID == d.Pod })
		if at < 0 {
			at = slices.IndexFunc(kin, func(p *model.Pod) bool { return p.IsPending() && p.Nominated == "" && e.moves.of(p) == nil })
		}
		if at < 0 || kin[at].IsRunning() {
			continue
		}
		e.holdReplacement(claim, kin[at], d.Node)
		for _, p := range kin {
			if p.IsPending() {
				e.touch(e.byGang[p.Gang])
			}
		}
	}
}

// isHomeless reports whether a victim was to be moved, and has lost its room.
func (e *Engine) isHomeless(victim evict.Victim) bool {
	return victim.Rule == reason.Moved && slices.ContainsFunc(victim.Pods, func(p *model.Pod) bool {
		h := e.moves.of(p)
		return h == nil || !e.ledger.HasRoom(h)
	})
}

// reviewMoves ends the holds of pods that stay after all, and of those whose replacements have not come in time.
func (e *Engine) reviewMoves() {
	e.timers.Remove(&e.moves.lapse)
	e.moves.holds = slices.DeleteFunc(e.moves.holds, func(h *hold.Hold) (isOver bool) {
		p := h.Pod
		if isOver = !p.IsLeaving(); p.Node == nil || !p.IsLive() {
			if !h.HasCost {
				most, _ := p.GraceCap()
				h.HasCost, h.End = true, e.pass.now.Add(min(p.Grace, most)+backWithin)
			}
			if isOver = !h.End.After(e.pass.now); !isOver && h.IsKept() {
				e.timers.Start(&e.moves.lapse, h.End)
			}
		}
		if isOver && h.IsKept() {
			e.drop(h)
		}
		if !h.IsKept() {
			e.pass.out.Gangs = append(e.pass.out.Gangs, h.For.Taker().Key)
		}
		return !h.IsKept()
	})
}

// takeReplacements gives a gang's new pods the room that is held for those that they replace.
func (e *Engine) takeReplacements(w *entry) {
	if len(e.moves.holds) == 0 || !w.hasPods {
		return
	}
	seated := w.Nominations()
	e.claimSeats(w, func(p *model.Pod) *model.Node {
		at := slices.IndexFunc(e.moves.holds, func(h *hold.Hold) bool {
			return h.IsKept() && h.HasCost && seated[p.Key] == "" && p.Replaces(h.Moved) && e.cluster.Admits(p.Shape, h.Seats[0].Node)
		})
		if at < 0 {
			return nil
		}
		h := e.moves.holds[at]
		e.drop(h)
		return h.Seats[0].Node
	})
}
