package evict

import (
	"slices"
	"time"

	"berth.dev/berth/internal/engine/place"
	"berth.dev/berth/internal/engine/protect"
	"berth.dev/berth/internal/engine/share"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

// A Claimant is a gang that lacks room, with the rights that it has as things stand.
type Claimant struct {
	Gang   *model.Gang
	Work   *share.Work
	Rights share.Rights
	// IsGrowth is whether it runs. SparesPromised is whether it may preempt only borrowed work.
	IsGrowth, WasEvicted, SparesPromised bool
}

// NewClaimant returns a gang as the claimant of some work. One that was evicted does not even out shares, and preempts
// promised work only if it would be promised itself. Either could bring about its own eviction again.
func NewClaimant(g *model.Gang, w *share.Work, isGrowth, wasEvicted bool) Claimant {
	c := Claimant{Gang: g, Work: w, Rights: share.RightsOf(w, share.Holding), IsGrowth: isGrowth, WasEvicted: wasEvicted}
	if wasEvicted {
		c.Rights.Share, c.SparesPromised = nil, !w.IsPromised()
	}
	return c
}

// A Claim is a claimant's wish for room for one step.
type Claim struct {
	Claimant
	Step place.Step
	// Bounds are what its queues allow it as things stand.
	Bounds []share.Bound
	// Skip is how many pods of the step's batch have room held already.
	Skip       int
	Since, Now time.Time
	// Ahead is how far Now lies in the future, for a plan that would open later.
	Ahead time.Duration
	// Resumes is whether the claim was made before a restart.
	Resumes bool
	// InPiecesSince is since when its room has been there in pieces. Unless it is set, no pod is moved.
	InPiecesSince time.Time
	// AbleSince is when it first had a plan, from which its patience counts.
	AbleSince time.Time
	// Rival is the best plan in another pool. With none here as yet, it may still be cheaper to wait.
	Rival Merit

	// ended holds the pods that will have gone by then, whatever the claimant does.
	ended []ending
}

// pods returns those that the step would most likely place.
func (c *Claim) pods() []*model.Pod {
	if b := c.Step.Batch; b != nil {
		return b.Pods[c.Skip : c.Skip+1]
	}
	return firstPods(c.Step.Group)
}

// Result is a plan, or why there is none. If all of it is zero, no eviction could ever help.
type Result struct {
	// Plan is where the claimant goes once Victims, and the pods that are leaving already, are gone.
	Plan    place.Plan
	Victims []Victim
	// Rights are those that the plan rests on.
	Rights share.Rights
	// Merit is that of the plan, or of the Wait.
	Merit Merit

	// Wait is set if there is a plan, which is better put off. Veto is what blocks one that would work. Wake is when to
	// ask again although nothing has changed.
	Wait       *Wait
	Veto       *reason.Veto
	Wake       time.Time
	OutOfSteps bool

	// hasNoRight marks a move for a claimant that has no other plan.
	hasNoRight bool
}

// A Victim is a unit that is to be evicted, and what for.
type Victim struct {
	protect.Unit
	Context *protect.Context
	Rule    reason.Rule
	// To holds the room that is kept for each pod that is moved.
	To map[model.Key]place.Destination
}

// Fit is Plan with no victims.
func (p *Planner) Fit(c *Claim) (result Result) {
	if plan := p.newSelection(c, source{}).fit(); plan != nil {
		result = Result{Plan: slices.Clone(plan), Merit: p.meritOf(c, nil)}
	}
	return result
}

// Plan makes room for a claim. The pods that are leaving must be lifted, and any holds that the claimant may use.
func (p *Planner) Plan(c *Claim) Result {
	if free := p.Fit(c); free.Plan != nil {
		return free
	}
	result, merit := p.cheapest(c), c.Rival
	if result.Plan != nil {
		merit = p.meritOf(c, result.Victims)
		result.Merit = merit
	} else if !merit.exists {
		return result
	}
	if wait := p.wait(c, result, merit.now); wait != nil {
		if wait.price > 0 {
			merit.price, merit.isByPrice = wait.price, true
		}
		later := Result{Wait: wait, Wake: wait.Until, Merit: merit}
		later.addObstacle(Result{Wake: result.Wake})
		return later
	}
	return result
}

// cheapest returns the best plan that the claimant has the right to, unless a move loses no more.
func (p *Planner) cheapest(c *Claim) Result {
	result := p.byRight(c)
	if c.InPiecesSince.IsZero() {
		return result
	}
	move, prices := p.move(c), p.pricesFor(c)
	if move.Plan != nil && (result.Plan == nil || prices.lossOf(move.Victims).work <= prices.lossOf(result.Victims).work) {
		move.hasNoRight = result.Plan == nil
		result, move = move, result
	}
	result.addObstacle(Result{Wake: move.Wake})
	return result
}

func (p *Planner) byRight(c *Claim) (result Result) {
	sources := slices.Collect(c.sources)
	for i, from := range sources {
		following := len(sources) - 1 - i
		release := p.steps.Keep(p.steps.Left() / (following + 3) * following) // it gets three times as much as each of those
		s := p.newSelection(c, from)
		found := s.search(c, from)
		if release(); found.Plan != nil {
			s.wakeAt(result.Wake)
			found.Rights, found.Wake = from.rights, s.wake
			if from.preempt && !from.reclaim {
				return p.mixIfCheaper(c, found, sources[i+1:])
			}
			return found
		}
		if from.overrides { // what it may pass is no obstacle
			result.Veto = nil
		}
		result.addObstacle(found)
	}
	return result
}

// mixIfCheaper returns a plan that also reclaims, in place of one that only preempts, if it breaks less work.
func (p *Planner) mixIfCheaper(c *Claim, best Result, mixes []source) Result {
	if !slices.ContainsFunc(best.Victims, func(victim Victim) bool { return victim.Breaks }) {
		return best
	}
	prices := p.pricesFor(c)
	for _, from := range mixes {
		if found := p.newSelection(c, from).search(c, from); found.Plan != nil && prices.lossOf(found.Victims).work < prices.lossOf(best.Victims).work {
			best.Plan, best.Victims, best.Rights = found.Plan, found.Victims, from.rights
		}
	}
	return best
}

// addObstacle keeps, of the reasons why two sources have no plan, those that end first.
func (r *Result) addObstacle(other Result) {
	if r.Veto == nil || (other.Veto != nil && endsSooner(other.Veto.Until, r.Veto.Until)) {
		r.Veto = other.Veto
	}
	if endsSooner(other.Wake, r.Wake) {
		r.Wake = other.Wake
	}
	r.OutOfSteps = r.OutOfSteps || other.OutOfSteps
}

// endsSooner compares two ends, of which a zero one never comes.
func endsSooner(a, b time.Time) bool { return !a.IsZero() && (b.IsZero() || a.Before(b)) }
