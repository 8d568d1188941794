package model

import (
	"cmp"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
)

// Levels that are not node labels have a space in their names, which no label has.
const (
	tierPrefix      = "tier "
	namedTierPrefix = "tier named "
	schemeInfix     = " of topology "
)

// TierLevel names the level whose domains are the widest zones of at most a tier.
func TierLevel(tier int) string { return tierPrefix + strconv.Itoa(tier) }

// NamedTierLevel is TierLevel for the tier that has a name.
func NamedTierLevel(name string) string { return namedTierPrefix + name }

// SchemeLevel names one of a scheme's levels, by its label or its alias.
func SchemeLevel(scheme, level string) string { return level + schemeInfix + scheme }

// A Zone is a part of the network that lists its members, where no node label tells them.
type Zone struct {
	Name string
	// Tier is lower for tighter zones.
	Tier         int
	TierName     string
	Nodes, Zones Members
}

// Members are those that any of the three picks.
type Members struct {
	Names     []string
	Patterns  []*regexp.Regexp
	Selectors []labels.Selector
}

// A Scheme is a named list of node labels, widest first. A domain's nodes agree on its label and on all before it.
type Scheme struct {
	Name   string
	Levels []SchemeEntry
}

// A SchemeEntry is a node label, and another name for it.
type SchemeEntry struct{ Label, Alias string }

func (z *Zone) setIn(c *Cluster)        { rearrange(c, &c.layout.zones, z.Name, z) }
func (z *Zone) removeFrom(c *Cluster)   { rearrange(c, &c.layout.zones, z.Name, nil) }
func (s *Scheme) setIn(c *Cluster)      { rearrange(c, &c.layout.schemes, s.Name, s) }
func (s *Scheme) removeFrom(c *Cluster) { rearrange(c, &c.layout.schemes, s.Name, nil) }

func rearrange[T Zone | Scheme](c *Cluster, in *map[string]*T, name string, to *T) {
	switch {
	case reflect.DeepEqual((*in)[name], to):
		return
	case to == nil:
		delete(*in, name)
	case *in == nil:
		*in = map[string]*T{name: to}
	default:
		(*in)[name] = to
	}
	c.layout.invalidate()
	c.changes.Layout, c.relink = true, true
}

// A division names the domain of a node at some level.
type division func(*Node) (domain string, has bool)

// divisionBy returns how a level divides the nodes, or false if it names a tier or a scheme that there is not.
func (c *Cluster) divisionBy(level string) (division, bool) {
	if name, is := strings.CutPrefix(level, tierPrefix); is {
		tier, err := strconv.Atoi(name)
		exists := false
		for _, z := range c.layout.zones {
			if err != nil && NamedTierLevel(z.TierName) == level {
				tier, exists = max(tier, z.Tier), true
			}
			exists = exists || (err == nil && z.Tier <= tier)
		}
		return c.byZone(tier), exists
	}
	if entry, name, is := strings.Cut(level, schemeInfix); is {
		var levels []SchemeEntry
		if s := c.layout.schemes[name]; s != nil {
			levels = s.Levels[:1+slices.IndexFunc(s.Levels, func(e SchemeEntry) bool { return e.Label == entry || e.Alias == entry })]
		}
		return byLabels(levels), len(levels) > 0
	}
	return func(n *Node) (string, bool) { return n.Label(level) }, true
}

func byLabels(levels []SchemeEntry) division {
	return func(n *Node) (string, bool) {
		values := make([]string, len(levels))
		for i, level := range levels {
			var has bool
			if values[i], has = n.Label(level.Label); !has {
				return "", false
			}
		}
		return strings.Join(values, "/"), len(levels) > 0
	}
}

// byZone puts off its work until it is first asked, since most callers only check that a level exists.
func (c *Cluster) byZone(tier int) division {
	var widest map[string]string
	return func(n *Node) (string, bool) {
		if widest == nil {
			widest = c.widestZones(tier)
		}
		name, has := widest[n.Name]
		return name, has
	}
}

// widestZones returns, by node, the widest zone of at most a tier. Only a higher tier can hold a zone, so there is no cycle.
func (c *Cluster) widestZones(tier int) map[string]string {
	zones := slices.SortedFunc(maps.Values(c.layout.zones), func(a, b *Zone) int { return cmp.Or(b.Tier-a.Tier, cmp.Compare(a.Name, b.Name)) })
	zones = slices.DeleteFunc(zones, func(z *Zone) bool { return z.Tier > tier })
	tops, widest := map[*Zone]string{}, map[string]string{}
	for i, z := range zones {
		tops[z] = z.Name
		if above := slices.IndexFunc(zones[:i], func(o *Zone) bool { return o.Tier > z.Tier && o.Zones.pick(z.Name, nil) }); above >= 0 {
			tops[z] = tops[zones[above]]
		}
		names := slices.Clip(z.Nodes.Names)
		if len(z.Nodes.Patterns)+len(z.Nodes.Selectors) > 0 {
			for _, n := range c.Nodes() {
				if z.Nodes.pick(n.Name, n.Spec.Labels) {
					names = append(names, n.Name)
				}
			}
		}
		for _, name := range names {
			widest[name] = cmp.Or(widest[name], tops[z])
		}
	}
	return widest
}

func (m *Members) pick(name string, has labels.Set) bool {
	return slices.Contains(m.Names, name) ||
		slices.ContainsFunc(m.Patterns, func(pattern *regexp.Regexp) bool { return pattern.MatchString(name) }) ||
		slices.ContainsFunc(m.Selectors, func(s labels.Selector) bool { return s.Matches(has) })
}

// missingLevel returns a level that a group or one below it requires, but that does not exist.
func (c *Cluster) missingLevel(g *GroupSpec) string {
	if g == nil {
		return ""
	}
	if strings.Contains(g.Required, " ") {
		if _, exists := c.divisionBy(g.Required); !exists {
			return g.Required
		}
	}
	missing := c.missingLevel(g.Segment)
	for _, child := range g.Children {
		missing = cmp.Or(missing, c.missingLevel(child))
	}
	return missing
}
