package evict

import (
	"slices"
	"time"

	"berth.dev/berth/internal/engine/place"
	"berth.dev/berth/internal/engine/protect"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
	"berth.dev/berth/plugin"
)

// Released returns the running pods of a group as a victim that has no claimant.
func Released(group *model.Group, since, now time.Time) Victim {
	isGang := group.Parent == nil
	return Victim{
		Unit:    protect.Unit{Gang: group.Gang, Group: group, IsGang: isGang, Breaks: isGang},
		Context: &protect.Context{Kind: plugin.Release, Since: since, Now: now},
	}.Refreshed()
}

// Moved is Released for a group that starts again on other nodes.
func Moved(group *model.Group, to map[model.Key]place.Destination, since, now time.Time) Victim {
	victim := Released(group, since, now)
	victim.Context.Kind, victim.Rule, victim.To = plugin.Move, reason.CannotHeal, to
	return victim
}

// Lost returns a victim for each of a gang's lost pods that a controller would then replace. They have no work left
// for their gang to protect.
func Lost(g *model.Gang, now time.Time) (victims []Victim) {
	for _, p := range g.Pods {
		if p.IsLost() && !p.IsEnding() && p.Owner != "" {
			ctx := &protect.Context{Kind: plugin.Release, Since: now, Now: now, Overrides: true}
			victims = append(victims, Victim{Unit: protect.Unit{Gang: g, Pods: []*model.Pod{p}}, Context: ctx, Rule: reason.NodeFailed})
		}
	}
	return victims
}

// Refreshed returns the victim with the pods that it has now: a gang or subgroup still goes whole.
func (v Victim) Refreshed() Victim {
	goes := func(p *model.Pod) bool {
		for group := p.Group; group != nil && v.Group != nil; group = group.Parent {
			if group.Spec.Name == v.Group.Spec.Name {
				return true
			}
		}
		return v.IsGang || slices.Contains(v.Pods, p)
	}
	v.Pods = slices.DeleteFunc(slices.Clone(v.Gang.Pods), func(p *model.Pod) bool { return p.Node == nil || p.IsEnding() || !goes(p) })
	return v
}

// Remaining returns some victims as they are now, but for those that have gone or that go with a larger one.
func Remaining(victims []Victim) (left []Victim) {
	refreshed, largest := make([]Victim, len(victims)), map[*model.Pod]int{}
	for i, victim := range victims {
		refreshed[i] = victim.Refreshed()
		for _, p := range refreshed[i].Pods {
			if at, has := largest[p]; !has || len(refreshed[at].Pods) < len(refreshed[i].Pods) {
				largest[p] = i
			}
		}
	}
	for i, victim := range refreshed {
		if len(victim.Pods) > 0 && largest[victim.Pods[0]] == i {
			left = append(left, victim)
		}
	}
	return left
}

// AskedAt returns when the victim was asked to checkpoint.
func (v Victim) AskedAt() time.Time {
	return slices.MaxFunc(v.Pods, func(a, b *model.Pod) int { return a.AskedAt.Compare(b.AskedAt) }).AskedAt
}

// Objection asks the filter about some victims that are to go together, some time after they were chosen.
// It holds them to what protects them, and not to the shares, which already count them as gone.
func (p *Planner) Objection(victims []Victim, now time.Time) *reason.Veto {
	if !keepMinimums(victims, spareOf) {
		return &reason.Veto{Protection: protect.Minimum}
	}
	drawn := map[protect.Budget]float64{}
	for _, victim := range victims {
		ctx := victim.Context.With(victim.Context.Pods, now)
		ctx.IsSettled = true
		verdict := p.filter.Judge(ctx, &victim.Unit)
		if verdict.Veto != nil {
			return verdict.Veto
		}
		for _, d := range verdict.Draws {
			if drawn[d.Budget] += d.Amount; d.Force == protect.Binding && drawn[d.Budget] > d.Allowed {
				return (&budget{Budget: d.Budget}).veto()
			}
		}
	}
	return nil
}

// LeanOnAssumed reports whether some victims are surplus only on account of pods that were placed after some time,
// and may yet fail to be bound.
func LeanOnAssumed(victims []Victim, after time.Time) bool {
	spares := map[*model.Group]int{}
	return !keepMinimums(victims, func(group *model.Group) int {
		if _, isKnown := spares[group]; !isKnown {
			spares[group] = spareOf(group)
			for _, p := range group.Gang.Pods {
				if p.IsAssumed() && p.Since.After(after) && !p.IsLeaving() && p.Group != nil && slices.Contains(p.Group.Path(), group) {
					spares[group]--
					p.WakeOnLanding()
				}
			}
		}
		return spares[group]
	})
}

// keepMinimums reports whether the victims that were chosen as surplus still are: their gangs may have shrunk since.
func keepMinimums(victims []Victim, spare func(*model.Group) int) bool {
	lost := map[*model.Group]int{}
	for _, victim := range victims {
		top := victim.Pods[0].Group
		if victim.Group != nil {
			for top != nil && top.Spec.Name != victim.Group.Spec.Name {
				top = top.Parent
			}
			if top == nil || !top.IsFormed() {
				continue
			}
			top = top.Parent
		}
		if !victim.IsGang && victim.Rule != reason.NodeFailed && top != nil && top.IsFormed() {
			if lost[top]++; lost[top] > spare(top) {
				return false
			}
		}
	}
	return true
}
