package evict

import (
	"cmp"
	"slices"

	"berth.dev/berth/internal/model"
)

// An outline makes room for a claimant part by part: a domain for each group, and a covering for each lot of equal
// pods. It is exact for most gangs and a good guess for the rest, so what it finds is checked by the real placer.
type outline struct {
	*selection
	// lots are the claimant's pods that stand on nodes so far, so that later ones do not count the same room.
	lots []stand
}

type stand struct {
	shape *model.Shape
	node  *model.Node
	count int
}

// sketch chooses victims for the claimant's room, and then for its quota.
func (s *selection) sketch() bool {
	o := &outline{selection: s}
	for id, pods := range s.spare.onNode {
		s.spare.onNode[id] = pods[:0]
	}
	for _, pod := range s.pods {
		if s.terms.permit(reach(pod)) { // the filter is asked only about those that are worth choosing
			neighbours := s.spare.onNode.at(pod.pod.Node)
			*neighbours = append(*neighbours, pod)
		}
	}
	s.steps.Spend(len(s.pods) / 4)
	mark := s.cluster.Mark()
	made := o.descend(s.step.Group.Path(), nil, true)
	s.cluster.Undo(mark)
	return made && s.payQuota()
}

// descend makes room for the last group of a path, within the topology of each.
func (o *outline) descend(path []*model.Group, nodes []*model.Node, polish bool) bool {
	return o.inBestDomain(path[0], nodes, polish, func(nodes []*model.Node, polish bool) bool {
		switch g := path[0]; {
		case len(path) > 1:
			return o.descend(path[1:], nodes, polish)
		case o.step.Batch != nil:
			return o.makeRoom(model.PodSet{Shape: o.step.Batch.Shape, Count: 1}, nodes, polish)
		case g.IsLeaf():
			return !slices.ContainsFunc(firstChoice(g), func(l model.PodSet) bool { return !o.makeRoom(l, nodes, polish) })
		default:
			return o.formChildren(g, nodes, polish)
		}
	})
}

func (o *outline) formChildren(g *model.Group, nodes []*model.Node, polish bool) bool {
	children := g.Candidates()
	if len(children) == g.Lacks { // the largest choose first
		slices.SortStableFunc(children, func(a, b *model.Group) int { return cmp.Compare(o.sizeOf(b), o.sizeOf(a)) })
	}
	lacks := g.Lacks
	for _, child := range children {
		if lacks > 0 && o.descend([]*model.Group{child}, nodes, polish) {
			lacks--
		}
	}
	return lacks == 0
}

func (o *outline) sizeOf(g *model.Group) float64 {
	var least model.Vector
	g.AddLeast(&least)
	return o.cluster.Dominant(least)
}

// inBestDomain makes room in the domain where that costs least, or changes nothing and reports false. Every domain
// gets a quick look, and the cheapest few a thorough one.
func (o *outline) inBestDomain(g *model.Group, nodes []*model.Node, polish bool, makeRoom func([]*model.Node, bool) bool) bool {
	type attempt struct {
		nodes []*model.Node
		cost  cost
		picks []*unit
		lots  []stand
	}
	picks, lots, mark := slices.Clone(o.picks), len(o.lots), o.cluster.Mark()
	try := func(nodes []*model.Node, polish bool) attempt {
		a := attempt{nodes: nodes, cost: failed}
		if makeRoom(nodes, polish) {
			a.cost, a.picks, a.lots = o.cost, slices.Clone(o.picks), slices.Clone(o.lots[lots:])
		}
		o.cluster.Undo(mark)
		o.restore(picks)
		o.lots = o.lots[:lots]
		return a
	}
	var attempts []attempt
	domains := o.placer.Domains(g, nodes)
	for _, domain := range domains {
		a := try(domain, polish && len(domains) == 1)
		if attempts = append(attempts, a); a.cost == o.cost || (a.cost != failed && o.steps.Left() <= 0) {
			break
		}
	}
	byCost := func(a, b attempt) int { return cmp.Compare(a.cost, b.cost) }
	slices.SortStableFunc(attempts, byCost)
	for i := 0; polish && len(domains) > 1 && i < min(len(attempts), mostPolished) && o.steps.Left() > 0 && attempts[0].cost != o.cost; i++ {
		attempts[i] = slices.MinFunc([]attempt{attempts[i], try(attempts[i].nodes, true)}, byCost)
	}
	if len(attempts) == 0 || slices.MinFunc(attempts, byCost).cost == failed {
		return false
	}
	best := slices.MinFunc(attempts, byCost)
	o.restore(best.picks)
	for _, l := range best.lots {
		o.stand(l)
	}
	return true
}

const (
	failed       = cost(1<<63 - 1)
	mostPolished = 8
)

func (o *outline) makeRoom(l model.PodSet, nodes []*model.Node, polish bool) bool {
	if !o.cover(l.Shape, l.Count, nodes, polish) {
		return false
	}
	for _, n := range nodes {
		if count := min(o.cluster.Slots(l.Shape, n), l.Count); count > 0 {
			o.stand(stand{l.Shape, n, count})
			l.Count -= count
		}
	}
	return true
}

func (o *outline) stand(l stand) {
	o.cluster.Try(l.shape, l.node, l.count)
	o.lots = append(o.lots, l)
}

// payQuota chooses the cheapest victims that bring each allowance up to what the claimant needs.
func (s *selection) payQuota() bool {
	for i := range s.allowances {
		allowance := &s.allowances[i]
		need := s.need.Of(allowance.Resource)
		if need == 0 || allowance.Left >= need {
			continue
		}
		payers := slices.DeleteFunc(slices.Clone(s.pods), func(pod *unit) bool {
			return pod.pod.Shape.Request.Of(allowance.Resource) == 0 || !slices.Contains(pod.candidate.relieves, i) || !s.eases(pod.pod, i)
		})
		for _, pod := range payers {
			pod.rate = rateOf(pod, allowance.Resource, need-allowance.Left)
		}
		slices.SortStableFunc(payers, func(a, b *unit) int { return cmp.Compare(a.rate, b.rate) })
		for _, pod := range payers {
			if allowance.Left < need && !pod.out {
				s.choose(pod)
			}
		}
		if allowance.Left < need {
			return false
		}
	}
	return true
}

// firstChoice returns the pods that a leaf would rather start with, the hardest to place first.
func firstChoice(leaf *model.Group) (lots []model.PodSet) {
	lacks := leaf.Lacks
	for _, b := range leaf.Batches {
		if count := min(len(b.Pods), lacks); count > 0 {
			lots, lacks = append(lots, model.PodSet{Shape: b.Shape, Count: count}), lacks-count
		}
	}
	slices.SortStableFunc(lots, func(a, b model.PodSet) int { return a.Shape.Compare(b.Shape) })
	return lots
}

// firstPods returns the pods that a group would rather start with.
func firstPods(g *model.Group) (pods []*model.Pod) {
	for _, b := range g.Batches {
		pods = append(pods, b.Pods[:min(len(b.Pods), g.Lacks-len(pods))]...)
	}
	if !g.IsLeaf() {
		for _, child := range g.Candidates()[:g.Lacks] {
			pods = append(pods, firstPods(child)...)
		}
	}
	return pods
}
