package place

import (
	"slices"

	"berth.dev/berth/internal/model"
)

// A tally counts one shape's slots in every domain of a level, and ranks the nodes and domains for it.
// It catches up with only the nodes that changed since it was last used, so that placing a pod does not
// cost more on a larger cluster.
type tally struct {
	tallyKey
	level *model.Level

	total   int
	domains []count // by index
	nodes   []count // by offset and position
	// byNode holds a ladder of nodes for each domain, end to end.
	byNode, byDomain ladder

	cursor       model.Cursor
	termsVersion uint64
	lastUse      uint64
}

type tallyKey struct {
	shape  *model.Shape
	label  string
	spread bool
}

type count struct{ slots, busy int32 }

// maxTallies bounds memory at about 30 MiB for 5,000 nodes. Past it, the least recently used is recounted.
const maxTallies = 256

type tallies struct {
	cluster model.View
	byKey   map[tallyKey]*tally
	last    *tally
	uses    uint64
}

func newTallies(cluster model.View) tallies {
	return tallies{cluster: cluster, byKey: map[tallyKey]*tally{}}
}

// current returns the tally for a shape and a level, up to date.
func (ts *tallies) current(shape *model.Shape, level *model.Level, spread bool) *tally {
	key, t := tallyKey{shape, level.Label, spread}, ts.last
	if t == nil || t.tallyKey != key {
		if t = ts.byKey[key]; t == nil {
			t = ts.spare()
			t.tallyKey, t.level, ts.byKey[key] = key, nil, t
		}
		ts.uses++
		ts.last, t.lastUse = t, ts.uses
	}
	touched, recent := ts.cluster.TouchedSince(t.cursor)
	if version := ts.wideTermsVersion(shape); t.level != level || !recent || version != t.termsVersion || len(touched) > len(t.nodes) {
		t.level, t.termsVersion = level, version
		t.recount(ts.cluster)
	} else {
		for i, n := range touched {
			if n.Spec != nil && (i == 0 || n != touched[i-1]) {
				t.update(ts.cluster, n)
			}
		}
	}
	t.cursor = ts.cluster.Cursor()
	return t
}

func (ts *tallies) spare() *tally {
	if len(ts.byKey) < maxTallies {
		return &tally{}
	}
	oldest := ts.last
	for _, t := range ts.byKey {
		if t.lastUse < oldest.lastUse {
			oldest = t
		}
	}
	delete(ts.byKey, oldest.tallyKey)
	return oldest
}

// wideTermsVersion changes when a pod on one node may have changed the shape's slots on others.
func (ts *tallies) wideTermsVersion(shape *model.Shape) (version uint64) {
	if !shape.HasTerms() {
		return 0
	}
	for _, t := range wideTerms(ts.cluster, shape) {
		version += t.Version
	}
	if len(shape.Gear) > 0 {
		version += ts.cluster.GearVersion()
	}
	return version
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

func (t *tally) recount(c model.View) {
	nodes, domains := len(c.Nodes()), len(t.level.Domains)+1
	t.total, t.nodes, t.domains = 0, resized(t.nodes, nodes), resized(t.domains, domains)
	t.byNode, t.byDomain = resized(t.byNode, 2*nodes), resized(t.byDomain, 2*domains)
	for index := range domains {
		d := t.level.Domain(index)
		within := t.ladderOf(d)
		for position, n := range d.Nodes {
			within.keys()[position] = t.measure(c, n, d, position)
		}
		within.rebuild()
		t.byDomain.keys()[index] = t.domainKey(d)
	}
	t.byDomain.rebuild()
}

func (t *tally) update(c model.View, n *model.Node) {
	d, position := t.level.Locate(n)
	t.ladderOf(d).set(position, t.measure(c, n, d, position))
	t.byDomain.set(d.Index, t.domainKey(d))
}

// measure counts a node's slots into the sums, and returns its key.
func (t *tally) measure(c model.View, n *model.Node, d *model.Domain, position int) uint64 {
	now, before := count{slots: int32(c.Slots(t.shape, n))}, t.nodes[d.Offset+position]
	if isBusy(n) {
		now.busy = 1
	}
	t.nodes[d.Offset+position] = now
	t.domains[d.Index].slots += now.slots - before.slots
	t.domains[d.Index].busy += now.busy - before.busy
	t.total += int(now.slots - before.slots)
	if now.slots == 0 {
		return absent
	}
	return uint64(scoreOf(c, t.shape, n, t.spread))<<indexBits | uint64(position)
}

// domainKey ranks a domain by its best node. Among equals, packing takes one that is in use, and then the fullest.
func (t *tally) domainKey(d *model.Domain) uint64 {
	best := t.ladderOf(d).least()
	if best == absent {
		return absent
	}
	const slotBits = 13
	room := min(uint64(t.domains[d.Index].slots), 1<<slotBits-1)
	if t.domains[d.Index].busy == 0 {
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
