package model

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
)

// layout is the arrangement of the nodes, worked out when it is first needed after that changes.
type layout struct {
	version  uint64
	ids      int
	spareIDs []int
	// altered holds the node behind each of the latest versions, as far back as those left the arrangement as it was.
	altered []*Node

	nodes      []*Node
	levels     map[string]*Level
	racks      *Level
	whole      *Level
	rackLabel  string
	topologies map[string]*Topology
}

// maxLevels bounds the cache of levels, since tenants choose the labels.
const maxLevels = 64

func (l *layout) invalidate() (version uint64) {
	l.nodes, l.levels, l.racks, l.whole, l.altered = nil, nil, nil, nil, nil
	l.version++
	return l.version
}

// isRearranged reports whether a change to a node's traits could alter Nodes, Racks or a Level that is in use.
func (l *layout) isRearranged(old, now *NodeSpec) bool {
	if old == nil || now == nil {
		return true
	}
	for _, either := range []*NodeSpec{old, now} {
		for label := range either.Labels {
			if old.Labels.Has(label) == now.Labels.Has(label) && old.Labels[label] == now.Labels[label] {
				continue
			}
			if l.levels[label] != nil || label == l.rackLabel || LooksLikeTopology(label) || len(l.topologies) > 0 {
				return true
			}
		}
	}
	return false
}

// noteTraits is invalidate for a change to one node that rearranges nothing.
func (l *layout) noteTraits(n *Node, nodes int) (version uint64) {
	if len(l.altered) >= nodes {
		l.altered = nil
	}
	l.altered = append(l.altered, n)
	l.version++
	return l.version
}

// TraitsVersion changes when a node comes or goes, or changes in a way that a NodeFilter could tell.
func (c *Cluster) TraitsVersion() uint64 { return c.layout.version }

// alteredSince returns some nodes that include all whose traits have changed since a version.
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
	// Outside holds the nodes that lack the label. Its Index follows the last of Domains.
	Outside *Domain

	seats []seat // by node id
}

// A Domain is the nodes that share one value of a level's label, in name order.
type Domain struct {
	Level *Level
	Name  string
	Index int
	Nodes []*Node
	// Offset is how many nodes are in the domains before it.
	Offset int
}

type seat struct {
	domain   *Domain
	position int
}

// Locate returns the domain of a node that exists, and the node's position in it.
func (l *Level) Locate(n *Node) (d *Domain, position int) {
	return l.seats[n.ID].domain, l.seats[n.ID].position
}

// All returns the domains, and last the nodes outside them.
func (l *Level) All() []*Domain { return append(slices.Clip(l.Domains), l.Outside) }

// Domain returns the domain at an index, which may be that of Outside.
func (l *Level) Domain(index int) *Domain {
	if index == l.Outside.Index {
		return l.Outside
	}
	return l.Domains[index]
}

// IsPerNode reports whether no two nodes share a domain.
func (l *Level) IsPerNode() bool { return len(l.Domains) == l.Outside.Offset }

// Nodes returns the nodes that exist, in name order, so that decisions do not depend on the order of events.
func (c *Cluster) Nodes() []*Node {
	if c.layout.nodes == nil {
		nodes := slices.AppendSeq(make([]*Node, 0, len(c.nodes)), maps.Values(c.nodes))
		nodes = slices.DeleteFunc(nodes, func(n *Node) bool { return n.Spec == nil })
		slices.SortFunc(nodes, func(a, b *Node) int { return cmp.Compare(a.Name, b.Name) })
		c.layout.nodes = nodes
	}
	return c.layout.nodes
}

// Level returns the division of the nodes by a label. It is the same pointer until they are rearranged.
func (c *Cluster) Level(label string) *Level {
	if level := c.layout.levels[label]; level != nil {
		return level
	}
	if c.layout.levels == nil || len(c.layout.levels) >= maxLevels {
		c.layout.levels = map[string]*Level{}
	}
	level := &Level{Label: label, seats: make([]seat, c.layout.ids)}
	level.Outside = &Domain{Level: level}
	byName := map[string]*Domain{}
	domainOf, _ := c.divisionBy(label)
	for _, n := range c.Nodes() {
		domain := level.Outside
		if name, has := domainOf(n); has {
			if domain = byName[name]; domain == nil {
				domain = &Domain{Level: level, Name: name}
				byName[name] = domain
			}
		}
		level.seats[n.ID] = seat{domain, len(domain.Nodes)}
		domain.Nodes = append(domain.Nodes, n)
	}
	level.Domains = slices.SortedFunc(maps.Values(byName), func(a, b *Domain) int { return cmp.Compare(a.Name, b.Name) })
	offset := 0
	for i, domain := range level.All() {
		domain.Index, domain.Offset = i, offset
		offset += len(domain.Nodes)
	}
	c.layout.levels[label] = level
	return level
}

// Whole returns the level that has no domain. All nodes are outside it, where they have their places in Nodes.
func (c *Cluster) Whole() *Level {
	if c.layout.whole == nil {
		c.layout.whole = c.Level("") // no node has that label
	}
	return c.layout.whole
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
	labels := map[string]struct{}{}
	for _, n := range c.Nodes() {
		for label := range n.Spec.Labels {
			labels[label] = struct{}{}
		}
	}
	racks := c.Whole()
	for _, label := range slices.Sorted(maps.Keys(labels)) {
		if !LooksLikeTopology(label) {
			continue
		}
		if level := c.Level(label); !level.IsPerNode() && len(level.Domains) > len(racks.Domains) {
			racks = level
		}
	}
	c.layout.racks = racks
	return racks
}
