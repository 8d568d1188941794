package place

import (
	"container/list"
	"slices"

	"github.com/bits-and-blooms/bitset"

	"berth.dev/berth/internal/model"
)

// A tally counts one shape's slots in every domain of a level, and ranks the nodes and domains for it.
// It catches up with only the nodes that changed since it was last used, so that placing a pod does not
// cost more on a larger cluster.
type tally struct {
	tallyKey
	bookmark
	busy *occupancy

	total   int
	domains []int32 // by index
	nodes   []int32 // by offset and position
	// byNode holds a ladder of nodes for each domain, end to end.
	byNode, byDomain ladder
	// open holds the nodes that have a slot, by their places in Cluster.Nodes.
	open bitset.BitSet

	termsVersion uint64
	use          *list.Element
}

type tallyKey struct {
	shape  *model.Shape
	label  string
	spread bool
}

// maxTallies bounds memory at about 25 MiB for 5,000 nodes. Past it, the least recently used is recounted.
const maxTallies = 256

type tallies struct {
	cluster   model.View
	vacancies vacancies
	byKey     map[tallyKey]*tally
	byUse     list.List
	last      *tally
}

func newTallies(cluster model.View) *tallies {
	return &tallies{cluster: cluster, vacancies: vacancies{cluster: cluster, byFloor: map[floor]*vacancy{}}, byKey: map[tallyKey]*tally{}}
}

// current returns the tally for a shape and a level, up to date.
func (ts *tallies) current(shape *model.Shape, level *model.Level, spread bool) *tally {
	key, t, isNew := tallyKey{shape, level.Label, spread}, ts.last, false
	if t == nil || t.tallyKey != key {
		if t = ts.byKey[key]; t == nil {
			t, isNew = ts.spare(), true
			t.tallyKey, ts.byKey[key] = key, t
		}
		ts.last = t
		ts.byUse.MoveToBack(t.use)
	}
	if t.level != level {
		t.reset(level, ts.occupancyOf(level))
		isNew = true
	}
	touched, isRecent := t.advance(ts.cluster, level)
	version := ts.wideTermsVersion(shape)
	isStale := isNew || !isRecent || version != t.termsVersion
	if !isStale && len(touched) == 0 {
		return t
	}
	t.busy.follow(ts.cluster, level)
	const few = 32
	if t.termsVersion = version; isStale || len(touched) > few {
		if nodes := ts.vacancies.of(shape.Request); isStale || int(nodes.UnionCardinality(&t.open)) < len(touched) {
			nodes.InPlaceUnion(&t.open)
			t.recount(ts.cluster, nodes)
			return t
		}
	}
	for i, n := range touched {
		if n.Spec != nil && (i == 0 || n != touched[i-1]) {
			t.rank(t.update(ts.cluster, n))
		}
	}
	return t
}

// spare returns a new tally or, if there are too many, the one that was used longest ago.
func (ts *tallies) spare() *tally {
	if len(ts.byKey) < maxTallies {
		t := &tally{}
		t.use = ts.byUse.PushBack(t)
		return t
	}
	oldest, _ := ts.byUse.Front().Value.(*tally)
	delete(ts.byKey, oldest.tallyKey)
	return oldest
}

// occupancyOf returns the one that a level's tallies share.
func (ts *tallies) occupancyOf(level *model.Level) *occupancy {
	for use := ts.byUse.Back(); use != nil; use = use.Prev() {
		if t, _ := use.Value.(*tally); t.level == level {
			return t.busy
		}
	}
	return &occupancy{}
}

// wideTermsVersion changes when a pod on one node, or that node, may have changed the shape's slots on others.
func (ts *tallies) wideTermsVersion(shape *model.Shape) (version uint64) {
	if !shape.HasTerms() {
		return 0
	}
	for _, t := range wideTerms(ts.cluster, shape) {
		version += t.Version
	}
	if len(shape.Allocators) > 0 {
		version += ts.cluster.AllocationVersion()
	}
	return version + ts.cluster.TraitsVersion() // which nodes a spread counts depends on their traits
}

