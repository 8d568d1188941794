// Package place finds nodes for a gang's pods, all or nothing. It leaves the cluster as it found it.
//
// A search walks the gang's tree, choosing subgroups, pods and topology domains, and backtracks when a
// choice fails. It first places pods greedily as it goes. Where that fails although the slot counts say
// that the gang may fit, it walks again and packs exactly. Both are limited in steps, never in time.
package place

import (
	"berth.dev/berth/internal/engine/steps"
	"berth.dev/berth/internal/model"
)

// Outcome is how a search ended.
type Outcome uint8

// The outcomes. Of several attempts, the highest stands.
const (
	NoRoom Outcome = iota
	// OverAllowance means that something was passed over for the allowance, and OutOfSteps that the search gave up.
	// Either way there may be room.
	OverAllowance
	OutOfSteps
	Placed
)

// An Allowance is the most of a resource that a plan may take.
type Allowance struct {
	Resource model.Resource
	Left     int64
}

func (a Allowance) takenBy(shape *model.Shape, pods int) int64 {
	return (shape.Request.Of(a.Resource) + shape.Perhaps.Of(a.Resource)) * int64(pods)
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
	search  search
	// strategy is the present search's.
	strategy
	// failed spares a gang that grows pod by pod from searching again for subgroups that do not fit.
	failed     map[subgroupKind]failure
	outlooks   map[*model.Shape]*outlook
	departures []departures // by node id

	scopes   map[scope]*scope
	indexes  map[indexKey]*index
	counters map[counterKey]*counter
	hopes    map[*model.Shape]*model.Shape
	// cached is how much those hold, in entries of about a hundred bytes.
	cached int
	key    []byte
	// A search asks for the same slots several times before it tries a pod.
	lastAsked slotsKey
	lastSlots int
}

type subgroupKind struct {
	parent    *model.Group
	signature string
}

// A failure is the outcome of a search that had so many steps.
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
	p := &Placer{cluster: cluster, budget: budget, failed: map[subgroupKind]failure{}, outlooks: map[*model.Shape]*outlook{}}
	p.search.Placer = p
	return p
}

// forgetIfLarge bounds memory at about 30 MiB for 5,000 nodes. Counting afresh costs a small part of what filled it.
func (p *Placer) forgetIfLarge() {
	if p.scopes == nil || p.cached > 64*(len(p.cluster.Nodes())+100) {
		p.scopes, p.indexes, p.counters = map[scope]*scope{}, map[indexKey]*index{}, map[counterKey]*counter{}
		p.hopes, p.cached = map[*model.Shape]*model.Shape{}, 0
	}
}

// Reconsider forgets which subgroups did not fit. Call it after anything that could help them.
func (p *Placer) Reconsider() { clear(p.failed) }

// Next plans a gang's next step: its minimum if it lacks that, else one surplus subgroup or pod.
func (p *Placer) Next(g *model.Gang, allowances []Allowance) Result {
	s, outcome := &p.search, NoRoom
	for u := range Steps(g) {
		if !s.spend(1) {
			return Result{Outcome: OutOfSteps}
		}
		if outcome = max(outcome, p.tryStep(u, allowances)); outcome == Placed {
			return Result{Outcome: Placed, Plan: s.moves}
		}
	}
	return Result{Outcome: outcome, Exceeded: s.exceeded, Wanted: s.wanted}
}

// tryStep keeps a surplus subgroup from using up the steps of those behind it.
func (p *Placer) tryStep(u Step, allowances []Allowance) Outcome {
	s, steps := &p.search, p.budget.Left()
	if s.begin(u); u.Batch != nil || u.Group.Parent == nil {
		return s.run(allowances, false)
	}
	kind := subgroupKind{u.Group.Parent, string(s.signature)}
	if last, has := p.failed[kind]; has && (last.outcome == NoRoom || steps < last.steps*3/2) {
		return last.outcome
	}
	outcome := s.withHalf(func() Outcome { return s.run(allowances, false) })
	if outcome == NoRoom || outcome == OutOfSteps {
		p.failed[kind] = failure{outcome, steps}
	}
	return outcome
}

// Fit plans one step. The plan is valid until the next search.
func (p *Placer) Fit(u Step, allowances []Allowance) (Plan, Outcome) {
	p.search.begin(u)
	if outcome := p.search.run(allowances, false); outcome != Placed {
		return nil, outcome
	}
	return p.search.moves, Placed
}

// Fits is Fit for those who need no plan. It ignores preferences, and takes the counts' word wherever they can tell.
func (p *Placer) Fits(u Step, allowances []Allowance) Outcome {
	p.search.begin(u)
	return p.search.run(allowances, true)
}

// MayFit reports whether a gang's next step is not sure to fail.
func (p *Placer) MayFit(g *model.Gang) bool {
	defer p.borrow(g)()
	return anyStep(g, func(u Step) bool { return p.Fits(u, nil) != NoRoom })
}

// HasSlotsFor reports, from slot counts alone, whether a gang's next step may fit.
func (p *Placer) HasSlotsFor(g *model.Gang) bool {
	defer p.borrow(g)()
	return anyStep(g, func(u Step) bool {
		p.search.begin(u)
		return !p.spend(1) || p.search.copies(p.search.group, p.everywhere(), 1) > 0
	})
}

// Slots returns how many pods of a shape the nodes have room for.
func (p *Placer) Slots(shape *model.Shape) int {
	p.lastAsked = slotsKey{}
	return p.slotsIn(shape, p.everywhere())
}

// borrow allows the steps for a question that is asked between turns too. They are owed once it has been answered.
func (p *Placer) borrow(g *model.Gang) (repay func()) {
	limit := p.budget.Spent() + p.budget.Left()
	p.budget.Allow(p.StepsFor(g))
	return func() { p.budget.Allow(limit - p.budget.Spent()) }
}
