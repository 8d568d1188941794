package evict

import (
	"cmp"
	"math"

	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

// A Merit compares the results of searches for one claimant in different pools. The zero one is of a result with no plan.
type Merit struct {
	exists bool
	// now is what the plan of this instant loses, and price counts any waiting instead.
	now   loss
	price float64
	// A move, and a plan that opens later, are weighed against others by price alone.
	isByPrice        bool
	preempts, breaks bool
	// priority is the highest of the victims in the claimant's queue.
	priority int32
}

func (p *Planner) meritOf(c *Claim, victims []Victim) Merit {
	prices := p.pricesFor(c)
	size, _ := prices.measure(c)
	m := Merit{exists: true, now: prices.lossOf(victims), isByPrice: len(victims) == 0, priority: math.MinInt32}
	m.price = m.now.price(size)
	for _, victim := range victims {
		m.isByPrice, m.breaks = m.isByPrice || victim.Rule == reason.Moved, m.breaks || victim.Breaks
		if victim.Gang.Queue == c.Gang.Queue {
			m.preempts, m.priority = true, max(m.priority, victim.Gang.Priority)
		}
	}
	return m
}

// Exists reports whether there is a plan, now or later.
func (m Merit) Exists() bool { return m.exists }

// IsFree reports whether the plan neither loses nor waits.
func (m Merit) IsFree() bool { return m.exists && m.price == 0 }

// Beats applies the order of preference.
func (m Merit) Beats(other Merit) bool {
	switch {
	case !m.exists || !other.exists:
		return m.exists
	case m.isByPrice || other.isByPrice:
		return m.price < other.price
	}
	return cmp.Or(model.TrueFirst(other.preempts, m.preempts), model.TrueFirst(other.breaks, m.breaks),
		cmp.Compare(m.priority, other.priority), cmp.Compare(m.price, other.price)) < 0
}
