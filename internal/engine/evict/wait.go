package evict

import (
	"cmp"
	"slices"
	"time"

	"berth.dev/berth/internal/engine/place"
	"berth.dev/berth/internal/engine/share"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

const (
	// waitPrice is how many seconds of lost work a second of the claimant's waiting counts as.
	waitPrice = 10
	// longestWait keeps a claimant that is small beside its victims from waiting for weeks.
	longestWait = 24 * time.Hour
)

// A Wait is a plan that is better put off.
type Wait struct {
	reason.Wait
	// Plan is where the claimant would go once the Awaited pods are gone.
	Plan    place.Plan
	Awaited []*model.Pod
	// price is known unless it waits out of patience.
	price float64
}

// wait returns what a claimant had better do than cause some loss now, or nil.
func (p *Planner) wait(c *Claim, now Result, loss loss) *Wait {
	patience := c.Gang.Patience()
	if c.Resumes || c.Gang.Rights >= model.RequiredNode || (patience.IsSet && patience.Length == 0) {
		return nil
	}
	prices := p.pricesFor(c)
	size, waited := prices.measure(c)
	waited = min(waited, c.Now.Sub(c.AbleSince))
	if later := p.cheaperLater(c, now, loss, size); later != nil || now.Plan == nil {
		return later
	}
	left, excess := patience.Length-waited, loss.work-waitPrice*size*waited.Seconds()
	if gain := waitPrice*size - loss.rate; left <= 0 || excess <= 0 {
		left = 0
	} else if excess < gain*left.Seconds() {
		left = seconds(excess/gain + 1)
	}
	if r := p.cluster.NodeRequestOf(c.Gang); r != nil && r.DueBy.After(c.Now) { // nodes are on their way, and lose nothing
		left = max(left, min(patience.Length-waited, r.DueBy.Sub(c.Now)))
	}
	if left <= 0 {
		return nil
	}
	return &Wait{Wait: reason.Wait{Until: c.Now.Add(left), SavedGPUHours: prices.gpuHours(loss.work)}, Plan: now.Plan, Awaited: PodsOf(now.Victims)}
}

// cheaperLater prices the best plans of later times. It skips ever more of the times at which one could open, since a
// plan that opened at one of those is still there at the next that it tries.
func (p *Planner) cheaperLater(c *Claim, found Result, now loss, size float64) (best *Wait) {
	least, at := now.price(size), c.Now
	for p.steps.Left() > 0 {
		horizon, next := c.Now.Add(seconds(min(least/(waitPrice*size), longestWait.Seconds()))), p.nextOpening(c, at)
		if endsSooner(found.Wake, next) && found.Wake.After(at) {
			next = found.Wake
		}
		if !endsSooner(next, horizon) {
			break
		}
		at = c.Now.Add(max(next.Sub(c.Now), min(at.Sub(c.Now)*3/2, horizon.Sub(c.Now))))
		later := p.ahead(c, at)
		if found = p.planWithoutEnded(later); found.Plan == nil {
			continue
		}
		wait := p.opening(c, later, found)
		loss := p.pricesFor(p.ahead(c, wait.Until)).lossOf(found.Victims)
		loss.delay += wait.Until.Sub(c.Now)
		if price := loss.price(size); price < least && wait.Until.After(c.Now) {
			best, least, wait.price, wait.SavedGPUHours = wait, price, price, p.pricesFor(c).gpuHours(now.work-loss.work)
		}
	}
	return best
}

// ahead returns a claim as it would be at a later time.
func (p *Planner) ahead(c *Claim, at time.Time) *Claim {
	later := *c
	later.Now, later.Ahead = at, at.Sub(c.Now)
	for _, o := range p.calendar.ends {
		if o.at.After(at) {
			break
		}
		if o.at.After(c.Now) && o.gang != c.Gang && o.gang.IsRunning() {
			later.ended = append(later.ended, o)
		}
	}
	return &later
}

func (p *Planner) planWithoutEnded(c *Claim) Result {
	defer p.cluster.Undo(p.cluster.Mark())
	for pod := range c.endedPods {
		p.cluster.TryWithout(pod, true)
	}
	if plan := p.Fit(c); plan != nil {
		return Result{Plan: plan}
	}
	return p.cheapest(c)
}

// endedPods yields those that will have been released by the claim's time.
func (c *Claim) endedPods(yield func(*model.Pod) bool) {
	for _, o := range c.ended {
		for _, pod := range o.gang.Pods {
			if pod.Node != nil && !pod.IsLeaving() && !yield(pod) {
				return
			}
		}
	}
}

// opening returns the wait for a later plan, which ends with the last thing that the plan needs.
func (p *Planner) opening(c, later *Claim, found Result) *Wait {
	wait := &Wait{Wait: reason.Wait{Until: c.Now}, Plan: found.Plan, Awaited: PodsOf(found.Victims)}
	needs := func(at time.Time, what string, isProtection bool) {
		if at.After(wait.Until) && !at.After(later.Now) {
			wait.Until, wait.For, wait.IsProtection = at, what, isProtection
		}
	}
	for _, victim := range found.Victims {
		if veto := p.filter.Judge(victim.Context.With(victim.Context.Pods, c.Now), &victim.Unit).Veto; veto != nil {
			needs(cmp.Or(veto.Until, later.Now), "the end of "+veto.Protection, true)
		}
		needs(askAt(victim.Gang, c.Now), "a checkpoint", false)
	}
	nodes := nodesOf(found.Plan)
	for pod := range later.endedPods {
		if end, _ := pod.Gang.End(c.Now); nodes[pod.Node] || len(later.Bounds) > 0 {
			wait.Awaited = append(wait.Awaited, pod)
			needs(end, "a gang to reach its maxRuntime", false)
		}
	}
	return wait
}

// askAt returns when a gang can first be chosen so that it goes at its next checkpoint, or zero.
func askAt(g *model.Gang, now time.Time) time.Time {
	if next, isDue := g.NextCheckpoint(now); isDue {
		return next.Add(-g.CheckpointTimeout())
	}
	return time.Time{}
}

// A calendar lists when running gangs end or checkpoint, in order.
type calendar struct {
	ends, checkpoints []opening
	built             time.Time
}

type opening struct {
	at   time.Time
	gang *model.Gang
}

func compareOpening(o opening, at time.Time) int { return cmp.Or(o.at.Compare(at), -1) }

// nextOpening returns the first time in the calendar that is after another, or zero.
func (p *Planner) nextOpening(c *Claim, after time.Time) (next time.Time) {
	if isLarge := len(p.cluster.Nodes()) > p.FewNodes; after.Equal(c.Now) && (!isLarge || c.Now.Sub(p.calendar.built).Abs() > indexLife) {
		p.fillCalendar(c.Now)
	}
	for _, list := range [][]opening{p.calendar.ends, p.calendar.checkpoints} {
		if i, _ := slices.BinarySearchFunc(list, after, compareOpening); i < len(list) && endsSooner(list[i].at, next) {
			next = list[i].at
		}
	}
	return next
}

func (p *Planner) fillCalendar(now time.Time) {
	p.calendar = calendar{built: now}
	for g := range p.tree.Root.Gangs(share.Everything) {
		if !g.IsRunning() {
			continue
		}
		if end, ends := g.End(now); ends && p.filter.IsEvictableAfter(g, end.Sub(g.Started)) {
			p.calendar.ends = append(p.calendar.ends, opening{end, g})
		}
		if at := askAt(g, now); at.After(now) {
			p.calendar.checkpoints = append(p.calendar.checkpoints, opening{at, g})
		}
	}
	for _, list := range [][]opening{p.calendar.ends, p.calendar.checkpoints} {
		slices.SortFunc(list, func(a, b opening) int { return cmp.Or(a.at.Compare(b.at), a.gang.Compare(b.gang)) })
	}
}

// PodsOf returns those of some victims.
func PodsOf(victims []Victim) (pods []*model.Pod) {
	for _, victim := range victims {
		pods = append(pods, victim.Pods...)
	}
	return pods
}

func seconds(count float64) time.Duration { return time.Duration(count) * time.Second }
