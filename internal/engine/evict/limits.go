package evict

import (
	"cmp"
	"math"
	"slices"
	"time"

	"berth.dev/berth/internal/engine/protect"
	"berth.dev/berth/internal/engine/share"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

// limits are what a search may do.
type limits struct {
	// withinShares keeps every queue at or above its share.
	withinShares bool
	harm         harm
	// caps holds each queue's highest level, in each order.
	caps [2]map[*share.Queue]int64
	// only, if set, limits the queues other than free to these units.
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

// Victims are ranked in two orders: first those that break their gangs, and then all.
const (
	amongBroken = iota
	amongAll
	unranked int64 = math.MinInt64
)

// level ranks a unit within its queue: by priority, and among all victims of a node's own pod, then by reluctance.
// One that loses only a placement has no rank, or others of its priority would go before lower ones.
func (u *unit) level(order int) int64 {
	switch priority := int64(u.candidate.gang.Priority); {
	case !u.hasStarted:
		return unranked
	case order == amongAll:
		return priority*4 + int64(u.reluctance)
	case u.breaks():
		return priority
	default:
		return unranked
	}
}

type budget struct {
	protect.Budget
	drawn, allowed float64
	// draws counts those of each force.
	draws [protect.Counted + 1]int
}

// permits reports whether the filter and the limits let a unit go.
func (s *selection) permits(u *unit) bool { return s.limits.permit(u) && s.ruleOn(u).veto == nil }

func (l *limits) permit(u *unit) bool {
	queue := u.candidate.queue
	for order, caps := range l.caps {
		if limit, isCapped := caps[queue]; isCapped && u.level(order) > limit {
			return false
		}
	}
	return (l.harm == breaking || !u.breaks()) && (l.only == nil || queue == l.free || l.covers(u))
}

func (l *limits) covers(u *unit) bool { return u != nil && (l.only[u] || l.covers(u.parent)) }

// ruleOn asks the filter about a unit, once.
func (s *selection) ruleOn(u *unit) *ruling {
	if u.ruling != nil {
		return u.ruling
	}
	described, ctx := &s.judged, u.candidate.ctx
	*described = u.describe(described.Pods[:0])
	if n := described.Pods[0].Node; s.level != nil && n.Spec != nil { // a victim is of use in its own domain
		ctx.Domain = s.level.Locate(n)
	}
	s.steps.Spend(8 + len(described.Pods))
	verdict, r := s.filter.Judge(ctx, described), s.rulingArena.one()
	if verdict.Veto != nil { // it will draw on nothing
		verdict.Draws = nil
	}
	u.ruling, *r = r, ruling{verdict.Veto, verdict.Cost, s.drawArena.list(len(verdict.Draws))}
	for i := range verdict.Draws {
		d := &verdict.Draws[i]
		b := s.budgetOf(d)
		if r.draws = append(r.draws, draw{b, d.Amount, d.Force}); d.Force == protect.Binding && d.Amount > d.Allowed && r.veto == nil {
			r.veto = b.veto()
		}
	}
	if r.veto != nil {
		s.noteVeto(r.veto)
	}
	return r
}

func (s *selection) budgetOf(d *protect.Draw) *budget {
	b := s.budgets[d.Budget]
	if b == nil {
		b = &budget{Budget: d.Budget, allowed: d.Allowed}
		s.budgets[d.Budget] = b
	}
	return b
}

func (b *budget) veto() *reason.Veto { return &reason.Veto{Protection: b.Protection, Detail: b.Name} }

func (s *selection) noteVeto(veto *reason.Veto) {
	if s.lastVeto = veto; veto.Protection == protect.Worth && veto.Detail != "" {
		s.wakeAt(s.lookAgain())
	}
	s.wakeAt(veto.Until)
}

func (s *selection) wakeAt(at time.Time) {
	if endsSooner(at, s.wake) {
		s.wake = at
	}
}

// isValid reports whether the selection keeps the limits and every budget.
func (s *selection) isValid() bool {
	if s.faults > 0 || (s.trimmed > 0 && s.limits.harm < trimming) {
		return false
	}
	s.overdrawn = slices.DeleteFunc(s.overdrawn, func(b *budget) bool { return b.drawn <= b.allowed })
	for _, b := range s.overdrawn {
		switch {
		case b.draws[protect.Binding] > 0:
			s.noteVeto(b.veto())
		case s.limits.withinShares && b.draws[protect.Indivisible] > 0:
		case b.draws[protect.Indivisible] > 0 && b.drawn-s.lastDraw(b) >= b.allowed:
		default:
			continue
		}
		return false
	}
	return true
}

// lastDraw returns that of the unit which counts as going last, and may straddle the line. Placements and then surplus
// go first, or they would make work borrowed that is promised without them.
func (s *selection) lastDraw(b *budget) (last float64) {
	var lastUnit *unit
	for _, u := range s.units {
		amount := u.drawOn(b, protect.Indivisible)
		switch {
		case amount == 0:
		case lastUnit == nil, b.IsAnyLast && amount < last, !b.IsAnyLast && cmp.Or(byStanding(u, lastUnit), cmp.Compare(amount, last)) > 0:
			lastUnit, last = u, amount
		}
	}
	return last
}

func byStanding(a, b *unit) int {
	return cmp.Or(model.TrueFirst(b.hasStarted, a.hasStarted), model.TrueFirst(b.breaks(), a.breaks()))
}
