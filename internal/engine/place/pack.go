package place

import (
	"cmp"
	"encoding/binary"
	"slices"

	"berth.dev/berth/internal/model"
)

// canPack reports whether the demands that await no other can be met together, and places nothing.
func (s *search) canPack() bool {
	defer s.checkpoint()()
	return s.pack(s.free(s.demands))
}

// pack meets all of the demands if that can be done within the steps left.
func (s *search) pack(demands []demand) bool {
	free := s.free(demands)
	slices.SortStableFunc(free, func(a, b demand) int {
		return cmp.Or(a.batch.Shape.Compare(b.batch.Shape), len(a.in.superset())-len(b.in.superset()))
	})
	awaiting, restore := s.awaitingInOrder(demands), s.checkpoint()
	if s.spend(2*len(demands)) && s.placeAllGreedily(slices.Concat(free, awaiting)) {
		return true
	}
	restore()
	return s.packInAnyOrder(free, awaiting)
}

// A packing goes through the nodes in order and tries every mix of pods on each. It prunes by what the
// remaining nodes can hold, and remembers which remainders have failed.
type packing struct {
	*search
	nodes []*model.Node
	sets  []*podSet
	// roomFrom[i] is how much the sets could use on nodes[i:].
	roomFrom []model.Vector
	// failedFrom holds the first node from which a remainder is known to fail. It is nil if pods on one
	// node bear on another, since the remainder then does not tell the whole story.
	failedFrom map[string]int
	awaiting   []demand
}

// A podSet is the demands for one shape in one scope, which are interchangeable.
type podSet struct {
	shape   *model.Shape
	in      *scope
	demands []demand
	// size is how many pods they demand, and left how many of those have no node yet.
	size, left int
	// slotsFrom[i] is its slots on nodes[i:] before any were placed.
	slotsFrom []int
}

// packBefore packs some demands together, and then those that await them.
func (s *search) packBefore(demands, awaiting []demand) bool {
	p := &packing{search: s, failedFrom: map[string]int{}, awaiting: awaiting}
	listed := map[*model.Node]bool{}
	for _, d := range demands {
		shape := d.batch.Shape
		at := slices.IndexFunc(p.sets, func(set *podSet) bool { return set.shape == shape && set.in == d.in })
		if at < 0 {
			if at, p.sets = len(p.sets), append(p.sets, &podSet{shape: shape, in: d.in}); !s.spend(at/8 + len(d.in.superset())) {
				return false
			}
			p.addNodes(p.sets[at], listed)
		}
		set := p.sets[at]
		set.demands, set.size, set.left = append(set.demands, d), set.size+d.count, set.left+d.count
		if len(awaiting)+len(shape.Seeks)+len(shape.Spreads)+len(shape.Allocators) > 0 || s.widestLevel(shape) != nil {
			p.failedFrom = nil
		}
	}
	if !s.spend(len(p.nodes) * (4 + len(p.sets)/2)) {
		return false
	}
	p.measureRoom()
	return p.fromNode(0)
}

// addNodes lists the further nodes that suit a set, by their scores. Pods that others will follow take the roomiest.
func (p *packing) addNodes(set *podSet, listed map[*model.Node]bool) {
	from, scores := len(p.nodes), map[*model.Node]score{}
	for _, n := range set.in.nodes() {
		if !listed[n] && p.cluster.Slots(set.shape, n) > 0 {
			p.nodes, listed[n], scores[n] = append(p.nodes, n), true, p.scoreOf(set.shape, n, strategy{p.spread || len(p.awaiting) > 0, p.strategy.rank})
		}
	}
	slices.SortStableFunc(p.nodes[from:], func(a, b *model.Node) int { return scores[a].compare(scores[b]) })
}

func (p *packing) measureRoom() {
	p.roomFrom = make([]model.Vector, len(p.nodes)+1)
	for _, set := range p.sets {
		set.slotsFrom = make([]int, len(p.nodes)+1)
	}
	for i, n := range slices.Backward(p.nodes) {
		var usable model.Vector
		for _, set := range p.sets {
			if set.slotsFrom[i] = set.slotsFrom[i+1]; set.in.has(n) {
				slots := min(p.cluster.Slots(set.shape, n), set.size)
				set.slotsFrom[i], usable = set.slotsFrom[i]+slots, usable.Plus(set.shape.Request, slots)
			}
		}
		for r := range usable {
			usable[r] = min(usable[r], max(p.cluster.Room(n).Of(model.Resource(r)), 0))
		}
		usable.AddVector(p.roomFrom[i+1], 1)
		p.roomFrom[i] = usable
	}
}

// fromNode places what is left on nodes[i:].
func (p *packing) fromNode(i int) bool {
	if !slices.ContainsFunc(p.sets, func(set *podSet) bool { return set.left > 0 }) {
		return p.packAwaiting(p.awaiting)
	}
	if !p.spend(1+len(p.sets)/4) || !p.hasRoomFrom(i) {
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
	return !wanted.Exceeds(p.roomFrom[i])
}

// onNode tries each number of each set's pods on nodes[i], and then goes on to the next node.
func (p *packing) onNode(i int, sets []*podSet) bool {
	for j, set := range sets {
		n, most, least := p.nodes[i], 0, set.left-set.slotsFrom[i+1]
		if set.slotsFrom[i] > set.slotsFrom[i+1] {
			most = min(set.left, p.cluster.Slots(set.shape, n))
		}
		if j == len(sets)-1 && p.failedFrom != nil { // nothing is gained by leaving room that the last set could use
			least = max(least, most)
		}
		for count := most; count >= max(least, 1) && p.spend(1+len(sets)/8); count-- {
			restore := p.checkpoint()
			if p.put(set, n, count); !p.cluster.LacksAllocation(set.shape, n) && p.onNode(i, sets[j+1:]) {
				return true
			}
			restore()
			set.left += count
		}
		if least > 0 || !p.spend(0) {
			return false
		}
	}
	return p.fromNode(i + 1)
}

// put gives a set's next pods a node, dealing them out to its demands in order.
func (p *packing) put(set *podSet, n *model.Node, count int) {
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
