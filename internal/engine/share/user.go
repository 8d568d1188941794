package share

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/cespare/xxhash/v2"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/model"
)

const (
	// negligible is the part of the cluster below which past use is forgotten.
	negligible = 1e-6
	// reviewsPerHalfLife is how often every user's past use is brought up to date, if there are passes that often.
	reviewsPerHalfLife = 32
)

// A User is one user's account in one queue.
type User struct {
	Name  string
	Queue *Queue
	Account
	// Load is the part of the cluster that it holds, plus the part that it has held lately. The least goes first.
	// AdmittedLoad also counts what it has been admitted for.
	Load, AdmittedLoad float64

	charges int
	// past is its average part of the cluster as of a time, and held its part since.
	past, held            float64
	at                    time.Time
	isChanged, isRecalled bool
}

// users holds them by name, for all queues.
type users struct {
	byName  map[string][]*User
	changed []*User
	// nextReview is the time as of which past use counts, so that no load depends on when it was last worked out.
	nextReview time.Time
	// areKnown is set once the first pass has met those from before a restart.
	areKnown bool
}

// User returns a user's account in a queue. It lasts for as long as it has charges, or past use.
func (t *Tree) User(q *Queue, name string) *User {
	u := q.users[name]
	if u != nil {
		return u
	}
	if len(q.users) == 1 {
		t.users.noteAll(q) // it is no longer alone
	}
	u = &User{Name: name, Queue: q}
	// One that had only just begun at a restart has no past on record.
	if past, has := q.recalled.Users[digest(name)]; has || (!t.users.areKnown && !q.recalled.At.IsZero()) {
		u.past, u.at, u.isRecalled = past, q.recalled.At, true
		delete(q.recalled.Users, digest(name))
	}
	q.users[name], t.users.byName[name] = u, append(t.users.byName[name], u)
	t.users.note(u)
	return u
}

// digest stands for a user in a queue's status, which other tenants can read.
func digest(name string) string { return strconv.FormatUint(xxhash.Sum64String(name)>>16, 36) }

func (us *users) note(u *User) {
	if !u.isChanged {
		u.isChanged, us.changed = true, append(us.changed, u)
	}
}

func (us *users) noteAll(q *Queue) {
	for _, u := range q.users {
		us.note(u)
	}
}

func (t *Tree) decay(from, to time.Time) float64 {
	return math.Exp2(-max(to.Sub(from).Seconds(), 0) / t.HalfLife.Seconds())
}

func (t *Tree) pastOf(u *User, now time.Time) float64 {
	weight := t.decay(u.at, now)
	if past := weight*u.past + (1-weight)*u.held; past >= negligible {
		return past
	}
	return 0
}

// RefreshUsers returns those whose loads have changed, in order.
func (t *Tree) RefreshUsers(now time.Time) (moved []*User) {
	if us, period := &t.users, t.HalfLife/reviewsPerHalfLife; !now.Before(us.nextReview) {
		us.nextReview = now.Truncate(period).Add(period)
		for _, accounts := range us.byName {
			for _, u := range accounts {
				us.note(u)
			}
		}
	}
	for _, u := range t.users.changed {
		if u.isChanged = false; t.weigh(u, now) {
			moved = append(moved, u)
		}
		if u.charges == 0 && t.pastOf(u, now) == 0 {
			t.forget(u)
		}
	}
	clear(t.users.changed)
	t.users.changed = t.users.changed[:0]
	slices.SortFunc(moved, func(a, b *User) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Queue.Spec.Name, b.Queue.Spec.Name))
	})
	return moved
}

// weigh brings a user up to date, and reports whether its loads have changed.
func (t *Tree) weigh(u *User, now time.Time) bool {
	held := t.cluster.Dominant(u.Used)
	if u.isRecalled { // it has held the same since its queue's status was written
		u.held, u.isRecalled = held, false
	}
	if held != u.held {
		u.past, u.held, u.at, u.Queue.hasNewUse = t.pastOf(u, now), held, now, true
	}
	var load, admitted float64
	if len(u.Queue.users) > 1 {
		sum := t.pastOf(u, t.users.nextReview) + held + t.cluster.Dominant(u.Claimed)
		if load, admitted = coarse(sum), coarse(sum); u.Queue.limited {
			admitted = coarse(sum + t.cluster.Dominant(u.Owed))
		}
	}
	isMoved := load != u.Load || admitted != u.AdmittedLoad
	u.Load, u.AdmittedLoad = load, admitted
	return isMoved
}

// coarse rounds to within about 2%, so that a user who holds much is not put in order again for each pod.
func coarse(x float64) float64 {
	fraction, exponent := math.Frexp(x)
	return math.Ldexp(math.Round(fraction*64)/64, exponent)
}

func (t *Tree) forget(u *User) {
	delete(u.Queue.users, u.Name)
	if t.users.byName[u.Name] = slices.DeleteFunc(t.users.byName[u.Name], func(other *User) bool { return other == u }); len(t.users.byName[u.Name]) == 0 {
		delete(t.users.byName, u.Name)
	}
}

// usersRecord returns the past use of a queue's heaviest users, as of its own.
func (t *Tree) usersRecord(q *Queue) map[string]float64 {
	record, weight := map[string]float64{}, t.decay(q.recalled.At, q.history.at)
	for key, past := range q.recalled.Users {
		record[key] = weight * past
	}
	for name, u := range q.users {
		record[digest(name)] = t.pastOf(u, q.history.at)
	}
	maps.DeleteFunc(record, func(_ string, past float64) bool { return past < negligible })
	keys := slices.SortedFunc(maps.Keys(record), func(a, b string) int { return cmp.Or(cmp.Compare(record[b], record[a]), cmp.Compare(a, b)) })
	for _, key := range keys[min(len(keys), v1alpha1.MaxPastUsers):] {
		delete(record, key)
	}
	return record
}

// appendUserBounds appends what the limits for each user allow a gang, from its own queue upward.
func (t *Tree) appendUserBounds(bounds []Bound, c *Charge, holds *Account, yield Yield) []Bound {
	for q := range c.Queue.Path() {
		for _, limit := range q.userLimit {
			r := limit.ID
			taken := -c.Lost.Of(r) - c.Moving.Of(r) - holds.Held.Of(r) - holds.Claimed.Of(r)
			if yield == ToAll {
				taken -= c.Owed.Of(r) + holds.Reserved.Of(r)
			}
			for _, u := range t.users.byName[c.User.Name] {
				if !q.Contains(u.Queue) {
					continue
				}
				if taken += u.Used.Of(r) + u.Lost.Of(r) + u.Held.Of(r) + u.Claimed.Of(r); yield == ToAll {
					taken += u.Owed.Of(r) + u.Reserved.Of(r)
				}
			}
			bounds = append(bounds, newBound(PerUser, q, r, limit.Value, taken).Covering(c.Lost.Of(r)))
		}
	}
	return bounds
}

// LimitsUsers reports whether the queue, or one above it, has a limit for each user.
func (q *Queue) LimitsUsers() bool { return q.limitsUsers }

func (q *Queue) exceedsUserLimit(amount model.Vector) bool {
	return slices.ContainsFunc(q.userLimit, func(limit model.Ask) bool { return amount.Of(limit.ID) > limit.Value })
}
