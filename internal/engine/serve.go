package engine

import (
	"slices"
	"time"

	"berth.dev/berth/internal/engine/place"
	"berth.dev/berth/internal/model"
)

// serve gives a line its turn: one of its gangs takes a step, or the line leaves the agenda.
func (e *Engine) serve(l *line) {
	w := l.first()
	l.due = false
	e.allow(w.gang)
	if b := e.gate(l); b != nil {
		e.serveBlocked(l, b)
		return
	}
	e.setBlock(l, nil)
	if l.stage == admitting {
		e.admit(w)
		e.refile(w.gang)
		return
	}
	if e.tryLateRoom(w) || e.findRoom(l) || e.takeLateRoom(w) || e.makeRoom(l) {
		return
	}
	l.tried = true
	e.agenda.update(l)
	e.reserve(l)
}

// findRoom looks for room that needs no new eviction. It reports whether that ended the line's turn.
func (e *Engine) findRoom(l *line) (over bool) {
	w := l.first()
	if len(w.claims) > 0 {
		return e.tryClaim(w) || e.dropUnsound(w) || (l.cohort.room == untried && e.tryFreeRoom(l))
	}
	if l.cohort.room == untried && e.tryFreeRoom(l) {
		return true
	}
	return l.cohort.room == onlyReserved && (e.tryReservedRoom(w) || (l.briefest.Len() > 0 && e.tryReservedRoom(l.briefest.First().entry)))
}

func (e *Engine) serveBlocked(l *line, b *block) {
	if holders := e.reclaimableHolds(l, b); len(holders) > 0 {
		for _, holder := range holders {
			holder.holdReclaimed = true
			e.refile(holder.gang)
		}
		return
	}
	if !b.yields && len(l.first().claims) > 0 {
		e.dropClaims(l.first())
		e.refile(l.first().gang)
		return
	}
	if e.awaitQuota(l.first(), b); e.dropUnsound(l.first()) || (b.yields && e.makeRoom(l)) {
		return
	}
	e.stop(l, b)
	if b.under == e.tree.Root && l.stage != admitting { // room is kept from it, and more will free up
		e.reserve(l)
	} else if w := l.first(); w.reservation != nil {
		e.unreserve(w)
		e.refile(w.gang)
	}
}

// tryFreeRoom looks for room that no one has reserved. It reports whether that ended the line's turn.
func (e *Engine) tryFreeRoom(l *line) (over bool) {
	w, c := l.first(), l.cohort
	result := e.placer.Next(w.gang, allowances(e.boundsOf(w)))
	switch result.Outcome {
	case place.Placed:
		e.bind(w, result.Plan)
		return true
	case place.OverAllowance:
		b := e.blockAt(e.bounds[result.Exceeded], result.Wanted)
		b.anyRoom = true
		e.serveBlocked(l, b)
		return true
	case place.OutOfSteps:
		c.restsUntil = e.now.Add(hardGangRest)
	case place.NoRoom:
	}
	if result.Outcome != c.outcome {
		c.outcome, c.why = result.Outcome, nil
		e.rewordSoon()
	}
	room := noRoom
	if e.hasSlotsWithout(w.gang, e.reservations) {
		room = onlyReserved
	}
	e.setRoom(c, room)
	return false
}

func (e *Engine) hasSlotsWithout(g *model.Gang, reservations []*reservation) bool {
	defer e.cluster.Undo(e.cluster.Mark())
	return e.lift(reservations) && e.placer.HasSlotsFor(g)
}

// lift takes reservations off the nodes until that is undone, and reports whether any of them kept room empty.
func (e *Engine) lift(reservations []*reservation) (idle bool) {
	for _, r := range reservations {
		if slices.ContainsFunc(r.Claims, (*model.Claim).IsIdle) {
			e.cluster.TryLifting(r.Hold)
			idle = true
		}
	}
	return idle
}

// tryReservedRoom places a gang with the help of the reservations whose room it may use.
func (e *Engine) tryReservedRoom(w *entry) (placed bool) {
	usable := e.usableBy(w)
	if len(usable) == 0 || slices.Equal(usable, w.cohort.refused) {
		return false
	}
	mark := e.cluster.Mark()
	e.lift(usable)
	e.placer.Reconsider()
	result := e.placer.Next(w.gang, allowances(e.boundsOf(w)))
	e.cluster.Undo(mark)
	if result.Outcome != place.Placed {
		if result.Outcome != place.OverAllowance {
			w.cohort.refused = usable
		}
		return false
	}
	for _, r := range usable {
		if r.holder != w && !e.endsBefore(w, r) {
			e.replanSoon(r)
		}
	}
	e.bind(w, result.Plan)
	return true
}

func (e *Engine) bind(w *entry, plan place.Plan) {
	e.unreserve(w)
	victims := w.victims
	e.conclude(w, true)
	e.sweeps.stirs++
	e.sweeps.steps += shapeSteps * (len(w.cohort.shapes) - 1)
	plan = e.keepLateRoom(w, plan)
	var surplus uint64
	if w.gang.Root.IsFormed() {
		surplus = e.sweeps.stirs
	}
	starts, needsTrial := w.gang.Root.Placed == 0, w.wasRefused && (len(plan) > 1 || plan[0].Count > 1)
	for _, move := range plan {
		for range move.Count {
			p, writes := e.cluster.Assume(move.Batch, move.Node, e.now)
			e.out.Bindings = append(e.out.Bindings, Binding{
				Pod: p.Key, UID: p.UID, Gang: w.gang.Key, Node: move.Node.Name, Surplus: surplus, Prepare: writes, NeedsTrial: needsTrial, starts: starts,
				victims: victims,
			})
		}
	}
	e.dropServed(w)
	if w.planned = false; len(w.claims) == 0 {
		w.claimedAt, w.blockedBy, w.outOfSteps = time.Time{}, nil, false
	}
	e.refile(w.gang)
}
