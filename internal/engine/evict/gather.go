package evict

import (
	"slices"

	"berth.dev/berth/internal/engine/place"
	"berth.dev/berth/internal/engine/protect"
	"berth.dev/berth/internal/engine/share"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/plugin"
)

// contexts returns one for each kind of eviction that a source allows.
func (s *selection) contexts(c *Claim, from source) (contexts []*protect.Context) {
	base := protect.Context{
		Now: c.Now, Since: c.Since, Claimant: c.Step.Group.Gang, Queue: c.Charge.Queue,
		Asks: s.need, Need: s.need, Overrides: from.overrides,
	}
	preempt, reclaim := plugin.GangPreempt, plugin.GangReclaim
	if b := c.Step.Batch; b != nil {
		// Successes count toward a minimum, so the pods that follow them come one by one. They are no growth. Those that
		// it needed only to start are, since they could be trimmed again at once.
		needed := b.Group.Spec.Min - b.Group.Spec.Trimmable
		base.Pods, base.Refills = b.Pods[c.Skip:c.Skip+1], b.Group.Placed+c.Skip < needed || base.Claimant.IsLoose()
		if !base.Refills {
			preempt, reclaim = plugin.TaskPreempt, plugin.TaskReclaim
		}
	} else {
		base.Pods = firstPods(c.Step.Group)
	}
	if from.preempt && from.reclaim { // its own queue's victims may be what brings it within its share
		base.Need = s.need.Beyond(c.Charge.Queue.Below(base.Claimant.Priority).Used)
	}
	add := func(wanted bool, kind plugin.EvictionKind) {
		if ctx := base; wanted {
			ctx.Kind, contexts = kind, append(contexts, &ctx)
		}
	}
	add(from.preempt, preempt)
	add(from.reclaim, reclaim)
	add(from.node, plugin.RequiredNode)
	return contexts
}

// parties returns the gangs that the claimant may take from, by name.
func (s *selection) parties(c *Claim, from source) []party {
	contexts, gangs := s.contexts(c, from), s.cluster.PlacedGangs()
	if from.node {
		gangs = s.gangsInTheWayOf(contexts[0].Pods[0])
	}
	parties, byQueue := s.spare.parties[:0], map[*model.Queue]*party{}
	for _, g := range gangs {
		if g.Leaving != nil && g.Used.Equal(g.Leaving) {
			continue
		}
		at := slices.IndexFunc(contexts, func(ctx *protect.Context) bool { return s.filter.MayTakeFrom(ctx, g) })
		if at < 0 {
			continue
		}
		like := byQueue[g.Queue]
		if like == nil {
			like = s.partyOf(s.tree.Of(g.Queue), from)
			byQueue[g.Queue] = like
		}
		parties = append(parties, party{gang: g, ctx: contexts[at], camp: like.camp, relieves: like.relieves})
	}
	s.steps -= len(gangs) / 2
	s.spare.parties = parties
	return parties
}

// partyOf returns what the parties of one queue have in common.
func (s *selection) partyOf(queue *share.Queue, from source) *party {
	pt := &party{}
	if !from.node {
		pt.camp = queue
	}
	for i, b := range s.bounds {
		if !b.IsCore && b.Queue.Contains(queue) {
			pt.relieves = append(pt.relieves, i)
		}
	}
	return pt
}

// gangsInTheWayOf returns those that run on a pinned pod's node, by name.
func (s *selection) gangsInTheWayOf(pinned *model.Pod) (gangs []*model.Gang) {
	for _, n := range s.cluster.Nodes() {
		if !s.cluster.Admits(pinned.Shape, n) {
			continue
		}
		for _, p := range n.Pods {
			if p.Gang != nil && !slices.Contains(gangs, p.Gang) {
				gangs = append(gangs, p.Gang)
			}
		}
	}
	slices.SortFunc(gangs, (*model.Gang).Compare)
	return gangs
}

func isCandidate(p *model.Pod) bool { return p.Node != nil && p.IsLive() && !p.IsLeaving() }

// couldHelp reports whether the claimant could fit with all of some parties gone. It spares a hopeless one the units.
func (s *selection) couldHelp(parties []party) bool {
	const few = 256
	if len(parties) <= few {
		return s.fitsWithoutAll(parties)
	}
	return s.fitsWithoutAll(parties[:few]) || (s.mayFitBesideOthers(parties) && s.fitsWithoutAll(parties))
}

// mayFitBesideOthers is a quick bound where most gangs are parties: it puts the others on the bare cluster.
func (s *selection) mayFitBesideOthers(parties []party) bool {
	defer s.cluster.Undo(s.cluster.Mark())
	for _, g := range s.cluster.PlacedGangs() {
		if len(parties) > 0 && parties[0].gang == g {
			parties = parties[1:]
			continue
		}
		for _, p := range g.Pods {
			if isCandidate(p) && !p.Permanent {
				s.cluster.Bare().Try(p.Shape, p.Node, 1)
				s.steps--
			}
		}
	}
	_, outcome := s.barePlacer.Fit(s.step, nil)
	return outcome != place.NoRoom
}

func (s *selection) fitsWithoutAll(parties []party) bool {
	return s.fitsAsTheyGo(len(parties), func(i int, gone bool) (sought bool) {
		for _, p := range parties[i].gang.Pods {
			if isCandidate(p) {
				s.vacate(&parties[i], p, gone)
				sought = sought || s.seeks(p)
			}
		}
		return sought
	})
}

// fitsAsTheyGo takes some things away in turn until the claimant fits, and then puts them back. Most claimants need
// few of them. If one is sought, which take reports, the claimant would fit less without it and there is no telling.
func (s *selection) fitsAsTheyGo(count int, take func(i int, gone bool) (sought bool)) (fits bool) {
	taken := 0
	for next := 64; taken < count && !fits; next *= 4 {
		for ; taken < min(next, count); taken++ {
			fits = take(taken, true) || fits
		}
		fits = fits || s.fit() != nil
	}
	for i := range taken {
		take(i, false)
	}
	s.steps -= taken
	return fits
}
