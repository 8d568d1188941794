package place

import (
	"cmp"
	"encoding/binary"
	"math/bits"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"berth.dev/berth/internal/heap"
	"berth.dev/berth/internal/model"
)

// An index sorts the domains of a level into classes that no shape of one family can tell apart, such as all the
// empty racks. A shape that was never seen then costs a look at one domain of each class, and none at those that are full.
type index struct {
	indexKey
	// sample asks for the least that any shape of the family does.
	sample *model.Shape
	cursor model.Cursor
	traits uint64

	nodes   map[*model.Node]member
	parts   map[*model.Domain]*part
	classes []*class
	byHash  map[uint64]*class
	// changed holds the classes that have changed of late, after so many that were dropped.
	changed []*class
	dropped int
	dirty   []*part
}

type indexKey struct {
	family
	in    *scope
	level *model.Level
}

// A family is the shapes that look at the same facts of a node, and ask for about as much.
type family struct {
	filters, request uint64
	// perNode holds the keys of the terms under which each node is a domain.
	perNode string
	// hasPeers is whether it has terms at the index's level, and hasOtherPeers at another that is not per node.
	hasPeers, hasOtherPeers bool
	// isOpaque is whether those, or its allocators, may tell any two nodes apart.
	isOpaque bool
	// hasRejects is whether the nodes that do not suit it are told apart too, by their obstacles.
	hasRejects bool
}

// A member is a node in an index. Its hash is zero if it has no room for the family.
type member struct {
	part *part
	hash uint64
	busy int
	age  int64 // of its work, where each node is a domain
}

// A part is the members in one domain.
type part struct {
	heap.Position
	domain        *model.Domain
	class         *class
	hash          uint64 // the sum of its members'
	members, busy int
	// changes counts those to its members, and isDirty is set until its class has followed them.
	changes int
	isDirty bool
	// age is that of its one node, as of when it was put in its class.
	age int64
}

func byName(a, b *part) int { return a.domain.Compare(b.domain) }

func byAge(a, b *part) int { return cmp.Or(cmp.Compare(a.age, b.age), byName(a, b)) }

// A class holds equal parts, the youngest first.
type class struct {
	heap.Heap[*part]
	hash uint64
	at   int // in the index's classes
}

// leastOfFamily has only the shape's filters. It asks for a power of two of the lead resource, and one of each other.
func (p *Placer) leastOfFamily(shape *model.Shape) *model.Shape {
	least, lead := shape.Without(func(*model.Term) bool { return true }).BySums(), p.cluster.Lead(shape)
	least.Request, least.Ports, least.Allocators = slices.Clone(shape.Request), nil, nil
	for i, ask := range least.Request {
		if least.Request[i].Value = 1; ask == lead {
			if p.cluster.Resources.IsAccelerator(ask.ID) && ask.Value >= model.Whole {
				least.Request[i].Value = model.Whole
			}
			least.Request[i].Value <<= bits.Len64(uint64(ask.Value/least.Request[i].Value)) - 1
		}
	}
	return least
}

// filtersOf changes with the rules by which a shape, or the work that it is to leave room for, tells nodes apart.
func (p *Placer) filtersOf(shape *model.Shape) uint64 {
	return p.cluster.FilterHash(shape) + p.cluster.Mix().FilterHash
}

// keyFor also returns the least shape of the family.
func (p *Placer) keyFor(shape *model.Shape, in *scope, level *model.Level) (indexKey, *model.Shape) {
	f := family{filters: p.filtersOf(shape), isOpaque: len(shape.Allocators) > 0}
	var perNode []string
	for _, t := range shape.Terms() {
		switch {
		case p.cluster.Level(t.Level).IsPerNode():
			perNode = append(perNode, t.Level)
		case t.Level == level.Label:
			f.hasPeers = true
		default:
			f.hasOtherPeers, f.isOpaque = true, true
		}
	}
	slices.Sort(perNode)
	f.perNode = strings.Join(slices.Compact(perNode), " ")
	sample, key := p.leastOfFamily(shape), p.key[:0]
	for _, ask := range sample.Request {
		key = binary.AppendVarint(append(binary.AppendVarint(key, int64(ask.ID)), ask.Resource...), ask.Value)
	}
	f.request, p.key = xxhash.Sum64(key), key
	return indexKey{f, in, level}, sample
}

// index returns one that is up to date. It catches up with only the nodes that changed since it was last used.
func (p *Placer) index(key indexKey, sample *model.Shape) *index {
	ix, nodes := p.indexes[key], key.in.superset()
	touched, isRecent := nodes, false
	if ix != nil {
		touched, isRecent = p.cluster.TouchedSince(ix.cursor)
	}
	// Only the journal tells of a node that has gone, and nothing tells of one that has left a domain beyond the scope.
	if ix == nil || (ix.traits != p.cluster.TraitsVersion() && (!isRecent || (key.hasPeers && key.in.outer != nil))) {
		ix = &index{indexKey: key, nodes: map[*model.Node]member{}, parts: map[*model.Domain]*part{}, byHash: map[uint64]*class{}}
		p.indexes[key], isRecent = ix, false
	}
	if !isRecent || (len(touched) > len(nodes) && ix.traits == p.cluster.TraitsVersion() && !key.isOpaque) {
		touched = nodes
	}
	ix.sample, ix.cursor, ix.traits = sample, p.cluster.Cursor(), p.cluster.TraitsVersion()
	for i, n := range touched {
		if i == 0 || n != touched[i-1] {
			p.refile(ix, n)
		}
	}
	p.spend(len(touched)/4 + 3*len(ix.dirty))
	// The order of touches may be a map's, and must not bear on the steps that a search takes.
	slices.SortFunc(ix.dirty, byName)
	for _, pt := range ix.dirty {
		p.classify(ix, pt)
	}
	ix.dirty = ix.dirty[:0]
	return ix
}

