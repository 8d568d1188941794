package evict

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"berth.dev/berth/internal/engine/place"
	"berth.dev/berth/internal/engine/share"
	"berth.dev/berth/internal/model"
)

// move returns the plan that loses least, of those whose victims all have other room. Without one, it says only when
// to ask again: what keeps a pod from being moved is no claimant's obstacle.
func (p *Planner) move(c *Claim) Result {
	from := source{move: true, rights: share.Rights{Queue: c.Work.Queue}}
	s := p.newSelection(c, from)
	if s.shortAllowance() != nil {
		return Result{}
	}
	s.canMove = map[*model.Shape]bool{}
	found := s.search(c, from)
	return Result{Plan: found.Plan, Victims: found.Victims, Wake: s.wake}
}

// hasOtherRoom reports whether any of a gang's pods could be moved, were it the only one.
func (s *selection) hasOtherRoom(g *model.Gang) bool {
	return slices.ContainsFunc(g.Pods, func(p *model.Pod) bool {
		if p.Node == nil {
			return false
		}
		if _, isWorth := s.isWorthMoving(p); !isWorth {
			return false
		}
		shape := s.cluster.ShapeToMove(p)
		fits, isKnown := s.canMove[shape]
		if !isKnown {
			anywhere := &model.Group{Spec: &model.GroupSpec{}, Gang: g, CanForm: true}
			fits = s.placer.Fits(s.againStep(p, anywhere), nil) == place.Placed
			s.canMove[shape] = fits
		}
		return fits
	})
}

// isWorthMoving reports, at little cost, whether a pod could be moved and its loss alone would be worth that.
func (s *selection) isWorthMoving(p *model.Pod) (lost float64, _ bool) {
	if !p.CanBeMoved() {
		if p.IsMovable && p.IsAssumed() {
			p.WakeOnLanding()
		}
		return 0, false
	}
	l := s.prices.loss(p)
	worth, from := s.kinds[0].Worth(1, l.work, l.rate)
	s.wakeAt(from)
	return l.work, l.work <= worth
}

// againStep places one more pod like one that runs, within the domains of a group.
func (s *selection) againStep(p *model.Pod, in *model.Group) place.Step {
	return place.Step{Group: in, Batch: &model.Batch{Group: in, Shape: s.cluster.ShapeToMove(p), Pods: []*model.Pod{p}}}
}

// rehouse finds a node for each pod that is moved, beside the claimant's, and reports whether it did.
func (s *selection) rehouse(plan place.Plan) (to map[model.Key]place.Destination, isHoused bool) {
	if !s.from.move {
		return nil, true
	}
	defer s.cluster.Undo(s.cluster.Mark())
	for _, pods := range plan {
		s.cluster.Try(pods.Batch.Shape, pods.Node, pods.Count)
	}
	var moved []*unit
	for _, u := range s.units {
		moved = u.appendPods(moved)
	}
	slices.SortFunc(moved, func(a, b *unit) int { return cmp.Or(a.pod.Shape.Compare(b.pod.Shape), byName(a, b)) })
	to = map[model.Key]place.Destination{}
	for _, step := range s.stepsAgain(moved) {
		s.steps.Spend(8)
		seats, outcome := s.placer.Fit(step, nil)
		if outcome != place.Placed {
			return nil, false
		}
		maps.Copy(to, seats.Destinations())
		for _, pods := range seats {
			s.cluster.Try(pods.Batch.Shape, pods.Node, pods.Count)
		}
	}
	return to, true
}

// wholeStep places a gang anew, in any domain. It is for one that runs just its minimum, and has no other pods.
func (s *selection) wholeStep(g *model.Gang) place.Step {
	root := s.cluster.AsIfRestarted(g, []*model.Group{g.Root}).Root
	for _, b := range root.Batches {
		b.Shape = s.cluster.ShapeToMove(g.Pods[slices.IndexFunc(g.Pods, func(p *model.Pod) bool { return p.Key == b.Pods[0].Key })])
	}
	return place.Step{Group: root}
}

// stepsAgain places pods like some that run: one by one those that their gangs tie to a domain, unless those go whole,
// and the rest as one group.
func (s *selection) stepsAgain(pods []*unit) (steps []place.Step) {
	moved, isDone := map[*model.Gang]int{}, map[*model.Gang]bool{}
	for _, u := range pods {
		moved[u.pod.Gang]++
	}
	rest := &model.Group{Spec: &model.GroupSpec{}, CanForm: true}
	for _, u := range pods {
		p := u.pod
		if g := p.Gang; place.HasRequirement(g.Root) {
			if !g.Root.IsLeaf() || moved[g] != g.Root.Spec.Min || moved[g] != len(g.Pods) {
				steps = append(steps, s.againStep(p, p.Group))
			} else if !isDone[g] {
				isDone[g], steps = true, append(steps, s.wholeStep(g))
			}
			continue
		}
		shape := s.cluster.ShapeToMove(p)
		at := slices.IndexFunc(rest.Batches, func(b *model.Batch) bool { return b.Shape == shape })
		if at < 0 {
			at, rest.Batches = len(rest.Batches), append(rest.Batches, &model.Batch{Group: rest, Shape: shape})
		}
		rest.Gang, rest.Batches[at].Pods = p.Gang, append(rest.Batches[at].Pods, p)
		rest.Spec.Min, rest.Waiting, rest.Lacks = rest.Waiting+1, rest.Waiting+1, rest.Waiting+1
	}
	if rest.Waiting > 0 {
		steps = append(steps, place.Step{Group: rest})
	}
	return steps
}

// isHoused reports whether the victims so far have other room, with all that is undecided left where it is.
func (s *selection) isHoused() bool {
	undecided := slices.DeleteFunc(slices.Clone(s.pods), func(pod *unit) bool { return !pod.lifted })
	s.liftAll(undecided, false)
	defer s.liftAll(undecided, true)
	return s.placeIn(&solution{})
}

// lookAgain is for a veto on several victims together. There is no telling when they come to be worth it, so a
// claimant looks less and less often.
func (s *selection) lookAgain() time.Time {
	return s.claim.Now.Add(max(s.kinds[0].Waited/4, time.Minute))
}
