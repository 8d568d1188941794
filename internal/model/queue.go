package model

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/reason"
)

const (
	// DefaultQueue takes the gangs that name no queue. It exists by itself for as long as no other queue does.
	DefaultQueue = "default"
	// DefaultMinWait is a queue's MinWait unless it says otherwise.
	DefaultMinWait = 15 * time.Minute
	// MaxQueueDepth is how many queues may stand above one another.
	MaxQueueDepth = 32
)

// QueueSpec is a queue as its object describes it.
type QueueSpec struct {
	Name, Parent string
	UID          types.UID
	// Kind keeps apart the queues of different APIs. Of those with one name, the first kind holds: berth's own is empty.
	Kind string

	// Deserved, Guarantee and Limit hold the amounts for a pool under the names that reason.InPool gives.
	Deserved, Guarantee, Limit Amounts
	UserLimit                  Amounts
	Weight                     float64
	Priority                   int32
	// NodeSelector is a label selector for the only nodes that its gangs may use. If it is empty, its parent's holds.
	NodeSelector string
	// Pool, if set, is one that it has amounts for, and that needs no object.
	Pool *PoolSpec
	// Namespaces is nil if the queue has no selector.
	Namespaces labels.Selector
	State      v1alpha1.QueueState
	MinWait    time.Duration
	// AllowsAnyWait lets a gang's MaxWait be shorter than MinWait.
	AllowsAnyWait bool

	// Patience holds for the gangs here and below that set none.
	Patience Span
	// DefaultRuntime and MaxRuntime are zero if unset.
	DefaultRuntime, MaxRuntime time.Duration

	Cooldown, MaxProtection Span
	EvictionsPaused         bool
	MinRuntime              MinRuntime
	// KeepsBorrowed is whether its gangs are never reclaimed from.
	KeepsBorrowed bool
	// Invalid is why the queue cannot be used, if that is so.
	Invalid reason.Reason
	// Warning is a setting that does not hold as it is written, or nil.
	Warning reason.Reason

	// Record is read only when the object is first seen.
	Record QueueRecord
}

// QueueRecord is what a queue's status keeps across a restart: its past use as of a time, and its use since.
type QueueRecord struct {
	Average Fractions
	At      time.Time
	Used    Amounts
	// Core is what its gangs' cores held.
	Core Amounts
	// Users holds its users' average parts of the cluster, by a digest of their names.
	Users map[string]float64
}

// Queue is a queue in the model. Its exported fields are current as of the last Settle.
type Queue struct {
	Spec *QueueSpec
	// Parent is nil at the top, and for a queue whose parents lead nowhere.
	Parent *Queue
	// Problem is why it, or a queue above it, cannot be used, or nil.
	Problem reason.Reason
	// Warning is its spec's, or else a Pool that it names and that does not exist, or nil.
	Warning reason.Reason

	hasChildren bool
	// specs holds those of each kind that has a queue of this name.
	specs map[string]*QueueSpec
}

// Queues returns the queues in name order, or else the implicit one.
func (c *Cluster) Queues() []*Queue {
	if len(c.queues) == 0 {
		return []*Queue{c.implicitQueue}
	}
	var queues []*Queue
	for _, name := range slices.Sorted(maps.Keys(c.queues)) {
		queues = append(queues, c.queues[name])
	}
	return queues
}

func (s *QueueSpec) setIn(c *Cluster) {
	q := c.queues[s.Name]
	if q == nil {
		q = &Queue{specs: map[string]*QueueSpec{}}
		c.queues[s.Name] = q
	} else if old := q.specs[s.Kind]; old != nil && old.UID == s.UID && !c.changes.Queues { // or its record is yet to be read
		if s.Record = old.Record; reflect.DeepEqual(old, s) {
			return
		}
	}
	q.specs[s.Kind] = s
	c.chooseSpec(s.Name)
	c.offer(slices.Concat(s.Deserved, s.Guarantee, s.Limit, s.UserLimit))
}

