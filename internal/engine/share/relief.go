package share

import "berth.dev/berth/internal/model"

// A Relief adds up what the end of some pods would free of one bound. What another queue gives up of its guarantee
// stays kept for it.
type Relief struct {
	Bound
	claimant *Queue
	freed    int64
	// below holds what each queue with a guarantee gives up.
	below map[*Queue]int64
	// poolLoans holds what is still borrowed in each pool, by the pool's resource. It is negative once more has gone.
	poolLoans []model.Ask
}

// NewRelief counts the pods that are leaving already.
func NewRelief(b Bound, claimant *Queue) Relief {
	r := Relief{Bound: b, claimant: claimant}
	if b.Kind == Limit || b.Kind == Kept {
		r.addLeaving(b.Queue)
	}
	if b.omitsPoolLoans {
		r.poolLoans = b.Queue.appendPoolLoans(nil, b.Resource, func(id model.Resource) int64 { return b.Queue.taken(id, Holding) })
	}
	return r
}

func (r *Relief) addLeaving(q *Queue) {
	if leaving := q.Leaving.Of(r.Resource); leaving > 0 && (len(q.Children) == 0 || !q.tree.guarantees) {
		r.add(q, leaving)
	} else if leaving > 0 {
		for _, child := range q.Children {
			r.addLeaving(child)
		}
	}
}

// Add counts so many more pods of a queue as gone, or fewer if it is negative. What they borrowed in a pool frees nothing.
func (r *Relief) Add(q *Queue, request model.Request, pods int64) {
	amount := pods * request.Of(r.Resource)
	for i := range r.poolLoans {
		loan := &r.poolLoans[i]
		before := max(loan.Value, 0)
		loan.Value -= pods * request.Of(loan.ID)
		amount -= before - max(loan.Value, 0)
	}
	r.add(q, amount)
}

func (r *Relief) add(q *Queue, amount int64) {
	for ; r.Kind != Promise && q.tree.guarantees && !q.Contains(r.claimant); q = q.Parent {
		if firm := q.terms[r.Resource].firm; firm > 0 {
			if r.below == nil {
				r.below = map[*Queue]int64{}
			}
			above, before := max(q.Used.Of(r.Resource)+q.Held.Of(r.Resource)+q.Claimed.Of(r.Resource)-firm, 0), r.below[q]
			r.below[q] += amount
			amount = min(before+amount, above) - min(before, above)
		}
	}
	r.freed += amount
}

// Left returns what would remain of the bound.
func (r *Relief) Left() int64 { return r.LeftAfter(r.freed) }
