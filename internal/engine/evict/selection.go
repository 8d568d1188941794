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
	slab []unit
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
	steps    int
	cutShort bool
	// lastVeto is the last one met, and wake the first time at which any of them ends.
	lastVeto *reason.Veto
	wake     time.Time
}

// terms are what a search may do.
type terms struct {
	// strict keeps every queue at or above its share.
	strict bool
	harm   harm
	// brokenCaps and victimCaps hold the highest level that may be broken, or lose anything, in each camp.
	brokenCaps, victimCaps map[*share.Queue]int64
	// only, if set, limits the camps other than free to these units.
	only map[*unit]bool
	free *share.Queue
}

// harm is the worst that a plan does to a gang.
type harm uint8

const (
	surplusOnly harm = iota
	trimming
	breaking
)

type budget struct {
	protect.Budget
	drawn, allowed float64
	// draws counts those of each force.
	draws [protect.Counted + 1]int
}

// permits reports whether the filter and the terms let a unit go.
func (s *selection) permits(u *unit) bool {
	t, camp := &s.terms, u.party.camp
	if limit, capped := t.victimCaps[camp]; capped && u.level() > limit {
		return false
	}
	if u.breaks() {
		if limit, capped := t.brokenCaps[camp]; t.harm < breaking || (capped && int64(u.party.gang.Priority) > limit) {
			return false
		}
	}
	if t.only != nil && camp != t.free && !t.covers(u) {
		return false
	}
	return s.ruleOn(u).Veto == nil
}

func (t *terms) covers(u *unit) bool { return u != nil && (t.only[u] || t.covers(u.parent)) }

// ruleOn asks the filter about a unit, once.
func (s *selection) ruleOn(u *unit) *ruling {
	if u.ruling != nil {
		return u.ruling
	}
	described, ctx := u.describe(), u.party.ctx
	if n := described.Pods[0].Node; s.level != nil && n.Spec != nil { // a victim is of use in its own domain
		ctx.Domain, _ = s.level.Locate(n)
	}
	s.steps -= 2 + len(described.Pods)/4
	verdict := s.filter.Judge(ctx, &described)
	if u.ruling = &noObjection; verdict.Veto == nil && verdict.Cost == 0 && len(verdict.Draws) == 0 {
		return u.ruling
	}
	u.ruling = &ruling{Verdict: verdict}
	for _, d := range verdict.Draws {
		b := s.budgets[d.Budget]
		if b == nil {
			b = &budget{Budget: d.Budget, allowed: d.Allowed}
			s.budgets[d.Budget] = b
		}
		u.ruling.budgets = append(u.ruling.budgets, b)
		if d.Force == protect.Binding && d.Amount > d.Allowed && u.ruling.Veto == nil {
			u.ruling.Veto = b.veto()
		}
	}
	if veto := u.ruling.Veto; veto != nil {
		s.noteVeto(veto)
	}
	return u.ruling
}

var noObjection ruling

func (b *budget) veto() *reason.Veto { return &reason.Veto{Protection: b.Protection, Detail: b.Name} }

func (s *selection) noteVeto(veto *reason.Veto) {
	if s.lastVeto = veto; !veto.Until.IsZero() && (s.wake.IsZero() || veto.Until.Before(s.wake)) {
		s.wake = veto.Until
	}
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
		return 1
	}
	return 0
}

// choose adds a pod that is not out, with all that must go with it, if the result is a valid selection.
func (s *selection) choose(pod *unit) bool {
	if s.steps--; !s.permits(reach(pod)) {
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
	pt, wasHit := pod.party, pod.party.out > 0
	if pod.out = out; out {
		pt.out++
	} else {
		pt.out--
	}
	if !wasHit {
		s.cost += perGang
	} else if pt.out == 0 {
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
	s.steps--
	s.cluster.Lift(pod.pod, lifted)
	for _, i := range pod.party.relieves {
		if amount := pod.pod.Shape.Request.Of(s.allowances[i].Resource); lifted {
			s.allowances[i].Left += amount
		} else {
			s.allowances[i].Left -= amount
		}
	}
	if s.covering != nil {
		s.covering.touch(pod.pod.Node)
	}
}

// isValid reports whether the selection keeps the terms and every budget.
func (s *selection) isValid() bool {
	if s.faults > 0 || (s.trimmed > 0 && s.terms.harm < trimming) {
		return false
	}
	s.overdrawn = slices.DeleteFunc(s.overdrawn, func(b *budget) bool { return b.drawn <= b.allowed })
	for _, b := range s.overdrawn {
		switch {
		case b.draws[protect.Binding] > 0:
			s.noteVeto(b.veto())
		case s.terms.strict && b.draws[protect.Indivisible]+b.draws[protect.Wished] > 0:
		case b.draws[protect.Indivisible] > 0 && b.drawn-s.largestDraw(b) >= b.allowed:
		default:
			continue
		}
		return false
	}
	return true
}

func (s *selection) largestDraw(b *budget) (largest float64) {
	for _, u := range s.units {
		if i := slices.Index(u.ruling.budgets, b); i >= 0 && u.ruling.Draws[i].Force == protect.Indivisible {
			largest = max(largest, u.ruling.Draws[i].Amount)
		}
	}
	return largest
}

// fit asks the real placer whether the claimant fits beside what is left.
func (s *selection) fit() place.Plan {
	plan, outcome := s.placer.Fit(s.step, s.allowances)
	if s.steps -= 8 + 4*len(plan); outcome == place.OutOfSteps {
		s.steps -= planSteps / 4
	}
	return plan
}

// restore makes the selection these picks, as far as they are valid together, and reports whether all were.
func (s *selection) restore(picks []*unit) bool {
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
	return s.isValid()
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
