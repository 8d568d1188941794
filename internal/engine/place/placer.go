// Package place finds nodes for a gang's pods, all or nothing. It leaves the cluster as it found it.
//
// A search walks the gang's tree, choosing subgroups, pods and topology domains, and backtracks when a
// choice fails. It first places pods greedily as it goes. Where that fails although the slot counts say
// that the gang may fit, it walks again and packs exactly. Both are limited in steps, never in time.
package place

import (
	"iter"
	"slices"

	"berth.dev/berth/internal/model"
)

// A Plan puts pods on nodes, in an order that their affinity allows.
type Plan []Move

// A Move puts the next Count pods of a batch on a node.
type Move struct {
	Batch *model.Batch
	Node  *model.Node
	Count int
}

// Outcome is how a search ended.
type Outcome uint8

// The outcomes.
const (
	NoRoom Outcome = iota
	Placed
	OutOfSteps
)

// A Placer searches one cluster, and keeps what it has counted from one search to the next.
type Placer struct {
	cluster *model.Cluster
	tallies tallies
	search  search
	// failed spares a gang that grows pod by pod from searching again for a subgroup that does not fit.
	failed map[*model.Group]Outcome
}

// New returns a placer for the cluster.
func New(cluster *model.Cluster) *Placer {
	p := &Placer{cluster: cluster, tallies: newTallies(cluster), failed: map[*model.Group]Outcome{}}
	p.search = search{Placer: p, outlines: map[*model.Group]*outline{}}
	return p
}

// Reconsider forgets which subgroups did not fit. Call it after anything that could help them.
func (p *Placer) Reconsider() { clear(p.failed) }

// Next plans a gang's next step: its minimum if it lacks that, else one surplus subgroup or pod.
// The plan is valid until the next search.
func (p *Placer) Next(g *model.Gang) (Plan, Outcome) {
	outcome := NoRoom
	for u := range nextUnits(g) {
		result, known := p.failed[u.group]
		if !known {
			result = p.search.run(u)
		}
		if result == Placed {
			return p.search.moves, Placed
		}
		if u.batch == nil && u.group.Parent != nil {
			p.failed[u.group] = result
		}
		outcome = max(outcome, result)
	}
	return nil, outcome
}

// HasNext reports whether a gang has the pods for a next step.
func HasNext(g *model.Gang) bool {
	for range nextUnits(g) {
		return true
	}
	return false
}

// A unit starts whole or not at all: a group's minimum or, if batch is set, one more pod of a leaf.
type unit struct {
	group *model.Group
	batch *model.Batch
}

// nextUnits yields what a gang could start next, best first.
func nextUnits(g *model.Gang) iter.Seq[unit] {
	return func(yield func(unit) bool) {
		switch root := g.Root; {
		case root == nil || root.Waiting == 0:
		case !root.IsFormed():
			_ = root.CanForm && yield(unit{group: root})
		default:
			_ = surplusGroups(root, true, yield) && surplusGroups(root, false, yield) && surplusPods(root, yield)
		}
	}
}

// surplusGroups yields the subgroups that could form below a formed group: those that have begun, or the others.
func surplusGroups(formed *model.Group, begun bool, yield func(unit) bool) bool {
	return !slices.ContainsFunc(formed.Children, func(child *model.Group) (stop bool) {
		if child.IsFormed() {
			return child.Waiting > 0 && !surplusGroups(child, begun, yield)
		}
		return child.CanForm && (child.Placed > 0) == begun && !yield(unit{group: child})
	})
}

func surplusPods(formed *model.Group, yield func(unit) bool) bool {
	for _, b := range formed.Batches {
		if !yield(unit{formed, b}) {
			return false
		}
	}
	return !slices.ContainsFunc(formed.Children, func(child *model.Group) (stop bool) {
		return child.IsFormed() && !surplusPods(child, yield)
	})
}
