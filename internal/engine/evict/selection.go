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
// the budgets and the cost in step with it.
type selection struct {
	*Planner
	step    place.Step
	prices  prices
	resumes bool
	// level is the claimant's required one, if any.
	level *model.Level
	// sought holds the claimant's affinity terms.
	sought []*model.Term

	// pods are the candidates, in an order that depends on no event's.
	pods []*unit
	// bounds and allowances are the claimant's quota, which its victims may add to.
	bounds     []share.Bound
	allowances []place.Allowance
	need       model.Vector

	terms terms
	// picks are the chosen pods, and units those that are gone and have no group above them that is.
	picks, units []*unit
	cost         cost
	// faults counts the units that the terms do not permit, and trimmed the leaves below their minimum.
	faults, trimmed int
	budgets         map[protect.Budget]*budget
	overdrawn       []*budget

	// covering, if set, is told of each node whose room changes.
	covering *covering
	flips    uint32
	cutShort bool
	// lastVeto is the last one met, and wake the first time at which any of them ends.
	lastVeto *reason.Veto
	wake     time.Time
}

// reach returns the unit that would go if a pod were chosen now.
func reach(pod *unit) *unit {
	u := pod
	for above := u.parent; above != nil && !above.gone; u, above = above, above.parent {
		if lost := above.lost + formed(u); lost <= above.spare || (u.pod != nil && !u.isFormed) {
			break
		}
	}
	return u
}

func formed(u *unit) int32 {
	if u.isFormed {
		return 1 + u.drags
	}
	return 0
}

// choose adds a pod that is not out, with all that must go with it, if the result is a valid selection.
func (s *selection) choose(pod *unit) bool {
	if s.steps.Spend(1); !s.permits(reach(pod)) {
		return false
	}
	if s.set(pod, true); !s.isValid() {
		s.set(pod, false)
		return false
	}
	return true
}

// set chooses a pod or gives it back.
func (s *selection) set(pod *unit, chosen bool) {
	if pod.chosen = chosen; chosen {
		s.picks = append(s.picks, pod)
	} else {
		s.picks = removeLast(s.picks, pod)
	}
	top := s.flip(pod, chosen)
	for above := top.parent; above != nil; above = above.parent {
		if above.gone {
			return
		}
	}
	// What was gone below the top is now a part of it, or stands by itself again.
	sign := 1
	if !chosen {
		sign = -1
	}
	s.book(top, sign)
	for _, child := range top.children {
		s.settle(child, chosen)
	}
	if top == pod {
		s.move(pod, chosen)
	}
}

// flip marks a pod as gone or not, and likewise each group above it that this tips over. It returns the highest.
func (s *selection) flip(pod *unit, gone bool) (top *unit) {
	change := int32(-1)
	if gone {
		change = 1
	}
	for top = pod; ; top = top.parent {
		top.gone, top.flipped = gone, s.flips+1
		above := top.parent
		if above == nil {
			break
		}
		wasTrimmed := above.isTrimmed()
		above.lost += change * formed(top)
		if top.pod == nil || top.isFormed {
			above.hit += change
		}
		if above.isTrimmed() != wasTrimmed {
			s.trimmed += int(change)
		}
		if (above.hit > 0 && above.lost > above.spare) == above.gone {
			break
		}
	}
	s.flips++
	return top
}

func (u *unit) isTrimmed() bool { return u.spare != u.firmSpare && u.lost > max(u.firmSpare, 0) }

// settle brings the units below one that has gone, or come back, into line with it.
func (s *selection) settle(u *unit, topGone bool) {
	// A unit that did not flip with the top was gone before, or still is.
	if u.gone && u.flipped != s.flips {
		if topGone {
			s.book(u, -1)
		} else {
			s.book(u, 1)
		}
		return
	}
	if u.pod != nil {
		s.move(u, topGone)
	}
	for _, child := range u.children {
		s.settle(child, topGone)
	}
}

// book adds a unit's cost and draws to the selection's, or with a sign of -1 takes them out.
func (s *selection) book(u *unit, sign int) {
	if sign > 0 {
		s.units = append(s.units, u)
	} else {
		s.units = removeLast(s.units, u)
	}
	if !s.permits(u) {
		s.faults += sign
	}
	r := s.ruleOn(u)
	s.cost += cost(sign) * (u.work + cost(min(r.Cost*float64(perSecond), math.MaxInt64>>16)))
	for i, b := range r.budgets {
		b.drawn += float64(sign) * r.Draws[i].Amount
		b.draws[r.Draws[i].Force] += sign
		if b.drawn > b.allowed && !slices.Contains(s.overdrawn, b) {
			s.overdrawn = append(s.overdrawn, b)
		}
	}
}

// move takes a pod out of the cluster, or puts it back.
func (s *selection) move(pod *unit, out bool) {
	cand, wasHit := pod.candidate, pod.candidate.out > 0
	if pod.out = out; out {
		cand.out++
	} else {
		cand.out--
	}
	if !wasHit {
		s.cost += perGang
	} else if cand.out == 0 {
		s.cost -= perGang
	}
	if !pod.loose {
		s.lift(pod, out)
	}
}

// loosen takes a pod off its node without making it a victim, or ends that.
func (s *selection) loosen(pod *unit, loose bool) {
	if pod.loose != loose && !pod.out {
		s.lift(pod, loose)
	}
	pod.loose = loose
}

func (s *selection) lift(pod *unit, lifted bool) {
	s.steps.Spend(1)
	s.vacate(pod.candidate, pod.pod, lifted)
	if s.covering != nil {
		s.covering.touch(pod.pod.Node)
	}
}

// fit asks the real placer whether the claimant fits beside what is left.
func (s *selection) fit() place.Plan {
	defer s.steps.Keep(s.steps.Left() / 2)()
	plan, outcome := s.placer.Fit(s.step, s.allowances)
	if s.steps.Spend(8 + 4*len(plan)); outcome == place.OutOfSteps {
		s.cutShort = true
	}
	return plan
}

// restore makes the selection these picks.
func (s *selection) restore(picks []*unit) {
	same := 0
	for same < min(len(picks), len(s.picks)) && picks[same] == s.picks[same] {
		same++
	}
	s.keepFirst(same)
	for _, pod := range picks[same:] {
		if !pod.chosen {
			s.set(pod, true)
		}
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
