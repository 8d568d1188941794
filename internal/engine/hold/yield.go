package hold

import (
	"cmp"
	"slices"
	"time"

	"berth.dev/berth/internal/engine/evict"
	"berth.dev/berth/internal/engine/share"
	"berth.dev/berth/internal/engine/turn"
	"berth.dev/berth/internal/model"
)

// A Bid is a gang's wish for room that may be held for another.
type Bid struct {
	*Owner
	Claimant evict.Claimant
	// End is when it is sure to be gone if it starts now, or zero. IsEvictable is whether nothing could delay its eviction.
	End         time.Time
	IsEvictable bool
	// WasRefused is whether the binding of a pod that waits was refused, and may well be again.
	WasRefused bool
}

// Yields is the one rule for who may take held room. A hold yields to a gang that could evict its owner once that had
// started, and so spares both the start and the eviction. One that has cost no work also yields to whoever is ahead in
// line, and a reservation lends its room to those who will not delay it.
func (h *Hold) Yields(b *Bid) bool {
	switch {
	case h.Kind == Nomination:
		return b.Gang.Priority > h.Pod.Priority
	case h.Owner == b.Owner:
		return h.Kind == Reservation
	case h.Kind == Reservation && (h.Outlasts(b) || (b.IsEvictable && !h.IsWait && h.couldEvict(b))):
		return true
	case h.Owner.Rank.Stage == turn.Required || b.Rank.Stage == turn.Required:
		return h.Owner.Rank.Stage != turn.Required || (h.Kind == Reservation && b.Rank.Compare(&h.Owner.Rank) < 0)
	case h.isGiven() && (b.Gang.NeverPreempts || (h.isForMinimum() && b.Rank.Stage == turn.Growing)):
		return false
	case h.HasCost && (b.Rank.Stage == turn.Growing || b.WasRefused):
		return false
	case h.work.Queue != b.Work.Queue:
		rights := b.Claimant.Rights
		if h.HasCost || len(h.Victims) > 0 { // evening out shares is not worth that
			rights.Share = nil
		}
		return rights.Allow(&h.work, h.basis()) || (h.losesStandoff(b.Hold(Reservation)) && !h.couldEvict(b))
	default:
		return h.yieldsInQueue(b)
	}
}

// losesStandoff reports whether a reservation is the later of two whose gangs each lack only reserved room. If neither
// yielded, both would wait beside room that either could use. It does not yield to one that would be beyond its share.
func (h *Hold) losesStandoff(other *Hold) bool {
	return h.Kind == Reservation && !h.IsWait && other != nil && other.serial < h.serial &&
		h.Owner.Cohort.Room == turn.OnlyReserved && !h.Owner.Line.HasTurn() && other.Owner.Cohort.Room == turn.OnlyReserved &&
		other.Owner.Work.IsDue(share.Holding)
}

// Seniors returns the reservations of other queues that were made before one, and whose gangs lack only reserved room.
func (l *Ledger) Seniors(h *Hold) (seniors []*Hold) {
	for _, other := range l.reservations {
		if other.work.Queue != h.work.Queue && h.losesStandoff(other) {
			seniors = append(seniors, other)
		}
	}
	return seniors
}

// isGiven reports whether the hold is for pods that have been given their room, so that it takes a right to evict them.
func (h *Hold) isGiven() bool { return h.Kind == Claim || h.Kind == Refused || h.Kind == Replacement }

// basis is what counts when it is asked whether the hold is borrowed: itself, and nothing that is less certain.
func (h *Hold) basis() share.Basis {
	switch h.Kind {
	case Claim, Replacement:
		return share.Running
	case Reservation, Spare:
		return share.Reserving
	default:
		return share.Holding
	}
}

func (h *Hold) yieldsInQueue(b *Bid) bool {
	theirs, isGrowth := &h.Owner.Rank, b.Rank.Stage == turn.Growing
	isHigher := b.Rank.Priority > theirs.Priority && theirs.Overdue.IsZero()
	if !h.isGiven() {
		return !isGrowth && (isHigher || (theirs.Stage != turn.Growing && b.Rank.Compare(theirs) < 0))
	}
	if b.Claimant.SparesPromised && len(h.work.AppendLoans(nil, h.work.Queue, share.Running)) == 0 {
		return false
	}
	return isHigher || (b.Rank.Priority == theirs.Priority && !isGrowth && !h.isForMinimum())
}

// Outlasts reports whether a bidder would be gone before the hold is due.
func (h *Hold) Outlasts(b *Bid) bool { return !b.End.IsZero() && !b.End.After(h.End) }

