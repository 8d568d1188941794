package evict

import (
	"math"
	"slices"
	"time"

	"berth.dev/berth/internal/engine/place"
	"berth.dev/berth/internal/engine/protect"
	"berth.dev/berth/internal/engine/share"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

// A selection is a set of victims that a search changes one pod at a time, in any order. It keeps the model,
// the budgets and the cost in step with it. It is valid until the planner makes another.
type selection struct {
	*Planner
	claim  *Claim
	from   source
	kinds  []*protect.Context
	prices prices
	// wanted is the claimant's first choice of pods, level its required one, and sought its affinity terms.
	wanted []podSet
	level  *model.Level
	sought []*model.Term
	// bounds and allowances are its quota, which victims may add to. If hasRoom, that is all that it lacks.
	bounds     []share.Relief
	allowances []place.Allowance
	need       model.Vector
	hasRoom    bool

	// candidates holds all that it has looked at, and pods and nodes those that it searches, in an order
	// that depends on no event's. If isPartial, they are from an index.
	candidates map[*model.Gang]*candidate
	pods       []*unit
	nodes      []*model.Node
	isPartial  bool
	// canMove says, in a search for moves, whether there is other room for a pod of each shape.
	canMove map[*model.Shape]bool

	limits limits
	// picks are the chosen pods, and units those that are gone and have no group above them that is.
	picks, units []*unit
	cost         cost
	// faults counts the units that the limits do not permit, and trimmed the leaves below their minimum.
	faults, trimmed int
	budgets         map[protect.Budget]*budget
	overdrawn       []*budget

	// covering, if set, is told of each node whose room changes.
	covering *covering
	// deadline is the count of steps at which all of its own are spent, whatever its parts have kept.
	deadline int
	// gotStuck is whether greed failed after choices that may have been wrong, and cutShort whether a search gave up.
	gotStuck, cutShort bool
	// lastVeto is the last one met, and wake the first time at which any of them ends.
	lastVeto *reason.Veto
	wake     time.Time
}

func (s *selection) isSpent() bool { return s.steps.Spent() > s.deadline }

// choose adds a pod that is not out, with all that must go with it, if the result is a valid selection. Failing that,
// it tries the groups around the pod: a queue that is short of surplus for some pods one by one may give them as a unit.
func (s *selection) choose(pod *unit) bool {
	picks := len(s.picks)
	s.steps.Spend(1)
	if s.permits(pod.goesWith()) {
		if s.set(pod, true); s.isValid() {
			return true
		}
	}
	for u := pod.parent; u != nil && !s.limits.withinShares && s.permits(u); u = u.parent {
		for _, pod := range u.appendPods(nil) {
			if !pod.out {
				s.set(pod, true)
			}
		}
		if s.isValid() {
			return true
		}
	}
	s.keepFirst(picks)
	return false
}

// set chooses a pod or gives it back. Each group above it that this tips over goes or comes back with it.
func (s *selection) set(pod *unit, chosen bool) {
	change, top := int32(1), pod
	if pod.chosen, pod.gone = chosen, chosen; chosen {
		s.picks = append(s.picks, pod)
	} else {
		change, s.picks = -1, removeLast(s.picks, pod)
	}
	for above := top.parent; above != nil; top, above = above, above.parent {
		wasTrimmed := above.isTrimmed()
		if above.lost += change * top.counts(); top.pod == nil || top.isFormed {
			above.hit += change
		}
		if above.isTrimmed() != wasTrimmed {
			s.trimmed += int(change)
		}
		if (above.hit > 0 && above.lost > above.spare) == above.gone {
			break
		}
		above.gone = chosen
	}
	if top.parent == nil || !top.parent.out {
		s.settle(top, false)
	}
}

// settle brings the books and the cluster into line with a unit and those below it.
func (s *selection) settle(u *unit, isParentOut bool) {
	if isBooked := u.gone && !isParentOut; isBooked != u.isBooked {
		s.book(u, isBooked)
	}
	wasOut := u.out
	if u.out = u.gone || isParentOut; u.out == wasOut {
		return
	}
	if u.pod != nil && !u.lifted {
		s.shift(u, u.out)
	}
	for _, child := range u.children {
		s.settle(child, u.out)
	}
}

// book adds a unit's cost and draws to the selection's, or takes them out.
func (s *selection) book(u *unit, isBooked bool) {
	sign := 1
	if u.isBooked = isBooked; isBooked {
		s.units = append(s.units, u)
	} else {
		sign, s.units = -1, removeLast(s.units, u)
	}
	if u.candidate.booked += sign; u.candidate.booked == max(sign, 0) { // its first, or its last
		s.cost += cost(sign) * perGang
	}
	if !s.permits(u) {
		s.faults += sign
	}
	r := s.ruleOn(u)
	s.cost += cost(sign) * (u.work + cost(min(r.cost*float64(perSecond), math.MaxInt64>>16)))
	for _, d := range r.draws {
		b := d.budget
		b.drawn += float64(sign) * d.amount
		b.draws[d.force] += sign
		if b.drawn > b.allowed && !slices.Contains(s.overdrawn, b) {
			s.overdrawn = append(s.overdrawn, b)
		}
	}
}

// lift takes a pod off its node without making it a victim, or ends that.
func (s *selection) lift(pod *unit, lifted bool) {
	if pod.lifted != lifted && !pod.out {
		s.shift(pod, lifted)
	}
	pod.lifted = lifted
}

func (s *selection) shift(pod *unit, off bool) {
	s.steps.Spend(1)
	s.vacate(pod.candidate, pod.pod, off)
	if o := pod.host.option; o != nil && !o.isTouched {
		o.isTouched, s.covering.touched = true, append(s.covering.touched, o)
	}
}

// fit asks the real placer where the claimant goes beside what is left. The plan is valid until the next search.
func (s *selection) fit() place.Plan {
	defer s.steps.Keep(s.steps.Left() / 2)()
	plan, outcome := s.placer.Fit(s.claim.Step, s.allowances)
	s.steps.Spend(8 + 4*len(plan))
	s.cutShort = s.cutShort || outcome == place.OutOfSteps
	return plan
}

// mayFit is quicker than fit, and errs toward yes.
func (s *selection) mayFit() bool {
	defer s.steps.Keep(s.steps.Left() * 7 / 8)()
	s.steps.Spend(8)
	outcome := s.placer.Fits(s.claim.Step, s.allowances)
	return outcome == place.Placed || outcome == place.OutOfSteps
}

// mayFitWithout lifts some of the pods in turn until the claimant fits, and then puts them back. Most claimants need
// few of them. If one is sought, the claimant would fit less without it, and there is no telling.
func (s *selection) mayFitWithout(goes func(pod *unit) bool) (fits bool) {
	var lifted []*unit
	next := 64
	for _, pod := range s.pods {
		if s.steps.Spend(1); !goes(pod) {
			continue
		}
		s.lift(pod, true)
		if lifted, fits = append(lifted, pod), s.seeks(pod.pod); !fits && len(lifted) == next {
			next, fits = 4*next, s.mayFit()
		}
		if fits {
			break
		}
	}
	defer s.liftAll(lifted, false)
	return fits || (len(lifted) > 0 && s.mayFit())
}

func (s *selection) seeks(p *model.Pod) bool {
	return slices.ContainsFunc(s.sought, p.Shape.IsSelectedBy)
}

func (s *selection) liftAll(pods []*unit, lifted bool) {
	for _, pod := range pods {
		s.lift(pod, lifted)
	}
}

func (s *selection) pickAll(pods []*unit) {
	for _, pod := range pods {
		s.set(pod, true)
	}
}

func (s *selection) keepFirst(picks int) {
	for len(s.picks) > picks {
		s.set(s.picks[len(s.picks)-1], false)
	}
}

// removeLast removes an item that is most likely at the end of a list.
func removeLast(list []*unit, u *unit) []*unit {
	at := len(list) - 1
	for list[at] != u {
		at--
	}
	return slices.Delete(list, at, at+1)
}
