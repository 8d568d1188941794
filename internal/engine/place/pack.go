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
	free := slices.DeleteFunc(slices.Clone(demands), func(d demand) bool { return s.awaitsSibling(d.batch.Shape) })
	slices.SortStableFunc(free, func(a, b demand) int {
		return cmp.Or(a.batch.Shape.Compare(b.batch.Shape), len(a.in.nodes)-len(b.in.nodes))
	})
	awaiting, before := s.awaitingInOrder(demands), s.checkpoint()
	if !slices.ContainsFunc(slices.Concat(free, awaiting), func(d demand) bool { return !s.spend(4+d.count) || !s.placeGreedily(d) }) {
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
	piles []*pile
	// roomFrom[r][i] is how much of resource r the piles could use on nodes[i:].
	roomFrom map[model.Resource][]int64
	// failedFrom holds the first node from which a remainder is known to fail. It is nil if pods on one
	// node bear on another, since the remainder then does not tell the whole story.
	failedFrom map[string]int
	then       func() bool
}

// A pile is the demands for one shape in one scope, which are interchangeable.
type pile struct {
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
		at := slices.IndexFunc(p.piles, func(pl *pile) bool { return pl.shape == d.batch.Shape && pl.demands[0].in.equal(d.in) })
		if at < 0 {
			at, p.piles = len(p.piles), append(p.piles, &pile{shape: d.batch.Shape})
			if !s.spend(len(d.in.nodes)) {
				return nil
			}
		}
		pl := p.piles[at]
		pl.demands, pl.size, pl.left = append(pl.demands, d), pl.size+d.count, pl.left+d.count
	}
	if !awaited && !slices.ContainsFunc(p.piles, func(pl *pile) bool { return len(wideTerms(s.cluster, pl.shape))+len(pl.shape.Allocators) > 0 }) {
		p.failedFrom = map[string]int{}
	}
	p.orderNodes(awaited)
	if !s.spend(len(p.nodes) * len(p.piles) / 4) {
		return nil
	}
	p.measureRoom()
	return p
}

// orderNodes lists the nodes that suit any pile: first those for the hardest, each by its score.
// Pods that others will follow take the roomiest nodes.
func (p *packing) orderNodes(awaited bool) {
	listed := map[*model.Node]bool{}
	for _, pl := range p.piles {
		scores := map[*model.Node]score{}
		for _, n := range pl.demands[0].in.nodes {
			if !listed[n] && p.cluster.Slots(pl.shape, n) > 0 {
				listed[n], scores[n] = true, scoreOf(p.cluster, pl.shape, n, p.spread || awaited)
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
	for _, pl := range p.piles {
		pl.slotsFrom = make([]int, len(p.nodes)+1)
		for _, n := range pl.demands[0].in.nodes {
			if i, listed := positions[n]; listed {
				pl.slotsFrom[i] = min(p.cluster.Slots(pl.shape, n), pl.size)
			}
		}
		for _, ask := range pl.shape.Request {
			if p.roomFrom[ask.ID] == nil {
				p.roomFrom[ask.ID] = make([]int64, len(p.nodes)+1)
			}
			room := p.roomFrom[ask.ID]
			for i, n := range p.nodes {
				room[i] = min(room[i]+int64(pl.slotsFrom[i])*ask.Value, max(p.cluster.Room(n).Of(ask.ID), 0))
			}
		}
		addUpBackward(pl.slotsFrom)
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
	if !slices.ContainsFunc(p.piles, func(pl *pile) bool { return pl.left > 0 }) {
		return p.then == nil || p.then()
	}
	if !p.spend(len(p.piles)) || !p.hasRoomFrom(i) {
		return false
	}
	if p.failedFrom == nil {
		return p.onNode(i, p.piles)
	}
	var remainder []byte
	for _, pl := range p.piles {
		remainder = binary.AppendUvarint(remainder, uint64(pl.left))
	}
	if from, failed := p.failedFrom[string(remainder)]; failed && from <= i {
		return false
	}
	if p.onNode(i, p.piles) {
		return true
	}
	p.failedFrom[string(remainder)] = i
	return false
}

func (p *packing) hasRoomFrom(i int) bool {
	var buffer [8]int64
	wanted := model.Vector(buffer[:0])
	for _, pl := range p.piles {
		if pl.left > pl.slotsFrom[i] {
			return false
		}
		wanted = wanted.Plus(pl.shape.Request, pl.left)
	}
	for id, amount := range wanted {
		if amount > 0 && amount > p.roomFrom[model.Resource(id)][i] {
			return false
		}
	}
	return true
}

// onNode tries each number of the first pile's pods on nodes[i], and goes on to the other piles.
func (p *packing) onNode(i int, piles []*pile) bool {
	if len(piles) == 0 {
		return p.fromNode(i + 1)
	}
	pl, most := piles[0], 0
	if pl.slotsFrom[i] > pl.slotsFrom[i+1] {
		most = min(pl.left, p.cluster.Slots(pl.shape, p.nodes[i]))
	}
	least := max(pl.left-pl.slotsFrom[i+1], 0)
	if len(piles) == 1 && p.failedFrom != nil { // nothing is gained by leaving room that the last pile could use
		least = max(least, most)
	}
	for count := most; count >= least && p.spend(1); count-- {
		before := p.checkpoint()
		p.take(pl, p.nodes[i], count)
		if (count == 0 || !p.cluster.LacksAllocation(pl.shape, p.nodes[i])) && p.onNode(i, piles[1:]) {
			return true
		}
		p.restore(before)
		pl.left += count
	}
	return false
}

// take puts a pile's next pods on a node, dealing them out to its demands in order.
func (p *packing) take(pl *pile, n *model.Node, count int) {
	skip := pl.size - pl.left
	pl.left -= count
	for _, d := range pl.demands {
		if part := min(d.count-skip, count); part > 0 {
			p.move(d.batch, n, part)
			count -= part
		}
		skip = max(skip-d.count, 0)
	}
}