// couldEvict reports whether a hold's owner could take its room back from a gang that is about to start.
func (h *Hold) couldEvict(b *Bid) bool {
	g, work := h.Owner.Gang, &h.Owner.Work
	if h.Kind == Spare { // a replacement would take over a charge, and need no more
		work = &h.work
	}
	switch {
	case g.NeverPreempts || g.Spec.EvictionDelay > 0 || g.Queue.IsPaused():
		return false
	case work.Queue == b.Work.Queue:
		return b.Work.Priority < work.Priority && (!h.Owner.WasEvicted || work.IsPromised())
	default:
		rights := share.RightsOf(work, share.Holding)
		rights.Share = nil // that might never be worth it
		return rights.Allow(b.Claimant.Work, share.Running)
	}
}

// Usable returns the reservations that yield to a bid, and the spare room that is lent to it.
func (l *Ledger) Usable(b *Bid) (usable []*Hold) {
	for _, h := range l.reservations {
		if h.Yields(b) {
			usable = append(usable, h)
		}
	}
	for _, h := range l.spares {
		if b.IsEvictable && h.couldEvict(b) {
			usable = append(usable, h)
		}
	}
	return usable
}

// LiftWeaker takes the other holds that yield to a bid off the nodes and out of the accounts, and returns them from the
// weakest. Each leaves its queue less to give back, so a queue keeps as many as it is promised.
func (l *Ledger) LiftWeaker(b *Bid) (weaker []*Hold, putBack func()) {
	l.eachRival(b, func(h *Hold) bool {
		if h.Yields(b) {
			weaker = append(weaker, h)
			l.book(h, -1)
		}
		return true
	})
	return weaker, l.lift(weaker)
}

// lift takes some holds that are out of the accounts off their nodes too.
func (l *Ledger) lift(holds []*Hold) (putBack func()) {
	mark := l.cluster.Mark()
	l.Lift(holds...)
	return func() {
		l.cluster.Undo(mark)
		for _, h := range holds {
			l.book(h, 1)
		}
	}
}

// LiftLater is LiftWeaker for the claims that give way to one where the nodes or bounds that they share fall short:
// those that have cost no work, and then the newer, unless they are stronger. It returns the last first.
func (l *Ledger) LiftLater(h *Hold, short []share.Bound, bidOf func(*Owner) *Bid) (later []*Hold, putBack func()) {
	order := func(a, b *Hold) int {
		return cmp.Or(model.TrueFirst(a.HasCost, b.HasCost), cmp.Compare(a.serial, b.serial))
	}
	if len(short) > 0 || h.SharesNode() {
		later = slices.DeleteFunc(l.All(), func(other *Hold) bool {
			return other.Kind != Claim || order(other, h) <= 0 ||
				(!slices.ContainsFunc(short, other.CountsIn) && !slices.ContainsFunc(other.Seats, func(s Seat) bool { return h.IsOn(s.Node) })) ||
				h.Yields(bidOf(other.Owner))
		})
	}
	slices.SortFunc(later, func(a, b *Hold) int { return order(b, a) })
	for _, other := range later {
		l.book(other, -1)
	}
	return later, l.lift(later)
}

// HasWeaker reports whether LiftWeaker would find any.
func (l *Ledger) HasWeaker(b *Bid) (has bool) {
	l.eachRival(b, func(h *Hold) bool {
		has = has || h.Yields(b)
		return !has
	})
	return has
}

// eachRival visits the holds that could yield to a bid, other than reservations, until visit returns false.
func (l *Ledger) eachRival(b *Bid, visit func(*Hold) bool) {
	for _, h := range l.nominations {
		if !visit(h) {
			return
		}
	}
	isRequired := b.Rank.Stage == turn.Required
	for _, q := range l.queues {
		isOwn := q.queue == b.Work.Queue
		for _, h := range q.holds {
			isNoWeaker := h.work.Priority > b.Work.Priority || (h.work.Priority == b.Work.Priority && h.isForMinimum())
			if !isRequired && ((isOwn && isNoWeaker) || (!isOwn && !q.queue.MayBorrow())) {
				break
			}
			if !visit(h) {
				return
			}
		}
	}
}

// CountsIn reports whether the hold takes from what a bound leaves to others.
func (h *Hold) CountsIn(b share.Bound) bool {
	return h.Need.Of(b.Resource) > 0 && b.Queue.Contains(h.work.Queue)
}
