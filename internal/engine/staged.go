package engine

import (
	"slices"

	"berth.dev/berth/internal/engine/place"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

// stagedBlock keeps the first pods of a gang from starting until there is room to hold for the later ones.
// Where those have stand-ins, the search sees to that.
func (e *Engine) stagedBlock(w *entry) *block {
	if !w.gang.Spec.Staged || w.rank.stage == admitting || w.gang.Root.Placed > 0 || w.gang.HasStandIns() {
		return nil
	}
	for _, ask := range e.cluster.Resources.Request(w.gang.Spec.MinResources) {
		var free int64
		if ask.ID != model.Unoffered {
			free = max(e.tree.Free(ask.ID)-e.tree.Root.Held.Of(ask.ID), 0)
		}
		if ask.Value > free {
			return &block{why: reason.NoRoom{Wanted: ask.Amount, Free: free}, under: e.tree.Root}
		}
	}
	return nil
}

func isForStandIns(move place.Move) bool { return move.Batch.IsStandIn }

// keepLateRoom holds the room that a plan has for stand-ins, and returns its other moves.
func (e *Engine) keepLateRoom(w *entry, plan place.Plan) place.Plan {
	w.gang.CountLatePods(false)
	if !slices.ContainsFunc(plan, isForStandIns) {
		return plan
	}
	late := slices.DeleteFunc(slices.Clone(plan), func(move place.Move) bool { return !isForStandIns(move) })
	w.lateRoom = late.Hold()
	e.cluster.Keep(w.lateRoom)
	return slices.DeleteFunc(plan, isForStandIns)
}

func (e *Engine) dropLateRoom(w *entry) {
	if w.lateRoom != nil {
		e.cluster.Release(w.lateRoom)
		w.lateRoom = nil
	}
}

// reviewLateRoom ends the hold for a gang's later pods when its time is up, and makes it again after a restart.
func (e *Engine) reviewLateRoom(w *entry) {
	switch g := w.gang; {
	case !g.IsIncomplete() || g.Problem != nil || g.Root.Placed == 0 || w.holdReclaimed || e.hasCome(w, g.Started.Add(e.config.Admission.HoldTimeout)):
		e.dropLateRoom(w)
	case w.lateRoom == nil && g.Root.Waiting == 0 && g.HasStandIns():
		e.keepLateRoom(w, e.planAllWaves(w))
	}
}

// planAllWaves plans for all the pods that a gang has yet to place, whether they exist or not. It may return nil.
func (e *Engine) planAllWaves(w *entry) place.Plan {
	w.gang.CountLatePods(true)
	defer w.gang.CountLatePods(false)
	e.placer.Reconsider()
	defer e.placer.Reconsider()
	return e.placer.Next(w.gang, allowances(e.boundsOf(w))).Plan
}

// tryLateRoom gives the room that was held for them to the later pods that have come, and reports whether there are
// any. If the rest would not fit beside them, nothing more is held and they look for room as any others do.
func (e *Engine) tryLateRoom(w *entry) bool {
	if w.lateRoom == nil || !w.gang.HasLateArrivals() {
		return false
	}
	e.dropLateRoom(w)
	if plan := e.planAllWaves(w); slices.ContainsFunc(plan, func(move place.Move) bool { return !isForStandIns(move) }) {
		e.bind(w, plan)
	} else {
		e.refile(w.gang)
	}
	return true
}

// takeLateRoom ends the holds that are in a gang's way on nodes, where it outranks their holders.
func (e *Engine) takeLateRoom(w *entry) (taken bool) {
	var holders []*entry
	for _, holder := range sortedByRank(e.holders) {
		if holder.lateRoom != nil && holder != w && e.outranks(w, holder) {
			holders = append(holders, holder)
		}
	}
	if len(holders) == 0 || len(w.claims) > 0 {
		return false
	}
	wanted := set[*model.Node]{}
	for _, move := range e.planWithout(w, holders) {
		wanted[move.Node] = struct{}{}
	}
	for _, holder := range holders {
		if slices.ContainsFunc(holder.lateRoom.Claims, func(c *model.Claim) bool { _, is := wanted[c.Node]; return is }) {
			holder.holdReclaimed, taken = true, true
			e.refile(holder.gang)
		}
	}
	return taken
}

// planWithout plans a gang's next step as if nothing were held for some others' later pods. It may return nil.
func (e *Engine) planWithout(w *entry, holders []*entry) place.Plan {
	bounds := e.boundsOf(w)
	for i := range bounds {
		bounds[i].Left = leftWithout(bounds[i], holders)
	}
	defer e.cluster.Undo(e.cluster.Mark())
	e.lift(e.usableBy(w))
	for _, holder := range holders {
		if holder.lateRoom != nil {
			e.cluster.TryLifting(holder.lateRoom)
			e.placer.Reconsider()
		}
	}
	return e.placer.Next(w.gang, allowances(bounds)).Plan
}
