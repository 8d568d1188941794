package admit

import (
	"maps"
	"slices"
	"time"

	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
	"berth.dev/berth/plugin"
)

func (c *Committee) pluginVoter(p plugin.Voter) voter {
	return func(r *Request, now time.Time) Ballot {
		ballot := p.Vote(Describe(c.cluster, r.Gang), now)
		return Ballot{Vote: ballot.Vote, Why: reason.Rejected{Voter: p.Name(), Message: ballot.Message}, Until: ballot.Until}
	}
}

// Announce tells the plugins of an admission. It returns what tells them of its end, or nil if there are none.
func (c *Committee) Announce(g *model.Gang) (release func()) {
	if len(c.plugins) == 0 {
		return nil
	}
	gang := Describe(c.cluster, g)
	for _, p := range c.plugins {
		p.Admitted(gang)
	}
	return func() {
		for _, p := range c.plugins {
			p.Released(gang)
		}
	}
}

// Describe returns a gang as plugins see it.
func Describe(cluster *model.Cluster, g *model.Gang) plugin.Gang {
	minimum := slices.Clone(g.Used)
	if g.Root != nil && g.Root.CanForm {
		g.Root.AddLeast(&minimum)
	}
	if g.Spec != nil {
		minimum.Raise(cluster.Resources.Vector(g.Spec.MinResources))
	}
	described := plugin.Gang{
		Namespace: g.Key.Namespace, Name: g.Key.Name, Priority: g.Priority, Created: g.Created, Minimum: cluster.Resources.Amounts(minimum).List(),
	}
	if g.Queue != nil {
		described.Queue = g.Queue.Spec.Name
	}
	if g.Spec != nil && !g.Spec.Generated {
		described.Labels = g.Spec.Labels
	} else if len(g.Pods) > 0 {
		described.Labels = maps.Collect(g.Pods[0].Labels.All())
	}
	return described
}
