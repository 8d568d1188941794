package evict

import (
	"time"

	"berth.dev/berth/internal/engine/protect"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
	"berth.dev/berth/plugin"
)

// Release returns the running pods of a group as a victim with no claimant, or the veto against that.
func (p *Planner) Release(group *model.Group, since, now time.Time) (Victim, *reason.Veto) {
	victim := Victim{
		protect.Unit{Gang: group.Gang, Group: group, IsGang: group.Parent == nil, Breaks: group.Parent == nil},
		&protect.Context{Kind: plugin.Release, Since: since, Now: now},
	}
	for _, pod := range group.Gang.Pods {
		if pod.Node != nil && pod.IsLive() && (victim.IsGang || group.Contains(pod.Group)) {
			victim.Pods = append(victim.Pods, pod)
		}
	}
	return victim, p.Objection([]Victim{victim}, now)
}

// Objection asks the filter about some victims that are to go together, some time after they were chosen.
// It holds them to what protects them, and not to the shares, which already count them as gone.
func (p *Planner) Objection(victims []Victim, now time.Time) *reason.Veto {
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
