package protect

import (
	"slices"
	"time"

	"berth.dev/berth/internal/engine/share"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/plugin"
)

// MayTakeFrom reports whether a gang can be a victim of this kind of eviction at all, protections aside.
func (f *Filter) MayTakeFrom(ctx *Context, victim *model.Gang) bool {
	claimant := ctx.Claimant
	if ctx.Kind == plugin.Release {
		return true
	}
	if claimant == nil || claimant == victim || claimant.NeverPreempts || victim.IsExempt() {
		return false
	}
	switch ctx.Kind {
	case plugin.GangPreempt, plugin.TaskPreempt:
		return victim.Queue == claimant.Queue && victim.Priority < claimant.Priority
	case plugin.GangReclaim, plugin.TaskReclaim:
		return victim.Queue != claimant.Queue && (ctx.IsSettled || f.mayReclaim(ctx, victim.Queue))
	case plugin.RequiredNode:
		return claimant.Rights >= model.RequiredNode && victim.Rights == model.NoRights && victim.Priority <= claimant.Priority
	default:
		return false
	}
}

func (f *Filter) mayReclaim(ctx *Context, victim *model.Queue) bool {
	may, known := ctx.reclaimable[victim]
	if !known {
		if ctx.reclaimable == nil {
			ctx.reclaimable = map[*model.Queue]bool{}
		}
		may = share.MayReclaim(ctx.Queue, f.tree.Of(victim), ctx.Need, ctx.Asks)
		ctx.reclaimable[victim] = may
	}
	return may
}

func (f *Filter) judgeRights(ctx *Context, u *Unit, r *ruling) {
	g := u.Gang
	if !f.MayTakeFrom(ctx, g) {
		r.veto(time.Time{}, "")
		return
	}
	// An overdue gang goes before those that wait with it, which would be in vain if they could preempt it at once.
	if due, has := g.Deadline(); has && !isReclaim(ctx.Kind) && ctx.Claimant != nil && ctx.Claimant.Queue == g.Queue &&
		!g.Started.Before(due) && !ctx.Claimant.Created.After(g.Started) {
		if until := g.Started.Add(g.MaxProtection()); until.After(ctx.Now) {
			r.veto(until, "an overdue gang went first")
		}
	}
}

func (f *Filter) judgePause(ctx *Context, u *Unit, r *ruling) {
	if f.Paused || u.Gang.Queue.IsPaused() || (ctx.Claimant != nil && ctx.Claimant.Queue.IsPaused()) {
		r.veto(time.Time{}, "")
	}
}

func judgeCritical(_ *Context, u *Unit, r *ruling) {
	if slices.ContainsFunc(u.Pods, func(p *model.Pod) bool { return p.Priority >= model.SystemCritical }) {
		r.veto(time.Time{}, "")
	}
}

// judgeMinimum keeps a running gang's growth from breaking another.
func judgeMinimum(ctx *Context, u *Unit, r *ruling) {
	if u.Breaks && ctx.Claimant != nil && (ctx.Kind.IsTask() || (ctx.Claimant.IsRunning() && !ctx.Refills)) {
		r.veto(time.Time{}, "")
	}
}

