package model

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"berth.dev/berth/internal/reason"
)

// A Supply hands out things that have an identity, such as volumes or devices. What a pod needs of one depends on
// other objects, such as its claims, and changes with them.
type Supply interface {
	// Observe is shown every Supplied object, and passes over the kinds that are not its own.
	Observe(object runtime.Object, exists bool)
	// Flush does the work that Observe has put off.
	Flush()
	// Offer returns what it adds to a node's allocatable.
	Offer(node string) Amounts

	// Resolve adds to what a pod needs, and follows the pod until Forget. Gone is false if the pod is about to be resolved again.
	Resolve(p *Pod, placed bool, demand *Demand)
	Forget(p *Pod, gone bool)
	// Lift follows Cluster.Lift.
	Lift(p *Pod)

	// Commit sets aside what a pod takes on a node, and notes the writes for that. Abandon takes it back.
	Commit(p *Pod, n *Node, writes *Preparation)
	Abandon(p *Pod)
	// IsReady reports whether those writes have had their effect, or why they never will.
	IsReady(p *Pod) (bool, error)
}

// Demand is what a pod needs of the supplies.
type Demand struct {
	Amounts Amounts
	// Perhaps is the most that it may get beyond that, depending on the node. Its queues must have room for it.
	Perhaps    Amounts
	Filters    []NodeFilter
	Ports      []HostPort
	Allocators []Allocator
	// IsTied marks a placed pod that has something which its replacement might not find on another node.
	IsTied bool
	// Blocked is why the pod cannot be placed at all, or nil.
	Blocked reason.Reason
}

func (d *Demand) shapesPod() bool {
	return len(d.Amounts)+len(d.Perhaps)+len(d.Filters)+len(d.Ports)+len(d.Allocators) > 0
}

// noDemand is shared by the many pods that have none.
var noDemand = &Demand{}

// An Allocator finds a pod its devices or volumes on a node. Only trying can tell whether it will.
// Pods whose allocators have equal keys are interchangeable.
type Allocator interface {
	Key() string
	// Take sets aside what one more pod needs on a node, and returns what gives it back, or else why it cannot.
	// A pod for which room is only held is put in line for a volume that another still uses.
	Take(n *Node, isHeld bool) (giveBack func(), lacks reason.Cause)
}

// Supplied is an API object for the supplies to read.
type Supplied struct{ runtime.Object }

func (s *Supplied) setIn(c *Cluster)      { s.show(c, true) }
func (s *Supplied) removeFrom(c *Cluster) { s.show(c, false) }

func (s *Supplied) show(c *Cluster, exists bool) {
	for _, supply := range c.supplies.all {
		supply.Observe(s.Object, exists)
	}
}

type supplies struct {
	all   []Supply
	stale map[*Pod]struct{}
	// version changes when allocations may come out differently on nodes that were not touched.
	version     uint64
	clusterWide Vector
}

// Boundless is a node's allocatable of a resource that queues count, but that only an Allocator can tell a node to have.
const Boundless = 1 << 30

// Supply adds supplies to an empty cluster.
func (c *Cluster) Supply(all ...Supply) { c.supplies.all = all }

// InvalidatePod has a pod resolved again.
func (c *Cluster) InvalidatePod(p *Pod) { c.supplies.stale[p] = struct{}{} }

// InvalidatePods has every pod resolved again.
func (c *Cluster) InvalidatePods() {
	for _, p := range c.pods {
		c.InvalidatePod(p)
	}
}

// SupplyChanged follows a change to what a node has of some supply. The empty name stands for all nodes.
func (c *Cluster) SupplyChanged(name string) {
	if name == "" {
		c.InvalidateAllocations()
		c.changes.Peers = true
		for _, n := range c.nodes {
			if len(n.grants) > 0 {
				c.alter(n, func() {})
			}
		}
	} else if n := c.Node(name); n != nil {
		c.alter(n, func() {}) // holds allocate afresh
		c.Touch(n)
		c.noteFreed(n)
	}
}

// OfferChanged follows a change to what the supplies add to a node.
func (c *Cluster) OfferChanged(name string) {
	if n := c.Node(name); n != nil {
		c.respecify(n, n.Spec)
	}
}

// SetClusterWide sets the cluster's total of the resources that nodes have as Boundless.
func (c *Cluster) SetClusterWide(amounts Amounts) {
	clusterWide := c.offer(c.Resources.withAllGPUs(amounts))
	for _, total := range []*Vector{&c.capacity, &c.size} {
		total.AddVector(c.supplies.clusterWide, -1)
		total.AddVector(clusterWide, 1)
	}
	c.changes.Sizes, c.supplies.clusterWide = c.changes.Sizes || !clusterWide.Equal(c.supplies.clusterWide), clusterWide
}

// SetClasses says, for some plain resources, under which name a supply counts the same things. What a node has of
// one, and what a queue says of it, then holds for its class too. The nodes must be offered again.
func (c *Cluster) SetClasses(classes map[corev1.ResourceName]corev1.ResourceName) {
	if !maps.Equal(c.Resources.classes, classes) {
		c.Resources.classes, c.changes.Queues = classes, true
	}
}

// InvalidateAllocations notes that allocations may now come out differently on any node.
func (c *Cluster) InvalidateAllocations() { c.supplies.version++ }

func (c *Cluster) settleSupplies() {
	c.settleAllGPUs()
	for _, supply := range c.supplies.all {
		supply.Flush()
	}
	for len(c.supplies.stale) > 0 {
		c.LiftLeaving(false)
		stale := slices.Collect(maps.Keys(c.supplies.stale))
		clear(c.supplies.stale)
		for _, p := range stale {
			if c.pods[p.Key] == p && p.Shape != nil {
				blocked := p.demand.Blocked
				c.resolveDemand(p, p.Node != nil)
				if c.reshape(p); p.demand.Blocked != blocked {
					c.unsettle(p.Gang)
				}
			}
		}
	}
}

func (c *Cluster) resolveDemand(p *Pod, placed bool) {
	demand := &c.scratchDemand
	*demand = Demand{}
	for _, supply := range c.supplies.all {
		supply.Resolve(p, placed, demand)
	}
	c.demandPart(p.Needs.Part, p.Node, placed, demand)
	if p.demand = noDemand; demand.shapesPod() || demand.Blocked != nil || demand.IsTied {
		p.demand = new(*demand)
	}
}

// allocatableOf returns a node's own amounts, and those of the supplies that it has none of.
func (c *Cluster) allocatableOf(spec *NodeSpec) Vector {
	allocatable := c.offer(spec.Allocatable)
	for _, supply := range c.supplies.all {
		offered := c.offer(supply.Offer(spec.Name))
		for id := range offered {
			if allocatable.Of(Resource(id)) > 0 {
				offered[id] = 0
			}
		}
		allocatable.AddVector(offered, 1)
	}
	for _, own := range spec.Allocatable {
		if class := c.Resources.ids[c.Resources.classes[own.Resource]]; class != Unoffered && allocatable.Of(class) != Boundless {
			allocatable.Add(Request{{Amount: As(own, c.Resources.names[class]), ID: class}}, 1)
		}
	}
	if id := c.Resources.allGPUs; id != Unoffered {
		allocatable.Add(Request{{Amount: c.Resources.gpusIn(c.Resources.Amounts(allocatable)), ID: id}}, 1)
	}
	return allocatable
}
