// Package share keeps the queues' accounts, and works out what each is due.
package share

import (
	"iter"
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
	// strays takes the gangs that run in no queue. It is due nothing.
	strays     *Queue
	capacity   model.Vector
	guarantees bool
	changed    []*Queue
	reshared   []*Queue
	overdrawn  []bool // by resource, whether any queue is above its share; empty until asked
	version    uint64 // changes with any account or share
	scratch    []portion
}

// Queue is a queue with its account.
type Queue struct {
	Spec     *model.QueueSpec
	Parent   *Queue
	Children []*Queue
	// Account covers the queue and those below it.
	Account

	source     *model.Queue
	strays     *Queue // for a queue with children: takes the gangs that are left in it, and is due nothing
	own        Account
	byPriority map[int32]*Account
	terms      []terms // by resource
	limited    bool    // it, or a queue above it, has a limit
	history    history

	stale, changed bool
}

// terms is what a queue is due of one resource.
type terms struct {
	deserved, guarantee, limit float64
	// named is whether it or a sibling names the resource as deserved.
	named bool
	// besideBounded is whether it or a sibling deserves some of the resource, but not without bound.
	besideBounded bool

	// sure is its part when every queue wants everything, and firm its guarantee as far as there is that much.
	sure, firm float64
	// want is its demand within its limit. idle is the part of that which only guarantees below it ask for.
	want, idle float64
	// part is its piece of its parent's part, and share what of that it has a use for.
	part, share float64
	// unused is how much guarantees keep empty, and kept the part of that which is not held for any gang.
	unused, kept margin
	// rightfulBelow is as of a version of the tree.
	rightfulBelow float64
	rightfulAt    uint64
}

// A margin is room that guarantees keep at a queue: in all, and by those of its children alone.
type margin struct{ all, below float64 }

func (m margin) own() int64 { return int64(m.all - m.below) }

// set gives the queue's own guarantee a claim to so much, and returns by how much the whole has grown.
func (m *margin) set(claim float64) (grown float64) {
	before := m.all
	m.all = max(claim, m.below)
	return m.all - before
}

// promise is what the queue deserves, as far as there is that much.
func (t *terms) promise() float64 { return min(max(t.deserved, t.guarantee), t.sure) }

// isUnbounded reports whether the queue deserves however much it asks for.
func (t *terms) isUnbounded() bool { return t.deserved >= model.MaxAmount }

// New returns a tree with no queues. Call Rebuild before using it.
func New(cluster *model.Cluster) *Tree {
	return &Tree{cluster: cluster, Root: newQueue(&model.QueueSpec{}), strays: newQueue(&model.QueueSpec{})}
}

func newQueue(spec *model.QueueSpec) *Queue {
	return &Queue{Spec: spec, byPriority: map[int32]*Account{}}
}

// Of returns the account that a gang is charged to by its queue, which is nil if it has none.
func (t *Tree) Of(q *model.Queue) *Queue {
	if q == nil {
		return t.strays
	}
	account := t.queues[q]
	if account != nil && len(account.Children) > 0 {
		return account.strays
	}
	return account
}

// Named returns the queue of that name, or nil.
func (t *Tree) Named(name string) *Queue { return t.byName[name] }

// Rebuild follows a change to the cluster's queues or to its resource names.
func (t *Tree) Rebuild() {
	old, sources := t.queues, t.cluster.Queues()
	for _, q := range old {
		q.Parent, q.Children = nil, nil
		if q.strays != nil {
			q.strays.Parent = nil
		}
	}
	t.queues, t.byName = map[*model.Queue]*Queue{}, map[string]*Queue{}
	for _, source := range sources {
		q := old[source]
		if q == nil {
			q = newQueue(source.Spec)
			q.source, q.history = source, newHistory(source.Spec.Record, &t.cluster.Resources)
		}
		q.Spec, t.queues[source], t.byName[source.Spec.Name] = source.Spec, q, q
		q.history.forgetRetired(&t.cluster.Resources)
		t.noteChanged(q)
	}
	t.Root.Children, t.strays.Parent = []*Queue{t.strays}, t.Root
	for _, source := range sources {
		q := t.queues[source]
		if q.Parent = t.queues[source.Parent]; q.Parent == nil {
			q.Parent = t.Root
		}
		q.Parent.adopt(q)
	}
	t.guarantees = false
	t.readTerms(t.Root)
	t.rescale()
}

// adopt adds a child. With its first, a queue gets one more for the gangs that are left in it, so that the others
// reclaim from those as from any sibling.
func (q *Queue) adopt(child *Queue) {
	if len(q.Children) == 0 {
		if q.strays == nil {
			q.strays = newQueue(&model.QueueSpec{Name: q.Spec.Name})
		}
		q.strays.Parent, q.Children = q, []*Queue{q.strays}
	}
	q.Children = append(q.Children, child)
}

func (t *Tree) readTerms(q *Queue) {
	resources := &t.cluster.Resources
	q.terms, q.Account = make([]terms, resources.Len()), Account{}
	q.add(&q.own, 1)
	q.limited = len(q.Spec.Limit) > 0 || (q.Parent != nil && q.Parent.limited)
	t.guarantees = t.guarantees || len(q.Spec.Guarantee) > 0
	for _, child := range q.Children {
		t.readTerms(child)
		q.add(&child.Account, 1)
	}
	deserved, guarantee := resources.Vector(resources.WithClasses(q.Spec.Deserved)), resources.Vector(resources.WithClasses(q.Spec.Guarantee))
	if q.source != nil && q.source.Problem != nil {
		guarantee = nil // no gang could use it
	}
	for r := range q.terms {
		q.terms[r].limit = math.Inf(1)
	}
	for _, limit := range resources.Request(resources.WithClasses(q.Spec.Limit)) {
		q.terms[limit.ID].limit = float64(limit.Value)
	}
	for r := range q.terms {
		terms, below := &q.terms[r], 0.0
		for _, child := range q.Children {
			below += child.terms[r].guarantee
		}
		terms.deserved = min(float64(deserved.Of(model.Resource(r))), terms.limit)
		terms.guarantee = min(max(float64(guarantee.Of(model.Resource(r))), below), terms.limit)
	}
	anyBounded := map[model.Resource]bool{} // of those that are named
	for _, child := range q.Children {
		for _, ask := range resources.Request(resources.WithClasses(child.Spec.Deserved)) {
			terms := &child.terms[ask.ID]
			anyBounded[ask.ID] = anyBounded[ask.ID] || (terms.deserved > 0 && !terms.isUnbounded())
		}
	}
	for _, child := range q.Children {
		for r, bounded := range anyBounded {
			child.terms[r].named, child.terms[r].besideBounded = true, bounded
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
		q.changed = false
		q.history.note(q.Used, now, t.HalfLife)
		names = append(names, q.Spec.Name)
	}
	t.changed = t.changed[:0]
	return names
}