// judgeShare lets a reclaim take from a queue only while it is above its share, and never what is guaranteed to it.
func (f *Filter) judgeShare(ctx *Context, u *Unit, r *ruling) {
	if ctx.IsSettled || !isReclaim(ctx.Kind) {
		return
	}
	var buffer [8]int64
	holds := model.Vector(buffer[:0])
	for _, p := range u.Pods {
		holds = holds.Plus(p.Shape.Request, 1)
	}
	victim := f.tree.Of(u.Gang.Queue)
	_, theirs := share.Branches(ctx.Queue, victim)
	for q := victim; theirs != nil && q != theirs.Parent; q = q.Parent {
		owed, isOwed := f.owedBy(q, theirs, holds, ctx.Asks)
		if !isOwed || !drawAbovePromise(q, u.Gang.Priority, holds, owed, r) {
			r.veto(time.Time{}, "")
			return
		}
		for id, amount := range holds {
			resource := model.Resource(id)
			h, shared := q.HoldingIn(theirs, resource)
			if amount == 0 || !shared {
				continue
			}
			budget := Budget{queue: q, resource: resource}
			switch {
			case resource == owed:
				r.draw(budget, float64(amount), h.Surplus, Indivisible)
			case h.Named || f.cluster.Resources.IsAccelerator(resource):
				r.draw(budget, float64(amount), h.Surplus, Wished)
			case h.Surplus > 0:
				r.draw(budget, float64(amount), h.Surplus, Counted)
			}
			if budget.Name = "its guarantee"; h.HasGuarantee {
				r.draw(budget, float64(amount), float64(h.Lendable), Binding)
			}
		}
	}
}

// owedBy returns the resource for whose sake a queue must give up a unit: one that the claimant asks for, the unit
// holds, and the queue has too much of. Work within a promise is never given up for the CPU that came with it.
func (f *Filter) owedBy(q, branch *share.Queue, holds, asks model.Vector) (owed model.Resource, isOwed bool) {
	var holdsNamed, beyondPromise bool
	for id, amount := range holds {
		resource := model.Resource(id)
		h, shared := q.HoldingIn(branch, resource)
		if amount == 0 || !shared {
			continue
		}
		holdsNamed, beyondPromise = holdsNamed || h.Named, beyondPromise || (h.Named && !h.Promised)
		if h.Surplus > 0 && asks.Of(resource) > 0 {
			if h.Named {
				return resource, true
			}
			if !isOwed || f.cluster.Resources.IsAccelerator(resource) {
				owed, isOwed = resource, true
			}
		}
	}
	return owed, isOwed && (!holdsNamed || beyondPromise)
}

// drawAbovePromise lets a plan take only so much of a queue's surplus as did not come with its promised work of lower
// priority, as CPU comes with GPUs. A victim beyond that would preempt that work, which would reclaim in its turn, for
// ever. It reports whether there is any such surplus.
func drawAbovePromise(q *share.Queue, priority int32, holds model.Vector, owed model.Resource, r *ruling) bool {
	h, _ := q.Holding(owed)
	if h.Named || !q.HasBelow(priority) {
		return true
	}
	for _, level := range q.Priorities() { // it also leaves less for victims of the lower levels
		below := q.Below(level).Used
		if level > priority || !hasOtherPromised(q, below, holds) {
			continue
		}
		spare := h.Surplus - float64(below.Of(owed))
		if spare <= 0 {
			return false
		}
		r.draw(Budget{queue: q, resource: owed, aboveLevel: true, level: level}, float64(holds.Of(owed)), spare, Indivisible)
	}
	return true
}

// hasOtherPromised reports whether some work holds a resource within its queue's promise that a unit has none of.
func hasOtherPromised(q *share.Queue, work, holds model.Vector) bool {
	for id, amount := range work {
		if h, _ := q.Holding(model.Resource(id)); amount > 0 && h.Promised && holds.Of(model.Resource(id)) == 0 {
			return true
		}
	}
	return false
}

func (f *Filter) judgeBudgets(ctx *Context, u *Unit, r *ruling) {
	for _, p := range u.Pods {
		if p.SparedUntil.After(ctx.Now) {
			r.veto(p.SparedUntil, "the API server refused an eviction")
		}
		if !f.cluster.HasBudgets(p.Namespace) {
			continue
		}
		if len(f.cluster.BudgetsOver(p)) > 1 {
			r.veto(time.Time{}, "two of them select one pod, which the API server refuses")
		}
		for _, b := range f.cluster.BudgetsDrawnBy(p) {
			// Its name is left out of reasons, as it may be another tenant's.
			r.draw(Budget{disruptions: b}, 1, float64(b.Left()), Binding)
		}
	}
}
