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
	for group := range g.Root.All() {
		for _, b := range group.Batches {
			if !slices.Contains(shapes, b.Shape) {
				shapes = append(shapes, b.Shape)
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
		next := slices.IndexFunc(left, func(d demand) bool {
			return !slices.ContainsFunc(left, func(other demand) bool { return provides(other.batch.Shape, d.batch.Shape) })
		})
		if next < 0 {
			next = max(slices.IndexFunc(left, func(d demand) bool { return s.best(d.batch.Shape, d.in) != nil }), 0)
		}
		ordered = append(ordered, left[next])
		left = slices.Delete(left, next, next+1)
	}
	return ordered
}
