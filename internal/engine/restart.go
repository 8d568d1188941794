package engine

import (
	"cmp"
	"slices"
	"time"

	"berth.dev/berth/internal/engine/evict"
	"berth.dev/berth/internal/engine/hold"
	"berth.dev/berth/internal/engine/place"
	"berth.dev/berth/internal/engine/share"
	"berth.dev/berth/internal/model"
)

// A restart is a way for a gang that cannot heal where it is: some of its groups start again, and the plan is where
// those go, with the pods that it lacks.
type restart struct {
	groups []*model.Group
	plan   place.Plan
}

// findRestart returns the smallest that mends one of a gang's remains, or nil if there is none or no need for one.
func (e *Engine) findRestart(w *entry) *restart {
	g := w.Gang
	if w.Cohort == nil || len(w.Claims) > 0 || w.neverStarted || g.IsIncomplete() || w.shut() != nil || !e.isTied(g) {
		return nil
	}
	for _, broken := range remains(g.Root) {
		if !broken.CanForm {
			continue
		}
		if stays := e.planRestart(w, broken, nil); stays.Plan != nil || stays.OutOfSteps {
			continue
		}
		var last []*model.Group
		for depth := heightOf(broken); depth >= 0; depth-- {
			groups := brokenAt(broken, depth)
			if slices.Equal(groups, last) {
				continue
			}
			if last = groups; e.planRestart(w, broken, groups).Plan != nil {
				return e.leastRestart(w, broken, groups)
			}
		}
	}
	return nil
}

// isTied reports whether a gang's running pods bear on where its others may go, in more than the room that they take.
func (e *Engine) isTied(g *model.Gang) bool {
	return place.HasRequirement(g.Root) || e.cluster.IsKeptToPool(g) ||
		slices.ContainsFunc(g.Pods, func(p *model.Pod) bool { return p.Shape != nil && len(p.Shape.Seeks) > 0 })
}

func heightOf(g *model.Group) (height int) {
	for _, child := range g.Children {
		height = max(height, 1+heightOf(child))
	}
	return height
}

// brokenAt returns the groups so far below one, or the leaves above those, that run pods and lack their minimum.
func brokenAt(g *model.Group, depth int) (groups []*model.Group) {
	switch {
	case g.Placed == 0 || g.IsFormed():
		return nil
	case depth == 0 || g.IsLeaf():
		return []*model.Group{g}
	}
	for _, child := range g.Children {
		groups = append(groups, brokenAt(child, depth-1)...)
	}
	return groups
}

// leastRestart leaves in place each of some groups, or each part of one, that the plan can do without.
func (e *Engine) leastRestart(w *entry, broken *model.Group, groups []*model.Group) *restart {
	for i := 0; i < len(groups); i++ {
		group, others := groups[i], slices.Delete(slices.Clone(groups), i, i+1)
		if parts := brokenAt(group, 1); len(others) > 0 && e.planRestart(w, broken, others).Plan != nil {
			groups, i = others, i-1
		} else if !group.IsLeaf() && len(parts) > 0 && e.planRestart(w, broken, slices.Concat(others, parts)).Plan != nil {
			groups, i = slices.Concat(others, parts), i-1
		}
	}
	if plan := e.planRestart(w, broken, groups).Plan; plan != nil {
		e.placer.Arrange(plan)
		return &restart{groups, plan}
	}
	return nil
}

// planRestart asks the planner for room for a broken group, as if the pods of some groups were leaving and had
// replacements. The gang has the rights that it would then have.
func (e *Engine) planRestart(w *entry, broken *model.Group, groups []*model.Group) (result evict.Result) {
	g, now := w.Gang, e.pass.now
	twin := &entry{}
	twin.Gang, twin.Work = e.cluster.AsIfRestarted(g, groups), w.Work
	step := place.Step{}
	for group := range twin.Gang.Root.All() {
		if group.Spec.Name == broken.Spec.Name {
			step.Group = group
			break
		}
	}
	e.cluster.LiftLeaving(true)
	defer e.cluster.Undo(e.cluster.Mark())
	leaving := share.Charge{Queue: w.Work.Queue, Priority: w.Work.Priority}
	for _, p := range podsIn(g, groups) {
		e.cluster.TryWithout(p, true)
		leaving.Leaving.Add(p.Shape.Request, 1)
	}
	if w.isStepAllCore() {
		leaving.Core.AddVector(leaving.Leaving, -1)
	}
	defer func(moving model.Vector) { w.charge.Moving = moving }(w.charge.Moving)
	w.charge.Moving = leaving.Leaving
	e.tree.Book(&leaving, 1)
	defer e.tree.Book(&leaving, -1)
	defer e.placer.Reconsider()
	for range e.choices(twin) {
		e.placer.Reconsider()
		bid := e.bid(w, w.workOf(step.Least()))
		if result, _ = e.plan(w, &bid, &evict.Claim{Claimant: bid.Claimant, Step: step, Since: cmp.Or(w.claimedAt, now), Now: now}); result.Plan != nil {
			break
		}
		e.hasCome(w, result.Wake)
	}
	return result
}

// move returns a hold on a restart's room, with its pods as victims. It is nil if some would not be made again.
func (e *Engine) move(w *entry, r *restart) *hold.Hold {
	if r == nil || slices.ContainsFunc(podsIn(w.Gang, r.groups), func(p *model.Pod) bool { return p.Owner == "" }) {
		return nil
	}
	h, to := hold.New(hold.Release, &w.Owner, r.plan), r.plan.Destinations()
	w.dueSince = cmp.Or(w.dueSince, e.pass.now)
	for _, group := range r.groups {
		h.Victims = append(h.Victims, evict.Moved(group, to, w.dueSince, e.pass.now))
	}
	return h
}

// noteMoved keeps the place of a pod that has left with its group.
func (e *Engine) noteMoved(p *model.Pod, at time.Time) {
	e.cluster.KeepPlaceOf(p, at)
	e.failures.moved[e.byGang[p.Gang]] = struct{}{}
}

// serveMoved has the gangs that have just left claim the room that they left for, before any other has a turn.
func (e *Engine) serveMoved() {
	for _, w := range byRank(e.failures.moved) {
		if e.absorb(); w.Line != nil && e.firstOf(w.Line) == w {
			e.serve(w.Line)
		}
	}
	clear(e.failures.moved)
}
