package place

import (
	"iter"
	"slices"

	"berth.dev/berth/internal/model"
)

// A scope is the nodes that a part of a gang may use.
type scope struct {
	nodes []*model.Node
	// domain is set if the nodes are exactly one domain's, and everywhere if they are all there are.
	domain     *model.Domain
	everywhere bool
}

func scopeOf(d *model.Domain) scope { return scope{nodes: d.Nodes, domain: d} }

func (s *search) everywhere() scope { return scope{nodes: s.cluster.Nodes(), everywhere: true} }

func (in scope) equal(other scope) bool {
	return len(in.nodes) == len(other.nodes) && (len(in.nodes) == 0 || &in.nodes[0] == &other.nodes[0])
}

// tallyFor returns the tally that covers a scope, or nil if its nodes are to be looked at one by one.
func (s *search) tallyFor(shape *model.Shape, in scope) *tally {
	const few = 4
	switch {
	case in.everywhere:
		return s.tallies.current(shape, s.cluster.Racks(), s.spread)
	case in.domain != nil && len(in.nodes) > few:
		return s.tallies.current(shape, in.domain.Level, s.spread)
	default:
		return nil
	}
}

// slots returns at least the number of pods of a shape that the scope can take.
func (s *search) slots(shape *model.Shape, in scope) (slots int) {
	if s.opensUp(shape) {
		return s.slotsGivenPeers(shape, in)
	}
	switch t := s.tallyFor(shape, in); {
	case t == nil:
		for _, n := range in.nodes {
			slots += s.cluster.Slots(shape, n)
		}
	case in.everywhere:
		slots = t.total
	default:
		slots = int(t.domains[in.domain.Index])
	}
	for _, term := range shape.Avoids {
		if level := s.cluster.Level(term.Level); shape.IsSelectedBy(term) && !level.IsPerNode() {
			slots = min(slots, s.slotsOnePerDomain(shape, in, level))
		}
	}
	return slots
}

// opensUp reports whether placing the gang's other pods may give a shape slots that it does not have yet.
func (s *search) opensUp(shape *model.Shape) bool {
	return len(shape.Spreads) > 0 || s.awaitsSibling(shape)
}

// slotsGivenPeers counts room alone, since the pods that would open the nodes may not be placed yet.
func (s *search) slotsGivenPeers(shape *model.Shape, in scope) (slots int) {
	for _, n := range in.nodes {
		if s.cluster.Admits(shape, n) {
			slots += shape.Request.FitsIn(s.cluster.Room(n))
		}
	}
	return slots
}

func (s *search) slotsOnePerDomain(shape *model.Shape, in scope, level *model.Level) (slots int) {
	open := map[*model.Domain]struct{}{}
	for _, n := range in.nodes {
		if d, _ := level.Locate(n); d == level.Outside {
			slots += s.cluster.Slots(shape, n)
		} else if s.cluster.Slots(shape, n) > 0 {
			open[d] = struct{}{}
		}
	}
	return slots + len(open)
}

// best returns the scope's best node for one more pod of a shape, or nil if none has a slot.
func (s *search) best(shape *model.Shape, in scope) (best *model.Node) {
	if t := s.tallyFor(shape, in); t != nil {
		return t.best(in.domain)
	}
	var least score
	for _, n := range in.nodes {
		if s.cluster.Slots(shape, n) > 0 {
			if score := scoreOf(s.cluster, shape, n, s.spread); best == nil || score < least {
				best, least = n, score
			}
		}
	}
	return best
}

// split yields the parts of a scope that lie in each domain of a level, in the domains' order.
func (in scope) split(level *model.Level) iter.Seq2[*model.Domain, scope] {
	return func(yield func(*model.Domain, scope) bool) {
		if in.everywhere {
			for _, d := range level.Domains {
				if !yield(d, scopeOf(d)) {
					return
				}
			}
			return
		}
		var domains []*model.Domain
		parts := map[*model.Domain][]*model.Node{}
		for _, n := range in.nodes {
			if d, _ := level.Locate(n); d != level.Outside {
				if parts[d] == nil {
					domains = append(domains, d)
				}
				parts[d] = append(parts[d], n)
			}
		}
		slices.SortFunc(domains, func(a, b *model.Domain) int { return a.Index - b.Index })
		for _, d := range domains {
			if !yield(d, partOf(d, parts[d])) {
				return
			}
		}
	}
}

// within returns the part of a scope that lies in a domain.
func (in scope) within(d *model.Domain) scope {
	if in.everywhere {
		return scopeOf(d)
	}
	return partOf(d, slices.DeleteFunc(slices.Clone(in.nodes), func(n *model.Node) bool {
		at, _ := d.Level.Locate(n)
		return at != d
	}))
}

func partOf(d *model.Domain, nodes []*model.Node) scope {
	if len(nodes) == len(d.Nodes) {
		return scopeOf(d)
	}
	return scope{nodes: nodes}
}
