package model

import (
	"fmt"
	"slices"
)

// HasStandIns reports whether the gang lacks pods of which it is known what they will ask for.
func (g *Gang) HasStandIns() bool {
	return slices.ContainsFunc(g.late, func(l LateLeaf) bool { return l.standIns != nil })
}

// LatePods returns how many pods that do not exist count toward the gang's minimum at present.
func (g *Gang) LatePods() (pods int) {
	for _, l := range g.late {
		if g.countsLate {
			pods += l.Missing
		}
	}
	return pods
}

// IsIncomplete reports whether the gang's pods come in waves, and some are yet to be placed.
func (g *Gang) IsIncomplete() bool { return len(g.late) > 0 }

// HasLateArrivals reports whether any of the pods that an incomplete gang lacked now wait for a node.
func (g *Gang) HasLateArrivals() bool {
	return slices.ContainsFunc(g.late, func(l LateLeaf) bool { return l.Waiting > 0 && l.Placed < l.Whole.Min })
}

// CountLatePods sets whether the gang's minimum includes all of its waves, with stand-ins for the pods that are missing.
func (g *Gang) CountLatePods(count bool) {
	if g.countsLate == count {
		return
	}
	g.countsLate = count
	for _, l := range g.late {
		waiting := 0
		if l.Spec = l.Born; count {
			l.Spec = l.Whole
		}
		switch {
		case l.standIns == nil:
		case count:
			l.Batches, waiting = append(l.Batches, l.standIns), l.Missing
		default:
			l.Batches, waiting = slices.DeleteFunc(l.Batches, func(b *Batch) bool { return b == l.standIns }), -l.Missing
		}
		l.recount(waiting)
	}
}

// StandInKey leaves out of the key what concerns other pods, which a stand-in knows nothing of.
func (needs *Needs) StandInKey() string {
	key := fmt.Sprintf("stand-in%v%v%v", needs.Amounts, needs.Part, needs.Ports)
	if needs.Filter != nil {
		key += needs.Filter.Key()
	}
	return key
}

func (c *Cluster) takeStandInShape(like *Needs, nodes nodeSelectors) *Shape {
	needs := &Needs{Key: like.StandInKey(), Amounts: like.Amounts, Part: like.Part, Filter: like.Filter, Ports: like.Ports}
	demand := &Demand{}
	c.demandPart(needs.Part, nil, false, demand)
	key := fmt.Sprint(needs.Key, nodes, c.pools.generation, c.Resources.allGPUs, c.Resources.Vector(slices.Concat(needs.Amounts, demand.Amounts)))
	shape := c.shapes.byKey[key]
	if shape == nil {
		shape = c.newShape(key, needs, demand, nodes, nil)
	}
	shape.pods++
	c.shapes.countPending(shape, 1)
	return shape
}

func (c *Cluster) releaseStandIns(late []LateLeaf) {
	for _, l := range late {
		if l.standIns != nil {
			c.shapes.release(l.standIns.Shape)
		}
	}
}
