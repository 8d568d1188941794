package share

import (
	"math"
	"slices"

	"berth.dev/berth/internal/model"
)

// tolerance absorbs rounding, so that three thirds of a share are not more than the share.
const tolerance = 1e-6

// beyond returns by how much an amount exceeds what is due, which is negative if it does not.
func beyond(amount int64, due float64) float64 {
	excess := float64(amount) - due
	if rounded := math.Round(excess); math.Abs(excess-rounded) <= math.Abs(due)*1e-12+tolerance {
		return rounded
	}
	return excess
}

// whole returns the most that does not exceed what is due.
func whole(due float64) int64 { return int64(min(due*(1+1e-12)+tolerance, 1<<62)) }

// Work is a gang, or its next step, as promises see it.
type Work struct {
	Queue    *Queue
	Priority int32
	// Need is what it would add to its queue's use.
	Need model.Vector
	// Leads are what it is judged by: its leading resource, in all and in each pool where it has some.
	Leads []model.Resource
	// InAnyPool is whether its pool is yet to be chosen.
	InAnyPool bool
}

// AppendLeads appends a gang's leading resources: its accelerators or, if it has none, that of which it takes the
// largest part of the cluster. Its size is the larger of two vectors.
func (q *Queue) AppendLeads(leads []model.Resource, has, wants model.Vector) []model.Resource {
	resources, capacity := &q.tree.cluster.Resources, q.tree.capacity
	size := func(r model.Resource) int64 { return max(has.Of(r), wants.Of(r)) }
	lead, largest, accelerates, last := model.PodSlots, 0.0, false, model.Resource(min(max(len(has), len(wants)), len(q.terms)))
	for r := model.PodSlots; r < last; r++ {
		if size(r) == 0 || resources.Base(r) != r {
			continue
		}
		accelerates = accelerates || resources.IsAccelerator(r)
		if part := float64(size(r)) / float64(max(capacity.Of(r), 1)); part > largest && (r != model.PodSlots || q.terms[r].isNamed) {
			lead, largest = r, part
		}
	}
	for r := model.PodSlots; r < last; r++ {
		if size(r) > 0 && resources.IsAllGPUs(r) && q.terms[r].isWritten { // one promise covers them in any form
			lead, accelerates = resources.Base(r), false
		}
	}
	for r := model.PodSlots; r < last; r++ {
		if base := resources.Base(r); size(r) > 0 && ((accelerates && resources.IsAccelerator(base)) || (!accelerates && base == lead)) {
			leads = append(leads, r)
		}
	}
	return leads
}

// Basis is what counts as taken beside the pods that stay.
type Basis uint8

// The bases, each of which counts more than the last.
const (
	// Placed counts nothing more.
	Placed Basis = iota
	// Running also counts the room that evictions are making.
	Running
	// Holding also counts what is held for later pods.
	Holding
	// Reserving also counts reservations.
	Reserving
	// Admitting also counts all that admitted gangs are owed.
	Admitting
)

func (a *Account) taken(r model.Resource, basis Basis) int64 {
	taken := a.Used.Of(r) - a.Leaving.Of(r)
	for _, more := range []model.Vector{a.Claimed, a.Held, a.Reserved, a.Owed}[:basis] {
		taken += more.Of(r)
	}
	return taken
}

// takenFrom is taken for the queue's own gangs of a priority and above.
func (q *Queue) takenFrom(priority int32, r model.Resource, basis Basis) (taken int64) {
	for _, t := range slices.Backward(q.tiers) {
		if t.priority < priority {
			break
		}
		taken += t.taken(r, basis)
	}
	return taken
}

// promise returns what the queue is promised of a resource, or false if that does not cover work with these leads.
func (q *Queue) promise(r model.Resource, w *Work) (float64, bool) {
	terms, isBase := &q.terms[r], q.tree.cluster.Resources.Base(r) == r
	switch {
	case terms.isByWeight:
		return max(terms.part, float64(terms.firm)), isBase
	case !isBase || terms.isWritten || w.InAnyPool:
		return max(terms.deserved, float64(terms.firm)), isBase || terms.isNamed
	default: // it deserves none but in pools
		return float64(terms.firm), !slices.ContainsFunc(w.Leads, func(lead model.Resource) bool { return q.isPromisedPoolOf(lead, r) })
	}
}

