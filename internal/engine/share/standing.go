package share

import (
	"cmp"
	"time"

	"berth.dev/berth/internal/model"
)

// Standing is a queue's claim to be served before its siblings.
type Standing struct {
	fit      Fit
	priority int32
	// past is its dominant part of the cluster lately, over its weight. present is its dominant part of its own share.
	past, present float64
}

// Standing returns a queue's standing if some work is its next.
func (t *Tree) Standing(q *Queue, w *Work, basis Basis, now time.Time) Standing {
	s := Standing{fit: q.FitOf(w, basis), priority: q.Spec.Priority}
	var weight float64
	if s.fit != WithinPromise {
		weight = q.history.weight(now, t.HalfLife)
	}
	for r := model.PodSlots; int(r) < len(q.terms); r++ {
		if !q.isShared(r) {
			continue
		}
		if taken := q.taken(r, basis); taken > 0 {
			s.present = max(s.present, float64(taken)/max(q.terms[r].share, tolerance))
		}
		if all := t.capacity.Of(r); all > 0 && s.fit != WithinPromise {
			s.past = max(s.past, q.history.of(r, weight)/float64(all)/cmp.Or(q.Spec.Weight, 1))
		}
	}
	return s
}

// isShared is false for what no queue can run short of by another's doing, unless a queue names it, and for pools.
func (q *Queue) isShared(r model.Resource) bool {
	return r != model.Unoffered && (r != model.PodSlots || q.terms[r].isNamed) && q.tree.cluster.Resources.Base(r) == r
}

// Compare puts first the queues that stay within their promise, and then within their share, or room would be given
// only to be reclaimed. Then come the higher priorities, and among borrowers those that have used less lately.
func (s Standing) Compare(other Standing) int {
	return cmp.Or(cmp.Compare(s.fit, other.fit), cmp.Compare(other.priority, s.priority), cmp.Compare(s.past, other.past), cmp.Compare(s.present, other.present))
}

// MayReserve reports whether a queue's reservations would stay within its promise or share with some work's need.
func (w *Work) MayReserve() bool {
	q := w.Queue
	_, excess := q.excess(w, q.Reserved.Of)
	for _, r := range w.Leads {
		if excess > 0 && q.tree.cluster.Resources.Base(r) == r && beyond(q.Reserved.Of(r)+w.Need.Of(r), q.terms[r].share) > 0 {
			return false
		}
	}
	return true
}

// CouldKeep reports whether some work would fit beside all that other queues hold within their shares. A gang that is
// larger than its own queue's share could then run without being reclaimed at once.
func (w *Work) CouldKeep() bool {
	for _, r := range w.Leads {
		left := float64(w.Queue.tree.capacity.Of(r))
		for ours := range w.Queue.Path() {
			for _, q := range ours.Parent.Children {
				if terms := &q.terms[r]; q != ours {
					left -= max(min(float64(q.taken(r, Holding)), terms.share), float64(terms.firm))
				}
			}
		}
		if beyond(w.Need.Of(r), left) > 0 {
			return false
		}
	}
	return true
}
