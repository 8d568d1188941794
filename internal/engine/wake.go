package engine

import (
	"iter"
	"maps"
	"slices"

	"berth.dev/berth/internal/engine/place"
	"berth.dev/berth/internal/engine/share"
	"berth.dev/berth/internal/model"
)

// absorb takes in what has changed, and puts on the agenda whatever that could help.
func (e *Engine) absorb() {
	changes, isFirst := e.cluster.Settle(), len(e.entries) == 0
	if changes.Queues {
		e.tree.Rebuild()
		e.agenda.regrow()
	}
	e.refreshShares()
	if changes.Layout || changes.Peers || len(changes.Freed) > 0 {
		e.placer.Reconsider()
		e.retrySoon()
	}
	for _, g := range changes.Gangs {
		e.refile(g)
		if w := e.entries[g]; w != nil && w.cohort != nil && g.Root.Placed > 0 && place.HasRequirement(g.Root) {
			e.reassess(slices.Values([]*cohort{w.cohort})) // its placed pods may now tie it to another domain
			e.wakeCohort(w.cohort)
		}
	}
	if changes.Queues && !isFirst {
		e.refileAll()
		for _, r := range e.reservations { // its queue may no longer let it start
			e.replanSoon(r)
		}
	}
	if changes.Layout || changes.Sizes {
		e.reassessHopes()
	} else if len(changes.Ceilings) > 0 {
		cohorts := slices.Collect(maps.Values(e.cohorts))
		e.reassess(slices.Values(slices.DeleteFunc(cohorts, func(c *cohort) bool { return !c.isAffectedBy(e.cluster.Bare(), changes.Ceilings) })))
	}
	e.reassessMinimums()
	e.wakeForRoom(changes)
	e.followEvictions(changes)
	e.refreshShares()
	e.callReservers()
	if changes.Queues || changes.Quotas || changes.Sizes {
		e.reviewAll()
	}
	e.reviewReleased()
}

func (e *Engine) refreshShares() {
	for _, q := range e.tree.Refresh() {
		e.stirred[q], e.reordered[q] = struct{}{}, struct{}{}
		if len(e.holders) > 0 { // a hold may have become another queue's to reclaim
			e.released[q] = struct{}{}
		}
		e.sweeps.stirs++
	}
}

func (e *Engine) refileAll() { e.refileByName(slices.Collect(maps.Keys(e.entries))) }

// refileByName refiles some gangs, in an order that does not depend on a map's.
func (e *Engine) refileByName(gangs []*model.Gang) {
	slices.SortFunc(gangs, (*model.Gang).Compare)
	for _, g := range gangs {
		e.refile(g)
	}
}

// reassessHopes asks again which gangs could start on the empty cluster.
func (e *Engine) reassessHopes() {
	e.reassess(maps.Values(e.cohorts))
	var growers []*model.Gang // whose ranks are parts of the cluster
	for _, l := range e.lines {
		for i := 0; l.stage == growing && i < l.gangs.Len(); i++ {
			growers = append(growers, l.gangs.All()[i].gang)
		}
	}
	e.refileByName(growers)
}

func (e *Engine) reassess(cohorts iter.Seq[*cohort]) {
	changed := set[*entry]{}
	for c := range cohorts {
		if e.allow(c.sample()); c.hopeless == e.barePlacer.MayFit(c.sample()) {
			if c.hopeless = !c.hopeless; c.hopeless {
				e.setRoom(c, noRoom)
			} else {
				e.setRoom(c, untried)
			}
			maps.Copy(changed, c.members)
		}
	}
	for _, w := range sortedByRank(changed) {
		e.refile(w.gang)
	}
}

