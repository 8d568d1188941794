package engine

import (
	"fmt"
	"slices"

	"berth.dev/berth/internal/engine/hold"
	"berth.dev/berth/internal/engine/place"
	"berth.dev/berth/internal/engine/share"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

// spareRoom follows the gangs that keep room for replacements.
type spareRoom struct {
	// keepers holds them all, and due those that are to look at theirs again.
	keepers, due set[*entry]
}

// sparesWanted returns how many members a gang is to have room for, which is never more than it runs. One that has
// the pods to heal gives up that room: its turn comes before any that could take it.
func (w *entry) sparesWanted() int {
	g := w.Gang
	if w.follows != nil && len(w.Claims) > 0 { // its start is only postponed
		return len(w.spareSeats())
	}
	if g.Root == nil || g.Spec.Spares == 0 || g.Problem != nil || g.Root.Succeeded > 0 || w.chosen > 0 ||
		(!g.Root.IsFormed() && w.Cohort != nil && len(w.Claims) == 0) {
		return 0
	}
	return min(g.Spec.Spares, g.Root.Placed)
}

func (e *Engine) reviewSpares(w *entry) {
	isKeeper := w.sparesWanted() > 0
	if e.spares.keepers.put(w, isKeeper); !isKeeper {
		e.drop(w.Hold(hold.Spare))
	}
	e.spares.due.put(w, isKeeper && !w.hasSpares())
}

// hasSpares reports whether a gang has just the spare room that it wants, on nodes in service.
func (w *entry) hasSpares() bool {
	seats := w.spareSeats()
	return len(seats) == w.sparesWanted() && !slices.ContainsFunc(seats, func(s hold.Seat) bool { return s.Node.IsDown() })
}

// spareSeats returns one for each member.
func (w *entry) spareSeats() []hold.Seat {
	if h := w.Hold(hold.Spare); h != nil {
		return h.Seats
	}
	return nil
}

// wakeSpares follows a change to the nodes or their room.
func (e *Engine) wakeSpares() {
	for w := range e.spares.keepers {
		e.spares.due.put(w, !w.hasSpares())
	}
}

// fillSpares gives free room to the gangs that lack spares, and reports whether any hold has changed. It comes after
// the turns of gangs that are healing, and before those of gangs that have yet to start.
func (e *Engine) fillSpares() (changed bool) {
	if len(e.spares.due) == 0 {
		return false
	}
	for _, w := range byRank(e.spares.due) {
		had := w.spareSeats()
		kept := slices.DeleteFunc(slices.Clone(had), func(s hold.Seat) bool { return s.Node.IsDown() })
		kept = kept[:min(len(kept), w.sparesWanted())]
		var plan place.Plan
		for _, s := range kept {
			plan = append(plan, place.Move{Batch: &model.Batch{Group: &model.Group{Spec: &model.GroupSpec{Name: s.Group}}, Shape: s.Shape}, Node: s.Node, Count: 1})
		}
		if plan = e.planSpares(w, plan); len(plan) == len(kept) && len(kept) == len(had) {
			continue
		}
		if e.drop(w.Hold(hold.Spare)); len(plan) > 0 {
			h := hold.New(hold.Spare, &w.Owner, plan)
			h.Need = plan.Need()
			e.ledger.Keep(h)
		}
		e.touch(w)
		changed = true
	}
	clear(e.spares.due)
	return changed
}

// planSpares adds free room to what a gang keeps. Its largest members count, and their leaves take turns.
func (e *Engine) planSpares(w *entry, plan place.Plan) place.Plan {
	g, seats := w.Gang, map[string]int{}
	for _, move := range plan {
		seats[move.Batch.Group.Spec.Name]++
	}
	var batches []*model.Batch
	hasBatch := map[*model.Group]bool{}
	for _, p := range g.Pods {
		if p.IsRunning() && p.Group != nil && !hasBatch[p.Group] && p.Shape.Compare(w.shape) <= 0 {
			batches, hasBatch[p.Group] = append(batches, e.cluster.SpareFor(p)), true
		}
	}
	e.cluster.LiftLeaving(false)
	defer e.cluster.Undo(e.cluster.Mark())
	left := allowances(e.tree.AppendBounds(nil, &w.charge, &share.Account{}, share.ToAll))
	e.allow(g, 0)
	for len(batches) > 0 && len(plan) < w.sparesWanted() {
		b := slices.MinFunc(batches, func(a, b *model.Batch) int { return seats[a.Group.Spec.Name] - seats[b.Group.Spec.Name] })
		found, _ := e.placer.Fit(place.Step{Group: b.Group, Batch: b}, left)
		if found == nil {
			batches = slices.DeleteFunc(batches, func(other *model.Batch) bool { return other == b })
			continue
		}
		plan = append(plan, found[0])
		seats[b.Group.Spec.Name]++
		e.cluster.Try(b.Shape, found[0].Node, 1)
		for i := range left {
			left[i].Left -= b.Shape.Request.Of(left[i].Resource)
		}
	}
	return plan
}

// sparesWarning says that a gang has fewer than it asks for, or is nil.
func (w *entry) sparesWarning() reason.Reason {
	if has := len(w.spareSeats()); w.sparesWanted() > 0 && has < w.Gang.Spec.Spares {
		return reason.Invalid{Field: "spares", Fault: fmt.Sprintf("room is held for %d of %d", has, w.Gang.Spec.Spares)}
	}
	return nil
}