// wideTerms returns the terms through which pods on different nodes bear on a shape.
func wideTerms(c model.View, shape *model.Shape) []*model.Term {
	terms := slices.Concat(shape.Avoids, shape.SelectedBy)
	for _, wish := range shape.Wishes {
		terms = append(terms, wish.Term)
	}
	// A spread constraint's selector keeps no one away. It is wide for its own pods, since the emptiest domain counts for all.
	terms = slices.DeleteFunc(terms, func(t *model.Term) bool { return t.Nodes != nil || c.Level(t.Level).IsPerNode() })
	return slices.Concat(terms, shape.Seeks, shape.Evens())
}

// reset leaves no slot anywhere.
func (t *tally) reset(level *model.Level, busy *occupancy) {
	nodes, domains := level.Outside.Offset+len(level.Outside.Nodes), len(level.Domains)+1
	t.level, t.busy, t.total, t.nodes, t.domains = level, busy, 0, resized(t.nodes, nodes), resized(t.domains, domains)
	t.byNode, t.byDomain = t.byNode.emptied(nodes), t.byDomain.emptied(domains)
	t.open.ClearAll()
}

// recount looks at some nodes, which must include all that have a slot or had one.
func (t *tally) recount(c model.View, nodes *bitset.BitSet) {
	var last *model.Domain
	all := c.Nodes()
	for place, is := nodes.NextSet(0); is; place, is = nodes.NextSet(place + 1) {
		d := t.update(c, all[place])
		if d != last && last != nil { // neighbours in name are mostly in one domain
			t.rank(last)
		}
		last = d
	}
	if last != nil {
		t.rank(last)
	}
}

// update counts a node's slots into the sums, and returns its domain, which must then be ranked.
func (t *tally) update(c model.View, n *model.Node) *model.Domain {
	d, position := t.level.Locate(n)
	slots, before := int32(c.Slots(t.shape, n)), t.nodes[d.Offset+position]
	if (slots > 0) != (before > 0) {
		_, place := c.Whole().Locate(n)
		t.open.SetTo(uint(place), slots > 0)
	}
	t.nodes[d.Offset+position] = slots
	t.domains[d.Index] += slots - before
	t.total += int(slots - before)
	key := uint64(absent)
	if slots > 0 {
		key = uint64(scoreOf(c, t.shape, n, t.spread))<<indexBits | uint64(position)
	}
	t.ladderOf(d).set(position, key)
	return d
}

func (t *tally) rank(d *model.Domain) { t.byDomain.set(d.Index, t.domainKey(d)) }

// domainKey ranks a domain by its best node. Among equals, packing takes one that is in use, and then the fullest.
func (t *tally) domainKey(d *model.Domain) uint64 {
	best := t.ladderOf(d).least()
	if best == absent {
		return absent
	}
	const slotBits = 13
	room := min(uint64(t.domains[d.Index]), 1<<slotBits-1)
	if t.busy.domains[d.Index] == 0 {
		room |= 1 << slotBits
	}
	if t.spread {
		room ^= 1<<(slotBits+1) - 1
	}
	return (score(best>>indexBits).coarse()<<(slotBits+1)|room)<<indexBits | uint64(d.Index)
}

func (t *tally) ladderOf(d *model.Domain) ladder {
	return t.byNode[2*d.Offset : 2*(d.Offset+len(d.Nodes))]
}

// best returns the best node in a domain, or in any if that is nil. It returns nil if none has a slot.
func (t *tally) best(d *model.Domain) *model.Node {
	if d == nil {
		if t.byDomain.least() == absent {
			return nil
		}
		d = t.level.Domain(indexOf(t.byDomain.least()))
	}
	if key := t.ladderOf(d).least(); key != absent {
		return d.Nodes[indexOf(key)]
	}
	return nil
}

func resized[S ~[]E, E any](s S, length int) S {
	s = slices.Grow(s[:0], length)[:length]
	clear(s)
	return s
}
