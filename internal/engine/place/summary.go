package place

import (
	"cmp"
	"encoding/binary"
	"slices"

	"berth.dev/berth/internal/model"
)

// A load sums up some pods, for choosing a domain.
type load struct {
	// lead stands for the pods that are hardest to place. Least is how many of those must start, and all how many wait.
	lead       *model.Shape
	least, all int
	// seeker is one of the pods, if all have its pod affinity and none needs another placed first.
	seeker *model.Shape
}

// A summary is what can be said of an unformed group's minimum before any choice is made.
type summary struct {
	load
	// floor is the pods that every choice includes, and waiting all that there are. Both have the hardest first.
	floor, waiting []model.PodSet
	// bounds must each have their slots for it to fit. Most is set for a leaf whose pods differ only in amounts, and is the largest.
	bounds []model.PodSet
	most   *model.Shape
	// batches or candidates are what it chooses among, in the order to try.
	batches    []*model.Batch
	candidates []*model.Group
	// alike holds the candidates again, with those that are interchangeable together. Each has the same kind.
	alike [][]*model.Group
	kind  int
	// hasChoice is whether it, or a group below, can leave out a subgroup. Likewise for a topology.
	hasChoice, hasTopology bool
}

func (s *search) summary(g *model.Group) *summary {
	if sum := s.summaries[g]; sum != nil {
		return sum
	}
	sum := &summary{hasTopology: hasTopology(g)}
	s.summaries[g] = sum
	if g.IsLeaf() {
		sum.addBatches(g)
	} else {
		s.addChildren(sum, g)
	}
	s.spend(10 * (len(sum.waiting) + len(g.Children)))
	hardestFirst := func(a, b model.PodSet) int { return a.Shape.Compare(b.Shape) }
	slices.SortStableFunc(sum.floor, hardestFirst)
	slices.SortStableFunc(sum.waiting, hardestFirst)
	if g.IsLeaf() || len(sum.floor) == 0 {
		s.addBounds(sum, sum.waiting, podsIn(sum.waiting)-g.Lacks)
	} else {
		s.addBounds(sum, sum.floor, 0)
	}
	if first := sum.waiting[0].Shape; !slices.ContainsFunc(sum.waiting, func(set model.PodSet) bool {
		return !slices.Equal(set.Shape.Seeks, first.Seeks) || s.awaiting[set.Shape]
	}) {
		sum.seeker = first
	}
	return sum
}

func hasTopology(g *model.Group) bool { return g.Spec.Required != "" || g.Spec.Preferred != "" }

func (sum *summary) addBatches(g *model.Group) {
	sum.batches = g.Batches
	if len(g.Batches) > 1 && g.Lacks == g.Waiting {
		sum.batches = slices.SortedStableFunc(slices.Values(g.Batches), func(a, b *model.Batch) int { return a.Shape.Compare(b.Shape) })
	}
	sum.most = g.Batches[0].Shape
	for i, b := range sum.batches {
		sum.waiting = append(sum.waiting, model.PodSet{Shape: b.Shape, Count: len(b.Pods)})
		if certain := g.Lacks - (g.Waiting - len(b.Pods)); certain > 0 {
			sum.floor = append(sum.floor, model.PodSet{Shape: b.Shape, Count: certain})
		}
		if other := g.Batches[i].Shape; sum.most == nil || !sum.most.HasRulesOf(other) {
			sum.most = nil
		} else if i > 0 {
			sum.most = sum.most.Most(other)
		}
	}
}

