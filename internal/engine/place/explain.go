package place

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

// Explain says what a gang's next step is short of. It is kept off the path to a decision.
func (p *Placer) Explain(g *model.Gang) (why reason.NoRoom) {
	s := &p.search
	defer p.advance(g)()
	for u := range Steps(g) {
		s.begin(u)
		at := site{in: s.everywhere()}
		for _, group := range u.Group.Path() {
			at = s.enter(at, group)
		}
		if u.Batch == nil {
			return s.explainGroup(u.Group, at)
		}
		why, _ = s.shortage([]model.PodSet{{Shape: u.Batch.Shape, Count: 1}}, nil, at)
		why.SubGroup = u.Group.Spec.Name
		break
	}
	return why
}

// A site is where a group must fit: within a scope, and if level is set, in one of its domains.
type site struct {
	in    *scope
	level *model.Level
	home  *model.Domain
}

func (s *search) enter(at site, g *model.Group) site {
	if g.Spec.Required != "" {
		if at.level, at.home = s.cluster.Level(g.Spec.Required), s.home(g); at.home != nil {
			at.in = s.within(at.in, at.home)
		}
	}
	return at
}

// classes yields those of an index that leaves out no node, each with the nodes of a domain that stands for it.
func (s *search) classes(key indexKey, sample *model.Shape) iter.Seq2[*class, []*model.Node] {
	return func(yield func(*class, []*model.Node) bool) {
		key.hasRejects = true
		for _, c := range s.index(key, sample).classes {
			nodes := s.within(key.in, c.First().domain).nodes()
			if s.spend(1 + len(nodes)/2); !yield(c, nodes) {
				return
			}
		}
	}
}

func (s *search) explainGroup(g *model.Group, at site) reason.NoRoom {
	sum := s.summary(g)
	// Too few subgroups fit by themselves: the first that does not says why.
	hopeless := slices.DeleteFunc(slices.Clone(sum.candidates), func(child *model.Group) bool { return s.copies(child, at.in, 1) > 0 })
	if len(hopeless) > len(sum.candidates)-g.Lacks && !g.IsLeaf() {
		return s.explainGroup(hopeless[0], s.enter(at, hopeless[0]))
	}
	why, found := s.shortage(sum.floor, sum.bounds, at)
	why.SubGroup = g.Spec.Name
	if found {
		return why
	}
	for _, alike := range sum.alike {
		needed := g.Lacks - (len(sum.candidates) - len(alike))
		if fit := s.copies(alike[0], at.in, len(alike)); fit < needed {
			return reason.NoRoom{SubGroup: alike[0].Spec.Name, Level: alike[0].Spec.Required, Copies: needed, Fit: fit}
		}
	}
	if g.IsLeaf() && s.copiesWithin(g, at.in, 1) == 0 { // whichever of its pods it chose
		why.Pods, why.Nodes = g.Lacks, s.rejections(sum.waiting[len(sum.waiting)-1].Shape, at)
		for _, l := range sum.waiting {
			why.Fit += min(s.slots(l.Shape, at.in), l.Count)
		}
	}
	return why
}

// shortage looks for a resource whose total falls short, and then for a shape with too few slots.
func (s *search) shortage(podSets, bounds []model.PodSet, at site) (why reason.NoRoom, found bool) {
	if at.level != nil {
		why.Level = at.level.Label
	}
	if at.home != nil {
		why.Domain = at.home.Name
	}
	for _, wanted := range s.totals(podSets) {
		askers := slices.DeleteFunc(slices.Clone(podSets), func(l model.PodSet) bool { return l.Shape.Request.Of(wanted.ID) == 0 })
		if most := s.freeFor(askers, wanted, at); most < wanted.Value && wanted.ID != model.PodSlots {
			why.Wanted, why.Free = wanted.Amount, most
			why.Nodes = slices.DeleteFunc(s.rejections(askers[0].Shape, at), func(r reason.Rejection) bool { return r.Cause == reason.Lacks })
			return why, true
		}
	}
	for _, l := range slices.Concat(podSets, bounds) {
		if most := s.mostSlots(l.Shape, at); most < l.Count {
			why.Pods, why.Fit, why.Nodes = l.Count, most, s.rejections(l.Shape, at)
			if asks := s.totals([]model.PodSet{{Shape: l.Shape, Count: 1}}); asks[0].ID != model.PodSlots {
				why.Each = asks[0].Amount
			}
			return why, true
		}
	}
	return why, false
}

