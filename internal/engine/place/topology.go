package place

import (
	"cmp"
	"slices"

	"berth.dev/berth/internal/model"
)

// productLabel is the one by which NVIDIA's feature discovery names a node's GPUs.
const productLabel = "nvidia.com/gpu.product"

// eachRootScope is eachScope for the gang. Mixed GPUs run at the pace of the slowest, so it keeps to one product if it can.
func (s *search) eachRootScope(l load, yield func(*scope) bool) {
	g, all := s.group.Gang, s.everywhere()
	l.all += g.Spec.Spares
	if !s.lax && s.choosesProduct(l) {
		level := s.cluster.Level(productLabel)
		inProduct := func(in *scope) bool {
			return s.eachScope(g.Root, l, s.intern(scope{outer: all, domain: in.domain, isForAccelerators: true}), yield)
		}
		at := slices.IndexFunc(g.Pods, func(p *model.Pod) bool { return p.IsRunning() && p.Shape.Accelerators > 0 })
		if (at >= 0 && !inProduct(s.within(all, level.Locate(g.Pods[at].Node)))) || !s.narrow(l, all, []*model.Level{level}, inProduct) {
			return
		}
	}
	if !s.lax && !s.spread && !g.Root.IsFormed() { // a replacement goes near its peers
		for _, rack := range s.cluster.PeersRacks(g.Root) {
			if !s.eachScope(g.Root, l, s.within(all, rack), yield) {
				return
			}
		}
	}
	s.eachScope(g.Root, l, all, yield)
}

func (s *search) choosesProduct(l load) bool {
	g := s.group.Gang
	return l.lead.Accelerators > 0 && len(g.Pods) > 1 && !g.IsLoose() && len(s.cluster.Level(productLabel).Domains) > 1
}

// eachScope yields where, within a scope, a group may put a load, best first. It reports whether it got to the end.
// A preferred level gives its single domains, and then unions of few.
func (s *search) eachScope(g *model.Group, l load, in *scope, yield func(*scope) bool) bool {
	if g.Spec.Preferred == "" || s.lax {
		return s.eachAllowed(g, l, in, yield)
	}
	level, homes := s.cluster.Level(g.Spec.Preferred), s.cluster.PreferredHomes(g)
	return s.eachAllowed(g, l, in, func(outer *scope) bool {
		return !slices.ContainsFunc(homes, func(home *model.Domain) bool { return !yield(s.within(outer, home)) }) &&
			s.narrow(l, outer, []*model.Level{level}, yield)
	}) && s.eachAllowed(g, l, in, func(outer *scope) bool {
		few := s.fewest(l, outer, level)
		return few == nil || yield(few)
	}) && s.eachAllowed(g, l, in, yield)
}

// eachAllowed yields the scopes that keep the group's required topology and the load's own affinity.
func (s *search) eachAllowed(g *model.Group, l load, in *scope, yield func(*scope) bool) bool {
	var levels []*model.Level
	if home := s.cluster.Home(g); home != nil {
		in = s.within(in.of(l.lead), home)
	} else if g.Spec.Required != "" {
		if former := s.cluster.FormerHome(g); former != nil { // a new revision stays where room will free, or else goes where all of it fits
			if l.all += g.Placed; !yield(s.within(in.of(l.lead), former)) {
				return false
			}
		}
		levels = append(levels, s.cluster.Level(g.Spec.Required))
	}
	// Pods that seek one another end up in the domain of the first, so it pays to choose that domain for them all.
	if l.seeker != nil && s.cluster.IsFirstOfItsSet(l.seeker) {
		for _, term := range l.seeker.Seeks {
			levels = append(levels, s.cluster.Level(term.Level))
		}
	}
	return s.narrow(l, in, levels, yield)
}

// narrow yields the domains of the first level that may hold a load, by rank, and within each those of the next.
// The first nearly always serves, so the others are not sorted until it has failed.
func (s *search) narrow(l load, in *scope, levels []*model.Level, yield func(*scope) bool) bool {
	if len(levels) == 0 {
		return yield(in)
	}
	in = in.of(l.lead)
	try := func(d *model.Domain) bool { return s.narrow(l, s.within(in, d), levels[1:], yield) }
	byRank := func(a, b *room) int { return cmp.Or(s.rank(l, a)-s.rank(l, b), byName(a.first, b.first)) }
	rooms := s.rooms(l.lead, l.least, in, levels[0])
	if len(rooms) == 0 {
		return true
	}
	first := slices.MinFunc(rooms, byRank).first.domain
	return try(first) && !slices.ContainsFunc(s.oneByOne(s.rooms(l.lead, l.least, in, levels[0]), byRank), func(r *room) (stop bool) {
		return r.first.domain != first && !try(r.first.domain)
	})
}

// oneByOne gives each domain of some rooms a room of its own, and sorts those.
func (s *search) oneByOne(rooms []*room, compare func(a, b *room) int) (each []*room) {
	for _, r := range rooms {
		for _, pt := range r.class.All() {
			each = append(each, &room{count: r.count, first: pt})
		}
	}
	s.spend(3 * len(each))
	slices.SortFunc(each, compare)
	return each
}

// rank puts first the tightest rooms that hold all of a load, surplus too, and then the roomiest of the others.
func (s *search) rank(l load, r *room) int {
	const plenty = 1 << 32 // more slots than any room has
	rank := r.slots
	if r.slots < l.all || s.lax {
		rank = 4*plenty - r.slots
	}
	if r.score.fit&misfit != 0 {
		rank += 2 * plenty
	}
	dislike := r.score.dislike()
	if l.lead.IsWary() && r.slots-s.avoidedSlots(l.lead, r.first.domain) < l.least {
		dislike++
	}
	return rank + 8*plenty*dislike
}

// avoidedSlots counts a shape's slots on those of a domain's nodes that have just been repaired.
func (s *search) avoidedSlots(shape *model.Shape, d *model.Domain) (slots int) {
	for _, n := range d.Repaired() {
		slots += s.cluster.Slots(shape, n)
	}
	return slots
}

// fewest joins as few domains as hold a load between them. It is nil if one would do, or it takes them all.
func (s *search) fewest(l load, in *scope, level *model.Level) *scope {
	rooms := s.oneByOne(s.rooms(l.lead, 1, in, level), func(a, b *room) int { return cmp.Or(b.slots-a.slots, byName(a.first, b.first)) })
	union, joined, left := &model.Domain{Level: level}, map[*model.Domain]bool{}, l.least
	for i := 0; i < len(rooms) && left > 0; i++ {
		r := rooms[i]
		for j := i; j < len(rooms) && rooms[j].slots >= left; j++ { // the last to join is the tightest that will do
			if rooms[j].slots < r.slots {
				r = rooms[j]
			}
		}
		union.Nodes, joined[r.first.domain], left = append(union.Nodes, r.first.domain.Nodes...), true, left-r.slots
	}
	if s.spend(len(union.Nodes)); len(joined) < 2 || len(joined) == len(rooms) {
		return nil
	}
	slices.SortFunc(union.Nodes, (*model.Node).CompareName)
	return &scope{outer: in.of(l.lead), domain: union, joined: &joined}
}
