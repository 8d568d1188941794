package evict

import (
	"berth.dev/berth/internal/engine/share"
	"berth.dev/berth/internal/model"
)

// A stock adds up the accelerators that no pod has or keeps, however they lie and whoever they are held for.
type stock struct {
	cursor model.Cursor
	byNode []nodeStock // by id
	total  int64
}

type nodeStock struct {
	node     *model.Node
	revision uint64
	idle     int64
}

// idleAccelerators catches up with only the nodes that have changed.
func (p *Planner) idleAccelerators() int64 {
	s := &p.stock
	touched, isRecent := p.cluster.TouchedSince(s.cursor)
	if s.cursor = p.cluster.Cursor(); !isRecent || s.byNode == nil {
		for _, known := range s.byNode {
			if known.node != nil && known.node.Spec == nil {
				p.restock(known.node)
			}
		}
		touched = p.cluster.Nodes()
	}
	for _, n := range touched {
		p.restock(n)
	}
	return s.total
}

func (p *Planner) restock(n *model.Node) {
	s := &p.stock
	if s.byNode = model.WithIndex(s.byNode, n.ID); s.byNode[n.ID].node == n && s.byNode[n.ID].revision == n.Revision() {
		return
	}
	room := append(make(model.Vector, 0, 8), n.Allocatable...)
	for _, pod := range n.Pods {
		if !pod.IsLeaving() {
			room = room.Plus(pod.Shape.Request, -1)
		}
	}
	now := nodeStock{n, n.Revision(), p.acceleratorsIn(room)}
	s.total, s.byNode[n.ID] = s.total+now.idle-s.byNode[n.ID].idle, now
}

func (p *Planner) acceleratorsIn(room model.Vector) (sum int64) {
	for id, amount := range room {
		if amount > 0 && p.cluster.Resources.IsAccelerator(model.Resource(id)) {
			sum += amount
		}
	}
	return sum
}

// CouldFindVictims reports, from sums alone, whether a claimant may take any work that has the accelerators it lacks.
func (p *Planner) CouldFindVictims(c *Claimant) bool {
	for from := range c.sources {
		var lacks int64
		for id, need := range c.Work.Need {
			if r := model.Resource(id); need > 0 && p.cluster.Resources.IsAccelerator(r) {
				lacks += max(need-c.mostFrom(from, r), 0)
			}
		}
		if from.node || lacks == 0 || lacks <= p.idleAccelerators() {
			return true
		}
	}
	return false
}

func (c *Claimant) mostFrom(from source, r model.Resource) (most int64) {
	q, onlySurplus := c.Work.Queue, c.IsGrowth && c.Gang.Root.Succeeded == 0
	if from.preempt {
		most = q.MostOf(share.ToPreempt(c.Work.Priority, onlySurplus), r)
	}
	if from.reclaim {
		most += q.MostBeside(onlySurplus, r)
	}
	return most
}