// totals adds up what the pod sets ask for, with the resources that people care most about first.
func (s *search) totals(podSets []model.PodSet) (totals model.Request) {
	positions := map[string]int{}
	for _, l := range podSets {
		for _, ask := range l.Shape.Request {
			blank := model.Ask{ID: ask.ID, Amount: model.Amount{Resource: ask.Resource}}
			total := &totals[positionOf(positions, string(ask.Resource), &totals, blank)]
			total.Value = min(total.Value+ask.Value*int64(min(l.Count, int(1<<61/ask.Value))), 1<<61)
		}
	}
	rank := func(ask model.Ask) int {
		if ask.ID == model.Unoffered || s.cluster.Resources.IsAccelerator(ask.ID) {
			return -2
		}
		return map[model.Resource]int{model.CPU: -1, model.PodSlots: 1}[ask.ID]
	}
	slices.SortStableFunc(totals, func(a, b model.Ask) int { return rank(a) - rank(b) })
	return totals
}

// mostSlots returns those of the site's best domain.
func (s *search) mostSlots(shape *model.Shape, at site) (most int) {
	switch {
	case len(shape.Spreads) > 0 && s.count(shape, at.in).best == nil:
		return 0 // the search hopes that its own pods will even things out, but none can be first
	case at.level == nil:
		return s.slots(shape, at.in)
	}
	for _, r := range s.rooms(s.hopeful(shape), 1, at.in, at.level) {
		most = max(most, s.slots(shape, s.within(at.in, r.first.domain)))
	}
	return most
}

// freeFor returns how much of a resource the site's best domain has on the nodes that suit any of some pods.
func (s *search) freeFor(askers []model.PodSet, ask model.Ask, at site) (most int64) {
	shape := askers[0].Shape.Without(func(*model.Term) bool { return true })
	ask.Value = 1
	shape.Request, shape.Ports, shape.Allocators = model.Request{ask}, nil, nil
	askers = slices.CompactFunc(slices.Clone(askers), func(a, b model.PodSet) bool { return s.cluster.FilterHash(a.Shape) == s.cluster.FilterHash(b.Shape) })
	key, sample := s.keyFor(shape, at.in, cmp.Or(at.level, s.cluster.Single()))
	key.isOpaque = len(askers) > 1
	for c, nodes := range s.classes(key, sample) {
		var free int64
		for _, n := range nodes {
			if slices.ContainsFunc(askers, func(l model.PodSet) bool { return s.cluster.Admits(l.Shape, n) }) {
				free += max(n.Free.Of(ask.ID), 0)
			}
		}
		if at.level == nil {
			most += free * int64(c.Len())
		} else if !c.First().domain.IsOutside() {
			most = max(most, free)
		}
	}
	return most
}

// rejections counts the nodes that take no pod of a shape, with the commonest cause first.
func (s *search) rejections(shape *model.Shape, at site) (rejections []reason.Rejection) {
	nodes := map[reason.Obstacle]int{}
	key, sample := s.keyFor(shape, at.in, cmp.Or(at.level, s.cluster.Single()))
	for c, some := range s.classes(key, sample) {
		for _, n := range some {
			obstacle := reason.Obstacle{Cause: reason.MissingLabel}
			if !c.First().domain.IsOutside() {
				obstacle = cmp.Or(s.cluster.Obstacle(sample, n), s.cluster.Obstacle(shape, n))
			}
			nodes[obstacle] += c.Len()
		}
	}
	delete(nodes, reason.Obstacle{})
	for _, obstacle := range slices.SortedFunc(maps.Keys(nodes), func(a, b reason.Obstacle) int {
		return cmp.Or(nodes[b]-nodes[a], cmp.Compare(a.Cause, b.Cause), cmp.Compare(a.Resource, b.Resource))
	}) {
		rejections = append(rejections, reason.Rejection{Obstacle: obstacle, Nodes: nodes[obstacle]})
	}
	return rejections
}
