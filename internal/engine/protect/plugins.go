package protect

import (
	"maps"

	"berth.dev/berth/internal/engine/admit"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/plugin"
)

func (f *Filter) pluginJudge(p plugin.VictimFilter) func(*Context, *Unit, *ruling) {
	return func(ctx *Context, u *Unit, r *ruling) {
		if !f.MayTakeFrom(ctx, u.Gang) {
			return
		}
		victim := plugin.Victim{Gang: admit.Describe(f.cluster, u.Gang), Pods: describePods(u.Pods), Breaks: u.IsGang}
		if u.Group != nil {
			victim.SubGroup = u.Group.Spec.Name
		}
		described := f.describe(ctx)
		if d := ctx.Domain; d != nil {
			described.Domain = plugin.Domain{Label: d.Level.Label, Value: d.Name}
		}
		verdict := p.Filter(described, victim)
		if verdict.Veto {
			before := r.Veto
			if r.veto(verdict.Until, verdict.Message); r.Veto != before {
				r.Veto.IsPrivate, r.Veto.Namespace = true, sharedNamespace(ctx.Claimant, u.Gang)
			}
		}
		if verdict.Cost > 0 {
			r.Cost += verdict.Cost
		}
		for _, d := range verdict.Draws {
			r.draw(Budget{Name: d.Budget}, float64(max(d.Amount, 0)), float64(d.Allowed), Binding)
		}
	}
}

// sharedNamespace returns the one whose gangs may read what a plugin says of a claimant, if any, and a victim.
func sharedNamespace(claimant, victim *model.Gang) string {
	if claimant != nil && claimant.Key.Namespace != victim.Key.Namespace {
		return ""
	}
	return victim.Key.Namespace
}

func (f *Filter) describe(ctx *Context) plugin.EvictionContext {
	if ctx.described != nil {
		return *ctx.described
	}
	described := plugin.EvictionContext{Kind: ctx.Kind, Now: ctx.Now, Pods: describePods(ctx.Pods)}
	if ctx.Claimant != nil {
		described.Claimant = new(admit.Describe(f.cluster, ctx.Claimant))
	}
	if ctx.Kind.IsTask() {
		described.Task = &described.Pods[0]
	}
	ctx.described = &described
	return described
}

func describePods(pods []*model.Pod) (described []plugin.Pod) {
	for _, p := range pods {
		pod := plugin.Pod{Namespace: p.Namespace, Name: p.Name, Labels: maps.Collect(p.Labels.All())}
		if p.Node != nil {
			pod.Node, pod.Scheduled = p.Node.Name, p.Since
		}
		described = append(described, pod)
	}
	return described
}
