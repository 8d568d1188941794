package admit

import (
	"time"

	"berth.dev/berth/internal/engine/share"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
	"berth.dev/berth/plugin"
)

// voteOnLimit rejects a gang that would take its queue, or one above, past its limit, unless the room is the gang's
// to take: from pods that are leaving, by preempting in its queue, or from a sibling that borrows.
func (c *Committee) voteOnLimit(r *Request, _ time.Time) Ballot {
	c.bounds = c.tree.AppendBounds(c.bounds[:0], r.Charge, &share.Account{}, share.ToAll)
	for _, b := range c.bounds {
		need := r.Need.Of(b.Resource)
		if b.Kind == share.PerUser && need > max(b.Left(), 0) {
			return Ballot{Vote: plugin.Reject, Blocker: b.Queue, Why: c.tree.Explain(b, r.Queue, need)}
		}
		if b.Kind != share.Limit || need == 0 || need <= b.Left() {
			continue
		}
		ballot := Ballot{Vote: plugin.Reject, Blocker: b.Queue}
		if need <= b.Total {
			lower := r.Queue.Below(r.Priority)
			unbound := lower.Owed.Of(b.Resource) + lower.Reserved.Of(b.Resource) + lower.Claimed.Of(b.Resource) + lower.Held.Of(b.Resource)
			var leaving int64
			if r.Unborn == nil { // it can claim that at once, before a weaker gang does
				leaving = b.Queue.Leaving.Of(b.Resource) - lower.Leaving.Of(b.Resource)
			}
			if need <= b.LeftAfter(unbound+leaving+preemptible(r, b.Resource)) || (b.Queue != r.Queue && couldReclaim(r)) {
				continue
			}
			ballot.Lacks = b.Resource
		}
		ballot.Why = c.tree.Explain(b, r.Queue, need)
		return ballot
	}
	return Ballot{}
}

func voteOnSLA(r *Request, _ time.Time) Ballot {
	if r.Overdue {
		return Ballot{Vote: plugin.Permit}
	}
	return Ballot{}
}

// voteOnOvercommit keeps pods from being made that would have long to wait. It has nothing to say of a resource
// of which most is asked for by pods that exist, nor of one that more nodes are to bring: those pods must be seen to wait.
func (c *Committee) voteOnOvercommit(r *Request, _ time.Time) Ballot {
	if r.Unborn == nil || r.AsksForNodes {
		return Ballot{}
	}
	countsOnNodes := func(resource model.Resource) bool {
		return r.Queue.CountsOnNodes(resource, r.Queue.Declared.Of(resource)+r.Need.Of(resource))
	}
	if r.Vast {
		for _, ask := range c.cluster.Resources.Request(r.Gang.Spec.MinResources) {
			if why := Exceeds(c.cluster, model.Amounts{ask.Amount}); why != nil && !countsOnNodes(ask.ID) {
				return Ballot{Vote: plugin.Reject, Why: why}
			}
		}
	}
	root := c.tree.Root
	for id, need := range r.Need {
		resource := model.Resource(id)
		total, taken := int64(c.factor*float64(c.cluster.Capacity().Of(resource))+1e-6), root.Used.Of(resource)+root.Declared.Of(resource)
		if need == 0 || taken+need <= total || 2*r.Unborn.Of(resource) < need || countsOnNodes(resource) {
			continue
		}
		if taken+need-r.Queue.Below(r.Priority).Declared.Of(resource)-preemptible(r, resource) <= total || couldReclaim(r) {
			continue
		}
		wanted := model.Amount{Resource: c.cluster.Resources.Name(resource), Value: need}
		return Ballot{Vote: plugin.Reject, Lacks: resource, Why: reason.Overcommit{Shortfall: reason.Shortfall{Wanted: wanted, Total: total, Taken: taken}}}
	}
	return Ballot{}
}

// Exceeds says which of a gang's minResources is more than the whole cluster has, or returns nil.
func Exceeds(cluster *model.Cluster, minResources model.Amounts) reason.Reason {
	for _, ask := range cluster.Resources.Request(minResources) {
		if all := cluster.Capacity().Of(ask.ID); ask.Value > all {
			return reason.ExceedsCluster{Shortfall: reason.Shortfall{Wanted: ask.Amount, Total: all}}
		}
	}
	return nil
}

func preemptible(r *Request, resource model.Resource) int64 {
	if r.Gang.NeverPreempts {
		return 0
	}
	return r.Queue.Preemptible(share.ToPreempt(r.Priority, false), resource)
}

func couldReclaim(r *Request) bool {
	return r.IsDue(share.Admitting)
}
