package share

import (
	"math"

	"berth.dev/berth/internal/model"
)

// Holding is where a queue stands with one resource, for those who would take some of it back.
type Holding struct {
	// Surplus is how far its running pods are above its share. It is negative if they are below.
	Surplus float64
	// Lendable is how far they are above its guarantee.
	Lendable int64
	// Named is whether the resource is promised among its siblings, and Promised whether it is within its own promise.
	Named, Promised bool
	HasGuarantee    bool
}

// Holding returns where the queue stands with a resource, or false if that is not one that it can have too much of.
func (q *Queue) Holding(r model.Resource) (Holding, bool) {
	terms, taken := &q.terms[r], q.taken(r, evictable)
	h := Holding{
		Surplus: float64(taken) - terms.share, Lendable: taken - int64(terms.firm), HasGuarantee: terms.firm > 0,
		Named: terms.named, Promised: terms.named && !exceeds(taken, terms.promise()),
	}
	if rounded := math.Round(h.Surplus); math.Abs(h.Surplus-rounded) <= terms.share*1e-12+tolerance {
		h.Surplus = rounded
	}
	return h, q.isRationed(r)
}

// HoldingIn is Holding for a claimant from outside a branch that the queue is in. A queue that deserves all it asks for
// can then have too much, if the branch has.
func (q *Queue) HoldingIn(branch *Queue, r model.Resource) (Holding, bool) {
	h, rationed := q.Holding(r)
	if !rationed && q.isShared(r) {
		above, aboveRationed := branch.Holding(r)
		rationed = aboveRationed && above.Surplus > 0
	}
	return h, rationed
}

// isAboveShare reports whether a queue's running pods are above its share of any of the resources in among.
func (q *Queue) isAboveShare(branch *Queue, among model.Vector) bool {
	for id, amount := range among {
		if h, shared := q.HoldingIn(branch, model.Resource(id)); amount > 0 && shared && h.Surplus > 0 {
			return true
		}
	}
	return false
}

// AnyAboveShare reports whether any queue's running pods are above its share of any of the resources in among.
func (t *Tree) AnyAboveShare(among model.Vector) bool {
	if len(t.overdrawn) == 0 {
		t.overdrawn = append(t.overdrawn, make([]bool, len(t.Root.terms))...)
		t.noteOverdrawn(t.Root)
	}
	for r, amount := range among {
		if amount > 0 && t.overdrawn[r] {
			return true
		}
	}
	return false
}

func (t *Tree) noteOverdrawn(q *Queue) {
	for _, child := range q.Children {
		for r := range child.terms {
			h, shared := child.Holding(model.Resource(r))
			t.overdrawn[r] = t.overdrawn[r] || (shared && h.Surplus > 0)
		}
		t.noteOverdrawn(child)
	}
}

// MayReclaim reports whether one queue may take back need from another: up to where their branches meet, the one
// must end within its share at every level, and the other be above its own.
func MayReclaim(claimant, victim *Queue, need, asks model.Vector) bool {
	ours, theirs := Branches(claimant, victim)
	if ours == nil {
		return false
	}
	for q := claimant; q != ours.Parent; q = q.Parent {
		if q.FitOf(need, Claiming) == BeyondShare {
			return false
		}
	}
	for q := victim; theirs != nil && q != theirs.Parent; q = q.Parent {
		if !q.isAboveShare(theirs, asks) {
			return false
		}
	}
	return theirs != nil
}

// Freeing returns how much of a resource the pods that are leaving the queue will make available to a claimant's.
// What another queue gives up of its guarantee stays kept for it.
func (q *Queue) Freeing(r model.Resource, claimant *Queue) int64 {
	if q.Leaving.Of(r) == 0 {
		return 0
	}
	freed := q.own.Leaving.Of(r)
	for _, child := range q.Children {
		freed += child.Freeing(r, claimant)
	}
	if q.Contains(claimant) {
		return freed
	}
	return min(freed, max(q.Used.Of(r)+q.Held.Of(r)-int64(q.terms[r].firm), 0))
}

// AppendShareBounds appends the bounds that keep a claimant's queue within its share. One that asks for a promised
// resource is held to those alone.
func AppendShareBounds(bounds []Bound, q *Queue, need model.Vector) []Bound {
	onlyNamed := false
	for r, amount := range need {
		onlyNamed = onlyNamed || (amount > 0 && q.terms[r].named && !q.terms[r].isUnbounded())
	}
	for id, amount := range need {
		if r := model.Resource(id); amount > 0 && q.isHeldToShare(r) && (q.terms[r].named || !onlyNamed) {
			total := whole(q.terms[r].share)
			bounds = append(bounds, Bound{Resource: r, Queue: q, Total: total, Left: total - q.taken(r, Claiming)})
		}
	}
	return bounds
}
