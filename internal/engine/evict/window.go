package evict

import (
	"slices"
	"time"

	"berth.dev/berth/internal/model"
)

// A window is the part of a large cluster that a search has taken in, from the top of an index.
type window struct {
	*selection
	*index
	demand
	// width multiplies how much it takes.
	width int
	taken []*area
}

// A demand sums up a claimant as so many pods of its hardest shape.
type demand struct {
	shape *model.Shape
	key   model.Resource
	// scope is all the nodes, or those of the home to which its running pods tie it.
	scope []*model.Node
	home  *model.Domain
	// If areaLevel is set, they come in sets of perArea that each need one of its domains.
	count, perArea int
	areaLevel      *model.Level
}

func (s *selection) demand() demand {
	d := demand{scope: s.cluster.Nodes(), perArea: 1}
	if s.hasRoom { // it lacks only quota, which a victim on any node gives
		short := s.shortAllowance()
		d.shape = &model.Shape{Request: model.Request{{ID: short.Resource, Amount: model.Amount{Value: 1}}}}
		d.key, d.count = short.Resource, int(s.need.Of(short.Resource)-short.Left)
		return d
	}
	lead := slices.MinFunc(s.wanted, hardestFirst)
	d.shape, d.key = lead.Shape, s.cluster.Lead(lead.Shape).ID
	countIn := func(g *model.Group) int {
		var asked int64
		for _, set := range s.wanted {
			if g.Contains(set.Group) {
				asked += set.Shape.Request.Of(d.key) * int64(set.count)
			}
		}
		return max(int(asked/max(d.shape.Request.Of(d.key), 1)), 1)
	}
	d.count = countIn(s.claim.Step.Group)
	for _, g := range lead.Group.Path() {
		if label := levelOf(g); label != "" && g.Placed == 0 {
			d.areaLevel, d.perArea = s.cluster.Level(label), countIn(g)
			break
		} else if home := s.cluster.Home(g); home != nil && g.Contains(s.claim.Step.Group) {
			d.home, d.scope = home, home.Nodes
		}
	}
	return d
}

// searchBestNodes widens its search until the rest of the index promises nothing better. Its result is final unless
// it takes the whole cluster to tell.
func (s *selection) searchBestNodes() (result Result, isFinal bool) {
	w := &window{selection: s, demand: s.demand(), width: 1}
	w.openIndex()
	defer func() {
		for _, a := range w.taken {
			w.file(a)
		}
	}()
	s.isPartial = true
	best, hasMore := w.searchOpenNodes()
	if best == nil && !hasMore && !w.isCurrent() {
		w.build()
		best, hasMore = w.searchOpenNodes()
	}
	switch {
	case best != nil:
		s.wakeAt(w.index.wake)
		return best.Result, true
	case hasMore:
		return Result{Veto: s.lastVeto, Wake: s.wake, OutOfSteps: true}, true
	case !s.isPlain() || s.shortAllowance() != nil: // victims on other nodes may help
		return Result{}, false
	}
	for w.width = 1; w.takeIn(hopeless) && !s.couldHelp() && !s.isSpent(); {
		w.width *= 4
	}
	if result = s.conclude(); result.Veto != nil && endsSooner(w.index.wake, result.Wake) {
		result.Wake = w.index.wake
	}
	// What the scheduler has done since the index was built could have opened a node that it did not touch.
	if soon := s.claim.Now.Add(time.Second); result.Plan == nil && w.version != s.cluster.Version() && endsSooner(soon, result.Wake) {
		result.Wake = soon
	}
	return result, true
}

// searchOpenNodes searches those where no veto is in the way. It reports whether it stopped before it had seen them all.
func (w *window) searchOpenNodes() (best *solution, hasMore bool) {
	var least rank
	for ; ; w.width *= 4 {
		hasMore = w.takeIn(blocked)
		found := w.confirmed(false)
		isBetter := found != nil && (best == nil || w.rankOf(found).compare(least) < 0)
		if isBetter {
			best, least = found, w.rankOf(found)
		}
		if !hasMore || w.isSpent() || (best != nil && !w.couldBeat(least, isBetter)) {
			return best, hasMore || w.isSpent()
		}
	}
}

// couldBeat reports whether the best area that is left promises a better plan. Promises can be too hopeful, so after a
// round that has gained nothing, it must be far better.
func (w *window) couldBeat(plan rank, hasGained bool) bool {
	next := w.bestArea()
	if next == nil {
		return false
	}
	hope := rank{next.grade, next.cost * float64(w.count) / float64(w.perArea)}
	return hope.compare(rank{plan.grade, 0.9 * plan.cost}) < 0 && (hasGained || 4*hope.cost < plan.cost)
}

// rankOf ranks a solution within the present limits, which may be harsher than any one of its victims.
func (w *window) rankOf(found *solution) rank {
	var worst grade
	for _, u := range found.units {
		worst = max(worst, w.gradeOf(u))
	}
	floor := tierOf(w.limits.harm)
	if !w.limits.withinShares && w.evensOutShares() {
		floor += beyondShare
	}
	return rank{max(worst, floor+worst%tier), float64(found.cost)}
}

func (w *window) widthFor(needed int) int { return w.width * max(w.Breadth*(needed+1), 1) }

// takeIn adds the best nodes below a grade to the search, as far as its width goes. It reports whether there are more.
func (w *window) takeIn(limit grade) (hasMore bool) {
	for a := w.bestArea(); a != nil && a.grade < limit; a = w.bestArea() {
		if hasMore = len(w.taken) >= w.widthFor(min(w.count/w.perArea, len(w.kinds[0].Pods))); hasMore {
			break
		}
		w.areas.Remove(a)
		w.taken = append(w.taken, a)
	}
	var nodes []*model.Node
	for _, a := range w.taken {
		for i, o := range a.offers {
			if i == w.widthFor(w.perArea) || o.grade >= limit {
				hasMore = hasMore || o.grade < limit
				break
			}
			nodes = append(nodes, o.node)
		}
	}
	from := len(w.pods)
	if w.includeNodes(nodes); w.areaLevel == nil && w.home == nil { // its victims free room elsewhere too
		for _, pod := range w.pods[from:] {
			w.addNode(pod.host)
		}
	}
	return hasMore
}

// includeNodes adds some nodes to the search, with the gangs that run there.
func (s *selection) includeNodes(nodes []*model.Node) {
	var gangs []*model.Gang
	for _, n := range nodes {
		s.addNode(s.hostOf(n))
		for _, p := range n.Pods {
			if p.Gang != nil {
				gangs = append(gangs, p.Gang)
			}
		}
	}
	s.include(gangs)
}

func (s *selection) addNode(h *host) {
	if !h.isIncluded && h.node.Spec != nil {
		h.isIncluded, s.nodes = true, append(s.nodes, h.node)
	}
}

// include adds to the search those of some gangs that the claimant may take from.
func (s *selection) include(gangs []*model.Gang) {
	s.steps.Spend(2 * len(gangs))
	var added []*candidate
	for _, g := range gangs {
		if c := s.candidateOf(g); c != nil && !c.isIncluded {
			c.isIncluded, added = true, append(added, c)
		}
	}
	slices.SortFunc(added, func(a, b *candidate) int { return a.gang.Compare(b.gang) })
	for _, c := range added {
		s.pods = append(s.pods, c.pods...)
	}
}
