package model

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/bits-and-blooms/bitset"

	"berth.dev/berth/internal/reason"
)

// Needs is what a pod asks of a node and of its neighbours.
type Needs struct {
	// Key is equal exactly when the needs are.
	Key     string
	Amounts Amounts
	// Filter is nil if every node will do.
	Filter NodeFilter
	Ports  []HostPort
	// Seeks and Avoids are its required pod affinity and anti-affinity.
	Seeks, Avoids []*TermSpec
	Spreads       []SpreadSpec
	Wishes        []WishSpec
}

// A NodeFilter holds the rules that depend on a node alone, not on what runs there.
type NodeFilter interface {
	// Key is equal exactly when the rules are.
	Key() string
	// Rejects returns why the node will not do, or reason.None.
	Rejects(*NodeSpec) reason.Cause
}

// A NodePreference is a NodeFilter that also likes some nodes less than others.
type NodePreference interface{ Dislikes(*NodeSpec) int }

// HostPort is a port that a pod takes on its node. An empty IP stands for every address.
// A disk that a node attaches for one writer only counts as a port too, with its name as the protocol.
type HostPort struct {
	IP, Protocol string
	Port         int32
	// IsDisk marks a disk, and IsShared one that is only read.
	IsDisk, IsShared bool
}

func (p HostPort) clashes(other HostPort) bool {
	return p.Port == other.Port && p.Protocol == other.Protocol && (p.IP == other.IP || p.IP == "" || other.IP == "") && (!p.IsShared || !other.IsShared)
}

// A Shape is shared by all pods that placement cannot tell apart.
type Shape struct {
	// ID is never reused. It depends on the order of events, so no decision may.
	ID      uint64
	Request Request
	// Perhaps is the most that one pod may get beyond its Request, of devices that are counted once it has them.
	Perhaps Request
	Ports   []HostPort
	// Accelerators is how many it asks for, of any kind. Of those, Repeats are counted both plain and by class.
	Accelerators, Repeats int64
	// Seeks and Avoids are its own terms, and SelectedBy all terms that select its pods.
	Seeks, Avoids, SelectedBy []*Term
	Spreads                   []Spread
	Wishes                    []Wish
	Allocators                []Allocator

	needs   *Needs
	filters []*filter
	key     string
	pods    int

	// inPools holds what a plain shape is in some pools, and each of those has it as plain.
	inPools map[string]*Shape
	plain   *Shape
	// suited is as of a version of the pools.
	suited   []*Pool
	suitedAt uint64
}

// Compare orders shapes from the hardest to place to the easiest.
func (s *Shape) Compare(other *Shape) int {
	return cmp.Or(
		cmp.Compare(other.Accelerators, s.Accelerators),
		cmp.Compare(other.Request.Of(CPU), s.Request.Of(CPU)),
		cmp.Compare(other.Request.Of(Memory), s.Request.Of(Memory)))
}

// HasTerms reports whether anything bears on the shape but its node's traits, room and ports.
func (s *Shape) HasTerms() bool {
	return len(s.Seeks)+len(s.Avoids)+len(s.SelectedBy)+len(s.Spreads)+len(s.Wishes)+len(s.Allocators) > 0
}

// filter remembers a NodeFilter's verdict on every node.
type filter struct {
	NodeFilter
	passes   bitset.BitSet
	dislikes []uint16 // by node id, as far as any is not zero
	version  uint64   // of the layout that passes reflects
	shapes   int
}

func (c *Cluster) refresh(f *filter) {
	if f.version == c.layout.version {
		return
	}
	preference, _ := f.NodeFilter.(NodePreference)
	for _, n := range c.alteredSince(f.version) {
		if n.version <= f.version {
			continue
		}
		if f.passes.SetTo(uint(n.ID), f.Rejects(n.Spec) == reason.None); preference == nil {
			continue
		}
		if dislike := preference.Dislikes(n.Spec); dislike > 0 || n.ID < len(f.dislikes) {
			f.dislikes = append(f.dislikes, make([]uint16, max(n.ID+1-len(f.dislikes), 0))...)
			f.dislikes[n.ID] = uint16(min(dislike, math.MaxUint16))
		}
	}
	f.version = c.layout.version
}

// rejecter returns the first of a shape's filters that a node does not pass, or nil.
func (c *Cluster) rejecter(s *Shape, n *Node) *filter {
	for _, f := range s.filters {
		if c.refresh(f); !f.passes.Test(uint(n.ID)) {
			return f
		}
	}
	return nil
}

