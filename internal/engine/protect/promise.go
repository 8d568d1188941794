package protect

import (
	"math"
	"slices"
	"time"

	"berth.dev/berth/internal/engine/share"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
	"berth.dev/berth/plugin"
)

// workOf returns a running gang as promises see it. It is valid until it is asked of another.
func (f *Filter) workOf(g *model.Gang) share.Work {
	q := f.tree.Of(g.Queue)
	f.leads = q.AppendLeads(f.leads[:0], g.Used, nil)
	return share.Work{Queue: q, Priority: g.Priority, Leads: f.leads}
}

func (f *Filter) mayReclaim(ctx *Context, victim *model.Gang) bool {
	if !f.tree.Of(victim.Queue).MayBorrow() {
		return false
	}
	work := f.workOf(victim)
	if !f.reclaimable.isFor(f.tree, ctx.Rights, &work) {
		f.reclaimable.is = ctx.Rights.Allow(&work, share.Running)
	}
	return f.reclaimable.is
}

// A lastAnswer serves the gangs that are of one queue and priority, which are asked about in a row.
type lastAnswer struct {
	is      bool
	version uint64
	rights  share.Rights
	work    share.Work
}

// isFor reports whether the answer holds for a question. If not, it is to be given for that one.
func (a *lastAnswer) isFor(tree *share.Tree, rights share.Rights, w *share.Work) bool {
	if a.version == tree.Version() && a.rights == rights && a.work.Queue == w.Queue && a.work.Priority == w.Priority && slices.Equal(a.work.Leads, w.Leads) {
		return true
	}
	a.version, a.rights, a.work = tree.Version(), rights, share.Work{Queue: w.Queue, Priority: w.Priority, Leads: append(a.work.Leads[:0], w.Leads...)}
	return false
}

// IsJudgedBy reports whether a running gang is promised or borrowed by one resource alone.
func (f *Filter) IsJudgedBy(g *model.Gang, r model.Resource) bool {
	return slices.Equal(f.workOf(g).Leads, []model.Resource{r})
}

// RuleFor returns the one under which a claimant takes from a gang.
func (f *Filter) RuleFor(ctx *Context, victim *model.Gang) reason.Rule {
	switch ground, _ := f.ground(ctx, victim); {
	case ctx.Kind == plugin.RequiredNode:
		return reason.NodesOwnPod
	case ctx.Kind == plugin.Move:
		return reason.Moved
	case ground != share.NoGround:
		return map[share.Ground]reason.Rule{share.ByPromise: reason.Borrowed, share.ByWeight: reason.Scavenged, share.ByShare: reason.AboveShare}[ground]
	case victim.Priority == ctx.Claimant.Priority:
		return reason.EqualsSurplus
	default:
		return reason.LowerPriority
	}
}

func (f *Filter) ground(ctx *Context, victim *model.Gang) (share.Ground, *share.Queue) {
	if !ctx.IsReclaim() {
		return share.NoGround, nil
	}
	work := f.workOf(victim)
	return ctx.Rights.Against(&work, share.Running)
}

// IsPromised reports whether a running gang is within its own queue's promise.
func (f *Filter) IsPromised(g *model.Gang) bool {
	var buffer [1]share.Loan
	work := f.workOf(g)
	if !f.promised.isFor(f.tree, share.Rights{}, &work) {
		f.promised.is = len(work.AppendLoans(buffer[:0], work.Queue, share.Running)) == 0
	}
	return f.promised.is
}

// mostRounds is how often a borrower and a scavenger may both have been evicted before the one no longer takes the other.
// Pools and priorities can make a scavenger promised on each return, and no look at one plan shows that.
const mostRounds = 8

// judgePromise lets a plan take only borrowed work, and from each queue no more than it borrows. The last unit may
// straddle the line. A claimant with no promise must leave no victim that could come back promised, and reclaim the
// room. So none straddles if it evens out shares or was evicted, and otherwise each unit must that lacks free room.
func (f *Filter) judgePromise(ctx *Context, u *Unit, r *ruling) {
	if ctx.IsSettled || (!ctx.IsReclaim() && !ctx.SparesPromised) {
		return
	}
	var buffer [8]share.Loan
	work := f.workOf(u.Gang)
	ground, branch := f.ground(ctx, u.Gang)
	if ground == share.NoGround {
		branch = work.Queue
	}
	basis := share.Placed // no work is lost on account of a claim, which may yet come to nothing
	if !slices.ContainsFunc(u.Pods, func(p *model.Pod) bool { return p.HasStarted(ctx.Now) }) {
		basis = share.Running
	}
	loans := work.AppendLoans(buffer[:0], branch, basis)
	if len(loans) == 0 || (ground == share.ByWeight && min(ctx.Claimant.Evictions, u.Gang.Evictions) >= mostRounds) {
		r.veto(time.Time{}, "")
		return
	}
	force := Indivisible
	if ground == share.ByShare || (ground == share.ByWeight && ctx.WasEvicted) {
		force = Binding
	}
	if drawOn(loans, Budget{}, force, u, r); ground == share.ByShare {
		drawOn(work.AppendExcessShares(buffer[:0], branch, share.Running), Budget{Name: "its share"}, Indivisible, u, r)
	} else if ground == share.ByWeight {
		work.Priority = math.MinInt32 // what a higher one leaves of the promise, a lower one could take
		if f.fitsFreeRoom(u, loans[0].Resource) {
			force = Counted
		}
		drawOn(work.AppendLoans(buffer[:0], branch, basis), Budget{IsAnyLast: true}, force, u, r)
	}
}

