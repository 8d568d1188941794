package evict

import (
	"maps"
	"slices"
	"sort"

	"berth.dev/berth/internal/engine/place"
	"berth.dev/berth/internal/engine/share"
	"berth.dev/berth/internal/model"
)

// A solution is a plan and the units that go for it, of which none can be given back.
type solution struct {
	Result
	nodes map[*model.Node]bool // of the plan, and of its moves
	to    map[model.Key]place.Destination
	units []*unit
	cost  cost
}

// best returns the solution that the order of preference puts first, or nil. At the last chance, it takes nothing on trust.
func (s *selection) best(isLastChance bool) *solution {
	if s.from.move { // a pod that is moved runs again, so price alone counts
		if s.limits = (limits{harm: breaking}); !s.couldSolve() {
			return nil
		}
		return s.solve()
	}
	canTrim := slices.ContainsFunc(s.pods, func(pod *unit) bool { return pod.parent.spare != pod.parent.firmSpare })
	for _, withinShares := range []bool{true, false} {
		// Work that straddles a promise is as borrowed as any, and is put last only in evening out shares.
		if mayStraddle := s.from.reclaim || s.claim.SparesPromised; !s.evensOutShares() && withinShares == mayStraddle {
			continue
		}
		for harm := range breaking + 1 {
			if harm == trimming && !canTrim {
				continue
			}
			s.limits = limits{withinShares: withinShares, harm: harm, caps: [...]map[*share.Queue]int64{{}, {}}}
			if s.gotStuck = false; s.isSpent() {
				return nil
			}
			if found := s.lowest(); found != nil {
				return found
			}
		}
	}
	if isLastChance && s.gotStuck && s.isPlain() {
		return s.exhaust(s.items(), nil)
	}
	return nil
}

func (s *selection) evensOutShares() bool { return s.from.rights.Share != nil }

// lowest solves within the present limits, with the lowest priorities that will do: first of the gangs that are
// broken, and then of all victims.
//
// Priorities count only within a queue. A queue's higher ones are spared just if its own lower ones can stand in for
// them while no other queue gives more, so a tenant gains nothing by inflating its priorities.
func (s *selection) lowest() (found *solution) {
	if s.couldSolve() {
		found = s.solve()
	}
	for order := range s.limits.caps {
		for i := 0; found != nil && i < len(found.units); i++ {
			queue := found.units[i].candidate.queue
			if _, isCapped := s.limits.caps[order][queue]; !isCapped && found.units[i].level(order) != unranked {
				found, i = s.lower(found, queue, order), -1
			}
		}
	}
	return found
}

// lower caps a queue at the lowest level at which there is a solution, and returns the best one there.
func (s *selection) lower(found *solution, queue *share.Queue, order int) *solution {
	caps, only, top := s.limits.caps[order], map[*unit]bool{}, unranked
	for _, u := range found.units {
		if only[u] = true; u.candidate.queue == queue {
			top = max(top, u.level(order))
		}
	}
	below, hasOthers := map[int64]bool{}, false
	s.steps.Spend(len(found.units) + len(s.pods)/8)
	for _, pod := range s.pods {
		hasOthers = hasOthers || pod.candidate.queue != queue
		for u := pod; u != nil && u.candidate.queue == queue; u = u.parent {
			if level := u.level(order); level < top && level != unranked {
				below[level] = true
			}
		}
	}
	levels := slices.Sorted(maps.Keys(below))
	s.limits.only, s.limits.free = only, queue
	var lower *solution
	for i := sort.Search(len(levels), func(i int) bool {
		caps[queue] = levels[i]
		return s.couldSolve()
	}); i < len(levels) && lower == nil && !s.isSpent(); i++ {
		caps[queue] = levels[i]
		lower = s.solve()
	}
	if s.limits.only = nil; lower == nil {
		caps[queue] = top
		return found
	}
	if hasOthers { // with this queue's cheap victims capped, another's may be cheaper
		if other := s.solve(); other != nil && other.cost < lower.cost {
			return other
		}
	}
	return lower
}

