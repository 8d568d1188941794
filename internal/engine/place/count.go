package place

import (
	"cmp"
	"slices"

	"berth.dev/berth/internal/heap"
	"berth.dev/berth/internal/model"
)

// fewNodes is how many nodes of one rack are quicker to look at than to index.
const fewNodes = 128

// A count is the slots that some nodes have for a shape, and the best node that has one.
type count struct {
	slots int
	best  *model.Node
	score score
}

// count goes by the domains of the shape's widest term, then by racks, and then by nodes.
func (p *Placer) count(shape *model.Shape, in *scope) count {
	level := p.cluster.Racks()
	if in.liesInOne(level) {
		if nodes := len(in.superset()); nodes <= 1 || (nodes <= fewNodes && len(shape.Allocators) == 0) { // allocators are too slow to ask twice
			return p.scan(shape, in.nodes())
		}
		level = p.cluster.Single()
	}
	t := p.counter(shape, in, cmp.Or(p.widestLevel(shape), level))
	if t.rooms.Len() == 0 {
		return count{}
	}
	return count{t.slots, t.rooms.First().best, t.rooms.First().score}
}

// slotsIn is count for those who want no node. Trials touch so many of a few nodes that an index would only lag behind.
func (p *Placer) slotsIn(shape *model.Shape, in *scope) (slots int) {
	if len(in.superset()) > fewNodes || shape.HasTerms() {
		return p.count(shape, in).slots
	}
	if asked := (slotsKey{shape, in, p.cluster.Cursor()}); asked != p.lastAsked {
		nodes := in.nodes()
		for _, n := range nodes {
			slots += p.cluster.Slots(shape, n)
		}
		p.spend(len(nodes) / 8)
		p.lastAsked, p.lastSlots = asked, slots
	}
	p.spend(1)
	return p.lastSlots
}

type slotsKey struct {
	shape  *model.Shape
	in     *scope
	cursor model.Cursor
}

func (p *Placer) scan(shape *model.Shape, nodes []*model.Node) (c count) {
	open := 0
	for _, n := range nodes {
		if slots := p.cluster.Slots(shape, n); slots > 0 {
			if score := p.scoreOf(shape, n, p.strategy); c.best == nil || score.compare(c.score) < 0 {
				c.best, c.score = n, score
			}
			c.slots, open = c.slots+slots, open+1
		}
	}
	p.spend(1 + len(nodes)/8 + open*(1+len(shape.SelectedBy)+len(shape.Spreads)+len(shape.Allocators))/2)
	return c
}

// widestLevel returns the level with the fewest domains through which pods on other nodes bear on a shape, or nil.
func (p *Placer) widestLevel(shape *model.Shape) (widest *model.Level) {
	for _, t := range shape.Terms() {
		level := p.cluster.Level(t.Level)
		if !level.IsPerNode() && (widest == nil || cmp.Or(len(level.Domains)-len(widest.Domains), cmp.Compare(level.Label, widest.Label)) < 0) {
			widest = level
		}
	}
	return widest
}

// A counter keeps one shape's count for each class of an index, and so placing a pod costs no more on a larger cluster.
type counter struct {
	index *index
	// key, sample and inner hold for as long as the nodes' traits and the shape's filters are as they were.
	key      indexKey
	traits   uint64
	sample   *model.Shape
	inner    *model.Shape // is the shape without its terms at the index's level
	baseline uint64
	seen     int // how many of the index's changes

	slots   int
	byClass map[*class]*room
	rooms   heap.Heap[*room]
}

type counterKey struct {
	shape *model.Shape
	in    *scope
	level *model.Level
	strategy
}

// A room is a class that has slots, with the count of its first domain.
type room struct {
	heap.Position
	count
	class *class
	// first had so many changes when it was counted, and the class so many domains.
	first            *part
	changes, domains int
	// rank is its score and then, for a rack, whether it is idle and how empty.
	rank score
}

