package share

import (
	"cmp"
	"math"
	"slices"

	"berth.dev/berth/internal/model"
)

// Refresh brings the shares up to date, and returns the queues whose share or promise changed. It looks only at the
// siblings of queues whose demand or share changed.
func (t *Tree) Refresh() (changed []*Queue) {
	switch {
	case len(t.Root.terms) != t.cluster.Resources.Len():
		t.Rebuild()
	case !t.capacity.Equal(t.cluster.Capacity()) || t.traits != t.cluster.TraitsVersion():
		t.rescale()
	}
	if t.Root.stale {
		t.version++
		t.Root.sumWants()
		t.followRooms()
		t.divide(t.Root)
	}
	changed, t.reshared = t.reshared, nil
	return changed
}

// rescale works out what depends on the cluster's size but not on demand.
func (t *Tree) rescale() {
	t.capacity, t.traits, t.rooms = slices.Clone(t.cluster.Capacity()), t.cluster.TraitsVersion(), nil
	for r := range t.Root.terms {
		terms := &t.Root.terms[r]
		terms.sure, terms.firm = float64(t.capacity.Of(model.Resource(r))), t.capacity.Of(model.Resource(r))
	}
	t.scale(t.Root)
	for r := range t.Root.terms {
		t.Root.terms[r].firm = 0 // the root keeps nothing for itself
	}
	t.Root.updateKept()
}

func (t *Tree) scale(q *Queue) {
	q.stale = true
	t.noteChanged(q)
	for r := range q.terms {
		own := &q.terms[r]
		own.unused, own.kept, own.isGuaranteedBelow = margin{}, margin{}, false
		if len(q.Children) == 0 {
			continue
		}
		for i, p := range t.guarantee(q, r) {
			terms := &q.Children[i].terms[r]
			terms.firm = whole(p.amount) // whole units, so that adding and taking away never drifts
			if resources := &t.cluster.Resources; float64(terms.firm) < terms.guarantee && resources.IsAccelerator(resources.Base(model.Resource(r))) {
				terms.firm -= terms.firm % model.Whole // one that is scaled down keeps no part of a GPU idle
			}
			own.isGuaranteedBelow = own.isGuaranteedBelow || terms.firm > 0
		}
		portions := t.newPortions(q)
		fill(own.sure, q, r, portions, func(c *Queue, terms *terms) (float64, float64) { return terms.limit, c.Spec.Weight })
		for i, child := range q.Children {
			terms := &child.terms[r]
			if terms.sure = max(portions[i].amount, float64(terms.firm)); !terms.isByWeight {
				terms.sure = min(max(terms.deserved, float64(terms.firm)), own.sure)
			}
		}
	}
	for _, child := range q.Children {
		t.scale(child)
		child.updateKept()
		child.noteBorrowing()
	}
}

// guarantee returns what is kept free for each of a queue's children. Where the guarantees cannot all hold, the small
// ones do, and one that is beyond its queue's promise or the cluster yields to the siblings' promises.
func (t *Tree) guarantee(q *Queue, r int) []portion {
	total, portions, asked := float64(q.terms[r].firm), t.newPortions(q), 0.0
	for _, child := range q.Children {
		asked += child.terms[r].guarantee
	}
	left := total
	if asked > total {
		left = fill(total, q, r, portions, func(_ *Queue, terms *terms) (float64, float64) {
			if terms.guarantee > total {
				return 0, 0
			}
			return min(terms.guarantee, cmp.Or(terms.deserved, terms.guarantee)), 1
		})
		for i, child := range q.Children {
			if terms := &child.terms[r]; terms.guarantee <= terms.deserved && terms.guarantee <= total && !terms.isUnbounded() {
				left -= terms.deserved - portions[i].amount
			}
		}
	}
	fill(left, q, r, portions, func(_ *Queue, terms *terms) (float64, float64) { return terms.guarantee, 1 })
	return portions
}

// Expect has a leaf's present demand count until Forget. Evicted work comes back, and shares that moved while it was
// gone would bring about evictions that its return undoes.
func (t *Tree) Expect(q *Queue) {
	q.expected.Raise(q.Demand)
	for kind := range q.kinds {
		if !slices.Contains(q.expectedKinds, kind) {
			q.expectedKinds = append(q.expectedKinds, kind)
			t.usable.count(&Charge{Queue: q, reach: kind}, 1)
		}
	}
}

// Forget undoes Expect.
func (t *Tree) Forget(q *Queue) {
	for _, kind := range q.expectedKinds {
		t.usable.count(&Charge{Queue: q, reach: kind}, -1)
	}
	for q.expected, q.expectedKinds = nil, nil; q != nil; q = q.Parent {
		q.stale = true
	}
}

func (q *Queue) sumWants() {
	q.reach = 0
	for kind := range q.kinds {
		q.reach |= kind
	}
	for r := range q.terms {
		terms := &q.terms[r]
		if terms.want, terms.idle = 0, 0; len(q.Children) == 0 {
			terms.want = float64(max(uint64(q.Demand.Of(model.Resource(r))), uint64(q.expected.Of(model.Resource(r))))) // one that has overflowed still counts as large
		}
	}
	for _, child := range q.Children {
		if child.stale {
			child.sumWants()
		}
		q.reach |= child.reach
		for r := range q.terms {
			below := &child.terms[r]
			q.terms[r].want += max(below.want, float64(below.firm))
			q.terms[r].idle += below.idle + max(float64(below.firm)-below.want, 0)
		}
	}
	for r := range q.terms {
		q.terms[r].want = min(q.terms[r].want, q.terms[r].limit)
	}
}

