package model

import (
	"math"
	"time"
)

// A Rank is how hard a pod is to evict: its gang's priority, or Unevictable.
type Rank int64

// The ranks beyond all priorities. Vacant is that of a node whose accelerators are all free.
const (
	Vacant      Rank = math.MinInt64
	Unevictable Rank = math.MaxInt64
)

// Occupancy is what it would take to free a node's accelerators.
type Occupancy struct {
	// Rank is the highest of its pods', and Since is when the oldest started.
	Rank  Rank
	Since time.Time
}

// Rank returns that of the gang's pods.
func (g *Gang) Rank() Rank {
	if g.IsExempt() || (g.Spec != nil && g.Spec.Mode != Preemptible) {
		return Unevictable
	}
	return Rank(g.Priority)
}

// rank gives a gang's pod the gang's rank.
func (c *Cluster) rank(p *Pod) {
	if rank := p.Gang.Rank(); rank != p.rank {
		if p.rank = rank; p.Node != nil {
			c.revise(p.Node)
		}
	}
}

// Occupancy is as of the node's revision, so no trial bears on it.
func (n *Node) Occupancy() Occupancy {
	if n.occupiedAt == n.revision {
		return n.occupancy
	}
	o := Occupancy{Rank: Vacant}
	for _, p := range n.Pods {
		if p.Shape.Accelerators == 0 {
			continue
		}
		if o.Rank == Vacant || p.Since.Before(o.Since) {
			o.Since = p.Since
		}
		if o.Rank = max(o.Rank, p.rank); p.Permanent {
			o.Rank, o.Since = Unevictable, time.Time{} // however young it is, the node cannot be emptied
		}
	}
	n.occupancy, n.occupiedAt = o, n.revision
	return o
}
