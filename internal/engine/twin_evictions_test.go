package engine_test

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"time"
)

// The brute force tries every set of victims in a scene, and every way to place the claimant beside the rest.

// A podSet has a bit for each running pod of a scene.
type podSet uint16

func setOf(pods []*scenePod) (set podSet) {
	for _, p := range pods {
		set |= p.bit
	}
	return set
}

func among(pods []*scenePod, set podSet) []*scenePod {
	return those(pods, func(p *scenePod) bool { return p.bit&set != 0 })
}

func sizeOf(pods []*scenePod) (size int) {
	for _, p := range pods {
		size += p.size
	}
	return size
}

func (n *sceneNode) takes(p *scenePod, placed []*scenePod) bool {
	free := n.size
	for _, other := range placed {
		if other.node != n {
			continue
		}
		if free -= other.size; (p.hasPort && other.hasPort) || (p.avoids && other.isMarked) || (p.isMarked && other.avoids) {
			return false
		}
	}
	return p.size <= free
}

// used is what a queue runs once some victims are gone.
func (sc *scene) used(q *sceneQueue, victims podSet) int {
	return sizeOf(those(sc.running, func(p *scenePod) bool { return p.gang.queue == q && p.bit&victims == 0 }))
}

// steps lists the sets of pods that would do for the claimant's next step.
func (sc *scene) steps() (steps [][]*scenePod) {
	g := sc.claimant
	pods := g.pods()
	if pods[0].node != nil {
		return [][]*scenePod{pods[1:]}
	}
	for choice := range 1 << len(pods) {
		step := those(pods, func(p *scenePod) bool { return choice&(1<<slices.Index(pods, p)) != 0 })
		formed, size := 0, 0
		for _, leaf := range g.leaves {
			if len(those(step, func(p *scenePod) bool { return slices.Contains(leaf.pods, p) })) == leaf.min {
				formed, size = formed+1, size+leaf.min
			}
		}
		if formed == g.minLeaves && size == len(step) {
			steps = append(steps, step)
		}
	}
	return steps
}

// fits reports whether the claimant can take a step without some victims, within its limit and others' guarantees.
func (sc *scene) fits(step []*scenePod, victims podSet) bool {
	rest := those(sc.running, func(p *scenePod) bool { return p.bit&victims == 0 })
	if own := sc.claimant.queue; own != nil {
		free := sc.size() - sizeOf(rest) - sizeOf(step)
		for _, q := range those(sc.queues, func(q *sceneQueue) bool { return q != own }) {
			free -= max(q.guarantee-sc.used(q, victims), 0)
		}
		isGuaranteed := sc.used(own, 0)+sizeOf(step) <= own.guarantee
		if (free < 0 && !isGuaranteed) || (own.limit > 0 && sc.used(own, victims)+sizeOf(step) > own.limit) {
			return false
		}
	}
	return sc.place(step, rest, "")
}

func (sc *scene) size() (size int) {
	for _, n := range sc.nodes {
		size += n.size
	}
	return size
}

func (sc *scene) place(pods, placed []*scenePod, rack string) bool {
	g := sc.claimant
	return len(pods) == 0 || slices.ContainsFunc(sc.nodes, func(n *sceneNode) bool {
		p := *pods[0]
		p.node = n
		return cmp.Or(g.pinnedTo, n) == n && (!g.inOneRack || cmp.Or(rack, n.rack) == n.rack) &&
			n.takes(&p, placed) && sc.place(pods[1:], append(placed, &p), n.rack)
	})
}

// A loss is what a set of victims does to one gang.
type loss struct {
	units               [][]*scenePod
	isBroken, isTrimmed bool
}

