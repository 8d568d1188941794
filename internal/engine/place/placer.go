// Package place finds nodes for a gang's pods, all or nothing. It leaves the cluster as it found it.
//
// A search walks the gang's tree, choosing subgroups, pods and topology domains, and backtracks when a
// choice fails. It first places pods greedily as it goes. Where that fails although the slot counts say
// that the gang may fit, it walks again and packs exactly. Both are limited in steps, never in time.
package place

import (
	"math"
	"slices"

	"berth.dev/berth/internal/engine/steps"
	"berth.dev/berth/internal/model"
)

// Outcome is how a search ended.
type Outcome uint8

// The outcomes.
const (
	NoRoom Outcome = iota
	Placed
	// OverAllowance means that something was passed over for the allowance, so there may be room.
	OverAllowance
	// OutOfSteps means that the search gave up, so there may be room.
	OutOfSteps
)

// An Allowance is the most of a resource that a plan may take.
type Allowance struct {
	Resource model.Resource
	Left     int64
}

// Result is a plan, or why there is none.
type Result struct {
	Outcome Outcome
	// Plan is valid until the next search.
	Plan Plan
	// Exceeded is the index of an allowance that was too small, and Wanted how much was wanted of it.
	Exceeded int
	Wanted   int64
}

// A Placer searches one cluster, and keeps what it has counted from one search to the next.
type Placer struct {
	cluster model.View
	budget  *steps.Budget
	tallies *tallies
	search  search
	// failed spares a gang that grows pod by pod from searching again for a subgroup that does not fit.
	failed     map[*model.Group]failure
	outlooks   map[*model.Shape]*outlook
	departures departures
}

// A failure stands until a search has so many steps.
type failure struct {
	outcome Outcome
	steps   int
}

// StepsFor returns how many steps are ample to place any of a gang's steps that is not hard, were nothing counted yet.
func (p *Placer) StepsFor(g *model.Gang) int {
	return 50_000 + 500*len(g.Pods) + 16*len(p.cluster.Nodes())
}

// New returns a placer for one view of a cluster.
func New(cluster model.View, budget *steps.Budget) *Placer {
	p := &Placer{cluster: cluster, budget: budget, tallies: newTallies(cluster), failed: map[*model.Group]failure{}, outlooks: map[*model.Shape]*outlook{}}
	p.search = search{Placer: p, outlines: map[*model.Group]*outline{}}
	return p
}

// Reconsider forgets which subgroups did not fit. Call it after anything that could help them.
func (p *Placer) Reconsider() { clear(p.failed) }

// Next plans a gang's next step: its minimum if it lacks that, else one surplus subgroup or pod.
func (p *Placer) Next(g *model.Gang, allowances []Allowance) Result {
	s, outcome := &p.search, NoRoom
	s.allowances = allowances
	for u := range Steps(g) {
		result := p.tryStep(u)
		if result == Placed {
			return Result{Outcome: Placed, Plan: s.moves}
		}
		if outcome = max(outcome, result); !s.spend(1) {
			return Result{Outcome: OutOfSteps}
		}
	}
	return Result{Outcome: outcome, Exceeded: s.exceeded, Wanted: s.wanted}
}

// tryStep keeps a surplus subgroup from using up the steps of those behind it.
func (p *Placer) tryStep(u Step) Outcome {
	s, steps := &p.search, p.budget.Left()
	if u.Batch != nil || u.Group.Parent == nil {
		return s.run(u, false)
	}
	if failed := p.failed[u.Group]; steps < failed.steps {
		return failed.outcome
	}
	outcome := s.withHalf(func() Outcome { return s.run(u, false) })
	if outcome == NoRoom {
		p.failed[u.Group] = failure{outcome, math.MaxInt}
	} else if outcome == OutOfSteps {
		p.failed[u.Group] = failure{outcome, steps + steps/2}
	}
	return outcome
}

// MayFit reports whether a gang's next step is not sure to fail.
func (p *Placer) MayFit(g *model.Gang) bool {
	// Counting until there is enough spares a tally for a shape that may never be seen again.
	if root := g.Root; len(root.Batches) == 1 && !root.Batches[0].Shape.HasTerms() {
		shape, lacks := root.Batches[0].Shape, max(root.Lacks, 1)
		switch {
		case root.Spec.Required == "":
			return p.haveSlots(p.cluster.Nodes(), shape, lacks)
		case root.Placed == 0:
			return slices.ContainsFunc(p.cluster.Level(root.Spec.Required).Domains, func(d *model.Domain) bool { return p.haveSlots(d.Nodes, shape, lacks) })
		}
	}
	if p.HasSlotsFor(g) {
		for u := range Steps(g) {
			if p.Fits(u, nil) != NoRoom {
				return true
			}
		}
	}
	return false
}

func (p *Placer) haveSlots(nodes []*model.Node, shape *model.Shape, count int) bool {
	return slices.ContainsFunc(nodes, func(n *model.Node) bool {
		count -= p.cluster.Slots(shape, n)
		return count <= 0
	})
}

// HasSlotsFor reports, from slot counts alone, whether a gang's next step may fit.
func (p *Placer) HasSlotsFor(g *model.Gang) bool {
	s := &p.search
	s.begin(g)
	for u := range Steps(g) {
		if (u.Batch != nil && s.slots(u.Batch.Shape, s.everywhere()) > 0) || (u.Batch == nil && s.copies(u.Group, s.everywhere(), 1) > 0) {
			return true
		}
	}
	return false
}

// Fit plans one step. The plan is valid until the next search.
func (p *Placer) Fit(u Step, allowances []Allowance) (Plan, Outcome) {
	p.search.allowances = allowances
	if outcome := p.search.run(u, false); outcome != Placed {
		return nil, outcome
	}
	return p.search.moves, Placed
}

// Fits is Fit for those who need no plan. It ignores preferences, and takes the counts' word wherever they can tell.
func (p *Placer) Fits(u Step, allowances []Allowance) Outcome {
	p.search.allowances = allowances
	return p.search.run(u, true)
}
