// Package share keeps the queues' accounts, and works out what each is due.
package share

import (
	"iter"
	"maps"
	"math"
	"slices"
	"time"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/model"
)

// Tree is the queues of one cluster, under a root that stands for the cluster.
type Tree struct {
	Root *Queue
	// HalfLife is the age at which past use counts half.
	HalfLife time.Duration

	cluster *model.Cluster
	queues  map[*model.Queue]*Queue
	byName  map[string]*Queue
	// unqueued takes the gangs that run in no queue. It is due nothing.
	unqueued   *Queue
	guarantees bool
	isPaused   bool
	// scavengers counts the queues of no weight that borrow.
	scavengers int

	// rooms is what is divided, as of the cluster's capacity and traits and the kinds of work that were active.
	usable   usable
	rooms    []room
	capacity model.Vector
	traits   uint64
	active   reach

	users users

	changed, reshared []*Queue
	version           uint64
	scratch           []portion
}

// Queue is a queue with its account.
type Queue struct {
	Spec     *model.QueueSpec
	Parent   *Queue
	Children []*Queue
	// Account covers the queue and those below it.
	Account

	tree   *Tree
	source *model.Queue
	// unqueued is a child that takes the gangs that are left in a queue with children, and is due nothing.
	unqueued *Queue
	tiers    []*tier // of its own gangs, from the lowest priority
	terms    []terms // by resource
	// kinds counts its own gangs by their kind of work, and reach has those of all below it.
	kinds   map[reach]int
	reach   reach
	history history
	// users are its own gangs'. recalled has the past of those that have not been seen since a restart.
	users     map[string]*User
	recalled  model.QueueRecord
	userLimit model.Request
	// expected is a demand that it counts as having at the least, with its kinds of work.
	expected      model.Vector
	expectedKinds []reach
	// borrows is whether it may be beyond any promise, and runsBorrowed whether it may be so without its holds.
	// borrowers counts its children of which that is true.
	borrows, runsBorrowed bool
	borrowers             int
	// limited is whether it, or a queue above it, has a limit of any kind.
	limited, limitsUsers bool

	stale, changed, hasNewUse bool
}

// terms is what a queue is due of one resource.
type terms struct {
	// deserved is as written. Where only pools have theirs written, it is their sum.
	deserved, guarantee, limit float64
	// isWritten is whether the queue's deserved names the resource, and isNamed whether any sibling's does.
	isWritten, isNamed bool
	// isByWeight is whether no sibling deserves any, in any pool. isNamedAnywhere is whether one names it all the same.
	isByWeight, isNamedAnywhere bool
	// firm is its guarantee, as far as there is that much. sure is its weighted part if every sibling had work.
	firm int64
	sure float64
	// want is its demand within its limit. idle is the part of that which only guarantees below it ask for.
	want, idle float64
	// part is its weighted part among the siblings that have work, and share what it is due at present.
	part, share float64
	// rooms is what a parent has of each of the tree's rooms, to divide in turn.
	rooms []float64
	// unused is how much guarantees keep empty, and kept the part of that which is not held for any gang.
	unused, kept      margin
	isGuaranteedBelow bool
	// oversold is how far its children's promised work is beyond its own promise, as of a version of the tree.
	oversold   float64
	oversoldAt uint64
}

// A margin is room that guarantees keep at a queue: in all, and by those of its children alone.
type margin struct{ all, below int64 }

func (m margin) own() int64 { return m.all - m.below }

// set has the queue's own guarantee keep so much, and returns by how much the whole has grown.
func (m *margin) set(idle int64) (grown int64) {
	before := m.all
	m.all = max(idle, m.below)
	return m.all - before
}

// isUnbounded reports whether the queue deserves however much it asks for.
func (t *terms) isUnbounded() bool { return t.deserved >= model.MaxAmount }

