package evict

import (
	"cmp"
	"slices"

	"berth.dev/berth/internal/engine/place"
	"berth.dev/berth/internal/model"
)

// An exhaustion decides for each candidate whether it stays or goes, and asks only the real placer, so it holds for
// any claimant under any rule. It starts with all of them off their nodes, and puts back the dearest first: its first
// answer has no victim to spare, and given the steps its last is the cheapest.
type exhaustion struct {
	*selection
	items []item
	// peers is how many of the first items hold pods that the claimant seeks. With those off, nothing can be ruled out.
	peers int
	stop  int

	best  []*unit
	least cost
}

// An item is pods that only go together. Choosing its first takes them all.
type item []*unit

// fewItems is how many candidates are always worth an exhaustion.
const fewItems = 40

// items groups the candidates that the terms permit and that could matter. It stops soon after it has enough.
func (s *selection) items(enough int) (items []item) {
	shapes := place.WaitingShapes(s.step.Group.Gang)
	for rest := s.pods; len(rest) > 0 && len(items) <= enough; {
		size, from := rest[0].candidate.size, len(items)
		at := map[*unit]int{}
		for _, pod := range rest[:size] {
			if top := reach(pod); s.permits(top) {
				if _, has := at[top]; !has {
					at[top], items = len(items), append(items, nil)
				}
				items[at[top]] = append(items[at[top]], pod)
			}
		}
		// All of a gang's pods stay in play if any matters, since it may take them all to break it.
		if !slices.ContainsFunc(rest[:size], func(pod *unit) bool { return s.matters(pod, shapes) }) {
			items = items[:from]
		}
		rest = rest[size:]
	}
	return items
}

func (s *selection) matters(pod *unit, shapes []*model.Shape) bool {
	n := pod.pod.Node
	return len(pod.candidate.relieves) > 0 || pod.pod.Shape.HasTerms() || pod.pod.Uses != nil ||
		(n.Spec != nil && slices.ContainsFunc(shapes, func(shape *model.Shape) bool { return s.cluster.Admits(shape, n) }))
}

// exhaust returns picks that cost less than least, if it finds any, and whether it looked everywhere.
func (s *selection) exhaust(items []item, least cost) (picks []*unit, complete bool) {
	x := &exhaustion{selection: s, items: items, least: least, stop: s.steps.Left() * 7 / 8}
	isPeer := func(it item) bool { return slices.ContainsFunc(it, func(pod *unit) bool { return s.seeks(pod.pod) }) }
	slices.SortStableFunc(items, func(a, b item) int { return cmp.Compare(reach(b[0]).work, reach(a[0]).work) })
	x.items = slices.Concat(slices.DeleteFunc(slices.Clone(items), func(it item) bool { return !isPeer(it) }), slices.DeleteFunc(slices.Clone(items), isPeer))
	for _, it := range x.items {
		if x.loosenAll(it, true); isPeer(it) {
			x.peers++
		}
	}
	x.decide(0, nil)
	for _, it := range x.items {
		x.loosenAll(it, false)
	}
	return x.best, s.steps.Left() > x.stop
}

func (s *selection) seeks(p *model.Pod) bool {
	return slices.ContainsFunc(s.sought, p.Shape.IsSelectedBy)
}

func (x *exhaustion) loosenAll(it item, loose bool) {
	for _, pod := range it {
		x.loosen(pod, loose)
	}
}

// decide goes on from an item. The witness, if there is one, is the nodes of a placement that still stands.
func (x *exhaustion) decide(from int, witness map[*model.Node]bool) {
	if x.cost >= x.least {
		return
	}
	if witness == nil && from >= x.peers {
		plan := x.fit()
		if plan == nil {
			return
		}
		witness = make(map[*model.Node]bool, len(plan))
		for _, move := range plan {
			witness[move.Node] = true
		}
	}
	if from == len(x.items) {
		x.best, x.least = slices.Clone(x.picks), x.cost
		return
	}
	it := x.items[from]
	x.loosenAll(it, false)
	defer x.loosenAll(it, true)
	isIdle := witness != nil && !slices.ContainsFunc(it, func(pod *unit) bool {
		return !pod.out && (witness[pod.pod.Node] || len(pod.candidate.relieves) > 0 || pod.pod.Shape.HasTerms() || pod.pod.Uses != nil)
	})
	switch {
	case isIdle:
		x.decide(from+1, witness)
	case x.steps.Left() > x.stop:
		x.decide(from+1, nil)
	}
	// With no steps left, it only finishes the answer that it is on.
	if hasTime := x.steps.Left() > x.stop; (hasTime || (!isIdle && x.best == nil && x.steps.Left() > 0)) && !it[0].out {
		if picks := len(x.picks); x.choose(it[0]) || x.chooseAround(it[0]) {
			if len(x.sought) > 0 { // it may have taken a peer with it
				witness = nil
			}
			x.decide(from+1, witness)
			x.keepFirst(picks)
		}
	}
}

// chooseAround chooses the smallest group around a pod that may go whole. A queue that is short of surplus for
// some pods one by one may yet give them as one unit.
func (x *exhaustion) chooseAround(pod *unit) bool {
	picks := len(x.picks)
	for u := pod.parent; u != nil && !x.terms.strict && x.permits(u); u = u.parent {
		u.eachPod(func(pod *unit) {
			if !pod.out {
				x.set(pod, true)
			}
		})
		if x.isValid() {
			return true
		}
	}
	x.keepFirst(picks)
	return false
}
