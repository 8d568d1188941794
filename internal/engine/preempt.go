package engine

import (
	"cmp"
	"slices"
	"time"

	"berth.dev/berth/internal/engine/evict"
	"berth.dev/berth/internal/engine/place"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

const (
	// passSteps is how much planning one pass does before it hands over its decisions and takes in new events.
	passSteps = 1_000_000
	// claimSteps is what the engine spends on a plan beside the search for it.
	claimSteps = 500
	// shapeSteps is what each further shape that a gang has waiting adds to a step, so that one with thousands cannot hold up a pass.
	shapeSteps = 5
	// sweepPeriod is the least time between two rounds of planning for gangs that found no plan. Each step that
	// they took adds stepRest to it, so that they never take more than about a tenth of the time.
	sweepPeriod = time.Second
	stepRest    = time.Microsecond
	// mostStepsTried bounds the kinds of surplus for which one gang looks for victims.
	mostStepsTried = 4
)

// sweeps decides when gangs that found no victims look again. Planning costs too much to follow every event.
type sweeps struct {
	// stirs counts the changes that could alter a plan, and swept is its value at the last sweep.
	stirs, swept uint64
	last         time.Time
	rest         time.Duration
	timer        timer
	steps        int // in this pass
}

// sweep gives a turn to the lines that might now find victims, if it is time. It reports whether any got one.
func (e *Engine) sweep() (called bool) {
	s := &e.sweeps
	if s.swept == s.stirs || len(e.lines) == 0 {
		return false
	}
	if next := s.last.Add(sweepPeriod + s.rest); e.now.After(s.last) && e.now.Before(next) {
		e.timers.setUnlessSooner(&s.timer, next)
		return false
	}
	if e.now.After(s.last) {
		s.rest = 0
	}
	s.swept, s.last = s.stirs, e.now
	for _, l := range e.lines {
		if l.first().plannedAt != s.stirs && e.callToPlan(l) {
			called = true
		}
	}
	return called
}

// callToPlan lets a line look for victims, if it could have any.
func (e *Engine) callToPlan(l *line) bool {
	w := l.first()
	if l.stage == admitting || (l.block != nil && !l.block.yields) || !e.planner.HasSources(w.gang, l.queue, w.need) {
		w.blockedBy, w.outOfSteps = nil, false
		return false
	}
	w.planned = false
	e.call(l)
	return true
}

// call gives a line a turn, although its cohort has no room or its queue blocks it.
func (e *Engine) call(l *line) {
	l.due = true
	e.agenda.update(l)
}

// makeRoom looks for victims for a line's first gang, and reports whether that has ended the line's turn.
func (e *Engine) makeRoom(l *line) bool {
	w := l.first()
	// A claim for each pod that waits is enough, even if one of them was for a minimum that the gang has got back.
	if root := w.gang.Root; w.planned || (len(w.claims) > 0 && (!root.IsFormed() || len(w.claims) >= root.Waiting || e.nextCoreBlock(w) != nil)) {
		return false
	}
	w.planned, w.plannedAt, w.blockedBy, w.outOfSteps = true, e.sweeps.stirs, nil, false
	resumes := w.resumes
	if w.resumes = false; !resumes && !e.planner.HasSources(w.gang, l.queue, w.need) {
		return false
	}
	tried := 0
	for step := range place.Steps(w.gang) {
		skip, isOpen := w.claimsOn(step)
		if !isOpen {
			continue
		}
		spent := e.budget.Spent()
		result := e.plan(w, &evict.Claim{Step: step, Charge: &w.charge, Skip: skip, Since: cmp.Or(w.claimedAt, e.now), Now: e.now, Resumes: resumes})
		if result.Plan != nil && e.commit(w, step, result, resumes) {
			return true
		}
		e.sweeps.rest += time.Duration(e.budget.Spent()-spent) * stepRest
		e.noteObstacle(w, result)
		if tried++; tried == mostStepsTried {
			break
		}
	}
	// A wait behind a pause, a budget or a core must not use up the time that its victims have for a checkpoint.
	if w.blockedBy != nil && !w.blockedBy.Until.IsZero() {
		w.claimedAt = cmp.Or(w.claimedAt, e.now)
	}
	if resumes { // it loses its place at the front
		e.refile(w.gang)
	}
	return resumes
}

// claimsOn counts a gang's claims for one kind of step, and reports whether it may have another.
func (w *entry) claimsOn(step place.Step) (count int, isOpen bool) {
	for _, c := range w.claims {
		if c.step == keyOfStep(step) {
			count++
		}
	}
	switch {
	case len(w.claims) == 0:
		return 0, true
	case step.Batch == nil:
		return 0, count == 0 && w.gang.Root.Placed > 0
	default: // until a pod is bound, nothing ties the next to its domain
		return count, count < len(step.Batch.Pods) && (step.Group.Placed > 0 || !place.HasRequirement(w.gang.Root))
	}
}

func (e *Engine) plan(w *entry, c *evict.Claim) evict.Result {
	defer e.cluster.Undo(e.cluster.Mark())
	for _, r := range e.reservations {
		if r.holder == w || e.outranks(w, r.holder) || e.endsBefore(w, r) {
			e.cluster.TryLifting(r.Hold)
		}
	}
	c.Bounds = e.boundsFor(w, false)
	spent := e.budget.Spent()
	e.budget.Allow(e.planner.StepsFor(c.Step))
	result := e.planner.Plan(c)
	e.sweeps.steps += claimSteps + e.budget.Spent() - spent
	e.allow(w.gang)
	return result
}

func (e *Engine) noteObstacle(w *entry, result evict.Result) {
	if result.Veto != nil || result.OutOfSteps {
		w.blockedBy, w.outOfSteps = result.Veto, result.OutOfSteps
		e.out.Gangs = append(e.out.Gangs, w.gang.Key)
		e.rewordSoon()
	}
	if result.Wake.After(e.now) {
		w.replan.fire = func() {
			if w.line != nil {
				e.callToPlan(w.line)
			}
		}
		e.timers.setUnlessSooner(&w.replan, result.Wake)
	}
}

// commit holds a plan's room and sets its evictions going.
func (e *Engine) commit(w *entry, step place.Step, result evict.Result, resumes bool) bool {
	var pods []*model.Pod
	for _, victim := range result.Victims {
		pods = append(pods, victim.Pods...)
	}
	if until, tripped := e.rate.isTripped(e.now); tripped && len(pods) > 0 {
		e.noteObstacle(w, evict.Result{Veto: &reason.Veto{Protection: rateLimit, Until: until}, Wake: until})
		return false
	}
	if e.takeBack(result.Victims) { // it may now need fewer victims, or none
		w.planned, w.resumes, e.goesOn = false, resumes, w
		return true
	}
	onItsNode := func(move place.Move) bool { return slices.ContainsFunc(move.Node.Pods, (*model.Pod).IsLeaving) }
	if len(pods) == 0 && !slices.ContainsFunc(result.Plan, onItsNode) { // it waits for the quota of pods that are ending
		if pods = slices.Collect(e.cluster.Leaving()); len(pods) == 0 {
			return false
		}
	}
	// A gang that grows may have had more claims than this one.
	w.claimedAt, w.planned, w.resumes = cmp.Or(w.claimedAt, e.now), false, resumes && w.gang.Root.IsFormed()
	e.unreserve(w)
	for _, r := range e.reservations { // the room may have been theirs
		e.replanSoon(r)
	}
	c := e.stake(w, keyOfStep(step), result.Plan, pods)
	e.refile(w.gang)
	e.begin(c, result.Victims, resumes)
	e.awaitAfar(c)
	e.sweeps.stirs++
	return true
}
