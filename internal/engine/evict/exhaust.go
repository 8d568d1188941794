package evict

import (
	"cmp"
	"slices"

	"berth.dev/berth/internal/engine/place"
	"berth.dev/berth/internal/model"
)

// An exhaustive search decides for each item whether it stays or goes, and asks only the real placer, so it holds for
// any claimant under any rule. It starts with all of them off their nodes, and puts back the dearest that is in the way
// first: its first answer has no victim to spare, and given the steps its last is the cheapest.
type exhaustive struct {
	*selection
	items  []item
	shapes []*model.Shape
	// peers is how many of the first items hold pods that the claimant seeks. With those off, nothing can be ruled out.
	peers int
	// stop is how many steps it leaves.
	stop int

	best  []*unit
	least cost
}

// An item is pods that only go together. Choosing its first takes them all.
type item []*unit

// items groups the pods that the limits permit and that could matter.
func (s *selection) items() (items []item) {
	shapes := place.WaitingShapes(s.claim.Step.Group.Gang)
	at, matter := map[*unit]int{}, map[*candidate]bool{}
	s.steps.Spend(2 * len(s.pods))
	for _, pod := range s.pods { // all of a gang's pods stay in play if any matters, since it may take them all to break it
		admits := func(shape *model.Shape) bool {
			return pod.pod.Node.Spec != nil && s.cluster.Admits(shape, pod.pod.Node)
		}
		matter[pod.candidate] = matter[pod.candidate] || pod.mattersAfar() || slices.ContainsFunc(shapes, admits)
	}
	for _, pod := range s.pods {
		if top := pod.goesWith(); matter[pod.candidate] && s.permits(top) {
			if _, has := at[top]; !has {
				at[top], items = len(items), append(items, nil)
			}
			items[at[top]] = append(items[at[top]], pod)
		}
	}
	return items
}

// exhaust returns a solution that costs less than one that was found, if any, and else that one.
func (s *selection) exhaust(items []item, found *solution) *solution {
	x := &exhaustive{selection: s, items: items, shapes: place.WaitingShapes(s.claim.Gang), least: failed, stop: s.steps.Left() * 7 / 8}
	if found != nil {
		x.least = found.cost
	}
	isPeer := func(it item) bool { return slices.ContainsFunc(it, func(pod *unit) bool { return s.seeks(pod.pod) }) }
	slices.SortStableFunc(items, func(a, b item) int {
		return cmp.Or(model.TrueFirst(isPeer(a), isPeer(b)), byWork(b[0].goesWith(), a[0].goesWith()))
	})
	for _, it := range items {
		if s.liftAll(it, true); isPeer(it) {
			x.peers++
		}
	}
	x.decide(0, nil)
	s.liftAll(slices.Concat(items...), false)
	if s.cutShort = s.cutShort || s.steps.Left() <= x.stop; x.best == nil {
		return found
	}
	defer s.keepFirst(0)
	s.pickAll(x.best)
	return cmp.Or(s.trim(), found)
}

// decide goes on after so many decisions. The witness, if there is one, is the nodes of a placement that still stands.
func (x *exhaustive) decide(decided int, witness map[*model.Node]bool) {
	if x.cost >= x.least || x.isSpent() {
		return
	}
	var it item
	if decided < x.peers {
		it = x.items[decided]
	} else if witness = x.witness(witness); witness == nil {
		return
	} else if it = x.inTheWayOf(witness); it == nil {
		if !x.from.move || x.isHoused() {
			x.best, x.least = slices.Clone(x.picks), x.cost
		}
		return
	}
	x.liftAll(it, false)
	defer x.liftAll(it, true)
	if x.steps.Left() > x.stop {
		x.decide(decided+1, nil)
	}
	// With its steps spent, it only finishes its first answer.
	goesOn := x.steps.Left() > x.stop || (x.least == failed && x.steps.Left() > x.stop/2)
	if picks := len(x.picks); goesOn && !it[0].out && x.choose(it[0]) {
		if len(x.sought) > 0 { // it may have taken a peer with it
			witness = nil
		}
		x.decide(decided+1, witness)
		x.keepFirst(picks)
	}
}

// witness finds one unless the last still stands. It returns nil if there is none, or none that needs all of the victims.
func (x *exhaustive) witness(last map[*model.Node]bool) map[*model.Node]bool {
	if last != nil {
		return last
	}
	if slices.ContainsFunc(x.units, func(u *unit) bool { return !x.isOfUse(u) }) {
		return nil
	}
	if plan := x.fit(); plan != nil {
		return nodesOf(plan)
	}
	return nil
}

// isOfUse reports whether the claimant could still gain by a victim, beside the items that stay.
func (x *exhaustive) isOfUse(u *unit) bool {
	if x.steps.Spend(1); u.pod == nil {
		return slices.ContainsFunc(u.children, x.isOfUse)
	}
	return u.mattersAfar() || slices.ContainsFunc(x.shapes, func(shape *model.Shape) bool { return shape.Request.FitsIn(u.host.node.Free) > 0 })
}

// inTheWayOf returns the dearest item that is yet to be decided and is on some nodes, or else one that matters elsewhere.
func (x *exhaustive) inTheWayOf(nodes map[*model.Node]bool) (afar item) {
	x.steps.Spend(1 + len(x.items)/4)
	for _, it := range x.items {
		for _, pod := range it {
			switch {
			case !pod.lifted || pod.out:
			case nodes[pod.pod.Node]:
				return it
			case afar == nil && pod.mattersAfar():
				afar = it
			}
		}
	}
	return afar
}
