package hold

import (
	"cmp"
	"slices"

	"berth.dev/berth/internal/engine/evict"
	"berth.dev/berth/internal/engine/place"
	"berth.dev/berth/internal/engine/share"
	"berth.dev/berth/internal/engine/turn"
	"berth.dev/berth/internal/model"
)

// Ledger is every hold in one cluster. It keeps the nodes and the queues' accounts in step with them.
type Ledger struct {
	cluster *model.Cluster
	tree    *share.Tree

	// reservations are in the order that they were made, and nominations by their pods' names.
	reservations, nominations []*Hold
	// spares are in the order that they were made, and in queues too.
	spares []*Hold
	// queues holds the other holds, by their queues' names. Those of one queue are in order from the weakest.
	queues []*queueHolds
	made   uint64
}

type queueHolds struct {
	queue *share.Queue
	holds []*Hold
}

// NewLedger returns an empty one.
func NewLedger(cluster *model.Cluster, tree *share.Tree) *Ledger {
	return &Ledger{cluster: cluster, tree: tree}
}

// Reservations returns them all, the oldest first. The list is valid until the ledger changes.
func (l *Ledger) Reservations() []*Hold { return l.reservations }

// Lendable returns the holds whose room some gangs may borrow.
func (l *Ledger) Lendable() []*Hold {
	if len(l.spares) == 0 {
		return l.reservations
	}
	return slices.Concat(l.reservations, l.spares)
}

// All returns every hold that keeps anything.
func (l *Ledger) All() []*Hold {
	all := slices.Concat(l.reservations, l.nominations)
	for _, q := range l.queues {
		all = append(all, q.holds...)
	}
	return all
}

// NominationOf returns the hold of another scheduler's pod, or nil.
func (l *Ledger) NominationOf(pod model.Key) *Hold {
	if at, has := slices.BinarySearchFunc(l.nominations, pod, comparePod); has {
		return l.nominations[at]
	}
	return nil
}

func comparePod(h *Hold, pod model.Key) int {
	return cmp.Or(cmp.Compare(h.Pod.Namespace, pod.Namespace), cmp.Compare(h.Pod.Name, pod.Name))
}

// Keep puts a hold in force, at its owner's present rank.
func (l *Ledger) Keep(h *Hold) {
	l.made++
	h.serial = l.made
	if h.stands = true; h.Room != nil {
		l.cluster.Keep(h.Room)
	}
	if h.Kind == Nomination {
		at, _ := slices.BinarySearchFunc(l.nominations, h.Pod.Key, comparePod)
		l.nominations = slices.Insert(l.nominations, at, h)
		return
	}
	if h.Kind == Claim {
		h.Owner.Claims = append(h.Owner.Claims, h)
	} else {
		h.Owner.others[h.Kind] = h
	}
	l.file(h)
}

// Release ends a hold.
func (l *Ledger) Release(h *Hold) {
	if h.stands = false; h.Room != nil {
		l.cluster.Release(h.Room)
	}
	switch h.Kind {
	case Nomination:
		l.nominations = without(l.nominations, h)
		return
	case Claim:
		h.Owner.Claims = without(h.Owner.Claims, h)
	default:
		h.Owner.others[h.Kind] = nil
	}
	l.unfile(h)
}

// Renew puts a hold in the place of an earlier one.
func (l *Ledger) Renew(old, h *Hold) {
	l.Release(old)
	l.Keep(h)
	h.serial = old.serial
}

// Reseat gives a claim other room for the same pods.
func (l *Ledger) Reseat(h *Hold, plan place.Plan) {
	l.cluster.Release(h.Room)
	moved := NewClaim(h.Owner, place.Step{Group: h.Owner.Gang.Root}, plan, h.Victims)
	h.Room, h.Seats, h.Awaited = moved.Room, moved.Seats, moved.Awaited
	l.cluster.Keep(h.Room)
}

// Follow moves an owner's holds to its new queue or priority.
func (l *Ledger) Follow(o *Owner) {
	for _, h := range o.Holds() {
		l.unfile(h)
		l.file(h)
	}
}

func without(holds []*Hold, h *Hold) []*Hold {
	at := slices.Index(holds, h)
	return slices.Delete(holds, at, at+1)
}

func (l *Ledger) file(h *Hold) {
	if h.HasOnlyVictims() {
		return
	}
	q := h.Owner.Work.Queue
	h.work = share.Work{Queue: q, Priority: h.Owner.Work.Priority, Leads: q.AppendLeads(nil, h.Owner.Gang.Used, h.Need)}
	h.charge = share.Charge{Queue: q, User: h.Owner.User, Priority: h.work.Priority}
	*h.amountIn(&h.charge.Account) = h.Need
	l.book(h, 1)
	if h.Kind == Reservation {
		l.reservations = append(l.reservations, h)
		return
	}
	if h.Kind == Spare {
		l.spares = append(l.spares, h)
	}
	at, has := l.find(q)
	if !has {
		l.queues = slices.Insert(l.queues, at, &queueHolds{queue: q})
	}
	// Of equals, the newest is the weakest.
	place, _ := slices.BinarySearchFunc(l.queues[at].holds, h, compareStrength)
	l.queues[at].holds = slices.Insert(l.queues[at].holds, place, h)
}

