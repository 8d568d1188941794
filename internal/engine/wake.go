package engine

import (
	"iter"
	"maps"
	"slices"
	"time"

	"berth.dev/berth/internal/config"
	"berth.dev/berth/internal/engine/hold"
	"berth.dev/berth/internal/engine/place"
	"berth.dev/berth/internal/engine/share"
	"berth.dev/berth/internal/engine/timer"
	"berth.dev/berth/internal/engine/turn"
	"berth.dev/berth/internal/model"
)

const (
	// retryPeriod is how long after a change every waiting gang is tried again, in case a wake-up was missed.
	retryPeriod = time.Minute
	// sweepSteps is what a sweep costs for each line.
	sweepSteps = 20
)

// wakeUps is what it takes to give a turn only to those that a change could help.
type wakeUps struct {
	// changes counts those that could alter a plan, and swept is its value at the last sweep.
	changes, swept uint64
	// sweeps paces the plans that find nothing, and hard the searches that have run out of steps before.
	sweeps, hard timer.Pacer
	retry, stuck timer.Timer
	retriedIn    uint64
	// capacity is the cluster's, when minResources were last held against it.
	capacity       model.Vector
	isReconfigured bool
}

// absorb takes in what has changed in the model and in the entries, and calls whoever that could help.
func (e *Engine) absorb() {
	for isFirst := true; isFirst || len(e.touched) > 0 || !e.cluster.IsSettled(); isFirst = false {
		changes := e.cluster.Settle()
		if changes.Queues {
			e.tree.Rebuild()
			e.turns.FollowTree()
		}
		e.refreshShares()
		if changes.Layout || changes.Peers || len(changes.Freed) > 0 {
			e.placer.Reconsider()
			e.retrySoon()
		}
		e.followWindows(&changes)
		e.followGangs(changes)
		e.setNodesAside()
		e.followNodes(changes)
		e.followHolds(changes)
		e.refreshShares()
		if changes.Queues || changes.Quotas || changes.Sizes {
			e.reviewAll()
		}
		e.callReservers()
		e.review(e.turns.TakeUnblocked())
	}
	e.callReservers()
}

func (e *Engine) refreshShares() {
	for _, u := range e.tree.RefreshUsers(e.pass.now) {
		e.turns.FollowUser(u)
	}
	for _, q := range e.tree.Refresh() {
		e.turns.NoteChanged(q)
		e.turns.NoteReordered(q)
		e.teller.Soon(e.pass.now)
		e.wakeUps.changes++
	}
}

func (e *Engine) followGangs(changes model.Changes) {
	var all []*entry
	if changes.Queues {
		all = slices.Collect(maps.Values(e.byGang))
	}
	for _, g := range changes.Gangs {
		w := e.entryOf(g)
		w.shape, w.chosen = hardestShape(g), g.Chosen()
		e.touch(w)
	}
	e.touchAll(all)
	for i := 0; i < len(e.touched); i++ { //nolint:intrange // the list grows
		w := e.touched[i]
		e.refile(w)
		w.isTouched = false
	}
	clear(e.touched)
	e.touched = e.touched[:0]
	for _, g := range changes.Gangs {
		if w := e.byGang[g]; w != nil && w.Cohort != nil && g.Root.Placed > 0 && place.HasRequirement(g.Root) {
			e.reassess(slices.Values([]*turn.Cohort{w.Cohort})) // its placed pods may now tie it to another domain
			e.wake(w.Cohort)
		}
	}
}

func (e *Engine) followNodes(changes model.Changes) {
	if changes.Layout || changes.Sizes {
		e.reassess(e.turns.Cohorts())
		var stale []*entry
		for l := range e.turns.Lines() {
			for _, w := range l.All() {
				if l.Stage != turn.Growing && !w.Work.InAnyPool { // only those have ranks or choices that follow the nodes
					break
				}
				stale = append(stale, e.byGang[w.Gang])
			}
		}
		e.touchAll(stale)
	} else if len(changes.Ceilings) > 0 {
		e.reassess(slices.Values(slices.DeleteFunc(slices.Collect(e.turns.Cohorts()), func(c *turn.Cohort) bool {
			return !isAffected(c, e.cluster.Bare(), changes.Ceilings)
		})))
	}
	e.followCapacity()
	if changes.Layout || changes.Peers || len(changes.Freed) > 0 {
		e.wakeForRoom(changes)
		e.wakeSpares()
	}
}

