package engine

import (
	"time"

	"berth.dev/berth/internal/engine/turn"
	"berth.dev/berth/internal/model"
)

// passSteps is how much searching one pass does before it hands over its decisions and takes in new events.
const passSteps = 1_000_000

// A pass is one call of Schedule.
type pass struct {
	number uint64
	// first is when the engine's first began.
	first, now time.Time
	// placed holds the pods that it has put on nodes and that no stronger gang has displaced, in order.
	placed []Binding
	steps  uint64 // counts those that gangs have taken, in all passes
	// heirs holds, for each gang that it has displaced, the stronger one that has the room.
	heirs map[*entry]*entry
	// isUnfinished is whether it left work to do.
	isUnfinished bool
	// hasLeftovers is whether whoever waits may claim what its victims free beyond their claimants' needs.
	hasLeftovers bool
	// unusable holds what is free on nodes that no work could use, as it first found that.
	unusable map[model.Resource]int64
	// hasReturningVictim is whether it has broken a gang that has other pods waiting. Those get their turn once the victims
	// are evicted, and could take the room of any surplus, so growth waits for the next pass.
	hasReturningVictim bool
	version            uint64 // of the cluster, when it ended
	out                Decisions
}

// Schedule admits, places and makes room for all that it can. Its cost follows what has changed since the last call.
func (e *Engine) Schedule(now time.Time) Decisions {
	p := &e.pass
	if p.number++; p.number == 1 {
		p.first = now
	}
	p.now, p.out = now, Decisions{Gangs: make([]model.GangKey, 0, len(e.blanks))}
	clear(p.unusable)
	e.followFailures()
	e.absorb()
	e.blanks = nil
	e.recallMoves()
	e.recallRest()
	e.followSettings()
	e.timers.FireDue(now)
	e.grantCores()
	e.clearWindows()
	e.absorb()
	e.releaseDue(beforeTurns)
	e.finishPlans()
	e.serveMoved()
	p.isUnfinished = !e.decide()
	e.commit()
	return p.out
}

// onset returns since when something holds that is seen for the first time. When the engine begins, it may always have.
func (e *Engine) onset() time.Time {
	if e.pass.now.Equal(e.pass.first) {
		return time.Unix(0, 0)
	}
	return e.pass.now
}

// Deadline returns when Schedule must next be called although no event has come, if ever.
// It is the time of the last pass if that left work to do.
func (e *Engine) Deadline() (time.Time, bool) {
	if e.pass.isUnfinished {
		return e.pass.now, true
	}
	return e.timers.Next()
}

// decide serves turns until there are none left, which it reports, or it has spent its steps. Whoever could take the
// room that it has dealt out gets a look before it ends, so that no pod is bound only to be evicted.
func (e *Engine) decide() (isFinished bool) {
	haveMoved := false
	for limit := e.budget.Spent() + passSteps; e.budget.Spent() < limit; {
		e.absorb()
		l := e.turns.Next(e.pass.now)
		if l != nil && l.Stage > turn.Completing && !haveMoved {
			if haveMoved = true; e.releaseDue(beforeStarts) {
				continue
			}
		}
		if (l == nil || l.Stage > turn.Completing) && e.fillSpares() {
			continue
		}
		if l != nil && (l.Stage != turn.Growing || !e.pass.hasReturningVictim) {
			e.serveOrDefer(l)
			continue
		}
		switch {
		case e.sweep(), e.dealOutLeftovers(), e.releaseDue(afterTurns):
		case l != nil:
			return false
		case !e.turns.HasDeferred() || !e.wakeUps.hard.Allows(e.timers, e.pass.now):
			return true
		case len(e.pass.placed)+len(e.evictions.chosen) > 0: // those need not wait for a hard search
			return false
		default:
			spent := e.budget.Spent()
			e.serve(e.turns.NextDeferred())
			e.wakeUps.hard.Spend(e.budget.Spent()-spent, e.pass.now)
		}
	}
	return false
}

// serveOrDefer puts a gang whose searches are hard behind all others, unless it is to take room that it has claimed.
func (e *Engine) serveOrDefer(l *turn.Line) {
	if l.Cohort != nil && l.Cohort.Effort > 0 && len(e.firstOf(l).Claims) == 0 {
		e.turns.Defer(l)
	} else {
		e.serve(l)
	}
}

// commit reads the decisions off what stands.
func (e *Engine) commit() {
	p := &e.pass
	e.absorb()
	eased := e.spareReturning(e.evictions.chosen)
	e.cluster.LiftLeaving(false)
	p.hasLeftovers, p.hasReturningVictim = false, false
	e.evictChosen()
	e.postponeExposed(eased)
	e.reviewMoves()
	e.conclude()
	p.out.Bindings, p.placed = p.placed, nil
	e.absorb()
	if p.isUnfinished = p.isUnfinished || len(e.windows.due) > 0 || e.turns.Next(p.now) != nil || e.sweep(); !p.isUnfinished {
		p.out.GiveBack = e.devices.Abandoned()
		e.forgetCounted()
	}
	if e.cluster.Version() != p.version || len(p.out.Gangs) > 0 {
		e.teller.Soon(p.now)
	}
	p.out.Gangs = e.teller.Flush(p.out.Gangs, p.now)
	p.version, p.out.Queues = e.cluster.Version(), e.tree.Commit(p.now)
}

// Steps returns how much searching the engine has done, in steps that are the same on every machine.
func (e *Engine) Steps() int { return e.budget.Spent() }
