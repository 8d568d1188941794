package model

import (
	"math"
	"slices"
	"sort"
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

// fewest returns the least count among a term's eligible domains, and how many of those there are.
func (c *Cluster) fewest(t *Term) (count, domains int) {
	above, domains := t.selected[present].above, c.domainsPassing(t.eligible, t.Level)
	return sort.Search(len(above), func(k int) bool { return above[k] < max(domains, 1) }), domains
}

// Baseline changes with whatever bears on a shape's slots and dislikes beyond a node and its domains' Neighbours.
func (c *Cluster) Baseline(s *Shape) (baseline uint64) {
	if s.IsFirstOfItsSet() {
		baseline++
	}
	if len(s.Allocators) > 0 {
		baseline += c.supplies.version << 1
	}
	for _, t := range s.Evens() {
		fewest, domains := c.fewest(t)
		baseline += t.selected[present].hash * uint64(fewest<<24+domains)
	}
	return baseline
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
		slack := spread.MaxSkew + fewest - t.selected[present].pods[domain] - t.selected[expected].pods[domain]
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
	dislike = s.distrust(n)
	for _, f := range s.filters {
		if c.refresh(f); n.ID < len(f.dislikes) {
			dislike += int(f.dislikes[n.ID])
		}
	}
	if s.selector != nil && c.rivalsOf(s.selector).nodes.Test(uint(n.ID)) {
		dislike++
	}
	for _, wish := range s.Wishes {
		t := wish.Term
		domain, has := n.Label(t.Level)
		switch pods := t.selected[present].pods[domain]; {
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