// followRooms gives the root the room that there is to divide.
func (t *Tree) followRooms() {
	if t.rooms == nil || t.usable.isStale {
		t.usable.follow()
	} else if t.active == t.usable.active {
		return
	}
	t.rooms, t.active = append([]room{}, t.usable.divide()...), t.usable.active
	for r := range t.Root.terms {
		terms := &t.Root.terms[r]
		terms.rooms = terms.rooms[:0]
		for _, room := range t.rooms {
			terms.rooms = append(terms.rooms, float64(max(room.capacity.Of(model.Resource(r)), 0)))
		}
	}
	for _, q := range t.queues {
		q.stale = true
	}
}

// divide shares out a queue's rooms among its children, and on down wherever that changes anything.
func (t *Tree) divide(q *Queue) {
	if q.stale = false; len(q.Children) == 0 {
		return
	}
	for r := range q.terms {
		portions := t.newPortions(q)
		for at := range t.rooms {
			t.divideRoom(q, r, at, portions)
		}
		busy := 0
		for _, child := range q.Children {
			if child.hasWorkFor(r) {
				busy++
			}
		}
		for i, child := range q.Children {
			terms, p := &child.terms[r], &portions[i]
			if busy == 1 && p.part > 0 && q != t.Root { // with no sibling to yield to, it has all that its parent has
				p.part = math.Inf(1)
			}
			if share := max(min(p.amount, terms.want)-terms.idle, 0); share != terms.share || p.part != terms.part {
				terms.share, terms.part, t.reshared = share, p.part, append(t.reshared, child)
				t.noteChanged(child)
				child.noteBorrowing()
			}
		}
	}
	for _, child := range q.Children {
		if child.stale {
			t.divide(child)
		}
	}
}

func (q *Queue) hasWorkFor(r int) bool {
	return q.Spec.Weight > 0 && q.terms[r].want > q.terms[r].idle
}

// divideRoom adds one room to the portions of those who can use it: first for their guarantees, then for what they
// deserve, then for those with no bound on that, then by weight, and last for scavengers.
func (t *Tree) divideRoom(q *Queue, r, at int, portions []portion) {
	total, reach, weights := q.terms[r].rooms[at], t.rooms[at].reach, 0.0
	want := func(c *Queue, terms *terms) float64 {
		if c.reach&reach == 0 {
			return 0
		}
		return terms.want
	}
	for i, child := range q.Children {
		if portions[i].before = portions[i].amount; child.reach&reach != 0 && child.hasWorkFor(r) {
			weights += child.Spec.Weight
		}
	}
	left := total
	for _, round := range [...]func(*Queue, *terms) (upTo, weight float64){
		func(c *Queue, terms *terms) (float64, float64) {
			if c.reach != 0 && c.reach&reach == 0 {
				return 0, 0
			}
			return float64(terms.firm), 1
		},
		func(c *Queue, terms *terms) (float64, float64) {
			if terms.isUnbounded() {
				return 0, 0
			}
			return min(terms.deserved, want(c, terms)), terms.deserved - float64(terms.firm)
		},
		func(c *Queue, terms *terms) (float64, float64) {
			return min(terms.deserved, want(c, terms)), cmp.Or(c.Spec.Weight, 1)
		},
		func(c *Queue, terms *terms) (float64, float64) { return want(c, terms), c.Spec.Weight },
		func(c *Queue, terms *terms) (float64, float64) { return want(c, terms), c.scavengerWeight() },
	} {
		if left > 0 && q.terms[r].want > 0 {
			left = fill(left, q, r, portions, round)
		}
	}
	for i, child := range q.Children {
		terms, p := &child.terms[r], &portions[i]
		if child.reach&reach != 0 && child.hasWorkFor(r) {
			p.part += total * child.Spec.Weight / weights
		}
		if len(child.Children) > 0 {
			terms.rooms = append(terms.rooms, make([]float64, max(at+1-len(terms.rooms), 0))...)
			child.stale, terms.rooms[at] = child.stale || terms.rooms[at] != p.amount-p.before, p.amount-p.before
		}
	}
}

// A portion is one child's amount while a total is being divided, with how much more it may take and how fast.
type portion struct{ amount, before, part, room, weight float64 }

// newPortions returns an empty one for each child. They are valid until the next call.
func (t *Tree) newPortions(q *Queue) []portion {
	t.scratch = append(t.scratch[:0], make([]portion, len(q.Children))...)
	return t.scratch
}

// fill raises the children's portions in proportion to their weights, each up to a level, and returns what is left.
func fill(total float64, q *Queue, r int, portions []portion, round func(*Queue, *terms) (upTo, weight float64)) (left float64) {
	var room, weight float64
	for i, child := range q.Children {
		p := &portions[i]
		upTo, w := round(child, &child.terms[r])
		if p.room, p.weight = upTo-p.amount, w; p.room <= 0 || w <= 0 {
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

// scavengerWeight gives scavengers equal parts of what no one else wants, and none to the gangs that are in no queue.
func (q *Queue) scavengerWeight() float64 {
	if q.source == nil {
		return 0
	}
	return 1
}
