package place

import (
	"cmp"
	"encoding/binary"
	"maps"
	"slices"

	"berth.dev/berth/internal/model"
)

// canPack reports whether the demands can be met together, and places nothing.
func (s *search) canPack(demands []demand) bool {
	defer s.restore(s.checkpoint())
	return s.pack(demands)
}

// pack meets all of the demands if that can be done within the steps left.
func (s *search) pack(demands []demand) bool {
	free := s.free(demands)
	slices.SortStableFunc(free, func(a, b demand) int {
		return cmp.Or(a.batch.Shape.Compare(b.batch.Shape), len(a.in.superset())-len(b.in.superset()))
	})
	awaiting, before := s.awaitingInOrder(demands), s.checkpoint()
	if !slices.ContainsFunc(slices.Concat(free, awaiting), func(d demand) bool { return !s.spend(2) || !s.placeGreedily(d) }) {
		return true
	}
	s.restore(before)
	return s.packInAnyOrder(free, awaiting)
}

// packBefore packs some demands together, and then those that await them.
func (s *search) packBefore(demands, awaiting []demand) bool {
	p := s.newPacking(demands, len(awaiting) > 0)
	if p == nil {
		return false
	}
	if len(awaiting) > 0 {
		p.then = func() bool { return s.packAwaiting(awaiting) }
	}
	return p.fromNode(0)
}

// A packing goes through the nodes in order and tries every mix of pods on each. It prunes by what the
// remaining nodes can hold, and remembers which remainders have failed.
type packing struct {
	*search
	nodes []*model.Node
	sets  []*podSet
	// roomFrom[r][i] is how much of resource r the sets could use on nodes[i:].
	roomFrom map[model.Resource][]int64
	// failedFrom holds the first node from which a remainder is known to fail. It is nil if pods on one
	// node bear on another, since the remainder then does not tell the whole story.
	failedFrom map[string]int
	then       func() bool
}

// A podSet is the demands for one shape in one scope, which are interchangeable.
type podSet struct {
	shape   *model.Shape
	demands []demand
	// size is how many pods they demand, and left how many of those have no node yet.
	size, left int
	// slotsFrom[i] is its slots on nodes[i:] before any were placed.
	slotsFrom []int
}

func (s *search) newPacking(demands []demand, awaited bool) *packing {
	p := &packing{search: s, roomFrom: map[model.Resource][]int64{}}
	for _, d := range demands {
		at := slices.IndexFunc(p.sets, func(set *podSet) bool { return set.shape == d.batch.Shape && set.demands[0].in == d.in })
		if at < 0 {
			at, p.sets = len(p.sets), append(p.sets, &podSet{shape: d.batch.Shape})
			if !s.spend(at/8 + len(d.in.superset())) {
				return nil
			}
		}
		set := p.sets[at]
		set.demands, set.size, set.left = append(set.demands, d), set.size+d.count, set.left+d.count
	}
	if !awaited && !slices.ContainsFunc(p.sets, func(set *podSet) bool {
		return len(set.shape.Seeks)+len(set.shape.Spreads)+len(set.shape.Allocators) > 0 || s.widestLevel(set.shape) != nil
	}) {
		p.failedFrom = map[string]int{}
	}
	p.orderNodes(awaited)
	if !s.spend(len(p.nodes) * (4 + len(p.sets)/2)) {
		return nil
	}
	p.measureRoom()
	return p
}

// orderNodes lists the nodes that suit any set: first those for the hardest, each by its score.
// Pods that others will follow take the roomiest nodes.
func (p *packing) orderNodes(awaited bool) {
	listed := map[*model.Node]bool{}
	for _, set := range p.sets {
		scores := map[*model.Node]score{}
		for _, n := range set.demands[0].in.nodes() {
			if !listed[n] && p.cluster.Slots(set.shape, n) > 0 {
				listed[n], scores[n] = true, scoreOf(p.cluster, set.shape, n, p.spread || awaited)
			}
		}
		p.nodes = append(p.nodes, slices.SortedFunc(maps.Keys(scores), func(a, b *model.Node) int {
			return cmp.Or(cmp.Compare(scores[a], scores[b]), cmp.Compare(a.Name, b.Name))
		})...)
	}
}

