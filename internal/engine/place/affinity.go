package place

import (
	"slices"

	"berth.dev/berth/internal/model"
)

// provides reports whether placing one shape could open nodes to another that seeks it.
// Shapes that seek the same set and belong to it open none to each other.
func provides(provider, seeker *model.Shape) bool {
	return len(seeker.Seeks) > 0 && provider.IsSelectedBy(seeker.Seeks[0]) &&
		(!slices.Equal(provider.Seeks, seeker.Seeks) || !seeker.IsSelectedBy(seeker.Seeks[0]))
}

// WaitingShapes returns the shapes of a gang's placeable pods.
func WaitingShapes(g *model.Gang) (shapes []*model.Shape) {
	var listed map[*model.Shape]bool // a leaf has each once
	if !g.Root.IsLeaf() {
		listed = map[*model.Shape]bool{}
	}
	for group := range g.Root.All() {
		for _, b := range group.Batches {
			if listed[b.Shape] {
				continue
			}
			if shapes = append(shapes, b.Shape); listed != nil {
				listed[b.Shape] = true
			}
		}
	}
	return shapes
}

func awaitingShapes(g *model.Gang) []*model.Shape {
	if g.Root.IsLeaf() && len(g.Root.Batches) < 2 {
		return nil
	}
	shapes := WaitingShapes(g)
	return slices.DeleteFunc(slices.Clone(shapes), func(seeker *model.Shape) bool {
		return len(seeker.Seeks) == 0 || !slices.ContainsFunc(shapes, func(provider *model.Shape) bool { return provides(provider, seeker) })
	})
}

func (s *search) awaitsSibling(shape *model.Shape) bool { return slices.Contains(s.awaiting, shape) }

// awaitingInOrder returns the demands that await others, each after those that it awaits.
// Where they await each other in a circle, one that needs no peer to begin with goes first.
func (s *search) awaitingInOrder(demands []demand) (ordered []demand) {
	if len(s.awaiting) == 0 {
		return nil
	}
	left := slices.DeleteFunc(slices.Clone(demands), func(d demand) bool { return !s.awaitsSibling(d.batch.Shape) })
	for len(left) > 0 {
		next := firstReady(left)
		if next < 0 {
			next = max(slices.IndexFunc(left, func(d demand) bool { return s.best(d.batch.Shape, d.in) != nil }), 0)
		}
		ordered = append(ordered, left[next])
		left = slices.Delete(left, next, next+1)
	}
	return ordered
}

// firstReady returns the index of a demand that awaits none of the others, or -1.
func firstReady(demands []demand) int {
	return slices.IndexFunc(demands, func(d demand) bool {
		return !slices.ContainsFunc(demands, func(other demand) bool { return provides(other.batch.Shape, d.batch.Shape) })
	})
}

// packInAnyOrder packs the free demands and then those that await them. Failing that, it sends ahead a pod
// that is the first of its set, which may go anywhere only for as long as no sibling in that set is placed.
func (s *search) packInAnyOrder(free, awaiting []demand) bool {
	return s.packBefore(free, awaiting) ||
		s.sendAhead(awaiting, s.cluster.IsFirstOfItsSet, func(rest []demand) bool { return s.packInAnyOrder(free, rest) })
}

// packAwaiting packs each demand after those that it awaits, and pod by pod where they await each other in a circle.
func (s *search) packAwaiting(demands []demand) bool {
	if len(demands) == 0 {
		return true
	}
	if next := firstReady(demands); next >= 0 {
		return s.packBefore(demands[next:next+1], slices.Delete(slices.Clone(demands), next, next+1))
	}
	return s.sendAhead(demands, func(*model.Shape) bool { return true }, s.packAwaiting)
}

// sendAhead tries one pod of each demand that may go on each of its nodes, and then the demands that are left.
func (s *search) sendAhead(demands []demand, mayGo func(*model.Shape) bool, then func(rest []demand) bool) bool {
	for i, d := range demands {
		if !mayGo(d.batch.Shape) || !s.spend(len(demands)+len(d.in.nodes)) {
			continue
		}
		rest := slices.Clone(demands)
		if rest[i].count--; rest[i].count == 0 {
			rest = slices.Delete(rest, i, i+1)
		}
		for _, n := range d.in.nodes {
			if s.cluster.Slots(d.batch.Shape, n) == 0 || !s.spend(1) {
				continue
			}
			before := s.checkpoint()
			if s.move(d.batch, n, 1); then(rest) {
				return true
			}
			s.restore(before)
		}
	}
	return false
}
