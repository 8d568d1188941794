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
	slots := s.placer.Slots(shape)
	s.looks++
	for g := range s.gangsInReach {
		if slots >= s.wanted[0].count && !s.from.move { // the steps of a move's look must not follow the gangs' order
			return false
		}
		if s.contextFor(g) == nil || (s.from.move && !s.hasOtherRoom(g)) {
			continue
		}
		for _, p := range g.Pods {
			if n := p.Node; n != nil && n.Spec != nil && (!s.from.move || s.isWorthMoving(p)) {
				if s.vacated = append(s.vacated, make([]vacancy, max(n.ID+1-len(s.vacated), 0))...); s.vacated[n.ID].look != s.looks {
					s.vacated[n.ID] = vacancy{s.looks, n.Free.Of(lead.ID), s.cluster.Slots(shape, n)}
				}
				slots += s.vacated[n.ID].add(p.Shape.Request.Of(lead.ID), lead)
			}
		}
	}
	return slots < s.wanted[0].count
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
	s.include(own)
	s.limits = limits{harm: breaking}
	stays := !s.couldPay(at) && s.wake.IsZero()
	for _, pod := range s.pods {
		pod.candidate.isIncluded = false
	}
	s.pods = nil
	return stays
}

// A vacancy is what a node would have of a claimant's leading resource, and the slots that are counted for it.
type vacancy struct {
	look  uint64 // in which it was worked out
	free  int64
	slots int
}

// add returns how many more slots so much more makes, at the most.
func (v *vacancy) add(amount int64, lead model.Ask) (more int) {
	v.free += amount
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
