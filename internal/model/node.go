package model

import (
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// NodeSpec is what placement needs to know of a node.
type NodeSpec struct {
	Name        string
	Labels      labels.Set
	Taints      []corev1.Taint
	Cordoned    bool
	Features    []string
	Allocatable Amounts
	Cards       Cards
	// Repaired is when it last came back from a failure, or zero.
	Repaired time.Time
}

// Object returns as much of the API's Node as its libraries match on.
func (s *NodeSpec) Object() *corev1.Node {
	return &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: s.Name, Labels: s.Labels}}
}

// sameTraits reports whether no static rule could tell the two apart.
func (s *NodeSpec) sameTraits(other *NodeSpec) bool {
	return s.Cordoned == other.Cordoned && s.Cards.equal(other.Cards) && maps.Equal(s.Labels, other.Labels) && slices.Equal(s.Features, other.Features) &&
		slices.EqualFunc(s.Taints, other.Taints, func(a, b corev1.Taint) bool { return a.MatchTaint(&b) && a.Value == b.Value })
}

// Node is a node and what is on it.
type Node struct {
	Name string
	// ID is dense, and stable while the node exists.
	ID int
	// Spec is nil while pods are bound to a node that does not exist.
	Spec *NodeSpec
	// Pool has no name if no Pool selects the node.
	Pool *Pool

	Allocatable Vector
	// Free is negative where the node is overcommitted, as it may be after a resize.
	Free Vector
	// Ceiling is what would be free with only the permanent pods.
	Ceiling      Vector
	Accelerators []Resource
	Pods         []*Pod

	portHolders []*Shape
	holds       []*NodeHold
	windows     []*Window
	grants      []grant
	covered     Vector // the part of its holds that awaited pods hold
	keepsRoom   bool   // whether its holds are more than that
	down        bool
	version     uint64 // of the layout, when its traits last changed
	revision    uint64
	freed       bool
	trouble
	nodeGPUs
	occupancy  Occupancy
	occupiedAt uint64 // the revision that it is of
}

// WithIndex lengthens a list, such as one by nodes' ids, so that it has an index.
func WithIndex[T any](list []T, index int) []T {
	if index < len(list) {
		return list
	}
	return append(list, make([]T, index+1-len(list))...)
}

// Revision rises with the node's pods, their ends and its holds, but not when pods are tried or lifted.
func (n *Node) Revision() uint64 { return n.revision }

// Revision is the latest of any node's.
func (c *Cluster) Revision() uint64 { return c.journal.revision }

func (c *Cluster) revise(n *Node) {
	c.nextRevision(n)
	c.Touch(n)
}

func (c *Cluster) nextRevision(n *Node) {
	c.journal.revision++
	n.revision = c.journal.revision
}

// IsDown reports whether the node is cordoned, tainted by Kubernetes as unfit, or in an open window for maintenance.
func (n *Node) IsDown() bool { return n.down }

// Label returns the value of one of the node's labels.
func (n *Node) Label(key string) (value string, has bool) {
	if n.Spec == nil {
		return "", false
	}
	value, has = n.Spec.Labels[key]
	return value, has
}

func (s *NodeSpec) setIn(c *Cluster) { c.respecify(c.nodeNamed(s.Name), s) }

func (s *NodeSpec) removeFrom(c *Cluster) {
	if n := c.nodes[s.Name]; n != nil {
		c.respecify(n, nil)
		c.forgetIfUnused(n)
	}
}

func (c *Cluster) respecify(n *Node, spec *NodeSpec) {
	old, pool := n.Spec, c.pools.of(spec)
	sameTraits := old != nil && spec != nil && spec.sameTraits(old) && pool == n.Pool
	if !sameTraits || !spec.Repaired.Equal(old.Repaired) {
		c.noteTrouble(n, spec)
	}
	var allocatable Vector
	if spec != nil {
		allocatable = c.allocatableOf(spec)
		for _, r := range pool.counted {
			allocatable = allocatable.extended(int(r.id) + 1)
			allocatable[r.id] = allocatable.Of(r.base)
		}
	}
	if sameTraits && allocatable.Equal(n.Allocatable) && slices.Equal(spec.Allocatable, n.Spec.Allocatable) {
		n.Spec = spec
		return
	}
	c.countSize(n.Allocatable, -1)
	c.countSize(allocatable, 1)
	c.alter(n, func() {
		// Affinity terms count pods by their node's labels, so the pods step off while those change.
		for _, p := range n.Pods {
			c.chargePod(p, -1)
		}
		n.Pool.accelerated -= len(n.Accelerators)
		n.Spec, n.Pool, n.down, n.Accelerators = spec, pool, spec.isDown() || n.isUnderMaintenance(), nil
		n.Allocatable, n.Free, n.Ceiling = allocatable, slices.Clone(allocatable), slices.Clone(allocatable)
		for id, amount := range allocatable {
			if amount > 0 && amount != Boundless && c.Resources.IsAccelerator(Resource(id)) {
				n.Accelerators = append(n.Accelerators, Resource(id))
			}
		}
		n.Pool.accelerated += len(n.Accelerators)
		for _, p := range n.Pods {
			if shape := c.ShapeOn(p.Shape, n); shape != p.Shape {
				p.Shape = shape
				c.unsettle(p.Gang)
			}
			c.chargePod(p, 1)
		}
	})
	c.followCards(n, old)
	c.changes.Sizes = true
	c.pools.version++
	c.Touch(n)
	c.noteFreed(n)
	if sameTraits {
		return
	}
	c.relocate(n, old)
	for p := range c.daemonPods[n.Name] {
		c.unsettle(p.Gang)
	}
}

func (c *Cluster) nodeNamed(name string) *Node {
	n := c.nodes[name]
	if n == nil {
		n = &Node{Name: name, ID: c.layout.takeID(), Pool: c.pools.of(nil), down: true}
		c.nodes[name] = n
	}
	return n
}

func (c *Cluster) forgetIfUnused(n *Node) {
	if n.Spec == nil && len(n.Pods)+len(n.holds)+len(n.refusals) == 0 {
		delete(c.nodes, n.Name)
		c.layout.spareIDs = append(c.layout.spareIDs, n.ID)
	}
}

func (c *Cluster) noteFreed(n *Node) {
	if !n.freed && n.Spec != nil {
		n.freed = true
		c.changes.Freed = append(c.changes.Freed, n)
	}
}