func (p *packing) measureRoom() {
	positions := make(map[*model.Node]int, len(p.nodes))
	for i, n := range p.nodes {
		positions[n] = i
	}
	for _, set := range p.sets {
		set.slotsFrom = make([]int, len(p.nodes)+1)
		for _, n := range set.demands[0].in.nodes() {
			if i, listed := positions[n]; listed {
				set.slotsFrom[i] = min(p.cluster.Slots(set.shape, n), set.size)
			}
		}
		for _, ask := range set.shape.Request {
			if p.roomFrom[ask.ID] == nil {
				p.roomFrom[ask.ID] = make([]int64, len(p.nodes)+1)
			}
			room := p.roomFrom[ask.ID]
			for i, n := range p.nodes {
				room[i] = min(room[i]+int64(set.slotsFrom[i])*ask.Value, max(p.cluster.Room(n).Of(ask.ID), 0))
			}
		}
		addUpBackward(set.slotsFrom)
	}
	for _, room := range p.roomFrom {
		addUpBackward(room)
	}
}

func addUpBackward[N int | int64](values []N) {
	for i := len(values) - 2; i >= 0; i-- {
		values[i] += values[i+1]
	}
}

// fromNode places what is left on nodes[i:].
func (p *packing) fromNode(i int) bool {
	if !slices.ContainsFunc(p.sets, func(set *podSet) bool { return set.left > 0 }) {
		return p.then == nil || p.then()
	}
	if !p.spend(len(p.sets)) || !p.hasRoomFrom(i) {
		return false
	}
	if p.failedFrom == nil {
		return p.onNode(i, p.sets)
	}
	var remainder []byte
	for _, set := range p.sets {
		remainder = binary.AppendUvarint(remainder, uint64(set.left))
	}
	if from, failed := p.failedFrom[string(remainder)]; failed && from <= i {
		return false
	}
	if p.onNode(i, p.sets) {
		return true
	}
	p.failedFrom[string(remainder)] = i
	return false
}

func (p *packing) hasRoomFrom(i int) bool {
	var buffer [8]int64
	wanted := model.Vector(buffer[:0])
	for _, set := range p.sets {
		if set.left > set.slotsFrom[i] {
			return false
		}
		wanted = wanted.Plus(set.shape.Request, set.left)
	}
	for id, amount := range wanted {
		if amount > 0 && amount > p.roomFrom[model.Resource(id)][i] {
			return false
		}
	}
	return true
}

// onNode tries each number of the first set's pods on nodes[i], and goes on to the other sets.
func (p *packing) onNode(i int, sets []*podSet) bool {
	if len(sets) == 0 {
		return p.fromNode(i + 1)
	}
	set, most := sets[0], 0
	if set.slotsFrom[i] > set.slotsFrom[i+1] {
		most = min(set.left, p.cluster.Slots(set.shape, p.nodes[i]))
	}
	least := max(set.left-set.slotsFrom[i+1], 0)
	if len(sets) == 1 && p.failedFrom != nil { // nothing is gained by leaving room that the last set could use
		least = max(least, most)
	}
	for count := most; count >= least && p.spend(1); count-- {
		before := p.checkpoint()
		p.take(set, p.nodes[i], count)
		if (count == 0 || !p.cluster.LacksAllocation(set.shape, p.nodes[i])) && p.onNode(i, sets[1:]) {
			return true
		}
		p.restore(before)
		set.left += count
	}
	return false
}

// take puts a set's next pods on a node, dealing them out to its demands in order.
func (p *packing) take(set *podSet, n *model.Node, count int) {
	skip := set.size - set.left
	set.left -= count
	for _, d := range set.demands {
		if part := min(d.count-skip, count); part > 0 {
			p.move(d.batch, n, part)
			count -= part
		}
		skip = max(skip-d.count, 0)
	}
}
