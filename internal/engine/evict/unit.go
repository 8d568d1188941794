package evict

import (
	"cmp"
	"slices"

	"berth.dev/berth/internal/engine/protect"
	"berth.dev/berth/internal/engine/share"
	"berth.dev/berth/internal/model"
)

// A party is a gang that may lose pods.
type party struct {
	gang *model.Gang
	ctx  *protect.Context
	// camp is the victims among whom its priority counts: its queue, or nil for all.
	camp *share.Queue
	// relieves lists the allowances that its pods count against.
	relieves []int
	root     *unit
	// out is how many of its pods are in the selection, and size how many run.
	out, size int
	// isWrecked is whether it has lost its minimum to pods that are leaving already. Its remains cost nothing.
	isWrecked bool

	// leastHarm and leastCost are what any plan that takes from it comes to at the least. The cost is zero until it is asked for.
	leastHarm harm
	leastCost cost
	isListed  bool
}

// A unit is a pod, a subgroup or a gang, in a tree that says what goes with what: a group goes whole once more
// of its children have gone than it can spare.
type unit struct {
	party    *party
	parent   *unit
	children []*unit
	pod      *model.Pod
	group    *model.Group
	order    int // among its gang's units

	// spare is how many formed children it can lose, and firmSpare how many without being trimmed.
	spare, firmSpare int32
	// drags is how many more than itself its loss counts as, which for a gang's only hub is all that its leaf can spare.
	drags      int32
	isFormed   bool
	reluctance model.Reluctance
	work       cost
	// weight is how much of the scarce resource it holds.
	weight float64
	// rate is for the covering that last looked at it.
	rate float64

	// hit and lost count its children that are gone, and those of them that were formed.
	hit, lost int32
	gone      bool
	flipped   uint32 // the selection's count of flips, when gone last changed
	// A pod is chosen by the search, and is out if it or a group above it is gone.
	// A loose one is off its node only to see what would fit.
	chosen, out, loose bool

	ruling *ruling
}

// A ruling is the filter's verdict on a unit, with its budgets looked up.
type ruling struct {
	protect.Verdict
	budgets []*budget
}

// enlistAll builds the units of the gangs that may lose pods.
func (s *selection) enlistAll(parties []party) {
	most := 0 // units point at each other, so their list must never move
	for i := range parties {
		g := parties[i].gang
		if most += len(g.Pods) + 1; g.Root != nil && !g.Root.IsLeaf() {
			most += len(slices.Collect(g.Root.All()))
		}
	}
	s.spare.units, s.pods = slices.Grow(s.spare.units[:0], most), slices.Grow(s.spare.pods[:0], most)
	for i := range parties {
		s.enlist(&parties[i])
	}
	s.spare.pods = s.pods
	s.steps -= len(s.pods)
}

func (s *selection) enlist(pt *party) {
	g := pt.gang
	pt.isWrecked = g.Root != nil && !g.Root.IsFormed() && g.Leaving != nil
	pt.root = s.newUnit(pt, nil, g.Root)
	var below map[*model.Group]*unit
	var unitOf func(*model.Group) *unit
	unitOf = func(group *model.Group) *unit {
		if group == nil || group == g.Root {
			return pt.root
		}
		if below == nil {
			below = map[*model.Group]*unit{}
		}
		if below[group] == nil {
			below[group] = s.newUnit(pt, unitOf(group.Parent), group)
		}
		return below[group]
	}
	// Of equal pods, the last in rank goes first.
	intact, sawHub := g.IsIntact(), false
	for _, p := range slices.Backward(g.Pods) {
		if p.Node == nil || (!intact && !isCandidate(p)) {
			continue
		}
		u := s.newUnit(pt, unitOf(p.Group), nil)
		// A pod in no leaf adds nothing to a minimum.
		u.pod, u.isFormed, u.weight = p, p.Group != nil || g.Root == nil, s.prices.weigh(p.Shape)
		if pt.camp == nil {
			u.reluctance = s.cluster.ReluctanceOf(p)
		}
		if p.IsHub && !sawHub {
			if sawHub = true; u.parent.spare > 0 && p == g.OnlyHub() && !protect.WouldHideBehindCore(p) {
				u.drags = u.parent.spare
			}
		}
		// One that was asked to checkpoint before a restart is as good as evicted.
		if u.work = perPod; !pt.isWrecked && (!s.resumes || p.Signals.Asked.IsZero()) {
			u.work = workOf(p, u.weight, pt.ctx.Now)
		}
		for above := u.parent; above != nil; above = above.parent {
			above.work, above.weight, above.reluctance = above.work+u.work, above.weight+u.weight, max(above.reluctance, u.reluctance)
		}
		pt.size++
		s.pods = append(s.pods, u)
	}
	discountAsked(pt, unitOf)
}