func (g *sceneGang) lose(victims podSet) (l loss, err error) {
	formed := 0
	for _, leaf := range g.leaves {
		lost := among(leaf.pods, victims)
		switch left := len(leaf.pods) - len(lost); {
		case left >= leaf.protected:
			formed, l.isTrimmed = formed+1, left < leaf.min
			l.units = slices.AppendSeq(l.units, slices.Chunk(lost, 1))
		case left > 0:
			return l, errors.New("a leaf is left below its minimum")
		default:
			l.units = append(l.units, lost)
		}
	}
	if formed >= g.minLeaves {
		return l, nil
	}
	if setOf(g.pods())&^victims != 0 {
		return l, errors.New("a gang is left below its minimum")
	}
	return loss{units: [][]*scenePod{g.pods()}, isBroken: true}, nil
}

// keepsCore reports whether each of the first leaves keeps pods like its first ones.
func (sc *scene) keepsCore(g *sceneGang, victims podSet) bool {
	if g.mode != "semi-preemptible" {
		return g.mode == "preemptible"
	}
	for _, leaf := range g.leaves[:g.minLeaves] {
		left := among(leaf.pods, ^victims)
		for _, core := range leaf.pods[:leaf.protected] {
			at := slices.IndexFunc(left, func(p *scenePod) bool { return sc.standsInFor(p, core) })
			if at < 0 {
				return false
			}
			left = slices.Delete(left, at, at+1)
		}
	}
	return true
}

// standsInFor overlooks the labels that no placement rule reads.
func (sc *scene) standsInFor(p, other *scenePod) bool {
	shape := p.podShape
	shape.isBudgeted = other.isBudgeted
	if !slices.ContainsFunc(slices.Concat(sc.running, sc.claimant.pods()), func(p *scenePod) bool { return p.avoids }) {
		shape.isMarked = other.isMarked
	}
	return shape == other.podShape
}

// minimum is the size of the pods that a running gang needs.
func (g *sceneGang) minimum() (size int) {
	for _, leaf := range g.leaves[:g.minLeaves] {
		size += sizeOf(leaf.pods[:leaf.protected])
	}
	return size
}

// loss is the work that a pod would lose, in seconds of one GPU, with a minute to start again.
func (p *scenePod) loss() float64 {
	return float64(p.size) * (min(p.age, cmp.Or(p.gang.savedAgo, p.age)) + p.gang.delay() + time.Minute).Seconds()
}

func (g *sceneGang) delay() time.Duration {
	if g.wantsCheckpoints {
		return 10 * time.Second
	}
	return 0
}

// promise is what a queue deserves or, if no queue deserves any, its weighted part among those that have work.
func (sc *scene) promise(q *sceneQueue) (part float64) {
	if slices.ContainsFunc(sc.queues, func(q *sceneQueue) bool { return q.deserved > 0 }) {
		return float64(q.deserved)
	}
	for _, n := range sc.nodes {
		weights := map[*sceneQueue]int{}
		for _, g := range append(slices.Clip(sc.gangs), sc.claimant) {
			if g.queue != nil && !slices.ContainsFunc(g.pods(), func(p *scenePod) bool { return p.size > n.size }) {
				weights[g.queue] = g.queue.weight
			}
		}
		all := 0
		for _, weight := range weights {
			all += weight
		}
		part += float64(n.size*weights[q]) / float64(max(all, 1))
	}
	return math.Round(part*1e6) / 1e6
}

// borrowedAt is how far a queue's work of a priority and above is beyond its promise.
func (sc *scene) borrowedAt(q *sceneQueue, priority int) float64 {
	return float64(sizeOf(those(sc.running, func(p *scenePod) bool { return p.gang.queue == q && p.gang.priority >= priority }))) - sc.promise(q)
}

// A plan is a set of victims that breaks no rule, with its place in the order of preference.
type plan struct {
	victims podSet
	losses  map[*sceneGang]loss
	tier    tier
	// tops holds the highest priority that is broken and the highest that loses a pod, for each queue.
	tops map[*sceneQueue][2]int
	work float64
}

