// Package evict is the one planner of evictions, whatever their cause. It finds the victims whose loss destroys
// least, and only if the claimant then fits. It leaves the cluster as it found it.
//
// Plans are ranked by whether they leave a queue below its share, by the worst that they do to a gang, by their
// victims' priorities, and last by the work lost. The planner takes the terms of each rank in turn, from the
// gentlest, and looks for the cheapest set of victims that keeps them.
package evict

import (
	"cmp"
	"slices"
	"sort"

	"berth.dev/berth/internal/engine/place"
	"berth.dev/berth/internal/engine/protect"
	"berth.dev/berth/internal/engine/share"
	"berth.dev/berth/internal/engine/steps"
	"berth.dev/berth/internal/model"
)

// Planner plans evictions in one cluster.
type Planner struct {
	// Shortlist is how many of the likeliest gangs a search begins with, where there are several times as many.
	Shortlist int

	cluster            *model.Cluster
	placer, barePlacer *place.Placer
	tree               *share.Tree
	filter             *protect.Filter
	steps              *steps.Budget
	// spare is memory that one selection leaves to the next.
	spare struct {
		candidates []candidate
		units      []unit
		pods       []*unit
		list       []candidate
		// onNode is for one sketch, and sites and siteOf for one covering.
		onNode byNode[[]*unit]
		sites  []site
		siteOf byNode[*site]
	}
}

// byNode holds a value for each node, by its id.
type byNode[T any] []T

func (b *byNode[T]) at(n *model.Node) *T {
	if missing := n.ID + 1 - len(*b); missing > 0 {
		*b = append(*b, make([]T, missing)...)
	}
	return &(*b)[n.ID]
}

// New returns a planner. The placers are for the present and the bare view of the cluster, and draw on the same budget.
func New(cluster *model.Cluster, placer, barePlacer *place.Placer, tree *share.Tree, filter *protect.Filter, budget *steps.Budget) *Planner {
	return &Planner{Shortlist: shortlist, cluster: cluster, placer: placer, barePlacer: barePlacer, tree: tree, filter: filter, steps: budget}
}

// StepsFor returns how many steps are ample for the best plan that the planner can find for a step that is not hard.
func (p *Planner) StepsFor(step place.Step) int {
	pods := 1
	if step.Batch == nil {
		pods = step.Group.Waiting
	}
	return 1_000_000 + 5_000*pods
}

func (p *Planner) newSelection(c *Claim, from source) *selection {
	g := c.Step.Group.Gang
	s := &selection{
		Planner: p, step: c.Step, need: c.Step.Least(), resumes: c.Resumes,
		prices: newPrices(p.cluster, p.tree.Root.Demand), budgets: map[protect.Budget]*budget{},
	}
	s.setAllowances(c, from)
	if label := g.Root.Spec.Required; label != "" {
		s.level = p.cluster.Level(label)
	}
	for _, shape := range place.WaitingShapes(g) {
		s.sought = slices.Concat(s.sought, shape.Seeks, shape.Evens())
	}
	return s
}

func (s *selection) search(c *Claim, from source) Result {
	candidates := s.candidates(c, from)
	if result := s.searchShortlist(c, from, candidates); result.Plan != nil {
		return result
	}
	if !s.couldHelp(candidates) {
		return Result{OutOfSteps: s.cutShort}
	}
	if result, found := s.searchAmong(c, from, candidates); found != nil {
		return result
	}
	return s.explain()
}

// searchAmong returns the best plan that takes from some candidates alone, with its solution, which is nil if there is none.
func (s *selection) searchAmong(c *Claim, from source, candidates []candidate) (Result, *solution) {
	s.enlistAll(candidates)
	// A plugin may judge by where the claimant goes, which is known only at the end.
	const mostRetractions = 8
	for range mostRetractions {
		found := s.best(from.reclaim)
		if found == nil {
			break
		}
		plan := found.plan
		if victims, stand := s.confirm(c, found.units, plan); stand {
			return Result{Plan: plan, Victims: victims}, found
		}
	}
	return Result{}, nil
}

// confirm asks the filter once more about each victim, now that the claimant's pods and domain are known.
func (s *selection) confirm(c *Claim, units []*unit, plan place.Plan) (victims []Victim, stand bool) {
	stand = true
	final := map[*protect.Context]*protect.Context{}
	for _, u := range units {
		ctx := final[u.candidate.ctx]
		if ctx == nil {
			ctx = u.candidate.ctx.With(plan.Pods(c.Skip), c.Now)
			if final[u.candidate.ctx] = ctx; s.level != nil {
				ctx.Domain = s.level.Locate(plan[0].Node)
			}
		}
		victim := Victim{u.describe(), ctx}
		if veto := s.filter.Judge(ctx, &victim.Unit).Veto; veto != nil {
			u.ruling, stand = &ruling{Verdict: protect.Verdict{Veto: veto}}, false
			s.noteVeto(veto)
		}
		victims = append(victims, victim)
	}
	return victims, stand
}

// explain names the protection that must end before there can be a plan.
func (s *selection) explain() Result {
	const lasting = 1<<63 - 1
	endOf := func(pod *unit) int64 {
		switch veto := s.ruleOn(reach(pod)).Veto; {
		case veto == nil:
			return 0
		case veto.Until.IsZero():
			return lasting
		default:
			return veto.Until.UnixNano()
		}
	}
	pods := slices.Clone(s.pods)
	slices.SortStableFunc(pods, func(a, b *unit) int { return cmp.Compare(endOf(a), endOf(b)) })
	places := make(map[*unit]int, len(pods))
	for i, pod := range pods {
		places[pod] = i
	}
	last := sort.Search(len(pods)-1, func(i int) bool {
		return s.fitsWithout(func(pod *unit) bool { return places[pod] <= i })
	})
	result := Result{Veto: s.ruleOn(reach(pods[last])).Veto, Wake: s.wake}
	if result.Veto == nil { // it is a budget, or what would go with the pods that may
		result.Veto, result.OutOfSteps = s.lastVeto, s.cutShort || s.steps.Left() <= 0
	}
	return result
}
