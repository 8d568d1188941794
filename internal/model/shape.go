package model

import (
	"cmp"
	"encoding/binary"
	"slices"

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
}

// A NodeFilter holds the rules that depend on a node alone, not on what runs there.
type NodeFilter interface {
	// Key is equal exactly when the rules are.
	Key() string
	// Rejects returns why the node will not do, or reason.None.
	Rejects(*NodeSpec) reason.Cause
}

// HostPort is a port that a pod takes on its node. An empty IP stands for every address.
type HostPort struct {
	IP, Protocol string
	Port         int32
}

func (p HostPort) clashes(other HostPort) bool {
	return p.Port == other.Port && p.Protocol == other.Protocol && (p.IP == other.IP || p.IP == "" || other.IP == "")
}

// A Shape is shared by all pods that placement cannot tell apart.
type Shape struct {
	// ID is never reused. It depends on the order of events, so no decision may.
	ID      uint64
	Request Request
	Ports   []HostPort
	// Accelerators is how many it asks for, of any kind.
	Accelerators int64
	// Seeks and Avoids are its own terms, and SelectedBy all terms that select its pods.
	Seeks, Avoids, SelectedBy []*Term

	needs  *Needs
	filter *filter
	key    string
	pods   int
}

// Compare orders shapes from the hardest to place to the easiest.
func (s *Shape) Compare(other *Shape) int {
	return cmp.Or(
		cmp.Compare(other.Accelerators, s.Accelerators),
		cmp.Compare(other.Request.Of(CPU), s.Request.Of(CPU)),
		cmp.Compare(other.Request.Of(Memory), s.Request.Of(Memory)))
}

// HasTerms reports whether pod affinity or anti-affinity bears on the shape.
func (s *Shape) HasTerms() bool { return len(s.Seeks)+len(s.Avoids)+len(s.SelectedBy) > 0 }

// filter remembers a NodeFilter's verdict on every node.
type filter struct {
	NodeFilter
	passes  bitset.BitSet
	version uint64 // of the layout that passes reflects
	shapes  int
}

func (c *Cluster) passes(f *filter, n *Node) bool {
	if f.version != c.layout.version {
		for _, node := range c.Nodes() {
			if node.version > f.version {
				f.passes.SetTo(uint(node.ID), f.Rejects(node.Spec) == reason.None)
			}
		}
		f.version = c.layout.version
	}
	return f.passes.Test(uint(n.ID))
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

	key := c.shapes.key[:0]
	key = append(key, p.Needs.Key...)
	for _, amount := range p.Needs.Amounts {
		key = binary.AppendUvarint(key, uint64(c.Resources.ids[amount.Resource]))
	}
	for _, t := range selectedBy {
		key = binary.AppendUvarint(key, t.id)
	}
	c.shapes.key = key
	shape := c.shapes.byKey[string(key)]
	if shape == nil {
		shape = c.newShape(string(key), p.Needs, selectedBy)
	}
	shape.pods++
	p.Needs = shape.needs // one copy serves them all
	return shape
}

func (c *Cluster) newShape(key string, needs *Needs, selectedBy []*Term) *Shape {
	c.shapes.lastID++
	shape := &Shape{
		ID: c.shapes.lastID, Request: c.Resources.Request(needs.Amounts), Ports: needs.Ports,
		Seeks: c.terms.lookUp(needs.Seeks), Avoids: c.terms.lookUp(needs.Avoids), SelectedBy: slices.Clip(selectedBy),
		needs: needs, key: key,
	}
	for _, ask := range shape.Request {
		if c.Resources.IsAccelerator(ask.ID) {
			shape.Accelerators += ask.Value
		}
	}
	if needs.Filter != nil {
		if shape.filter = c.shapes.filters[needs.Filter.Key()]; shape.filter == nil {
			shape.filter = &filter{NodeFilter: needs.Filter}
			c.shapes.filters[needs.Filter.Key()] = shape.filter
		}
		shape.filter.shapes++
	}
	c.shapes.byKey[key] = shape
	return shape
}

func (s *shapes) release(shape *Shape) {
	if shape.pods--; shape.pods > 0 {
		return
	}
	delete(s.byKey, shape.key)
	if f := shape.filter; f != nil {
		if f.shapes--; f.shapes == 0 {
			delete(s.filters, f.Key())
		}
	}
}

// reshape gives a pod the shape that it has now that terms or resource names have changed.
func (c *Cluster) reshape(p *Pod) {
	old, shape := p.Shape, c.takeShape(p)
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