// fitsFreeRoom reports whether other nodes have as much of a resource free as a unit has, so that it may need no reclaim
// to come back. What is free on its own is likely to be the claimant's.
func (f *Filter) fitsFreeRoom(u *Unit, r model.Resource) bool {
	n := u.Pods[0].Node
	beside := n.Allocatable.Of(r)
	for _, p := range n.Pods {
		beside -= p.Shape.Request.Of(r)
	}
	return u.Request().Of(r) <= f.tree.Free(r)-max(beside, 0)
}

// Request returns what the unit's pods ask for together.
func (u *Unit) Request() model.Vector { return u.appendRequest(nil) }

func (u *Unit) appendRequest(request model.Vector) model.Vector {
	for _, p := range u.Pods {
		request = request.Plus(p.Shape.Request, 1)
	}
	return request
}

func drawOn(loans []share.Loan, budget Budget, force Force, u *Unit, r *ruling) {
	var buffer [16]int64
	var minimum model.Vector
	request := u.appendRequest(buffer[:0])
	hasSurplus := u.IsGang && force == Indivisible && HasSurplus(u.Gang)
	if hasSurplus { // that goes first, and only the minimum may straddle
		minimum = CoreHolds(u.Gang, coreOf(u.Gang, model.SemiPreemptible))
	}
	for _, loan := range loans {
		budget.queue, budget.resource, budget.priority = loan.Queue, loan.Resource, loan.Priority
		amount := request.Of(loan.Resource)
		if least := min(minimum.Of(loan.Resource), amount); hasSurplus {
			r.draw(budget, float64(least), loan.Amount, force)
			r.draw(budget, float64(amount-least), loan.Amount, Counted)
		} else {
			r.draw(budget, float64(amount), loan.Amount, force)
		}
	}
}

// HasSurplus reports whether a gang runs more than its minimum.
func HasSurplus(g *model.Gang) bool { return g.Root != nil && !g.IsLoose() && hasSurplus(g.Root) }

func hasSurplus(g *model.Group) bool {
	if g.IsLeaf() {
		return g.Placed > 0 && g.Placed+g.Succeeded > g.Spec.Min-g.Spec.Trimmable
	}
	running := 0
	return slices.ContainsFunc(g.Children, func(child *model.Group) bool {
		running += min(child.Placed+child.Succeeded, 1)
		return running > g.Spec.Min || hasSurplus(child)
	})
}

// leastWait is how long every claimant counts as having waited.
const leastWait = 5 * time.Minute

// judgeWorth holds a plan that has no promise behind it to losing no more work than its claimant has lost by waiting.
// For evening out shares the wait counts twice, so that weights tell in the end against work of any age.
func (f *Filter) judgeWorth(ctx *Context, u *Unit, r *ruling) {
	times := 1.0
	if ground, _ := f.ground(ctx, u.Gang); ctx.IsSettled || ctx.Claimant == nil || (ground != share.ByShare && ctx.Kind != plugin.Move) {
		return
	} else if ground == share.ByShare {
		times = 2
	}
	var lost, lossRate float64
	for _, p := range u.Pods {
		each, rate := ctx.Loss(p)
		lost, lossRate = lost+each, lossRate+rate
	}
	if worth, from := ctx.Worth(times, lost, lossRate); lost <= worth {
		r.draw(Budget{Name: "together"}, lost, worth, Binding)
	} else {
		r.veto(from, "")
	}
}

// Worth returns how much work a claimant's wait is worth, if it counts so many times. For a greater loss that grows at
// some rate, it also returns from when the wait will be worth that, if ever.
func (ctx *Context) Worth(times, lost, lossRate float64) (worth float64, from time.Time) {
	const longest = 365 * 24 * 3600
	gainRate := times * ctx.Size
	gained := gainRate * ctx.Waited.Seconds()
	if worth = max(gained, ctx.Size*leastWait.Seconds()); lost > worth && gainRate > lossRate {
		from = ctx.Now.Add(time.Duration(min((lost-gained)/(gainRate-lossRate), longest)+2) * time.Second)
	}
	return worth, from
}
