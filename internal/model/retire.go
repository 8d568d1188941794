package model

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"berth.dev/berth/internal/reason"
)

// fewNames is how many resource names are never worth looking through.
const fewNames = 64

// retireNames frees the ids of the resources that nothing names any more, so that vectors stay short in a cluster
// whose nodes or queues keep bringing new ones. It looks only when the names have doubled.
func (c *Cluster) retireNames() {
	r := &c.Resources
	if len(r.ids) < max(2*r.kept, fewNames) {
		return
	}
	named := c.namedResources()
	for id, name := range r.names {
		if Resource(id) > Memory && name != "" && !named[name] {
			delete(r.ids, name)
			r.names[id], r.accelerators[id], r.spareIDs = "", false, append(r.spareIDs, Resource(id))
			c.changes.Queues = true
		}
	}
	r.kept = len(r.ids)
}

func (c *Cluster) namedResources() map[corev1.ResourceName]bool {
	named := map[corev1.ResourceName]bool{}
	note := func(lists ...Amounts) {
		for _, amount := range slices.Concat(lists...) {
			plain, _ := reason.CutPool(amount.Resource)
			named[amount.Resource], named[plain] = true, true
		}
	}
	note(c.Resources.Amounts(c.supplies.clusterWide))
	for _, n := range c.Nodes() {
		note(n.Spec.Allocatable, c.Resources.Amounts(n.Allocatable))
		for _, supply := range c.supplies.all {
			note(supply.Offer(n.Name))
		}
	}
	for _, q := range c.queues {
		for _, spec := range q.specs {
			note(spec.Deserved, spec.Guarantee, spec.Limit, spec.UserLimit)
		}
	}
	for _, pool := range c.pools.all {
		for _, r := range pool.counted {
			note(Amounts{{Resource: c.Resources.Name(r.id)}})
		}
	}
	for _, shape := range c.shapes.byKey {
		for _, ask := range slices.Concat(shape.Request, shape.Perhaps) {
			named[ask.Resource] = true
		}
	}
	for _, g := range c.gangs {
		if g.Spec != nil {
			note(g.Spec.MinResources)
		}
	}
	return named
}
