package place

import (
	"slices"

	"berth.dev/berth/internal/model"
)

// provides reports whether placing one shape could open nodes to another that seeks it.
// Shapes that seek the same set and belong to it open none to each other.
func provides(provider, seeker *model.Shape) bool {
	return provider.IsSelectedBy(seeker.Seeks[0]) && (!slices.Equal(provider.Seeks, seeker.Seeks) || !seeker.IsSelectedBy(seeker.Seeks[0]))
}

// WaitingShapes returns the shapes of a gang's placeable pods.
func WaitingShapes(g *model.Gang) []*model.Shape { return shapesIn(g.Root) }

func shapesIn(g *model.Group) (shapes []*model.Shape) {
	positions := map[*model.Shape]int{}
	for group := range g.All() {
		for _, b := range group.Batches {
			positionOf(positions, b.Shape, &shapes, b.Shape)
		}
	}
	return shapes
}

func awaitingShapes(g *model.Group) map[*model.Shape]bool {
	if len(g.Batches) == 1 {
		return nil
	}
	// Of a term's shapes, two that seek different things provide for all that any does.
	shapes, providers, awaiting := shapesIn(g), map[*model.Term][]*model.Shape{}, map[*model.Shape]bool{}
	for _, shape := range shapes {
		for _, t := range shape.SelectedBy {
			if known := providers[t]; len(known) == 0 || (len(known) == 1 && !slices.Equal(known[0].Seeks, shape.Seeks)) {
				providers[t] = append(known, shape)
			}
		}
	}
	for _, seeker := range shapes {
		if len(seeker.Seeks) > 0 && slices.ContainsFunc(providers[seeker.Seeks[0]], func(provider *model.Shape) bool { return provides(provider, seeker) }) {
			awaiting[seeker] = true
		}
	}
	return awaiting
}

// free returns the demands that await no other.
func (s *search) free(demands []demand) []demand {
	return slices.DeleteFunc(slices.Clone(demands), func(d demand) bool { return s.awaiting[d.batch.Shape] })
}

// awaitingInOrder returns the demands that await others, each after those that it awaits unless it has a node without them.
func (s *search) awaitingInOrder(demands []demand) (ordered []demand) {
	providers, left := map[*model.Term][]int{}, map[int]bool{}
	for i := 0; i < len(demands) && len(s.awaiting) > 0; i++ {
		if left[i] = s.awaiting[demands[i].batch.Shape]; left[i] {
			for _, t := range demands[i].batch.Shape.SelectedBy {
				providers[t] = append(providers[t], i)
			}
		}
	}
	var visit func(i int)
	visit = func(i int) {
		if d := demands[i]; left[i] {
			left[i] = false
			awaited := providers[d.batch.Shape.Seeks[0]]
			if s.spend(2) && slices.ContainsFunc(awaited, func(j int) bool { return left[j] }) && s.count(d.batch.Shape, d.in).best == nil {
				delete(providers, d.batch.Shape.Seeks[0])
				for _, j := range awaited {
					visit(j)
				}
			}
			ordered = append(ordered, d)
		}
	}
	for i := range len(left) {
		visit(i)
	}
	return ordered
}

// packInAnyOrder packs the free demands and then those that await them. Failing that, it sends ahead a pod
// that is the first of its set, which may go anywhere only for as long as no sibling in that set is placed.
func (s *search) packInAnyOrder(free, awaiting []demand) bool {
	return s.packBefore(free, awaiting) ||
		s.sendAhead(awaiting, s.cluster.IsFirstOfItsSet, func(rest []demand) bool { return s.packInAnyOrder(free, rest) })
}

// packAwaiting packs each demand after those that it awaits, and pod by pod where they await each other in a circle.
func (s *search) packAwaiting(demands []demand) bool {
	if len(demands) == 0 || !s.spend(len(demands)) {
		return len(demands) == 0
	}
	if next := slices.IndexFunc(demands, func(d demand) bool {
		return !slices.ContainsFunc(demands, func(other demand) bool { return provides(other.batch.Shape, d.batch.Shape) })
	}); next >= 0 {
		return s.packBefore(demands[next:next+1], slices.Delete(slices.Clone(demands), next, next+1))
	}
	return s.sendAhead(demands, func(*model.Shape) bool { return true }, s.packAwaiting)
}

// sendAhead tries one pod of each demand that may go on each of its nodes, and then the demands that are left.
func (s *search) sendAhead(demands []demand, mayGo func(*model.Shape) bool, then func(rest []demand) bool) bool {
	for i, d := range demands {
		if !mayGo(d.batch.Shape) || !s.spend(len(demands)+len(d.in.superset())/4) {
			continue
		}
		rest := slices.Clone(demands)
		if rest[i].count--; rest[i].count == 0 {
			rest = slices.Delete(rest, i, i+1)
		}
		for _, n := range d.in.nodes() {
			if s.cluster.Slots(d.batch.Shape, n) == 0 || !s.spend(1) {
				continue
			}
			restore := s.checkpoint()
			if s.move(d.batch, n, 1); then(rest) {
				return true
			}
			restore()
		}
	}
	return false
}