func (q *Queue) isPromisedPoolOf(r, base model.Resource) bool {
	return r != base && q.terms[r].isNamed && !q.terms[r].isByWeight && q.tree.cluster.Resources.Base(r) == base
}

// promisedUse returns how much counts against the promise of a resource. What is borrowed in a pool does not.
func (q *Queue) promisedUse(r model.Resource, taken func(model.Resource) int64) int64 {
	var buffer [2]model.Ask
	use := taken(r)
	for _, loan := range q.appendPoolLoans(buffer[:0], r, taken) {
		use -= loan.Value
	}
	return use
}

// appendPoolLoans appends how much of a resource the queue has beyond its promise in each pool where it has any.
func (q *Queue) appendPoolLoans(loans []model.Ask, r model.Resource, taken func(model.Resource) int64) []model.Ask {
	for id := model.Memory + 1; int(id) < len(q.terms); id++ {
		if !q.isPromisedPoolOf(id, r) {
			continue
		}
		if loan := taken(id) - max(whole(q.terms[id].deserved), q.terms[id].firm); loan > 0 {
			loans = append(loans, model.Ask{ID: id, Amount: model.Amount{Value: loan}})
		}
	}
	return loans
}

// excess returns the promise over some work that the queue is furthest beyond with the work's need, and how far.
func (q *Queue) excess(w *Work, taken func(model.Resource) int64) (worst model.Resource, amount float64) {
	amount = math.Inf(-1)
	for _, r := range w.Leads {
		if promise, covers := q.promise(r, w); covers {
			if excess := beyond(q.promisedUse(r, taken)+w.Need.Of(r), promise); excess > amount || worst == model.Unoffered {
				worst, amount = r, excess
			}
		}
	}
	return worst, amount
}

func (q *Queue) excessOf(w *Work, basis Basis) (model.Resource, float64) {
	return q.excess(w, func(r model.Resource) int64 { return q.taken(r, basis) })
}

// aboveShare is excess for the queue's share, which does not go by pools.
func (q *Queue) aboveShare(w *Work, basis Basis) (worst model.Resource, amount float64) {
	amount = math.Inf(-1)
	for _, r := range w.Leads {
		if excess := beyond(q.taken(r, basis)+w.Need.Of(r), q.terms[r].share); excess > amount && q.tree.cluster.Resources.Base(r) == r {
			worst, amount = r, excess
		}
	}
	return worst, amount
}

// noteBorrowing keeps track, erring toward yes, of which queues have anything to give back.
func (q *Queue) noteBorrowing() {
	q.borrows = false
	runs := false
	for r := model.PodSlots; int(r) < min(len(q.terms), max(len(q.Used), len(q.Claimed), len(q.Held), len(q.Reserved))) && !runs; r++ {
		if promise, covers := q.promise(r, &Work{}); covers && float64(q.taken(r, Reserving)) > promise+tolerance {
			q.borrows, runs = true, float64(q.taken(r, Running)) > promise+tolerance
		}
	}
	if q.Parent == nil || runs == q.runsBorrowed {
		return
	}
	change := -1
	if q.runsBorrowed = runs; runs {
		change = 1
	}
	if q.Parent.borrowers += change; q.Spec.Weight == 0 {
		q.tree.scavengers += change
	}
}

// MayBorrow reports whether any of the queue's work could be borrowed, in it or in a queue above.
func (q *Queue) MayBorrow() bool { return q != nil && (q.borrows || q.Parent.MayBorrow()) }

// HasBorrowingSibling reports whether another child of the queue's parent may run work beyond a promise.
func (q *Queue) HasBorrowingSibling() bool {
	return q.Parent.borrowers > 1 || (q.Parent.borrowers == 1 && !q.runsBorrowed)
}

