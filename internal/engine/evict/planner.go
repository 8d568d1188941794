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
	"time"

	"berth.dev/berth/internal/engine/place"
	"berth.dev/berth/internal/engine/protect"
	"berth.dev/berth/internal/engine/share"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
	"berth.dev/berth/plugin"
)

// A step is about a tenth of a microsecond. Past planSteps, the planner takes the first plan that works.
const (
	planSteps    = 500_000
	polishSteps  = 120_000
	exhaustSteps = 100_000
)

// Planner plans evictions in one cluster.
type Planner struct {
	cluster *model.Cluster
	placer  *place.Placer
	tree    *share.Tree
	filter  *protect.Filter
}

// New returns a planner.
func New(cluster *model.Cluster, placer *place.Placer, tree *share.Tree, filter *protect.Filter) *Planner {
	return &Planner{cluster, placer, tree, filter}
}

// A Claim is a gang's wish for room for one step.
type Claim struct {
	Step   place.Step
	Charge *share.Charge
	// Bounds are what its queues allow it as things stand.
	Bounds []share.Bound
	// Skip is how many pods of the step's batch have room held already.
	Skip       int
	Since, Now time.Time
	// Resumes is whether the claim was made before a restart.
	Resumes bool
}

// Result is a plan, or why there is none. If all of it is zero, no eviction could ever help.
type Result struct {
	// Plan is where the claimant goes once Victims, and the pods that are leaving already, are gone.
	Plan    place.Plan
	Victims []Victim

	// Veto is what blocks a plan that would work. Wake is when to ask again although nothing has changed.
	Veto       *reason.Veto
	Wake       time.Time
	OutOfSteps bool

	Steps int
}

// A Victim is a unit that is to be evicted, and what for.
type Victim struct {
	protect.Unit
	Context *protect.Context
}

// A source is where victims may come from.
type source struct{ preempt, reclaim, node, overrides bool }

// Plan makes room for a claim. Any holds that the claimant may use must be lifted.
func (p *Planner) Plan(c *Claim) Result {
	leaving := slices.Collect(p.cluster.Leaving())
	lift := func(lifted bool) {
		for _, pod := range leaving {
			p.cluster.Lift(pod, lifted)
		}
	}
	lift(true)
	defer lift(false)
	return p.plan(c)
}

func (p *Planner) plan(c *Claim) (result Result) {
	if plan := p.newSelection(c, source{}).fit(); plan != nil {
		return Result{Plan: slices.Clone(plan)}
	}
	for _, from := range p.sources(c) {
		s := p.newSelection(c, from)
		found := s.search(c, from)
		if result.Steps += planSteps - s.steps; found.Plan != nil {
			found.Steps = result.Steps
			return found
		}
		if result.Veto == nil || (found.Veto != nil && !found.Veto.Until.IsZero() && (result.Veto.Until.IsZero() || found.Veto.Until.Before(result.Veto.Until))) {
			result.Veto = found.Veto
		}
		if result.Wake.IsZero() || (!found.Wake.IsZero() && found.Wake.Before(result.Wake)) {
			result.Wake = found.Wake
		}
		result.OutOfSteps = result.OutOfSteps || found.OutOfSteps
	}
	return result
}

// sources lists where to look. Reclaiming comes before preempting, whose victim would only reclaim in its turn.
func (p *Planner) sources(c *Claim) (sources []source) {
	g, q, need := c.Step.Group.Gang, c.Charge.Queue, c.Step.Least()
	switch g.Rights {
	case model.CriticalNode:
		return []source{{node: true}, {node: true, overrides: true}}
	case model.RequiredNode:
		return []source{{node: true}}
	default:
	}
	others, own := p.tree.AnyAboveShare(need), q.HasBelow(g.Priority)
	if others && q.FitOf(need, share.Claiming) != share.BeyondShare {
		sources = append(sources, source{reclaim: true})
	}
	if own {
		sources = append(sources, source{preempt: true})
	}
	if own && others {
		sources = append(sources, source{preempt: true, reclaim: true})
	}
	return sources
}

// HasSources reports, at next to no cost, whether a gang could have any victim.
func (p *Planner) HasSources(g *model.Gang, q *share.Queue, need model.Vector) bool {
	return !g.Patient && (g.Rights >= model.RequiredNode || q.HasBelow(g.Priority) ||
		(p.tree.AnyAboveShare(need) && q.FitOf(need, share.Claiming) != share.BeyondShare))
}

