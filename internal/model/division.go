package model

import (
	"cmp"
	"iter"
	"maps"
	"reflect"
	"strings"
)

// A Topology is an object that defines levels which no one node label tells. The names of such levels have a space in
// them, which no label has.
type Topology struct {
	// Name includes its kind.
	Name string
	Divider
}

// A Divider defines levels, alone or with others of its kind.
type Divider interface {
	// Divide returns nil for a level that it has no part in. All that have a part in one must agree.
	Divide(c *Cluster, level string) Division
}

// A Division names the domain of a node at some level.
type Division func(*Node) (domain string, has bool)

// Topologies yields them all, in no order.
func (c *Cluster) Topologies() iter.Seq[*Topology] { return maps.Values(c.layout.topologies) }

func (t *Topology) setIn(c *Cluster) {
	if !reflect.DeepEqual(c.layout.topologies[t.Name], t) {
		t.removeFrom(c)
		c.layout.topologies[t.Name] = t
	}
}

func (t *Topology) removeFrom(c *Cluster) {
	delete(c.layout.topologies, t.Name)
	c.layout.invalidate()
	c.changes.Layout, c.relink = true, true
}

// divisionBy returns how a level divides the nodes. If no Topology defines it, it is taken for a label, and exists
// only if it could be one.
func (c *Cluster) divisionBy(level string) (_ Division, exists bool) {
	isLabel := !strings.Contains(level, " ")
	if !isLabel {
		for t := range c.Topologies() {
			if division := t.Divide(c, level); division != nil {
				return division, true
			}
		}
	}
	return func(n *Node) (string, bool) { return n.Label(level) }, isLabel
}

// missingLevel returns a level that a group or one below it requires, but that does not exist.
func (c *Cluster) missingLevel(g *GroupSpec) (missing string) {
	if g == nil {
		return ""
	}
	if g.Required != "" {
		if _, exists := c.divisionBy(g.Required); !exists {
			return g.Required
		}
	}
	for _, child := range g.Children {
		missing = cmp.Or(missing, c.missingLevel(child))
	}
	return missing
}
