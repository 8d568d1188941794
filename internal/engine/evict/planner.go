// Package evict is the one planner of evictions, whatever their cause. It finds the victims whose loss destroys
// least, and only if the claimant then fits. It leaves the cluster as it found it.
//
// Plans are ranked by whether they leave a queue below its share, by the worst that they do to a gang, by their
// victims' priorities, and last by the work lost. The planner takes the limits of each rank in turn, from the
// gentlest, and looks for the cheapest set of victims that keeps them. In a large cluster, it looks first on the nodes
// that an index ranks best.
package evict

import (
	"maps"
	"slices"
	"sort"

	"berth.dev/berth/internal/engine/place"
	"berth.dev/berth/internal/engine/protect"
	"berth.dev/berth/internal/engine/share"
	"berth.dev/berth/internal/engine/steps"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

// Planner plans evictions in one cluster.
type Planner struct {
	Thresholds
	scratch

	cluster  *model.Cluster
	placer   *place.Placer
	tree     *share.Tree
	filter   *protect.Filter
	steps    *steps.Budget
	indexes  map[indexKey]*index
	calendar calendar
	stock    stock
	vacated  []vacancy // by node id
	opened   []int     // the ids of those in use
	looks    uint64    // counts the uses of those
}

// Thresholds tell small problems from large ones. When all are zero, every problem is searched as a large one.
type Thresholds struct {
	// A cluster of FewNodes is searched whole, and with FewVictims there, exhaustively.
	FewNodes, FewVictims int
	// Breadth is how many nodes of a larger one a search begins with, for each that it needs.
	Breadth int
}

// New returns a planner. The placer must draw on the same budget.
func New(cluster *model.Cluster, placer *place.Placer, tree *share.Tree, filter *protect.Filter, budget *steps.Budget) *Planner {
	return &Planner{
		Thresholds: Thresholds{FewNodes: 64, FewVictims: 40, Breadth: 2},
		cluster:    cluster, placer: placer, tree: tree, filter: filter, steps: budget, indexes: map[indexKey]*index{},
	}
}

// StepsFor returns how many steps are ample for the best plan that the planner can find for a step that is not hard.
func (p *Planner) StepsFor(step place.Step) int {
	pods := 1
	if step.Batch == nil {
		pods = step.Group.Waiting
	}
	return 400_000 + 3_000*pods
}

func (p *Planner) newSelection(c *Claim, from source) *selection {
	p.reset()
	g := c.Step.Group.Gang
	s := &p.current
	*s = selection{
		Planner: p, claim: c, from: from, need: c.Step.Least(), deadline: p.steps.Spent() + p.steps.Left(), prices: p.pricesFor(c),
		budgets: emptied(s.budgets), candidates: emptied(s.candidates), bounds: s.bounds[:0], allowances: s.allowances[:0], pods: s.pods[:0],
	}
	s.setAllowances(c, from)
	if label := g.Root.Spec.Required; label != "" {
		s.level = p.cluster.Level(label)
	}
	return s
}

func (s *selection) search(c *Claim, from source) Result {
	s.kinds, s.wanted = s.contexts(c, from), firstChoice(c.Step)
	if (!from.node && s.isOutOfReach()) || (from.preempt && from.reclaim && s.staysBeyondPromise()) {
		return Result{}
	}
	for _, shape := range place.WaitingShapes(c.Step.Group.Gang) {
		s.sought = append(append(s.sought, shape.Seeks...), shape.Evens()...)
	}
	s.hasRoom = s.shortAllowance() != nil && s.placer.Fits(c.Step, nil) == place.Placed
	switch {
	case from.node:
		s.includeNodes(s.suitedNodes())
		return s.conclude()
	case s.cluster.MostNodesFor(s.wanted[0].Shape) > s.FewNodes+2*s.Breadth*len(s.kinds[0].Pods) && s.countInReach(s.FewVictims+1) > s.FewVictims:
		if result, isFinal := s.searchBestNodes(); isFinal {
			return result
		}
	}
	s.nodes, s.isPartial = s.suitedNodes(), false
	gangs := slices.Collect(s.gangsInReach)
	if from.move && s.isPlain() { // a move frees no quota, so one from another node cannot help
		gangs = slices.DeleteFunc(gangs, func(g *model.Gang) bool { return !s.runsWhereSuited(g, s.wanted[0].Shape) })
	}
	s.include(gangs)
	return s.conclude()
}

// suitedNodes returns those that admit any of the claimant's pods. The others must not use up its steps.
func (s *selection) suitedNodes() []*model.Node {
	return slices.DeleteFunc(slices.Clone(s.cluster.Nodes()), func(n *model.Node) bool {
		return !slices.ContainsFunc(s.wanted, func(set podSet) bool { return s.cluster.Admits(set.Shape, n) })
	})
}

// gangsInReach yields some gangs, in no order, among which are all that the claimant may take from.
func (s *selection) gangsInReach(yield func(*model.Gang) bool) {
	for _, ctx := range s.kinds {
		for g := range s.filter.InReach(ctx) {
			if !yield(g) {
				return
			}
		}
	}
}

// shortAllowance returns one that is less than the claimant needs, or nil.
func (s *selection) shortAllowance() *place.Allowance {
	for i, a := range s.allowances {
		if s.need.Of(a.Resource) > max(a.Left, 0) {
			return &s.allowances[i]
		}
	}
	return nil
}

// conclude returns a plan or says why there is none, once every gang that could help is in the search.
func (s *selection) conclude() Result {
	if !s.couldHelp() {
		return Result{OutOfSteps: s.isSpent()}
	}
	if found := s.confirmed(true); found != nil {
		return found.Result
	}
	return s.explain()
}

func (s *selection) couldHelp() bool { return s.mayFitWithout(func(*unit) bool { return true }) }

// confirmed returns the best solution whose victims pass the filter once the claimant's pods and domain are known, or nil.
func (s *selection) confirmed(isLastChance bool) *solution {
	for !s.isSpent() {
		found := s.best(isLastChance)
		if found == nil || s.confirm(found) {
			return found
		}
	}
	return nil
}

func (s *selection) confirm(found *solution) (stands bool) {
	final := map[*protect.Context]*protect.Context{}
	for _, u := range found.units {
		ctx := final[u.candidate.ctx]
		if ctx == nil {
			ctx = u.candidate.ctx.With(found.Plan.Pods(s.claim.Skip), s.claim.Now)
			if final[u.candidate.ctx] = ctx; s.level != nil {
				ctx.Domain = s.level.Locate(found.Plan[0].Node)
			}
		}
		victim := Victim{Unit: u.describe(nil), Context: ctx, Rule: s.filter.RuleFor(ctx, u.candidate.gang), To: found.to}
		if veto := s.filter.Judge(ctx, &victim.Unit).Veto; veto != nil {
			u.ruling = &ruling{veto: veto}
			s.noteVeto(veto)
		} else {
			found.Victims = append(found.Victims, victim)
		}
	}
	return len(found.Victims) == len(found.units)
}

// explain names the protection that must end before there can be a plan.
func (s *selection) explain() Result {
	vetoOn := func(pod *unit) *reason.Veto { return s.ruleOn(pod.goesWith()).veto }
	byEnd := map[int64]*reason.Veto{}
	for _, pod := range s.pods {
		byEnd[vetoEnd(vetoOn(pod))] = vetoOn(pod)
	}
	ends := slices.Sorted(maps.Keys(byEnd))
	last := sort.Search(len(ends)-1, func(i int) bool {
		return s.mayFitWithout(func(pod *unit) bool { return vetoEnd(vetoOn(pod)) <= ends[i] })
	})
	result := Result{Veto: byEnd[ends[last]], Wake: s.wake}
	if result.Veto == nil { // it is a budget, or what would go with the pods that may
		result.Veto, result.OutOfSteps = s.lastVeto, s.cutShort || s.isSpent()
	}
	return result
}
