package engine

import (
	"slices"

	"berth.dev/berth/internal/engine/place"
	"berth.dev/berth/internal/model"
)

func (e *Engine) park(c *cohort, outcome place.Outcome) {
	if outcome != c.outcome {
		c.outcome, c.why = outcome, nil
		e.timers.setUnlessSooner(&e.reword, e.now.Add(rewordPeriod))
	}
	if outcome == place.OutOfSteps {
		c.restsUntil = e.now.Add(hardGangRest)
	}
	e.backlog.park(c)
}

// wake unparks the cohorts that the changes could help.
func (e *Engine) wake(changes model.Changes) {
	e.placer.Reconsider()
	if len(e.backlog.parked) > 0 {
		e.timers.setUnlessSooner(&e.retry, e.now.Add(retryPeriod))
	}
	for shape, cohorts := range e.backlog.parked {
		// A pod that seeks a sibling has no slot until that is placed, so for it any room counts.
		hasSlot := func(n *model.Node) bool {
			return n.Spec != nil && (len(shape.Seeks) > 0 || e.cluster.Slots(shape, n) > 0)
		}
		if changes.Layout || (changes.Peers && shape.HasTerms()) || slices.ContainsFunc(changes.Freed, hasSlot) {
			for c := range cohorts {
				e.wakeCohort(c)
			}
		}
	}
}

func (e *Engine) wakeCohort(c *cohort) {
	if c.restsUntil.After(e.now) {
		c.rest.fire = func() { e.wakeCohort(c) }
		e.timers.setUnlessSooner(&c.rest, c.restsUntil)
		return
	}
	e.placer.Reconsider()
	e.backlog.unpark(c)
}

func (e *Engine) wakeAll() {
	for _, c := range e.backlog.cohorts {
		e.wakeCohort(c)
	}
}

// rewordAll has the waiting gangs' reasons worked out again.
func (e *Engine) rewordAll() {
	for _, c := range e.backlog.cohorts {
		c.why = nil
	}
	from := len(e.out.Gangs)
	for g := range e.backlog.waiters {
		e.out.Gangs = append(e.out.Gangs, g.Key)
	}
	slices.SortFunc(e.out.Gangs[from:], model.GangKey.Compare)
}
