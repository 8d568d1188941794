package protect

import (
	"cmp"
	"slices"
	"time"

	"berth.dev/berth/internal/model"
)

// The protections here are a gang's own. Each ends at its queue's maxProtection, so no tenant can hold room for ever.

func judgeCooldown(ctx *Context, u *Unit, r *ruling) {
	for _, p := range u.Pods {
		if cooldown := p.Cooldown(); cooldown > 0 {
			most, since := u.Gang.MaxProtection(), p.Since
			if p.IsAssumed() { // its binding may be slow to land
				since = ctx.Now
			}
			r.vetoBefore(earlier(since.Add(min(cooldown, most)), u.Gang.Started.Add(most)), ctx.Now)
		}
	}
}

func judgeCount(ctx *Context, u *Unit, r *ruling) {
	if g := u.Gang; isSpent(g) && !ctx.movesItself() && (!ctx.FinishesPlan || !u.IsCounted()) {
		r.vetoBefore(g.Started.Add(g.MaxProtection()), ctx.Now)
	}
}

// IsCounted reports whether the unit's eviction is in its gang's count already.
func (u *Unit) IsCounted() bool {
	return !slices.ContainsFunc(u.Pods, func(p *model.Pod) bool { return !p.IsCounted })
}

func isSpent(g *model.Gang) bool {
	return g.Spec != nil && g.Spec.MaxEvictions != nil && g.Evictions >= *g.Spec.MaxEvictions
}

func judgeBusy(ctx *Context, u *Unit, r *ruling) {
	until := u.Gang.Signals().BusyUntil
	for _, p := range u.Pods {
		if p.Signals.BusyUntil.After(until) {
			until = p.Signals.BusyUntil
		}
	}
	if !until.IsZero() {
		r.vetoBefore(earlier(until, ctx.Since.Add(u.Gang.MaxProtection())), ctx.Now)
	}
}

// HasBecomeBusy reports whether a unit that was chosen as a victim has taken a busy lease since.
func HasBecomeBusy(ctx *Context, u *Unit, now time.Time) bool {
	var r ruling
	if !ctx.Overrides {
		judgeBusy(ctx.With(ctx.Pods, now), u, &r)
	}
	return r.Veto != nil
}

// judgeCheckpoint keeps a system-critical pod from waiting for one. It takes other victims, or as a last resort passes it.
func judgeCheckpoint(ctx *Context, u *Unit, r *ruling) {
	if ctx.Claimant != nil && ctx.Claimant.Rights == model.CriticalNode && u.Gang.Spec != nil && u.Gang.Spec.CheckpointTimeout > 0 {
		r.veto(time.Time{}, "")
	}
}

// CheckpointBy returns how long a gang that was asked to checkpoint may be waited for. If that is not after
// now, or if it has answered, it can be evicted.
func CheckpointBy(ctx *Context, g *model.Gang, asked, now time.Time) time.Time {
	if ctx.Overrides || g.Spec == nil || g.Spec.CheckpointTimeout == 0 || !g.SavedAt(now).Before(asked.Truncate(time.Second)) {
		return time.Time{}
	}
	return earlier(asked.Add(g.CheckpointTimeout()), earlier(ctx.Since.Add(g.MaxProtection()), cmp.Or(ctx.By, model.Forever)))
}

// IsAtOnceEvictable reports whether a gang that is about to start could then be evicted with no delay.
func (f *Filter) IsAtOnceEvictable(g *model.Gang) bool {
	return !f.plugins && !isSheltered(g) && f.IsEvictableAfter(g, 0)
}

// IsEvictableAfter reports whether nothing that is known now would delay the eviction of a gang once it has run so long.
func (f *Filter) IsEvictableAfter(g *model.Gang, runtime time.Duration) bool {
	return g.Spec.CheckpointTimeout == 0 && f.MayBeAskedAfter(g, runtime)
}

// MayBeAskedAfter is the same but for the gang's time for a checkpoint.
func (f *Filter) MayBeAskedAfter(g *model.Gang, runtime time.Duration) bool {
	return !f.IsProtectedAfter(g, runtime) && !slices.ContainsFunc(g.Pods, f.cluster.MayBeBudgeted)
}

// IsProtectedAfter reports whether a gang is sure to be protected once it has run so long. A budget may let it go.
func (f *Filter) IsProtectedAfter(g *model.Gang, runtime time.Duration) bool {
	return f.Paused || g.Queue.IsPaused() || g.Spec.Mode != model.Preemptible || isSpent(g) ||
		slices.ContainsFunc(g.Pods, func(p *model.Pod) bool { return p.Cooldown() > runtime || p.Priority >= model.SystemCritical })
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}
