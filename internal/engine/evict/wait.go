package evict

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"berth.dev/berth/internal/engine/place"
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
	p.readCalendar(c.Now)
	prices := p.pricesFor(c)
	size, waited := prices.measure(c)
	waited = min(waited, c.Now.Sub(c.AbleSince))
	if later := p.cheaperLater(c, now, loss, size); later != nil || now.Plan == nil {
		return later
	}
	if free := p.freesInTime(c, now, loss, size); free != nil {
		return free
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
		horizon, next := c.Now.Add(seconds(min(least/(waitPrice*size), longestWait.Seconds()))), p.nextOpening(at)
		if endsSooner(found.Wake, next) && found.Wake.After(at) {
			next = found.Wake
		}
		if !endsSooner(next, horizon) {
			break
		}
		at = c.Now.Add(max(next.Sub(c.Now), min(at.Sub(c.Now)*3/2, horizon.Sub(c.Now))))
		later := p.ahead(c, at)
		if found = p.planLater(later, true); found.Plan == nil {
			continue
		}
		wait := p.opening(c, later, found)
		loss := p.pricesFor(c.at(wait.Until)).lossOf(found.Victims)
		loss.delay += wait.Until.Sub(c.Now)
		if price := loss.price(size); price < least && wait.Until.After(c.Now) {
			best, least, wait.price, wait.SavedGPUHours = wait, price, price, p.pricesFor(c).gpuHours(now.work-loss.work)
		}
	}
	return best
}

// freesInTime returns a wait for room that frees by itself, in place of a move that would lose more than the waiting that
// it saves. Only a right to evict makes a claimant's time dearer than other work.
func (p *Planner) freesInTime(c *Claim, now Result, loss loss, size float64) *Wait {
	most := int(min(loss.work/size+loss.delay.Seconds(), longestWait.Seconds()))
	after := func(count int) *Claim { return p.ahead(c, c.Now.Add(seconds(float64(count)))) }
	fits := func(count int) bool { return p.planLater(after(count), false).Plan != nil }
	if !now.hasNoRight || !endsSooner(p.nextOpening(c.Now), c.Now.Add(seconds(float64(most)))) || !fits(most) {
		return nil
	}
	later := after(sort.Search(most, fits))
	wait := p.opening(c, later, p.planLater(later, false))
	if wait.SavedGPUHours = p.pricesFor(c).gpuHours(loss.work); !wait.Until.After(c.Now) {
		return nil
	}
	return wait
}

// at returns the claim at a later time, in a cluster that is as it is now.
func (c *Claim) at(later time.Time) *Claim {
	other := *c
	other.Now, other.Ahead = later, later.Sub(c.Now)
	return &other
}

// ahead returns a claim as it would be at a later time.
func (p *Planner) ahead(c *Claim, at time.Time) *Claim {
	later, isListed := c.at(at), map[*model.Pod]bool{}
	for _, end := range p.calendar.ends {
		if end.at.After(at) {
			break
		}
		if pod := end.Pod; end.at.After(c.Now) && !isListed[pod] && pod.Node != nil && !pod.IsLeaving() && pod.Gang != c.Gang && pod.Gang.IsRunning() {
			later.ended, isListed[pod] = append(later.ended, end), true
		}
	}
	return later
}

// planLater plans without the pods that will have gone, on the nodes that the windows will leave the claimant.
func (p *Planner) planLater(c *Claim, mayEvict bool) Result {
	defer p.cluster.LookAhead(c.Gang, c.Now)()
	defer p.cluster.Undo(p.cluster.Mark())
	for _, end := range c.ended {
		p.cluster.TryWithout(end.Pod, true)
	}
	if free := p.Fit(c); free.Plan != nil || !mayEvict {
		return free
	}
	return p.cheapest(c)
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
	for _, end := range later.ended {
		if nodes[end.Node] || len(later.Bounds) > 0 {
			wait.Awaited = append(wait.Awaited, end.Pod)
			needs(end.at, end.cause, false)
		}
	}
	// No room is held on a window's nodes for a gang that it bars.
	wait.Plan = slices.DeleteFunc(wait.Plan, func(pods place.Move) bool {
		isBarred := !p.cluster.Admits(pods.Batch.Shape, pods.Node)
		for i := 0; isBarred && i < len(pods.Node.Windows()); i++ {
			needs(pods.Node.Windows()[i].End, "a Window to end", false)
		}
		return isBarred
	})
	return wait
}

// PodsOf returns those of some victims.
func PodsOf(victims []Victim) (pods []*model.Pod) {
	for _, victim := range victims {
		pods = append(pods, victim.Pods...)
	}
	return pods
}

func seconds(count float64) time.Duration { return time.Duration(count) * time.Second }