func (p *Planner) newSelection(c *Claim, from source) *selection {
	g := c.Step.Group.Gang
	s := &selection{
		Planner: p, step: c.Step, need: c.Step.Least(), resumes: c.Resumes, steps: planSteps,
		prices: newPrices(p.cluster, p.tree.Root.Demand), budgets: map[protect.Budget]*budget{},
	}
	for _, b := range c.Bounds {
		b.Left += b.Queue.Leaving.Of(b.Resource) - c.Charge.Nominated.Of(b.Resource)
		s.bounds = append(s.bounds, b)
	}
	if from.reclaim {
		s.bounds = share.ShareBounds(s.bounds, c.Charge.Queue, s.need)
	}
	for _, b := range s.bounds {
		s.allowances = append(s.allowances, place.Allowance{Resource: b.Resource, Left: b.Left})
	}
	if label := g.Root.Spec.Required; label != "" {
		s.level = p.cluster.Level(label)
	}
	for _, shape := range place.WaitingShapes(g) {
		s.sought = append(s.sought, shape.Seeks...)
	}
	return s
}

// contexts returns one for each kind of eviction that a source allows.
func (s *selection) contexts(c *Claim, from source) (contexts []*protect.Context) {
	base := protect.Context{
		Now: c.Now, Since: c.Since, Claimant: c.Step.Group.Gang, Queue: c.Charge.Queue,
		Asks: s.need, Need: s.need, Overrides: from.overrides,
	}
	preempt, reclaim := plugin.GangPreempt, plugin.GangReclaim
	if b := c.Step.Batch; b != nil {
		base.Pods, preempt, reclaim = b.Pods[c.Skip:c.Skip+1], plugin.TaskPreempt, plugin.TaskReclaim
	} else {
		base.Pods = firstPods(c.Step.Group)
	}
	if from.preempt && from.reclaim { // its own queue's victims may be what brings it within its share
		base.Need = s.need.Beyond(c.Charge.Queue.Below(base.Claimant.Priority).Used)
	}
	for kind, wanted := range map[plugin.EvictionKind]bool{preempt: from.preempt, reclaim: from.reclaim, plugin.RequiredNode: from.node} {
		if wanted {
			ctx := base
			ctx.Kind, contexts = kind, append(contexts, &ctx)
		}
	}
	return contexts
}

// gather enlists the gangs that the claimant may take from.
func (s *selection) gather(c *Claim, from source) {
	var gangs []*model.Gang
	contexts, contextOf := s.contexts(c, from), map[*model.Gang]*protect.Context{}
	consider := func(g *model.Gang) {
		if g == nil || g.Used.Equal(nil) || contextOf[g] != nil {
			return
		}
		if at := slices.IndexFunc(contexts, func(ctx *protect.Context) bool { return s.filter.MayTakeFrom(ctx, g) }); at >= 0 {
			gangs, contextOf[g] = append(gangs, g), contexts[at]
		}
	}
	if from.node {
		for _, n := range s.cluster.Nodes() {
			if s.cluster.Admits(contexts[0].Pods[0].Shape, n) {
				for _, pod := range n.Pods {
					consider(pod.Gang)
				}
			}
		}
	} else {
		for g := range s.cluster.Gangs() {
			consider(g)
		}
	}
	slices.SortFunc(gangs, func(a, b *model.Gang) int { return a.Key.Compare(b.Key) })
	for _, g := range gangs {
		camp := s.tree.Of(g.Queue)
		if from.node {
			camp = nil
		}
		s.enlist(g, contextOf[g], camp)
	}
	s.steps -= len(s.pods)
}

func (s *selection) search(c *Claim, from source) Result {
	if s.gather(c, from); len(s.pods) == 0 || !s.fitsWithout(func(*unit) bool { return true }) {
		return Result{}
	}
	// A plugin may judge by where the claimant goes, which is known only at the end.
	const mostRetractions = 8
	for range mostRetractions {
		found := s.best(from.reclaim)
		if found == nil {
			break
		}
		s.restore(found.picks)
		plan := slices.Clone(s.fit())
		s.keepFirst(0)
		if victims, stand := s.confirm(c, found.units, plan); stand {
			return Result{Plan: plan, Victims: victims}
		}
	}
	return s.explain()
}

// confirm asks the filter once more about each victim, now that the claimant's pods and domain are known.
func (s *selection) confirm(c *Claim, units []*unit, plan place.Plan) (victims []Victim, stand bool) {
	stand = true
	final := map[*protect.Context]*protect.Context{}
	for _, u := range units {
		ctx := final[u.party.ctx]
		if ctx == nil {
			ctx = u.party.ctx.With(plan.Pods(c.Skip), c.Now)
			if final[u.party.ctx] = ctx; s.level != nil {
				ctx.Domain, _ = s.level.Locate(plan[0].Node)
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
	last := sort.Search(len(pods)-1, func(i int) bool {
		before := make(map[*unit]bool, i+1)
		for _, pod := range pods[:i+1] {
			before[pod] = true
		}
		return s.fitsWithout(func(pod *unit) bool { return before[pod] })
	})
	result := Result{Veto: s.ruleOn(reach(pods[last])).Veto, Wake: s.wake}
	if result.Veto == nil { // it is a budget, or what would go with the pods that may
		result.Veto, result.OutOfSteps = s.lastVeto, s.cutShort
	}
	return result
}
