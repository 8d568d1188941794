package engine_test

import (
	"cmp"
	"errors"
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

// fits reports whether the claimant can take a step without some victims. If it reclaims, that must be within its share.
func (sc *scene) fits(steps [][]*scenePod, victims podSet, reclaims bool) bool {
	rest := those(sc.running, func(p *scenePod) bool { return p.bit&victims == 0 })
	return slices.ContainsFunc(steps, func(step []*scenePod) bool {
		if q := sc.claimant.queue; q != nil {
			if after := sc.used(q, victims) + sizeOf(step); (q.limit > 0 && after > q.limit) || (reclaims && float64(after) > q.share) {
				return false
			}
		}
		return sc.place(step, rest, "")
	})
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
func (g *sceneGang) keepsCore(victims podSet) bool {
	if g.mode != "semi-preemptible" {
		return g.mode == "preemptible"
	}
	for _, leaf := range g.leaves[:g.minLeaves] {
		left := among(leaf.pods, ^victims)
		for _, core := range leaf.pods[:leaf.protected] {
			at := slices.IndexFunc(left, func(p *scenePod) bool { return p.standsInFor(core) })
			if at < 0 {
				return false
			}
			left = slices.Delete(left, at, at+1)
		}
	}
	return true
}

// standsInFor overlooks the one label that no placement rule reads.
func (p *scenePod) standsInFor(other *scenePod) bool {
	shape := p.podShape
	shape.isBudgeted = other.isBudgeted
	return shape == other.podShape
}

// A plan is a set of victims that breaks no rule, with its place in the order of preference.
type plan struct {
	victims podSet
	tier    tier
	// tops holds the highest priority that is broken and the highest that loses a pod, for each queue.
	tops     map[*sceneQueue][2]int
	work     float64
	reclaims bool
}

// A tier is the grounds for a plan, whether it leaves a queue below its share, and the worst that it does to a gang.
type tier [3]int

// judge returns the plan that some victims make, if the claimant then fits, or the rule that they break.
func (sc *scene) judge(victims podSet) (*plan, error) {
	c, pl := sc.claimant, &plan{victims: victims, tops: map[*sceneQueue][2]int{}}
	lost := among(sc.running, victims)
	if len(those(lost, func(p *scenePod) bool { return p.isBudgeted })) > sc.allowed || (sc.pluginPods > 0 && len(lost) > sc.pluginPods) {
		return nil, errors.New("a budget is overdrawn")
	}
	var preempts, overrides bool
	largest := map[*sceneQueue]int{}
	for _, g := range those(sc.gangs, func(g *sceneGang) bool { return setOf(g.pods())&victims != 0 }) {
		l, err := g.lose(victims)
		isProtected := g.isSpent || (c.isCritical && g.wantsCheckpoints) || !g.keepsCore(victims) ||
			slices.ContainsFunc(among(g.pods(), victims), func(p *scenePod) bool { return p.isCooling || p.isBusy })
		if err = cmp.Or(err, sc.objection(g, l, isProtected)); err != nil {
			return nil, err
		}
		preempts, overrides = preempts || g.queue == c.queue, overrides || isProtected
		for _, unit := range l.units {
			if c.pinnedTo == nil && g.queue != c.queue {
				pl.reclaims, largest[g.queue] = true, max(largest[g.queue], sizeOf(unit))
			}
		}
		pl.add(g, l, c.pinnedTo != nil)
	}
	for q, lastUnit := range largest {
		left := sc.used(q, victims)
		if left < q.guarantee || float64(left+lastUnit) <= q.share {
			return nil, errors.New("a queue gives what is its own")
		}
		if float64(left) < q.share {
			pl.tier[1] = 1
		}
	}
	switch {
	case preempts && pl.reclaims:
		pl.tier[0] = 2
	case preempts, overrides:
		pl.tier[0] = 1
	}
	return pl, nil
}

func (sc *scene) objection(g *sceneGang, l loss, isProtected bool) error {
	switch c := sc.claimant; {
	case g.isVetoed || g.queue.paused || (c.queue != nil && c.queue.paused):
		return errors.New("a veto is passed")
	case isProtected && !c.isCritical:
		return errors.New("a protection is passed")
	case g.queue == c.queue && g.priority >= c.priority, c.pinnedTo != nil && !c.isCritical && g.priority > c.priority:
		return errors.New("a victim's priority is too high")
	case l.isBroken && c.pods()[0].node != nil:
		return errors.New("growth breaks a gang")
	default:
		return nil
	}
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
		unsaved := min(p.age, cmp.Or(g.savedAgo, p.age)) + time.Second
		pl.work += float64(p.size*(1+g.evictions)) * unsaved.Seconds()
	}
	pl.tops[queue] = top
}

// plans returns every plan with which the claimant fits, and that has no victim to spare.
func (sc *scene) plans() (plans []*plan) {
	steps := sc.steps()
	for victims := range setOf(sc.running) + 1 {
		if slices.ContainsFunc(plans, func(smaller *plan) bool { return smaller.victims&^victims == 0 }) {
			continue
		}
		if pl, err := sc.judge(victims); err == nil && sc.fits(steps, victims, pl.reclaims) {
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
