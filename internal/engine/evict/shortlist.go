package evict

import (
	"cmp"
	"slices"

	"berth.dev/berth/internal/engine/share"
	"berth.dev/berth/internal/model"
)

// In a large cluster, most of a plan's cost would be the units of gangs that cannot be in it. So the search begins with
// a shortlist of the likeliest. What it finds there stands once no gang off the list could be part of a better plan.

const (
	shortlist = 64
	// listedPerPod keeps a large claimant from a list that is too short to be worth a search.
	listedPerPod = 8
)

// searchShortlist returns no plan if it takes most of the candidates to find the best one, or to say why there is none.
func (s *selection) searchShortlist(c *Claim, from source, candidates []candidate) Result {
	if len(candidates) == 0 || from.node || s.resumes { // for those, victims have other ranks and prices
		return Result{}
	}
	size := s.Shortlist * max(len(candidates[0].ctx.Pods)/listedPerPod, 1)
	if 4*size > len(candidates) {
		return Result{}
	}
	for i := range candidates {
		candidates[i].leastHarm = leastHarmTo(candidates[i].gang)
	}
	s.listLikeliest(candidates, size, from)
	for list := s.listed(candidates); 2*len(list) <= len(candidates); list = s.listed(candidates) {
		var result Result
		var found *solution
		attempt := s.newSelection(c, from)
		if attempt.fitsWithoutAll(list) {
			result, found = attempt.searchAmong(c, from, list)
		}
		switch {
		case found == nil && 16*len(list) > len(candidates):
			return Result{}
		case found == nil:
			s.listLikeliest(candidates, 8*len(list), from)
		case !attempt.listRivals(candidates, found, from):
			return result
		}
	}
	return Result{}
}

// leastHarmTo tells the gangs that can only be broken from those that may have something to spare.
func leastHarmTo(g *model.Gang) harm {
	if g.IsIntact() && g.Root.IsLeaf() && spareOf(g.Root) <= 0 {
		return breaking
	}
	return surplusOnly
}

// leastCostOf is the price of a gang that goes only whole, and else that of its cheapest pod.
func (s *selection) leastCostOf(cand *candidate) cost {
	if cand.leastCost > 0 {
		return cand.leastCost
	}
	var all, least cost = 0, failed
	for _, p := range cand.gang.Pods {
		if p.Node != nil {
			work := workOf(p, s.prices.weigh(p.Shape), cand.ctx.Now)
			all, least = all+work, min(least, work)
		}
	}
	switch {
	case cand.leastHarm == breaking:
		least = all
	case cand.gang.Leaving != nil: // it may be wrecked
		least = perPod
	}
	cand.leastCost = least + perGang
	return cand.leastCost
}

// listLikeliest puts so many candidates on the list, in the order of preference as far as each can tell it alone.
func (s *selection) listLikeliest(candidates []candidate, size int, from source) {
	compare := func(a, b *candidate) int {
		order := cmp.Compare(a.leastHarm, b.leastHarm)
		if order == 0 && !from.reclaim {
			order = cmp.Compare(a.gang.Priority, b.gang.Priority)
		}
		if order != 0 {
			return order
		}
		return cmp.Compare(s.leastCostOf(a), s.leastCostOf(b))
	}
	likeliest := make([]*candidate, 0, size+1)
	for i := range candidates {
		if cand := &candidates[i]; len(likeliest) < size || compare(cand, likeliest[size-1]) < 0 {
			at, _ := slices.BinarySearchFunc(likeliest, cand, func(a, b *candidate) int { return cmp.Or(compare(a, b), -1) }) // behind its equals
			likeliest = slices.Insert(likeliest, at, cand)
			likeliest = likeliest[:min(len(likeliest), size)]
		}
	}
	for _, cand := range likeliest {
		cand.isListed = true
	}
}

// listed returns copies, since a search leaves its marks on them.
func (s *selection) listed(candidates []candidate) []candidate {
	list := s.spare.list[:0]
	for i := range candidates {
		if candidates[i].isListed {
			list = append(list, candidates[i])
		}
	}
	s.spare.list = list
	return list
}

// listRivals adds the candidates that could be in a better plan than one that was found under the present terms, and
// reports whether there were any.
func (s *selection) listRivals(candidates []candidate, found *solution, from source) (added bool) {
	tops := map[*share.Queue]int32{}
	for _, u := range found.units {
		if top, has := tops[u.candidate.queue]; !has || u.candidate.gang.Priority > top {
			tops[u.candidate.queue] = u.candidate.gang.Priority
		}
	}
	isRival := func(cand *candidate) bool {
		if !s.terms.strict || cand.leastHarm != s.terms.harm {
			return !s.terms.strict || cand.leastHarm < s.terms.harm
		}
		switch top, gives := tops[cand.queue]; {
		case gives && cand.gang.Priority < top:
			return true
		case gives && cand.gang.Priority > top && !from.reclaim: // with other queues in play, its priority may not count
			return false
		default:
			return s.leastCostOf(cand) < found.cost
		}
	}
	for i := range candidates {
		if cand := &candidates[i]; !cand.isListed && isRival(cand) {
			cand.isListed, added = true, true
		}
	}
	return added
}