// followCapacity touches the gangs whose minResources have come to be more than the cluster has, or no longer are.
func (e *Engine) followCapacity() {
	if e.wakeUps.capacity.Equal(e.cluster.Capacity()) {
		return
	}
	e.wakeUps.capacity = slices.Clone(e.cluster.Capacity())
	e.turns.NoteReleased(e.tree.Root)
	var changed []*entry
	for _, alike := range e.declaring {
		for w := range alike {
			if w.isVast == e.isVast(w) {
				break
			}
			changed = append(changed, w)
		}
	}
	e.touchAll(changed)
}

func (e *Engine) isHopeless(c *turn.Cohort) bool {
	w := e.byGang[c.Sample().Gang]
	if !w.Work.InAnyPool {
		e.allow(w.Gang, 0)
		return !e.barePlacer.MayFit(w.Gang)
	}
	return !slices.ContainsFunc(e.cluster.PoolsFor(w.Gang), func(pool *model.Pool) bool {
		defer e.cluster.Confine(w.Gang, pool)()
		e.allow(w.Gang, 0)
		return e.barePlacer.MayFit(w.Gang)
	})
}

// reassess asks again whether some cohorts could start on the empty cluster.
func (e *Engine) reassess(cohorts iter.Seq[*turn.Cohort]) {
	var changed []*entry
	for c := range cohorts {
		if c.IsHopeless != e.isHopeless(c) {
			e.turns.SetHopeless(c, !c.IsHopeless)
			for w := range c.Members() {
				changed = append(changed, e.byGang[w.Gang])
			}
		}
	}
	e.touchAll(changed)
}

// isAffected reports whether a change to what some nodes can hold at the most could alter a cohort's hopes.
func isAffected(c *turn.Cohort, bare model.View, nodes []*model.Node) bool {
	return slices.ContainsFunc(c.Shapes, func(shape *model.Shape) bool {
		if c.IsHopeless {
			return hasSlotOn(bare, shape, nodes)
		}
		return slices.ContainsFunc(nodes, func(n *model.Node) bool { return n.Spec != nil && bare.Admits(shape, n) })
	})
}

func hasSlotOn(view model.View, shape *model.Shape, nodes []*model.Node) bool {
	return slices.ContainsFunc(nodes, func(n *model.Node) bool { return n.Spec != nil && view.Slots(shape, n) > 0 })
}

// wakeForRoom wakes the cohorts for which a node that changed has a slot, be it a reserved one.
func (e *Engine) wakeForRoom(changes model.Changes) {
	e.cluster.LiftLeaving(false)
	mark := e.cluster.Mark()
	e.liftIdle(e.ledger.Lendable())
	woken := slices.DeleteFunc(e.turns.Parked(func(shape *model.Shape) bool {
		// A pod that seeks a sibling has no slot until that is placed, so for it any room counts.
		return changes.Layout || (shape.HasTerms() && (changes.Peers || len(shape.Seeks) > 0)) || hasSlotOn(e.cluster.Present(), shape, changes.Freed)
	}), func(c *turn.Cohort) bool { return !c.GaveUp && !e.placer.HasSlotsFor(c.Sample().Gang) })
	e.cluster.Undo(mark)
	for _, c := range woken {
		e.wake(c)
	}
	for _, r := range e.ledger.Reservations() {
		w := e.byGang[r.Owner.Gang]
		if mayImprove := e.mayImprove(r, changes); w.reservedIn == e.pass.number {
			w.isStale = w.isStale || mayImprove
		} else if mayImprove || w.wantsOthersRoom() {
			e.replanSoon(r)
		}
	}
}

