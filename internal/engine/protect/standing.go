package protect

import (
	"slices"
	"time"

	"berth.dev/berth/internal/engine/share"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/plugin"
)

// judgeShield spares pods that are marked to make no room for others. Their own gang's release still takes them.
func judgeShield(ctx *Context, u *Unit, r *ruling) {
	if ctx.Claimant == nil || !isShielded(u.Gang, u.Pods) {
		return
	}
	if end, ends := u.Gang.ShieldEnd(); ends {
		r.vetoBefore(end, ctx.Now)
	} else {
		r.veto(time.Time{}, "")
	}
}

func isShielded(g *model.Gang, pods []*model.Pod) bool {
	return g.Signals().Shielded || slices.ContainsFunc(pods, func(p *model.Pod) bool { return p.Signals.Shielded })
}

// judgeDelay makes a claimant wait before it evicts: from its creation, or from its return after an eviction.
func judgeDelay(ctx *Context, _ *Unit, r *ruling) {
	g := ctx.Claimant
	if g == nil || g.Spec.EvictionDelay == 0 {
		return
	}
	since := g.Created
	if first := slices.IndexFunc(g.Pods, (*model.Pod).IsPending); first >= 0 && g.Evictions > 0 {
		since = g.Pods[first].Created
	}
	r.vetoBefore(since.Add(g.Spec.EvictionDelay), ctx.Now)
}

// IsReclaim reports whether the victims are borrowed work of other queues.
func (ctx *Context) IsReclaim() bool {
	return ctx.Kind == plugin.GangReclaim || ctx.Kind == plugin.TaskReclaim
}

func judgeKeeping(ctx *Context, u *Unit, r *ruling) {
	if q := u.Gang.Queue; ctx.IsReclaim() && q != nil && q.Spec.KeepsBorrowed {
		r.veto(time.Time{}, "")
	}
}

// judgeMinRuntime keeps a young gang's minimum. A reclaim goes by the victim's branch where it parts from the
// claimant's, so that a setting deep in one department does not bind the others.
func (f *Filter) judgeMinRuntime(ctx *Context, u *Unit, r *ruling) {
	if !u.Breaks || ctx.Claimant == nil || ctx.Kind == plugin.RequiredNode {
		return
	}
	q, reclaims := f.tree.Of(u.Gang.Queue), ctx.IsReclaim()
	if reclaims {
		_, q = share.Branches(ctx.Rights.Queue, q)
	}
	var span model.Span
	for ; q != nil && !span.IsSet; q = q.Parent {
		if span = q.Spec.MinRuntime.Preempt; reclaims {
			span = q.Spec.MinRuntime.Reclaim
		}
	}
	if span.Length > 0 {
		r.vetoBefore(u.Gang.Started.Add(span.Length), ctx.Now)
	}
}

// isSheltered reports whether a gang's shield, or a rule of its queues, could keep it from being evicted.
func isSheltered(g *model.Gang) bool {
	for q := g.Queue; q != nil; q = q.Parent {
		if q.Spec.KeepsBorrowed || q.Spec.MinRuntime != (model.MinRuntime{}) {
			return true
		}
	}
	return isShielded(g, g.Pods)
}
