package share

import (
	"math"
	"slices"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

// A Bound is the most of one resource that a gang may take, whatever room the nodes have.
type Bound struct {
	Kind     BoundKind
	Resource model.Resource
	// Queue is the one whose bound it is, or the root for what is kept free for others.
	Queue *Queue
	Total int64

	// net is what others' use, holds and guarantees leave of the total.
	net int64
	// own is what is kept for this very gang. It is the gang's even where more is kept than there is, as far as there
	// is room that is free and not guaranteed to others, or that is guaranteed to the gang's own queues.
	own, free, othersGuarantees, ownGuarantees int64
	// held is what other gangs' later pods keep of a Kept bound.
	held int64
	// charged is what the gang is charged for already.
	charged int64
	// credit is what a start may take beyond the net. There is some while the guarantees are all in use, since the bound is
	// then only for the time when victims have left some idle.
	credit int64
	// omitsPoolLoans is whether what the queue borrows in a pool was left out of its use, as for a promise.
	omitsPoolLoans bool
}

// BoundKind is what a bound comes from.
type BoundKind uint8

// The kinds.
const (
	Limit BoundKind = iota
	// Kept is what guarantees, and holds for other gangs' later pods, leave of the cluster.
	Kept
	// Core is a bound on work that cannot be evicted, to which no victim adds.
	Core
	// Promise is a promise or share within which a claimant must end.
	Promise
	// PerUser is a limit on the gang's user, to which no victim adds either.
	PerUser
)

// GrowsByEviction reports whether a victim can add to what is left of a bound.
func (k BoundKind) GrowsByEviction() bool { return k != Core && k != PerUser }

func newBound(kind BoundKind, q *Queue, r model.Resource, total, taken int64) Bound {
	return Bound{Kind: kind, Resource: r, Queue: q, Total: total, net: total - taken}
}

// Left returns what remains of the total, which may be negative.
func (b Bound) Left() int64 {
	return b.LeftAfter(b.credit)
}

// LeftAfter returns what would be left once so much is freed.
func (b Bound) LeftAfter(freed int64) int64 {
	left, free := b.net+freed, b.free+freed
	if b.own > 0 {
		left = max(left, min(b.own, free, max(free-b.othersGuarantees, b.ownGuarantees)))
	}
	if b.charged > 0 {
		left = max(left, b.charged)
	}
	return left
}

// Yield says whom a gang must leave room for within its limits.
type Yield uint8

// The yields, each of which leaves more than the last.
const (
	// ToNone is for a gang that is about to take the room that it has claimed.
	ToNone Yield = iota
	// ToClaims is for one that has had victims. They would go in vain if it gave way to a later admission.
	ToClaims
	// ToHigher is for an admitted gang: it also leaves room for its own queue's higher priorities.
	ToHigher
	// ToAll is for a gang that seeks admission, and for surplus.
	ToAll
)

// AppendBounds appends what limits and guarantees allow a gang, from its own queue upward. Holds is what its holds keep.
func (t *Tree) AppendBounds(bounds []Bound, c *Charge, holds *Account, yield Yield) []Bound {
	if !c.Queue.limited && !t.guarantees && !t.Root.Held.Exceeds(nil) {
		return bounds
	}
	if c.Queue.limitsUsers && c.User != nil {
		bounds = t.appendUserBounds(bounds, c, holds, yield)
	}
	for id := range c.Queue.terms {
		r := model.Resource(id)
		var ownUnused, ownKept int64 // what guarantees keep for this gang's own branch, it may use
		for q := c.Queue; q != nil; q = q.Parent {
			terms := &q.terms[r]
			kept := q.Held.Of(r) - holds.Held.Of(r) + terms.kept.below - ownKept
			taken := q.Used.Of(r) + kept
			if yield >= ToClaims {
				taken += q.Claimed.Of(r) - holds.Claimed.Of(r)
			}
			var b Bound
			if q == t.Root && (kept > 0 || terms.isGuaranteedBelow) {
				b = newBound(Kept, q, r, t.capacity.Of(r), taken)
				if b.held = q.Held.Of(r) - holds.Held.Of(r); kept <= 0 && terms.unused.below == ownUnused {
					b.credit = t.creditIn(b, c.Queue)
				}
			} else if !math.IsInf(terms.limit, 1) {
				b = newBound(Limit, q, r, int64(terms.limit), taken+q.owedToOthers(r, c, holds, yield))
				b.charged = c.Lost.Of(r)
			}
			if b.Queue != nil {
				// A guarantee stays the gang's once it has claimed the room.
				b.own, b.free = ownKept+holds.Held.Of(r)+min(holds.Claimed.Of(r), ownUnused-ownKept), b.Total-q.Used.Of(r)
				b.othersGuarantees, b.ownGuarantees = terms.unused.below-ownUnused, ownUnused
				bounds = append(bounds, b)
			}
			ownUnused, ownKept = ownUnused+terms.unused.own(), ownKept+terms.kept.own()
		}
	}
	return bounds
}

// creditIn is boundless unless the pods that are leaving will leave a guarantee idle, and claims count on the rest.
func (t *Tree) creditIn(b Bound, claimant *Queue) int64 {
	if t.Root.Claimed.Of(b.Resource) > 0 {
		if relief := NewRelief(b, claimant); relief.freed < t.Root.Leaving.Of(b.Resource) {
			return relief.freed
		}
	}
	return model.MaxAmount
}

// owedToOthers returns how much of the queue's limit a gang must leave to others that have no room yet.
func (q *Queue) owedToOthers(r model.Resource, c *Charge, holds *Account, yield Yield) (owed int64) {
	switch owed = q.Lost.Of(r) - c.Lost.Of(r); yield {
	case ToAll:
		owed += q.Owed.Of(r) - c.Owed.Of(r) + q.Reserved.Of(r) - holds.Reserved.Of(r)
	case ToHigher:
		for _, t := range c.Queue.tiers {
			if t.priority > c.Priority {
				owed += t.Owed.Of(r) + t.Reserved.Of(r)
			}
		}
	default:
	}
	return owed
}

// AppendCoreBounds appends the bounds on more work that cannot be evicted. It must fit the promise as written or,
// where none is, the weighted part that its queues would have if all their siblings had work. Others is the core that
// is charged, less the gang's own, whose pods hold so much.
func (w *Work) AppendCoreBounds(bounds []Bound, charged, holds model.Vector) []Bound {
	for q := range w.Queue.Path() {
		for _, r := range w.Leads {
			terms := &q.terms[r]
			due, covers := q.promise(r, w)
			if terms.isByWeight {
				if due = terms.sure; terms.isNamedAnywhere {
					due = float64(terms.firm)
				}
			}
			if covers && due < model.MaxAmount {
				bounds = append(bounds, newBound(Core, q, r, whole(due), q.Core.Of(r)-charged.Of(r)+holds.Of(r)))
			}
		}
	}
	return bounds
}

// Covering returns the bound with so much that the gang is charged for already.
func (b Bound) Covering(charged int64) Bound {
	b.charged = max(b.charged, charged)
	return b
}

// HadCore reports whether the queue's cores, with one more, are within those that its status had before a restart.
// Tenants can forge a gang's past, but not a queue's. With no status, it takes their word.
func (t *Tree) HadCore(q *Queue, holds model.Vector) bool {
	var all model.Vector
	all.AddVector(holds, 1)
	all.AddVector(q.Core, 1)
	return q.Spec.Record.At.IsZero() || !all.Exceeds(t.cluster.Resources.Vector(q.Spec.Record.Core))
}

// Explain says why a gang of some queue cannot have so much.
func (t *Tree) Explain(b Bound, of *Queue, wanted int64) reason.Reason {
	amount := model.Amount{Resource: t.cluster.Resources.Name(b.Resource), Value: wanted}
	switch shortfall := (reason.Shortfall{Wanted: amount, Total: b.Total, Taken: b.Total - b.Left()}); b.Kind {
	case Core:
		return reason.CoreQuota{Queue: b.Queue.Spec.Name, Shortfall: shortfall}
	case PerUser:
		return reason.UserLimit{Queue: b.Queue.Spec.Name, Shortfall: shortfall}
	case Limit:
		return reason.QueueLimit{Queue: b.Queue.Spec.Name, Shortfall: shortfall}
	default:
		free := t.Free(b.Resource)
		kept := free - max(b.Left(), 0)
		return reason.Withheld{Wanted: amount, Free: free, Kept: kept, ForLatePods: min(b.held, kept), Queue: t.Root.keepsMost(b.Resource, of)}
	}
}

// keepsMost names the queue below q whose idle guarantee keeps the most from another, if any keeps some.
func (q *Queue) keepsMost(r model.Resource, from *Queue) (name string) {
	var most int64
	var visit func(*Queue)
	visit = func(q *Queue) {
		if kept := q.terms[r].kept.own(); kept > most && !q.Contains(from) {
			name, most = q.Spec.Name, kept
		}
		for _, child := range q.Children {
			visit(child)
		}
	}
	visit(q)
	return name
}

// Free returns how much of a resource no gang uses.
func (t *Tree) Free(r model.Resource) int64 { return max(t.capacity.Of(r)-t.Root.Used.Of(r), 0) }

// HasIdleGuarantee reports whether any of a resource is kept free for a queue.
func (t *Tree) HasIdleGuarantee(r model.Resource) bool { return t.Root.terms[r].kept.below > 0 }

// WouldRestart reports whether the queue would let work that it runs start again: it is open, and within its limits.
func (q *Queue) WouldRestart() bool {
	var buffer [8]Bound
	isOverLimit := func(b Bound) bool { return b.Kind == Limit && b.Left() < 0 }
	return q.Shut(v1alpha1.QueueClosed, v1alpha1.QueueDraining) == nil &&
		(!q.limited || !slices.ContainsFunc(q.tree.AppendBounds(buffer[:0], &Charge{Queue: q}, &Account{}, ToNone), isOverLimit))
}
