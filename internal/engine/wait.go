package engine

import (
	"cmp"

	"berth.dev/berth/internal/engine/evict"
	"berth.dev/berth/internal/engine/hold"
	"berth.dev/berth/internal/engine/share"
	"berth.dev/berth/internal/engine/turn"
)

// waitFor notes that a gang puts off its evictions. The room of its plan is reserved as that frees up.
func (e *Engine) waitFor(w *entry, work *share.Work, wait *evict.Wait) {
	w.obstacle, w.ableSince = obstacle{wait: &wait.Wait}, cmp.Or(w.ableSince, e.onset())
	hasSlot := w.Hold(hold.Reservation) != nil || len(e.ledger.Reservations()) < e.config.Reservations.Total
	if hasSlot && w.Rank.Stage != turn.Growing && len(w.Claims) == 0 {
		w.waitRoom = hold.NewWait(&w.Owner, work.Need, wait)
	}
}

// isWaitStale reports whether a gang waits for a plan that a change may have bettered. It looks again before others
// can take the room, as often as plans that find nothing may be made.
func (e *Engine) isWaitStale(w *entry) bool {
	return w.obstacle.wait != nil && w.plannedAt != e.wakeUps.changes && e.wakeUps.sweeps.Allows(e.timers, e.pass.now)
}

// reserveAwaited makes the room that a gang waits for its reservation, and reports whether it waits.
func (e *Engine) reserveAwaited(w *entry) (waits bool) {
	h, old := w.waitRoom, w.Hold(hold.Reservation)
	switch w.waitRoom = nil; {
	case h != nil && old != nil && old.IsWait && w.reservedIn == e.pass.number:
		old.End = h.End
	case h != nil && old != nil:
		w.reservedIn = e.pass.number
		e.renew(old, h)
	case h != nil:
		e.ledger.Keep(h)
		e.touch(w)
	case old != nil && old.IsWait && w.obstacle.wait == nil:
		e.drop(old)
		e.setBack(w, displacement) // without the reservation it may find the same plan again
	}
	return w.obstacle.wait != nil
}
