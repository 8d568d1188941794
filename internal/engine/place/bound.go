package place

import (
	"cmp"
	"slices"

	"berth.dev/berth/internal/model"
)

// copies counts, from slots alone, how many groups like g could at most form in a scope. It stops at enough.
func (s *search) copies(g *model.Group, in *scope, enough int) (copies int) {
	if home := s.cluster.Home(g); home != nil || g.Spec.Required == "" {
		return s.copiesWithin(g, s.within(in, cmp.Or(home, s.cluster.Whole().Outside)), enough)
	}
	sum := s.summary(g)
	for _, r := range s.rooms(sum.lead, sum.least, in, s.cluster.Level(g.Spec.Required)) {
		if len(sum.bounds) == 1 && len(sum.alike) == 0 && len(sum.lead.Avoids) == 0 {
			copies += r.slots / sum.least * r.domains
			continue
		}
		for _, pt := range r.class.All() {
			if copies += s.copiesWithin(g, s.within(in.of(sum.lead), pt.domain), enough-copies); copies >= enough || !s.spend(1) {
				return enough
			}
		}
	}
	return min(copies, enough)
}

// copiesWithin is copies for a scope that keeps the group's own topology already. Out of steps, it hopes for the best.
func (s *search) copiesWithin(g *model.Group, in *scope, enough int) int {
	sum, copies := s.summary(g), enough
	for _, bound := range sum.bounds {
		if copies = min(copies, s.slots(bound.Shape, in)/bound.Count); copies == 0 || !s.spend(1) {
			return copies
		}
	}
	if g.IsLeaf() && (g.Lacks == g.Waiting || len(sum.batches) == 1) {
		return copies
	}
	parts := 0
	for i := 0; i < len(sum.batches)+len(sum.alike) && parts < copies*g.Lacks; i++ {
		switch {
		case !s.spend(1):
			return copies
		case g.IsLeaf():
			parts += min(s.slots(sum.batches[i].Shape, in), copies*len(sum.batches[i].Pods))
		default:
			parts += s.copies(sum.alike[i][0], in, copies*len(sum.alike[i]))
		}
	}
	return min(copies, parts/g.Lacks)
}

// surelyFits reports whether the counts prove that a group fits a scope that keeps its own topology.
func (s *search) surelyFits(g *model.Group, in *scope) bool {
	leaf, copies := g, 1
	if alike := s.summary(g).alike; len(alike) == 1 {
		leaf, copies = alike[0][0], g.Lacks
	}
	most := s.summary(leaf).most
	if most == nil || len(most.Seeks)+len(most.Allocators) > 0 || s.widestLevel(most) != nil ||
		slices.ContainsFunc(s.allowances, func(a Allowance) bool { return a.takenBy(most, copies*leaf.Lacks) > max(a.Left, 0) }) {
		return false
	}
	if leaf == g || leaf.Spec.Required == "" {
		return s.slotsIn(most, in) >= copies*leaf.Lacks
	}
	for _, r := range s.rooms(most, leaf.Lacks, in, s.cluster.Level(leaf.Spec.Required)) {
		copies -= r.slots / leaf.Lacks * r.domains
	}
	return copies <= 0 && leaf.Placed == 0
}
