package evict

import (
	"cmp"
	"slices"
	"sort"

	"berth.dev/berth/internal/engine/place"
	"berth.dev/berth/internal/engine/share"
	"berth.dev/berth/internal/model"
)

// A solution is picks with which the claimant fits, and of which none can be given back.
type solution struct {
	picks, units []*unit
	cost         cost
	plan         place.Plan
}

// best returns the solution that the order of preference puts first, or nil.
func (s *selection) best(reclaims bool) *solution {
	for _, strict := range []bool{true, false} {
		for harm := range breaking + 1 {
			if (!strict && !reclaims) || (harm == trimming && !s.canTrim()) {
				continue
			}
			s.terms = terms{strict: strict, harm: harm, brokenCaps: map[*share.Queue]int64{}, victimCaps: map[*share.Queue]int64{}}
			if found := s.lowest(); found != nil {
				return found
			}
		}
	}
	return nil
}

func (s *selection) canTrim() bool {
	return slices.ContainsFunc(s.pods, func(pod *unit) bool { return pod.parent.spare != pod.parent.firmSpare })
}

// lowest solves under the present terms, with the lowest priorities that will do: first of the gangs that are
// broken, and then of all victims.
//
// Priorities count only within a queue. A queue's higher ones are spared just if its own lower ones can stand in for
// them while no other queue gives more, so a tenant gains nothing by inflating its priorities.
func (s *selection) lowest() (found *solution) {
	if !s.mayFit() {
		return nil
	}
	hasOthers := slices.ContainsFunc(s.pods, func(pod *unit) bool { return pod.candidate.queue != s.pods[0].candidate.queue })
	if hasOthers {
		if found = s.solve(); found == nil {
			return nil
		}
	}
	rankings := []ranking{
		{s.terms.brokenCaps, func(u *unit) (int64, bool) { return int64(u.candidate.gang.Priority), u.breaks() }},
		{s.terms.victimCaps, func(u *unit) (int64, bool) { return u.level(), true }},
	}
	if s.terms.harm < breaking {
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
		s.terms.only, s.terms.free = map[*unit]bool{}, queue
		for _, u := range found.units {
			s.terms.only[u] = true
			if level, concerns := rank.levelOf(u); concerns && u.candidate.queue == queue {
				top = max(top, level)
			}
		}
		levels = slices.DeleteFunc(levels, func(level int64) bool { return level >= top })
	}
	var lower *solution
	first := sort.Search(len(levels), func(i int) bool {
		rank.caps[queue] = levels[i]
		return (found == nil && i == len(levels)-1) || s.mayFit()
	})
	for i := first; i < len(levels) && lower == nil; i++ {
		if s.steps.Left() <= 0 {
			i = len(levels) - 1
		}
		rank.caps[queue] = levels[i]
		lower = s.solve()
	}
	s.terms.only = nil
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
	for i := range s.spare.units {
		u := &s.spare.units[i]
		if level, concerns := rank.levelOf(u); concerns && u.candidate.queue == queue && (len(levels) == 0 || level != levels[len(levels)-1]) {
			levels = append(levels, level)
		}
	}
	slices.Sort(levels)
	return slices.Compact(levels)
}

// mayFit reports whether the claimant could fit with every unit gone that the terms permit, budgets aside.
func (s *selection) mayFit() bool {
	return s.fitsWithout(func(pod *unit) bool { return s.permits(reach(pod)) })
}

func (s *selection) fitsWithout(goes func(pod *unit) bool) bool {
	return s.fitsAsTheyGo(len(s.pods), func(i int, gone bool) (sought bool) {
		pod := s.pods[i]
		if gone = gone && goes(pod); pod.loose != gone {
			s.loosen(pod, gone)
		}
		return gone && s.seeks(pod.pod)
	})
}

// solve returns the cheapest solution that it finds under the present terms, or nil.
func (s *selection) solve() (found *solution) {
	defer s.keepFirst(0)
	release := s.steps.Keep(s.steps.Left() / 2)
	least, sketched := failed, s.sketch()
	if release(); sketched {
		if found = s.trim(); found != nil {
			least = found.cost
		}
	}
	s.keepFirst(0)
	// Where the sketch is exact, it is trusted to say that there is nothing.
	if (found != nil || (!sketched && s.isPlain())) && len(s.items(fewItems)) > fewItems {
		return found
	}
	picks, complete := s.exhaust(s.items(len(s.pods)), least)
	if s.cutShort = s.cutShort || !complete; picks != nil {
		s.restore(picks)
		found = cmp.Or(s.trim(), found)
	}
	return found
}

// isPlain reports whether the claimant is equal pods that only their own nodes' pods can keep out.
func (s *selection) isPlain() bool {
	batches := s.step.Group.Batches
	if s.step.Batch != nil {
		batches = []*model.Batch{s.step.Batch}
	}
	return len(batches) == 1 && !batches[0].Shape.HasTerms()
}

// trim gives back every victim that the claimant can do without, the dearest first. It returns nil if that does not fit.
func (s *selection) trim() *solution {
	plan := slices.Clone(s.fit())
	if plan == nil {
		return nil
	}
	fits := func() bool {
		other := s.fit()
		if other != nil {
			plan = slices.Clone(other)
		}
		return other != nil
	}
	giveBack := func(pods []*unit) bool {
		before := s.cost
		for _, pod := range pods {
			s.set(pod, false)
		}
		if s.isValid() && (s.cost == before || fits()) {
			return true
		}
		for _, pod := range pods {
			s.set(pod, true)
		}
		return false
	}
	for again := true; again && s.steps.Left() > 0; {
		again = false
		for _, u := range slices.SortedStableFunc(slices.Values(s.units), func(a, b *unit) int { return byWork(b, a) }) {
			chosen := slices.DeleteFunc(slices.Clone(s.picks), func(pod *unit) bool { return !u.contains(pod) })
			if len(chosen) > 0 && giveBack(chosen) {
				again = true
				continue
			}
			for i := 0; i < len(chosen) && len(chosen) > 1; i++ { // it may do without being broken
				again = giveBack(chosen[i:i+1]) || again
			}
		}
	}
	units := slices.SortedStableFunc(slices.Values(s.units), func(a, b *unit) int {
		return cmp.Or(a.candidate.gang.Key.Compare(b.candidate.gang.Key), a.order-b.order)
	})
	return &solution{slices.Clone(s.picks), units, s.cost, plan}
}