// mayImprove reports whether a change could bring a reservation's room sooner.
func (e *Engine) mayImprove(r *hold.Hold, changes model.Changes) bool {
	return changes.Layout || slices.ContainsFunc(changes.Freed, r.MayWaitLessOn) || slices.ContainsFunc(r.Owner.Cohort.Shapes, func(shape *model.Shape) bool {
		return shape.HasTerms() || slices.ContainsFunc(changes.Freed, func(n *model.Node) bool { return e.placer.OpensInTime(shape, n) })
	})
}

func (e *Engine) wake(c *turn.Cohort) {
	if !c.IsHopeless {
		e.placer.Reconsider()
		e.turns.SetRoom(c, turn.Untried)
	}
}

// followHolds passes on the changes that bear on holds, made or yet to be made.
func (e *Engine) followHolds(changes model.Changes) {
	for _, key := range changes.Nominees {
		e.drop(e.ledger.NominationOf(key))
		if p, n := e.cluster.Nominee(key); n != nil {
			e.ledger.Keep(hold.NewNomination(p, n))
		}
	}
	for _, p := range changes.Deleting {
		if p.IsLeaving() {
			e.timers.Start(&e.wakeUps.stuck, p.EndsBy().Add(e.config.Eviction.StuckAfter))
		}
	}
	isWide := changes.Layout || changes.Sizes || changes.Queues
	if isWide || e.mayMoveEnds(changes) {
		for _, r := range e.ledger.Reservations() {
			e.byGang[r.Owner.Gang].isStale = true
		}
	}
	if isWide || changes.Peers {
		for _, h := range e.ledger.All() {
			if h.Kind == hold.Reservation && changes.Queues { // its queue may no longer let it start
				e.replanSoon(h)
			} else if h.Kind == hold.Claim && (isWide || (h.HasTerms() && h.PodsLeft() == 0)) { // its last victim may have left another node
				e.doubt(e.byGang[h.Owner.Gang])
			}
		}
	}
	for _, n := range changes.Freed {
		for g := range n.Claimants() {
			e.doubt(e.byGang[g])
		}
	}
	if changes.Protections || changes.Queues || changes.Layout {
		maps.Copy(e.windows.due, e.windows.blocked)
	}
	if changes.Protections || changes.Queues || changes.Layout || changes.Peers || len(changes.Freed) > 0 {
		e.wakeUps.changes++
	}
}

// mayMoveEnds reports whether any running pod may now end at another time.
func (e *Engine) mayMoveEnds(changes model.Changes) bool {
	return e.cluster.HasLeaving() || (changes.Protections && slices.ContainsFunc(changes.Gangs, (*model.Gang).IsRunning))
}

// giveUpOnStuckPods stops counting on the room of pods that are still there well after their grace periods.
func (e *Engine) giveUpOnStuckPods() {
	for _, p := range slices.Collect(e.cluster.Leaving()) {
		if at := p.EndsBy().Add(e.config.Eviction.StuckAfter); p.Deleting && at.After(e.pass.now) {
			e.timers.Start(&e.wakeUps.stuck, at)
		} else if p.Deleting {
			e.cluster.GiveUpOn(p)
		}
	}
}

// review looks again at some lines that are blocked. Each gets a turn only if it may pass. It goes by rank, since one
// that waits for quota may bar those behind it.
func (e *Engine) review(lines []*turn.Line) {
	slices.SortFunc(lines, func(a, b *turn.Line) int { return a.First().Rank.Admitted().Compare(b.First().Rank.Admitted()) })
	for _, l := range lines {
		w := e.firstOf(l)
		b := e.gate(w)
		if e.turns.Reblock(l, b); b == nil {
			e.doubt(w)
		} else {
			e.hasCome(w, b.Until)
		}
		e.teller.Soon(e.pass.now)
	}
}

