package share

import (
	"cmp"
	"time"

	"berth.dev/berth/internal/model"
)

// tolerance absorbs rounding, so that three thirds of a share are not more than the share.
const tolerance = 1e-6

func exceeds(amount int64, share float64) bool { return float64(amount) > share*(1+1e-12)+tolerance }

// whole returns the most that does not exceed a share.
func whole(share float64) int64 { return int64(share*(1+1e-12) + tolerance) }

// Basis is what counts as taken beside what a queue uses.
type Basis uint8

// The bases.
const (
	// Placing counts the room that is kept for its gangs.
	Placing Basis = iota
	// Admitting counts all that its admitted gangs are owed.
	Admitting
	// Claiming is for a gang that is about to take its reservation. It counts none, so that one is not counted twice.
	Claiming
	// reserving counts its reservations alone, and not even what it uses.
	reserving
	// evictable counts only pods that run, or soon will.
	evictable
)

func (q *Queue) taken(r model.Resource, basis Basis) int64 {
	stays := q.Used.Of(r) - q.Leaving.Of(r)
	switch basis {
	case Admitting:
		return stays + q.Owed.Of(r)
	case Claiming:
		return stays + q.Nominated.Of(r) + q.Held.Of(r)
	case reserving:
		return q.Reserved.Of(r)
	case evictable:
		return stays + q.Nominated.Of(r)
	default:
		return stays + q.Nominated.Of(r) + q.Held.Of(r) + q.Reserved.Of(r)
	}
}

// isShared is false for what no queue can run short of by another's doing, unless a queue names it.
func (q *Queue) isShared(r model.Resource) bool {
	return r != model.Unoffered && (r != model.PodSlots || q.terms[r].named)
}

// isRationed is isShared, unless the queue deserves all that it asks for and so is never beyond its share.
func (q *Queue) isRationed(r model.Resource) bool { return q.isShared(r) && !q.terms[r].isUnbounded() }

// isHeldToShare is isRationed for a queue that would take more. One that deserves all it asks for gives nothing back to
// a sibling, so it has no claim to what they deserve.
func (q *Queue) isHeldToShare(r model.Resource) bool {
	return q.isRationed(r) || (q.isShared(r) && q.terms[r].besideBounded)
}

// Fit is where a queue would stand after taking something.
type Fit uint8

// The fits.
const (
	WithinPromise Fit = iota
	WithinShare
	BeyondShare
)

// FitOf returns where a queue would stand among its siblings if it took need more. One that stays within
// what it was promised is not held to its share of the resources that no one was promised.
func (q *Queue) FitOf(need model.Vector, basis Basis) Fit {
	var asksNamed, beyondPromise, beyondUnnamed bool
	for id, amount := range need {
		r := model.Resource(id)
		if amount <= 0 || !q.isHeldToShare(r) {
			continue
		}
		terms, after := &q.terms[r], q.taken(r, basis)+amount
		switch {
		case !terms.named:
			beyondUnnamed = beyondUnnamed || exceeds(after, terms.share)
		case exceeds(after, terms.share):
			return BeyondShare
		case !terms.isUnbounded():
			asksNamed, beyondPromise = true, beyondPromise || exceeds(after, terms.promise())
		}
	}
	switch {
	case asksNamed && !beyondPromise:
		return WithinPromise
	case beyondUnnamed:
		return BeyondShare
	default:
		return WithinShare
	}
}

// Overdraws reports whether a queue has taken more than its share of any of the resources in among.
func (q *Queue) Overdraws(among model.Vector) bool {
	for id, amount := range among {
		if r := model.Resource(id); amount > 0 && q.isHeldToShare(r) && exceeds(q.taken(r, Placing), q.terms[r].share) {
			return true
		}
	}
	return false
}

// MayReserve reports whether a queue's reservations would stay within its share if need were added to them.
func (q *Queue) MayReserve(need model.Vector) bool {
	return q.FitOf(need, reserving) != BeyondShare
}

// CouldKeep reports whether need would fit beside all that other queues hold within their shares. A gang that is larger
// than its own queue's share could then run without being reclaimed at once.
func (t *Tree) CouldKeep(q *Queue, need model.Vector) bool {
	for id, amount := range need {
		r := model.Resource(id)
		if amount <= 0 || !q.isShared(r) {
			continue
		}
		left := float64(t.capacity.Of(r))
		for ours := range q.Path() {
			left -= t.rightfulBelow(ours.Parent, r) - ours.rightful(r)
		}
		if exceeds(amount, left) {
			return false
		}
	}
	return true
}

// rightful is how much of a resource a queue holds that no other could reclaim or borrow.
func (q *Queue) rightful(r model.Resource) float64 {
	return max(min(float64(q.taken(r, Claiming)), q.terms[r].share), q.terms[r].firm)
}

// rightfulBelow is the sum of rightful over a queue's children.
func (t *Tree) rightfulBelow(q *Queue, r model.Resource) float64 {
	terms := &q.terms[r]
	if terms.rightfulAt != t.version {
		terms.rightfulBelow, terms.rightfulAt = 0, t.version
		for _, child := range q.Children {
			terms.rightfulBelow += child.rightful(r)
		}
	}
	return terms.rightfulBelow
}

// Standing is a queue's claim to be served before its siblings.
type Standing struct {
	fit      Fit
	priority int32
	// past is its dominant part of the cluster lately, over its weight. present is its dominant part of its own share.
	past, present float64
}

// Standing returns a queue's standing if its next gang takes need.
func (t *Tree) Standing(q *Queue, need model.Vector, basis Basis, now time.Time) Standing {
	s := Standing{fit: q.FitOf(need, basis), priority: q.Spec.Priority}
	weight := q.history.weight(now, t.HalfLife)
	for id := range q.terms {
		r := model.Resource(id)
		if !q.isShared(r) {
			continue
		}
		if taken := q.taken(r, basis); taken > 0 {
			s.present = max(s.present, float64(taken)/max(q.terms[r].share, tolerance))
		}
		if all := t.capacity.Of(r); all > 0 && s.fit != WithinPromise {
			s.past = max(s.past, q.history.of(r, weight)/float64(all)/q.Spec.Weight)
		}
	}
	return s
}

// Compare puts first the queues that stay within their share, or room would be given only to be reclaimed.
// Then come the higher priorities; those within their promise, by dominant share; and the rest, who compete
// for idle room, by past use.
func (s Standing) Compare(other Standing) int {
	return cmp.Or(
		cmp.Compare(max(s.fit, WithinShare), max(other.fit, WithinShare)),
		cmp.Compare(other.priority, s.priority),
		cmp.Compare(s.fit, other.fit),
		cmp.Compare(s.past, other.past),
		cmp.Compare(s.present, other.present))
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
