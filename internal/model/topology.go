package model

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/bits-and-blooms/bitset"
)

// layout is the arrangement of the nodes. A level is built when it is first needed, and then follows each node that changes.
type layout struct {
	version  uint64
	ids      int
	spareIDs []int
	// existing holds the ids of the nodes that exist, and altered the node behind each of the latest versions.
	existing bitset.BitSet
	altered  []*Node
	labels   map[string]labelUse

	levels               map[string]*Level
	whole, single, racks *Level
	rackLabel            string
	topologies           map[string]*Topology
}

// labelUse is how many nodes have a label.
type labelUse struct {
	nodes             int
	looksLikeTopology bool
}

// maxLevels bounds the cache of levels, since tenants choose the labels.
const maxLevels = 64

// invalidate forgets the levels that are not plain labels, which can move any number of nodes.
func (l *layout) invalidate() {
	maps.DeleteFunc(l.levels, func(label string, _ *Level) bool { return strings.Contains(label, " ") })
}

// note has the filters look at a node again.
func (l *layout) note(n *Node) {
	if len(l.altered) >= l.ids {
		l.altered = nil
	}
	l.version++
	n.version, l.altered = l.version, append(l.altered, n)
}

// relocate follows a change to a node's traits.
func (c *Cluster) relocate(n *Node, old *NodeSpec) {
	l := &c.layout
	l.note(n)
	l.racks = nil
	l.existing.SetTo(uint(n.ID), n.Spec != nil)
	l.countLabels(n.Spec, 1)
	l.countLabels(old, -1)
	moved := old == nil || n.Spec == nil
	if len(l.topologies) > 0 && (moved || !maps.Equal(old.Labels, n.Spec.Labels)) {
		l.invalidate()
		moved = true
	}
	for _, level := range slices.AppendSeq([]*Level{l.whole, l.single}, maps.Values(l.levels)) {
		moved = (level != nil && level.seat(n)) || moved
	}
	// Even if it stays where it is, pods elsewhere may now spread over it, or not.
	c.changes.Layout, c.changes.Peers = c.changes.Layout || moved, c.changes.Peers || !moved
}

func (l *layout) countLabels(node *NodeSpec, sign int) {
	if node == nil {
		return
	}
	for label := range node.Labels {
		use, known := l.labels[label]
		l.labels[label] = labelUse{use.nodes + sign, use.looksLikeTopology || (!known && LooksLikeTopology(label))}
		if use.nodes+sign == 0 {
			delete(l.labels, label)
		}
	}
}

// TraitsVersion changes when a node comes or goes, or changes in a way that a NodeFilter could tell.
func (c *Cluster) TraitsVersion() uint64 { return c.layout.version }

// alteredSince returns some nodes that include all whose traits have changed since a version. Some may have gone.
func (c *Cluster) alteredSince(version uint64) []*Node {
	if l := &c.layout; l.version-version <= uint64(len(l.altered)) {
		return l.altered[len(l.altered)-int(l.version-version):]
	}
	return c.Nodes()
}

func (l *layout) takeID() int {
	if last := len(l.spareIDs) - 1; last >= 0 {
		id := l.spareIDs[last]
		l.spareIDs = l.spareIDs[:last]
		return id
	}
	l.ids++
	return l.ids - 1
}

// A Level divides the nodes into domains by one label.
type Level struct {
	Label string
	// Domains are in name order.
	Domains []*Domain
	// Outside holds the nodes that lack the label.
	Outside *Domain

	division Division
	byNode   []*Domain // by id
	inside   int       // how many nodes are in Domains
}

// A Domain is the nodes that share one value of a level's label, in name order.
type Domain struct {
	Level *Level
	Name  string
	Nodes []*Node
}

// IsOutside reports whether its nodes have in common only that they lack the label.
func (d *Domain) IsOutside() bool { return d == d.Level.Outside }

// Compare orders a level's domains by name, with Outside last.
func (d *Domain) Compare(other *Domain) int {
	return cmp.Or(TrueFirst(other.IsOutside(), d.IsOutside()), strings.Compare(d.Name, other.Name))
}

// CompareName orders nodes by name.
func (n *Node) CompareName(other *Node) int { return strings.Compare(n.Name, other.Name) }

func newLevel(label string, by Division, nodes []*Node) *Level {
	l := &Level{Label: label, division: by}
	l.Outside = &Domain{Level: l}
	for _, n := range nodes {
		l.seat(n)
	}
	return l
}

// seat puts a node in the domain where it now belongs, and reports whether that is another.
func (l *Level) seat(n *Node) (moved bool) {
	l.byNode = WithIndex(l.byNode, n.ID)
	from, to := l.byNode[n.ID], l.domainFor(n)
	if from == to {
		return false
	}
	if l.byNode[n.ID] = to; to != nil {
		if to.Nodes = insertSorted(to.Nodes, n, (*Node).CompareName); !to.IsOutside() {
			l.inside++
		}
	}
	if from != nil {
		if from.Nodes = deleteSorted(from.Nodes, n, (*Node).CompareName); !from.IsOutside() {
			if l.inside--; len(from.Nodes) == 0 {
				l.Domains = deleteSorted(l.Domains, from, (*Domain).Compare)
			}
		}
	}
	return true
}

