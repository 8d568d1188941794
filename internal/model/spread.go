package model

import (
	"math"
	"slices"

	"berth.dev/berth/internal/reason"
)

// SpreadSpec is a topology spread constraint that must hold.
type SpreadSpec struct {
	Term                *TermSpec
	MaxSkew, MinDomains int
}

// A Spread is a SpreadSpec in use.
type Spread struct {
	Term                *Term
	MaxSkew, MinDomains int
}

// WishSpec is a preference about other pods. With a positive weight it is to be near them, and with a negative
// one to be near few.
type WishSpec struct {
	Term   *TermSpec
	Weight int
}

// A Wish is a WishSpec in use.
type Wish struct {
	Term   *Term
	Weight int
}

// evenness is what a spread term's counts are compared with, as of some versions.
type evenness struct {
	layout, counts  uint64
	domains, fewest int
}

// fewest returns the least count among a term's eligible domains, and how many of those there are.
func (c *Cluster) fewest(t *Term) (count, domains int) {
	e := &t.evenness
	if e.layout != c.layout.version {
		names := map[string]struct{}{}
		for _, n := range c.Nodes() {
			if name, counts := t.domainOf(n); counts {
				names[name] = struct{}{}
			}
		}
		e.layout, e.domains, e.counts = c.layout.version, len(names), 0
	}
	if counts := t.selected[present]; e.counts != t.Version+1 {
		if e.counts, e.fewest = t.Version+1, 0; len(counts) >= e.domains && len(counts) > 0 {
			e.fewest = math.MaxInt
			for _, pods := range counts {
				e.fewest = min(e.fewest, pods)
			}
		}
	}
	return e.fewest, e.domains
}

// spreadSlots returns how many more pods of a shape its spread constraints allow on a node.
func (c *Cluster) spreadSlots(s *Shape, n *Node) int {
	slots := math.MaxInt
	for _, spread := range s.Spreads {
		t := spread.Term
		domain, has := n.Label(t.Level)
		fewest, domains := c.fewest(t)
		if domains < spread.MinDomains {
			fewest = 0
		}
		slack := spread.MaxSkew + fewest - t.selected[present][domain] - t.selected[expected][domain]
		switch {
		case !has || slack < 0:
			return 0
		case s.IsSelectedBy(t):
			slots = min(slots, slack)
		}
	}
	return slots
}

// Dislike says how far a node is from what a shape prefers. It is zero for one that prefers nothing.
func (c *Cluster) Dislike(s *Shape, n *Node) (dislike int) {
	for _, f := range s.filters {
		if c.refresh(f); n.ID < len(f.dislikes) {
			dislike += int(f.dislikes[n.ID])
		}
	}
	for _, wish := range s.Wishes {
		t := wish.Term
		domain, has := n.Label(t.Level)
		switch pods := t.selected[present][domain]; {
		case wish.Weight > 0 && (!has || pods == 0):
			dislike += wish.Weight
		case wish.Weight < 0 && has && t.Nodes != nil:
			fewest, _ := c.fewest(t)
			dislike -= wish.Weight * max(pods-fewest, 0)
		case wish.Weight < 0 && has:
			dislike -= wish.Weight * pods
		case wish.Weight < 0 && t.Nodes != nil: // to spread, it wants the label
			dislike -= wish.Weight * 100
		}
	}
	return dislike
}

// Evens returns the terms over whose domains the shape's pods are to be even, or would like to be.
func (s *Shape) Evens() (terms []*Term) {
	for _, spread := range s.Spreads {
		terms = append(terms, spread.Term)
	}
	for _, wish := range s.Wishes {
		if wish.Term.Nodes != nil {
			terms = append(terms, wish.Term)
		}
	}
	return terms
}

// terms lists every term that the needs declare.
func (needs *Needs) terms() []*TermSpec {
	terms := slices.Concat(needs.Seeks, needs.Avoids)
	for _, spread := range needs.Spreads {
		terms = append(terms, spread.Term)
	}
	for _, wish := range needs.Wishes {
		terms = append(terms, wish.Term)
	}
	return terms
}

// domainOf returns the domain in which pods on a node count toward the term, if they do.
func (t *Term) domainOf(n *Node) (domain string, counts bool) {
	domain, has := n.Label(t.Level)
	return domain, has && (t.Nodes == nil || t.Nodes.Rejects(n.Spec) == reason.None)
}
