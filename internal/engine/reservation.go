package engine

import (
	"slices"
	"time"

	"berth.dev/berth/internal/config"
	"berth.dev/berth/internal/engine/place"
	"berth.dev/berth/internal/engine/share"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

// A reservation keeps room for a gang as it frees up, so that smaller gangs cannot starve it.
type reservation struct {
	place.Reservation
	holder *entry
	desk   *desk
	// plannedIn is the pass in which it was last planned. Once a pass keeps two from chasing each other.
	plannedIn uint64
	// why is what its gang lacked at that version of the cluster.
	why   reason.Reason
	whyAt uint64
	// overreaches is whether it was made beyond its queue's share.
	overreaches bool
}

// usableBy returns the reservations whose room a gang may take.
func (e *Engine) usableBy(w *entry) []*reservation {
	return slices.DeleteFunc(slices.Clone(e.reservations), func(r *reservation) bool { return !e.mayUse(w, r) })
}

// mayUse reports whether a gang may take a reservation's room.
func (e *Engine) mayUse(w *entry, r *reservation) bool {
	return r.holder == w || e.endsBefore(w, r) || e.outranks(w, r.holder) || e.couldEvict(r.holder, w)
}

// couldEvict reports whether a gang could take its room back at once from one that is about to start.
func (e *Engine) couldEvict(holder, w *entry) bool {
	if holder.gang.NeverPreempts || holder.gang.Spec.EvictionDelay > 0 || holder.gang.Queue.IsPaused() {
		return false
	}
	if w.charge.Queue == holder.charge.Queue {
		return w.gang.Priority < holder.gang.Priority && e.filter.IsAtOnceEvictable(w.gang)
	}
	return share.MayReclaim(holder.charge.Queue, w.charge.Queue, holder.need, holder.need) && e.filter.IsAtOnceEvictable(w.gang)
}

// endsBefore reports whether a gang would be gone before a reservation is due.
func (e *Engine) endsBefore(w *entry, r *reservation) bool {
	end, ends := w.gang.End(e.now)
	return ends && end.After(e.now) && !end.After(r.Due) && e.filter.IsEvictableAfter(w.gang, w.gang.Spec.MaxRuntime)
}

// reserve makes a reservation for a line's first gang if it may have one, or brings the one it has up to date.
func (e *Engine) reserve(l *line) {
	w := l.first()
	if r := w.reservation; r != nil {
		e.replan(r)
		return
	}
	if e.nextToReserve(l.queue) != l || !e.hasSlot(l.queue) {
		return
	}
	for _, later := range e.displacedBy(l) {
		e.unreserve(later)
		e.refile(later.gang)
	}
	e.allow(w.gang)
	planned, possible := e.placer.Reserve(w.gang, nil)
	if !possible {
		l.cannotReserve, e.reordered[l.queue] = true, struct{}{}
		return
	}
	w.reservation = &reservation{Reservation: planned, holder: w, desk: l.desk, plannedIn: e.pass, overreaches: !e.isWithinShare(l)}
	l.desk.reservations, e.reservations = append(l.desk.reservations, w.reservation), append(e.reservations, w.reservation)
	e.cluster.Keep(planned.Hold)
	e.rewordSoon()
	e.refile(w.gang)
}

// displacedBy returns the gangs that lose their reservations if a line's first gang makes one. A later gang that is
// not overdue was only reserving for as long as it was first.
func (e *Engine) displacedBy(l *line) (displaced []*entry) {
	for _, r := range slices.Backward(l.desk.reservations) {
		isFull := len(l.desk.reservations)-len(displaced) >= e.config.Reservations.PerQueue
		if later := r.holder; l.rank.compare(&later.rank) < 0 && (later.rank.overdue.IsZero() || isFull) {
			displaced = append(displaced, later)
		}
	}
	return displaced
}

// isWithinShare reports whether a queue's reservations would stay within its share if a line's first gang made one.
func (e *Engine) isWithinShare(l *line) bool {
	var freed model.Vector
	for _, later := range e.displacedBy(l) {
		freed.AddVector(later.charge.Reserved, 1)
	}
	return l.queue.MayReserve(l.first().need.Beyond(freed))
}

// mayOverreach reports whether a line's first gang may reserve although it is larger than its queue's share. It must
// have waited long, and gets the queue's only reservation, in a slot that others can spare, on room that it could keep.
// If that room comes about while its share stays the same, the full retry wakes it.
func (e *Engine) mayOverreach(l *line) bool {
	w := l.first()
	return e.hasCome(w, w.rank.since.Add(l.queue.Spec.MinWait)) && 2*(len(e.reservations)-len(l.desk.reservations)) < e.config.Reservations.Total &&
		len(l.desk.reservations) == len(e.displacedBy(l)) && e.tree.CouldKeep(l.queue, w.need)
}

// isFutile reports whether a reservation beyond its queue's share has come to want room that others are due.
func (e *Engine) isFutile(r *reservation) bool {
	return r.overreaches && !e.tree.CouldKeep(r.desk.queue, r.holder.need)
}

func (e *Engine) replan(r *reservation) {
	if r.plannedIn == e.pass {
		return
	}
	r.plannedIn = e.pass
	mark := e.cluster.Mark()
	e.cluster.TryLifting(r.Hold)
	e.allow(r.holder.gang)
	planned, possible := e.placer.Reserve(r.holder.gang, r.Hold)
	e.cluster.Undo(mark)
	planned.Due = e.nextDue(r.Due, planned.Due)
	switch {
	case !possible || e.isFutile(r):
		e.unreserve(r.holder)
		e.refile(r.holder.gang)
	case !planned.Due.Equal(r.Due) || !slices.EqualFunc(planned.Claims, r.Claims, (*model.Claim).Equal):
		e.cluster.Release(r.Hold)
		e.cluster.Keep(planned.Hold)
		r.Reservation = planned
	}
}

// nextDue returns when a reservation is due now that its room could be free at another time. Most pods end well
// before their maxRuntime, and following each of them would shut out nearly all backfill. So the old time stands,
// as long as that no more than doubles the wait that is left.
func (e *Engine) nextDue(old, soonest time.Time) time.Time {
	slack := min(old.Sub(soonest), soonest.Sub(e.now))
	return soonest.Add(max(slack, 0).Truncate(time.Second))
}

func (e *Engine) replanSoon(r *reservation) {
	r.plannedIn = 0
	e.call(r.holder.line)
}

// unreserve ends a gang's reservation, if it has one. Its caller books the change.
func (e *Engine) unreserve(w *entry) {
	r := w.reservation
	if r == nil {
		return
	}
	isIt := func(other *reservation) bool { return other == r }
	w.reservation, r.desk.reservations, e.reservations = nil, slices.DeleteFunc(r.desk.reservations, isIt), slices.DeleteFunc(e.reservations, isIt)
	e.cluster.Release(r.Hold)
	if e.reordered[r.desk.queue] = struct{}{}; r.desk.lines+len(r.desk.reservations) == 0 {
		delete(e.desks, r.desk.queue)
	}
}

// nextToReserve returns the line of a queue whose first gang should have a reservation and has none, or nil.
func (e *Engine) nextToReserve(q *share.Queue) (next *line) {
	d := e.desks[q]
	if d == nil || e.config.Reservations.Policy != config.Reserve {
		return nil
	}
	const lookAt = 15 // the top four levels of the heap: a few that cannot reserve do not hide one that can
	lines := d.starting.All()
	for _, at := range lines[:min(len(lines), lookAt+len(d.reservations))] {
		if l := at.line; l.alone == nil && !l.cannotReserve && (l.block == nil || l.block.under == e.tree.Root) &&
			(next == nil || l.rank.compare(&next.rank) < 0) && (e.isWithinShare(l) || e.mayOverreach(l)) {
			next = l
		}
	}
	if next == nil {
		return nil
	}
	ahead := 0
	for _, r := range d.reservations {
		if r.holder.rank.compare(&next.rank) < 0 {
			ahead++
		}
	}
	if ahead >= e.config.Reservations.PerQueue || (ahead > 0 && next.rank.overdue.IsZero()) {
		return nil
	}
	return next
}

// hasSlot reports whether a queue may make one more reservation. Where all are taken, queues get them in turn.
func (e *Engine) hasSlot(q *share.Queue) bool {
	d := e.desks[q]
	if len(e.reservations) < e.config.Reservations.Total && (len(e.slotLine) == 0 || e.slotLine[0] == q) {
		if len(e.slotLine) > 0 {
			d.wantsSlot, e.slotLine = false, e.slotLine[1:]
		}
		return true
	}
	if !d.wantsSlot {
		d.wantsSlot, e.slotLine = true, append(e.slotLine, q)
	}
	return false
}

// callReservers gives a turn to the lines that have become the next to reserve in their queues.
func (e *Engine) callReservers() {
	call := func(q *share.Queue) bool {
		l := e.nextToReserve(q)
		if l != nil {
			e.call(l)
		}
		return l != nil
	}
	for q := range e.reordered {
		if e.config.Reservations.Policy == config.Strict {
			e.stirred[q] = struct{}{}
		}
		if d := e.desks[q]; d != nil && !d.wantsSlot {
			call(q)
		}
	}
	clear(e.reordered)
	for len(e.slotLine) > 0 && len(e.reservations) < e.config.Reservations.Total && !call(e.slotLine[0]) {
		if d := e.desks[e.slotLine[0]]; d != nil {
			d.wantsSlot = false
		}
		e.slotLine = e.slotLine[1:]
	}
}
