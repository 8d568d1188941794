package engine

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"time"

	"berth.dev/berth/internal/engine/evict"
	"berth.dev/berth/internal/engine/hold"
	"berth.dev/berth/internal/engine/place"
	"berth.dev/berth/internal/engine/share"
	"berth.dev/berth/internal/engine/turn"
	"berth.dev/berth/internal/model"
)

// moreSteps is what a search is allowed beyond the usual, after so many in a row have run out.
var moreSteps = [...]int{0, 250_000, 1_000_000, 4_000_000}

// serve gives a line its turn. Its first gang is admitted, takes a step, claims room for one, or waits.
func (e *Engine) serve(l *turn.Line) {
	w := e.firstOf(l)
	b := e.gate(w)
	switch {
	case b == nil && l.Stage == turn.Admitting:
		e.admit(w)
		e.touch(w)
		return
	case b == nil:
		var isOver bool
		if isOver, b = e.findRoom(w); isOver {
			return
		}
	}
	if e.dropUnsound(w, b) || ((b == nil || b.Yields) && e.makeRoom(w)) {
		return
	}
	if e.turns.Wait(l, b); b != nil {
		e.hasCome(w, b.Until)
	}
	if e.reserveAwaited(w) {
		return
	}
	e.callSeniors(w)
	if b == nil || (b.Under == e.tree.Root && l.Stage != turn.Admitting) { // more will free up
		e.reserve(w)
	} else {
		e.drop(w.Hold(hold.Reservation))
	}
}

// findRoom looks for room that needs no new eviction: held for the gang, free, or reserved and yielding to it.
// It reports whether that has ended the turn, or else the bound that was in the way, if any.
func (e *Engine) findRoom(w *entry) (isOver bool, _ *turn.Block) {
	c := w.Cohort
	if w.Gang.AwaitsReplacements() {
		e.planForReplacements(w)
		return false, nil
	}
	if e.isCountedOn(w) {
		return false, nil
	}
	if e.takeLatePodsRoom(w) || e.takeClaim(w) {
		return true, nil
	}
	if c.Room == turn.Untried {
		outcome, b := e.start(w, nil, c.Effort)
		if outcome == place.Placed || b != nil {
			return b == nil, b
		}
		if gaveUp := outcome == place.OutOfSteps; gaveUp != c.GaveUp {
			c.GaveUp = gaveUp
			e.teller.Soon(e.pass.now)
		}
		if c.GaveUp && e.tryHarder(w) {
			return true, nil
		}
		e.park(c)
	}
	if c.Room != turn.OnlyReserved || len(w.Claims) > 0 {
		return false, nil
	}
	briefest := w.Line.Briefest()
	return e.borrowReserved(w) || (briefest != nil && briefest != &w.Waiter && e.borrowReserved(e.byGang[briefest.Gang])), nil
}

// tryHarder puts off a turn whose search ran out of steps, to go on with more. It reports false if there are no more.
func (e *Engine) tryHarder(w *entry) bool {
	if w.Cohort.Effort == len(moreSteps)-1 {
		return false
	}
	w.Cohort.Effort++
	e.turns.Defer(w.Line)
	return true
}

// park notes that a cohort has no free room.
func (e *Engine) park(c *turn.Cohort) {
	room := turn.NoRoom
	if e.hasSlotsWithout(c.Sample().Gang, e.ledger.Lendable()) {
		room = turn.OnlyReserved
	}
	e.turns.SetRoom(c, room)
	var owing []*entry
	if len(e.owing) < c.Len() { // it goes through the shorter list
		owing = slices.Collect(maps.Keys(e.owing))
	} else {
		for member := range c.Members() {
			owing = append(owing, e.byGang[member.Gang])
		}
	}
	owing = slices.DeleteFunc(owing, func(w *entry) bool {
		_, owes := e.owing[w]
		return !owes || w.Cohort != c
	})
	e.touchAll(owing)
}

func (e *Engine) hasSlotsWithout(g *model.Gang, holds []*hold.Hold) bool {
	defer e.cluster.Undo(e.cluster.Mark())
	return e.liftIdle(holds) && e.placer.HasSlotsFor(g)
}

// liftIdle lifts those of some holds that keep room empty, and reports whether there are any.
func (e *Engine) liftIdle(holds []*hold.Hold) (hasAny bool) {
	for _, h := range holds {
		if h.IsIdle() {
			e.ledger.Lift(h)
			hasAny = true
		}
	}
	return hasAny
}

// choices confines a gang to each pool that it may use in turn, first those where it would be promised and then those
// that it prefers, and yields its next step there. With no Pools there is one choice.
func (e *Engine) choices(w *entry) iter.Seq[*share.Work] {
	return func(yield func(*share.Work) bool) {
		if !w.Work.InAnyPool {
			yield(&w.Work)
			return
		}
		pools, works, dislikes := e.cluster.PoolsFor(w.Gang), map[*model.Pool]*share.Work{}, map[*model.Pool]int{}
		for _, pool := range pools {
			undo := e.cluster.Confine(w.Gang, pool)
			works[pool], dislikes[pool] = w.workOf(place.LeastStep(w.Gang)), e.cluster.LeastDislike(w.Gang, pool)
			undo()
		}
		fit := func(pool *model.Pool) share.Fit { return w.Work.Queue.FitOf(works[pool], share.Holding) }
		slices.SortStableFunc(pools, func(a, b *model.Pool) int { return cmp.Or(cmp.Compare(fit(a), fit(b)), dislikes[a]-dislikes[b]) })
		for _, pool := range pools {
			undo := e.cluster.Confine(w.Gang, pool)
			e.placer.Reconsider()
			goesOn := yield(works[pool])
			if undo(); !goesOn {
				return
			}
		}
	}
}

