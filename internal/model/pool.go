package model

import (
	"cmp"
	"maps"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"berth.dev/berth/internal/reason"
)

// PoolSpec is a pool as its object describes it.
type PoolSpec struct {
	Name  string
	Nodes labels.Selector
	// Invalid is why it selects no node, if its selector is faulty.
	Invalid reason.Reason
}

// A Pool is a set of nodes that queues count apart: each resource that a queue names in it is a resource of its own.
// The pool with no name holds the nodes that are in no other.
type Pool struct {
	Name string

	spec    *PoolSpec
	counted []poolResource
	// accelerated is how many kinds of accelerator its nodes have, summed over those.
	accelerated int
	// wide is the same choice for a gang, except that its pods without accelerators may also go to any other pool.
	wide, narrow *Pool
}

// A poolResource is one that a pool counts, with the plain one that it is a part of.
type poolResource struct{ id, base Resource }

type pools struct {
	specs map[string]*PoolSpec
	// all is in name order, and ends with the pool that has no name.
	all []*Pool
	// generation changes with the pools' names, and with what is counted in them. Every shape changes with it.
	generation uint64
	// version changes with any node.
	version uint64
	filters map[string]*filter
}

func newPools() pools {
	return pools{specs: map[string]*PoolSpec{}, all: []*Pool{newPool("")}, version: 1, filters: map[string]*filter{}}
}

func newPool(name string) *Pool {
	p := &Pool{Name: name}
	p.narrow, p.wide = p, &Pool{Name: name, narrow: p}
	return p
}

func (s *PoolSpec) setIn(c *Cluster) {
	if old := c.pools.specs[s.Name]; !reflect.DeepEqual(old, s) {
		c.pools.specs[s.Name], c.changes.Queues = s, true
	}
}

func (s *PoolSpec) removeFrom(c *Cluster) {
	delete(c.pools.specs, s.Name)
	c.changes.Queues = true
}

func (ps *pools) of(node *NodeSpec) *Pool {
	return ps.all[slices.IndexFunc(ps.all, func(p *Pool) bool { return p.spec == nil || (node != nil && p.spec.Nodes.Matches(node.Labels)) })]
}

// settlePools follows a change to the Pools, or to what the queues name in them.
func (c *Cluster) settlePools() {
	specs := maps.Clone(c.pools.specs)
	for _, q := range c.queues {
		if implied := q.Spec.Pool; implied != nil && specs[implied.Name] == nil {
			specs[implied.Name] = implied
		}
	}
	counted := c.countedByPool(specs)
	old, isNew, isMoved := c.pools.all, len(specs)+1 != len(c.pools.all), false
	c.pools.all = nil
	for _, name := range append(slices.Sorted(maps.Keys(specs)), "") {
		slices.SortFunc(counted[name], func(a, b poolResource) int { return cmp.Compare(a.id, b.id) })
		p, ids := newPool(name), slices.Compact(counted[name])
		at := slices.IndexFunc(old, func(p *Pool) bool { return p.Name == name })
		if at >= 0 {
			p = old[at]
		}
		isNew, isMoved = isNew || at < 0 || !slices.Equal(p.counted, ids), isMoved || !reflect.DeepEqual(p.spec, specs[name])
		p.spec, p.counted, c.pools.all = specs[name], ids, append(c.pools.all, p)
	}
	if isNew {
		c.pools.generation++
		c.pools.version++
		clear(c.pools.filters)
	}
	if isNew || isMoved {
		for _, n := range c.Nodes() {
			c.respecify(n, n.Spec)
		}
	}
	if isNew {
		for _, p := range c.pods {
			if p.Shape != nil {
				c.reshape(p)
			}
		}
	}
}

// countedByPool returns the resources that the queues name in each pool, and warns a queue that names a missing one.
func (c *Cluster) countedByPool(specs map[string]*PoolSpec) map[string][]poolResource {
	counted := map[string][]poolResource{}
	for _, q := range c.queues {
		q.Warning = q.Spec.Warning
		for _, amount := range slices.Concat(q.Spec.Deserved, q.Spec.Guarantee, q.Spec.Limit) {
			plain, pool := reason.CutPool(amount.Resource)
			if pool == "" {
				continue
			}
			if specs[pool] == nil {
				q.Warning = cmp.Or(q.Warning, reason.PoolNotFound(pool))
			}
			for _, name := range []corev1.ResourceName{plain, c.Resources.classes[plain]} {
				if inPool := reason.InPool(name, pool); name != "" {
					c.offer(Amounts{{Resource: inPool}})
					counted[pool] = append(counted[pool], poolResource{c.Resources.ids[inPool], c.Resources.ids[name]})
				}
			}
		}
	}
	return counted
}

// PoolStatus is what a pool's nodes have.
type PoolStatus struct {
	Nodes       int
	Allocatable Amounts
	// Problem is why it lacks nodes that its selector names, or nil.
	Problem reason.Reason
}

// PoolStatus returns that of a pool, as of the last Settle.
func (c *Cluster) PoolStatus(name string) (status PoolStatus, exists bool) {
	spec := c.pools.specs[name]
	if spec == nil {
		return status, false
	}
	var total Vector
	var lost []*Node
	for _, n := range c.Nodes() {
		if n.Pool.Name == name {
			status.Nodes++
			total.Add(c.Resources.Request(n.Spec.Allocatable), 1)
		} else if spec.Nodes.Matches(n.Spec.Labels) {
			lost = append(lost, n)
		}
	}
	if status.Allocatable, status.Problem = c.Resources.Amounts(total), spec.Invalid; len(lost) > 0 {
		status.Problem = reason.PoolOverlap(len(lost), lost[0].Name, lost[0].Pool.Name)
	}
	return status, true
}