func (p *Placer) refile(ix *index, n *model.Node) {
	old, now := ix.nodes[n], member{}
	if n.Spec != nil && ix.in.has(n) && (ix.hasRejects || p.cluster.Admits(ix.sample, n)) {
		d := ix.level.Locate(n)
		if now.part = ix.parts[d]; now.part == nil {
			now.part = &part{domain: d}
			ix.parts[d] = now.part
		}
		if now.hash = p.hashOf(ix, n); isBusy(n, p.cluster.Room(n)) {
			now.busy = 1
		}
		if now.hash != 0 && ix.level == p.cluster.Single() {
			now.age = ageOf(n)
		}
	}
	if ix.hasPeers && n.Spec != nil { // its pods bear on the rest of its domain
		ix.markDirty(ix.parts[ix.level.Locate(n)])
	}
	if now == old {
		return
	}
	p.spend(2)
	p.cached += ix.add(now, 1) + ix.add(old, -1)
	if ix.nodes[n] = now; now.part == nil {
		delete(ix.nodes, n)
	}
}

func (ix *index) add(m member, sign int) (added int) {
	if pt := m.part; pt != nil {
		pt.hash, pt.members, pt.busy, added = pt.hash+uint64(sign)*m.hash, pt.members+sign, pt.busy+sign*m.busy, sign
		ix.markDirty(pt)
	}
	return added
}

func (ix *index) markDirty(pt *part) {
	if pt != nil && !pt.isDirty {
		pt.isDirty, ix.dirty = true, append(ix.dirty, pt)
	}
}

// hashOf is equal for two nodes only if every shape of the family has the same slots and score on both.
func (p *Placer) hashOf(ix *index, n *model.Node) uint64 {
	p.spend(1)
	key, room := p.key[:0], p.cluster.Room(n)
	switch hasRoom := ix.sample.Request.FitsIn(room) > 0 && p.cluster.Admits(ix.sample, n); {
	case !hasRoom && !ix.hasRejects:
		return 0
	case ix.isOpaque:
		key = binary.AppendUvarint(append(key, n.Name...), uint64(ix.cursor))
	case !hasRoom:
		obstacle := p.cluster.Obstacle(ix.sample, n)
		key = append(append(key, 0, byte(obstacle.Cause)), obstacle.Resource...)
	default:
		key = binary.AppendVarint(n.Allocatable.AppendKey(room.AppendKey(key)), int64(p.cluster.Dislike(ix.sample, n)))
		for label := range strings.FieldsSeq(ix.perNode) {
			key = binary.AppendUvarint(key, p.cluster.Neighbours(p.cluster.Level(label).Locate(n)))
		}
		key = binary.AppendVarint(binary.AppendUvarint(key, n.PortsHash()+n.CardsHash()), int64(n.Occupancy().Rank))
		key = binary.AppendUvarint(key, p.cluster.Suits(n))
	}
	p.key = key
	return xxhash.Sum64(key)
}

// classify moves a part that has changed to the class where it now belongs.
func (p *Placer) classify(ix *index, pt *part) {
	pt.isDirty, pt.changes = false, pt.changes+1
	if c := pt.class; c != nil {
		if c.Remove(pt); c.Len() == 0 {
			last := ix.classes[len(ix.classes)-1]
			ix.classes[c.at], last.at = last, c.at
			ix.classes = ix.classes[:len(ix.classes)-1]
			delete(ix.byHash, c.hash)
		}
		pt.class = nil
		ix.log(c)
	}
	if pt.members == 0 {
		delete(ix.parts, pt.domain)
	}
	if pt.hash == 0 {
		return
	}
	if ix.level == p.cluster.Single() {
		pt.age = ageOf(pt.domain.Nodes[0])
	}
	hash := pt.hash + uint64(min(pt.busy, 1))
	if pt.domain.IsOutside() {
		hash = ^hash
	} else if ix.hasPeers {
		hash += p.cluster.Neighbours(pt.domain) << 1
	}
	if pt.class = ix.byHash[hash]; pt.class == nil {
		pt.class = &class{heap.New(byAge), hash, len(ix.classes)}
		ix.byHash[hash], ix.classes = pt.class, append(ix.classes, pt.class)
	}
	pt.class.Put(pt)
	ix.log(pt.class)
}

// log forgets the changes of so long ago that a look at every class is as quick.
func (ix *index) log(c *class) {
	if keep := len(ix.classes) + 8; len(ix.changed) >= 2*keep {
		ix.dropped += len(ix.changed) - keep
		ix.changed = slices.Delete(ix.changed, 0, len(ix.changed)-keep)
	}
	ix.changed = append(ix.changed, c)
}
