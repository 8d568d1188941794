package share

import (
	"math"

	"berth.dev/berth/internal/model"
)

// Fit is where a queue would stand after taking something.
type Fit uint8

// The fits, from the best.
const (
	WithinPromise Fit = iota
	WithinShare
	BeyondShare
	// Scavenging is a queue of no weight that is beyond its promise.
	Scavenging
)

// FitOf returns where the queue would stand among its siblings with some work's need.
func (q *Queue) FitOf(w *Work, basis Basis) Fit {
	if _, excess := q.excessOf(w, basis); excess <= 0 {
		return WithinPromise
	}
	if q.Spec.Weight == 0 {
		return Scavenging
	}
	if _, excess := q.aboveShare(w, basis); excess <= 0 {
		return WithinShare
	}
	return BeyondShare
}

// Rights say from which queues a claimant may reclaim borrowed work.
type Rights struct {
	Queue *Queue
	// Up to Promise, each level ends within its promise, and up to Share within its share. Either may be nil.
	Promise, Share *Queue
}

// RightsOf returns those that some work has with no victims from its own side.
func RightsOf(w *Work, basis Basis) Rights {
	rights, worst := Rights{Queue: w.Queue}, WithinPromise
	for q := range w.Queue.Path() {
		switch worst = max(worst, q.FitOf(w, basis)); worst {
		case WithinPromise:
			rights.Promise = q
		case WithinShare:
			rights.Share = q
		default:
			return rights
		}
	}
	return rights
}

// Ground is why borrowed work yields.
type Ground uint8

// The grounds.
const (
	NoGround Ground = iota
	// ByPromise is for a claimant that would be promised, and ByWeight for any that is no scavenger against one.
	ByPromise
	ByWeight
	// ByShare only evens out shares between borrowers.
	ByShare
)

// Against returns the ground for reclaiming some work, and the branch in which it must be borrowed.
func (r Rights) Against(victim *Work, basis Basis) (Ground, *Queue) {
	switch ours, theirs := Branches(r.Queue, victim.Queue); {
	case ours == nil || theirs == nil || !theirs.borrows:
		return NoGround, nil
	case r.Promise != nil && r.Promise.Contains(ours):
		return ByPromise, theirs
	case victim.isScavengedIn(theirs, basis) && !r.Queue.scavengesIn(ours):
		return ByWeight, theirs
	case r.Share != nil && r.Share.Contains(ours):
		return ByShare, theirs
	default:
		return NoGround, nil
	}
}

// Allow reports whether the rights reach some of a victim's work.
func (r Rights) Allow(victim *Work, basis Basis) bool {
	var buffer [4]Loan
	ground, branch := r.Against(victim, basis)
	return ground != NoGround && len(victim.AppendLoans(buffer[:0], branch, basis)) > 0 &&
		(ground != ByShare || len(victim.AppendExcessShares(buffer[:0], branch, basis)) > 0)
}

// ReachAny reports, at next to no cost, whether the rights may reach any work.
func (r Rights) ReachAny() bool {
	for q := range r.Queue.Path() {
		isWithin := (r.Promise != nil && r.Promise.Contains(q)) || (r.Share != nil && r.Share.Contains(q))
		if q.HasBorrowingSibling() && (isWithin || (q.tree.scavengers > 0 && !r.Queue.scavengesIn(q))) {
			return true
		}
	}
	return false
}

// isScavengedIn reports whether some work is beyond the promise of a queue that has no weight. Within that promise it
// has its parent's standing, both as a victim and as a claimant.
func (w *Work) isScavengedIn(branch *Queue, basis Basis) bool {
	for q := w.Queue; q != branch.Parent; q = q.Parent {
		if q.Spec.Weight > 0 {
			continue
		}
		taken := func(r model.Resource) int64 { return q.taken(r, basis) }
		if q == w.Queue {
			taken = func(r model.Resource) int64 { return q.takenFrom(w.Priority, r, basis) }
		}
		if _, excess := q.excess(w, taken); excess > 0 {
			return true
		}
	}
	return false
}

// WouldScavengeIn reports whether some work would be borrowed in a branch, with a queue of no weight on the way there.
func (w *Work) WouldScavengeIn(branch *Queue) bool {
	if !w.Queue.scavengesIn(branch) {
		return false
	}
	beyond := w.BeyondPromise()
	return beyond != nil && branch.Contains(beyond)
}

func (q *Queue) scavengesIn(branch *Queue) bool {
	return q.Spec.Weight == 0 || (q != branch && q.Parent.scavengesIn(branch))
}

// AppendBounds appends those that keep the claimant within the promises and shares that its rights rest on.
func (r Rights) AppendBounds(bounds []Bound, w *Work) []Bound {
	for q := range r.Queue.Path() {
		taken := func(id model.Resource) int64 { return q.taken(id, Holding) }
		for _, id := range w.Leads {
			due, covers := q.promise(id, w)
			use, isPromise := q.promisedUse(id, taken), r.Promise != nil && r.Promise.Contains(q)
			if !isPromise {
				due, use = max(due, q.terms[id].share), taken(id)
				covers = r.Share != nil && r.Share.Contains(q) && q.tree.cluster.Resources.Base(id) == id
			}
			if covers && due < model.MaxAmount {
				b := newBound(Promise, q, id, whole(due), use)
				b.omitsPoolLoans = isPromise
				bounds = append(bounds, b)
			}
		}
	}
	return bounds
}

// CouldHold reports whether victims from the claimant's own side could bring it within all that the rights rest on.
func (r Rights) CouldHold(w *Work, own Cutoff) bool {
	var buffer [8]Bound
	for _, b := range r.AppendBounds(buffer[:0], w) {
		most := b.Total
		if b.Queue == w.Queue {
			most = b.LeftAfter(w.Queue.Preemptible(own, b.Resource))
		}
		if w.Need.Of(b.Resource) > most {
			return false
		}
	}
	return true
}

// IsDue reports whether some work stays within the promise or share of its queue, or of the first above it that has
// siblings to share with.
func (w *Work) IsDue(basis Basis) bool {
	q := w.Queue
	for len(w.Leads) > 0 && q.terms[w.Leads[0]].isByWeight && math.IsInf(q.terms[w.Leads[0]].part, 1) {
		q = q.Parent
	}
	return q.FitOf(w, basis) <= WithinShare
}

// IsDeserved reports whether some work stays within a promise that is written for its queue.
func (w *Work) IsDeserved() bool {
	return len(w.Leads) > 0 && !w.Queue.terms[w.Leads[0]].isByWeight && w.Queue.FitOf(w, Holding) == WithinPromise
}

// Branches returns the two siblings under which two different queues lie. One is nil if its queue is above the other.
func Branches(a, b *Queue) (ofA, ofB *Queue) {
	for ; a != nil; ofA, a = a, a.Parent {
		ofB = nil
		for above := b; above != nil; ofB, above = above, above.Parent {
			if above == a {
				return ofA, ofB
			}
		}
	}
	return nil, nil
}
