package model

import (
	"math"
	"slices"

	"github.com/bits-and-blooms/bitset"
	"github.com/cespare/xxhash/v2"

	"berth.dev/berth/internal/reason"
)

// filter remembers a NodeFilter's verdict on every node.
type filter struct {
	NodeFilter
	users int

	version  uint64 // of the layout that the rest reflects
	hash     uint64
	passes   bitset.BitSet
	dislikes []uint16       // by node id, as far as any is not zero
	domains  map[string]int // by level, once asked for: how many have a node that passes
	rivals   rivals
}

// rivals sums up the selectors of pending pods that have fewer nodes to choose from than some other.
type rivals struct {
	version, hash uint64
	nodes         bitset.BitSet
}

// takeFilter returns nil for no rule.
func (s *shapes) takeFilter(rule NodeFilter) *filter {
	if rule == nil {
		return nil
	}
	f := s.filters[rule.Key()]
	if f == nil {
		f = &filter{NodeFilter: rule}
		s.filters[rule.Key()] = f
	}
	f.users++
	return f
}

func (s *shapes) releaseFilter(f *filter) {
	if f == nil {
		return
	}
	if f.users--; f.users == 0 {
		delete(s.filters, f.Key())
	}
}

func (c *Cluster) refresh(f *filter) {
	if f.version == c.layout.version {
		return
	}
	preference, _ := f.NodeFilter.(NodePreference)
	for _, n := range c.alteredSince(f.version) {
		if n.version <= f.version || n.Spec == nil {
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
	f.passes.InPlaceIntersection(&c.layout.existing)
	f.version, f.hash, f.domains = c.layout.version, xxhash.Sum64String(f.Key()), nil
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

// MostNodesFor returns how many nodes admit a shape, at the most.
func (c *Cluster) MostNodesFor(s *Shape) int {
	most := len(c.Nodes())
	for _, f := range s.filters {
		c.refresh(f)
		most = min(most, int(f.passes.Count()))
	}
	return most
}

func (c *Cluster) domainsPassing(f *filter, label string) int {
	if c.refresh(f); f.domains == nil {
		f.domains = map[string]int{}
	}
	count, known := f.domains[label]
	if !known {
		for _, d := range c.Level(label).Domains {
			if slices.ContainsFunc(d.Nodes, func(n *Node) bool { return f.passes.Test(uint(n.ID)) }) {
				count++
			}
		}
		f.domains[label] = count
	}
	return count
}

// FilterKey is equal for shapes that the same rules keep off nodes, whatever nodes there are.
func (s *Shape) FilterKey() (key string) {
	for _, f := range s.filters {
		key += f.Key()
	}
	return key
}

// FilterHash is equal for shapes that admit the same nodes and, but for their terms, dislike the same.
func (c *Cluster) FilterHash(s *Shape) (hash uint64) {
	hash = c.distrustHash(s)
	for _, f := range s.filters {
		c.refresh(f)
		hash += f.hash
	}
	if s.selector != nil {
		hash -= c.rivalsOf(s.selector).hash
	}
	return hash
}

// countPending follows a pod that begins to wait for a node, or with a sign of -1 one that ceases to.
func (s *shapes) countPending(shape *Shape, sign int) {
	if shape.selector != nil && add(s.wanted, shape.selector, sign) == max(sign, 0) {
		s.wantedVersion++
	}
}

// rivalsOf works them out afresh only when a selector has gained its first pending pod or lost its last.
func (c *Cluster) rivalsOf(f *filter) *rivals {
	r, version := &f.rivals, c.shapes.wantedVersion+c.layout.version
	if r.version == version {
		return r
	}
	*r = rivals{version: version}
	c.refresh(f)
	for rival := range c.shapes.wanted {
		if c.refresh(rival); rival != f && rival.passes.Count() < f.passes.Count() {
			r.nodes.InPlaceUnion(&rival.passes)
			r.hash += rival.hash << 1
		}
	}
	return r
}
