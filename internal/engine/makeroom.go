package engine

import (
	"cmp"
	"reflect"
	"slices"
	"time"

	"berth.dev/berth/internal/engine/evict"
	"berth.dev/berth/internal/engine/hold"
	"berth.dev/berth/internal/engine/place"
	"berth.dev/berth/internal/engine/share"
	"berth.dev/berth/internal/engine/timer"
	"berth.dev/berth/internal/engine/turn"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

const (
	// mostStepsTried bounds the kinds of surplus for which one gang looks for victims.
	mostStepsTried = 4
	// leastRun is how long tooSoon lets a pod run.
	leastRun = time.Minute
	// claimSteps is what the engine spends on a plan beside the search for it.
	claimSteps = 200
)

// mayMakeRoom reports, at next to no cost, whether a gang could have any victim or any other's hold.
func (e *Engine) mayMakeRoom(w *entry) bool {
	if e.mayMove(w) || e.mayUseLeftovers(w) || w.Gang.HasVacancies() { // with those, even room that is free or that its own pods are leaving must be claimed
		return true
	}
	for work := range e.choices(w) {
		if bid := e.bid(w, work); e.planner.CouldFindVictims(&bid.Claimant) || e.ledger.HasWeaker(&bid) {
			return true
		}
	}
	return false
}

// makeRoom looks for victims for a line's first gang, and reports whether that has ended the line's turn.
func (e *Engine) makeRoom(w *entry) bool {
	// A claim for each pod that waits is enough, even if one of them was for a minimum that the gang has got back.
	root := w.Gang.Root
	if w.chosen > 0 || (w.HasPlanned && !e.isWaitStale(w)) || (len(w.Claims) > 0 && (!root.IsFormed() || len(w.Claims) >= root.Waiting || e.nextCoreBlock(w) != nil)) {
		return false
	}
	resumes, before, spent := w.resumes, w.obstacle, e.budget.Spent()
	w.HasPlanned, w.plannedAt, w.obstacle, w.resumes = true, e.wakeUps.changes, obstacle{}, false
	if (w.setbackIn != e.era() || w.setbacks < mostSetbacks) && (e.mayMakeRoom(w) || resumes) {
		if e.claimBest(w, resumes) {
			return true
		}
		e.wakeUps.sweeps.Spend(e.budget.Spent()-spent, e.pass.now)
	}
	if w.obstacle.outOfSteps && e.tryHarder(w) {
		w.HasPlanned, w.resumes = false, resumes
		return true
	}
	e.tellObstacle(w, before)
	// A wait behind a pause, a budget or a core must not use up the time that its victims have for a checkpoint.
	if o := w.obstacle; ((o.veto != nil && !o.veto.Until.IsZero()) || (o.wait != nil && o.wait.IsProtection)) && w.claimedAt.IsZero() {
		w.claimedAt, e.pass.out.Gangs = e.pass.now, append(e.pass.out.Gangs, w.Gang.Key)
	}
	if resumes { // it loses its place at the front
		e.touch(w)
	}
	return resumes
}

// tellObstacle names a gang whose obstacle is no longer what it was.
func (e *Engine) tellObstacle(w *entry, before obstacle) {
	if before != w.obstacle && !reflect.DeepEqual(before, w.obstacle) {
		e.pass.out.Gangs = append(e.pass.out.Gangs, w.Gang.Key)
		e.teller.Soon(e.pass.now)
	}
}

// claimBest claims the room of a gang's best plan, and reports whether it did. Otherwise the gang may wait for one.
func (e *Engine) claimBest(w *entry, resumes bool) bool {
	best, rival := e.bestChoice(w, resumes)
	if best < 0 {
		return false
	}
	for work := range e.choices(w) {
		if best--; best >= 0 {
			continue
		}
		found := e.planSomeStep(w, work, resumes, rival)
		if found.Plan != nil {
			e.claim(w, found.step, found.Result, found.weaker, resumes)
		} else if found.Wait != nil {
			e.noteObstacle(w, found.work, found.Result)
		}
		return found.Plan != nil
	}
	return false
}

// bestChoice returns which of a gang's choices of pool has the best plan, or -1, and the rival that it has beaten.
// Only a plan that costs nothing beats one in a pool where the gang has more of a promise.
func (e *Engine) bestChoice(w *entry, resumes bool) (at int, rival evict.Merit) {
	if !w.Work.InAnyPool || len(e.cluster.PoolsFor(w.Gang)) < 2 {
		return 0, rival
	}
	var best evict.Merit
	var bestFit share.Fit
	at, planless := -1, set[int]{}
	try := func(i int, work *share.Work) {
		merit, fit := e.planSomeStep(w, work, resumes, best).Merit, w.Work.Queue.FitOf(work, share.Holding)
		if !merit.Exists() && at < 0 {
			planless[i] = struct{}{}
		}
		if merit.Beats(best) && (at < 0 || fit <= bestFit || merit.IsFree()) {
			at, rival, best, bestFit = i, best, merit, fit
		}
	}
	for round := range 2 { // those that came before the first plan may have a later one that beats it
		i := 0
		for work := range e.choices(w) {
			if _, isPlanless := planless[i]; !best.IsFree() && (round == 0 || (isPlanless && at >= 0)) {
				try(i, work)
			}
			i++
		}
	}
	return at, rival
}

// A proposal is a plan for one of a gang's steps, now or later, with the holds that were out of its way.
type proposal struct {
	evict.Result
	step   place.Step
	work   *share.Work
	weaker []*hold.Hold
}

// planSomeStep returns the first there is, and notes what blocks those before it.
func (e *Engine) planSomeStep(w *entry, work *share.Work, resumes bool, rival evict.Merit) proposal {
	now, tried := e.pass.now, 0
	for step := range place.Steps(w.Gang) {
		skip, isOpen := w.claimsOn(step)
		if !isOpen {
			continue
		}
		if w.Rank.Stage == turn.Growing {
			work = w.workOf(step.Least())
		}
		bid := e.bid(w, work)
		result, weaker := e.plan(w, &bid, &evict.Claim{
			Claimant: bid.Claimant, Step: step, Skip: skip, Since: cmp.Or(w.claimedAt, now), Now: now, Resumes: resumes,
			InPiecesSince: w.inPiecesSince, AbleSince: cmp.Or(w.ableSince, e.onset()), Rival: rival,
		})
		if veto := cmp.Or(e.rateVeto(w), e.tooSoon(w, result.Victims)); veto != nil && len(result.Victims) > 0 {
			result = evict.Result{Veto: veto, Wake: veto.Until}
		}
		if result.Plan != nil || result.Wait != nil {
			return proposal{result, step, work, weaker}
		}
		if e.noteObstacle(w, work, result); tried == mostStepsTried-1 {
			break
		}
		tried++
	}
	return proposal{}
}

// tooSoon puts off a plan that would undo what berth did while the claimant looked on. It never displaces a gang whose
// victims have gone. A move, growth or evening out shares also spares a start that has only just come about.
func (e *Engine) tooSoon(w *entry, victims []evict.Victim) *reason.Veto {
	var until time.Time
	since := e.pass.now.Add(-waitOf(w.Gang, e.pass.now))
	isWeak := w.Rank.Stage == turn.Growing || slices.ContainsFunc(victims, func(victim evict.Victim) bool {
		return victim.Rule == reason.AboveShare || victim.Rule == reason.Moved
	})
	for _, victim := range victims {
		theirs := e.byGang[victim.Gang]
		if theirs.placedIn == 0 || victim.Rule == reason.NodesOwnPod {
			continue
		}
		for _, p := range victim.Pods {
			isPlacing := e.placing(theirs, p) >= 0
			if isPlacing && theirs.victims > 0 && !theirs.victimsAt.Before(since) {
				theirs.firmUntil = p.Since.Add(leastRun)
			}
			if !p.Since.Before(since) && ((isWeak && (theirs.victims > 0 || !isPlacing)) || theirs.firmUntil.After(e.pass.now)) {
				until = timer.Later(until, p.Since.Add(leastRun))
			}
		}
	}
	if !until.After(e.pass.now) {
		return nil
	}
	return &reason.Veto{Protection: "a start that has only just come about", Until: until}
}

// claimsOn counts a gang's claims for one kind of step, and reports whether it may have another.
func (w *entry) claimsOn(step place.Step) (count int, isOpen bool) {
	key := hold.StepOf(step)
	for _, h := range w.Claims {
		if h.Step == key {
			count++
		}
	}
	switch {
	case len(w.Claims) == 0:
		return 0, true
	case step.Batch == nil:
		return 0, count == 0 && w.Gang.Root.Placed > 0
	default: // until a pod is bound, nothing ties the next to its domain
		return count, count < len(step.Batch.Pods) && (step.Group.Placed > 0 || !place.HasRequirement(w.Gang.Root))
	}
}

// plan asks the planner for room, with the holds that yield to the gang out of the way. Those are victims that lose no
// work, and it returns them.
func (e *Engine) plan(w *entry, bid *hold.Bid, c *evict.Claim) (result evict.Result, weaker []*hold.Hold) {
	e.cluster.LiftLeaving(true)
	defer e.cluster.Undo(e.cluster.Mark())
	e.ledger.Lift(e.ledger.Usable(bid)...)
	e.budget.Spend(claimSteps)
	e.budget.Allow(e.planner.StepsFor(c.Step) + moreSteps[w.Cohort.Effort])
	if c.Bounds = e.boundsOf(w, c.Work, false); !e.ledger.HasWeaker(bid) {
		result = e.planner.Plan(c)
	} else if result = e.planner.Fit(c); result.Plan == nil {
		result, weaker = e.planOver(w, bid, *c, share.Rights{})
	}
	if result.Plan != nil || result.Wait != nil {
		return result, weaker
	}
	for rights := range c.RightsAfterVictims() {
		stronger := *bid
		if stronger.Claimant.Rights = rights; !e.ledger.HasWeaker(&stronger) {
			continue
		}
		if found, lifted := e.planOver(w, &stronger, *c, rights); found.Plan != nil {
			return found, lifted
		}
	}
	return result, weaker
}

// planOver plans with the weaker holds lifted. If they yield only to some rights, the plan must give the gang those.
func (e *Engine) planOver(w *entry, bid *hold.Bid, c evict.Claim, needed share.Rights) (evict.Result, []*hold.Hold) {
	weaker, putBack := e.ledger.LiftWeaker(bid)
	defer putBack()
	if c.Claimant, c.Bounds = e.bid(w, c.Work).Claimant, e.boundsOf(w, c.Work, false); needed.Promise != nil {
		c.Bounds = needed.AppendBounds(c.Bounds, c.Work)
	}
	result := e.planner.Plan(&c)
	if needed.Promise != nil && result.Rights.Promise == nil {
		result.Rights = needed
	}
	return result, weaker
}

func (e *Engine) noteObstacle(w *entry, work *share.Work, result evict.Result) {
	if result.Wait != nil {
		e.waitFor(w, work, result.Wait)
	} else if result.Veto != nil || result.OutOfSteps {
		w.obstacle = obstacle{veto: result.Veto, outOfSteps: result.OutOfSteps}
	}
	if result.Wake.After(e.pass.now) {
		w.replan.Fire = func() {
			w.setbacks = 0
			e.callToPlan(w.Line)
		}
		e.timers.Start(&w.replan, result.Wake)
	}
}

// claim holds a plan's room. Its victims are evicted when the pass commits, if the claim still stands.
func (e *Engine) claim(w *entry, step place.Step, result evict.Result, weaker []*hold.Hold, resumes bool) {
	e.drop(w.Hold(hold.Reservation))
	for _, r := range e.ledger.Reservations() {
		if slices.ContainsFunc(result.Plan, func(move place.Move) bool { return r.IsOn(move.Node) || move.Batch.Shape.HasTerms() }) { // the room was theirs
			e.replanSoon(r)
		}
	}
	h := hold.NewClaim(&w.Owner, step, result.Plan, e.choose(result.Victims, w, resumes))
	h.RestsOnVictims = len(h.Victims) < len(result.Victims) && result.Rights.Promise != nil
	e.ledger.Keep(h)
	e.holdReplacements(h)
	e.evictions.chosen = append(e.evictions.chosen, h)
	for _, other := range weaker {
		if other.IsKept() && e.displaces(w, h, result.Rights, other) {
			e.inherit(w, h, other)
			h.RestsOnVictims = h.RestsOnVictims || result.Rights.Promise != nil
		} else if other.IsKept() { // its room may be on other GPUs now
			e.cluster.Redeal(other.Room)
		}
	}
	// Its plan may have counted on a pod that is leaving another node, with its volume or its claim to a zone.
	if h.HasTerms() {
		for p := range e.cluster.Leaving() {
			if slices.ContainsFunc(h.Seats, func(s hold.Seat) bool { return s.Shape.IsRepelledBy(p.Shape) }) && !slices.Contains(h.Awaited, p) {
				h.Awaited = append(h.Awaited, p)
			}
		}
	}
	// In a full cluster it cannot start yet, and a try would put every pod that is leaving back on its node.
	isFull := slices.ContainsFunc(w.Work.Leads, func(r model.Resource) bool { return h.Need.Of(r) > e.tree.Free(r) })
	mayBeReady := len(h.Victims) == 0 && (h.PodsLeft() == 0 || !isFull)
	// A gang that grows may have had more claims than this one.
	w.HasPlanned, w.resumes, w.isInDoubt = false, resumes && w.Gang.Root.IsFormed(), w.isInDoubt || mayBeReady
	e.wakeUps.changes++
	e.touch(w)
}

// displaces reports whether a new claim has taken room or quota that a weaker hold needs.
func (e *Engine) displaces(w *entry, h *hold.Hold, rights share.Rights, weaker *hold.Hold) bool {
	short := e.overdrawnBy(w, h)
	if rights.Queue != nil {
		short = append(short, slices.DeleteFunc(rights.AppendBounds(nil, w.workOf(h.Need)), func(b share.Bound) bool { return b.Left() >= 0 })...)
	}
	return slices.ContainsFunc(short, weaker.CountsIn) || !e.ledger.HasRoom(weaker)
}

// inherit ends a weaker hold. The evictions that are under way for it go on for the heir, which also takes over the
// victims that it needs. One with other rights, as of another queue, plans again, and may choose them itself.
func (e *Engine) inherit(heir *entry, claim, weaker *hold.Hold) {
	heir.isInDoubt = heir.isInDoubt || len(weaker.Victims) > 0
	if len(weaker.Victims) > 0 && weaker.Owner.Work.Queue == heir.Work.Queue && (weaker.Owner.WasEvicted || !heir.WasEvicted) {
		e.ledger.PassOnVictims(weaker, claim)
	}
	if slices.ContainsFunc(weaker.Awaited, func(p *model.Pod) bool { return !p.IsLive() && slices.Contains(claim.Awaited, p) }) {
		weaker.Heir, claim.HasCost = claim, true
	}
	if e.drop(weaker); weaker.Pod != nil {
		return
	}
	w := e.byGang[weaker.Owner.Gang]
	w.holdReclaimed = w.holdReclaimed || weaker.Kind == hold.LatePods || weaker.Kind == hold.MinResources
	e.displace(w, heir)
}

// displace notes that a gang has lost room, which it had not begun to use, to a stronger one.
func (e *Engine) displace(w, by *entry) {
	e.pass.heirs[w], w.resumes = by, w.victims > 0
	e.setBack(w, displacement)
}