// A Loan is how much of a resource a queue holds beyond what it is due, and so may be taken from it.
type Loan struct {
	Queue    *Queue
	Resource model.Resource
	// Priority is that of the work that it concerns, if the queue is a leaf.
	Priority int32
	Amount   float64
}

// AppendLoans appends what makes running work borrowed in a branch: a loan at each level from there down to its queue.
// It appends nothing if the work is promised.
func (w *Work) AppendLoans(loans []Loan, branch *Queue, basis Basis) []Loan {
	if more, _, isBorrowed := w.appendLoans(loans, w.Queue, branch, basis); isBorrowed {
		return more
	}
	return loans
}

// appendLoans also returns how much of the promised work below q is borrowed above, since that is oversold.
func (w *Work) appendLoans(loans []Loan, q, branch *Queue, basis Basis) (_ []Loan, oversold float64, isBorrowed bool) {
	if q != branch {
		if loans, oversold, isBorrowed = w.appendLoans(loans, q.Parent, branch, basis); !isBorrowed {
			return nil, 0, false
		}
	}
	loan, lower := Loan{Queue: q}, int64(0)
	if q == w.Queue { // higher priorities come first in the promise, and lower ones in what is oversold
		loan.Resource, loan.Amount = q.excess(w, func(r model.Resource) int64 { return q.takenFrom(w.Priority, r, basis) })
		loan.Priority, lower = w.Priority, q.taken(loan.Resource, basis)-q.takenFrom(w.Priority, loan.Resource, basis)
	} else {
		loan.Resource, loan.Amount = q.excessOf(w, basis)
	}
	if loan.Amount = max(loan.Amount, -float64(lower)) + oversold; loan.Amount <= 0 {
		return nil, 0, false
	}
	if q != w.Queue {
		oversold += max(q.oversold(loan.Resource), 0)
	}
	return append(loans, loan), oversold, true
}

// oversold returns how far the children's promised work is beyond the queue's own promise, which may be negative.
func (q *Queue) oversold(r model.Resource) float64 {
	terms := &q.terms[r]
	if terms.oversoldAt != q.tree.version {
		w, promised := &Work{Leads: slices.Compact([]model.Resource{q.tree.cluster.Resources.Base(r), r})}, 0.0
		for _, child := range q.Children {
			_, borrowed := child.excessOf(w, Running)
			promised += max(float64(child.taken(r, Running))-max(borrowed, 0), 0)
		}
		promise, _ := q.promise(r, w)
		terms.oversold, terms.oversoldAt = beyond(0, promise-promised), q.tree.version
	}
	return terms.oversold
}

// AppendExcessShares is AppendLoans for how far each level is above its share.
func (w *Work) AppendExcessShares(loans []Loan, branch *Queue, basis Basis) []Loan {
	from := len(loans)
	for q := w.Queue; q != branch.Parent; q = q.Parent {
		r, amount := q.aboveShare(w, basis)
		if amount <= 0 {
			return loans[:from]
		}
		loans = append(loans, Loan{Queue: q, Resource: r, Amount: amount})
	}
	return loans
}

// IsPromised reports whether some work would be promised at every level, if its queue's lower priorities made way.
func (w *Work) IsPromised() bool { return w.BeyondPromise() == nil }

// BeyondPromise returns the lowest level at which IsPromised fails, or nil.
func (w *Work) BeyondPromise() *Queue {
	lower := func(r model.Resource) int64 {
		return w.Queue.taken(r, Running) - w.Queue.takenFrom(w.Priority, r, Running)
	}
	for q := range w.Queue.Path() {
		// A parent ranks its children's promised work first, so their borrowed work is not in the way.
		r, excess := q.excess(w, func(r model.Resource) int64 { return q.taken(r, Running) - lower(r) })
		if excess > 0 && (q == w.Queue || q.oversold(r)+float64(w.Need.Of(r)) > 0) {
			return q
		}
	}
	return nil
}
