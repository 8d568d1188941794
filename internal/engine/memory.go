package engine

import (
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"berth.dev/berth/internal/engine/evict"
	"berth.dev/berth/internal/engine/hold"
	"berth.dev/berth/internal/engine/turn"
	"berth.dev/berth/internal/model"
)

// Memory is what sways an engine's decisions and is in none of its objects, in terms that hold in another engine with
// the same ones. A restart can do without it, but a forecast cannot: one decision that differs changes all later ones.
type Memory struct {
	gangs        map[model.GangKey]gangMemory
	reservations []reservationMemory
	owners       map[types.UID]time.Time
	paidBy       map[tenant]time.Time
	// first is when the engine began, and retry when it next tries everything again, or zero.
	first, retry time.Time
}

type gangMemory struct {
	admission                           admission
	claimedAt, inPiecesSince, ableSince time.Time
	healBy, victimsAt, firmUntil        time.Time
	victims                             int
	placedIn                            uint64
	// These say what came of its last look for victims, and whether nothing has changed since.
	hasPlanned, isPlanCurrent bool
	obstacle                  obstacle
	replan                    time.Time
	// room is what is known of its cohort's. The rest are of its line, its charge and its reservation.
	room                       turn.Room
	isBlocked, isOwed, isStale bool
}

type reservationMemory struct {
	gang                   model.GangKey
	keepsTurn, overreaches bool
	hold                   hold.Hold
	parts                  []reservedPart
}

// A reservedPart has a count for each of the shapes of the gang's cohort.
type reservedPart struct {
	node    string
	counts  []int
	awaited []types.UID
}

// Memory returns a copy, between passes.
func (e *Engine) Memory() *Memory {
	m := &Memory{
		gangs: make(map[model.GangKey]gangMemory, len(e.byGang)), owners: maps.Clone(e.evictions.owners), paidBy: maps.Clone(e.evictions.paidBy),
		first: e.pass.first, retry: e.wakeUps.retry.At(),
	}
	for g, w := range e.byGang {
		m.gangs[g.Key] = e.rememberGang(w)
	}
	for _, h := range e.ledger.Reservations() {
		if w := e.byGang[h.Owner.Gang]; w.Cohort != nil {
			m.reservations = append(m.reservations, w.rememberReservation(h))
		}
	}
	return m
}

func (e *Engine) rememberGang(w *entry) gangMemory {
	m := gangMemory{
		admission: w.admission, claimedAt: w.claimedAt, inPiecesSince: w.inPiecesSince, ableSince: w.ableSince,
		healBy: w.healBy, victimsAt: w.victimsAt, firmUntil: w.firmUntil, victims: w.victims, placedIn: w.placedIn,
		hasPlanned: w.HasPlanned, isPlanCurrent: w.plannedAt == e.wakeUps.changes, obstacle: w.obstacle, replan: w.replan.At(),
		isBlocked: w.Line != nil && w.Line.Block != nil, isOwed: w.charge.Owed != nil, isStale: w.isStale,
	}
	if m.admission.terms, m.admission.queue, m.admission.release = nil, nil, nil; w.Cohort != nil {
		m.room = w.Cohort.Room
	}
	return m
}

func (w *entry) rememberReservation(h *hold.Hold) reservationMemory {
	r := reservationMemory{gang: w.Gang.Key, keepsTurn: w.KeepsTurn, overreaches: w.overreaches, hold: hold.Hold{End: h.End, IsOpen: h.IsOpen, IsWait: h.IsWait}}
	for _, part := range h.Room.Nodes {
		counts := make([]int, len(w.Cohort.Shapes))
		for _, set := range part.PodSets {
			if i := slices.IndexFunc(w.Cohort.Shapes, func(s *model.Shape) bool { return s.Plain() == set.Shape.Plain() }); i >= 0 {
				counts[i] += set.Count
			}
		}
		r.parts = append(r.parts, reservedPart{part.Node.Name, counts, slices.Clone(part.Awaited)})
	}
	return r
}

// Resume is the first pass of an engine that goes on from another's memory, which it takes over.
func (e *Engine) Resume(m *Memory, now time.Time) Decisions {
	e.memory = m
	defer func() { e.memory = nil }()
	return e.Schedule(now)
}

