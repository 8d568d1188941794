package engine

import (
	"slices"
	"time"

	"berth.dev/berth/internal/engine/hold"
	"berth.dev/berth/internal/engine/place"
	"berth.dev/berth/internal/engine/share"
	"berth.dev/berth/internal/engine/timer"
	"berth.dev/berth/internal/engine/turn"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

// claimant is where a gang stands with making room for itself.
type claimant struct {
	// claimedAt is when it first found victims for its next step, or found them protected for a time.
	claimedAt time.Time
	// inPiecesSince is since when pods could be moved for it, and ableSince when it first put off a plan. Either may be zero.
	inPiecesSince, ableSince time.Time
	// resumes is whether it had a claim that it must make again.
	resumes bool
	// isInDoubt is whether its claims may have come good, or gone bad, since it last looked.
	isInDoubt bool
	nominated nominations
	// seats holds nodes that its pods had, and that it claims for them when it is next refiled.
	seats map[model.Key]string
	postponement

	// victims counts the pods that were evicted for it, and whose outcome is yet to be told.
	victims int
	// hadHeir is whether it has lost the room of some to another. That limits its rights as its own eviction would.
	hadHeir bool
	// victimsAt is when a pod was last evicted for it. Until firmUntil, those who looked on then leave its start alone.
	victimsAt, firmUntil time.Time
	// chosen counts its own pods that are victims, and yet to be evicted.
	chosen int
	// placedIn is the last pass in which it took a step, and sparedIn the last era in which it planned again to spare a victim.
	placedIn, sparedIn uint64
	// In the era setbackIn, it lost room so many times.
	setbackIn uint64
	setbacks  int

	// plannedAt is the count of changes when it last looked for victims, and obstacle why it found none.
	plannedAt uint64
	obstacle  obstacle
	replan    timer.Timer
	// waitRoom is the room of the plan that it has just put off, until that is reserved.
	waitRoom *hold.Hold
	reserver
	isExplained bool
}

type obstacle struct {
	wait       *reason.Wait
	veto       *reason.Veto
	outOfSteps bool
}

// recallClaim returns when a gang's status says that it first wanted room. Others' leases run out from then, so it
// counts as no earlier than the gang.
func recallClaim(g *model.Gang) time.Time {
	if g.Record.ClaimedAt.IsZero() {
		return time.Time{}
	}
	return timer.Later(g.Record.ClaimedAt.Time, g.Created)
}

// drop ends some holds, of which any may be nil. Victims that have not been evicted are left to run.
func (e *Engine) drop(holds ...*hold.Hold) {
	if len(holds) > 1 {
		holds = slices.Clone(holds) // they may be an owner's own list
	}
	for _, h := range holds {
		if h == nil {
			continue
		}
		e.ledger.Release(h)
		if e.withdraw(h); h.Pod == nil {
			e.touch(e.byGang[h.Owner.Gang])
		}
		if h.Need != nil {
			e.turns.NoteReleased(h.Owner.Work.Queue)
			e.turns.NoteReordered(h.Owner.Work.Queue)
			e.wakeUps.changes++
		}
	}
}

// reviewClaims follows a change to a gang that has claims, or may have had some before a restart.
func (e *Engine) reviewClaims(w *entry, isNew bool) {
	g := w.Gang
	if isNew && e.pass.number == 1 {
		e.resume(w)
	} else if w.Cohort == nil || w.Cohort.IsHopeless {
		w.resumes, w.claimedAt, w.obstacle = false, time.Time{}, obstacle{}
		e.timers.Remove(&w.replan)
	}
	if w.seats != nil && len(w.Claims) == 0 && w.Cohort != nil {
		e.claimSeats(w, func(p *model.Pod) *model.Node { return e.cluster.Node(w.seats[p.Key]) })
	}
	w.seats = nil
	if e.takeReplacements(w); !w.mayStep() {
		e.drop(append(slices.Clip(w.Claims), w.Hold(hold.Reservation))...)
	} else if len(w.Claims) > g.Root.Waiting { // pods that it would have grown by are gone
		e.drop(w.Claims[g.Root.Waiting:]...)
	}
	if w.nominated, w.isInDoubt = (nominations{}), w.isInDoubt && len(w.Claims) > 0; w.victims > 0 {
		e.evictions.open[w] = struct{}{}
	}
}

// resume takes up the claims that were made before a restart, from the nodes that a gang's pods are nominated to.
func (e *Engine) resume(w *entry) {
	if e.recallCounted(w.Gang); w.Cohort != nil && e.claimSeats(w, e.storedNominations(w.Gang)) {
		w.victims = 1 // at least
	}
}

// finishPlans has the claims from before a restart that lack room look for the rest of their victims. One that finds none
// stands until all have looked, since it may lack room only because the victims of another on its node still run.
func (e *Engine) finishPlans() {
	if e.pass.number > 1 {
		return
	}
	for _, h := range e.ledger.All() {
		if e.absorb(); h.Kind != hold.Claim || !h.IsKept() || !h.SharesNode() || e.ledger.HasRoom(h) {
			continue
		}
		w := e.byGang[h.Owner.Gang]
		if w.Line == nil {
			continue
		}
		e.ledger.Release(h)
		if b := e.gate(w); (b != nil && !b.Yields) || !e.claimBest(w, true) {
			e.ledger.Keep(h)
		}
	}
}

// claimSeats claims the node that is set aside for each of a gang's pods that could take a step, and reports whether any is.
func (e *Engine) claimSeats(w *entry, nodeOf func(*model.Pod) *model.Node) (hasAny bool) {
	type seating struct {
		step place.Step
		plan place.Plan
	}
	var all []seating
	for step := range place.Steps(w.Gang) {
		plan := seatsFor(step, nodeOf)
		size := len(plan)
		if step.Batch != nil {
			size = 1
		}
		for seats := range slices.Chunk(plan, max(size, 1)) {
			all = append(all, seating{step, seats})
		}
	}
	if len(all) == 0 {
		return false
	}
	if w.Work.InAnyPool {
		defer e.cluster.Confine(w.Gang, all[0].plan[0].Node.Pool)()
	}
	for _, s := range all {
		h := hold.NewClaim(&w.Owner, s.step, s.plan, nil)
		h.HasCost = w.victims > 0
		e.ledger.Keep(h)
	}
	if w.resumes, w.isInDoubt = true, true; !w.admitted {
		e.enrol(w)
	}
	return true
}

func seatsFor(step place.Step, nodeOf func(*model.Pod) *model.Node) (plan place.Plan) {
	for group := range step.Group.All() {
		for _, b := range group.Batches {
			for i := 0; (step.Batch == nil || step.Batch == b) && i < len(b.Pods); i++ {
				if n := nodeOf(b.Pods[i]); n != nil {
					plan = append(plan, place.Move{Batch: b, Node: n, Count: 1})
				}
			}
		}
	}
	return plan
}

// doubt has a gang look at its claims again.
func (e *Engine) doubt(w *entry) {
	if w.isInDoubt = len(w.Claims) > 0; w.isInDoubt {
		e.turns.Call(w.Line)
	}
}

// takeClaim places a gang with the help of the claim that is nearest to coming good.
func (e *Engine) takeClaim(w *entry) (placed bool) {
	if !w.isInDoubt {
		return false
	}
	at := slices.IndexFunc(w.Claims, func(h *hold.Hold) bool { return h.PodsLeft() == 0 })
	h, effort := w.Claims[max(at, 0)], 0
	if at >= 0 {
		effort = len(moreSteps) - 1
	}
	if h.RestsOnVictims && len(h.Victims) > 0 {
		return false
	}
	outcome, _ := e.start(w, []*hold.Hold{h}, effort)
	if outcome != place.Placed && at >= 0 {
		if over := e.ledger.HoldsOver(h); len(over) > 0 { // it comes before those
			outcome, _ = e.start(w, append([]*hold.Hold{h}, over...), effort)
		}
	}
	if outcome != place.Placed {
		return false
	}
	if h.IsKept() {
		e.drop(h)
	}
	return true
}

// noteStep follows a step that a gang has taken. Its growth has no right to the victims of its minimum.
func (e *Engine) noteStep(w *entry) {
	if root := w.Gang.Root; len(w.Claims) > 0 && root.IsFormed() && w.Claims[0].Step == (hold.Step{Group: root.Spec.Name}) {
		e.drop(w.Claims[0])
	}
	if w.chosen > 0 { // it has healed, at least in part
		e.drop(w.Hold(hold.Release))
	}
	w.placedIn, w.HasPlanned, w.obstacle = e.pass.number, false, obstacle{}
	w.inPiecesSince, w.ableSince = time.Time{}, time.Time{}
	if e.wakeUps.changes++; len(w.Claims) == 0 {
		w.claimedAt = time.Time{}
	}
}

// dropUnsound ends those of a gang's claims that will not come good, and reports whether there were any.
// The block is what stops the gang at present, if anything.
func (e *Engine) dropUnsound(w *entry, b *turn.Block) bool {
	if len(w.Claims) == 0 || (!w.isInDoubt && b == nil) {
		return false
	}
	w.isInDoubt = w.isInDoubt && b != nil // a gang that is blocked has yet to try them
	unsound := slices.DeleteFunc(slices.Clone(w.Claims), func(h *hold.Hold) bool {
		return w.shut() == nil && e.isSound(w, h) && (h.PodsLeft() > 0 || b != nil || e.awaitsMore(w, h))
	})
	if len(unsound) > 0 && !e.dropLater(w, unsound[0]) {
		e.planAgain(w, unsound...)
	}
	return len(unsound) > 0
}

// planAgain ends some of a gang's claims. It keeps its place at the front while it looks for others.
func (e *Engine) planAgain(w *entry, claims ...*hold.Hold) {
	e.drop(claims...)
	w.resumes = true
	e.setBack(w, mishap)
}

// dropLater makes a claim sound by ending later ones, and reports whether that can be done. When a victim is spared, all
// claims on its node or quota fall short, and whichever is the first to see that must not pay for it.
func (e *Engine) dropLater(w *entry, h *hold.Hold) bool {
	if w.shut() != nil || e.isSound(w, h) {
		return false
	}
	later, putBack := e.ledger.LiftLater(h, e.overdrawnBy(w, h), func(o *hold.Owner) *hold.Bid { return new(e.bid(e.byGang[o.Gang], &o.Work)) })
	helps := len(later) > 0 && e.isSound(w, h)
	if putBack(); !helps {
		return false
	}
	for i := 0; i < len(later) && !e.isSound(w, h); i++ {
		e.planAgain(e.byGang[later[i].Owner.Gang], later[i])
	}
	e.doubt(w)
	e.touch(w)
	return true
}

// isSound reports whether a claim will have its room and quota once the pods that are leaving have gone.
func (e *Engine) isSound(w *entry, h *hold.Hold) bool {
	return e.awaitsDevices(h) || (e.ledger.HasRoom(h) && !w.Work.Need.Exceeds(h.Need) && len(e.overdrawnBy(w, h)) == 0)
}

// awaitsMore reports whether a claim whose victims are gone still waits for their devices, for quota, or for its own pods.
func (e *Engine) awaitsMore(w *entry, h *hold.Hold) bool {
	return w.Gang.AwaitsReplacements() || e.awaitsDevices(h) || slices.ContainsFunc(e.boundsOf(w, &w.Work, true), func(b share.Bound) bool {
		return b.Kind.GrowsByEviction() && h.Need.Of(b.Resource) > max(b.Left(), 0)
	})
}

func (e *Engine) awaitsDevices(h *hold.Hold) bool {
	return slices.ContainsFunc(h.Seats, func(s hold.Seat) bool { return e.devices.IsReleasing(s.Node.Name) })
}

// overdrawnBy returns the bounds that would leave too little for a claim, even once the pods that are leaving have gone.
func (e *Engine) overdrawnBy(w *entry, h *hold.Hold) []share.Bound {
	if w.Gang.IsExempt() {
		return nil
	}
	own := share.Account{Held: w.Kept.Held, Claimed: h.Need}
	return slices.DeleteFunc(e.tree.AppendBounds(nil, &w.charge, &own, share.ToClaims), func(b share.Bound) bool {
		relief := share.NewRelief(b, w.Work.Queue)
		return h.Need.Of(b.Resource) <= max(relief.Left(), 0)
	})
}

// A gang that keeps losing room while nothing else happens stops looking for victims, so that passes end. One that is displaced
// gives up before the gang that displaces it does, since its victims would go in vain.
const mostSetbacks, displacement, mishap = 12, 4, 1

// era changes with every event, and with each full retry.
func (e *Engine) era() uint64 { return e.cluster.Events() + e.wakeUps.retriedIn }

func (e *Engine) setBack(w *entry, weight int) {
	if w.setbackIn != e.era() {
		w.setbackIn, w.setbacks = e.era(), 0
	}
	w.setbacks += weight
	w.HasPlanned = false
	e.touch(w)
}
