package evict

import (
	"cmp"
	"slices"
)

// mostSeeds is how many sites a covering is begun from.
const mostSeeds = 64

// improve looks for a cheaper covering than the greedy one, or for any if that failed, and leaves the best in place.
// Greed misses sites that are dear alone but share their gangs, so it starts again from each of the likeliest, and
// then tries doing without each move.
func (c *covering) improve(covered bool) bool {
	var best []move
	least, stop := cost(-1), c.steps.Left()*3/4
	keep := func(covered bool) (better bool) {
		if covered {
			c.dropSpareMoves()
		}
		if better = covered && (least < 0 || c.cost < least); better {
			best, least = slices.Clone(c.moves), c.cost
		}
		return better
	}
	keep(covered)
	floor := c.floor()
	goesOn := func() bool { return c.steps.Left() > stop && (least < 0 || float64(least-c.startCost) > floor) }
	seeds := slices.SortedStableFunc(slices.Values(c.all), func(a, b *site) int { return cmp.Compare(a.firstRate, b.firstRate) })
	for _, seed := range seeds[:min(len(seeds), mostSeeds)] {
		if !goesOn() || seed.firstRate == never {
			break
		}
		c.replay(nil)
		if c.appraise(seed); seed.rate != never {
			c.play(move{seed, slices.Clone(seed.best)})
			keep(c.fill(nil))
		}
	}
	for better := true; better; {
		better = false
		for i := 0; i < len(best) && goesOn(); i++ {
			for j := i; j < min(len(best), i+8) && goesOn(); j++ {
				taboo := best[i].site
				c.replay(slices.Concat(best[:i], best[min(i+1, j):j], best[j+1:]))
				better = keep(c.fill(taboo)) || better
			}
		}
	}
	c.replay(best)
	return least >= 0 && c.slots >= c.need
}

// floor is about the least that any covering could cost.
func (c *covering) floor() float64 {
	rate := never
	for _, st := range c.all {
		rate = min(rate, st.firstRate)
	}
	return rate*float64(c.need-c.startSlots)*(1+1e-8) + float64(c.need)
}

// replay starts again, and makes these moves.
func (c *covering) replay(moves []move) {
	c.keepFirst(c.base)
	c.recount(false)
	for _, st := range c.changed {
		st.rate, st.isChanged = st.firstRate, false
		c.byRate.Put(st)
	}
	c.turn++
	c.changed, c.moves = c.changed[:0], c.moves[:0]
	for _, m := range moves {
		c.play(m)
	}
}

// dropSpareMoves takes back the moves that later ones have made needless.
func (c *covering) dropSpareMoves() {
	for i := 0; i < len(c.moves) && c.slots > c.need; i++ {
		pods := slices.DeleteFunc(slices.Clone(c.moves[i].pods), func(pod *unit) bool { return !pod.chosen })
		before := c.cost
		for _, pod := range pods {
			c.set(pod, false)
		}
		if c.recount(false); c.slots >= c.need && c.cost < before && c.isValid() {
			c.moves = slices.Delete(c.moves, i, i+1)
			i--
			continue
		}
		for _, pod := range pods {
			c.set(pod, true)
		}
		c.recount(false)
	}
}