// recallGang is for an entry that is new.
func (e *Engine) recallGang(w *entry) {
	if e.memory == nil {
		return
	}
	if m, has := e.memory.gangs[w.Gang.Key]; has {
		w.admission, w.incarnation = m.admission, w.Gang.Incarnation
		w.claimedAt, w.inPiecesSince, w.ableSince, w.healBy, w.victims = m.claimedAt, m.inPiecesSince, m.ableSince, m.healBy, m.victims
		w.placedIn, w.victimsAt, w.firmUntil = min(m.placedIn, 1), m.victimsAt, m.firmUntil
	}
}

// recallRest follows the entries, and comes before any turn.
func (e *Engine) recallRest() {
	m := e.memory
	if m == nil {
		return
	}
	e.pass.first, e.evictions.owners, e.evictions.paidBy = m.first, m.owners, m.paidBy
	for i := range m.reservations {
		e.recallReservation(&m.reservations[i])
	}
	e.absorb()
	all := slices.SortedFunc(maps.Values(e.byGang), func(a, b *entry) int { return a.Rank.Admitted().Compare(b.Rank.Admitted()) })
	for _, w := range all {
		// Room may have come free since.
		if c, room := w.Cohort, m.gangs[w.Gang.Key].room; c != nil && c.Room == turn.Untried && room != turn.Untried && !e.placer.HasSlotsFor(w.Gang) {
			e.turns.SetRoom(c, room)
		}
		if w.charge.Owed != nil && !m.gangs[w.Gang.Key].isOwed { // it was charged as one that may have room
			e.touch(w)
		}
	}
	e.absorb()
	for _, w := range all {
		e.recallTurn(w, m.gangs[w.Gang.Key])
	}
	e.wakeUps.swept = e.wakeUps.changes
	if e.timers.Remove(&e.wakeUps.retry); !m.retry.IsZero() {
		e.timers.Start(&e.wakeUps.retry, m.retry)
	}
}

// recallTurn must go by rank, since a gang that waits for quota may bar those behind it.
func (e *Engine) recallTurn(w *entry, m gangMemory) {
	if w.HasPlanned, w.obstacle, w.isStale = m.hasPlanned, m.obstacle, m.isStale; m.isPlanCurrent {
		w.plannedAt = e.wakeUps.changes
	}
	if e.noteObstacle(w, nil, evict.Result{Wake: m.replan}); w.Line == nil || e.firstOf(w.Line) != w {
		return
	}
	if b := e.gate(w); m.isBlocked && b != nil {
		e.turns.Wait(w.Line, b)
		e.hasCome(w, b.Until)
	} else if !m.isBlocked && m.isParked(w) {
		e.turns.Wait(w.Line, nil)
	}
}

// isParked reports whether a gang has had its turn, and still has neither room nor a hold to look after.
func (m gangMemory) isParked(w *entry) bool {
	return m.room != turn.Untried && w.Cohort != nil && w.Cohort.Room != turn.Untried && !w.HasHolds()
}

func (e *Engine) recallReservation(r *reservationMemory) {
	w := e.byGang[e.cluster.Gang(r.gang)]
	if w == nil || !w.mayStep() || w.Gang.IsRunning() || w.HasHolds() {
		return
	}
	h := &r.hold
	h.Kind, h.Owner, h.Room = hold.Reservation, &w.Owner, &model.Hold{}
	for _, part := range r.parts {
		room := &model.NodeHold{Node: e.cluster.Node(part.node), Awaited: part.awaited}
		for i, count := range part.counts[:min(len(part.counts), len(w.Cohort.Shapes))] {
			if count > 0 && room.Node != nil {
				shape := e.cluster.ShapeOn(w.Cohort.Shapes[i], room.Node)
				room.PodSets = append(room.PodSets, model.PodSet{Shape: shape, Count: count})
				h.Need.Add(shape.Request, count)
			}
		}
		if room.PodSets != nil {
			h.Room.Nodes = append(h.Room.Nodes, room)
		}
	}
	e.ledger.Keep(h)
	w.KeepsTurn, w.overreaches, w.reservedIn = r.keepsTurn, r.overreaches, e.pass.number
	e.touch(w)
}
