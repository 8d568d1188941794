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
	// base is how many picks were made before it began, with startCost and startSlots.
	base, startSlots int
	startCost        cost

	all     []*site
	byRate  heap.Heap[*site]
	touched []*site
	// changed holds the sites whose rates are no longer those of the start.
	changed []*site
	turn    int
	moves   []move
}

// A site is a node with pods that could go.
type site struct {
	heap.Position
	node  *model.Node
	order int
	pods  []*unit // the cheapest first
	slots int

	// rate is the cost of a slot. It is a hopeful guess unless it was worked out in this turn, and then best achieves it.
	rate, firstRate float64
	turn            int
	best            []*unit

	isTouched, isChanged bool
}

// A move is the pods that were chosen on one site in one turn.
type move struct {
	site *site
	pods []*unit
}

var never = math.Inf(1)

// cover gains need slots for a shape on some nodes, or chooses nothing and reports false.
func (s *selection) cover(shape *model.Shape, need int, nodes []*model.Node, polish bool) bool {
	c := &covering{selection: s, shape: shape, key: s.keyOf(shape), need: need, base: len(s.picks), turn: 1}
	c.byRate = heap.New(func(a, b *site) int { return cmp.Or(cmp.Compare(a.rate, b.rate), a.order-b.order) })
	s.steps.Spend(len(nodes) / 2)
	for _, n := range nodes {
		c.slots += s.cluster.Slots(shape, n)
	}
	if c.slots >= need {
		return true
	}
	s.spare.sites = slices.Grow(s.spare.sites[:0], len(nodes)) // the heap points at them, so they must never move
	for _, n := range nodes {
		if pods := *s.spare.onNode.at(n); len(pods) > 0 && s.cluster.Admits(shape, n) {
			c.addSite(n, pods)
		}
	}
	s.covering, c.startSlots, c.startCost = c, c.slots, s.cost
	defer c.end()
	covered := c.fill(nil)
	if polish && (need > 1 || !covered) {
		covered = c.improve(covered)
	}
	if !covered {
		s.keepFirst(c.base)
	}
	return covered
}

func (c *covering) end() {
	c.covering = nil
	for _, st := range c.all {
		*c.spare.siteOf.at(st.node) = nil
	}
}

func (s *selection) keyOf(shape *model.Shape) model.Resource {
	key := model.PodSlots
	for _, ask := range shape.Request {
		if s.cluster.Resources.IsAccelerator(ask.ID) {
			return ask.ID
		}
		if ask.ID == model.CPU || key == model.PodSlots {
			key = ask.ID
		}
	}
	return key
}

func (c *covering) addSite(n *model.Node, pods []*unit) {
	c.spare.sites = append(c.spare.sites, site{node: n, order: len(c.all), pods: pods, slots: c.cluster.Slots(c.shape, n)})
	st := &c.spare.sites[len(c.all)]
	for _, pod := range pods {
		// However much its gang frees elsewhere, no move gains more than the slots that are lacking.
		pod.rate = rateOf(pod, c.key, int64(c.need-c.slots)*min(c.shape.Request.Of(c.key), heldBeside(pod, pods, c.key)))
	}
	slices.SortStableFunc(pods, func(a, b *unit) int { return cmp.Or(cmp.Compare(a.rate, b.rate), byWork(a, b)) })
	st.rate = c.guess(st)
	st.firstRate, *c.spare.siteOf.at(n), c.all = st.rate, st, append(c.all, st)
	c.byRate.Put(st)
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
	top := reach(pod)
	return float64(top.work+perGang) / min(holds*max(top.weight/max(pod.weight, 1e-9), 1), float64(wanted))
}