func (w *entry) workOf(need model.Vector) *share.Work {
	q := w.Work.Queue
	return &share.Work{Queue: q, Priority: w.Work.Priority, Need: need, Leads: q.AppendLeads(nil, w.Gang.Used, need)}
}

// start places a gang's next step, with the room of some holds. If only a bound is in the way, it returns that as a block.
func (e *Engine) start(w *entry, holds []*hold.Hold, effort int) (outcome place.Outcome, b *turn.Block) {
	e.cluster.LiftLeaving(false)
	takesClaim := len(holds) > 0 && holds[0].Kind == hold.Claim
	for work := range e.choices(w) {
		bounds, mark, spent := e.boundsOf(w, work, false), e.cluster.Mark(), e.budget.Spent()
		if takesClaim {
			bounds = append(e.boundsOf(w, work, true), covering(bounds, holds[0])...)
		}
		if e.ledger.Lift(holds...); len(holds) > 0 {
			e.placer.Reconsider()
		}
		left := allowances(bounds)
		e.allow(w.Gang, effort)
		result := e.placer.Next(w.Gang, left)
		if e.cluster.Undo(mark); result.Outcome == place.Placed {
			if e.budget.Spent()-spent < e.placer.StepsFor(w.Gang) {
				w.Cohort.Effort = 0
			}
			if e.bind(w, result.Plan); len(holds) == 0 {
				e.growOn(w, result.Plan, left)
			}
			return place.Placed, nil
		}
		if outcome = max(outcome, result.Outcome); result.Outcome == place.OverAllowance && b == nil {
			b = e.blockAt(w, bounds[result.Exceeded], result.Wanted)
			b.AnyRoom, b.IsBarrier = true, false
		}
	}
	return outcome, b
}

// growOn lets a growing gang take step after step while no other has a turn coming, which spares refiling it for each.
func (e *Engine) growOn(w *entry, last place.Plan, left []place.Allowance) {
	limit := e.budget.Spent() + passSteps
	for w.Rank.Stage == turn.Growing && !w.HasHolds() && e.turns.IsAlone(w.Line) && e.budget.Spent() < limit {
		for i := range left {
			left[i].Left -= last.Need().Of(left[i].Resource)
		}
		if w.Work.InAnyPool {
			return
		}
		e.allow(w.Gang, 0)
		result := e.placer.Next(w.Gang, left)
		if last = result.Plan; result.Outcome != place.Placed {
			return
		}
		e.bind(w, last)
	}
}

// allow gives the searches that follow the steps for one gang.
func (e *Engine) allow(g *model.Gang, effort int) {
	e.budget.Allow(e.placer.StepsFor(g) + moreSteps[effort])
}

// bid returns a gang's wish for held room for some work.
func (e *Engine) bid(w *entry, work *share.Work) hold.Bid {
	claimant := evict.NewClaimant(w.Gang, work, w.Rank.Stage == turn.Growing, w.WasEvicted)
	wasRefused := w.wasRefused && slices.ContainsFunc(w.Gang.Pods, (*model.Pod).AwaitsRetry)
	return hold.Bid{Owner: &w.Owner, Claimant: claimant, End: e.sureEnd(w.Gang), WasRefused: wasRefused}
}

// sureEnd returns when a gang will be gone if it starts now and nothing that is known delays that, or zero.
func (e *Engine) sureEnd(g *model.Gang) time.Time {
	if end, ends := g.End(e.pass.now); ends && end.After(e.pass.now) && e.filter.IsEvictableAfter(g, g.MaxRuntime) {
		return end
	}
	return time.Time{}
}

// bind puts a plan's pods on their nodes. They are bound when the pass commits, unless a stronger gang displaces them.
func (e *Engine) bind(w *entry, plan place.Plan) {
	g, p := w.Gang, &e.pass
	e.drop(w.Hold(hold.Reservation))
	p.steps++
	step := Binding{Gang: g.Key, starts: g.Root.Placed == 0, isJustInTime: e.promiseEnd(w, plan)}
	if plan = e.keepLatePodsRoom(w, plan); g.Root.IsFormed() {
		step.Surplus = p.steps
	}
	isShared := step.Surplus == 0 && (g.Root.Placed > 0 || len(plan) > 1 || plan[0].Count > 1 || g.IsIncomplete())
	step.NeedsTrial = w.wasRefused && (len(plan) > 1 || plan[0].Count > 1)
	e.placer.Arrange(plan)
	for _, move := range plan {
		for i := range move.Count {
			pod, writes := e.cluster.Assume(move.Batch, move.Node, p.now, move.CardsOf(i)...)
			step.Pod, step.UID, step.Node, step.Prepare, step.Share = pod.Key, pod.UID, move.Node.Name, writes, pod.Share()
			step.IsVital = !g.Key.Lone && !g.IsLoose() && (isShared || pod.IsHub)
			if len(p.placed) == cap(p.placed) { // to grow by a quarter, as append does, would be most of a burst's garbage
				p.placed = slices.Grow(p.placed, len(p.placed))
			}
			p.placed = append(p.placed, step)
		}
	}
	e.noteStep(w)
	e.touch(w)
}