// isAffectedBy reports whether a change to what some nodes can hold at the most could alter a cohort's hopes.
func (c *cohort) isAffectedBy(bare model.View, nodes []*model.Node) bool {
	return slices.ContainsFunc(c.shapes, func(shape *model.Shape) bool {
		if c.hopeless {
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
	if !changes.Layout && !changes.Peers && len(changes.Freed) == 0 {
		return
	}
	var woken []*cohort
	mark := e.cluster.Mark()
	e.lift(e.reservations)
	for shape, cohorts := range e.parked {
		// A pod that seeks a sibling has no slot until that is placed, so for it any room counts.
		if changes.Layout || (shape.HasTerms() && (changes.Peers || len(shape.Seeks) > 0)) || hasSlotOn(e.cluster.Present(), shape, changes.Freed) {
			for c := range cohorts {
				if !c.hopeless && (c.outcome != place.NoRoom || e.placer.HasSlotsFor(c.sample())) {
					woken = append(woken, c)
				}
			}
		}
	}
	e.cluster.Undo(mark)
	for _, c := range woken {
		e.wakeCohort(c)
	}
	for _, r := range e.reservations {
		if r.plannedIn != e.pass {
			e.replanSoon(r)
		}
	}
}

func (e *Engine) wakeCohort(c *cohort) {
	switch {
	case c.restsUntil.After(e.now):
		e.timers.setUnlessSooner(&c.rest, c.restsUntil)
	case !c.hopeless:
		e.placer.Reconsider()
		e.setRoom(c, untried)
	}
}

// followEvictions passes on the changes that bear on claims, made or yet to be made.
func (e *Engine) followEvictions(changes model.Changes) {
	e.watchDeletions(changes.Deleting)
	if changes.Layout || changes.Sizes {
		e.callClaimants(func(*claim) bool { return true })
	} else if changes.Peers { // its last victim may have left another node than those that it holds
		e.callClaimants(func(c *claim) bool { return c.hasTerms() && c.podsLeft() == 0 })
	}
	for _, n := range changes.Freed {
		for g := range n.Claimants() {
			e.call(e.entries[g].line)
		}
	}
	if changes.Protections || changes.Queues || changes.Layout || changes.Peers || len(changes.Freed) > 0 {
		e.sweeps.stirs++
		e.advanceAll()
	}
}

func (e *Engine) callClaimants(isDue func(*claim) bool) {
	for _, l := range e.lines {
		if l.alone != nil && slices.ContainsFunc(l.alone.claims, isDue) {
			e.call(l)
		}
	}
}

// reviewReleased looks again at the lines that are blocked at or above the queues that have given up room,
// and at those of the queues that were stirred.
func (e *Engine) reviewReleased() {
	var lines []*line
	seen := set[*share.Queue]{}
	for q := range e.released {
		for ; q != nil && len(e.blocked) > 0; q = q.Parent {
			if _, done := seen[q]; !done {
				seen[q], lines = struct{}{}, slices.AppendSeq(lines, maps.Keys(e.blocked[q]))
			}
		}
	}
	for q := range e.stirred {
		if d := e.desks[q]; d != nil {
			for l := range d.blocked {
				if _, done := seen[e.watchedBy(l.block)]; !done {
					lines = append(lines, l)
				}
			}
		}
	}
	clear(e.released)
	clear(e.stirred)
	for _, l := range lines {
		e.review(l)
	}
	if len(lines) > 0 {
		e.rewordSoon()
	}
}

func (e *Engine) reviewAll() {
	for _, l := range e.lines {
		if l.cannotReserve {
			l.cannotReserve, e.reordered[l.queue] = false, struct{}{}
		}
		if l.block != nil {
			e.review(l)
		}
	}
	e.callReservers()
}

func (e *Engine) retrySoon() {
	if len(e.cohorts)+len(e.lines) > 0 && e.retriedIn != e.pass {
		e.timers.setUnlessSooner(&e.retry, e.now.Add(retryPeriod))
	}
}

// retryAll tries everything again, in case a wake-up was missed.
func (e *Engine) retryAll() {
	e.retriedIn = e.pass
	e.reassess(maps.Values(e.cohorts))
	for _, c := range e.cohorts {
		e.wakeCohort(c)
	}
	e.callClaimants(func(*claim) bool { return true })
	e.sweeps.stirs++
	e.reviewAll()
}

// sortedByRank lists some gangs from the last in rank to the first.
func sortedByRank(entries set[*entry]) []*entry {
	return slices.SortedFunc(maps.Keys(entries), func(a, b *entry) int { return b.rank.compare(&a.rank) })
}