// shapes interns shapes and filters for as long as a pod has them.
type shapes struct {
	byKey   map[string]*Shape
	filters map[string]*filter
	lastID  uint64
	key     []byte
}

func newShapes() shapes { return shapes{byKey: map[string]*Shape{}, filters: map[string]*filter{}} }

func (c *Cluster) takeShape(p *Pod) *Shape {
	selectedBy := c.termsSelecting(p)

	key := binary.AppendUvarint(c.shapes.key[:0], c.pools.generation)
	key = append(key, p.Needs.Key...)
	for _, amount := range p.Needs.Amounts {
		key = binary.AppendUvarint(key, uint64(c.Resources.ids[amount.Resource]))
	}
	for _, t := range selectedBy {
		key = binary.AppendUvarint(key, t.id)
	}
	key = append(append(append(key, p.nodes.ofGang...), 0), p.nodes.ofQueue...)
	key = c.appendDemand(key, p.demand)
	c.shapes.key = key
	shape := c.shapes.byKey[string(key)]
	if shape == nil {
		shape = c.newShape(string(key), p.Needs, p.demand, p.nodes, selectedBy)
	}
	shape.pods++
	p.Needs = shape.needs // one copy serves them all
	return shape
}

func (c *Cluster) appendDemand(key []byte, d *Demand) []byte {
	if d == noDemand {
		return key
	}
	key = fmt.Appendf(key, "\x00%v%v%v%v", d.Amounts, c.Resources.Vector(d.Amounts), c.Resources.Vector(d.Perhaps), d.Ports)
	for _, f := range d.Filters {
		key = strconv.AppendQuote(key, f.Key())
	}
	for _, allocator := range d.Allocators {
		key = strconv.AppendQuote(append(key, 'g'), allocator.Key())
	}
	return key
}

func (c *Cluster) newShape(key string, needs *Needs, demand *Demand, nodes nodeSelectors, selectedBy []*Term) *Shape {
	c.shapes.lastID++
	shape := &Shape{
		ID: c.shapes.lastID, Request: c.Resources.Request(slices.Concat(needs.Amounts, demand.Amounts).Summed()),
		Perhaps: c.Resources.Request(demand.Perhaps), Ports: slices.Concat(needs.Ports, demand.Ports), Allocators: demand.Allocators,
		Seeks: c.terms.lookUp(needs.Seeks), Avoids: c.terms.lookUp(needs.Avoids), SelectedBy: slices.Clip(selectedBy),
		needs: needs, key: key,
	}
	for _, ask := range shape.Request {
		if c.Resources.IsAccelerator(ask.ID) {
			shape.Accelerators += ask.Value
			if c.Resources.classes[ask.Resource] != "" {
				shape.Repeats += ask.Value
			}
		}
	}
	for _, spread := range needs.Spreads {
		shape.Spreads = append(shape.Spreads, Spread{c.terms.byKey[spread.Term.Key], spread.MaxSkew, spread.MinDomains})
	}
	for _, wish := range needs.Wishes {
		shape.Wishes = append(shape.Wishes, Wish{c.terms.byKey[wish.Term.Key], wish.Weight})
	}
	for _, rule := range slices.Concat(nodes.filters(), []NodeFilter{needs.Filter}, demand.Filters) {
		if rule == nil {
			continue
		}
		f := c.shapes.filters[rule.Key()]
		if f == nil {
			f = &filter{NodeFilter: rule}
			c.shapes.filters[rule.Key()] = f
		}
		f.shapes++
		shape.filters = append(shape.filters, f)
	}
	c.shapes.byKey[key] = shape
	return shape
}

func (s *shapes) release(shape *Shape) {
	shape = shape.Plain()
	if shape.pods--; shape.pods > 0 {
		return
	}
	delete(s.byKey, shape.key)
	for _, f := range shape.filters {
		if f.shapes--; f.shapes == 0 {
			delete(s.filters, f.Key())
		}
	}
}

// reshape gives a pod the shape that it has now that terms or resource names have changed.
func (c *Cluster) reshape(p *Pod) {
	old, shape := p.Shape, c.takeShape(p)
	if p.Node != nil {
		shape = c.shapeOn(shape, p.Node)
	}
	if shape != old {
		if p.Node != nil {
			c.alter(p.Node, func() {
				c.chargePod(p, -1)
				p.Shape = shape
				c.chargePod(p, 1)
			})
		}
		p.Shape = shape
		c.unsettle(p.Gang)
	}
	c.shapes.release(old)
}