func (s *search) addChildren(sum *summary, g *model.Group) {
	sum.candidates = g.Candidates()
	sum.hasChoice = len(sum.candidates) > g.Lacks
	slices.SortStableFunc(sum.candidates, func(a, b *model.Group) int {
		if sum.hasChoice { // by priority, but finish what has begun
			return min(b.Placed, 1) - min(a.Placed, 1)
		}
		x, y := s.summary(a), s.summary(b)
		return cmp.Or(x.lead.Compare(y.lead), y.least-x.least)
	})
	floors, positions, kinds := map[*model.Shape][]int{}, map[*model.Shape]int{}, map[string]int{}
	for _, child := range sum.candidates {
		below := s.summary(child)
		sum.hasChoice, sum.hasTopology = sum.hasChoice || below.hasChoice, sum.hasTopology || below.hasTopology
		for _, set := range below.floor {
			floors[set.Shape] = append(floors[set.Shape], set.Count)
		}
		for _, set := range below.waiting {
			sum.waiting[positionOf(positions, set.Shape, &sum.waiting, model.PodSet{Shape: set.Shape})].Count += set.Count
		}
		if s.key = s.key[:0]; len(sum.candidates) > 1 {
			s.key = AppendSignature(s.key, child)
		}
		below.kind = positionOf(kinds, string(s.key), &sum.alike, nil)
		sum.alike[below.kind] = append(sum.alike[below.kind], child)
	}
	// Of each shape, the floor has what is left when the candidates that need most of it are left out.
	for _, set := range sum.waiting {
		counts, certain := floors[set.Shape], 0
		slices.Sort(counts)
		for _, count := range counts[:max(len(counts)-(len(sum.candidates)-g.Lacks), 0)] {
			certain += count
		}
		if certain > 0 {
			sum.floor = append(sum.floor, model.PodSet{Shape: set.Shape, Count: certain})
		}
	}
}

// addBounds counts pods that differ as the least of their shapes: the hardest that are nearly alike, then those with
// the next hardest, and so on. Of all those pods, some spare ones may be left out.
func (s *search) addBounds(sum *summary, sets []model.PodSet, spare int) {
	var bound model.PodSet
	var first *model.Shape // of those that are nearly alike
	for i, set := range sets {
		if shape := s.hopeful(set.Shape); i == 0 || (len(sum.bounds) > 0 && bound.Shape.Accelerators > 0 && shape.Accelerators == 0) {
			bound = model.PodSet{Shape: shape, Count: set.Count - spare}
		} else {
			bound = model.PodSet{Shape: bound.Shape.Least(shape), Count: bound.Count + set.Count}
		}
		if first = cmp.Or(first, set.Shape); i+1 < len(sets) && s.isNearly(sets[i+1].Shape, first) {
			continue
		}
		if first = nil; bound.Count > 0 {
			sum.bounds = append(sum.bounds, bound)
		}
	}
	sum.lead, sum.least = sum.bounds[0].Shape, sum.bounds[0].Count
	sum.all = podsIn(slices.DeleteFunc(slices.Clone(sum.waiting), func(set model.PodSet) bool { return set.Shape.Compare(sum.lead) > 0 }))
	if len(sum.waiting) > 1 {
		sum.bounds = append(sum.bounds, sum.floor...)
	}
}

func (s *search) isNearly(smaller, larger *model.Shape) bool {
	lead := s.cluster.Lead(larger)
	return smaller.Request.Of(lead.ID) >= lead.Value-lead.Value/8 && smaller.HasRulesOf(larger)
}

func podsIn(sets []model.PodSet) (pods int) {
	for _, set := range sets {
		pods += set.Count
	}
	return pods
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

// AppendSignature spells out what a group has yet to place. Groups with equal signatures fit or fail alike.
func AppendSignature(key []byte, g *model.Group) []byte {
	text := func(s string) { key = append(binary.AppendUvarint(key, uint64(len(s))), s...) }
	key = binary.AppendUvarint(key, uint64(g.Lacks))
	text(g.Spec.Required)
	if g.Placed > 0 && g.Spec.Required != "" { // it is tied to a domain of its own
		text(g.Gang.Key.Kind + "/" + g.Gang.Key.String() + "/" + g.Spec.Name)
	}
	text("")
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
