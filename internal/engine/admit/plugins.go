package admit

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
	"berth.dev/berth/plugin"
)

func (c *Committee) pluginVoter(p plugin.Voter) voter {
	return func(r *Request, now time.Time) Ballot {
		ballot := p.Vote(c.describe(r), now)
		return Ballot{Vote: ballot.Vote, Why: reason.Rejected{Voter: p.Name(), Message: ballot.Message}, Until: ballot.Until}
	}
}

// Announce tells the plugins of an admission. It returns what tells them of its end, or nil if there are none.
func (c *Committee) Announce(r *Request) (release func()) {
	if len(c.plugins) == 0 {
		return nil
	}
	gang := c.describe(r)
	for _, p := range c.plugins {
		p.Admitted(gang)
	}
	return func() {
		for _, p := range c.plugins {
			p.Released(gang)
		}
	}
}

func (c *Committee) describe(r *Request) plugin.Gang {
	minimum := slices.Clone(r.Gang.Used)
	minimum.AddVector(r.Need, 1)
	return Describe(r.Gang, c.cluster.Resources.Amounts(minimum).List())
}

// Describe returns a gang as plugins see it.
func Describe(g *model.Gang, minimum corev1.ResourceList) plugin.Gang {
	described := plugin.Gang{Namespace: g.Key.Namespace, Name: g.Key.Name, Priority: g.Priority, Created: g.Created, Minimum: minimum}
	if g.Queue != nil {
		described.Queue = g.Queue.Spec.Name
	}
	if g.Spec != nil && !g.Spec.Generated {
		described.Labels = g.Spec.Labels
	} else if len(g.Pods) > 0 {
		described.Labels = g.Pods[0].Labels
	}
	return described
}
