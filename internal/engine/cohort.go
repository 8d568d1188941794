package engine

import (
	"slices"
	"time"

	"berth.dev/berth/internal/engine/place"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

// A cohort is the gangs whose next steps are alike, in any queue. Where one finds no room none does, so a
// cohort is parked and woken as one, however many gangs it has.
type cohort struct {
	signature string
	shapes    []*model.Shape
	members   set[*entry]
	lines     set[*line]

	// hopeless is whether its step would not fit even the empty cluster.
	hopeless bool
	room     room
	outcome  place.Outcome
	// refused is the last set of reservations whose room was not enough for it.
	refused []*reservation
	// restsUntil is the earliest that it may be woken, and rest is set if it is due to be.
	restsUntil time.Time
	rest       timer

	// why is worked out when it is first asked for, and shared by the cohort's gangs.
	why   reason.Reason
	whyAt uint64
	// bulletin is kept while it is hopeless, since its gangs are then in no line.
	bulletin bulletin
}

// room is what is known of the room for a cohort.
type room uint8

const (
	untried room = iota
	onlyReserved
	noRoom
)

type set[T comparable] map[T]struct{}

// sample returns one of the members, which are alike for the caller's purpose.
func (c *cohort) sample() *model.Gang {
	for w := range c.members {
		return w.gang
	}
	return nil
}

// joinCohort moves a gang to the cohort that it now belongs to, if it has the pods for a step.
func (e *Engine) joinCohort(w *entry) {
	g, old := w.gang, w.cohort
	if w.cohort = nil; g.Problem == nil && place.HasNext(g) {
		w.cohort = e.cohortFor(g)
		w.cohort.members[w] = struct{}{}
	}
	if old == nil || old == w.cohort {
		return
	}
	w.explained, w.planned = false, false
	if len(w.claims) > 0 && (w.cohort == nil || !w.gang.Root.IsFormed() || !slices.Equal(old.shapes, w.cohort.shapes)) {
		e.dropClaims(w)
		w.resumes = true
	}
	e.unreserve(w)
	if delete(old.members, w); len(old.members) == 0 {
		e.setRoom(old, untried)
		e.timers.Remove(&old.rest)
		delete(e.cohorts, old.signature)
	}
}

func (e *Engine) cohortFor(g *model.Gang) *cohort {
	e.signature = place.AppendSignature(e.signature[:0], g.Root)
	for group := range g.Root.All() { // its reason names subgroups
		e.signature = append(append(e.signature, group.Spec.Name...), 0)
	}
	c := e.cohorts[string(e.signature)]
	if c == nil {
		c = &cohort{signature: string(e.signature), shapes: place.WaitingShapes(g), members: set[*entry]{}, lines: set[*line]{}}
		c.rest.fire = func() { e.wakeCohort(c) }
		e.cohorts[c.signature] = c
		if c.hopeless = !e.barePlacer.MayFit(g); c.hopeless {
			e.setRoom(c, noRoom)
		}
	}
	return c
}

// setRoom records what a search found. A cohort that has been tried is listed under its shapes, to be woken.
func (e *Engine) setRoom(c *cohort, room room) {
	before := c.room
	c.room, c.refused = room, nil
	for _, shape := range c.shapes {
		switch {
		case room == untried:
			if delete(e.parked[shape], c); len(e.parked[shape]) == 0 {
				delete(e.parked, shape)
			}
		case e.parked[shape] == nil:
			e.parked[shape] = set[*cohort]{c: {}}
		default:
			e.parked[shape][c] = struct{}{}
		}
	}
	if room == untried || (room == noRoom && before != noRoom) {
		for l := range c.lines {
			l.tried = room == noRoom
			e.agenda.update(l)
		}
	}
}
