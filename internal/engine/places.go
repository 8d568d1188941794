package engine

import (
	"slices"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/engine/share"
)

// places knows each waiting gang's place in its queue. Lines cannot say, since they are heaps and a queue has many.
// It decides nothing, so it is kept only once a status has been asked for.
type places struct {
	rolls map[*share.Queue]roll
	// refiled lists the gangs whose tickets may be out of date, some perhaps twice.
	refiled []*entry
	// moved holds the gangs that others have pushed or pulled into another range of places. One that comes or
	// goes moves one gang for each range behind it, which is some twenty in the longest line.
	moved set[*entry]
}

// A roll is the tickets of one queue, in order.
type roll []*ticket

// A ticket is a gang's standing as its roll has it.
type ticket struct {
	holder *entry
	queue  *share.Queue
	rank   rank
}

// spot is a gang's ticket, if it has one, and the place that it was last given.
type spot struct {
	ticket *ticket
	place  int
}

// standing returns the ticket that a gang should have, if it waits in line to start.
func (w *entry) standing() (t ticket, waits bool) {
	if w.line == nil || w.rank.stage == required || w.rank.stage >= growing {
		return t, false
	}
	t = ticket{w, w.line.queue, w.rank}
	if t.rank.stage == admitting { // admission is only a step on its way
		t.rank.stage = starting
	}
	return t, true
}

func (r roll) find(t *ticket) int {
	at, _ := slices.BinarySearchFunc(r, t, func(a, b *ticket) int { return a.rank.compare(&b.rank) })
	return at
}

// renumber gives a gang the first place of the range that it is now in, and reports whether that is new.
func (p *places) renumber(w *entry) bool {
	before := w.place
	w.place, _ = v1alpha1.PlaceRange(p.rolls[w.ticket.queue].find(w.ticket) + 1)
	return w.place != before
}

func (p *places) note(w *entry) {
	if p.rolls != nil && (w.line != nil || w.ticket != nil) {
		p.refiled = append(p.refiled, w)
	}
}

// update follows the gangs that were refiled. One that came and went in a single pass costs nothing.
func (p *places) update() {
	for _, w := range p.refiled {
		if due, _ := w.standing(); w.ticket != nil && *w.ticket != due {
			p.remove(w)
		}
	}
	for _, w := range p.refiled {
		if due, waits := w.standing(); waits && w.ticket == nil {
			p.insert(new(due))
		}
	}
	for _, w := range p.refiled {
		if w.ticket != nil {
			p.renumber(w)
		}
	}
	clear(p.refiled)
	p.refiled = p.refiled[:0]
}

func (p *places) insert(t *ticket) {
	at := p.rolls[t.queue].find(t)
	r := slices.Insert(p.rolls[t.queue], at, t)
	t.holder.ticket, p.rolls[t.queue] = t, r
	for _, last := v1alpha1.PlaceRange(at + 1); last < len(r); _, last = v1alpha1.PlaceRange(last + 1) {
		p.moved[r[last].holder] = struct{}{}
	}
}

func (p *places) remove(w *entry) {
	queue := w.ticket.queue
	r := p.rolls[queue]
	at := r.find(w.ticket)
	if at < len(r)/2 { // most leave near the front
		copy(r[1:], r[:at])
		r[0], r = nil, r[1:]
	} else {
		r = slices.Delete(r, at, at+1)
	}
	if w.spot, p.rolls[queue] = (spot{}), r; len(r) == 0 {
		delete(p.rolls, queue)
	}
	delete(p.moved, w)
	for _, last := v1alpha1.PlaceRange(at + 1); last <= len(r); _, last = v1alpha1.PlaceRange(last + 1) {
		p.moved[r[last-1].holder] = struct{}{}
	}
}
