// Package model is the one live picture of a cluster: nodes, pods, gangs and queues, kept current by
// events and never copied. Trials change it in place and are undone from a journal.
package model

import (
	"iter"
	"maps"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"berth.dev/berth/internal/reason"
)

// Key names a namespaced object.
type Key = types.NamespacedName

// An Object is what the model knows of one API object, in no dialect: a *NodeSpec, *PodSpec, *GangSpec,
// *QueueSpec, *PoolSpec, *WindowSpec, *Quota, *Budget, *DaemonSet, *Job, *Supplied, *Namespace, *PriorityClass or *Topology.
// The model owns it once it is set.
type Object interface {
	setIn(*Cluster)
	removeFrom(*Cluster)
}

// Cluster is the model. It is not safe for concurrent use.
type Cluster struct {
	Resources Resources

	nodes           map[string]*Node
	pods            map[Key]*Pod
	gangs           map[GangKey]*Gang
	subGroups       map[GangKey]*GangSpec
	subGroupsOf     map[GangKey][]*GangSpec // by parent
	queues          map[string]*Queue
	namespaces      map[string]labels.Set
	unkept          map[string]reason.Reason // by namespace
	workloads       map[Key][]*Pod           // oldest first
	revisions       map[Key]map[*Gang]int    // by Deployment
	classes         map[string]PriorityClass
	quotas          map[string][]*Quota  // by namespace
	budgets         map[string][]*Budget // by namespace
	daemonSets      map[Key]*DaemonSet
	daemonPods      daemonPods
	jobs            jobs
	leaving         map[*Pod]struct{}
	nodeRequests    map[GangKey]*NodeRequest
	hasAutoscaler   bool
	homeQueues      map[string]string // by namespace, until the next relink
	ownQueues       map[string]*Queue // likewise
	size, capacity  Vector
	version, events uint64
	// leavingAreLifted is whether the nodes are as they will be once the leaving pods have gone.
	leavingAreLifted bool

	layout        layout
	pools         pools
	windows       windows
	shapes        shapes
	terms         terms
	journal       journal
	troubles      troubles
	supplies      supplies
	scratchDemand Demand
	sharing       sharing
	mix           Mix

	requiredNodeNamespaces []string

	implicitQueue *Queue
	changes       Changes
	relink        bool // a queue, class or namespace changed, so any gang's references may resolve differently
}

// Changes is what has happened to a cluster that could help a waiting gang, or alter a status.
type Changes struct {
	Gangs       []*Gang // changed or gone
	Queues      bool    // any queue or pool came, went or changed
	Quotas      bool    // likewise
	Sizes       bool    // nodes changed what they can hold, or for whom
	Freed       []*Node // have more room than they had
	Deleting    []*Pod  // were seen being deleted while they hold room
	Nominees    []Key   // other schedulers' pods that gained or lost a nomination
	Protections bool    // something that may keep a pod from being evicted
	Ceilings    []*Node // have gained or lost a permanent pod
	Layout      bool    // nodes came or went, or may have moved to other domains
	Peers       bool    // what a term or an allocator allows may have changed on any node
}

// New returns an empty cluster.
func New() *Cluster {
	return &Cluster{
		Resources:     newResources(),
		nodes:         map[string]*Node{},
		pods:          map[Key]*Pod{},
		gangs:         map[GangKey]*Gang{},
		queues:        map[string]*Queue{},
		unkept:        map[string]reason.Reason{},
		workloads:     map[Key][]*Pod{},
		revisions:     map[Key]map[*Gang]int{},
		namespaces:    map[string]labels.Set{},
		classes:       SystemClasses(),
		quotas:        map[string][]*Quota{},
		budgets:       map[string][]*Budget{},
		daemonSets:    map[Key]*DaemonSet{},
		daemonPods:    daemonPods{},
		jobs:          newJobs(),
		leaving:       map[*Pod]struct{}{},
		nodeRequests:  map[GangKey]*NodeRequest{},
		homeQueues:    map[string]string{},
		ownQueues:     map[string]*Queue{},
		changes:       Changes{Queues: true},
		subGroups:     map[GangKey]*GangSpec{},
		subGroupsOf:   map[GangKey][]*GangSpec{},
		pools:         newPools(),
		windows:       windows{byName: map[string]*Window{}},
		layout:        layout{labels: map[string]labelUse{}, levels: map[string]*Level{}, topologies: map[string]*Topology{}},
		shapes:        newShapes(),
		sharing:       newSharing(),
		terms:         newTerms(),
		troubles:      troubles{unreviewed: map[*Node]struct{}{}, refusers: map[string]int{}},
		supplies:      supplies{stale: map[*Pod]struct{}{}},
		implicitQueue: &Queue{Spec: &QueueSpec{Name: DefaultQueue, Weight: 1, MinWait: DefaultMinWait}},
	}
}

// Set adds an object, or replaces the one of that name.
func (c *Cluster) Set(o Object) {
	c.events++
	o.setIn(c)
}

// Remove takes away the object of that name.
func (c *Cluster) Remove(o Object) {
	c.events++
	o.removeFrom(c)
}

// Events is how many objects have been set or removed.
func (c *Cluster) Events() uint64 { return c.events }

// Settle brings the gangs up to date with the events so far, and returns what has changed since the last call.
// Gangs are settled in batches so that a thousand pods arriving together cost one pass over their gang.
func (c *Cluster) Settle() Changes {
	c.settleSupplies()
	c.nameCards()
	if c.changes.Queues {
		c.linkQueues()
		c.settlePools()
	}
	if c.relink {
		c.relink = false
		clear(c.homeQueues)
		clear(c.ownQueues)
		for _, g := range c.gangs {
			if c.resolve(g) != g.links {
				c.unsettle(g)
			}
		}
	}
	for _, g := range c.changes.Gangs {
		c.settle(g)
	}
	c.settleMix()
	c.retireNames()
	changes := c.changes
	c.changes = Changes{}
	for _, n := range changes.Freed {
		n.freed = false
	}
	return changes
}

// IsSettled reports whether no gang or node has changed since the last Settle.
func (c *Cluster) IsSettled() bool {
	return len(c.changes.Gangs)+len(c.changes.Freed)+len(c.supplies.stale) == 0
}

// Version changes with any node's room, but not with trials.
func (c *Cluster) Version() uint64 { return c.version }

// Offers reports whether any node has a resource, in service or not.
func (c *Cluster) Offers(r Resource) bool { return c.size.Of(r) > 0 }

// Pods is how many pods the model holds.
func (c *Cluster) Pods() int { return len(c.pods) }

// Node returns the node of that name if it exists, or nil.
func (c *Cluster) Node(name string) *Node {
	if n := c.nodes[name]; n != nil && n.Spec != nil {
		return n
	}
	return nil
}

// Pod returns the pod of that name, or nil.
func (c *Cluster) Pod(key Key) *Pod { return c.pods[key] }

// Gang returns the gang of that name, or nil.
func (c *Cluster) Gang(key GangKey) *Gang { return c.gangs[key] }

// Gangs yields every gang, in no order.
func (c *Cluster) Gangs() iter.Seq[*Gang] { return maps.Values(c.gangs) }
