package admit

import (
	"time"

	"berth.dev/berth/internal/engine/share"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
	"berth.dev/berth/plugin"
)

// voteOnLimit rejects a gang that would take its queue, or one above, past its limit, unless the room is the
// gang's to take: from lower priorities in its queue, or from a sibling that is above its share.
func (c *Committee) voteOnLimit(r *Request, _ time.Time) Ballot {
	q := r.Charge.Queue
	c.bounds = c.tree.Bounds(c.bounds[:0], r.Charge, share.ToAll)
	for _, b := range c.bounds {
		need := r.Need.Of(b.Resource)
		if !b.IsLimit() || need == 0 || need <= b.Left {
			continue
		}
		ballot := Ballot{Vote: plugin.Reject, Blocker: b.Queue}
		if need <= b.Total {
			lower := q.Below(r.Gang.Priority)
			if need <= b.Left+lower.Owed.Of(b.Resource)+evictable(r, &lower, b.Resource) || (b.Queue != q && couldReclaim(r)) {
				continue
			}
			ballot.Lacks = b.Resource
		}
		ballot.Why = c.tree.Explain(b, need)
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

// voteOnOvercommit keeps pods from being made that would have long to wait. It has nothing to say of pods that exist.
func (c *Committee) voteOnOvercommit(r *Request, _ time.Time) Ballot {
	if r.Unborn == nil {
		return Ballot{}
	}
	if r.Vast {
		return Ballot{Vote: plugin.Reject, Why: Exceeds(c.cluster, r.Gang.Spec.MinResources)}
	}
	root := c.tree.Root
	for id, need := range r.Need {
		resource := model.Resource(id)
		total, taken := int64(c.factor*float64(c.cluster.Capacity().Of(resource))+1e-6), root.Used.Of(resource)+root.Promised.Of(resource)
		if need == 0 || taken+need <= total {
			continue
		}
		lower := r.Charge.Queue.Below(r.Gang.Priority)
		if taken+need-lower.Promised.Of(resource)-evictable(r, &lower, resource) <= total || couldReclaim(r) {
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

func evictable(r *Request, lower *share.Account, resource model.Resource) int64 {
	if r.Gang.NeverPreempts {
		return 0
	}
	return lower.Used.Of(resource)
}

func couldReclaim(r *Request) bool {
	return r.Charge.Queue.FitOf(r.Need, share.Admitting) != share.BeyondShare
}
