package place

import (
	"cmp"
	"encoding/binary"
	"slices"

	"berth.dev/berth/internal/model"
)

// A load sums up some pods, for choosing a domain.
type load struct {
	// lead is the shape that is hardest to place.
	lead *model.Shape
	// least is how many of those must start, and all how many wait.
	least, all int
	// clings is whether all of the pods have the lead's pod affinity, and none needs another placed first.
	clings bool
}

// An outline is what can be said of an unformed group's minimum before any choice is made.
type outline struct {
	load
	// floor is the pods that every choice includes, and waiting all that there are. Both have the hardest first.
	floor, waiting []model.PodSet
	// batches or candidates are what it chooses among, in the order to try.
	batches    []*model.Batch
	candidates []*model.Group
	// twins holds the candidates again, with those that are interchangeable together.
	twins [][]*model.Group
	// signature is set on a candidate.
	signature string
	// hasChoice is whether it, or a group below, can leave out a subgroup.
	hasChoice bool
}

func (s *search) outline(g *model.Group) *outline {
	o := s.outlines[g]
	if o != nil {
		return o
	}
	o = &outline{}
	s.outlines[g] = o
	if g.IsLeaf() {
		o.sumUpLeaf(g)
	} else {
		s.sumUpChildren(g, o)
	}
	hardestFirst := func(a, b model.PodSet) int { return a.Shape.Compare(b.Shape) }
	slices.SortStableFunc(o.floor, hardestFirst)
	slices.SortStableFunc(o.waiting, hardestFirst)
	o.lead = o.waiting[0].Shape
	if len(o.floor) > 0 {
		o.lead, o.least = o.floor[0].Shape, o.floor[0].Count
	}
	o.all = countOf(o.waiting, o.lead)
	o.clings = !slices.ContainsFunc(o.waiting, func(l model.PodSet) bool {
		return !slices.Equal(l.Shape.Seeks, o.lead.Seeks) || s.awaitsSibling(l.Shape)
	})
	return o
}

func (o *outline) sumUpLeaf(g *model.Group) {
	o.batches = g.Batches
	if len(g.Batches) > 1 && g.Lacks == g.Waiting {
		o.batches = slices.SortedStableFunc(slices.Values(g.Batches), func(a, b *model.Batch) int { return a.Shape.Compare(b.Shape) })
	}
	for _, b := range o.batches {
		o.waiting = append(o.waiting, model.PodSet{Shape: b.Shape, Count: len(b.Pods)})
		if certain := g.Lacks - (g.Waiting - len(b.Pods)); certain > 0 {
			o.floor = append(o.floor, model.PodSet{Shape: b.Shape, Count: certain})
		}
	}
}

func (s *search) sumUpChildren(g *model.Group, o *outline) {
	o.candidates = g.Candidates()
	o.hasChoice = len(o.candidates) > g.Lacks
	slices.SortStableFunc(o.candidates, func(a, b *model.Group) int {
		if o.hasChoice { // by priority, but finish what has begun
			return min(b.Placed, 1) - min(a.Placed, 1)
		}
		x, y := s.outline(a), s.outline(b)
		return cmp.Or(x.lead.Compare(y.lead), y.least-x.least)
	})
	floors, positions, twinsAt := map[*model.Shape][]int{}, map[*model.Shape]int{}, map[string]int{}
	for _, child := range o.candidates {
		below := s.outline(child)
		o.hasChoice = o.hasChoice || below.hasChoice
		for _, l := range below.floor {
			floors[l.Shape] = append(floors[l.Shape], l.Count)
		}
		for _, l := range below.waiting {
			o.waiting[positionOf(positions, l.Shape, &o.waiting, model.PodSet{Shape: l.Shape})].Count += l.Count
		}
		below.signature = string(AppendSignature(nil, child))
		at := positionOf(twinsAt, below.signature, &o.twins, nil)
		o.twins[at] = append(o.twins[at], child)
	}
	// Of each shape, the floor has what is left when the candidates that need most of it are left out.
	for _, l := range o.waiting {
		counts := floors[l.Shape]
		slices.Sort(counts)
		if kept := len(counts) - (len(o.candidates) - g.Lacks); kept > 0 {
			o.floor = append(o.floor, model.PodSet{Shape: l.Shape, Count: sum(counts[:kept])})
		}
	}
}

// positionOf returns the position of key's entry in list, first appending blank if it has none.
func positionOf[K comparable, S ~[]E, E any](positions map[K]int, key K, list *S, blank E) int {
	at, has := positions[key]
	if !has {
		at, *list = len(*list), append(*list, blank)
		positions[key] = at
	}
	return at
}

func sum(counts []int) (total int) {
	for _, count := range counts {
		total += count
	}
	return total
}

func countOf(podSets []model.PodSet, shape *model.Shape) int {
	return podSets[slices.IndexFunc(podSets, func(l model.PodSet) bool { return l.Shape == shape })].Count
}

// AppendSignature spells out what a group has yet to place. Groups with equal signatures fit or fail alike.
func AppendSignature(key []byte, g *model.Group) []byte {
	text := func(s string) { key = append(binary.AppendUvarint(key, uint64(len(s))), s...) }
	key = binary.AppendUvarint(key, uint64(g.Lacks))
	text(g.Spec.Required)
	if g.Placed > 0 && g.Spec.Required != "" { // it is tied to a domain of its own
		text(g.Gang.Key.Kind + "/" + g.Gang.Key.String() + "/" + g.Spec.Name)
	} else {
		text("")
	}
	key = binary.AppendUvarint(key, uint64(len(g.Batches)))
	for _, b := range g.Batches {
		key = binary.AppendUvarint(binary.AppendUvarint(key, b.Shape.ID), uint64(min(len(b.Pods), g.Lacks)))
	}
	key = binary.AppendUvarint(key, uint64(len(g.Children)))
	for _, child := range g.Children {
		key = AppendSignature(key, child)
	}
	return key
}
