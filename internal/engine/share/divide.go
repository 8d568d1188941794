package share

import (
	"cmp"
	"math"
	"slices"

	"berth.dev/berth/internal/model"
)

// Refresh brings the shares up to date, and returns the queues whose share changed. It looks only at the
// siblings of queues whose demand or share changed.
func (t *Tree) Refresh() (reshared []*Queue) {
	switch {
	case len(t.Root.terms) != t.cluster.Resources.Len():
		t.Rebuild()
	case !t.capacity.Equal(t.cluster.Capacity()):
		t.rescale()
	}
	if t.Root.stale {
		t.overdrawn, t.version = t.overdrawn[:0], t.version+1
		t.Root.sumWants()
		t.divide(t.Root)
	}
	reshared, t.reshared = t.reshared, nil
	return reshared
}

// rescale works out what depends on the cluster's size but not on demand.
func (t *Tree) rescale() {
	t.capacity = slices.Clone(t.cluster.Capacity())
	for r := range t.Root.terms {
		terms := &t.Root.terms[r]
		terms.part = float64(t.capacity.Of(model.Resource(r)))
		terms.sure, terms.firm = terms.part, min(terms.guarantee, terms.part)
	}
	t.scale(t.Root)
	for r := range t.Root.terms {
		t.Root.terms[r].firm = 0 // the root keeps nothing for itself
	}
	t.Root.updateKept()
}

func (t *Tree) scale(q *Queue) {
	q.stale = true
	for r := range q.terms {
		q.terms[r].unused, q.terms[r].kept = margin{}, margin{}
		var guaranteed float64
		for _, child := range q.Children {
			guaranteed += child.terms[r].guarantee
		}
		for _, child := range q.Children {
			// Whole units, so that adding and taking away never drifts.
			child.terms[r].firm = math.Floor(child.terms[r].guarantee*min(q.terms[r].firm/max(guaranteed, 1), 1) + tolerance)
		}
		for i, sure := range t.split(q, r, q.terms[r].sure, func(child *terms) float64 { return child.limit }) {
			terms := &q.Children[i].terms[r]
			before := terms.promise()
			if terms.sure = sure.amount; terms.promise() != before {
				t.noteChanged(q.Children[i])
			}
		}
	}
	for _, child := range q.Children {
		t.scale(child)
		child.updateKept()
	}
}

func (q *Queue) sumWants() {
	for r := range q.terms {
		// A demand that has overflowed still counts as large.
		q.terms[r].want, q.terms[r].idle = float64(uint64(q.own.Demand.Of(model.Resource(r)))), 0
	}
	for _, child := range q.Children {
		if child.stale {
			child.sumWants()
		}
		for r := range q.terms {
			below := &child.terms[r]
			q.terms[r].want += max(below.want, below.firm)
			q.terms[r].idle += below.idle + max(below.firm-below.want, 0)
		}
	}
	for r := range q.terms {
		q.terms[r].want = min(q.terms[r].want, q.terms[r].limit)
	}
}

// divide shares out a queue's part among its children, and on down wherever that changes anything.
func (t *Tree) divide(q *Queue) {
	q.stale = false
	if len(q.Children) == 0 {
		return
	}
	for r := range q.terms {
		for i, p := range t.split(q, r, q.terms[r].part, func(child *terms) float64 { return child.want }) {
			child := q.Children[i]
			terms := &child.terms[r]
			share := max(min(p.amount, terms.want)-terms.idle, 0)
			if share != terms.share {
				t.noteChanged(child)
				t.reshared = append(t.reshared, child)
			}
			child.stale = child.stale || p.amount != terms.part
			terms.part, terms.share = p.amount, share
		}
	}
	for _, child := range q.Children {
		if child.stale {
			t.divide(child)
		}
	}
}

// A portion is one child's amount while a total is being split, with how much more it may take and how fast.
type portion struct{ amount, room, weight float64 }

// split divides a total of one resource among a queue's children: first their guarantees, then what they deserve,
// then what those with no bound on that want, and the rest by weight. The result is valid until the next call.
func (t *Tree) split(q *Queue, r int, total float64, want func(*terms) float64) []portion {
	portions, anyUnbounded := t.scratch[:0], false
	for _, child := range q.Children {
		terms := &child.terms[r]
		p := portion{terms.firm, min(terms.deserved, want(terms)) - terms.firm, terms.deserved - terms.firm}
		if terms.isUnbounded() {
			p.room, anyUnbounded = 0, true
		}
		portions, total = append(portions, p), total-terms.firm
	}
	t.scratch = portions
	total = pour(total, portions)
	byWeight := func(onlyUnbounded bool) {
		for i, child := range q.Children {
			if portions[i].room = 0; !onlyUnbounded || child.terms[r].isUnbounded() {
				portions[i].room, portions[i].weight = want(&child.terms[r])-portions[i].amount, child.Spec.Weight
			}
		}
		total = pour(total, portions)
	}
	if anyUnbounded {
		byWeight(true)
	}
	byWeight(false)
	return portions
}

// pour raises the portions in proportion to their weights, each until its room is full, and returns what is left.
func pour(total float64, portions []portion) (left float64) {
	var room, weight float64
	for i := range portions {
		p := &portions[i]
		if p.room <= 0 || p.weight <= 0 {
			p.room, p.weight = 0, 0
		}
		room, weight = room+p.room, weight+p.weight
	}
	level := math.Inf(1)
	if room > total {
		open := slices.DeleteFunc(slices.Clone(portions), func(p portion) bool { return p.weight == 0 })
		slices.SortFunc(open, func(a, b portion) int { return cmp.Compare(a.room/a.weight, b.room/b.weight) })
		rest := max(total, 0)
		for _, p := range open {
			if level = rest / weight; p.room > level*p.weight {
				break
			}
			rest, weight = rest-p.room, weight-p.weight
		}
	}
	for i := range portions {
		if p := &portions[i]; p.weight > 0 {
			p.amount += min(p.room, level*p.weight)
		}
	}
	return max(total-room, 0)
}
