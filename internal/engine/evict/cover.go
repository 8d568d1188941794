package evict

import (
	"cmp"
	"math"
	"slices"

	"berth.dev/berth/internal/heap"
	"berth.dev/berth/internal/model"
)

// A covering chooses victims until some nodes have enough slots for one shape. At each turn it takes the set of
// pods on one node that costs least for each slot that it gains, there or wherever their gangs also run.
type covering struct {
	*selection
	shape *model.Shape
	// key is the resource that the shape is sized by.
	key         model.Resource
	need, slots int
	// base is how many picks were made before it began.
	base int

	all    []*option
	byRate heap.Heap[*option]
	// touched holds the options whose slots are to be counted again.
	touched []*option
	turn    int
}

// An option is a node with pods that could go.
type option struct {
	heap.Position
	host  *host
	order int
	pods  []*unit // the cheapest first
	slots int

	// rate is the cost of a slot. It is a hopeful guess unless it was worked out in this turn, and then best achieves it.
	rate, firstRate float64
	turn            int
	best            []*unit
	isTouched       bool
}

var never = math.Inf(1)

// cover gains need slots for a shape on some nodes, or chooses nothing and reports false.
func (s *selection) cover(shape *model.Shape, need int, nodes []*model.Node, thorough bool) bool {
	c := &covering{selection: s, shape: shape, key: s.cluster.Lead(shape).ID, need: need, base: len(s.picks), turn: 1}
	c.byRate = heap.New(func(a, b *option) int { return cmp.Or(cmp.Compare(a.rate, b.rate), a.order-b.order) })
	s.steps.Spend(4 + len(nodes))
	for _, n := range nodes {
		c.slots += s.cluster.Slots(shape, n)
	}
	if c.slots >= need {
		return true
	}
	for _, n := range nodes {
		if h := s.knownHost(n); h != nil && s.cluster.Admits(shape, n) {
			c.addOption(h)
		}
	}
	s.covering = c
	wasStuck := s.gotStuck
	covered := c.fill()
	hasChosen := len(s.picks) > c.base
	if s.gotStuck = s.gotStuck || (!covered && len(s.picks) > 0); !covered && s.gotStuck && s.isPlain() {
		if c.restart(); c.isHopeless() {
			s.gotStuck, hasChosen = wasStuck, false
		}
	}
	if thorough && need > 1 && hasChosen {
		covered = c.improve()
	}
	s.covering = nil
	for _, o := range c.all {
		o.host.option = nil
	}
	if !covered {
		s.keepFirst(c.base)
	}
	return covered
}

func (c *covering) addOption(h *host) {
	// The filter is asked only about the pods that are worth choosing.
	pods := slices.DeleteFunc(slices.Clone(h.pods), func(pod *unit) bool {
		return pod.out || !pod.candidate.isIncluded || !c.limits.permit(pod.goesWith())
	})
	if c.steps.Spend(1 + 2*len(h.pods)); len(pods) == 0 {
		return
	}
	for _, pod := range pods {
		// However much its gang frees elsewhere, no choice gains more than the slots that are lacking.
		pod.rate = rateOf(pod, c.key, int64(c.need-c.slots)*min(c.shape.Request.Of(c.key), heldBeside(pod, pods, c.key)))
	}
	slices.SortFunc(pods, byRate)
	h.option = &option{host: h, order: len(c.all), pods: pods, slots: c.cluster.Slots(c.shape, h.node)}
	c.all = append(c.all, h.option)
	c.setRate(h.option, c.guess(h.option))
}

// heldBeside returns how much of a resource a pod's gang holds among some pods.
func heldBeside(pod *unit, pods []*unit, resource model.Resource) (held int64) {
	for _, other := range pods {
		if other.candidate == pod.candidate {
			held += other.pod.Shape.Request.Of(resource)
		}
	}
	return held
}

// rateOf is the least that a pod could cost for each unit of a resource: its part of what goes with it, and more
// if that is more than is wanted.
func rateOf(pod *unit, resource model.Resource, wanted int64) float64 {
	holds := float64(pod.pod.Shape.Request.Of(resource))
	if holds == 0 {
		return never
	}
	top := pod.goesWith()
	return float64(top.work+perGang) / min(holds*max(top.weight/max(pod.weight, 1e-9), 1), float64(wanted))
}

func byRate(a, b *unit) int {
	if order := cmp.Or(cmp.Compare(a.rate, b.rate), byWork(a, b)); order != 0 {
		return order
	}
	return byName(a, b)
}

// guess returns about the least that a node's next slot could cost.
func (c *covering) guess(o *option) (rate float64) {
	if c.steps.Spend(2); o.slots > 0 && c.shape.IsAloneOn(o.host.node) {
		return never
	}
	lacks := float64(int64(o.slots+1)*c.shape.Request.Of(c.key) - o.host.node.Free.Of(c.key))
	for _, pod := range o.pods {
		if lacks > 0 && !pod.out && pod.rate != never {
			holds := float64(pod.pod.Shape.Request.Of(c.key))
			rate, lacks = rate+pod.rate*min(holds, lacks), lacks-holds
		}
	}
	if lacks > 0 {
		return never
	}
	return rate
}

