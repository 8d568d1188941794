package place

import "berth.dev/berth/internal/model"

// copies counts, from slots alone, how many groups like g could at most form in a scope. It stops at enough.
func (s *search) copies(g *model.Group, in scope, enough int) (copies int) {
	if g.Spec.Required == "" {
		return s.copiesWithin(g, in, enough)
	}
	if home := s.home(g); home != nil {
		return s.copiesWithin(g, in.within(home), enough)
	}
	for _, part := range in.split(s.cluster.Level(g.Spec.Required)) {
		if copies += s.copiesWithin(g, part, enough-copies); copies >= enough {
			break
		}
	}
	return copies
}

// copiesWithin is copies for a scope that keeps the group's own topology already.
func (s *search) copiesWithin(g *model.Group, in scope, enough int) int {
	o, copies := s.outline(g), enough
	for _, l := range o.floor {
		if copies = min(copies, s.slots(l.Shape, in)/l.Count); copies == 0 {
			return 0
		}
	}
	if g.IsLeaf() && g.Lacks == g.Waiting {
		return copies
	}
	parts := 0
	for _, b := range o.batches {
		parts += min(s.slots(b.Shape, in), copies*len(b.Pods))
	}
	for _, twins := range o.twins {
		parts += s.copies(twins[0], in, copies*len(twins))
	}
	return min(copies, parts/g.Lacks)
}