// domainFor makes the node's domain if there is none yet. It returns nil for a node that has gone.
func (l *Level) domainFor(n *Node) *Domain {
	if n.Spec == nil {
		return nil
	}
	name, has := l.division(n)
	if !has {
		return l.Outside
	}
	at, exists := slices.BinarySearchFunc(l.Domains, name, func(d *Domain, name string) int { return strings.Compare(d.Name, name) })
	if !exists {
		l.Domains = slices.Insert(l.Domains, at, &Domain{Level: l, Name: name})
	}
	return l.Domains[at]
}

func insertSorted[T any](list []T, item T, compare func(a, b T) int) []T {
	at, _ := slices.BinarySearchFunc(list, item, compare)
	return slices.Insert(list, at, item)
}

func deleteSorted[T any](list []T, item T, compare func(a, b T) int) []T {
	at, _ := slices.BinarySearchFunc(list, item, compare)
	return slices.Delete(list, at, at+1)
}

// Locate returns the domain of a node that exists.
func (l *Level) Locate(n *Node) *Domain { return l.byNode[n.ID] }

// All returns the domains, and last the nodes outside them.
func (l *Level) All() []*Domain { return append(slices.Clip(l.Domains), l.Outside) }

// Split returns the nodes of each domain, of those that are among some. It leaves out the nodes outside.
func (l *Level) Split(nodes []*Node) (parts [][]*Node) {
	some := map[*Domain][]*Node{}
	for _, n := range nodes {
		some[l.Locate(n)] = append(some[l.Locate(n)], n)
	}
	delete(some, l.Outside)
	for _, d := range slices.SortedFunc(maps.Keys(some), (*Domain).Compare) {
		parts = append(parts, some[d])
	}
	return parts
}

// IsPerNode reports whether no two nodes share a domain.
func (l *Level) IsPerNode() bool { return len(l.Domains) == l.inside }

// Nodes returns the nodes that exist, in name order, so that decisions do not depend on the order of events.
// The list is valid until a node comes or goes.
func (c *Cluster) Nodes() []*Node { return c.Whole().Outside.Nodes }

// Level returns the division of the nodes by a label.
func (c *Cluster) Level(label string) *Level {
	level := c.layout.levels[label]
	if level == nil {
		if len(c.layout.levels) >= maxLevels {
			clear(c.layout.levels)
		}
		by, _ := c.divisionBy(label)
		level = newLevel(label, by, c.Nodes())
		c.layout.levels[label] = level
	}
	return level
}

// Whole returns the level that has no domain. All nodes are outside it.
func (c *Cluster) Whole() *Level {
	if c.layout.whole == nil {
		nodes := slices.SortedFunc(maps.Values(c.nodes), (*Node).CompareName)
		c.layout.whole = newLevel("", func(*Node) (string, bool) { return "", false }, nodes)
	}
	return c.layout.whole
}

// Single returns the level at which each node is a domain, whatever its labels.
func (c *Cluster) Single() *Level {
	if c.layout.single == nil {
		c.layout.single = newLevel("", func(n *Node) (string, bool) { return n.Name, true }, c.Nodes())
	}
	return c.layout.single
}

var topologyLabel = regexp.MustCompile(`(?i)topology|(^|[-_./])(rack|block|clique)([-_.]?(id|name))?$`)

// LooksLikeTopology reports whether Racks considers a node label.
func LooksLikeTopology(label string) bool { return topologyLabel.MatchString(label) }

// SetRackLabel names the level that Racks returns. If the label is empty, Racks finds one.
func (c *Cluster) SetRackLabel(label string) { c.layout.rackLabel, c.layout.racks = label, nil }

// Racks returns the level whose domains packing keeps whole: unless one is set, then of the node labels that
// look like topology, the one with the smallest domains that are more than single nodes.
func (c *Cluster) Racks() *Level {
	if c.layout.racks == nil && c.layout.rackLabel != "" {
		c.layout.racks = c.Level(c.layout.rackLabel)
	}
	if c.layout.racks != nil {
		return c.layout.racks
	}
	racks := c.Whole()
	for label, use := range c.layout.labels {
		if !use.looksLikeTopology {
			continue
		}
		if level := c.Level(label); !level.IsPerNode() && cmp.Or(len(level.Domains)-len(racks.Domains), strings.Compare(racks.Label, label)) > 0 {
			racks = level
		}
	}
	c.layout.racks = racks
	return racks
}

// TopologyLevels returns the racks, and then the other levels that look like topology, from the smallest domains up.
func (c *Cluster) TopologyLevels() []*Level {
	var wider []*Level
	for label, use := range c.layout.labels {
		if use.looksLikeTopology && len(c.Level(label).Domains) < len(c.Racks().Domains) {
			wider = append(wider, c.Level(label))
		}
	}
	slices.SortFunc(wider, func(a, b *Level) int { return cmp.Or(len(b.Domains)-len(a.Domains), strings.Compare(a.Label, b.Label)) })
	return append([]*Level{c.Racks()}, wider...)
}
