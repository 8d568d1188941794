package place

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"berth.dev/berth/internal/model"
)

// A Reservation is room for a gang's minimum that running pods will leave.
type Reservation struct {
	*model.Hold
	// Due is the last known end among the pods that it waits for. If Open, some have no known end.
	Due  time.Time
	Open bool
}

// Reserve finds the room for a gang's minimum that will be free soonest, or reports false if there never will be
// any. Where ends are unknown it stays with the hold that the gang has, which must be lifted, so that its wait
// has an end.
func (p *Placer) Reserve(g *model.Gang, current *model.Hold) (Reservation, bool) {
	defer p.cluster.Undo(p.cluster.Mark())
	shapes := WaitingShapes(g)
	for count := g.Root.Waiting; ; count *= 8 {
		var nodes []*model.Node
		more := false
		for _, shape := range shapes {
			soonest := p.soonest(shape, count)
			nodes, more = append(nodes, soonest...), more || len(soonest) == count
		}
		leavers := inLeavingOrder(g, nodes, current)
		if gone, plan := p.fewestGone(g, leavers); plan != nil {
			return reservationFor(p.cluster, plan, leavers[:gone]), true
		}
		if !more {
			return Reservation{}, false
		}
	}
}

// inLeavingOrder lists the pods on some nodes by their end. Those of unknown end come node by node, and first on
// the nodes that are held already.
func inLeavingOrder(g *model.Gang, nodes []*model.Node, current *model.Hold) (leavers []*model.Pod) {
	held, listed := map[*model.Node]bool{}, map[*model.Node]bool{}
	if current != nil {
		for _, part := range current.Nodes {
			held[part.Node], nodes = true, append(nodes, part.Node)
		}
	}
	for _, first := range []bool{true, false} {
		for _, n := range nodes {
			if held[n] == first && !listed[n] && n.Spec != nil {
				listed[n], leavers = true, appendLeavers(leavers, n)
			}
		}
	}
	leavers = slices.DeleteFunc(leavers, func(p *model.Pod) bool { return p.Gang == g && p.IsLive() })
	slices.SortStableFunc(leavers, func(a, b *model.Pod) int { return cmp.Compare(endOf(a), endOf(b)) })
	return leavers
}

// fewestGone finds the shortest start of the list that makes room for a gang. If there is one, it leaves
// those pods off their nodes, and returns their number and the plan.
func (p *Placer) fewestGone(g *model.Gang, leavers []*model.Pod) (int, Plan) {
	base := p.cluster.Mark()
	without := func(count int) {
		for gone := int(p.cluster.Mark() - base); gone < count; gone++ {
			p.cluster.TryWithout(leavers[gone], true)
		}
		p.cluster.Undo(base + model.Mark(count))
	}
	var plan Plan
	fits := func(count int) bool {
		without(count)
		result := p.Next(g, nil)
		plan = result.Plan
		return result.Outcome == Placed
	}
	// The slot counts are quick, and nearly always right.
	gone := sort.Search(len(leavers)+1, func(count int) bool {
		without(count)
		return p.HasSlotsFor(g)
	})
	if gone <= len(leavers) && !fits(gone) && fits(len(leavers)) {
		gone += sort.Search(len(leavers)-gone, func(more int) bool { return fits(gone + more) })
		fits(gone)
	}
	if plan == nil {
		without(0)
	}
	return gone, plan
}

// reservationFor turns a plan into a hold, which waits only for those of the pods that are in its way.
func reservationFor(cluster model.View, plan Plan, gone []*model.Pod) Reservation {
	r := Reservation{Hold: plan.Hold()}
	parts := make(map[*model.Node]*model.NodeHold, len(r.Nodes))
	for _, part := range r.Nodes {
		parts[part.Node] = part
		for _, l := range part.PodSets {
			cluster.Try(l.Shape, part.Node, l.Count)
		}
	}
	var due int64
	for _, p := range slices.Backward(gone) {
		part := parts[p.Node]
		if part == nil {
			continue
		}
		if len(part.PodSets[0].Shape.Allocators) == 0 && cluster.Slots(p.Shape, p.Node) > 0 { // it can stay, unless its GPU is the one that is needed
			mark := cluster.Mark()
			if cluster.TryWithout(p, false); !p.Node.IsOverShared() {
				continue
			}
			cluster.Undo(mark)
		}
		part.Awaited = append(part.Awaited, p.Identity())
		if end := endOf(p); end == unknown {
			r.Open = true
		} else {
			due = max(due, end)
		}
	}
	r.Due = time.Unix(due, 0)
	return r
}
