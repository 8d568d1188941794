package turn

import (
	"math"

	"berth.dev/berth/internal/engine/share"
	"berth.dev/berth/internal/heap"
)

// A lane is the gangs of one user in a line. They share a load, so a change in that moves them as one.
type lane struct {
	laneKey
	load    float64
	waiters heap.Heap[*Waiter]

	heap.Position     // in its line
	index         int // among its user's
}

type laneKey struct {
	line *Line
	// user is nil for gangs that go by no load.
	user     *share.User
	isBumped bool
}

// user is what one user has in line.
type user struct {
	lanes  []*lane
	bumped int
}

func (a *lane) compare(b *lane) int { return ByRank(a.waiters.First(), b.waiters.First()) }

func (t *Turns) enterLane(w *Waiter) {
	key := laneKey{line: w.Line}
	if w.Rank.Stage >= Admitting && !w.KeepsTurn { // the earlier stages hold room already
		key.user, key.isBumped = w.User, w.Gang.IsBumped
	}
	a := t.lanes[key]
	if a == nil {
		u := t.users[key.user]
		if u == nil {
			u = &user{}
			t.users[key.user] = u
		}
		a = &lane{laneKey: key, waiters: heap.New(ByRank), index: len(u.lanes)}
		a.load, t.lanes[key], u.lanes = t.loadOf(a), a, append(u.lanes, a)
	}
	w.Rank.lane = a
	a.waiters.Put(w)
	a.line.lanes.Put(a)
	a.line.length++
}

func (t *Turns) leaveLane(w *Waiter) {
	a := w.Rank.lane
	a.line.length--
	if a.waiters.Len() > 1 {
		a.waiters.Remove(w)
		a.line.lanes.Put(a)
		return
	}
	a.line.lanes.Remove(a)
	a.waiters.Remove(w)
	delete(t.lanes, a.laneKey)
	u := t.users[a.user]
	end := len(u.lanes) - 1
	u.lanes[a.index], u.lanes[end].index = u.lanes[end], a.index
	if u.lanes[end], u.lanes = nil, u.lanes[:end]; end == 0 {
		delete(t.users, a.user)
	}
}

// countBumped follows a gang into or out of a lane.
func (t *Turns) countBumped(a *lane, sign int) {
	if u := t.users[a.user]; a.isBumped && u != nil {
		if u.bumped += sign; u.bumped == max(sign, 0) {
			t.FollowUser(a.user)
		}
	}
}

// loadOf has a user's other gangs step back for those that are bumped, which so gain nothing on anyone else's.
func (t *Turns) loadOf(a *lane) float64 {
	if a.user == nil {
		return 0
	}
	load := a.user.Load
	if a.line.Stage == Admitting {
		load = a.user.AdmittedLoad
	}
	if !a.isBumped && t.users[a.user].bumped > 0 {
		return math.Nextafter(load, math.Inf(1))
	}
	return load
}

// FollowUser is for a change in a user's load.
func (t *Turns) FollowUser(of *share.User) {
	u := t.users[of]
	if u == nil {
		return
	}
	for _, a := range u.lanes {
		l, load := a.line, t.loadOf(a)
		if a.load == load {
			continue
		}
		a.load = load
		if l.lanes.Put(a); l.rank == l.First().Rank {
			t.placeInQueue(l)
		} else {
			l.hasTried = l.lacksRoom()
		}
		t.reorder(l)
	}
}