// counter returns one that is up to date.
func (p *Placer) counter(shape *model.Shape, in *scope, level *model.Level) *counter {
	key := counterKey{shape, in, level, p.strategy}
	t := p.counters[key]
	if t == nil {
		t = &counter{}
		p.counters[key], p.cached = t, p.cached+8
	}
	if t.sample == nil || t.traits != p.cluster.TraitsVersion() || t.key.filters != p.filtersOf(shape) {
		t.key, t.sample = p.keyFor(shape, in, level)
		if t.traits, t.inner = p.cluster.TraitsVersion(), shape; t.key.hasPeers {
			t.inner = shape.Without(func(term *model.Term) bool { return term.Level == level.Label })
		}
		p.spend(16)
	}
	ix, baseline := p.index(t.key, t.sample), p.cluster.Baseline(shape)+p.cluster.Mix().Version<<20
	if ix.hasOtherPeers { // those may reach from any node that was touched into any domain
		baseline += uint64(ix.cursor) << 32
	}
	changed := ix.classes
	if ix == t.index && baseline == t.baseline && t.seen >= ix.dropped {
		changed = ix.changed[t.seen-ix.dropped:]
	} else {
		p.cached -= len(t.byClass)
		t.slots, t.byClass = 0, map[*class]*room{}
		t.rooms = heap.New(func(a, b *room) int { return cmp.Or(a.rank.compare(b.rank), byName(a.first, b.first)) })
	}
	t.index, t.baseline, t.seen = ix, baseline, ix.dropped+len(ix.changed)
	had := len(t.byClass)
	for _, c := range changed {
		p.recount(t, shape, c)
	}
	p.cached += len(t.byClass) - had
	p.spend(1 + len(changed))
	return t
}

func (p *Placer) recount(t *counter, shape *model.Shape, c *class) {
	r := t.byClass[c]
	if r == nil {
		r = &room{class: c}
	}
	t.slots -= r.slots * r.domains
	if r.domains = c.Len(); r.domains > 0 && (r.first != c.First() || r.changes != r.first.changes) {
		r.first, r.changes = c.First(), c.First().changes
		p.measure(t, shape, r)
	}
	if t.slots += r.slots * r.domains; r.slots*r.domains > 0 {
		t.byClass[c] = r
		t.rooms.Put(r)
	} else {
		delete(t.byClass, c)
		t.rooms.Remove(r)
	}
}

// measure ranks a domain by its best node. Among equals, packing takes one that is in use, and then the fullest.
func (p *Placer) measure(t *counter, shape *model.Shape, r *room) {
	d := r.first.domain
	if d.Level == p.cluster.Single() {
		r.count = p.scan(shape, d.Nodes)
		r.rank = r.score
		return
	}
	r.count = p.count(t.inner, p.within(t.key.in, d))
	if t.key.hasPeers && r.slots > 0 { // what its terms at this level say of one node, they say of all
		best := p.scan(shape, []*model.Node{r.best})
		r.slots, r.score = r.slots*min(best.slots, 1), best.score
	}
	const slotBits = 13
	emptiness := uint64(1-min(r.first.busy, 1))<<slotBits | uint64(min(r.slots, 1<<slotBits-1))
	if p.spread {
		emptiness ^= 1<<(slotBits+1) - 1
	}
	r.rank = score{r.score.fit, [2]int64{int64(emptiness)}}
}

// rooms returns the classes of a level's domains that have so many slots within a scope. It is valid until the next count.
func (p *Placer) rooms(shape *model.Shape, least int, in *scope, level *model.Level) []*room {
	all := p.counter(shape, in.of(shape), level).rooms.All()
	p.spend(len(all) / 8)
	return slices.DeleteFunc(slices.Clone(all), func(r *room) bool { return r.slots < least || r.first.domain.IsOutside() })
}

// slots returns at least the number of pods of a shape that the scope can take.
func (s *search) slots(shape *model.Shape, in *scope) int {
	shape, in = s.hopeful(shape), in.of(shape)
	slots := s.slotsIn(shape, in)
	for _, term := range shape.Avoids {
		if level := s.cluster.Level(term.Level); shape.IsSelectedBy(term) && !level.IsPerNode() {
			onePerDomain := s.count(shape, s.within(in, level.Outside)).slots
			for _, r := range s.rooms(shape, 1, in, level) {
				onePerDomain += r.domains
			}
			slots = min(slots, onePerDomain)
		}
	}
	return slots
}

// hopeful leaves out of a shape the rules under which the gang's other pods may give it slots that it does not have yet.
func (s *search) hopeful(shape *model.Shape) *model.Shape {
	if len(shape.Spreads) == 0 && !s.awaiting[shape] {
		return shape
	}
	if s.hopes[shape] == nil {
		s.hopes[shape] = shape.Without(func(t *model.Term) bool { return t.Nodes != nil || slices.Contains(shape.Seeks, t) })
	}
	return s.hopes[shape]
}
