package share

import (
	"cmp"
	"slices"

	"berth.dev/berth/internal/model"
)

// Account is what some gangs have and want.
type Account struct {
	// Used is on nodes. Leaving is the part that is about to be given up, and Surplus the most that could go without
	// breaking a gang. Elastic is the same, but takes the word of a gang's minResources.
	Used, Leaving, Surplus, Elastic model.Vector
	// Lost is what running gangs have lost of their minimum. It stays charged, for the replacements.
	Lost model.Vector
	// Owed is what admitted gangs lack of their minimum, and Declared what their minResources ask beyond Used.
	Owed, Declared model.Vector
	// Core is what cannot be evicted, or will not be once it is bound.
	Core model.Vector
	// Demand is what they would use if there were room, Used included.
	Demand model.Vector
	// These are kept by holds: for later pods, by reservations, and where evictions are making room.
	Held, Reserved, Claimed model.Vector

	Running, Waiting int
}

func (a *Account) add(other *Account, sign int) {
	add := func(to *model.Vector, v model.Vector) {
		if len(v) > 0 {
			to.AddVector(v, sign)
		}
	}
	add(&a.Used, other.Used)
	add(&a.Leaving, other.Leaving)
	add(&a.Surplus, other.Surplus)
	add(&a.Elastic, other.Elastic)
	add(&a.Lost, other.Lost)
	add(&a.Owed, other.Owed)
	add(&a.Declared, other.Declared)
	add(&a.Core, other.Core)
	add(&a.Demand, other.Demand)
	add(&a.Held, other.Held)
	add(&a.Reserved, other.Reserved)
	add(&a.Claimed, other.Claimed)
	a.Running += sign * other.Running
	a.Waiting += sign * other.Waiting
}

// A Charge is the account of one gang or hold, and where it is booked. The zero value is booked nowhere.
type Charge struct {
	Queue    *Queue
	User     *User
	Priority int32
	// Gang is nil for a hold.
	Gang *model.Gang
	// Shape tells which nodes the gang's work can use. It is nil if that is not known.
	Shape *model.Shape
	// Moving is the part of Used that replacements take over from pods which are leaving. It is not booked.
	Moving model.Vector
	Account

	reach reach
}

// A tier is the charges of one queue and priority.
type tier struct {
	priority int32
	charges  int
	// gangs holds those that use anything, and elastic those of them that have surplus.
	gangs, elastic gangSet
	Account
}

// Replace books a gang's new charge in place of its old one. It reports whether that gave up any room.
func (t *Tree) Replace(old, now *Charge) (released bool) {
	moved := old.Queue != now.Queue || old.User != now.User || old.Priority != now.Priority
	if now.reach = old.reach; moved || old.Shape != now.Shape || len(old.Demand) == 0 || len(now.Demand) == 0 {
		now.reach = t.usable.reachOf(now)
	}
	t.Book(now, 1) // first, so that its tier lives on
	if moved || (len(old.Used) == 0) != (len(now.Used) == 0) || (old.Elastic == nil) != (now.Elastic == nil) {
		old.list(false)
		now.list(true)
	}
	t.Book(old, -1)
	if moved || old.reach != now.reach {
		t.usable.count(old, -1)
		t.usable.count(now, 1)
	}
	for _, c := range [...]*Charge{old, now} {
		for q := c.Queue; q != nil; q = q.Parent {
			q.stale = q.stale || moved || old.reach != now.reach || !old.Demand.Equal(now.Demand)
			t.noteChanged(q)
		}
	}
	for id := range max(len(old.Used), len(old.Owed), len(old.Lost)) {
		r := model.Resource(id)
		fell := max(old.Owed.Of(r)-now.Owed.Of(r), old.Declared.Of(r)-now.Declared.Of(r), old.Lost.Of(r)-now.Lost.Of(r))
		if fell > now.Used.Of(r)-old.Used.Of(r) || (moved && old.Used.Of(r)+old.Owed.Of(r) > 0) {
			return true
		}
	}
	return old.Core.Exceeds(now.Core) || (old.Elastic == nil && now.Elastic != nil) // surplus is its equals' to take
}

// Book adds a charge to the accounts, or with a sign of -1 takes it out. One that has any demand goes through Replace.
func (t *Tree) Book(c *Charge, sign int) {
	q := c.Queue
	if q == nil {
		return
	}
	if u := c.User; u != nil {
		u.add(&c.Account, sign)
		u.charges += sign
		t.users.note(u)
	}
	own := q.tierOf(c.Priority)
	own.add(&c.Account, sign)
	if own.charges += sign; own.charges == 0 {
		q.tiers = slices.DeleteFunc(q.tiers, func(other *tier) bool { return other == own })
	}
	for t.version++; q != nil; q = q.Parent {
		q.add(&c.Account, sign)
		if q.noteBorrowing(); t.guarantees {
			q.updateKept()
		}
	}
}

// tierOf makes one if there is none.
func (q *Queue) tierOf(priority int32) *tier {
	at, has := slices.BinarySearchFunc(q.tiers, priority, func(t *tier, priority int32) int { return cmp.Compare(t.priority, priority) })
	if !has {
		q.tiers = slices.Insert(q.tiers, at, &tier{priority: priority})
	}
	return q.tiers[at]
}

// updateKept works out what guarantees keep empty at a queue, and passes the difference up.
func (q *Queue) updateKept() {
	for id := range q.terms {
		terms, r := &q.terms[id], model.Resource(id)
		idle := terms.firm - q.Used.Of(r)
		unused, kept := terms.unused.set(idle), terms.kept.set(idle-q.Held.Of(r)-q.Claimed.Of(r))
		if q.Parent != nil {
			q.Parent.terms[id].unused.below += unused
			q.Parent.terms[id].kept.below += kept
		}
	}
}

// Below adds up the accounts of the queue's own gangs of lower priority.
func (q *Queue) Below(priority int32) (lower Account) {
	for _, t := range q.tiers {
		if t.priority < priority {
			lower.add(&t.Account, 1)
		}
	}
	return lower
}