// couldSolve reports whether the claimant could fit with every unit gone that the limits permit, budgets aside.
func (s *selection) couldSolve() bool {
	return s.mayFitWithout(func(pod *unit) bool { return s.permits(pod.goesWith()) })
}

// solve returns the cheapest solution that it finds within the present limits, or nil.
func (s *selection) solve() (found *solution) {
	isChosen := s.chooseGreedily()
	if isChosen {
		found = s.trim()
	}
	s.keepFirst(0)
	// Greed is good enough for a large problem if it finds a plan, or is exact in finding none.
	isEnough := found != nil || (!isChosen && s.isPlain())
	if isEnough && (s.isPartial || (!s.gotStuck && (found == nil || s.wantsOneNode()))) {
		return found
	}
	if items := s.items(); !isEnough || len(items) <= s.FewVictims {
		return s.exhaust(items, found)
	}
	return found
}

// isPlain reports whether the claimant is equal pods that only their own nodes' pods can keep out.
func (s *selection) isPlain() bool {
	return (s.claim.Step.Batch != nil || len(s.claim.Step.Group.Batches) == 1) && !s.wanted[0].Shape.HasTerms()
}

// wantsOneNode reports whether all that the claimant lacks is one slot, for which greed has tried each node's sets of pods.
func (s *selection) wantsOneNode() bool {
	return len(s.wanted) == 1 && s.wanted[0].count == 1 && s.isPlain() && !s.from.move && s.shortAllowance() == nil
}

// trim gives back every victim that the claimant can do without, the dearest first. It returns nil if that does not fit.
func (s *selection) trim() *solution {
	found := &solution{}
	if !s.placeIn(found) {
		return nil
	}
	for again := true; again; {
		again = false
		for _, u := range slices.SortedStableFunc(slices.Values(s.units), func(a, b *unit) int { return byWork(b, a) }) {
			pods := u.appendPods(nil)
			picks := slices.DeleteFunc(slices.Clone(pods), func(pod *unit) bool { return !pod.chosen })
			if s.giveBack(found, picks, pods) {
				again = true
				continue
			}
			for i := 0; i < len(picks) && len(picks) > 1 && !s.isSpent(); i++ { // it may do without being broken
				again = s.giveBack(found, picks[i:i+1], pods) || again
			}
		}
	}
	found.units, found.cost = slices.SortedFunc(slices.Values(s.units), byName), s.cost
	return found
}

// giveBack takes back some picks, if the claimant still fits beside the pods of their unit.
func (s *selection) giveBack(found *solution, picks, pods []*unit) bool {
	s.steps.Spend(1 + len(pods)/8)
	for _, pod := range picks {
		s.set(pod, false)
	}
	if s.isValid() && (!mayDisturb(pods, found.nodes) || (!s.isSpent() && s.mayFit() && s.placeIn(found))) {
		return true
	}
	s.pickAll(picks)
	return false
}

// placeIn gives a solution the claimant's placement, if it fits.
func (s *selection) placeIn(found *solution) bool {
	plan := slices.Clone(s.fit())
	if plan == nil {
		return false
	}
	to, isHoused := s.rehouse(plan)
	if isHoused {
		found.Plan, found.nodes, found.to = plan, nodesOf(plan), to
		for _, each := range to {
			found.nodes[s.cluster.Node(each.Node)] = true
		}
	}
	return isHoused
}

func nodesOf(plan place.Plan) map[*model.Node]bool {
	nodes := make(map[*model.Node]bool, len(plan))
	for _, pods := range plan {
		nodes[pods.Node] = true
	}
	return nodes
}

// mayDisturb reports whether any of some pods that is not out could be in the way of a placement on some nodes.
func mayDisturb(pods []*unit, nodes map[*model.Node]bool) bool {
	return slices.ContainsFunc(pods, func(pod *unit) bool { return !pod.out && (nodes[pod.pod.Node] || pod.mattersAfar()) })
}

// mattersAfar reports whether a pod can bear on a claimant that goes to another node.
func (u *unit) mattersAfar() bool {
	return len(u.candidate.relieves) > 0 || u.pod.Shape.HasTerms() || u.pod.Uses != nil
}