// New returns a tree with no queues. Call Rebuild before using it.
func New(cluster *model.Cluster) *Tree {
	t := &Tree{cluster: cluster, users: users{byName: map[string][]*User{}}, usable: usable{cluster: cluster, bits: map[kind]reach{}, isStale: true}}
	t.Root, t.unqueued = t.newQueue(&model.QueueSpec{}), t.newQueue(&model.QueueSpec{})
	return t
}

func (t *Tree) newQueue(spec *model.QueueSpec) *Queue {
	return &Queue{Spec: spec, tree: t, kinds: map[reach]int{}, users: map[string]*User{}}
}

// Of returns the account that a gang is charged to by its queue, which is nil if it has none.
func (t *Tree) Of(q *model.Queue) *Queue {
	if q == nil {
		return t.unqueued
	}
	account := t.queues[q]
	if account != nil && len(account.Children) > 0 {
		return account.unqueued
	}
	return account
}

// Version changes with any account or share.
func (t *Tree) Version() uint64 { return t.version }

// Named returns the queue of that name, or nil.
func (t *Tree) Named(name string) *Queue { return t.byName[name] }

// Rebuild follows a change to the cluster's queues or to its resource names.
func (t *Tree) Rebuild() {
	old, sources := t.queues, t.cluster.Queues()
	for _, q := range old {
		q.Parent, q.Children = nil, nil
		if q.unqueued != nil {
			q.unqueued.Parent = nil
		}
	}
	t.queues, t.byName = map[*model.Queue]*Queue{}, map[string]*Queue{}
	for _, source := range sources {
		q := old[source]
		if q == nil {
			q = t.newQueue(source.Spec)
			q.source, q.history = source, newHistory(source.Spec.Record, &t.cluster.Resources)
			q.recalled = model.QueueRecord{At: source.Spec.Record.At, Users: maps.Clone(source.Spec.Record.Users)}
		}
		q.Spec, t.queues[source], t.byName[source.Spec.Name] = source.Spec, q, q
		q.history.forgetRetired(&t.cluster.Resources)
		t.noteChanged(q)
	}
	t.Root.Children, t.unqueued.Parent = []*Queue{t.unqueued}, t.Root
	for _, source := range sources {
		q := t.queues[source]
		if q.Parent = t.queues[source.Parent]; q.Parent == nil {
			q.Parent = t.Root
		}
		q.Parent.adopt(q)
	}
	t.guarantees, t.scavengers = false, 0
	t.readTerms(t.Root)
	t.rescale()
}

// adopt adds a child. With its first, a queue gets one more for the gangs that are left in it, so that the others
// reclaim from those as from any sibling.
func (q *Queue) adopt(child *Queue) {
	if len(q.Children) == 0 {
		if q.unqueued == nil {
			q.unqueued = q.tree.newQueue(&model.QueueSpec{Name: q.Spec.Name})
		}
		q.unqueued.Parent, q.Children = q, []*Queue{q.unqueued}
	}
	q.Children = append(q.Children, child)
}

