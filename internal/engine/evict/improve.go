package evict

import (
	"cmp"
	"slices"
)

// improve looks for a cheaper covering than the greedy one, or for any if that failed, and leaves the best in place.
// Greed misses nodes that are dear alone but share their gangs, so it starts again from each of the likeliest, and
// then tries doing without each choice. It is told the cost from before the covering, and how many slots it lacked.
func (c *covering) improve(covered bool, before cost, lacked int) bool {
	var best []choice
	least, stop := failed, c.steps.Left()/2
	keep := func(covered bool) (isBetter bool) {
		if covered {
			c.dropSpareChoices()
		}
		if isBetter = covered && c.cost < least; isBetter {
			best, least = slices.Clone(c.choices), c.cost
		}
		return isBetter
	}
	keep(covered)
	seeds := slices.SortedStableFunc(slices.Values(c.all), func(a, b *option) int { return cmp.Compare(a.firstRate, b.firstRate) })
	floor := seeds[0].firstRate*float64(lacked)*(1+1e-8) + float64(c.need)
	goesOn := func() bool { return c.steps.Left() > max(stop, 0) && float64(least-before) > floor }
	const mostSeeds = 64
	for i := 0; i < min(len(seeds), mostSeeds) && goesOn() && seeds[i].firstRate != never; i++ {
		c.replay(nil)
		if c.appraise(seeds[i]); seeds[i].rate != never {
			c.play(choice{seeds[i], seeds[i].best})
			keep(c.fill(nil))
		}
	}
	for isBetter := true; isBetter; {
		isBetter = false
		for i := 0; i < len(best) && goesOn(); i++ {
			for j := i; j < min(len(best), i+8) && goesOn(); j++ {
				avoided := best[i].option
				c.replay(slices.Concat(best[:i], best[min(i+1, j):j], best[j+1:]))
				isBetter = keep(c.fill(avoided)) || isBetter
			}
		}
	}
	c.replay(best)
	return c.slots >= c.need
}

// replay starts again, and makes these choices.
func (c *covering) replay(choices []choice) {
	c.keepFirst(c.base)
	c.recount(false)
	for _, o := range c.changed {
		o.rate, o.isChanged = o.firstRate, false
		c.byRate.Put(o)
	}
	c.turn++
	c.changed, c.choices = c.changed[:0], c.choices[:0]
	for _, ch := range choices {
		c.play(ch)
	}
}

// dropSpareChoices takes back those that later ones have made needless.
func (c *covering) dropSpareChoices() {
	c.choices = slices.DeleteFunc(c.choices, func(ch choice) bool {
		defer c.recount(false)
		before := c.cost
		return c.slots > c.need && c.giveBack(ch.pods, func() bool {
			c.recount(false)
			return c.slots >= c.need && c.cost < before
		})
	})
}