func (e *Engine) reviewAll() {
	var blocked []*turn.Line
	for l := range e.turns.Lines() {
		if l.CannotReserve {
			l.CannotReserve = false
			e.turns.NoteReordered(l.Queue)
		}
		if l.Block != nil {
			blocked = append(blocked, l)
		}
	}
	e.review(blocked)
}

// sweep calls the lines that might now find victims, if that is not too often. It reports whether it called any.
func (e *Engine) sweep() (called bool) {
	ws := &e.wakeUps
	if ws.swept == ws.changes || e.turns.IsEmpty() || !ws.sweeps.Allows(e.timers, e.pass.now) {
		return false
	}
	ws.swept = ws.changes
	for l := range e.turns.Lines() {
		if l.Stage != turn.Admitting {
			ws.sweeps.Spend(sweepSteps, e.pass.now)
			called = (e.firstOf(l).plannedAt != ws.changes && e.callToPlan(l)) || called
		}
	}
	return called
}

// callToPlan lets a line look for victims, if it could have any. The line may be nil.
func (e *Engine) callToPlan(l *turn.Line) bool {
	if l == nil || l.Stage == turn.Admitting {
		return false
	}
	w := e.firstOf(l)
	switch {
	case len(w.Claims) > 0 && l.Block != nil: // the quota that it waits for may no longer be coming
	case len(w.Claims) > 0 && !w.Gang.Root.IsFormed():
		return e.callToStart(w)
	case len(w.Claims) > 0 && len(w.Claims) >= w.Gang.Root.Waiting:
		return false
	case (l.Block != nil && !l.Block.Yields) || !e.mayMakeRoom(w):
		before := w.obstacle
		w.obstacle = obstacle{}
		e.tellObstacle(w, before)
		return false
	}
	w.HasPlanned = false
	e.turns.Call(l)
	return true
}

// callToStart calls a claimant that may not have to wait for its victims, with what it holds and what is free elsewhere.
func (e *Engine) callToStart(w *entry) (isCalled bool) {
	if w.plannedAt = e.wakeUps.changes; w.Gang.Root.Waiting == 1 || !w.Claims[0].IsIdle() {
		return false
	}
	e.cluster.LiftLeaving(false)
	if isCalled = e.hasSlotsWithout(w.Gang, w.Claims); isCalled {
		e.doubt(w)
	}
	return isCalled
}

func (e *Engine) retrySoon() {
	if !e.turns.IsEmpty() && e.wakeUps.retriedIn != e.pass.number {
		e.timers.Start(&e.wakeUps.retry, e.pass.now.Add(retryPeriod))
	}
}

// retryAll tries everything again, in case a wake-up was missed.
func (e *Engine) retryAll() {
	e.wakeUps.retriedIn = e.pass.number
	e.reassess(e.turns.Cohorts())
	for c := range e.turns.Cohorts() {
		e.wake(c)
	}
	e.followHolds(model.Changes{Layout: true})
	e.reviewAll()
}

// followSettings starts afresh with whatever rests on the settings, if they have changed.
func (e *Engine) followSettings() {
	if e.wakeUps.isReconfigured {
		e.wakeUps.isReconfigured = false
		e.drop(e.ledger.Reservations()...)
		e.touchAll(slices.Collect(maps.Values(e.byGang)))
		e.absorb()
		e.retryAll()
	}
}

// callReservers gives a turn to the lines that have become the next to reserve in their queues.
func (e *Engine) callReservers() {
	call := func(q *share.Queue) bool {
		l := e.nextToReserve(q)
		e.turns.Call(l)
		return l != nil
	}
	e.turns.TakeReordered(func(q *share.Queue) {
		if e.config.Reservations.Policy == config.Strict {
			e.turns.NoteChanged(q)
		}
		if _, waits := e.slots.waiting[q]; !waits {
			call(q)
		}
	})
	for len(e.slots.line) > 0 && len(e.ledger.Reservations()) < e.config.Reservations.Total && !call(e.slots.line[0]) {
		e.slots.advance()
	}
}