func (l *Ledger) unfile(h *Hold) {
	if h.HasOnlyVictims() {
		return
	}
	if l.book(h, -1); h.Kind == Reservation {
		l.reservations = without(l.reservations, h)
		return
	}
	if h.Kind == Spare {
		l.spares = without(l.spares, h)
	}
	at, _ := l.find(h.work.Queue)
	if l.queues[at].holds = without(l.queues[at].holds, h); len(l.queues[at].holds) == 0 {
		l.queues = slices.Delete(l.queues, at, at+1)
	}
}

func (l *Ledger) find(q *share.Queue) (at int, has bool) {
	at, _ = slices.BinarySearchFunc(l.queues, q, func(a *queueHolds, q *share.Queue) int { return cmp.Compare(a.queue.Spec.Name, q.Spec.Name) })
	for ; at < len(l.queues) && l.queues[at].queue.Spec.Name == q.Spec.Name; at++ { // a deleted queue may have a namesake
		if l.queues[at].queue == q {
			return at, true
		}
	}
	return at, false
}

func compareStrength(a, b *Hold) int {
	return cmp.Or(cmp.Compare(a.work.Priority, b.work.Priority), model.TrueFirst(!a.isForMinimum(), !b.isForMinimum()))
}

// isForMinimum reports whether the hold is a claim that its gang cannot run without.
func (h *Hold) isForMinimum() bool {
	return h.Kind == Refused || h.Kind == Replacement || (h.Kind == Claim && h.Owner.Rank.Stage != turn.Growing)
}

func (h *Hold) amountIn(a *share.Account) *model.Vector {
	switch h.Kind {
	case Reservation, Spare:
		return &a.Reserved
	case Claim, Replacement:
		return &a.Claimed
	default:
		return &a.Held
	}
}

func (l *Ledger) book(h *Hold, sign int) {
	if h.Owner != nil {
		l.tree.Book(&h.charge, sign)
		h.amountIn(&h.Owner.Kept).AddVector(h.Need, sign)
	}
}

// Lift takes some holds off their nodes, until the cluster's journal is undone.
func (l *Ledger) Lift(holds ...*Hold) {
	for _, h := range holds {
		if h != nil && h.Room != nil {
			l.cluster.TryLifting(h.Room)
		}
	}
}

// HoldsOver returns the holds that come after one on its nodes. Their room may have been lent, and so be no room at all.
func (l *Ledger) HoldsOver(h *Hold) (over []*Hold) {
	for _, other := range l.Lendable() {
		isBehind := other.Kind == Reservation || h.Kind != Spare
		if isBehind && slices.ContainsFunc(h.Seats, func(s Seat) bool { return other.IsOn(s.Node) || (other.Kind == Reservation && h.HasTerms()) }) {
			over = append(over, other)
		}
	}
	return over
}

// HasRoom reports whether a hold will have its room once the pods that it waits for have left.
func (l *Ledger) HasRoom(h *Hold) bool {
	defer l.cluster.Undo(l.cluster.Mark())
	l.Lift(h)
	l.Lift(l.HoldsOver(h)...)
	for _, p := range h.Awaited {
		if p.IsLeaving() && p.IsOnNode() {
			l.cluster.TryWithout(p, true)
		}
	}
	return l.seatsFit(h)
}

func (l *Ledger) seatsFit(h *Hold) bool {
	defer l.cluster.Undo(l.cluster.Mark())
	for _, s := range h.Seats {
		if s.Node.Spec == nil || l.cluster.Slots(s.Shape, s.Node) < s.Count {
			return false
		}
		l.cluster.Try(s.Shape, s.Node, s.Count)
	}
	return true
}

// PassOnVictims gives an heir those of a hold's victims that are in its way. They must be lifted off their nodes.
func (l *Ledger) PassOnVictims(from, heir *Hold) {
	defer l.cluster.Undo(l.cluster.Mark())
	l.Lift(from, heir)
	l.Lift(l.HoldsOver(heir)...)
	from.Victims = slices.DeleteFunc(from.Victims, func(victim evict.Victim) (isNeeded bool) {
		mark := l.cluster.Mark()
		for _, p := range victim.Pods {
			if p.IsLeaving() {
				l.cluster.TryWithout(p, false)
			}
		}
		if l.seatsFit(heir) {
			return false
		}
		l.cluster.Undo(mark)
		victim.Context = victim.Context.With(victim.Context.Pods, victim.Context.Now)
		victim.Context.Claimant, heir.Victims = heir.Owner.Gang, append(heir.Victims, victim)
		for _, p := range victim.Pods {
			if !slices.Contains(heir.Awaited, p) {
				heir.Awaited = append(heir.Awaited, p)
			}
		}
		return true
	})
}
