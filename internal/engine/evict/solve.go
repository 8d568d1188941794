package evict

import (
	"slices"
	"sort"

	"berth.dev/berth/internal/engine/place"
	"berth.dev/berth/internal/engine/share"
	"berth.dev/berth/internal/model"
)

// A solution is a plan and the units that go for it, of which none can be given back.
type solution struct {
	Result
	units []*unit
	cost  cost
}

// best returns the solution that the order of preference puts first, or nil. At the last chance, it takes nothing on trust.
func (s *selection) best(isLastChance bool) *solution {
	canTrim := slices.ContainsFunc(s.pods, func(pod *unit) bool { return pod.parent.spare != pod.parent.firmSpare })
	for _, withinShares := range []bool{true, false} {
		for harm := range breaking + 1 {
			if (!withinShares && !s.from.reclaim) || (harm == trimming && !canTrim) {
				continue
			}
			s.limits = limits{withinShares: withinShares, harm: harm, brokenCaps: map[*share.Queue]int64{}, victimCaps: map[*share.Queue]int64{}}
			if s.gotStuck = false; s.isSpent() {
				return nil
			}
			if found := s.lowest(); found != nil {
				return found
			}
		}
	}
	if s.limits.brokenCaps, s.limits.victimCaps = nil, nil; isLastChance && s.gotStuck {
		return s.exhaust(s.items(), nil)
	}
	return nil
}

// lowest solves under the present limits, with the lowest priorities that will do: first of the gangs that are
// broken, and then of all victims.
//
// Priorities count only within a queue. A queue's higher ones are spared just if its own lower ones can stand in for
// them while no other queue gives more, so a tenant gains nothing by inflating its priorities.
func (s *selection) lowest() (found *solution) {
	if !s.couldSolve() {
		return nil
	}
	hasOthers := slices.ContainsFunc(s.pods, func(pod *unit) bool { return pod.candidate.queue != s.pods[0].candidate.queue })
	if hasOthers {
		if found = s.solve(); found == nil {
			return nil
		}
	}
	rankings := []ranking{
		{s.limits.brokenCaps, func(u *unit) (int64, bool) { return int64(u.candidate.gang.Priority), u.breaks() }},
		{s.limits.victimCaps, func(u *unit) (int64, bool) { return u.level(), true }},
	}
	if s.limits.harm < breaking {
		rankings = rankings[1:]
	}
	for _, rank := range rankings {
		for queue, more := s.nextQueue(found, rank); more; queue, more = s.nextQueue(found, rank) {
			if found = s.lower(found, queue, rank, hasOthers); found == nil {
				return nil
			}
		}
	}
	return found
}

// A ranking is one of the two orders by priority: its caps, and the level of each unit that it concerns.
type ranking struct {
	caps    map[*share.Queue]int64
	levelOf func(*unit) (level int64, concerns bool)
}

// nextQueue returns a queue that has no cap yet, and that a solution takes from. Before there is one, there is one queue.
func (s *selection) nextQueue(found *solution, rank ranking) (*share.Queue, bool) {
	if found == nil {
		return s.pods[0].candidate.queue, true
	}
	for _, u := range found.units {
		_, concerns := rank.levelOf(u)
		if _, capped := rank.caps[u.candidate.queue]; concerns && !capped {
			return u.candidate.queue, true
		}
	}
	return nil, false
}

// lower caps a queue at the lowest level at which there is a solution, and returns the best one there.
func (s *selection) lower(found *solution, queue *share.Queue, rank ranking, hasOthers bool) *solution {
	levels, top := s.levels(queue, rank), int64(-1<<63)
	if found != nil {
		s.limits.only, s.limits.free = map[*unit]bool{}, queue
		for _, u := range found.units {
			s.limits.only[u] = true
			if level, concerns := rank.levelOf(u); concerns && u.candidate.queue == queue {
				top = max(top, level)
			}
		}
		levels = slices.DeleteFunc(levels, func(level int64) bool { return level >= top })
	}
	var lower *solution
	first := sort.Search(len(levels), func(i int) bool {
		rank.caps[queue] = levels[i]
		return (found == nil && i == len(levels)-1) || s.couldSolve()
	})
	for i := first; i < len(levels) && lower == nil; i++ {
		if s.steps.Left() <= 0 {
			i = len(levels) - 1
		}
		rank.caps[queue] = levels[i]
		lower = s.solve()
	}
	s.limits.only = nil
	if lower == nil {
		rank.caps[queue] = top
		return found
	}
	if hasOthers && s.steps.Left() > 0 { // with this queue's cheap victims capped, another's may be cheaper
		if other := s.solve(); other != nil && other.cost < lower.cost {
			return other
		}
	}
	return lower
}

// levels returns those of a queue's units, from the lowest.
func (s *selection) levels(queue *share.Queue, rank ranking) (levels []int64) {
	s.steps.Spend(len(s.pods) / 16)
	for _, pod := range s.pods {
		for u := pod; u != nil && u.candidate.queue == queue; u = u.parent {
			if level, concerns := rank.levelOf(u); concerns && (len(levels) == 0 || level != levels[len(levels)-1]) {
				levels = append(levels, level)
			}
		}
	}
	slices.Sort(levels)
	return slices.Compact(levels)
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
	if isEnough && s.isPartial {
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

// trim gives back every victim that the claimant can do without, the dearest first. It returns nil if that does not fit.
func (s *selection) trim() *solution {
	plan := slices.Clone(s.fit())
	if plan == nil {
		return nil
	}
	used := nodesOf(plan)
	giveBack := func(pods []*unit) bool {
		out := slices.DeleteFunc(slices.Clone(pods[0].candidate.pods), func(pod *unit) bool { return !pod.out })
		s.steps.Spend(1 + len(out)/4)
		return s.giveBack(pods, func() bool {
			if !mayDisturb(out, used) {
				return true
			}
			if s.isSpent() || !s.mayFit() {
				return false
			}
			other := s.fit()
			if other != nil {
				plan, used = slices.Clone(other), nodesOf(other)
			}
			return other != nil
		})
	}
	for again := true; again && !s.isSpent(); {
		again = false
		for _, u := range slices.SortedStableFunc(slices.Values(s.units), func(a, b *unit) int { return byWork(b, a) }) {
			var chosen []*unit
			u.eachPod(func(pod *unit) {
				if pod.chosen {
					chosen = append(chosen, pod)
				}
			})
			if len(chosen) > 0 && giveBack(chosen) {
				again = true
				continue
			}
			for i := 0; i < len(chosen) && len(chosen) > 1 && !s.isSpent(); i++ { // it may do without being broken
				again = giveBack(chosen[i:i+1]) || again
			}
		}
	}
	return &solution{Result{Plan: plan}, slices.SortedFunc(slices.Values(s.units), byName), s.cost}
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
