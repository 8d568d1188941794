package engine

import (
	"cmp"
	"slices"

	"berth.dev/berth/internal/config"
	"berth.dev/berth/internal/engine/place"
	"berth.dev/berth/internal/engine/share"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
	"berth.dev/berth/plugin"
)

// gate returns what keeps a line's first gang from its next step, other than room, or nil.
func (e *Engine) gate(l *line) *block {
	w := l.first()
	if w.gang.IsExempt() {
		return nil
	}
	if b := cmp.Or(w.shut(), e.coreBlock(w), e.stagedBlock(w)); b != nil {
		return b
	}
	if l.stage == admitting {
		return e.vote(l)
	}
	if e.config.Reservations.Policy == config.Strict && l.stage != required && l.desk.starting.Len() > 0 && l.desk.starting.First().line != l {
		return &block{why: reason.InLine{Queue: l.queue.Spec.Name}, under: l.queue}
	}
	for _, b := range e.boundsOf(w) {
		// Where the nodes are short of it anyway, that is the better reason.
		if need := w.need.Of(b.Resource); need > max(b.Left, 0) && (b.IsLimit() || need <= e.tree.Free(b.Resource)) {
			return e.blockAt(b, need)
		}
	}
	return nil
}

func (w *entry) shut() *block {
	if q := w.charge.Queue.Shut(w.shutBy()...); q != nil {
		return &block{why: reason.QueueClosed{Queue: q.Spec.Name, State: string(q.Spec.State)}}
	}
	return nil
}

func (e *Engine) blockAt(b share.Bound, wanted int64) *block {
	return &block{why: e.tree.Explain(b, wanted), under: b.Queue, lacks: b.Resource, yields: true}
}

func (e *Engine) vote(l *line) *block {
	w := l.first()
	if ballot := e.committee.Vote(e.request(w), e.now); ballot.Vote == plugin.Reject {
		return &block{why: ballot.Why, under: cmp.Or(ballot.Blocker, e.tree.Root), lacks: ballot.Lacks, until: ballot.Until}
	}
	// Small gangs pass one that waits for quota, but not for ever.
	if ahead := l.desk.barrier; ahead != nil && ahead.rank.compare(&w.rank) < 0 && ahead.line.block != nil &&
		!ahead.rank.since.Add(l.queue.Spec.MinWait).After(e.now) {
		if b := ahead.line.block; b.lacks != model.Unoffered && w.need.Of(b.lacks) > 0 && (b.under != e.tree.Root || w.unborn != nil) {
			return &block{why: reason.InLine{Queue: l.queue.Spec.Name}, under: e.tree.Root}
		}
	}
	return nil
}

// stop blocks a line.
func (e *Engine) stop(l *line, b *block) {
	e.setBlock(l, b)
	e.agenda.update(l)
	w := l.first()
	if ahead := l.desk.barrier; l.stage == admitting && b.lacks != model.Unoffered && e.config.Reservations.Policy != config.None &&
		(ahead == nil || w.rank.compare(&ahead.rank) < 0) {
		l.desk.barrier = w
	}
}

// review looks again at a line that is blocked. It gets a turn only if it may pass.
func (e *Engine) review(l *line) {
	b := e.gate(l)
	if b == nil || e.mayReclaimHolds(l, b) {
		e.setBlock(l, nil)
		l.tried, l.due = l.cohort != nil && l.cohort.room == noRoom, l.due || len(l.first().claims) > 0
		if e.nextToReserve(l.queue) != nil {
			e.reordered[l.queue] = struct{}{}
		}
		e.agenda.update(l)
		return
	}
	if b.why.Code() != l.block.why.Code() {
		e.rewordSoon()
	}
	e.stop(l, b)
}

// boundsOf returns what bounds an admitted gang's next step. It is valid until the next call.
// Surplus yields to every admission, unless victims have been chosen for it already.
func (e *Engine) boundsOf(w *entry) []share.Bound { return e.boundsFor(w, len(w.claims) > 0) }

func (e *Engine) boundsFor(w *entry, isClaimed bool) []share.Bound {
	if w.gang.IsExempt() {
		return nil
	}
	yield := share.ToHigher
	if isClaimed || w.rank.stage == resuming {
		yield = share.ToClaims
	} else if w.rank.stage >= growing {
		yield = share.ToAll
	}
	e.bounds = w.appendCoreBounds(e.tree.Bounds(e.bounds[:0], &w.charge, yield), isClaimed)
	return e.bounds
}

func allowances(bounds []share.Bound) (allowances []place.Allowance) {
	for _, b := range bounds {
		allowances = append(allowances, place.Allowance{Resource: b.Resource, Left: b.Left})
	}
	return allowances
}

// mayReclaimHolds reports whether a blocked line could pass by taking room that is held for others' later pods.
func (e *Engine) mayReclaimHolds(l *line, b *block) bool { return len(e.reclaimableHolds(l, b)) > 0 }

// reclaimableHolds returns the fewest gangs whose holds, which they have only borrowed, a line needs to pass a block.
// It returns none if the line could not take its step even so.
func (e *Engine) reclaimableHolds(l *line, b *block) (holders []*entry) {
	if len(e.holders) == 0 || l.stage == admitting || b.lacks == model.Unoffered {
		return nil
	}
	w, bounds := l.first(), e.boundsOf(l.first())
	at := slices.IndexFunc(bounds, func(bound share.Bound) bool { return bound.Queue == b.under && bound.Resource == b.lacks })
	isShort := func() bool { return at >= 0 && leftWithout(bounds[at], holders) < w.need.Of(b.lacks) }
	for _, holder := range sortedByRank(e.holders) {
		if holder.charge.Held.Of(b.lacks) > 0 && b.under.Contains(holder.charge.Queue) && e.outranks(w, holder) && isShort() {
			holders = append(holders, holder)
		}
	}
	if len(holders) == 0 || isShort() || e.planWithout(w, holders) == nil {
		return nil
	}
	return holders
}

func leftWithout(b share.Bound, holders []*entry) int64 {
	var held int64
	for _, holder := range holders {
		if b.Queue.Contains(holder.charge.Queue) {
			held += holder.charge.Held.Of(b.Resource)
		}
	}
	return b.LeftWithout(held)
}

// outranks reports whether a gang may take room that is kept for another: by priority in one queue, and between
// queues if it stays within its share while the other is beyond its own.
func (e *Engine) outranks(w, holder *entry) bool {
	if w.rank.stage == required {
		return true
	}
	if w.charge.Queue == holder.charge.Queue {
		return w.rank.stage != growing && (w.rank.priority > holder.rank.priority && holder.rank.overdue.IsZero() ||
			holder.rank.stage != growing && w.rank.compare(&holder.rank) < 0)
	}
	ours, theirs := share.Branches(w.charge.Queue, holder.charge.Queue)
	need := w.need
	if w.reservation != nil {
		need = nil
	}
	return ours != nil && theirs != nil && theirs.Overdraws(w.need) && ours.FitOf(need, share.Placing) != share.BeyondShare &&
		(w.reservation == nil || !ours.Overdraws(w.need))
}
