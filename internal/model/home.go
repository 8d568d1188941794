package model

import (
	"cmp"
	"maps"
	"slices"
)

// homes counts a group's running pods in each domain of a level, so that one that grows need not look at them all again.
type homes struct {
	level   *Level
	version uint64 // of the layout
	pods    map[*Domain]int
}

// IsRunning reports whether the pod is live on a node that exists.
func (p *Pod) IsRunning() bool { return p.Node != nil && p.Node.Spec != nil && p.IsLive() }

// Home returns the domain that a group's running pods have fixed for its required topology, or nil. Each revision of
// a Deployment has its own, and this is that of the pod whose turn is next.
func (c *Cluster) Home(g *Group) *Domain {
	return cmp.Or(c.homesAt(g, g.Spec.Required, &g.homes[0], func(p *Pod) bool {
		return len(g.Batches) == 0 || p.Deployment == "" || p.Deployment != g.Batches[0].Pods[0].Deployment || p.Owner == g.Batches[0].Pods[0].Owner
	})...)
}

// FormerHome returns, for a group with no Home, the domain of its other revisions, or nil.
func (c *Cluster) FormerHome(g *Group) *Domain {
	return cmp.Or(c.homesAt(g, g.Spec.Required, &g.homes[2], (*Pod).IsLive)...)
}

// PreferredHomes returns the domains of a group's preferred level where it has pods, the one with most first.
func (c *Cluster) PreferredHomes(g *Group) []*Domain {
	return c.homesAt(g, g.Spec.Preferred, &g.homes[1], (*Pod).IsLive)
}

// PeersRacks returns the racks where a group has pods, the one with most first, unless it has a preferred level.
func (c *Cluster) PeersRacks(g *Group) []*Domain {
	if g.Placed == 0 || g.Spec.Preferred != "" {
		return nil
	}
	return c.homesAt(g, c.Racks().Label, &g.homes[1], (*Pod).IsLive)
}

func (c *Cluster) homesAt(g *Group, label string, known **homes, counts func(*Pod) bool) []*Domain {
	if g.Placed == 0 || label == "" {
		return nil
	}
	h := *known
	if h == nil || h.level != c.Level(label) || h.version != c.layout.version {
		h = &homes{c.Level(label), c.layout.version, map[*Domain]int{}}
		for _, p := range g.Gang.Pods {
			if p.IsRunning() && g.Contains(p.Group) && counts(p) {
				h.pods[h.level.Locate(p.Node)]++
			}
		}
		*known = h
	}
	delete(h.pods, h.level.Outside)
	return slices.SortedFunc(maps.Keys(h.pods), func(a, b *Domain) int { return cmp.Or(h.pods[b]-h.pods[a], a.Compare(b)) })
}

// noteHome follows a pod that has been given a node.
func (c *Cluster) noteHome(g *Group, n *Node) {
	for _, h := range g.homes {
		if h != nil && h.version == c.layout.version {
			h.pods[h.level.Locate(n)]++
		}
	}
}