// A tier is the grounds for a plan, whether a victim straddles its queue's line, and the worst that it does to a gang.
type tier [3]int

// judge returns the plan that some victims make, or the rule that they break.
func (sc *scene) judge(steps [][]*scenePod, victims podSet) (*plan, error) {
	c, pl := sc.claimant, &plan{victims: victims, losses: map[*sceneGang]loss{}, tops: map[*sceneQueue][2]int{}}
	lost := among(sc.running, victims)
	if len(those(lost, func(p *scenePod) bool { return p.isBudgeted })) > sc.allowed || (sc.pluginPods > 0 && len(lost) > sc.pluginPods) {
		return nil, errors.New("a budget is overdrawn")
	}
	var preempts, overrides bool
	for _, g := range those(sc.gangs, func(g *sceneGang) bool { return setOf(g.pods())&victims != 0 }) {
		l, err := g.lose(victims)
		isProtected := g.isSpent || (c.isCritical && g.wantsCheckpoints) || !sc.keepsCore(g, victims) ||
			slices.ContainsFunc(among(g.pods(), victims), func(p *scenePod) bool { return p.isCooling || p.isBusy })
		if err = cmp.Or(err, sc.objection(g, l, isProtected)); err != nil {
			return nil, err
		}
		preempts, overrides = preempts || g.queue == c.queue, overrides || isProtected
		pl.add(g, l, c.pinnedTo != nil)
	}
	if preempts || overrides {
		pl.tier[0] = 1
	}
	err := errors.New("the claimant has no room")
	for _, step := range steps {
		if sc.fits(step, victims) {
			if err = sc.judgePromises(pl, step); err == nil {
				return pl, nil
			}
		}
	}
	return nil, err
}

func (sc *scene) objection(g *sceneGang, l loss, isProtected bool) error {
	c := sc.claimant
	switch grows := c.pods()[0].node != nil; {
	case g.isVetoed || g.queue.paused || (c.queue != nil && c.queue.paused):
		return errors.New("a veto is passed")
	case isProtected && !c.isCritical:
		return errors.New("a protection is passed")
	case g.priority > c.priority && (g.queue == c.queue || (c.pinnedTo != nil && !c.isCritical)):
		return errors.New("a victim's priority is too high")
	case g.priority == c.priority && g.queue == c.queue && (grows || l.isBroken):
		return errors.New("more than an equal's surplus is taken, or not for a minimum")
	case l.isBroken && grows:
		return errors.New("growth breaks a gang")
	default:
		return nil
	}
}

// judgePromises holds what a plan takes from each queue to the rules of docs/queues.md.
func (sc *scene) judgePromises(pl *plan, step []*scenePod) error {
	c, size := sc.claimant, sizeOf(step)
	if pl.tier[1] = 0; c.queue == nil {
		return nil
	}
	var forShares float64
	for _, q := range those(sc.queues, func(q *sceneQueue) bool { return sc.used(q, pl.victims) < sc.used(q, 0) }) {
		evensOut := false
		switch {
		case q == c.queue && (c.evictions == 0 || sc.borrowedAt(q, c.priority)+float64(size) <= 0):
			continue
		case q == c.queue, float64(sc.used(c.queue, pl.victims)+size) <= sc.promise(c.queue), q.weight == 0 && c.queue.weight > 0:
		case c.evictions > 0 || c.queue.weight == 0 || float64(sc.used(c.queue, 0)+size) > c.queue.share:
			return errors.New("the claimant has no ground to reclaim")
		case !pl.takesAtMost(float64(sc.used(q, 0))-q.share, true, func(g *sceneGang) bool { return g.queue == q }):
			return errors.New("a queue gives of its share")
		default:
			evensOut = true
		}
		for priority := range mostPriority + 1 {
			if !pl.takesAtMost(sc.borrowedAt(q, priority), !evensOut, func(g *sceneGang) bool { return g.queue == q && g.priority == priority }) {
				return errors.New("promised work is taken")
			}
		}
		for _, p := range those(among(sc.running, pl.victims), func(p *scenePod) bool { return evensOut && p.gang.queue == q }) {
			forShares += p.loss()
		}
	}
	if after := float64(sc.used(c.queue, 0) + size); c.evictions > 0 || c.queue.weight == 0 || after <= sc.promise(c.queue) || after > c.queue.share {
		pl.tier[1] = 0 // only a claimant that may even out shares minds straddling
	}
	for _, other := range sc.steps() {
		size = min(size, sizeOf(other))
	}
	if forShares > float64(size)*max(2*sc.waited, 5*time.Minute).Seconds() {
		return errors.New("evening out shares is not worth it")
	}
	return nil
}

