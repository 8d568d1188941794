package turn

import (
	"iter"
	"maps"

	"berth.dev/berth/internal/engine/place"
	"berth.dev/berth/internal/model"
)

// A Cohort is the gangs whose next steps are alike, in any queue. Where one finds no room none does, so a
// cohort is parked and woken as one, however many gangs it has.
type Cohort struct {
	Signature string
	Shapes    []*model.Shape
	// IsHopeless is whether its step would not fit even the empty cluster.
	IsHopeless bool
	Room       Room
	// Effort counts its searches in a row that ran out of steps. GaveUp is whether the last for free room did.
	Effort int
	GaveUp bool

	members set[*Waiter]
	lines   set[*Line]
}

// Room is what is known of the room for a cohort.
type Room uint8

// The states of knowledge.
const (
	Untried Room = iota
	OnlyReserved
	NoRoom
)

// Members yields its gangs, in no order.
func (c *Cohort) Members() iter.Seq[*Waiter] { return maps.Keys(c.members) }

// Len is how many gangs it has. A cohort that has none is never used again.
func (c *Cohort) Len() int { return len(c.members) }

// Sample returns one of the members, which are alike for the caller's purpose.
func (c *Cohort) Sample() *Waiter {
	for w := range c.members {
		return w
	}
	return nil
}

// Join moves a gang that is in no line to the cohort that it now belongs to, if it has the pods for a step.
// Pools are those that it may choose from. It reports whether the cohort is new.
func (t *Turns) Join(w *Waiter, pools []*model.Pool) (isNew bool) {
	g, old := w.Gang, w.Cohort
	if w.Cohort = nil; g.Problem == nil && place.HasNext(g) {
		t.signature = place.AppendSignature(t.signature[:0], g.Root)
		for group := range g.Root.All() { // its reason names subgroups
			t.signature = append(append(t.signature, group.Spec.Name...), 0)
		}
		for _, pool := range pools {
			t.signature = append(append(t.signature, pool.Name...), 1)
		}
		if w.Cohort = t.cohorts[string(t.signature)]; w.Cohort == nil {
			w.Cohort = &Cohort{Signature: string(t.signature), Shapes: place.WaitingShapes(g), members: set[*Waiter]{}, lines: set[*Line]{}}
			t.cohorts[w.Cohort.Signature], isNew = w.Cohort, true
		}
		w.Cohort.members[w] = struct{}{}
	}
	if old != nil && old != w.Cohort {
		if delete(old.members, w); len(old.members) == 0 {
			t.SetRoom(old, Untried)
			delete(t.cohorts, old.Signature)
		}
	}
	return isNew
}

// SetRoom records what a search found. A cohort that has been tried is parked under its shapes, to be woken.
func (t *Turns) SetRoom(c *Cohort, room Room) {
	before := c.Room
	if c.Room = room; (before == Untried) != (room == Untried) {
		for _, shape := range c.Shapes {
			model.PutUnder(t.parked, shape, c, struct{}{}, room != Untried)
		}
	}
	if room == Untried || (room == NoRoom && before != NoRoom) {
		for l := range c.lines {
			// Its gangs may still find victims.
			l.hasTried, l.isCalled = room == NoRoom, l.isCalled || (l.HasTurn() && !l.First().HasPlanned)
			t.agenda.update(l)
		}
	}
}

// SetHopeless says whether a cohort could start on the empty cluster.
func (t *Turns) SetHopeless(c *Cohort, isHopeless bool) {
	if c.IsHopeless = isHopeless; isHopeless {
		t.SetRoom(c, NoRoom)
	} else {
		t.SetRoom(c, Untried)
	}
}

// Parked returns the cohorts that wait for room, and have a shape that some change may have opened nodes to.
func (t *Turns) Parked(isOpened func(*model.Shape) bool) (cohorts []*Cohort) {
	for shape, parked := range t.parked {
		if isOpened(shape) {
			for c := range parked {
				if !c.IsHopeless {
					cohorts = append(cohorts, c)
				}
			}
		}
	}
	return cohorts
}
