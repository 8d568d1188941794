package evict

import (
	"cmp"
	"slices"

	"berth.dev/berth/internal/engine/place"
	"berth.dev/berth/internal/heap"
	"berth.dev/berth/internal/model"
)

// greedy makes room for a claimant part by part: a domain for each group, and a covering for each set of like pods.
// It is exact for most gangs and a good guess for the rest, so what it finds is checked by the real placer.
type greedy struct {
	*selection
	// placed are the claimant's pods that it has put on nodes so far, so that later ones do not count the same room.
	placed place.Plan
}

// A podSet is the first so many pods of a batch.
type podSet struct {
	*model.Batch
	count int
}

func hardestFirst(a, b podSet) int { return a.Shape.Compare(b.Shape) }

// firstChoice returns the pods that a step would rather start with.
func firstChoice(step place.Step) (sets []podSet) {
	if step.Batch != nil {
		return []podSet{{step.Batch, 1}}
	}
	lacks := step.Group.Lacks
	for _, b := range step.Group.Batches {
		if count := min(len(b.Pods), lacks); count > 0 {
			sets, lacks = append(sets, podSet{b, count}), lacks-count
		}
	}
	for _, child := range step.Group.Candidates()[:lacks] {
		sets = append(sets, firstChoice(place.Step{Group: child})...)
	}
	return sets
}

func firstPods(g *model.Group) (pods []*model.Pod) {
	for _, set := range firstChoice(place.Step{Group: g}) {
		pods = append(pods, set.Pods[:set.count]...)
	}
	return pods
}

// chooseGreedily chooses victims for the claimant's room, and then for its quota.
func (s *selection) chooseGreedily() bool {
	defer s.steps.Keep(s.steps.Left() / 2)()
	for i := range s.allowances {
		if !s.couldPay(i) {
			return false
		}
	}
	mark := s.cluster.Mark()
	made := s.hasRoom || (&greedy{selection: s}).descend(s.claim.Step.Group.Path(), s.nodes, true, domains{})
	s.cluster.Undo(mark)
	return made && s.payQuota()
}

// descend makes room for the last group of a path, within the topology of each.
func (y *greedy) descend(path []*model.Group, nodes []*model.Node, thorough bool, known domains) bool {
	g, label := path[0], levelOf(path[0])
	if home := y.cluster.Home(g); home != nil {
		nodes, known = slices.DeleteFunc(slices.Clone(nodes), func(n *model.Node) bool { return home.Level.Locate(n) != home }), domains{}
	}
	if known[label] == nil {
		attempts, parts := heap.New(byCost), [][]*model.Node{nodes}
		if y.steps.Spend(len(nodes)); label != "" {
			parts = y.cluster.Level(label).Split(nodes)
		}
		for i, part := range parts {
			attempts.Put(&attempt{nodes: part, order: i})
		}
		known[label] = &attempts
	}
	return y.inBestDomain(known[label], thorough, func(nodes []*model.Node, thorough bool) bool {
		switch {
		case len(path) > 1:
			return y.descend(path[1:], nodes, thorough, domains{})
		case g.IsLeaf():
			return y.fillLeaf(firstChoice(place.Step{Group: g, Batch: y.claim.Step.Batch}), nodes, thorough)
		default:
			return y.formChildren(g, nodes, thorough)
		}
	})
}

// levelOf returns the level at which a group needs one domain: by its topology, or as its pods seek each other.
func levelOf(g *model.Group) string {
	goesAnywhere := func(b *model.Batch) bool { return !b.Shape.IsFirstOfItsSet() }
	if g.Spec.Required == "" && g.IsLeaf() && g.Lacks > 1 && !slices.ContainsFunc(g.Batches, goesAnywhere) {
		return g.Batches[0].Shape.Seeks[0].Level
	}
	return g.Spec.Required
}

func (y *greedy) formChildren(g *model.Group, nodes []*model.Node, thorough bool) bool {
	children, sizes := g.Candidates(), map[*model.Group]float64{}
	if len(children) == g.Lacks { // the largest choose first
		for _, child := range children {
			sizes[child] = y.cluster.Dominant(place.Step{Group: child}.Least())
		}
		slices.SortStableFunc(children, func(a, b *model.Group) int { return cmp.Compare(sizes[b], sizes[a]) })
	}
	lacks, known := g.Lacks, domains{}
	for i := 0; lacks > 0 && len(children)-i >= lacks && !y.isSpent(); i++ {
		release := y.steps.Keep(y.steps.Left() - y.steps.Left()/lacks)
		if y.descend(children[i:i+1], nodes, thorough, known) {
			lacks--
		}
		release()
	}
	return lacks == 0
}

