package place

import (
	"cmp"
	"maps"
	"slices"

	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

// Explain says what a gang's next step is short of. It looks at every node, so it is kept off the path to a decision.
func (p *Placer) Explain(g *model.Gang) (why reason.NoRoom) {
	s := &p.search
	s.begin(g)
	for u := range Steps(g) {
		at := site{in: s.everywhere()}
		for _, group := range u.Group.Path() {
			at = s.enter(at, group)
		}
		if u.Batch == nil {
			return s.explainGroup(u.Group, at)
		}
		why, _ = s.shortage([]model.PodSet{{Shape: u.Batch.Shape, Count: 1}}, at)
		why.SubGroup = u.Group.Spec.Name
		break
	}
	return why
}

// A site is where a group must fit: within a scope, and if level is set, in one of its domains.
type site struct {
	in    scope
	level *model.Level
	home  *model.Domain
}

func (s *search) enter(at site, g *model.Group) site {
	if g.Spec.Required != "" {
		if at.level, at.home = s.cluster.Level(g.Spec.Required), s.home(g); at.home != nil {
			at.in = at.in.within(at.home)
		}
	}
	return at
}

func (at site) parts() (parts []scope) {
	if at.level == nil {
		return []scope{at.in}
	}
	for _, part := range at.in.split(at.level) {
		parts = append(parts, part)
	}
	return parts
}

func (s *search) explainGroup(g *model.Group, at site) reason.NoRoom {
	o := s.outline(g)
	// Too few subgroups fit by themselves: the first that does not says why.
	hopeless := slices.DeleteFunc(slices.Clone(o.candidates), func(child *model.Group) bool { return s.copies(child, at.in, 1) > 0 })
	if len(hopeless) > len(o.candidates)-g.Lacks && !g.IsLeaf() {
		return s.explainGroup(hopeless[0], s.enter(at, hopeless[0]))
	}
	why, found := s.shortage(o.floor, at)
	why.SubGroup = g.Spec.Name
	if found {
		return why
	}
	for _, twins := range o.twins {
		needed := g.Lacks - (len(o.candidates) - len(twins))
		if fit := s.copies(twins[0], at.in, len(twins)); fit < needed {
			return reason.NoRoom{SubGroup: twins[0].Spec.Name, Level: twins[0].Spec.Required, Copies: needed, Fit: fit}
		}
	}
	if g.IsLeaf() && s.copiesWithin(g, at.in, 1) == 0 { // whichever of its pods it chose
		why.Pods, why.Nodes = g.Lacks, s.rejections(o.waiting[len(o.waiting)-1].Shape, at)
		for _, l := range o.waiting {
			why.Fit += min(s.slots(l.Shape, at.in), l.Count)
		}
	}
	return why
}

// shortage looks for a resource whose total falls short, and then for a shape with too few slots.
func (s *search) shortage(podSets []model.PodSet, at site) (why reason.NoRoom, found bool) {
	if at.level != nil {
		why.Level = at.level.Label
	}
	if at.home != nil {
		why.Domain = at.home.Name
	}
	parts := at.parts()
	for _, wanted := range s.totals(podSets) {
		askers := slices.DeleteFunc(slices.Clone(podSets), func(l model.PodSet) bool { return l.Shape.Request.Of(wanted.ID) == 0 })
		var most int64
		for _, part := range parts {
			most = max(most, s.freeFor(askers, wanted.ID, part))
		}
		if most < wanted.Value && wanted.ID != model.PodSlots {
			why.Wanted, why.Free = wanted.Amount, most
			why.Nodes = slices.DeleteFunc(s.rejections(askers[0].Shape, at), func(r reason.Rejection) bool { return r.Cause == reason.Lacks })
			return why, true
		}
	}
	for _, l := range podSets {
		most := 0
		for _, part := range parts {
			most = max(most, s.slots(l.Shape, part))
		}
		if len(l.Shape.Spreads) > 0 && !slices.ContainsFunc(at.in.nodes, func(n *model.Node) bool { return s.cluster.Slots(l.Shape, n) > 0 }) {
			most = 0 // the search hopes that its own pods will even things out, but none can be first
		}
		if most < l.Count {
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

func (s *search) freeFor(askers []model.PodSet, resource model.Resource, in scope) (free int64) {
	for _, n := range in.nodes {
		if slices.ContainsFunc(askers, func(l model.PodSet) bool { return s.cluster.Admits(l.Shape, n) }) {
			free += max(n.Free.Of(resource), 0)
		}
	}
	return free
}

// rejections counts the nodes that take no pod of a shape, with the commonest cause first.
func (s *search) rejections(shape *model.Shape, at site) (rejections []reason.Rejection) {
	nodes := map[reason.Obstacle]int{}
	for _, n := range at.in.nodes {
		obstacle := s.cluster.Obstacle(shape, n)
		if at.level != nil {
			if d, _ := at.level.Locate(n); d == at.level.Outside {
				obstacle = reason.Obstacle{Cause: reason.MissingLabel}
			}
		}
		if obstacle.Cause != reason.None {
			nodes[obstacle]++
		}
	}
	for _, obstacle := range slices.SortedFunc(maps.Keys(nodes), func(a, b reason.Obstacle) int {
		return cmp.Or(nodes[b]-nodes[a], cmp.Compare(a.Cause, b.Cause), cmp.Compare(a.Resource, b.Resource))
	}) {
		rejections = append(rejections, reason.Rejection{Obstacle: obstacle, Nodes: nodes[obstacle]})
	}
	return rejections
}
