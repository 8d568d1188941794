// Package turn says whose turn it is, at a cost that does not grow with the number of gangs that wait.
//
// A gang that waits stands in a line, with the gangs of its queue that are like it. Lines that could move are on the
// agenda, which yields them in fair order. A line that cannot is blocked by its queue, or belongs to a cohort that has
// no room, and costs nothing until an event that could help it.
package turn

import (
	"cmp"
	"iter"
	"maps"
	"time"

	"berth.dev/berth/internal/engine/share"
	"berth.dev/berth/internal/heap"
	"berth.dev/berth/internal/model"
)

// A Waiter is a gang, as far as its turns go.
type Waiter struct {
	Gang *model.Gang
	User *share.User
	Rank Rank
	// KeepsTurn is whether it goes by its age alone, whatever its user's load.
	KeepsTurn bool
	// Work is its next step: admission, its minimum, or one unit of surplus. The need is the least that it takes.
	Work share.Work
	// WasEvicted limits whom it may evict, so that evictions come to rest.
	WasEvicted bool
	// HasPlanned is whether it has looked for victims since it was last called to.
	HasPlanned bool

	// Cohort is set if it has the pods for a step, and Line if it may try one.
	Cohort *Cohort
	Line   *Line
	heap.Position
	brief brief
}

// SharesTurnWith reports whether only one of two gangs of a queue can be first. Each user of a priority has its own first.
func (w *Waiter) SharesTurnWith(other *Waiter) bool {
	return w.User == other.User || w.Rank.Priority != other.Rank.Priority
}

// A Rank is a gang's place in its queue.
type Rank struct {
	Stage Stage
	// Overdue is its deadline, once that has passed.
	Overdue  time.Time
	Priority int32
	Dominant float64 // of the cluster, so that elastic gangs grow in turns
	Since    time.Time
	Key      *model.GangKey
	// lane has its user's load, which comes after the priority. Enter sets it.
	lane *lane
}

// Load returns that of the gang's user.
func (r *Rank) Load() float64 {
	if r.lane == nil {
		return 0
	}
	return r.lane.load
}

// WithLoad returns the rank with a load that stays as it is.
func (r Rank) WithLoad(load float64) Rank {
	if r.lane = nil; load != 0 {
		r.lane = &lane{load: load}
	}
	return r
}

// Stage is the kind of step that a gang takes next. An earlier stage goes first in every queue.
type Stage uint8

// The stages.
const (
	Required   Stage = iota // it is a node's own pod
	Resuming                // it has had victims, whose replacements must not get to their room first
	Completing              // it holds room that is of no use until its minimum is bound
	Admitting
	Starting
	Growing
)

// Compare puts first the rank whose turn comes first.
func (r *Rank) Compare(other *Rank) int {
	if r.Overdue.IsZero() != other.Overdue.IsZero() && r.Stage == other.Stage {
		return other.Overdue.Compare(r.Overdue)
	}
	order := cmp.Or(int(r.Stage)-int(other.Stage), r.Overdue.Compare(other.Overdue),
		cmp.Compare(other.Priority, r.Priority), cmp.Compare(r.Load(), other.Load()), cmp.Compare(r.Dominant, other.Dominant), r.Since.Compare(other.Since))
	if order != 0 {
		return order
	}
	return r.Key.Compare(*other.Key)
}

// Admitted returns the rank that a gang has once it is admitted.
func (r Rank) Admitted() *Rank {
	if r.Stage == Admitting {
		r.Stage = Starting
	}
	return &r
}

// ByRank orders waiters.
func ByRank(a, b *Waiter) int { return a.Rank.Compare(&b.Rank) }

type set[T comparable] map[T]struct{}

// Turns holds every gang that waits.
type Turns struct {
	tree    *share.Tree
	cohorts map[string]*Cohort
	lines   map[Key]*Line
	queues  map[*share.Queue]*Queue
	lanes   map[laneKey]*lane
	users   map[*share.User]*user
	agenda  agenda
	// parked holds the cohorts that lack room under each of their shapes, and blocked the lines that a queue stops.
	parked  map[*model.Shape]map[*Cohort]struct{}
	blocked map[*share.Queue]map[*Line]struct{}
	// deferred holds the lines whose searches are hard, in the order in which they get a turn once no other has one.
	deferred []*Line
	// Until that is followed up, released holds the queues that have given up room, changed those where something
	// could unblock their own lines alone, and reordered those whose first gang may be another.
	released, changed, reordered set[*share.Queue]

	signature []byte
}

// New returns turns in which no gang waits.
func New(tree *share.Tree) *Turns {
	return &Turns{
		tree: tree, cohorts: map[string]*Cohort{}, lines: map[Key]*Line{}, queues: map[*share.Queue]*Queue{},
		lanes: map[laneKey]*lane{}, users: map[*share.User]*user{},
		agenda: agenda{tree: tree, vertices: map[*share.Queue]*vertex{}},
		parked: map[*model.Shape]map[*Cohort]struct{}{}, blocked: map[*share.Queue]map[*Line]struct{}{},
		released: set[*share.Queue]{}, changed: set[*share.Queue]{}, reordered: set[*share.Queue]{},
	}
}

// IsEmpty reports whether nothing is kept for any gang.
func (t *Turns) IsEmpty() bool {
	return len(t.cohorts)+len(t.lines)+len(t.queues)+len(t.parked)+len(t.blocked)+len(t.deferred) == 0
}

// Lines yields them all, in no order.
func (t *Turns) Lines() iter.Seq[*Line] { return maps.Values(t.lines) }

// Cohorts yields them all, in no order.
func (t *Turns) Cohorts() iter.Seq[*Cohort] { return maps.Values(t.cohorts) }

// Next returns the line whose turn it is, or nil. It stays so until it waits, is blocked or deferred, or changes.
func (t *Turns) Next(now time.Time) *Line { return t.agenda.next(now) }

// IsAlone reports whether no other line has a turn coming, and no other gang is in this one.
func (t *Turns) IsAlone(l *Line) bool { return l.Len() == 1 && l.InHeap() && t.agenda.lines == 1 }

// FollowTree is for a change to the queue tree.
func (t *Turns) FollowTree() { t.agenda.regrow() }

// Call gives a line a turn, although its cohort has no room or its queue blocks it. The line may be nil.
func (t *Turns) Call(l *Line) {
	if l != nil {
		l.isCalled = true
		t.agenda.update(l)
	}
}

// Wait ends a line's turn, until it is called or woken. With a block, that is until Unblock.
func (t *Turns) Wait(l *Line, b *Block) {
	t.setBlock(l, b)
	l.isCalled, l.hasTried = false, b == nil
	t.agenda.update(l)
}

// Defer puts off a line's turn until NextDeferred returns it.
func (t *Turns) Defer(l *Line) {
	if t.Wait(l, nil); !l.isDeferred {
		l.isDeferred, t.deferred = true, append(t.deferred, l)
	}
}

// HasDeferred reports whether any line's turn has been put off.
func (t *Turns) HasDeferred() bool { return len(t.deferred) > 0 }

// NextDeferred returns the line that was put off first. There must be one.
func (t *Turns) NextDeferred() *Line {
	l := t.deferred[0]
	t.deferred[0], t.deferred, l.isDeferred = nil, t.deferred[1:], false
	t.Call(l)
	return l
}
