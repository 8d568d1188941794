package evict

import (
	"cmp"
	"math"
	"slices"

	"berth.dev/berth/internal/engine/protect"
)

// isHopeless reports whether amounts alone show that no choice of victims gives a covering its slots. Most often they do
// when greed has failed: there are victims enough, but not so many of them may go together.
func (c *covering) isHopeless() bool {
	size, lacks := c.shape.Request.Of(c.key), c.need-c.slots
	var prices []int64 // of each slot that could be gained, in the key resource
	gains := map[*host]bool{}
	for _, o := range c.all {
		free := o.host.node.Free
		room := slices.Clone(free)
		for _, pod := range o.pods {
			if c.mayGo(pod.goesWith()) {
				room.Add(pod.pod.Shape.Request, 1)
			}
		}
		for slot := o.slots + 1; slot <= min(c.shape.Request.FitsIn(room), o.slots+lacks); slot++ {
			prices, gains[o.host] = append(prices, min(max(int64(slot)*size-free.Of(c.key), 0), size)), true
		}
	}
	return len(prices) < lacks || sumOfLeast(prices, lacks) > c.mostOf(func(pod *unit) int64 {
		if !gains[pod.host] {
			return 0
		}
		return pod.pod.Shape.Request.Of(c.key)
	})
}

// mayGo reports whether a unit may go, by itself or with a group around it.
func (s *selection) mayGo(u *unit) bool { return u != nil && (s.permits(u) || s.mayGo(u.parent)) }

func sumOfLeast(amounts []int64, count int) (sum int64) {
	slices.Sort(amounts)
	for _, amount := range amounts[:min(count, len(amounts))] {
		sum += amount
	}
	return sum
}

// A supply is the most that one candidate can give of something.
type supply struct {
	amountOf func(pod *unit) int64
	most     int64
	// units are those that may go and give any, and amounts what each gives.
	units   []*unit
	amounts []int64
	// rate is the least that it draws on its tightest budget, for each one that it gives.
	rate float64
}

// mostOf returns at least as much of something as the pods of any valid selection have. It holds each group to what it can
// spare, and each candidate to one of its budgets.
func (s *selection) mostOf(amountOf func(pod *unit) int64) (most int64) {
	s.steps.Spend(2 * len(s.pods))
	drawers := map[*budget][]*supply{}
	for _, pod := range s.pods {
		if pod != pod.candidate.pods[0] {
			continue
		}
		y := &supply{amountOf: amountOf}
		if _, _, y.most = s.measure(y, pod.candidate.root); y.most > 0 {
			b := y.tightestBudget()
			drawers[b] = append(drawers[b], y)
		}
	}
	for b, supplies := range drawers {
		most += s.mostWithin(b, supplies)
	}
	return most
}

// measure returns how much a unit holds, how much of that can go while the unit stays, and how much can go at all.
func (s *selection) measure(y *supply, u *unit) (holds, staying, most int64) {
	if u.pod != nil {
		holds = y.amountOf(u)
	}
	var losses []int64 // negated, of the children that use up what it can spare
	for _, child := range u.children {
		childHolds, childStaying, childMost := s.measure(y, child)
		if holds += childHolds; child.counts() == 0 {
			staying += childMost
		} else {
			staying, losses = staying+childStaying, append(losses, childStaying-childMost)
		}
	}
	spare := u.spare
	if s.limits.harm < trimming {
		spare = u.firmSpare
	}
	staying -= sumOfLeast(losses, int(max(spare, 0)))
	if holds == 0 || (u.parent != nil && u.goesWith() != u) || !s.permits(u) {
		return holds, staying, staying
	}
	y.units, y.amounts = append(y.units, u), append(y.amounts, holds)
	return holds, staying, holds
}

// tightestBudget sets the supply's rate, and returns nil if there is no budget on which all of its units draw.
func (y *supply) tightestBudget() (tightest *budget) {
	for _, d := range y.units[0].ruling.draws {
		b, rate := d.budget, never
		for i, u := range y.units {
			rate = min(rate, (u.drawOn(b, protect.Binding)+u.drawOn(b, protect.Indivisible)+u.drawOn(b, protect.Counted))/float64(y.amounts[i]))
		}
		if rate > 0 && (tightest == nil || b.allowed/rate < tightest.allowed/y.rate) {
			tightest, y.rate = b, rate
		}
	}
	return tightest
}

// mostWithin spends a budget, which may be nil, on the supplies that draw least for what they give.
func (s *selection) mostWithin(b *budget, supplies []*supply) int64 {
	left, most := never, 0.0
	if b != nil {
		left = b.allowed
	}
	for i := 0; b != nil && !s.limits.withinShares && i < len(supplies); i++ {
		for _, u := range supplies[i].units {
			left = max(left, math.Ceil(b.allowed)-1+u.drawOn(b, protect.Indivisible))
		}
	}
	slices.SortStableFunc(supplies, func(x, y *supply) int { return cmp.Compare(x.rate, y.rate) })
	for _, y := range supplies {
		given := min(float64(y.most), max(left, 0)/y.rate)
		most, left = most+given, left-given*y.rate
	}
	return int64(most * (1 + 1e-9))
}

// drawOn returns how much a unit that has been ruled on draws on a budget, with some force.
func (u *unit) drawOn(b *budget, force protect.Force) (amount float64) {
	for _, d := range u.ruling.draws {
		if d.budget == b && d.force == force {
			amount += d.amount
		}
	}
	return amount
}
