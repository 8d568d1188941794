package share

import (
	"math"

	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

// A Bound is the most of one resource that a gang may take, whatever room the nodes have.
type Bound struct {
	Resource model.Resource
	// Queue is the one whose limit it is, or the root for what is kept free for others.
	Queue *Queue
	// Total is the limit or the cluster's size. Left is what remains of it, and may be negative.
	Total, Left int64
	// IsCore marks a bound on work that cannot be evicted, to which no victim adds.
	IsCore bool

	// net is what others' holds and guarantees leave, and unheld what guarantees alone would.
	net, unheld int64
}

// LeftWithout returns what would be left if others held so much less.
func (b Bound) LeftWithout(held int64) int64 { return max(b.Left, min(b.net+held, b.unheld)) }

// LeftAfter returns what would be left once so much is freed. Promises beyond a limit are made good first.
func (b Bound) LeftAfter(freed int64) int64 {
	if b.IsLimit() && b.Left <= 0 {
		return min(b.Left, b.net) + freed
	}
	return b.Left + freed
}

// Yield says whose admissions a gang must leave room for within its limits.
type Yield uint8

// The yields.
const (
	// ToHigher is for an admitted gang: it leaves room for its own queue's higher priorities.
	ToHigher Yield = iota
	// ToAll is for a gang that seeks admission, and for surplus.
	ToAll
	// ToClaims is for a gang that has victims. They would go in vain if it gave way to a later admission.
	ToClaims
)

// Bounds appends all that bounds a gang, from its own queue upward.
func (t *Tree) Bounds(bounds []Bound, c *Charge, yield Yield) []Bound {
	if !c.Queue.limited && !t.guarantees && t.Root.Held.Equal(nil) {
		return bounds
	}
	var higher Account
	if yield == ToHigher && c.Queue.limited {
		higher = c.Queue.sum(func(priority int32) bool { return priority > c.Priority })
	}
	for id := range c.Queue.terms {
		r := model.Resource(id)
		// What guarantees keep for this gang's own branch, it may use.
		var ownUnused, ownKept int64
		for q := c.Queue; q != nil; q = q.Parent {
			terms := &q.terms[r]
			total, taken := int64(-1), q.Used.Of(r)+q.Held.Of(r)-c.Held.Of(r)
			switch {
			case q == t.Root:
				total = t.capacity.Of(r)
			case !math.IsInf(terms.limit, 1) && yield == ToAll:
				total, taken = int64(terms.limit), q.Used.Of(r)+max(q.Owed.Of(r)-c.Owed.Of(r), q.Nominated.Of(r)-c.Nominated.Of(r))
			case !math.IsInf(terms.limit, 1):
				total, taken = int64(terms.limit), taken+max(higher.Owed.Of(r), q.Nominated.Of(r)-c.Nominated.Of(r))
			}
			keptFromIt := int64(terms.kept.below) - ownKept
			if total >= 0 && (q != t.Root || keptFromIt+taken > q.Used.Of(r)) {
				if q == t.Root {
					taken += q.Nominated.Of(r) - c.Nominated.Of(r)
				}
				// What is kept for it is its own, even where more is kept than there is. But a hold yields to guarantees.
				free, guaranteed := total-q.Used.Of(r), int64(terms.unused.below)-ownUnused
				net, unheld := total-taken-keptFromIt, min(free, max(free-guaranteed, ownUnused))
				bounds = append(bounds, Bound{r, q, total, max(net, min(ownKept+c.Held.Of(r), unheld)), false, net, unheld})
			}
			ownUnused, ownKept = ownUnused+terms.unused.own(), ownKept+terms.kept.own()
		}
	}
	return bounds
}

// IsLimit reports whether the bound is a queue's limit.
func (b Bound) IsLimit() bool { return b.Queue.Parent != nil && !b.IsCore }

// Explain says why a gang cannot have so much.
func (t *Tree) Explain(b Bound, wanted int64) reason.Reason {
	amount := model.Amount{Resource: t.cluster.Resources.Name(b.Resource), Value: wanted}
	switch shortfall := (reason.Shortfall{Wanted: amount, Total: b.Total, Taken: b.Total - b.Left}); {
	case b.IsCore:
		return reason.CoreQuota{Queue: b.Queue.Spec.Name, Shortfall: shortfall}
	case b.IsLimit():
		return reason.QueueLimit{Queue: b.Queue.Spec.Name, Shortfall: shortfall}
	}
	free := t.Free(b.Resource)
	return reason.Withheld{Wanted: amount, Free: free, Kept: free - max(b.Left, 0)}
}

// Free returns how much of a resource no gang uses.
func (t *Tree) Free(r model.Resource) int64 { return max(t.capacity.Of(r)-t.Root.Used.Of(r), 0) }