// discountAsked takes the pods that another claim is waiting for from what their groups can spare.
func discountAsked(pt *party, unitOf func(*model.Group) *unit) {
	if pt.gang.Leaving == nil {
		return
	}
	for _, p := range pt.gang.Pods {
		if p.Node != nil && p.IsLive() && !p.AskedAt.IsZero() && p.Group != nil {
			for u := unitOf(p.Group); u != nil; u = u.parent {
				u.spare, u.firmSpare = u.spare-1, u.firmSpare-1
				if u.spare >= 0 || !u.isFormed {
					break
				}
				u.isFormed = false
			}
		}
	}
}

func (s *selection) newUnit(pt *party, parent *unit, group *model.Group) *unit {
	units := s.spare.units[:len(s.spare.units)+1]
	u := &units[len(units)-1]
	*u, s.spare.units = unit{party: pt, parent: parent, children: u.children[:0], group: group, isFormed: true, order: pt.size}, units
	if parent != nil {
		parent.children = append(parent.children, u)
	}
	if group != nil {
		u.firmSpare, u.isFormed = int32(surplusOf(group)), group.IsFormed()
		u.spare = int32(spareOf(group))
		if group.Spec.Indivisible {
			u.spare, u.firmSpare = min(u.spare, 0), min(u.firmSpare, 0)
		}
	}
	return u
}

// spareOf returns how many pods, or formed children, a group can lose without going whole. One whose queue has room
// for less core than its minimum can be trimmed to that, or a core of one pod would keep all the others.
func spareOf(group *model.Group) int {
	spare := surplusOf(group) + group.Spec.Trimmable
	if outside, anyCore := protect.OutsideCore(group); anyCore && outside > 0 {
		return max(spare, outside)
	}
	return spare
}

// surplusOf returns how many pods, or at an inner group formed children, a group has beyond its minimum.
func surplusOf(group *model.Group) int {
	if group.IsLeaf() {
		return group.Placed + group.Succeeded - group.Spec.Min
	}
	surplus := -group.Spec.Min
	for _, child := range group.Children {
		if child.IsFormed() {
			surplus++
		}
	}
	return surplus
}

// eachPod calls visit for the pods of a unit.
func (u *unit) eachPod(visit func(*unit)) {
	if u.pod != nil {
		visit(u)
	}
	for _, child := range u.children {
		child.eachPod(visit)
	}
}

func (u *unit) contains(other *unit) bool {
	for other != nil && other != u {
		other = other.parent
	}
	return other == u
}

func (u *unit) breaks() bool {
	return (u.parent == nil || u.party.gang.IsLoose()) && !u.party.isWrecked
}

// describe returns a unit as the filter sees it.
func (u *unit) describe() protect.Unit {
	described := protect.Unit{Gang: u.party.gang, Group: u.group, IsGang: u.parent == nil, Breaks: u.breaks()}
	u.eachPod(func(pod *unit) { described.Pods = append(described.Pods, pod.pod) })
	slices.SortFunc(described.Pods, (*model.Pod).Compare)
	return described
}

// level ranks a unit among the victims of its camp: by priority, and for a node's own pod, then by reluctance.
func (u *unit) level() int64 {
	level := int64(u.party.gang.Priority) * 4
	if u.party.camp == nil {
		level += int64(u.reluctance)
	}
	return level
}

func byWork(a, b *unit) int { return cmp.Compare(a.work, b.work) }
