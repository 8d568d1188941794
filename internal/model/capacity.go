package model

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// Capacity is the room that queues share: all that is not taken by pods that never leave. A node that is
// cordoned or unwell adds only what is in use on it.
func (c *Cluster) Capacity() Vector { return c.capacity }

// Dominant returns the largest part that a vector is of all the nodes' total of any resource.
func (c *Cluster) Dominant(v Vector) (part float64) {
	for r, amount := range v {
		if all := c.size.Of(Resource(r)); all > 0 {
			part = max(part, float64(amount)/float64(all))
		}
	}
	return part
}

func (c *Cluster) countCapacity(n *Node, sign int) {
	if n.down {
		for _, p := range n.Pods {
			if !p.Permanent && !p.IsLost() {
				c.capacity.Add(p.Shape.Request, sign)
			}
		}
		return
	}
	c.capacity = c.capacity.extended(len(n.Ceiling))
	for id, amount := range n.Ceiling {
		if !c.isPooled(n.Allocatable, Resource(id)) {
			c.capacity[id] += int64(sign) * max(amount, 0)
		}
	}
}

func (c *Cluster) countSize(allocatable Vector, sign int) {
	c.size = c.size.extended(len(allocatable))
	for id, amount := range allocatable {
		if !c.isPooled(allocatable, Resource(id)) {
			c.size[id] += int64(sign) * amount
		}
	}
}

func (c *Cluster) isPooled(allocatable Vector, r Resource) bool {
	return allocatable.Of(r) == Boundless && (c.Resources.IsAccelerator(c.Resources.Base(r)) || c.Resources.IsAllGPUs(r))
}

func (s *NodeSpec) isDown() bool {
	return s == nil || s.Cordoned || slices.ContainsFunc(s.Taints, func(taint corev1.Taint) bool {
		return taint.Effect != corev1.TaintEffectPreferNoSchedule && strings.HasPrefix(taint.Key, "node.kubernetes.io/")
	})
}
