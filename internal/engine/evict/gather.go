package evict

import (
	"slices"

	"berth.dev/berth/internal/engine/place"
	"berth.dev/berth/internal/engine/protect"
	"berth.dev/berth/internal/model"
)

// candidates returns the gangs that the claimant may take from, by name.
func (s *selection) candidates(c *Claim, from source) []candidate {
	contexts, gangs := s.contexts(c, from), s.cluster.PlacedGangs()
	if from.node {
		gangs = s.gangsInTheWayOf(contexts[0].Pods[0])
	}
	candidates, byQueue := s.spare.candidates[:0], map[*model.Queue]*candidate{}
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
			like = s.candidateIn(s.tree.Of(g.Queue), from)
			byQueue[g.Queue] = like
		}
		candidates = append(candidates, candidate{gang: g, ctx: contexts[at], queue: like.queue, relieves: like.relieves})
	}
	s.steps.Spend(len(gangs) / 2)
	s.spare.candidates = candidates
	return candidates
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

// couldHelp reports whether the claimant could fit with all of some candidates gone. It spares a hopeless one the units.
func (s *selection) couldHelp(candidates []candidate) bool {
	const few = 256
	if len(candidates) <= few {
		return s.fitsWithoutAll(candidates)
	}
	return s.fitsWithoutAll(candidates[:few]) || (s.mayFitBesideOthers(candidates) && s.fitsWithoutAll(candidates))
}

// mayFitBesideOthers is a quick bound where most gangs are candidates: it puts the others on the bare cluster.
func (s *selection) mayFitBesideOthers(candidates []candidate) bool {
	defer s.cluster.Undo(s.cluster.Mark())
	for _, g := range s.cluster.PlacedGangs() {
		if len(candidates) > 0 && candidates[0].gang == g {
			candidates = candidates[1:]
			continue
		}
		for _, p := range g.Pods {
			if isCandidate(p) && !p.Permanent {
				s.cluster.Bare().Try(p.Shape, p.Node, 1)
				s.steps.Spend(1)
			}
		}
	}
	return s.barePlacer.Fits(s.step, nil) != place.NoRoom
}

func (s *selection) fitsWithoutAll(candidates []candidate) bool {
	return s.fitsAsTheyGo(len(candidates), func(i int, gone bool) (sought bool) {
		for _, p := range candidates[i].gang.Pods {
			if isCandidate(p) {
				s.vacate(&candidates[i], p, gone)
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
	s.steps.Spend(taken)
	return fits
}
