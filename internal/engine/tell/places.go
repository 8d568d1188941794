package tell

import (
	"slices"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/engine/share"
	"berth.dev/berth/internal/engine/turn"
)

// places knows each waiting gang's place in its queue. Lines cannot say, since they are heaps and a queue has many.
type places struct {
	// queues holds the tickets of each queue, in order.
	queues  map[*share.Queue][]*ticket
	tickets map[*turn.Waiter]*ticket
	// changed lists the gangs whose tickets may be out of date, some perhaps twice.
	changed []*turn.Waiter
	// moved holds those that others have pushed or pulled into another range of places. One that comes or
	// goes moves one gang for each range behind it, which is some twenty in the longest line.
	moved map[*ticket]struct{}
}

// A ticket is a gang's standing as its queue's list has it, and the place that it was last given.
type ticket struct {
	standing
	place int
}

type standing struct {
	waiter *turn.Waiter
	queue  *share.Queue
	rank   turn.Rank
}

// standingOf returns the one that a gang should have, if it waits in line to start.
func standingOf(w *turn.Waiter) (_ standing, waits bool) {
	if w.Line == nil || w.Rank.Stage == turn.Required || w.Rank.Stage == turn.Growing {
		return standing{}, false
	}
	return standing{w, w.Line.Queue, *w.Rank.Admitted()}, true
}

func (p *places) find(t *ticket) int {
	at, _ := slices.BinarySearchFunc(p.queues[t.queue], t, func(a, b *ticket) int { return a.rank.Compare(&b.rank) })
	return at
}

// renumber gives a gang the first place of the range that it is now in, and reports whether that is new.
func (p *places) renumber(t *ticket) bool {
	before := t.place
	t.place, _ = v1alpha1.PlaceRange(p.find(t) + 1)
	return t.place != before
}

// update follows the gangs that have changed. One that came and went in a single pass costs nothing.
func (p *places) update() {
	for _, w := range p.changed {
		if due, _ := standingOf(w); p.tickets[w] != nil && p.tickets[w].standing != due {
			p.remove(p.tickets[w])
		}
	}
	for _, w := range p.changed {
		if due, waits := standingOf(w); waits && p.tickets[w] == nil {
			p.insert(&ticket{standing: due})
		}
	}
	for _, w := range p.changed {
		if t := p.tickets[w]; t != nil {
			p.renumber(t)
		}
	}
	clear(p.changed)
	p.changed = p.changed[:0]
}

func (p *places) insert(t *ticket) {
	at := p.find(t)
	list := slices.Insert(p.queues[t.queue], at, t)
	p.tickets[t.waiter], p.queues[t.queue] = t, list
	for _, last := v1alpha1.PlaceRange(at + 1); last < len(list); _, last = v1alpha1.PlaceRange(last + 1) {
		p.moved[list[last]] = struct{}{}
	}
}

func (p *places) remove(t *ticket) {
	list, at := p.queues[t.queue], p.find(t)
	if at < len(list)/2 { // most leave near the front
		copy(list[1:], list[:at])
		list[0], list = nil, list[1:]
	} else {
		list = slices.Delete(list, at, at+1)
	}
	if p.queues[t.queue] = list; len(list) == 0 {
		delete(p.queues, t.queue)
	}
	delete(p.tickets, t.waiter)
	delete(p.moved, t)
	for _, last := v1alpha1.PlaceRange(at + 1); last <= len(list); _, last = v1alpha1.PlaceRange(last + 1) {
		p.moved[list[last-1]] = struct{}{}
	}
}
