package protect

import (
	"iter"
	"slices"
	"time"

	"berth.dev/berth/internal/engine/share"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/plugin"
)

// MayTakeFrom reports whether a gang can be a victim of this kind of eviction at all, protections aside.
func (f *Filter) MayTakeFrom(ctx *Context, victim *model.Gang) bool {
	claimant := ctx.Claimant
	if ctx.IsForItself() || ctx.Kind == plugin.Window {
		return true
	}
	if claimant == nil || claimant == victim || claimant.NeverPreempts || victim.IsExempt() {
		return false
	}
	switch ctx.Kind {
	case plugin.GangPreempt, plugin.TaskPreempt:
		return victim.Queue == claimant.Queue && (victim.Priority < claimant.Priority ||
			(victim.Priority == claimant.Priority && !ctx.isGrowth() && (ctx.IsSettled || HasSurplus(victim))))
	case plugin.GangReclaim, plugin.TaskReclaim:
		return victim.Queue != claimant.Queue && (ctx.IsSettled || f.mayReclaim(ctx, victim))
	case plugin.Move:
		return (victim.Queue != claimant.Queue || victim.Priority <= claimant.Priority) && victim.Problem == nil && f.tree.Of(victim.Queue).WouldRestart()
	case plugin.RequiredNode:
		return claimant.Rights >= model.RequiredNode && victim.Rights == model.NoRights && victim.Priority <= claimant.Priority
	default:
		return false
	}
}

// InReach yields some gangs, in no order, among which are all that run and could lose a pod.
func (f *Filter) InReach(ctx *Context) iter.Seq[*model.Gang] {
	switch ctx.Kind {
	case plugin.GangPreempt, plugin.TaskPreempt:
		return f.tree.Of(ctx.Claimant.Queue).Gangs(share.ToPreempt(ctx.Claimant.Priority, ctx.isGrowth()))
	case plugin.GangReclaim, plugin.TaskReclaim:
		return ctx.Rights.Borrowers(ctx.isGrowth())
	default:
		return f.tree.Root.Gangs(share.Everything)
	}
}

// IsForItself reports whether the eviction is for no one else: a release, or the move of a gang that cannot heal.
func (ctx *Context) IsForItself() bool {
	return ctx.Kind == plugin.Release || ctx.movesItself()
}

func (ctx *Context) movesItself() bool { return ctx.Kind == plugin.Move && ctx.Claimant == nil }

// isGrowth reports whether the claimant runs, and would only grow.
func (ctx *Context) isGrowth() bool {
	return ctx.Kind.IsTask() || (ctx.Claimant.IsRunning() && !ctx.Refills)
}

func (f *Filter) judgeRights(ctx *Context, u *Unit, r *ruling) {
	g := u.Gang
	stays := func(p *model.Pod) bool { return !p.CanBeMoved() }
	if !f.MayTakeFrom(ctx, g) || (ctx.Kind == plugin.Move && ctx.Claimant != nil && slices.ContainsFunc(u.Pods, stays)) {
		r.veto(time.Time{}, "")
		return
	}
	// An overdue gang goes before those that wait with it, which would be in vain if they could preempt it at once.
	if due, has := g.Deadline(); has && !ctx.IsReclaim() && ctx.Claimant != nil && ctx.Claimant.Queue == g.Queue &&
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

// judgeMinimum keeps a gang from being broken for another's growth, or for its equal.
func judgeMinimum(ctx *Context, u *Unit, r *ruling) {
	if u.Breaks && ctx.Claimant != nil && (ctx.isGrowth() || (ctx.Kind == plugin.GangPreempt && u.Gang.Priority == ctx.Claimant.Priority)) {
		r.veto(time.Time{}, "")
	}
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
			left := b.Unclaimed()
			if ctx.IsSettled { // the pod is among the chosen
				left = b.Left()
			}
			// Its name is left out of reasons, as it may be another tenant's.
			r.draw(Budget{disruptions: b}, 1, float64(left), Binding)
		}
	}
}
