// Package admit holds the vote on whether a gang may enter its queue.
package admit

import (
	"fmt"
	"slices"
	"time"

	"berth.dev/berth/internal/config"
	"berth.dev/berth/internal/engine/share"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
	"berth.dev/berth/plugin"
)

// A Request is a gang that asks to be admitted.
type Request struct {
	Gang   *model.Gang
	Charge *share.Charge
	// Need is what admitting it would add to its queue's account, and Unborn the part that no pod asks for yet.
	*share.Work
	Unborn model.Vector
	// Vast is whether its minResources are more than the cluster has.
	Vast, Overdue bool
	// AsksForNodes is whether an autoscaler can be told of the pods that it has yet to get.
	AsksForNodes bool
}

// A Ballot is a vote, with what follows from a rejection.
type Ballot struct {
	Vote plugin.Vote
	Why  reason.Reason
	// Blocker is the queue below which room must be given up for the vote to change. Nil means anywhere.
	Blocker *share.Queue
	// Lacks is set if all that the gang needs is for others to leave it enough of that resource.
	Lacks model.Resource
	Until time.Time
}

type voter func(*Request, time.Time) Ballot

// A Committee is the voters in their tiers.
type Committee struct {
	cluster *model.Cluster
	tree    *share.Tree
	plugins []plugin.Voter

	tiers      [][]voter
	factor     float64
	namespaces map[quotaScope]*namespaceAccount
	bounds     []share.Bound
}

// New returns a committee that admits every gang until it is configured.
func New(cluster *model.Cluster, tree *share.Tree, plugins []plugin.Plugin) *Committee {
	c := &Committee{cluster: cluster, tree: tree, namespaces: map[quotaScope]*namespaceAccount{}}
	for _, p := range plugins {
		if v, votes := p.(plugin.Voter); votes {
			c.plugins = append(c.plugins, v)
		}
	}
	return c
}

// Configure seats the voters. The settings must name only voters that exist.
func (c *Committee) Configure(settings config.Admission) {
	voters := map[string]voter{
		config.LimitVoter: c.voteOnLimit, config.QuotaVoter: c.voteOnQuota, config.SLAVoter: voteOnSLA, config.OvercommitVoter: c.voteOnOvercommit,
	}
	c.factor, c.tiers = settings.OvercommitFactor, make([][]voter, max(len(settings.Tiers), 1))
	for _, p := range c.plugins {
		voters[p.Name()] = c.pluginVoter(p)
	}
	for i, tier := range settings.Tiers {
		for _, name := range tier {
			c.tiers[i] = append(c.tiers[i], voters[name])
		}
	}
	for _, p := range c.plugins {
		if !slices.Contains(slices.Concat(settings.Tiers...), p.Name()) {
			c.tiers[0] = append(c.tiers[0], voters[p.Name()])
		}
	}
}

// Vote returns the ballot that rejects a gang, or else one that does not.
func (c *Committee) Vote(r *Request, now time.Time) Ballot {
	for _, tier := range c.tiers {
		permitted := false
		for _, vote := range tier {
			ballot := vote(r, now)
			if ballot.Vote == plugin.Reject {
				return ballot
			}
			permitted = permitted || ballot.Vote == plugin.Permit
		}
		if permitted {
			break
		}
	}
	return Ballot{}
}

// IsFormality reports whether no voter could reject a gang, now or after any other's admission.
func (c *Committee) IsFormality(r *Request) bool {
	return len(c.plugins) == 0 && r.Unborn == nil && !r.Charge.Queue.IsLimited()
}

// Class returns a key that is equal for gangs of one queue and priority on which the vote is sure to be the same.
func (c *Committee) Class(r *Request) string {
	if len(c.plugins) > 0 {
		return fmt.Sprint(r.Gang.Key.String(), r.Gang.Key.Lone, r.Gang.Key.Kind)
	}
	key := r.Unborn.AppendKey(r.Need.AppendKey(nil))
	if r.Unborn != nil {
		key = fmt.Append(key, r.Gang.Key.Namespace, "/", r.Gang.Spec.PriorityClass, r.AsksForNodes)
	}
	return string(key)
}
