package tell

import (
	"math"
	"slices"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/engine/share"
	"berth.dev/berth/internal/engine/turn"
)

// places knows each waiting gang's place in its queue. Lines cannot say, since they are heaps and a queue has many.
type places struct {
	// queues holds the tickets of each queue, in order.
	queues map[*share.Queue][]*ticket
	// series holds those of each series, in order.
	series  map[series][]*ticket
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
	// order is its rank with its round for a load. Places take it that users will have one turn each in a round.
	order turn.Rank
}

// A series is gangs whose order no user's load can change.
type series struct {
	user     *share.User
	priority int32
	isBumped bool
}

type standing struct {
	waiter *turn.Waiter
	queue  *share.Queue
	rank   turn.Rank
	series series
}

// standingOf returns the one that a gang should have, if it waits in line to start.
func standingOf(w *turn.Waiter) (_ standing, waits bool) {
	if w.Line == nil || w.Rank.Stage == turn.Required || w.Rank.Stage == turn.Growing {
		return standing{}, false
	}
	return standing{w, w.Line.Queue, w.Rank.Admitted().WithLoad(0), series{w.User, w.Rank.Priority, w.Gang.IsBumped}}, true
}

func (p *places) find(t *ticket) int {
	at, _ := slices.BinarySearchFunc(p.queues[t.queue], t, func(a, b *ticket) int { return a.order.Compare(&b.order) })
	return at
}

func (p *places) findInSeries(t *ticket) int {
	at, _ := slices.BinarySearchFunc(p.series[t.series], t, func(a, b *ticket) int { return a.rank.Compare(&b.rank) })
	return at
}

// roundOf returns the round of a ticket that goes at some index of its series. A new series joins the round that is
// next, at its front if its user has less load than the one who is there.
func (p *places) roundOf(t *ticket, at int) float64 {
	own, list := p.series[t.series], p.queues[t.queue]
	switch {
	case at < len(own):
		return own[at].order.Load()
	case at > 0:
		return own[at-1].order.Load() + 1
	}
	t.order = t.rank.WithLoad(math.Inf(-1))
	next := p.find(t)
	switch {
	case next == len(list):
		return 0
	case t.waiter.Rank.Load() < list[next].waiter.Rank.Load():
		return list[next].order.Load() - 0.5
	default:
		return list[next].order.Load()
	}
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
	var fresh []*ticket
	for _, w := range p.changed {
		if due, waits := standingOf(w); waits && p.tickets[w] == nil {
			p.tickets[w] = &ticket{standing: due}
			fresh = append(fresh, p.tickets[w])
		}
	}
	slices.SortFunc(fresh, func(a, b *ticket) int { return a.rank.Compare(&b.rank) })
	for _, t := range fresh {
		p.insert(t)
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
	at := p.findInSeries(t)
	t.order = t.rank.WithLoad(p.roundOf(t, at))
	p.series[t.series] = slices.Insert(p.series[t.series], at, t)
	at = p.find(t)
	list := slices.Insert(p.queues[t.queue], at, t)
	p.queues[t.queue] = list
	for _, last := v1alpha1.PlaceRange(at + 1); last < len(list); _, last = v1alpha1.PlaceRange(last + 1) {
		p.moved[list[last]] = struct{}{}
	}
}

// cut takes a ticket out of a list, and returns what is left.
func cut[K comparable](lists map[K][]*ticket, key K, at int) []*ticket {
	list := lists[key]
	if at < len(list)/2 { // most leave near the front
		copy(list[1:], list[:at])
		list[0], list = nil, list[1:]
	} else {
		list = slices.Delete(list, at, at+1)
	}
	if lists[key] = list; len(list) == 0 {
		delete(lists, key)
	}
	return list
}

func (p *places) remove(t *ticket) {
	cut(p.series, t.series, p.findInSeries(t))
	at := p.find(t)
	list := cut(p.queues, t.queue, at)
	delete(p.tickets, t.waiter)
	delete(p.moved, t)
	for _, last := v1alpha1.PlaceRange(at + 1); last <= len(list); _, last = v1alpha1.PlaceRange(last + 1) {
		p.moved[list[last-1]] = struct{}{}
	}
}