func (t *Tree) readTerms(q *Queue) {
	resources := &t.cluster.Resources
	q.terms, q.Account, q.runsBorrowed, q.borrowers = make([]terms, resources.Len()), Account{}, false, 0
	for _, tier := range q.tiers {
		q.add(&tier.Account, 1)
	}
	q.userLimit = resources.Request(resources.WithClasses(q.Spec.UserLimit))
	q.limitsUsers = len(q.userLimit) > 0 || (q.Parent != nil && q.Parent.limitsUsers)
	q.limited = len(q.Spec.Limit) > 0 || q.limitsUsers || (q.Parent != nil && q.Parent.limited)
	t.guarantees = t.guarantees || len(q.Spec.Guarantee) > 0
	for _, child := range q.Children {
		t.readTerms(child)
		q.add(&child.Account, 1)
	}
	guarantee := resources.Vector(resources.WithClasses(q.Spec.Guarantee))
	if q.source != nil && q.source.Problem != nil {
		guarantee = nil // no gang could use it
	}
	for r := range q.terms {
		q.terms[r].limit = math.Inf(1)
	}
	for _, limit := range resources.Request(resources.WithClasses(q.Spec.Limit)) {
		q.terms[limit.ID].limit = float64(limit.Value)
	}
	for _, ask := range resources.Request(resources.WithClasses(q.Spec.Deserved)) {
		q.terms[ask.ID].deserved, q.terms[ask.ID].isWritten = float64(ask.Value), true
	}
	for r := range q.terms {
		terms, below := &q.terms[r], 0.0
		for _, child := range q.Children {
			below += child.terms[r].guarantee
		}
		terms.guarantee = min(max(float64(guarantee.Of(model.Resource(r))), below), terms.limit)
		if base := &q.terms[resources.Base(model.Resource(r))]; !base.isWritten {
			base.deserved += terms.deserved
		}
	}
	t.compareSiblings(q.Children)
}

// compareSiblings notes which resources some queues divide by what they deserve, and which by weight.
func (t *Tree) compareSiblings(siblings []*Queue) {
	resources := &t.cluster.Resources
	named, namedAnywhere, deserved := make([]bool, resources.Len()), make([]bool, resources.Len()), make([]bool, resources.Len())
	for _, q := range siblings {
		for r := range q.terms {
			terms, base := &q.terms[r], resources.Base(model.Resource(r))
			named[r], namedAnywhere[base] = named[r] || terms.isWritten, namedAnywhere[base] || terms.isWritten
			deserved[base], terms.deserved = deserved[base] || terms.deserved > 0, min(terms.deserved, terms.limit)
		}
	}
	for _, q := range siblings {
		for r := range q.terms {
			terms, base := &q.terms[r], resources.Base(model.Resource(r))
			terms.isNamed, terms.isNamedAnywhere, terms.isByWeight = named[r], namedAnywhere[base], !deserved[base]
		}
	}
}

// Path yields the queue and those above it, without the root.
func (q *Queue) Path() iter.Seq[*Queue] {
	return func(yield func(*Queue) bool) {
		for above := q; above.Parent != nil && yield(above); {
			above = above.Parent
		}
	}
}

// Contains reports whether other is the queue or lies below it.
func (q *Queue) Contains(other *Queue) bool {
	for other != nil && other != q {
		other = other.Parent
	}
	return other == q
}

// IsLimited reports whether the queue or one above it has a limit.
func (q *Queue) IsLimited() bool { return q.limited }

// CouldHold reports whether an amount is within the limits of the queue and those above it.
func (q *Queue) CouldHold(amount model.Vector) bool {
	for ; q != nil && q.limited; q = q.Parent {
		if q.exceedsUserLimit(amount) {
			return false
		}
		for r := range q.terms {
			if float64(amount.Of(model.Resource(r))) > q.terms[r].limit {
				return false
			}
		}
	}
	return true
}

// Shut returns the queue, this one or one above, that is in one of the states, or nil.
func (q *Queue) Shut(states ...v1alpha1.QueueState) *Queue {
	for above := range q.Path() {
		if slices.Contains(states, above.Spec.State) {
			return above
		}
	}
	return nil
}

func (t *Tree) noteChanged(q *Queue) {
	if !q.changed && q.source != nil {
		q.changed, t.changed = true, append(t.changed, q)
	}
}

// Commit ends a pass, and names the queues whose status may have changed in it.
func (t *Tree) Commit(now time.Time) (names []string) {
	for _, q := range t.changed {
		if q.hasNewUse || !q.Used.Equal(q.history.use) {
			q.history.note(q.Used, now, t.HalfLife)
		}
		q.changed, q.hasNewUse = false, false
		names = append(names, q.Spec.Name)
	}
	t.changed, t.users.areKnown = t.changed[:0], true
	return names
}