func (s *QueueSpec) removeFrom(c *Cluster) {
	if q := c.queues[s.Name]; q != nil {
		delete(q.specs, s.Kind)
		c.chooseSpec(s.Name)
	}
}

func (c *Cluster) chooseSpec(name string) {
	if q := c.queues[name]; len(q.specs) > 0 {
		q.Spec = q.specs[slices.Min(slices.Collect(maps.Keys(q.specs)))]
	} else {
		delete(c.queues, name)
	}
	c.changes.Queues, c.relink = true, true
}

// ShortestWait is the least that a gang's MaxWait counts as.
func (s *QueueSpec) ShortestWait() time.Duration {
	if s.AllowsAnyWait {
		return 0
	}
	return s.MinWait
}

// linkQueues works out the tree. A fault in one queue stops only that queue and those below it.
func (c *Cluster) linkQueues() {
	for _, q := range c.queues {
		q.Parent, q.Problem, q.hasChildren = nil, nil, false
	}
	for _, q := range c.queues {
		above, depth := q, 1
		for ; above != nil && depth <= MaxQueueDepth; above, depth = c.queues[above.Spec.Parent], depth+1 {
			if above.Spec.Invalid != nil && q.Problem == nil {
				q.Problem = reason.BadQueue{Queue: above.Spec.Name, Fault: above.Spec.Invalid.String()}
			}
			if parent := above.Spec.Parent; parent == "" {
				q.Parent = c.queues[q.Spec.Parent]
				break
			} else if c.queues[parent] == nil {
				q.Problem = reason.BadQueue{Queue: above.Spec.Name, Fault: fmt.Sprintf("spec.parent: Queue %q does not exist", parent)}
			}
		}
		if above != nil && depth > MaxQueueDepth {
			q.Problem = reason.BadQueue{Queue: q.Spec.Name, Fault: fmt.Sprintf("spec.parent: its parents form a cycle, or are more than %d deep", MaxQueueDepth)}
		}
		if q.Parent != nil {
			q.Parent.hasChildren = true
		}
	}
}

// queueFor returns the queue that a gang is charged to, if any, and why it may not run there, if that is so.
func (c *Cluster) queueFor(g *Gang) (*Queue, reason.Reason) {
	name, namespace := cmp.Or(g.Spec.Queue, g.podsQueue), g.Key.Namespace
	asked := name
	if len(c.queues) == 0 && (name == "" || name == DefaultQueue) {
		return c.implicitQueue, nil
	}
	if name == "" {
		name = c.homeQueue(namespace)
	}
	q := c.queues[name]
	switch {
	case q == nil:
		return nil, reason.NotFound{Kind: reason.CodeQueueNotFound, Name: asked}
	case !c.mayUse(namespace, q):
		return nil, reason.QueueForbidden{Queue: name, Namespace: namespace}
	case q.hasChildren:
		return q, reason.BadQueue{Queue: name, Fault: "it has queues below it, and gangs go in those"}
	default:
		return q, q.Problem
	}
}

// homeQueue names the queue for a namespace's gangs that name none.
func (c *Cluster) homeQueue(namespace string) string {
	home, known := c.homeQueues[namespace]
	if known {
		return home
	}
	var picks []string
	for name, q := range c.queues {
		if q.Spec.Namespaces != nil && !q.hasChildren && c.mayUse(namespace, q) {
			picks = append(picks, name)
		}
	}
	if home = DefaultQueue; len(picks) == 1 {
		home = picks[0]
	}
	c.homeQueues[namespace] = home
	return home
}

func (c *Cluster) mayUse(namespace string, q *Queue) bool {
	for ; q != nil; q = q.Parent {
		if q.Spec.Namespaces != nil && !q.Spec.Namespaces.Matches(c.namespaces[namespace]) {
			return false
		}
	}
	return true
}
