package evict

import (
	"slices"

	"berth.dev/berth/internal/engine/share"
	"berth.dev/berth/internal/model"
)

// mostInReach is how many gangs isOutOfReach is worth going through for each plan.
const mostInReach = 256

// isOutOfReach reports whether the nodes would lack slots for a claimant even without all that it may take. That is why
// most searches fail, and it takes only sums to tell.
func (s *selection) isOutOfReach() bool {
	shape, lead := s.wanted[0].Shape, s.cluster.Lead(s.wanted[0].Shape)
	if !s.isPlain() || lead.Value == 0 {
		return false
	}
	gangs := s.countInReach(mostInReach)
	if s.steps.Spend(gangs); gangs == mostInReach {
		return false
	}
	lacks := s.wanted[0].count - s.placer.Slots(shape)
	open := 0
	s.looks, s.opened = s.looks+1, s.opened[:0]
	for g := range s.gangsInReach {
		if open >= lacks && !s.from.move { // the steps of a move's look must not follow the gangs' order
			return false
		}
		if !s.runsWhereSuited(g, shape) || s.contextFor(g) == nil || (s.from.move && !s.hasOtherRoom(g)) {
			continue
		}
		for _, p := range g.Pods {
			if n := p.Node; n == nil || n.Spec == nil {
				continue
			}
			lost, mayGo := 0.0, true
			if s.from.move {
				lost, mayGo = s.isWorthMoving(p)
			}
			if mayGo {
				open += s.vacancyOn(p.Node, shape, lead).add(p.Shape.Request.Of(lead.ID), lost, lead)
			}
		}
	}
	return open < lacks || (s.from.move && lacks > 0 && s.isTooDear(lacks, lead))
}

// runsWhereSuited reports whether a gang has a pod on a node that admits a shape. With pools, most have none.
func (s *selection) runsWhereSuited(g *model.Gang, shape *model.Shape) bool {
	return slices.ContainsFunc(g.Pods, func(p *model.Pod) bool { return p.Node != nil && p.Node.Spec != nil && s.cluster.Admits(shape, p.Node) })
}

func (s *selection) vacancyOn(n *model.Node, shape *model.Shape, lead model.Ask) *vacancy {
	if s.vacated = model.WithIndex(s.vacated, n.ID); s.vacated[n.ID].look != s.looks {
		slots := s.cluster.Slots(shape, n)
		s.vacated[n.ID], s.opened = vacancy{look: s.looks, free: n.Free.Of(lead.ID), slots: slots, had: slots}, append(s.opened, n.ID)
	}
	return &s.vacated[n.ID]
}

// isTooDear reports whether the moves for so many of the vacancies' slots would together lose more than they are worth.
func (s *selection) isTooDear(slots int, lead model.Ask) bool {
	var prices []int64
	for _, id := range s.opened {
		v := &s.vacated[id]
		spare := v.free - int64(v.had+1)*lead.Value // so much may stay, and the dearest would
		for range min(v.slots-v.had, slots) {
			prices = append(prices, int64(max(v.lost-float64(spare)*v.dearest, 0))/int64(v.slots-v.had))
		}
	}
	worth, _ := s.kinds[0].Worth(1, 0, 0)
	isTooDear := float64(sumOfLeast(prices, slots)) > worth+1
	if isTooDear {
		s.wakeAt(s.lookAgain())
	}
	return isTooDear
}

// staysBeyondPromise reports whether too little of the claimant's own queue can go for it to reclaim, until something changes.
func (s *selection) staysBeyondPromise() bool {
	at := slices.IndexFunc(s.bounds, func(b share.Relief) bool {
		return b.Kind == share.Promise && b.Queue == s.claim.Work.Queue && s.need.Of(b.Resource) > max(b.Left(), 0)
	})
	if at < 0 {
		return false
	}
	var own []*model.Gang
	for g := range s.filter.InReach(s.kinds[0]) {
		if own = append(own, g); len(own) == mostInReach {
			return false
		}
	}
	couldStraddle := func(g *model.Gang) bool { return s.couldStraddle(g, s.bounds[at].Resource) }
	if s.claim.SparesPromised && s.from.rights.Promise != nil && len(s.claim.ended) == 0 && !slices.ContainsFunc(own, couldStraddle) {
		return true
	}
	s.include(own)
	s.limits = limits{harm: breaking}
	stays := !s.couldPay(at) && s.wake.IsZero()
	for _, pod := range s.pods {
		pod.candidate.isIncluded = false
	}
	s.pods = nil
	return stays
}

// couldStraddle reports whether a gang of the claimant's queue has a unit that is larger than the claimant. Taking borrowed
// work brings the queue only down to its promise, so the claimant's part of that must come from the last unit.
func (s *selection) couldStraddle(g *model.Gang, r model.Resource) bool {
	if g.Used.Of(r) > 0 && !s.filter.IsJudgedBy(g, r) {
		return true
	}
	if g.Priority == s.claim.Work.Priority && g.Leaving == nil && g.Root != nil && g.Root.IsLeaf() { // only single pods can go
		return slices.ContainsFunc(g.Pods, func(p *model.Pod) bool { return p.Node != nil && p.Shape.Request.Of(r) > s.need.Of(r) })
	}
	return g.Used.Of(r) > s.need.Of(r)
}

// A vacancy is what a node would have of a claimant's leading resource, and the slots that are counted for it.
type vacancy struct {
	look       uint64 // in which it was worked out
	free       int64
	slots, had int
	// lost is the work of the pods that it counts as gone, and dearest the most that one loses for each unit that it frees.
	lost, dearest float64
}

// add returns how many more slots so much more makes, at the most.
func (v *vacancy) add(amount int64, lost float64, lead model.Ask) (more int) {
	if amount > 0 {
		v.free, v.lost, v.dearest = v.free+amount, v.lost+lost, max(v.dearest, lost/float64(amount))
	}
	more = max(int(v.free/lead.Value)-v.slots, 0)
	v.slots += more
	return more
}

func (s *selection) countInReach(most int) (count int) {
	for range s.gangsInReach {
		if count++; count == most {
			break
		}
	}
	return count
}
