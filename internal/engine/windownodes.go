package engine

import (
	"cmp"
	"slices"

	"berth.dev/berth/internal/model"
)

// A clearingCost is what it takes to clear some nodes for a window. Its fields are in order of weight.
type clearingCost struct {
	// unfit counts the nodes that are down or another window's, obstacles the work that cannot be evicted, and
	// changes the nodes that the window does not have yet.
	unfit, obstacles, changes int
	lost                      float64
}

func (c clearingCost) compare(other clearingCost) int {
	return cmp.Or(c.unfit-other.unfit, c.obstacles-other.obstacles, c.changes-other.changes, cmp.Compare(c.lost, other.lost))
}

// pickNodes returns the nodes for a window. One for so many keeps those that it has while they are fit for it, since
// work has been steered off them. Otherwise it takes the cheapest, from the smallest topology domain that has enough.
func (e *Engine) pickNodes(w *model.Window) []*model.Node {
	nodes := e.cluster.SelectedBy(w)
	if w.Count == 0 || len(nodes) <= w.Count {
		return nodes
	}
	kept := slices.DeleteFunc(slices.Clone(nodes), func(n *model.Node) bool { return !w.HasPicked(n) || isUnfit(w, n) })
	if len(kept) == w.Count {
		return kept
	}
	p := picker{Engine: e, window: w, alone: map[*model.Node]clearingCost{}, lost: map[*model.Gang]float64{}}
	for _, n := range nodes {
		p.alone[n] = p.costOf(n)
	}
	anywhere, least := p.cheapest(nodes)
	for _, level := range e.cluster.TopologyLevels() {
		best, cost := p.cheapest(level.Split(nodes)...)
		// Once it is open, work runs on the nodes that it has.
		if best != nil && cost.unfit <= least.unfit && cost.obstacles <= least.obstacles && (e.pass.now.Before(w.Start) || cost.changes <= least.changes) {
			return best
		}
	}
	return anywhere
}

// isUnfit reports whether a node would be of no use to the queues that a window is for, or is another window's.
func isUnfit(w *model.Window, n *model.Node) bool {
	return (len(w.Queues) > 0 && n.IsOutOfService()) || slices.ContainsFunc(n.Windows(), w.Overlaps)
}

// A picker picks the nodes of one window.
type picker struct {
	*Engine
	window *model.Window
	// alone holds the cost of each node by itself, and lost the most work that each gang loses with any one node.
	alone map[*model.Node]clearingCost
	lost  map[*model.Gang]float64
}

// costOf counts the work of the window's own queues too. That is not evicted, but its nodes would add nothing to theirs.
func (p *picker) costOf(nodes ...*model.Node) (cost clearingCost) {
	for _, n := range nodes {
		if isUnfit(p.window, n) {
			cost.unfit++
		}
		if !p.window.HasPicked(n) {
			cost.changes++
		}
	}
	for _, loss := range p.foresee(&model.Window{WindowSpec: &model.WindowSpec{Start: p.window.Start}, Nodes: nodes}) {
		if loss.Veto != nil && (loss.gang == nil || !p.window.IsFor(loss.gang.Queue)) {
			cost.obstacles++
		}
		if cost.lost += loss.Lost; len(nodes) == 1 {
			p.lost[loss.gang] = max(p.lost[loss.gang], loss.Lost)
		}
	}
	return cost
}

// cheapest returns the best nodes that any one of some domains has enough of, in name order, or nil.
func (p *picker) cheapest(domains ...[]*model.Node) (best []*model.Node, least clearingCost) {
	for _, nodes := range domains {
		if len(nodes) < p.window.Count {
			continue
		}
		for _, costs := range []map[*model.Node]clearingCost{p.alone, p.shared(nodes)} {
			some := slices.SortedStableFunc(slices.Values(nodes), func(a, b *model.Node) int { return costs[a].compare(costs[b]) })[:p.window.Count]
			if cost := p.costOf(some...); best == nil || cost.compare(least) < 0 {
				best, least = some, cost
			}
		}
	}
	slices.SortFunc(best, (*model.Node).CompareName)
	return best, least
}

// shared returns the nodes' costs with each gang's loss divided among those that it would leave, since it goes only once.
func (p *picker) shared(nodes []*model.Node) map[*model.Node]clearingCost {
	gangsOn, spans := map[*model.Node][]*model.Gang{}, map[*model.Gang]int{}
	for _, n := range nodes {
		for _, pod := range n.Pods {
			if !slices.Contains(gangsOn[n], pod.Gang) {
				gangsOn[n] = append(gangsOn[n], pod.Gang)
				spans[pod.Gang]++
			}
		}
	}
	costs := map[*model.Node]clearingCost{}
	for _, n := range nodes {
		cost := p.alone[n]
		cost.lost = 0
		for _, g := range gangsOn[n] {
			cost.lost += p.lost[g] / float64(min(spans[g], p.window.Count))
		}
		costs[n] = cost
	}
	return costs
}
