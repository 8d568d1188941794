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

// searchShortlist returns no plan if it takes most of the parties to find the best one, or to say why there is none.
func (s *selection) searchShortlist(c *Claim, from source, parties []party) Result {
	if len(parties) == 0 || from.node || s.resumes { // for those, victims have other ranks and prices
		return Result{}
	}
	size := s.Shortlist * max(len(parties[0].ctx.Pods)/listedPerPod, 1)
	if 4*size > len(parties) {
		return Result{}
	}
	for i := range parties {
		parties[i].leastHarm = leastHarmTo(parties[i].gang)
	}
	s.listLikeliest(parties, size, from)
	for list := s.listed(parties); 2*len(list) <= len(parties); list = s.listed(parties) {
		var result Result
		var found *solution
		attempt := s.newSelection(c, from)
		if attempt.fitsWithoutAll(list) {
			result, found = attempt.searchAmong(c, from, list)
		}
		s.spent += planSteps - attempt.steps
		switch {
		case found == nil && 16*len(list) > len(parties):
			return Result{}
		case found == nil:
			s.listLikeliest(parties, 8*len(list), from)
		case !attempt.listRivals(parties, found, from):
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
func (s *selection) leastCostOf(pt *party) cost {
	if pt.leastCost > 0 {
		return pt.leastCost
	}
	var all, least cost = 0, failed
	for _, p := range pt.gang.Pods {
		if p.Node != nil {
			work := workOf(p, s.prices.weigh(p.Shape), pt.ctx.Now)
			all, least = all+work, min(least, work)
		}
	}
	switch {
	case pt.leastHarm == breaking:
		least = all
	case pt.gang.Leaving != nil: // it may be wrecked
		least = perPod
	}
	pt.leastCost = least + perGang
	return pt.leastCost
}

// listLikeliest puts so many parties on the list, in the order of preference as far as each can tell it alone.
func (s *selection) listLikeliest(parties []party, size int, from source) {
	compare := func(a, b *party) int {
		order := cmp.Compare(a.leastHarm, b.leastHarm)
		if order == 0 && !from.reclaim {
			order = cmp.Compare(a.gang.Priority, b.gang.Priority)
		}
		if order != 0 {
			return order
		}
		return cmp.Compare(s.leastCostOf(a), s.leastCostOf(b))
	}
	likeliest := make([]*party, 0, size+1)
	for i := range parties {
		if pt := &parties[i]; len(likeliest) < size || compare(pt, likeliest[size-1]) < 0 {
			at, _ := slices.BinarySearchFunc(likeliest, pt, func(a, b *party) int { return cmp.Or(compare(a, b), -1) }) // behind its equals
			likeliest = slices.Insert(likeliest, at, pt)
			likeliest = likeliest[:min(len(likeliest), size)]
		}
	}
	for _, pt := range likeliest {
		pt.isListed = true
	}
}

// listed returns copies, since a search leaves its marks on them.
func (s *selection) listed(parties []party) []party {
	list := s.spare.list[:0]
	for i := range parties {
		if parties[i].isListed {
			list = append(list, parties[i])
		}
	}
	s.spare.list = list
	return list
}

// listRivals adds the parties that could be in a better plan than one that was found under the present terms, and
// reports whether there were any.
func (s *selection) listRivals(parties []party, found *solution, from source) (added bool) {
	tops := map[*share.Queue]int32{}
	for _, u := range found.units {
		if top, has := tops[u.party.camp]; !has || u.party.gang.Priority > top {
			tops[u.party.camp] = u.party.gang.Priority
		}
	}
	isRival := func(pt *party) bool {
		if !s.terms.strict || pt.leastHarm != s.terms.harm {
			return !s.terms.strict || pt.leastHarm < s.terms.harm
		}
		switch top, gives := tops[pt.camp]; {
		case gives && pt.gang.Priority < top:
			return true
		case gives && pt.gang.Priority > top && !from.reclaim: // with other camps in play, its priority may not count
			return false
		default:
			return s.leastCostOf(pt) < found.cost
		}
	}
	for i := range parties {
		if pt := &parties[i]; !pt.isListed && isRival(pt) {
			pt.isListed, added = true, true
		}
	}
	return added
}
