package place

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"berth.dev/berth/internal/model"
)

// scopes yields where, within a scope, a group may put a load, best first.
func (s *search) scopes(g *model.Group, l load, in scope) iter.Seq[scope] {
	return func(yield func(scope) bool) {
		allowed := s.allowedScopes(g, l, in)
		if g.Spec.Preferred == "" || s.lax || s.preferredScopes(g, l, allowed, yield) {
			allowed(yield)
		}
	}
}

// preferredScopes yields single domains of the group's preferred level, and then unions of few.
func (s *search) preferredScopes(g *model.Group, l load, allowed iter.Seq[scope], yield func(scope) bool) bool {
	level := s.cluster.Level(g.Spec.Preferred)
	homes := s.homes(g, level)
	for outer := range allowed {
		for _, home := range homes {
			if !yield(outer.within(home)) {
				return false
			}
		}
		if !s.narrow(l, outer, []*model.Level{level}, yield) {
			return false
		}
	}
	for outer := range allowed {
		if few := s.fewest(l, outer, level); len(few.nodes) > 0 && !yield(few) {
			return false
		}
	}
	return true
}

// allowedScopes yields the scopes that keep the group's required topology and the load's own affinity.
func (s *search) allowedScopes(g *model.Group, l load, in scope) iter.Seq[scope] {
	var levels []*model.Level
	if g.Spec.Required != "" {
		if home := s.home(g); home != nil {
			in = in.within(home)
		} else {
			levels = append(levels, s.cluster.Level(g.Spec.Required))
		}
	}
	// Pods that seek one another end up in the domain of the first, so it pays to choose that domain for them all.
	if l.clings && s.cluster.IsFirstOfItsSet(l.lead) {
		for _, term := range l.lead.Seeks {
			levels = append(levels, s.cluster.Level(term.Level))
		}
	}
	return func(yield func(scope) bool) { s.narrow(l, in, levels, yield) }
}

func (s *search) narrow(l load, in scope, levels []*model.Level, yield func(scope) bool) bool {
	if len(levels) == 0 {
		return yield(in)
	}
	for inner := range s.tightest(l, in, levels[0]) {
		if !s.narrow(l, inner, levels[1:], yield) {
			return false
		}
	}
	return true
}

// home returns the domain that a group's running pods have fixed for its required topology, or nil.
func (s *search) home(g *model.Group) *model.Domain {
	if homes := s.homes(g, s.cluster.Level(g.Spec.Required)); len(homes) > 0 {
		return homes[0]
	}
	return nil
}

// homes returns the domains where a group has pods, the one with most first.
func (s *search) homes(g *model.Group, level *model.Level) []*model.Domain {
	if g.Placed == 0 {
		return nil
	}
	pods := map[*model.Domain]int{}
	for _, p := range g.Gang.Pods {
		if p.Node != nil && p.Node.Spec != nil && p.IsLive() && g.Contains(p.Group) {
			if d, _ := level.Locate(p.Node); d != level.Outside {
				pods[d]++
			}
		}
	}
	return slices.SortedFunc(maps.Keys(pods), func(a, b *model.Domain) int { return cmp.Or(pods[b]-pods[a], a.Index-b.Index) })
}

// A room is the part of a scope that lies in one domain, measured for a load's lead shape.
type room struct {
	scope
	slots int
	// best is the score of its best node.
	best score
}

func (s *search) rooms(shape *model.Shape, least int, in scope, level *model.Level) iter.Seq[room] {
	return func(yield func(room) bool) {
		if in.everywhere && !s.opensUp(shape) {
			t := s.tallies.current(shape, level, s.spread)
			for i, d := range level.Domains {
				if slots := int(t.domains[i]); slots >= least &&
					!yield(room{scopeOf(d), slots, score(t.ladderOf(d).least() >> indexBits)}) {
					return
				}
			}
			return
		}
		for _, part := range in.split(level) {
			if slots := s.slots(shape, part); slots >= least {
				r := room{part, slots, absent >> indexBits}
				if best := s.best(shape, part); best != nil {
					r.best = scoreOf(s.cluster, shape, best, s.spread)
				}
				if !yield(r) {
					return
				}
			}
		}
	}
}

// rank puts first the tightest rooms that hold all of a load, surplus too, and then the roomiest of the others.
func (s *search) rank(l load, r room) int {
	const plenty = 1 << 30 // more slots than any room has
	rank := r.slots
	if r.slots < l.all || s.lax {
		rank = 4*plenty - r.slots
	}
	if r.best&misfit != 0 {
		rank += 2 * plenty
	}
	return rank + 8*plenty*r.best.dislike()
}

// tightest yields the domains of a level that may hold a load, by rank. The first nearly always serves, so
// the others are not sorted until it has failed.
func (s *search) tightest(l load, in scope, level *model.Level) iter.Seq[scope] {
	return func(yield func(scope) bool) {
		rooms := s.rooms(l.lead, l.least, in, level)
		var first room
		least := -1
		for r := range rooms {
			if rank := s.rank(l, r); least < 0 || rank < least {
				first, least = r, rank
			}
		}
		if least < 0 || !yield(first.scope) {
			return
		}
		for _, r := range slices.SortedStableFunc(rooms, func(a, b room) int { return s.rank(l, a) - s.rank(l, b) })[1:] {
			if !yield(r.scope) {
				return
			}
		}
	}
}

// fewest joins as few domains as hold a load between them. It is empty if one would do, or all would not.
func (s *search) fewest(l load, in scope, level *model.Level) (joined scope) {
	rooms := slices.SortedStableFunc(s.rooms(l.lead, 1, in, level), func(a, b room) int { return b.slots - a.slots })
	left := max(l.least, 1)
	for i, r := range rooms {
		if r.slots < left {
			joined.nodes, left = append(joined.nodes, r.nodes...), left-r.slots
			continue
		}
		if i == 0 {
			break
		}
		for _, other := range rooms[i:] {
			if other.slots >= left && other.slots < r.slots {
				r = other
			}
		}
		return scope{nodes: append(joined.nodes, r.nodes...)}
	}
	return scope{}
}

// Domains returns the parts of some nodes that keep a group's required topology. Nil stands for all nodes.
func (p *Placer) Domains(g *model.Group, nodes []*model.Node) (parts [][]*model.Node) {
	s, in := &p.search, scope{nodes: nodes}
	if nodes == nil {
		in = s.everywhere()
	}
	for _, part := range s.enter(site{in: in}, g).parts() {
		if len(part.nodes) > 0 {
			parts = append(parts, part.nodes)
		}
	}
	return parts
}
