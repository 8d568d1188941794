package share

import (
	"maps"
	"slices"

	"berth.dev/berth/internal/model"
)

// Account is what some gangs have and want.
type Account struct {
	// Used is on nodes.
	Used model.Vector
	// Owed is what admitted gangs lack of their minimum. Promised is the part of it that goes by minResources,
	// and Held the part of that which is kept free because the gang has started.
	Owed, Promised, Held model.Vector
	// Reserved is kept on nodes for gangs that wait, and Nominated for those that evictions are making room for.
	Reserved, Nominated model.Vector
	// Leaving is the part of Used that is about to be given up.
	Leaving model.Vector
	// Core is what cannot be evicted, or will not be once it is bound.
	Core model.Vector
	// Demand is what they would use if there were room, Used included.
	Demand model.Vector

	Running, Waiting int
}

func (a *Account) add(other *Account, sign int) {
	a.Used.AddVector(other.Used, sign)
	a.Owed.AddVector(other.Owed, sign)
	a.Promised.AddVector(other.Promised, sign)
	a.Held.AddVector(other.Held, sign)
	a.Reserved.AddVector(other.Reserved, sign)
	a.Nominated.AddVector(other.Nominated, sign)
	a.Leaving.AddVector(other.Leaving, sign)
	a.Core.AddVector(other.Core, sign)
	a.Demand.AddVector(other.Demand, sign)
	a.Running += sign * other.Running
	a.Waiting += sign * other.Waiting
}

// A Charge is one gang's account, and where it is booked. The zero value is booked nowhere.
type Charge struct {
	Queue    *Queue
	Priority int32
	Account
}

// Replace books a gang's new charge in place of its old one. It reports whether that gave up any room.
func (t *Tree) Replace(old, now *Charge) (released bool) {
	t.book(old, -1)
	t.book(now, 1)
	moved := old.Queue != now.Queue || old.Priority != now.Priority
	if moved || !old.Demand.Equal(now.Demand) {
		old.Queue.markStale()
		now.Queue.markStale()
	}
	for id := range max(len(old.Used), len(old.Owed)) {
		r := model.Resource(id)
		// Limits count what it is owed, overcommit what it was promised, and other gangs what is held for it.
		fell := max(old.Owed.Of(r)-now.Owed.Of(r), old.Promised.Of(r)-now.Promised.Of(r), old.Held.Of(r)-now.Held.Of(r))
		if fell > now.Used.Of(r)-old.Used.Of(r) || (moved && old.Used.Of(r)+old.Owed.Of(r) > 0) {
			return true
		}
	}
	return old.Core.Exceeds(now.Core) || old.Nominated.Exceeds(now.Nominated)
}

func (t *Tree) book(c *Charge, sign int) {
	q := c.Queue
	if q == nil {
		return
	}
	q.own.add(&c.Account, sign)
	t.overdrawn, t.version = t.overdrawn[:0], t.version+1
	if len(c.Used)+len(c.Owed) > 0 {
		rank := q.byPriority[c.Priority]
		if rank == nil {
			rank = &Account{}
			q.byPriority[c.Priority] = rank
		}
		rank.add(&Account{Used: c.Used, Owed: c.Owed, Promised: c.Promised, Running: 1}, sign)
		if rank.Running == 0 {
			delete(q.byPriority, c.Priority)
		}
	}
	for ; q != nil; q = q.Parent {
		q.add(&c.Account, sign)
		t.noteChanged(q)
		if t.guarantees {
			q.updateKept()
		}
	}
}

func (q *Queue) markStale() {
	for ; q != nil && !q.stale; q = q.Parent {
		q.stale = true
	}
}

// updateKept works out what guarantees keep empty at a queue, and passes the difference up.
func (q *Queue) updateKept() {
	for id := range q.terms {
		terms, r := &q.terms[id], model.Resource(id)
		claim := terms.firm - float64(q.Used.Of(r))
		unused, kept := terms.unused.set(claim), terms.kept.set(claim-float64(q.Held.Of(r)))
		if q.Parent != nil {
			q.Parent.terms[id].unused.below += unused
			q.Parent.terms[id].kept.below += kept
		}
	}
}

// HasBelow reports whether any of the queue's own gangs of lower priority holds room.
func (q *Queue) HasBelow(priority int32) bool {
	for other, rank := range q.byPriority {
		if other < priority && !rank.Used.Equal(nil) {
			return true
		}
	}
	return false
}

// Priorities returns those of the queue's own gangs that hold room or are owed any, from the lowest.
func (q *Queue) Priorities() []int32 { return slices.Sorted(maps.Keys(q.byPriority)) }

// Below adds up Used, Owed and Promised for the queue's own gangs of lower priority.
func (q *Queue) Below(priority int32) Account {
	return q.sum(func(other int32) bool { return other < priority })
}

func (q *Queue) sum(counts func(priority int32) bool) (sum Account) {
	for priority, rank := range q.byPriority {
		if counts(priority) {
			sum.add(rank, 1)
		}
	}
	return sum
}
