package evict

import (
	"cmp"
	"slices"

	"berth.dev/berth/internal/engine/protect"
	"berth.dev/berth/internal/engine/share"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

// A candidate is a gang that may lose pods.
type candidate struct {
	gang *model.Gang
	ctx  *protect.Context
	// queue is the one within which its priority counts, or nil if that counts among all victims.
	queue *share.Queue
	// relieves lists the allowances that its pods count against.
	relieves []int
	root     *unit
	pods     []*unit
	// booked is how many of its units are in the selection.
	booked int
	// isBroken is whether it has lost its minimum to pods that are leaving already. Its remains cost nothing.
	isBroken, isIncluded bool
}

// A host is a node, with the pods there of the candidates so far.
type host struct {
	node *model.Node
	pods []*unit
	// option is set during a covering.
	option                  *option
	isAppraised, isIncluded bool
}

// A unit is a pod, a subgroup or a gang, in a tree that says what goes with what: a group goes whole once more
// of its children have gone than it can spare.
type unit struct {
	candidate *candidate
	parent    *unit
	children  []*unit
	pod       *model.Pod
	host      *host
	group     *model.Group
	order     int // among its gang's units

	// spare is how many formed children it can lose, and firmSpare how many without being trimmed.
	spare, firmSpare int32
	// drags is how many more than itself its loss counts as, which for a gang's only hub is all that its leaf can spare.
	drags int32
	// hasStarted is whether any of its pods was placed before this instant.
	hasStarted bool
	isFormed   bool
	reluctance model.Reluctance
	work       cost
	// weight is how much of the scarce resource it holds.
	weight float64
	// rate and grade are for whoever last sorted it.
	rate  float64
	grade grade

	// hit and lost count its children that are gone, and those of them that were formed.
	hit, lost int32
	// A pod is chosen by the search. A unit is gone if it is chosen or has lost more than it can spare, out if it or a
	// group above it is gone, and booked if it is the highest that is. A lifted pod is off its node only as a trial.
	chosen, gone, out, isBooked, lifted bool

	ruling *ruling
}

// A ruling is the filter's verdict on a unit, with its budgets looked up.
type ruling struct {
	veto  *reason.Veto
	cost  float64
	draws []draw
}

type draw struct {
	budget *budget
	amount float64
	force  protect.Force
}

// candidateOf returns a gang with its units, or nil if the claimant may not take from it.
func (s *selection) candidateOf(g *model.Gang) *candidate {
	cand, known := s.candidates[g]
	if known || g == nil || (g.Leaving != nil && g.Used.Equal(g.Leaving)) {
		return cand
	}
	if ctx := s.contextFor(g); ctx != nil && (!s.from.move || s.hasOtherRoom(g)) {
		cand = s.candidateIn(s.tree.Of(g.Queue), s.from)
		cand.gang, cand.ctx = g, ctx
		s.buildUnits(cand)
	}
	s.candidates[g] = cand
	return cand
}

// contextFor returns the one in which the claimant may take from a gang, or nil. What bars a move need not be explained.
func (s *selection) contextFor(g *model.Gang) *protect.Context {
	for _, ctx := range s.kinds {
		if s.filter.MayTakeFrom(ctx, g) && (!s.from.move || !ctx.SparesPromised || !s.filter.IsPromised(g)) {
			return ctx
		}
	}
	return nil
}

func (s *selection) buildUnits(cand *candidate) {
	g := cand.gang
	s.steps.Spend(4 + 4*len(g.Pods))
	cand.isBroken = g.IsBroken()
	cand.root, cand.pods = s.newUnit(cand, nil, g.Root), s.listArena.list(len(g.Pods))
	below := map[*model.Group]*unit{}
	var unitOf func(*model.Group) *unit
	unitOf = func(group *model.Group) *unit {
		if group == nil || group == g.Root {
			return cand.root
		}
		if below[group] == nil {
			below[group] = s.newUnit(cand, unitOf(group.Parent), group)
		}
		return below[group]
	}
	// Of equal pods, the last in rank goes first.
	sawHub := false
	for _, p := range slices.Backward(g.Pods) {
		if !p.IsOnNode() || !p.IsLive() || p.IsLeaving() {
			continue
		}
		u := s.newUnit(cand, unitOf(p.Group), nil)
		// A pod in no leaf adds nothing to a minimum.
		u.pod, u.isFormed, u.weight = p, p.Group != nil || g.Root == nil, s.prices.weigh(p.Shape)
		if u.hasStarted = p.HasStarted(s.prices.now); cand.queue == nil {
			u.reluctance = s.cluster.ReluctanceOf(p)
		}
		if p.IsHub && !sawHub {
			if sawHub = true; u.parent.spare > 0 && p == g.OnlyHub() && !protect.WouldHideBehindCore(p) {
				u.drags = u.parent.spare
			}
		}
		// One that was asked to checkpoint before a restart is as good as evicted.
		if u.work = perPod; !cand.isBroken && (!s.claim.Resumes || p.Signals.Asked.IsZero()) {
			u.work = s.prices.costOf(p, u.weight)
		}
		for above := u.parent; above != nil; above = above.parent {
			above.work, above.weight, above.reluctance = above.work+u.work, above.weight+u.weight, max(above.reluctance, u.reluctance)
			above.hasStarted = above.hasStarted || u.hasStarted
		}
		u.host = s.hostOf(p.Node)
		cand.pods, u.host.pods = append(cand.pods, u), append(u.host.pods, u)
	}
	discountAsked(cand, unitOf)
}

// discountAsked takes the pods that another claim is waiting for from what their groups can spare.
func discountAsked(cand *candidate, unitOf func(*model.Group) *unit) {
	if cand.gang.Leaving == nil {
		return
	}
	for _, p := range cand.gang.Pods {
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

func (s *selection) newUnit(cand *candidate, parent *unit, group *model.Group) *unit {
	u := s.unitArena.one()
	u.candidate, u.parent, u.group, u.isFormed, u.order = cand, parent, group, true, len(cand.pods)
	if parent != nil {
		parent.children = append(parent.children, u)
	}
	if group != nil {
		u.children = s.listArena.list(cmp.Or(len(group.Children), group.Placed))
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

// appendPods appends those of a unit.
func (u *unit) appendPods(pods []*unit) []*unit {
	if u.pod != nil {
		return append(pods, u)
	}
	for _, child := range u.children {
		pods = child.appendPods(pods)
	}
	return pods
}

// goesWith returns the unit that would go if a pod were chosen now.
func (u *unit) goesWith() *unit {
	for above := u.parent; above != nil && !above.gone; u, above = above, above.parent {
		if above.lost+u.counts() <= above.spare || (u.pod != nil && !u.isFormed) {
			break
		}
	}
	return u
}

// counts returns how much of its parent's spare its loss uses up.
func (u *unit) counts() int32 {
	if u.isFormed {
		return 1 + u.drags
	}
	return 0
}

func (u *unit) isTrimmed() bool { return u.spare != u.firmSpare && u.lost > max(u.firmSpare, 0) }

func (u *unit) breaks() bool {
	return (u.parent == nil || u.candidate.gang.IsLoose()) && !u.candidate.isBroken
}

// describe returns a unit as the filter sees it, with its pods appended to an empty list.
func (u *unit) describe(pods []*model.Pod) protect.Unit {
	pods = u.appendOwn(pods)
	slices.SortFunc(pods, (*model.Pod).Compare)
	return protect.Unit{Gang: u.candidate.gang, Group: u.group, Pods: pods, IsGang: u.parent == nil, Breaks: u.breaks()}
}

func (u *unit) appendOwn(pods []*model.Pod) []*model.Pod {
	if u.pod != nil {
		return append(pods, u.pod)
	}
	for _, child := range u.children {
		pods = child.appendOwn(pods)
	}
	return pods
}

func byWork(a, b *unit) int { return cmp.Compare(a.work, b.work) }

func byName(a, b *unit) int {
	return cmp.Or(a.candidate.gang.Compare(b.candidate.gang), a.order-b.order)
}