// guess returns about the least that a site's next slot could cost.
func (c *covering) guess(st *site) (rate float64) {
	c.steps.Spend(1)
	if st.slots > 0 && c.shape.IsAloneOn(st.node) {
		return never
	}
	lacks := float64(int64(st.slots+1)*c.shape.Request.Of(c.key) - st.node.Free.Of(c.key))
	for _, pod := range st.pods {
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

func (c *covering) touch(n *model.Node) {
	if st := *c.spare.siteOf.at(n); st != nil && !st.isTouched {
		st.isTouched, c.touched = true, append(c.touched, st)
	}
}

// recount brings the slots up to date. If the change is to stay, the sites that it touched are guessed again.
func (c *covering) recount(stays bool) {
	for _, st := range c.touched {
		slots := c.cluster.Slots(c.shape, st.node)
		c.slots, st.slots, st.isTouched = c.slots+slots-st.slots, slots, false
		if stays {
			c.setRate(st, c.guess(st))
		}
	}
	c.touched = c.touched[:0]
}

func (c *covering) setRate(st *site, rate float64) {
	if st.rate = rate; len(c.picks) == c.base {
		st.firstRate = rate
	} else if !st.isChanged {
		st.isChanged, c.changed = true, append(c.changed, st)
	}
	c.byRate.Put(st)
}

// fill makes moves until there are slots enough. It keeps off the taboo site.
func (c *covering) fill(taboo *site) bool {
	for looked := 0; c.slots < c.need; looked++ {
		if c.byRate.Len() == 0 || c.byRate.First().rate == never {
			return false
		}
		st := c.byRate.First()
		if st == taboo {
			c.byRate.Remove(st)
			defer c.byRate.Put(st)
			continue
		}
		if st.turn != c.turn {
			c.appraise(st)
			// With no steps left, a site that will do is good enough.
			if c.steps.Left() > 0 || looked < 4 || st.rate == never {
				continue
			}
		}
		c.play(move{st, slices.Clone(st.best)})
		looked = -1
	}
	return true
}

func (c *covering) play(m move) {
	for _, pod := range m.pods {
		if !pod.out {
			c.choose(pod)
		}
	}
	c.turn++
	c.moves = append(c.moves, m)
	c.recount(true)
}

// appraise finds a site's best set of pods for one more slot.
func (c *covering) appraise(st *site) {
	a := appraisal{covering: c, site: st, picks: len(c.picks), cost: c.cost, had: c.slots, want: st.slots + 1, rate: never, tries: 96}
	a.extend(0)
	st.turn = c.turn
	// A hair less, so that it wins against a guess that is just as good.
	c.setRate(st, a.rate*(1-1e-9))
}

type appraisal struct {
	*covering
	site             *site
	picks, had, want int
	cost             cost
	rate             float64
	tries            int
}

func (a *appraisal) extend(from int) {
	st, s := a.site, a.selection
	spent := float64(s.cost - a.cost)
	if st.slots >= a.want {
		if rate := spent / float64(min(a.slots, a.need)-a.had); a.slots > a.had && rate < a.rate {
			a.rate, st.best = rate, append(st.best[:0], s.picks[a.picks:]...)
		}
		return
	}
	for i := from; i < len(st.pods) && a.tries > 0 && spent < a.rate*float64(a.need-a.had) && a.couldGain(i); i++ {
		if pod := st.pods[i]; !pod.out && a.helps(pod.pod) && s.choose(pod) {
			a.recount(false)
			a.extend(i + 1)
			a.tries--
			s.set(pod, false)
			a.recount(false)
		}
	}
}

// couldGain reports whether the site's pods from an index on hold enough for the slot.
func (a *appraisal) couldGain(from int) bool {
	for _, ask := range a.shape.Request {
		lacks := int64(a.want)*ask.Value - a.site.node.Free.Of(ask.ID)
		for _, pod := range a.site.pods[from:] {
			if lacks <= 0 {
				break
			}
			if !pod.out {
				lacks -= pod.pod.Shape.Request.Of(ask.ID)
			}
		}
		if lacks > 0 {
			return false
		}
	}
	return true
}

// helps reports whether a pod holds something that the slot lacks, or may keep the shape off by a rule.
func (a *appraisal) helps(p *model.Pod) bool {
	for _, ask := range a.shape.Request {
		if a.site.node.Free.Of(ask.ID) < int64(a.want)*ask.Value && p.Shape.Request.Of(ask.ID) > 0 {
			return true
		}
	}
	return a.shape.IsRepelledBy(p.Shape)
}
