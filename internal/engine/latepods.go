package engine

import (
	"slices"

	"berth.dev/berth/internal/engine/hold"
	"berth.dev/berth/internal/engine/place"
	"berth.dev/berth/internal/engine/turn"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

// stagedBlock keeps the first pods of a gang from starting until there is room to hold for the later ones.
// Where those have stand-ins, the search sees to that.
func (e *Engine) stagedBlock(w *entry) *turn.Block {
	g := w.Gang
	if !g.Spec.Staged || w.Rank.Stage == turn.Admitting || g.Root.Placed > 0 || g.HasStandIns() || e.goesAhead(g) {
		return nil
	}
	for _, ask := range e.cluster.Resources.Request(g.Spec.MinResources) {
		free := e.freeForLatePods(ask.ID)
		if ask.Value <= free {
			continue
		}
		var why reason.Reason = reason.NoRoom{Wanted: ask.Amount, Free: free}
		if ask.Value <= e.tree.Free(ask.ID) {
			why = reason.BehindHold{Reason: why, Holder: reason.Holder{Purpose: reason.ForRunningGang}}
		}
		return &turn.Block{Why: why, Under: e.tree.Root}
	}
	return nil
}

// goesAhead reports whether a gang's first pods are to start with no room for the rest, because its queue counts on more
// nodes for those. No autoscaler knows of a pod that does not exist.
func (e *Engine) goesAhead(g *model.Gang) (goes bool) {
	if g.Problem != nil || g.Gone || !g.Spec.Staged || g.Root.Placed > 0 {
		return false
	}
	for _, ask := range e.cluster.Resources.Request(g.Spec.MinResources) {
		isShort, mayGrow := ask.Value > e.freeForLatePods(ask.ID), e.tree.Of(g.Queue).CountsOnNodes(ask.ID, ask.Value)
		if isShort && !mayGrow {
			return false
		}
		// What is free may be scattered, or on nodes that the gang may not use.
		goes = goes || isShort || (mayGrow && g.LatePods() > 0 && !e.placer.HasSlotsFor(g))
	}
	return goes
}

func (e *Engine) freeForLatePods(r model.Resource) int64 {
	if r == model.Unoffered {
		return 0
	}
	return max(e.tree.Free(r)-e.tree.Root.Held.Of(r), 0)
}

func isForStandIns(move place.Move) bool { return move.Batch.IsStandIn }

// keepLatePodsRoom holds the room that a plan has for stand-ins, and returns its other moves.
func (e *Engine) keepLatePodsRoom(w *entry, plan place.Plan) place.Plan {
	if w.Gang.CountLatePods(false); !slices.ContainsFunc(plan, isForStandIns) {
		return plan
	}
	e.drop(w.Hold(hold.LatePods))
	e.ledger.Keep(hold.New(hold.LatePods, &w.Owner, slices.DeleteFunc(slices.Clone(plan), func(move place.Move) bool { return !isForStandIns(move) })))
	return slices.DeleteFunc(plan, isForStandIns)
}

// holdForLatePods keeps what a running gang lacks of its minResources, and room on nodes for the pods that it expects,
// until its time is up. After a restart it finds that room again.
func (e *Engine) holdForLatePods(w *entry) {
	g := w.Gang
	var lacks model.Vector
	if g.IsRunning() && g.Root.Placed > 0 {
		lacks = w.charge.Declared
	}
	if old := w.Hold(hold.MinResources); old == nil && w.placedIn == e.pass.number && e.isClaimed(lacks) {
		w.holdReclaimed = true
		e.measure(w)
	} else if old == nil || !old.Need.Equal(lacks) {
		if e.drop(old); lacks != nil {
			e.ledger.Keep(&hold.Hold{Kind: hold.MinResources, Owner: &w.Owner, Need: lacks})
		}
	}
	switch {
	case !g.IsIncomplete() || g.Problem != nil || g.Root.Placed == 0 || w.holdReclaimed || e.hasCome(w, g.Started.Add(e.config.Admission.HoldTimeout)):
		e.drop(w.Hold(hold.LatePods))
	case w.Hold(hold.LatePods) == nil && g.Root.Waiting == 0 && g.HasStandIns():
		e.planAllWaves(w, func(plan place.Plan) { e.keepLatePodsRoom(w, plan) })
	}
}

// isClaimed reports whether some amounts could be held only with what evictions are freeing for others.
func (e *Engine) isClaimed(amounts model.Vector) bool {
	for id, amount := range amounts {
		if r := model.Resource(id); amount > 0 && e.tree.Root.Claimed.Of(r) > 0 && amount > e.leftOver(r) {
			return true
		}
	}
	return false
}

// planAllWaves plans for all the pods that a gang has yet to place, whether they exist or not. It uses the plan, if any.
func (e *Engine) planAllWaves(w *entry, use func(place.Plan)) {
	e.cluster.LiftLeaving(false)
	defer e.placer.Reconsider()
	for work := range e.choices(w) {
		w.Gang.CountLatePods(true)
		e.placer.Reconsider()
		e.allow(w.Gang, 1)
		plan := e.placer.Next(w.Gang, allowances(e.boundsOf(w, work, false))).Plan
		if w.Gang.CountLatePods(false); plan != nil {
			use(plan)
			return
		}
	}
}

// takeLatePodsRoom gives the room that was held for them to the later pods that have come, and reports whether there
// are any. If the rest would not fit beside them, nothing more is held and they look for room as any others do.
func (e *Engine) takeLatePodsRoom(w *entry) bool {
	if w.Hold(hold.LatePods) == nil || !w.Gang.HasLateArrivals() {
		return false
	}
	e.drop(w.Hold(hold.LatePods))
	e.planAllWaves(w, func(plan place.Plan) {
		if slices.ContainsFunc(plan, func(move place.Move) bool { return !isForStandIns(move) }) {
			e.bind(w, plan)
		}
	})
	return true
}
