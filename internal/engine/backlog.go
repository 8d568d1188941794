package engine

import (
	"cmp"
	"time"

	"berth.dev/berth/internal/engine/place"
	"berth.dev/berth/internal/heap"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

// backlog holds the gangs that have a step to take. Gangs whose next steps are alike form a cohort: where
// one does not fit none does, so a cohort is parked and woken as one, however many gangs it has.
type backlog struct {
	waiters map[*model.Gang]*waiter
	cohorts map[string]*cohort
	// awake holds the cohorts that are not parked, by their first gang.
	awake heap.Heap[*cohort]
	// parked holds the others, under each of their shapes.
	parked    map[*model.Shape]map[*cohort]struct{}
	signature []byte
}

type cohort struct {
	heap.Position
	signature string
	shapes    []*model.Shape
	waiters   heap.Heap[*waiter]

	parked  bool
	outcome place.Outcome
	// restsUntil is the earliest that it may be woken, and rest is set if it is due to be.
	restsUntil time.Time
	rest       timer
	// why is worked out when it is first asked for, and shared by the cohort's gangs.
	why   reason.Reason
	whyAt model.Cursor
}

// A waiter is a gang with its place in line, as of when it was filed.
type waiter struct {
	heap.Position
	gang   *model.Gang
	cohort *cohort

	stage    stage
	priority int32
	surplus  int // pods that it has beyond the start, so that elastic gangs grow in turns
	created  time.Time

	explained bool
}

// stage says which gangs go first whatever their priority.
type stage uint8

const (
	completing stage = iota // it holds room that is of no use until its minimum is bound
	starting
	growing
)

func (w *waiter) compare(other *waiter) int {
	if order := cmp.Or(int(w.stage)-int(other.stage), cmp.Compare(other.priority, w.priority), w.surplus-other.surplus, w.created.Compare(other.created)); order != 0 {
		return order
	}
	return w.gang.Key.Compare(other.gang.Key)
}

func newBacklog() backlog {
	return backlog{
		waiters: map[*model.Gang]*waiter{},
		cohorts: map[string]*cohort{},
		awake:   heap.New(func(a, b *cohort) int { return a.waiters.First().compare(b.waiters.First()) }),
		parked:  map[*model.Shape]map[*cohort]struct{}{},
	}
}

// next returns the first gang that is not parked, or nil.
func (b *backlog) next() *waiter {
	if b.awake.Len() == 0 {
		return nil
	}
	return b.awake.First().waiters.First()
}

// file puts a gang that has changed where it now belongs.
func (b *backlog) file(g *model.Gang) {
	old := b.waiters[g]
	delete(b.waiters, g)
	if g.Problem == nil && place.HasNext(g) {
		w := &waiter{gang: g, cohort: b.cohortFor(g), stage: starting, priority: g.Priority, created: g.Created}
		if g.Root.IsFormed() {
			w.stage, w.surplus = growing, g.Root.Placed
		} else if g.Root.Placed > 0 {
			w.stage = completing
		}
		b.waiters[g] = w
		w.cohort.waiters.Put(w)
		b.reorder(w.cohort)
	}
	if old != nil {
		old.cohort.waiters.Remove(old)
		b.reorder(old.cohort)
	}
}

func (b *backlog) cohortFor(g *model.Gang) *cohort {
	b.signature = place.AppendSignature(b.signature[:0], g.Root)
	for group := range g.Root.All() { // its reason names subgroups
		b.signature = append(append(b.signature, group.Spec.Name...), 0)
	}
	c := b.cohorts[string(b.signature)]
	if c == nil {
		c = &cohort{signature: string(b.signature), shapes: place.WaitingShapes(g), waiters: heap.New((*waiter).compare)}
		b.cohorts[c.signature] = c
	}
	return c
}

func (b *backlog) reorder(c *cohort) {
	switch {
	case c.waiters.Len() == 0:
		b.awake.Remove(c)
		b.unpark(c)
		delete(b.cohorts, c.signature)
	case !c.parked:
		b.awake.Put(c)
	}
}

func (b *backlog) park(c *cohort) {
	b.awake.Remove(c)
	c.parked = true
	for _, shape := range c.shapes {
		if b.parked[shape] == nil {
			b.parked[shape] = map[*cohort]struct{}{}
		}
		b.parked[shape][c] = struct{}{}
	}
}

func (b *backlog) unpark(c *cohort) {
	if !c.parked {
		return
	}
	c.parked = false
	for _, shape := range c.shapes {
		if delete(b.parked[shape], c); len(b.parked[shape]) == 0 {
			delete(b.parked, shape)
		}
	}
	if c.waiters.Len() > 0 {
		b.awake.Put(c)
	}
}