// takesAtMost reports whether the plan takes no more than an amount from some gangs. If one minimum or unit of surplus
// may straddle the line, a plan that needs that is in a worse tier.
func (pl *plan) takesAtMost(amount float64, mayStraddle bool, from func(*sceneGang) bool) bool {
	var taken, largest int
	for g, l := range pl.losses {
		for _, unit := range l.units {
			if size := sizeOf(unit); from(g) && l.isBroken {
				taken, largest = taken+size, max(largest, g.minimum())
			} else if from(g) {
				taken, largest = taken+size, max(largest, size)
			}
		}
	}
	if taken == 0 || float64(taken) <= amount {
		return true
	}
	pl.tier[1] = 1
	return mayStraddle && float64(taken-largest) < amount
}

func (pl *plan) add(g *sceneGang, l loss, forNode bool) {
	queue := g.queue
	if forNode { // priorities count across queues
		queue = nil
	}
	top := pl.tops[queue]
	if l.isBroken {
		pl.tier[2], top[0] = 2, max(top[0], 1+g.priority)
	} else if l.isTrimmed {
		pl.tier[2] = max(pl.tier[2], 1)
	}
	for _, p := range slices.Concat(l.units...) {
		level := 10 * (1 + g.priority)
		if forNode {
			level += p.reluctance
		}
		top[1] = max(top[1], level)
		pl.work += p.loss() + float64(60*p.size*g.evictions) + 10*float64(p.size)*g.delay().Seconds()
	}
	pl.losses[g], pl.tops[queue] = l, top
}

// plans returns every plan with which the claimant fits, and that has no victim to spare.
func (sc *scene) plans() (plans []*plan) {
	steps := sc.steps()
	for victims := range setOf(sc.running) + 1 {
		if slices.ContainsFunc(plans, func(smaller *plan) bool { return smaller.victims&^victims == 0 }) {
			continue
		}
		if pl, err := sc.judge(steps, victims); err == nil {
			plans = append(plans, pl)
		}
	}
	return plans
}

// spares reports whether a plan lets a queue's lower priorities stand in for those of another plan, while no other
// queue gives more.
func (sc *scene) spares(pl, other *plan) bool {
	for q, top := range other.tops {
		ours := pl.tops[q]
		extra := among(sc.running, pl.victims&^other.victims)
		if slices.Compare(ours[:], top[:]) < 0 && !slices.ContainsFunc(extra, func(p *scenePod) bool { return q != nil && p.gang.queue != q }) {
			return true
		}
	}
	return false
}

// optimum returns the plan that loses least work, of those in the best tier whose priorities no other spares.
func (sc *scene) optimum(plans []*plan) *plan {
	best := slices.MinFunc(plans, func(a, b *plan) int { return slices.Compare(a.tier[:], b.tier[:]) }).tier
	plans = those(plans, func(pl *plan) bool { return pl.tier == best })
	plans = those(plans, func(pl *plan) bool {
		return !slices.ContainsFunc(plans, func(other *plan) bool { return sc.spares(other, pl) })
	})
	return slices.MinFunc(plans, func(a, b *plan) int { return cmp.Compare(a.work, b.work) })
}
