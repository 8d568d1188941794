package model

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"

	"berth.dev/berth/internal/reason"
)

// Needs is what a pod asks of a node and of its neighbours.
type Needs struct {
	// Key is equal exactly when the needs are.
	Key     string
	Amounts Amounts
	Part    Part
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
	Part    Part
	Ports   []HostPort
	// Accelerators is how many it asks for, of any kind.
	Accelerators float64
	// Seeks and Avoids are its own terms, and SelectedBy all terms that select its pods.
	Seeks, Avoids, SelectedBy []*Term
	Spreads                   []Spread
	Wishes                    []Wish
	Allocators                []Allocator

	needs   *Needs
	filters []*filter
	// selector is the one of them that is in its needs, if it asks for accelerators.
	selector *filter
	key      string
	// wholeGPUs is how many it needs that no one shares.
	wholeGPUs int
	pods      int
	// needsKey and isWary say which nodes it distrusts.
	needsKey string
	isWary   bool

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

// Lead returns what a shape is sized by: its accelerators, or else its CPU, or else the first thing that it asks for.
func (c *Cluster) Lead(s *Shape) Ask {
	lead := Ask{ID: PodSlots}
	for _, ask := range s.Request {
		if c.Resources.IsAccelerator(ask.ID) {
			return ask
		}
		if ask.ID == CPU || lead.ID == PodSlots {
			lead = ask
		}
	}
	return lead
}

// HasTerms reports whether anything bears on the shape but its node's traits, room and ports.
func (s *Shape) HasTerms() bool {
	return len(s.Seeks)+len(s.Avoids)+len(s.SelectedBy)+len(s.Spreads)+len(s.Wishes)+len(s.Allocators) > 0
}

// Terms returns those that bear on where the shape's pods go. A spread constraint keeps no one away but its own pods.
func (s *Shape) Terms() []*Term {
	terms := slices.DeleteFunc(slices.Clone(s.SelectedBy), func(t *Term) bool { return t.Nodes != nil })
	for _, spread := range s.Spreads {
		terms = append(terms, spread.Term)
	}
	for _, wish := range s.Wishes {
		terms = append(terms, wish.Term)
	}
	return append(append(terms, s.Seeks...), s.Avoids...)
}

// Without returns a shape that no pod has, and that is this one without some terms. It serves for counting.
func (s *Shape) Without(drop func(*Term) bool) *Shape {
	t, kept := *s, func(terms []*Term) []*Term { return slices.DeleteFunc(slices.Clone(terms), drop) }
	t.Seeks, t.Avoids, t.SelectedBy = kept(s.Seeks), kept(s.Avoids), kept(s.SelectedBy)
	t.Spreads = slices.DeleteFunc(slices.Clone(s.Spreads), func(spread Spread) bool { return drop(spread.Term) })
	t.Wishes = slices.DeleteFunc(slices.Clone(s.Wishes), func(wish Wish) bool { return drop(wish.Term) })
	return &t
}

// BySums returns a shape that no pod has, and that is this one as a node's sums see it, whichever GPUs have the room.
func (s *Shape) BySums() *Shape {
	t := *s
	t.Part, t.wholeGPUs = Part{}, 0
	return &t
}

// HasRulesOf reports whether two shapes fit alike but for the amounts that they ask for.
func (s *Shape) HasRulesOf(t *Shape) bool {
	return s.Part == t.Part && slices.Equal(s.filters, t.filters) && slices.Equal(s.Ports, t.Ports) && slices.Equal(s.Spreads, t.Spreads) &&
		slices.Equal(s.Seeks, t.Seeks) && slices.Equal(s.Avoids, t.Avoids) && slices.Equal(s.SelectedBy, t.SelectedBy) &&
		slices.EqualFunc(s.Allocators, t.Allocators, func(a, b Allocator) bool { return a.Key() == b.Key() })
}

// Least returns a shape that asks only what two both do. Wherever some of their pods fit, so do as many of it.
func (s *Shape) Least(other *Shape) *Shape {
	t := *s
	t.Request, t.Accelerators = nil, min(s.Accelerators, other.Accelerators)
	if t.wholeGPUs = min(s.wholeGPUs, other.wholeGPUs); s.Part != other.Part {
		t.Part = Part{}
	}
	for _, ask := range s.Request {
		if ask.Value = min(ask.Value, other.Request.Of(ask.ID)); ask.Value > 0 {
			t.Request = append(t.Request, ask)
		}
	}
	if !s.HasRulesOf(other) {
		t.filters, t.Ports = common(s.filters, other.filters), common(s.Ports, other.Ports)
		t.Avoids, t.SelectedBy = common(s.Avoids, other.Avoids), common(s.SelectedBy, other.SelectedBy)
		t.selector, t.Seeks, t.Spreads, t.Allocators = nil, nil, nil, nil
	}
	return &t
}

// Most returns a shape that asks for all that either of two with the same rules does.
func (s *Shape) Most(other *Shape) *Shape {
	most := func(a, b Request) Request {
		all := slices.Concat(a, b)
		slices.SortFunc(all, func(x, y Ask) int { return cmp.Or(cmp.Compare(x.Resource, y.Resource), cmp.Compare(y.Value, x.Value)) })
		return slices.CompactFunc(all, func(x, y Ask) bool { return x.Resource == y.Resource })
	}
	t := *s
	t.wholeGPUs = max(s.wholeGPUs, other.wholeGPUs)
	t.Request, t.Perhaps = most(s.Request, other.Request), most(s.Perhaps, other.Perhaps)
	return &t
}

func common[T comparable](a, b []T) []T {
	return slices.DeleteFunc(slices.Clone(a), func(item T) bool { return !slices.Contains(b, item) })
}

// shapes interns shapes and filters for as long as a pod has them.
type shapes struct {
	byKey   map[string]*Shape
	filters map[string]*filter
	lastID  uint64
	key     []byte
	// wanted counts pending pods by their selectors. Its version changes with its keys.
	wanted        map[*filter]int
	wantedVersion uint64
	// changes counts the pods that have taken or given up a shape since the mix was read.
	changes int
}

func newShapes() shapes {
	return shapes{byKey: map[string]*Shape{}, filters: map[string]*filter{}, wanted: map[*filter]int{}}
}

func (c *Cluster) takeShape(p *Pod) *Shape {
	selectedBy := c.termsSelecting(p)

	key := binary.AppendUvarint(c.shapes.key[:0], c.pools.generation)
	key = binary.AppendUvarint(key, uint64(c.Resources.allGPUs))
	key = append(key, p.Needs.Key...)
	for _, amount := range p.Needs.Amounts {
		key = binary.AppendUvarint(key, uint64(c.Resources.ids[amount.Resource]))
	}
	for _, t := range selectedBy {
		key = binary.AppendUvarint(key, t.id)
	}
	key = append(append(append(key, p.nodes.ofGang...), 0), p.nodes.ofQueue...)
	if p.nodes.isWary {
		key = append(key, 0, 'w')
	}
	key = c.appendDemand(p.nodes.access.appendKey(key), p.demand)
	c.shapes.key = key
	shape := c.shapes.byKey[string(key)]
	if shape == nil {
		shape = c.newShape(string(key), p.Needs, p.demand, p.nodes, selectedBy)
	}
	shape.pods++
	c.shapes.changes++
	c.shapes.countPending(shape, 1)
	p.Needs = shape.needs // one copy serves them all
	return shape
}

func (c *Cluster) appendDemand(key []byte, d *Demand) []byte {
	if !d.shapesPod() {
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
		ID: c.shapes.lastID, Request: c.Resources.Request(c.Resources.withAllGPUs(slices.Concat(needs.Amounts, demand.Amounts).Summed())),
		Perhaps: c.Resources.Request(c.Resources.withAllGPUs(demand.Perhaps)), Ports: slices.Concat(needs.Ports, demand.Ports), Allocators: demand.Allocators,
		Seeks: c.terms.lookUp(needs.Seeks), Avoids: c.terms.lookUp(needs.Avoids), SelectedBy: slices.Clip(selectedBy),
		Part: needs.Part, needs: needs, key: key, needsKey: needs.Key, isWary: nodes.isWary,
	}
	shape.Accelerators = c.Resources.Accelerators(Vector{}.Plus(shape.Request, 1))
	if at := slices.IndexFunc(needs.Amounts, func(a Amount) bool { return a.Resource == GPU }); at >= 0 {
		shape.wholeGPUs = int(min(needs.Amounts[at].Value, Boundless) / Whole)
	}
	for _, spread := range needs.Spreads {
		shape.Spreads = append(shape.Spreads, Spread{c.terms.byKey[spread.Term.Key], spread.MaxSkew, spread.MinDomains})
	}
	for _, wish := range needs.Wishes {
		shape.Wishes = append(shape.Wishes, Wish{c.terms.byKey[wish.Term.Key], wish.Weight})
	}
	for _, rule := range slices.Concat(nodes.filters(), []NodeFilter{needs.Filter}, demand.Filters) {
		if rule != nil {
			shape.filters = append(shape.filters, c.shapes.takeFilter(rule))
		}
	}
	if nodes.access != (Access{}) { // last, so that a node counts as set aside only if it would otherwise do
		shape.filters = append(shape.filters, c.shapes.takeFilter(windowFilter{cluster: c, Access: nodes.access}))
	}
	if needs.Filter != nil && shape.Accelerators > 0 {
		shape.selector = c.shapes.filters[needs.Filter.Key()]
	}
	c.shapes.byKey[key] = shape
	return shape
}

func (s *shapes) release(shape *Shape) {
	shape = shape.Plain()
	s.changes++
	s.countPending(shape, -1)
	if shape.pods--; shape.pods > 0 {
		return
	}
	delete(s.byKey, shape.key)
	for _, f := range shape.filters {
		s.releaseFilter(f)
	}
}

// reshape gives a pod the shape that it has now that terms or resource names have changed.
func (c *Cluster) reshape(p *Pod) {
	old, shape := p.Shape, c.takeShape(p)
	if p.Node != nil {
		shape = c.ShapeOn(shape, p.Node)
	}
	if shape != old {
		if p.Node != nil {
			c.shapes.countPending(shape, -1)
			c.shapes.countPending(old, 1)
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
