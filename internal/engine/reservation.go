package engine

import (
	"slices"
	"time"

	"berth.dev/berth/internal/config"
	"berth.dev/berth/internal/engine/hold"
	"berth.dev/berth/internal/engine/place"
	"berth.dev/berth/internal/engine/share"
	"berth.dev/berth/internal/engine/turn"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

// reserver is what a gang keeps beside its reservation.
type reserver struct {
	// reservedIn is the pass in which it was last planned. Once a pass keeps two from chasing each other.
	reservedIn uint64
	// isStale is whether anything has happened since that could better it.
	isStale bool
	// overreaches is whether it was made beyond its queue's share.
	overreaches bool
	// lacks is what the gang lacked at some version of the cluster.
	lacks   reason.Reason
	lacksAt uint64
}

// reservationSlots has the queues that would reserve, if there were not so many reservations, get their turns in order.
type reservationSlots struct {
	line    []*share.Queue
	waiting set[*share.Queue]
}

func (s *reservationSlots) advance() {
	delete(s.waiting, s.line[0])
	s.line = s.line[1:]
}

// take reports whether a queue may have a slot, given that there is one free. Otherwise it gets in line.
func (s *reservationSlots) take(q *share.Queue, isFree bool) bool {
	_, waits := s.waiting[q]
	switch {
	case isFree && len(s.line) == 0:
	case isFree && s.line[0] == q:
		s.advance()
	case !waits:
		s.line, s.waiting[q] = append(s.line, q), struct{}{}
		fallthrough
	default:
		return false
	}
	return true
}

// borrowReserved places a gang with the help of the reservations that yield to it.
func (e *Engine) borrowReserved(w *entry) (placed bool) {
	bid := e.bid(w, &w.Work)
	bid.IsEvictable = e.filter.IsAtOnceEvictable(w.Gang)
	usable := e.ledger.Usable(&bid)
	e.cluster.LiftLeaving(false)
	if !e.hasSlotsWithout(w.Gang, usable) {
		return false
	}
	if outcome, _ := e.start(w, usable, w.Cohort.Effort); outcome != place.Placed {
		return false
	}
	for _, r := range usable {
		if r.IsKept() && !r.Outlasts(&bid) {
			e.replanSoon(r)
		}
	}
	return true
}

// callSeniors gives another turn to the gangs that may have a reservation's room, now that its own gang has failed to start.
func (e *Engine) callSeniors(w *entry) {
	if h := w.Hold(hold.Reservation); h != nil {
		for _, senior := range e.ledger.Seniors(h) {
			e.turns.Call(senior.Owner.Line)
		}
	}
}

// promiseEnd holds a gang that backfills to the end that let it, whatever becomes of its maxRuntime. It reports whether
// that end is too near a reservation's for the start to be postponed.
func (e *Engine) promiseEnd(w *entry, plan place.Plan) (isJustInTime bool) {
	bid := &hold.Bid{End: e.sureEnd(w.Gang)}
	for _, r := range e.ledger.Reservations() {
		if r.Outlasts(bid) && slices.ContainsFunc(plan, func(move place.Move) bool { return r.IsOn(move.Node) }) {
			e.cluster.PromiseEnd(w.Gang, bid.End)
			isOwnEnd := w.placedIn == e.pass.number && r.End.Equal(bid.End) // it was planned before the gang was displaced
			isJustInTime = isJustInTime || (r.End.Sub(bid.End) < leastRun && !isOwnEnd)
		}
	}
	return isJustInTime
}

// reserve makes a reservation for a line's first gang if it may have one, or brings the one it has up to date.
func (e *Engine) reserve(w *entry) {
	l, old := w.Line, w.Hold(hold.Reservation)
	if old != nil {
		e.replan(w, old)
		e.keepTurn(w)
		return
	}
	if e.nextToReserve(l.Queue) != l || !e.slots.take(l.Queue, len(e.ledger.Reservations()) < e.config.Reservations.Total) {
		return
	}
	w.overreaches = !e.isWithinShare(l)
	e.drop(e.displacedBy(l)...)
	h := e.planReservation(w, nil)
	if h == nil {
		l.CannotReserve = true
		e.turns.NoteReordered(l.Queue)
		return
	}
	e.ledger.Keep(h)
	e.replanBehind(h)
	e.teller.Soon(e.pass.now)
	e.touch(w)
}

// keepTurn stops users with less load from passing a gang that has waited long, once room has begun to gather for it.
// A stream of their small gangs would starve it.
func (e *Engine) keepTurn(w *entry) {
	r := w.Hold(hold.Reservation)
	if r != nil && r.IsIdle() && w.Rank.Load() > 0 && e.hasCome(w, w.Rank.Since.Add(w.Work.Queue.Spec.MinWait)) {
		w.KeepsTurn = true
		e.touch(w)
	}
}

// planReservation returns the room for a gang's minimum that will be free soonest, or nil if there never will be any.
// If nothing else will do, it includes room that is claimed, which is free once the claimants have run.
func (e *Engine) planReservation(w *entry, old *hold.Hold) *hold.Hold {
	w.reservedIn, w.isStale, w.lacks = e.pass.number, false, nil
	e.cluster.LiftLeaving(false)
	defer e.cluster.Undo(e.cluster.Mark())
	e.ledger.Lift(e.reservationsBehind(&w.Owner)...)
	var current *model.Hold
	if e.ledger.Lift(old); old != nil {
		current = old.Room
	}
	h := e.soonestRoom(w, current)
	if h != nil || !e.tree.Root.Claimed.Exceeds(nil) {
		return h
	}
	e.ledger.Lift(slices.DeleteFunc(e.ledger.All(), func(h *hold.Hold) bool { return h.Kind != hold.Claim })...)
	if h = e.soonestRoom(w, current); h != nil {
		h.IsOpen, w.isStale = true, true
	}
	return h
}

func (e *Engine) soonestRoom(w *entry, current *model.Hold) *hold.Hold {
	for work := range e.choices(w) {
		barsPool := func(b share.Bound) bool { return b.Kind != share.Kept && isShort(b, work.Need) }
		if e.allow(w.Gang, w.Cohort.Effort); w.Work.InAnyPool && slices.ContainsFunc(e.boundsOf(w, work, false), barsPool) {
			continue
		}
		if planned, possible := e.placer.Reserve(w.Gang, current); possible {
			return &hold.Hold{Kind: hold.Reservation, Owner: &w.Owner, Room: planned.Hold, Need: work.Need, End: planned.Due, IsOpen: planned.Open}
		}
	}
	return nil
}

func (e *Engine) replan(w *entry, old *hold.Hold) {
	if w.reservedIn == e.pass.number || (!w.isStale && !w.wantsOthersRoom()) {
		return
	}
	h := e.planReservation(w, old)
	if h == nil || w.wantsOthersRoom() {
		e.drop(old)
		return
	}
	h.End = e.nextDue(old.End, h.End)
	e.renew(old, h)
}

// wantsOthersRoom reports whether a reservation beyond its queue's share has come to want room that others are due.
func (w *entry) wantsOthersRoom() bool { return w.overreaches && !w.Work.CouldKeep() }

// renew puts a reservation in the place of an earlier one, unless they are the same.
func (e *Engine) renew(old, h *hold.Hold) {
	if h.IsWait == old.IsWait && slices.EqualFunc(h.Room.Nodes, old.Room.Nodes, (*model.NodeHold).Equal) && (h.IsWait || h.End.Equal(old.End)) {
		old.End = h.End
		return
	}
	e.ledger.Renew(old, h)
	e.replanBehind(h)
}

// reservationsBehind returns those of other users' gangs that come after one in its queue. It may reserve their room,
// which is the soonest if they were there first.
func (e *Engine) reservationsBehind(o *hold.Owner) []*hold.Hold {
	return slices.DeleteFunc(e.reservationsOf(o.Work.Queue), func(r *hold.Hold) bool {
		return r.IsWait || r.Owner.SharesTurnWith(&o.Waiter) || o.Rank.Compare(&r.Owner.Rank) > 0
	})
}

// replanBehind has those make way for a reservation.
func (e *Engine) replanBehind(h *hold.Hold) {
	for _, r := range e.reservationsBehind(h.Owner) {
		if slices.ContainsFunc(h.Room.Nodes, func(part *model.NodeHold) bool { return r.IsOn(part.Node) }) {
			e.replanSoon(r)
		}
	}
}

// nextDue returns when a reservation is due now that its room could be free at another time. Most pods end well
// before their maxRuntime, and following each of them would shut out nearly all backfill. So the old time stands,
// as long as that no more than doubles the wait that is left.
func (e *Engine) nextDue(old, soonest time.Time) time.Time {
	slack := min(old.Sub(soonest), soonest.Sub(e.pass.now))
	return soonest.Add(max(slack, 0).Truncate(time.Second))
}

func (e *Engine) replanSoon(r *hold.Hold) {
	w := e.byGang[r.Owner.Gang]
	w.reservedIn, w.isStale = 0, true
	e.turns.Call(r.Owner.Line)
}

func (e *Engine) reservationsOf(q *share.Queue) (own []*hold.Hold) {
	for _, r := range e.ledger.Reservations() {
		if r.Owner.Work.Queue == q {
			own = append(own, r)
		}
	}
	return own
}

// displacedBy returns the reservations that end if a line's first gang makes one. A later gang that is not overdue
// was only reserving for as long as it was first.
func (e *Engine) displacedBy(l *turn.Line) (displaced []*hold.Hold) {
	own := e.reservationsOf(l.Queue)
	slices.SortFunc(own, func(a, b *hold.Hold) int { return b.Owner.Rank.Compare(&a.Owner.Rank) })
	for _, r := range own {
		isFull := len(own)-len(displaced) >= e.config.Reservations.PerQueue
		if later := &r.Owner.Rank; l.First().Rank.Compare(later) < 0 && ((later.Overdue.IsZero() && r.Owner.SharesTurnWith(l.First())) || isFull) {
			displaced = append(displaced, r)
		}
	}
	return displaced
}

// isWithinShare reports whether a queue's reservations would stay within its share if a line's first gang made one.
func (e *Engine) isWithinShare(l *turn.Line) bool {
	work := l.First().Work
	for _, r := range e.displacedBy(l) {
		work.Need = work.Need.Beyond(r.Need)
	}
	return work.MayReserve()
}

// mayOverreach reports whether a line's first gang may reserve although it is larger than its queue's share. It must
// have waited long, and gets the queue's only reservation, in a slot that others can spare, on room that it could keep.
// If that room comes about while its share stays the same, the full retry wakes it.
func (e *Engine) mayOverreach(l *turn.Line) bool {
	w, own := e.firstOf(l), len(e.reservationsOf(l.Queue))
	return e.hasCome(w, w.Rank.Since.Add(l.Queue.Spec.MinWait)) && 2*(len(e.ledger.Reservations())-own) < e.config.Reservations.Total &&
		own == len(e.displacedBy(l)) && w.Work.CouldKeep()
}

// nextToReserve returns the line of a queue whose first gang should have a reservation and has none, or nil.
func (e *Engine) nextToReserve(q *share.Queue) (next *turn.Line) {
	if e.config.Reservations.Policy != config.Reserve {
		return nil
	}
	for l := range e.turns.Starting(q, turn.Front+e.config.Reservations.PerQueue) { // a few that cannot reserve do not hide one that can
		if l.Alone == nil && !l.CannotReserve && (l.Block == nil || (l.Block.Under == e.tree.Root && l.Block.Yields)) &&
			(next == nil || turn.ByRank(l.First(), next.First()) < 0) && (e.isWithinShare(l) || e.mayOverreach(l)) {
			next = l
		}
	}
	if next == nil {
		return nil
	}
	ahead := slices.DeleteFunc(e.reservationsOf(q), func(r *hold.Hold) bool { return turn.ByRank(&r.Owner.Waiter, next.First()) > 0 })
	isBehind := slices.ContainsFunc(ahead, func(r *hold.Hold) bool { return r.Owner.SharesTurnWith(next.First()) })
	if len(ahead) >= e.config.Reservations.PerQueue || (isBehind && next.First().Rank.Overdue.IsZero()) {
		return nil
	}
	return next
}
