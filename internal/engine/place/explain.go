package place

import (
	"cmp"
	"iter"
	"slices"

	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

// Explain says what a gang's next step is short of. It is kept off the path to a decision.
func (p *Placer) Explain(g *model.Gang) reason.NoRoom {
	defer p.borrow(g)()
	for u := range Steps(g) {
		p.search.begin(u)
		return p.search.explain(p.search.group)
	}
	return reason.NoRoom{}
}

// A site is where a group must fit: within a scope, and if level is set, in one of its domains.
type site struct {
	in    *scope
	level *model.Level
	home  *model.Domain
}

func (s *search) siteOf(g *model.Group) site {
	at := site{in: s.everywhere()}
	for _, group := range g.Path() {
		if group.Spec.Required != "" {
			at.level, at.home = s.cluster.Level(group.Spec.Required), s.cluster.Home(group)
			at.in = s.within(at.in, cmp.Or(at.home, at.in.domain))
		}
	}
	return at
}

func (s *search) explain(g *model.Group) reason.NoRoom {
	sum, at := s.summary(g), s.siteOf(g)
	// Too few subgroups fit by themselves: the first that does not says why. So does an only one, if no topology is in its way.
	hopeless := slices.DeleteFunc(slices.Clone(sum.candidates), func(child *model.Group) bool {
		return (len(sum.candidates) > 1 || at.level != nil) && s.copies(child, at.in, 1) > 0
	})
	if len(hopeless) > len(sum.candidates)-g.Lacks && !g.IsLeaf() {
		return s.explain(hopeless[0])
	}
	why := reason.NoRoom{SubGroup: g.Spec.Name}
	if at.level != nil {
		why.Level, why.Domain = at.level.Label, cmp.Or(at.home, at.level.Outside).Name
	}
	if s.findShortage(&why, sum, at) {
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
		for _, set := range sum.waiting {
			why.Fit += min(s.slots(set.Shape, at.in), set.Count)
		}
	} else if isOnePod(g) { // it has no others to be apart from
		why.Pods, why.Fit = 1, 1
	}
	return why
}

// findShortage looks for a resource whose total falls short, and then for a shape with too few slots.
func (s *search) findShortage(why *reason.NoRoom, sum *summary, at site) (found bool) {
	for _, wanted := range s.totals(sum.floor...) {
		askers := slices.DeleteFunc(slices.Clone(sum.floor), func(set model.PodSet) bool { return set.Shape.Request.Of(wanted.ID) == 0 })
		if most := s.freeFor(askers, wanted, at); most < wanted.Value && wanted.ID != model.PodSlots {
			why.Wanted, why.Free = wanted.Amount, most
			why.Nodes = slices.DeleteFunc(s.rejections(askers[0].Shape, at), func(r reason.Rejection) bool { return r.Cause == reason.Lacks })
			return true
		}
	}
	for _, set := range slices.Concat(sum.floor, sum.bounds) {
		if most := s.mostSlots(set.Shape, at); most < set.Count {
			why.Pods, why.Fit, why.Nodes = set.Count, most, s.rejections(set.Shape, at)
			if asks := s.totals(model.PodSet{Shape: set.Shape, Count: 1}); asks[0].ID != model.PodSlots {
				why.Each = asks[0].Amount
			}
			return true
		}
	}
	return false
}

// totals adds up what the pod sets ask for, with the resources that people care most about first.
func (s *search) totals(podSets ...model.PodSet) (totals model.Request) {
	positions := map[string]int{}
	for _, l := range podSets {
		for _, ask := range l.Shape.Request {
			blank := model.Ask{ID: ask.ID, Amount: model.Amount{Resource: ask.Resource}}
			total := &totals[positionOf(positions, string(ask.Resource), &totals, blank)]
			total.Value = min(total.Value+ask.Value*int64(min(l.Count, int(1<<61/ask.Value))), 1<<61)
		}
	}
	isLead := func(ask model.Ask) bool {
		return ask.ID == model.Unoffered || s.cluster.Resources.IsAccelerator(ask.ID)
	}
	rank := map[model.Resource]int{model.CPU: -1, model.PodSlots: 1}
	slices.SortStableFunc(totals, func(a, b model.Ask) int { return cmp.Or(model.TrueFirst(isLead(a), isLead(b)), rank[a.ID]-rank[b.ID]) })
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

// classes yields those of the site's domains, or else of its nodes, each with the nodes of one that stands for the rest.
func (s *search) classes(shape *model.Shape, at site, isOpaque bool) iter.Seq2[*class, []*model.Node] {
	return func(yield func(*class, []*model.Node) bool) {
		key, sample := s.keyFor(shape, at.in, cmp.Or(at.level, s.cluster.Single()))
		key.hasRejects, key.isOpaque = true, key.isOpaque || isOpaque
		for _, c := range s.index(key, sample).classes {
			nodes := s.within(at.in, c.First().domain).nodes()
			if s.spend(1 + len(nodes)/2); !yield(c, nodes) {
				return
			}
		}
	}
}

// freeFor returns how much of a resource the site's best domain has on the nodes that suit any of some pods.
func (s *search) freeFor(askers []model.PodSet, ask model.Ask, at site) (most int64) {
	shape := s.leastOfFamily(askers[0].Shape)
	shape.Request = model.Request{{ID: ask.ID, Amount: model.Amount{Resource: ask.Resource, Value: 1}}}
	askers = slices.CompactFunc(slices.Clone(askers), func(a, b model.PodSet) bool { return s.cluster.FilterHash(a.Shape) == s.cluster.FilterHash(b.Shape) })
	for c, nodes := range s.classes(shape, at, len(askers) > 1) {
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
	sample := s.leastOfFamily(shape) // what it lacks, the whole class does
	for c, some := range s.classes(shape, at, false) {
		for _, n := range some {
			obstacle := reason.Obstacle{Cause: reason.MissingLabel}
			if !c.First().domain.IsOutside() {
				obstacle = cmp.Or(s.cluster.Obstacle(sample, n), s.cluster.Obstacle(shape, n))
			}
			nodes[obstacle] += c.Len()
		}
	}
	delete(nodes, reason.Obstacle{})
	for obstacle, count := range nodes {
		rejections = append(rejections, reason.Rejection{Obstacle: obstacle, Nodes: count})
	}
	slices.SortFunc(rejections, func(a, b reason.Rejection) int {
		return cmp.Or(b.Nodes-a.Nodes, cmp.Compare(a.Cause, b.Cause), cmp.Compare(a.Resource, b.Resource))
	})
	return rejections
}