// recount brings the slots up to date. If the change is to stay, the options that it touched are guessed again.
func (c *covering) recount(stays bool) {
	for _, o := range c.touched {
		slots := c.cluster.Slots(c.shape, o.host.node)
		c.slots, o.slots, o.isTouched = c.slots+slots-o.slots, slots, false
		if stays {
			c.setRate(o, c.guess(o))
		}
	}
	c.touched = c.touched[:0]
}

func (c *covering) setRate(o *option, rate float64) {
	if o.rate = rate; len(c.picks) == c.base {
		o.firstRate = rate
	}
	c.byRate.Put(o)
}

// fill chooses pods until there are slots enough.
func (c *covering) fill() bool {
	for looked := 0; c.slots < c.need; looked++ {
		if c.byRate.Len() == 0 || c.byRate.First().rate == never || c.isSpent() {
			return false
		}
		o := c.byRate.First()
		if o.turn != c.turn {
			// With no steps left, a node that will do is good enough.
			if c.appraise(o); c.steps.Left() > 0 || looked < 4 || o.rate == never {
				continue
			}
		}
		c.take(o.best)
		looked = -1
	}
	return true
}

func (c *covering) take(pods []*unit) {
	c.pickAll(pods)
	c.turn++
	c.recount(true)
}

// improve leaves in place the cheapest covering that it finds. Greed misses nodes that are dear alone but share their
// gangs, so it starts again from each of the likeliest.
func (c *covering) improve() bool {
	pods := len(c.kinds[0].Pods)
	mostStarts := min(64, 1<<18/pods/pods) // the larger the claimant, the more a start costs and the less it can change
	var best []*unit
	least, stop := failed, max(c.steps.Left()/2, 0)
	starts := slices.SortedStableFunc(slices.Values(c.all), func(a, b *option) int { return cmp.Compare(a.firstRate, b.firstRate) })
	for i := 0; ; i++ {
		if c.slots >= c.need && c.cost < least {
			best, least = slices.Clone(c.picks[c.base:]), c.cost
		}
		c.restart()
		floor := starts[0].firstRate*float64(c.need-c.slots)*(1+1e-8) + float64(c.need)
		if i == min(len(starts), mostStarts) || c.steps.Left() <= stop || float64(least-c.cost) <= floor {
			c.take(best)
			return c.slots >= c.need
		}
		if c.appraise(starts[i]); starts[i].rate != never {
			c.take(starts[i].best)
			c.fill()
		}
	}
}

func (c *covering) restart() {
	c.keepFirst(c.base)
	c.recount(false)
	c.steps.Spend(len(c.all) / 32)
	for _, o := range c.all {
		if o.rate != o.firstRate {
			c.setRate(o, o.firstRate)
		}
	}
	c.turn++
}

// appraise finds a node's best set of pods for one more slot.
func (c *covering) appraise(o *option) {
	picks, before, had, want, rate, tries := len(c.picks), c.cost, c.slots, o.slots+1, never, 0
	var extend func(pods []*unit)
	extend = func(pods []*unit) {
		spent := float64(c.cost - before)
		if o.slots >= want {
			if each := spent / float64(min(c.slots, c.need)-had); c.slots > had && each < rate {
				rate, o.best = each, slices.Clone(c.picks[picks:])
			}
			return
		}
		for ; len(pods) > 0 && tries > 0 && spent < rate*float64(c.need-had) && c.couldFit(want, o.host.node, pods); pods = pods[1:] {
			if pod, picks := pods[0], len(c.picks); !pod.out && helps(c.shape, o.host.node.Free, want, pod.pod) && c.choose(pod) {
				c.recount(false)
				extend(pods[1:])
				tries--
				c.keepFirst(picks)
				c.recount(false)
			}
		}
	}
	for _, pods := range orders(o.pods) {
		tries = 96
		extend(pods)
		c.gotStuck = c.gotStuck || tries <= 0
	}
	o.turn = c.turn
	c.setRate(o, rate*(1-1e-9)) // a hair less, so that it wins against a guess that is just as good
}

// couldFit reports whether a node would have room for so many slots without some pods.
func (c *covering) couldFit(slots int, n *model.Node, pods []*unit) bool {
	c.steps.Spend(1 + len(pods)/4)
	room := append(make(model.Vector, 0, 8), n.Free...)
	for _, pod := range pods {
		if !pod.out {
			room = room.Plus(pod.pod.Shape.Request, 1)
		}
	}
	return c.shape.Request.FitsIn(room) >= slots
}

// helps reports whether a pod holds something that some room lacks for so many slots, or may keep the shape off by a rule.
func helps(shape *model.Shape, room model.Vector, slots int, p *model.Pod) bool {
	for _, ask := range shape.Request {
		if room.Of(ask.ID) < int64(slots)*ask.Value && p.Shape.Request.Of(ask.ID) > 0 {
			return true
		}
	}
	return shape.IsRepelledBy(p.Shape)
}
