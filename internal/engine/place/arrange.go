package place

import (
	"cmp"
	"slices"

	"berth.dev/berth/internal/model"
)

// Arrange settles which pod gets which of a plan's nodes, so that neighbouring indexes are neighbours at every level of
// the topology. It swaps the nodes of equal leaves, and then reorders the first pods of each batch.
func (p *Placer) Arrange(plan Plan) {
	if !slices.ContainsFunc(plan, func(move Move) bool { return move.Node != plan[0].Node }) {
		return
	}
	positions := p.positions(plan)
	seats := seatsOf(plan, positions)
	if swapLeaves(plan, seats) {
		seats = seatsOf(plan, positions)
	}
	for b, seats := range seats {
		if len(b.Shape.Evens()) > 0 { // they are dealt out in turn, so that they stay even when the last ones go
			continue
		}
		pods := slices.SortedStableFunc(slices.Values(b.Pods[:len(seats)]), byIndex)
		for i, s := range seats {
			b.Pods[s.turn] = pods[i]
		}
	}
}

func byIndex(a, b *model.Pod) int { return a.Index - b.Index }

// A seat is where a plan puts one pod of a batch, which has its turn there.
type seat struct{ position, turn int }

// seatsOf returns each batch's, in order of position.
func seatsOf(plan Plan, positions map[*model.Node]int) map[*model.Batch][]seat {
	seats := map[*model.Batch][]seat{}
	for _, move := range plan {
		for range move.Count {
			seats[move.Batch] = append(seats[move.Batch], seat{positions[move.Node], len(seats[move.Batch])})
		}
	}
	for _, some := range seats {
		slices.SortStableFunc(some, func(a, b seat) int { return a.position - b.position })
	}
	return seats
}

// positions lines up a plan's nodes so that those of each domain are together. Domains keep the order of the plan.
func (p *Placer) positions(plan Plan) map[*model.Node]int {
	var nodes []*model.Node
	positions := map[*model.Node]int{}
	for _, move := range plan {
		positionOf(positions, move.Node, &nodes, move.Node)
	}
	for _, level := range p.levelsOf(plan[0].Batch.Group.Gang) {
		var domains [][]*model.Node
		order := map[*model.Domain]int{}
		for _, n := range nodes {
			at := positionOf(order, level.Locate(n), &domains, nil)
			domains[at] = append(domains[at], n)
		}
		nodes = slices.Concat(domains...)
	}
	for i, n := range nodes {
		positions[n] = i
	}
	return positions
}

// levelsOf returns the levels that look like topology and those that a gang names, from the smallest domains up.
func (p *Placer) levelsOf(g *model.Gang) []*model.Level {
	levels := p.cluster.TopologyLevels()
	for group := range g.Root.All() {
		for _, label := range []string{group.Spec.Required, group.Spec.Preferred} {
			if label != "" && !slices.Contains(levels, p.cluster.Level(label)) {
				levels = append(levels, p.cluster.Level(label))
			}
		}
	}
	slices.SortStableFunc(levels, func(a, b *model.Level) int { return len(b.Domains) - len(a.Domains) })
	return levels
}

// swapLeaves has sibling leaves that could take each other's nodes, such as segments, take them in order of index.
// It reports whether there are any.
func swapLeaves(plan Plan, seats map[*model.Batch][]seat) (hasAny bool) {
	type kind struct {
		parent              *model.Group
		shape               *model.Shape
		pods                int
		required, preferred string
	}
	alike := map[kind][]*model.Batch{}
	for b, some := range seats {
		if g := b.Group; g.Parent != nil && g.Placed == 0 && len(g.Batches) == 1 && b.Pods[0].Index >= 0 {
			k := kind{g.Parent, b.Shape, len(some), g.Spec.Required, g.Spec.Preferred}
			alike[k] = append(alike[k], b)
		}
	}
	heirs := map[*model.Batch]*model.Batch{}
	byName := func(a, b *model.Batch) int { return cmp.Compare(a.Group.Spec.Name, b.Group.Spec.Name) }
	for _, batches := range alike {
		slices.SortFunc(batches, func(a, b *model.Batch) int { return cmp.Or(byIndex(a.Pods[0], b.Pods[0]), byName(a, b)) })
		for i, b := range slices.SortedStableFunc(slices.Values(batches), func(a, b *model.Batch) int { return seats[a][0].position - seats[b][0].position }) {
			heirs[b] = batches[i]
		}
	}
	for i, move := range plan {
		plan[i].Batch = cmp.Or(heirs[move.Batch], move.Batch)
	}
	return len(heirs) > 0
}