// An attempt is the last that was made in a domain. Its cost, picks and pods are beyond those from before.
type attempt struct {
	heap.Position
	nodes  []*model.Node
	order  int
	cost   cost
	picks  []*unit
	placed place.Plan
}

// domains holds the attempts at each level from the cheapest, so that a group learns from its siblings where to begin.
type domains map[string]*heap.Heap[*attempt]

func byCost(a, b *attempt) int { return cmp.Or(cmp.Compare(a.cost, b.cost), a.order-b.order) }

const failed = cost(1<<63 - 1)

// inBestDomain makes room in the domain where that costs least, or changes nothing and reports false. As far as the
// steps go, every domain gets a quick look, and the cheapest few a thorough one.
func (y *greedy) inBestDomain(attempts *heap.Heap[*attempt], thorough bool, fill func([]*model.Node, bool) bool) bool {
	picks, placed, before, mark := len(y.picks), len(y.placed), y.cost, y.cluster.Mark()
	try := func(a *attempt, thorough bool) {
		if fill(a.nodes, thorough) && y.cost-before < a.cost {
			a.cost, a.picks, a.placed = y.cost-before, slices.Clone(y.picks[picks:]), slices.Clone(y.placed[placed:])
		}
		y.cluster.Undo(mark)
		y.keepFirst(picks)
		y.placed = y.placed[:placed]
	}
	var tried []*attempt
	isOnly, least := attempts.Len() == 1, failed
	for attempts.Len() > 0 && least > 0 && (least == failed || y.steps.Left() > 0) && !y.isSpent() {
		a := attempts.First()
		attempts.Remove(a)
		a.cost, tried = failed, append(tried, a)
		try(a, thorough && isOnly)
		least = min(least, a.cost)
	}
	const mostThorough = 8
	slices.SortFunc(tried, byCost)
	for i, a := range tried {
		if thorough && !isOnly && i < mostThorough && least > 0 && y.steps.Left() > 0 {
			try(a, true)
			least = min(least, a.cost)
		}
		attempts.Put(a)
	}
	if least == failed {
		return false
	}
	best := slices.MinFunc(tried, byCost)
	y.pickAll(best.picks)
	for _, pods := range best.placed {
		y.place(pods)
	}
	return true
}

// fillLeaf makes room for some pods, the hardest first. Those that are nearly alike count as the largest of them.
func (y *greedy) fillLeaf(sets []podSet, nodes []*model.Node, thorough bool) bool {
	slices.SortStableFunc(sets, hardestFirst)
	for i, set := range sets {
		if next := i + 1; next < len(sets) && set.Shape.HasRulesOf(sets[next].Shape) && y.classOf(set.Shape) == y.classOf(sets[next].Shape) {
			sets[next] = podSet{set.Batch, set.count + sets[next].count}
			continue
		}
		if y.isSpent() || !y.cover(set.Shape, set.count, nodes, thorough) {
			return false
		}
		for _, n := range nodes {
			if count := min(y.cluster.Slots(set.Shape, n), set.count); count > 0 {
				y.place(place.Move{Batch: set.Batch, Node: n, Count: count})
				set.count -= count
			}
		}
	}
	return true
}

func (y *greedy) place(pods place.Move) {
	y.cluster.Try(pods.Batch.Shape, pods.Node, pods.Count)
	y.placed = append(y.placed, pods)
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
			pod.rate = rateOf(pod, allowance.Resource, need-allowance.Left)
			return s.pays(pod, i) == 0
		})
		slices.SortStableFunc(payers, func(a, b *unit) int { return cmp.Compare(a.rate, b.rate) })
		for _, pod := range payers {
			if allowance.Left < need && !pod.out {
				s.choose(pod)
			}
		}
		if allowance.Left < need {
			s.gotStuck = s.gotStuck || len(s.picks) > 0
			return false
		}
	}
	return true
}

// pays returns how much a pod's end could add to an allowance.
func (s *selection) pays(pod *unit, allowance int) int64 {
	if !slices.Contains(pod.candidate.relieves, allowance) || !s.eases(pod.pod, allowance) {
		return 0
	}
	return pod.pod.Shape.Request.Of(s.allowances[allowance].Resource)
}

// couldPay reports false if amounts alone show that no choice of victims gives the claimant enough of an allowance.
func (s *selection) couldPay(allowance int) bool {
	a := s.allowances[allowance]
	need := s.need.Of(a.Resource)
	return need <= max(a.Left, 0) || s.mostOf(func(pod *unit) int64 { return s.pays(pod, allowance) }) >= need-a.Left
}
