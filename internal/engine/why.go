package engine

import (
	"cmp"
	"slices"
	"time"

	"berth.dev/berth/internal/engine/place"
	"berth.dev/berth/internal/engine/share"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

// PodReason returns why a pod waits, or nil if it does not.
func (e *Engine) PodReason(key model.Key) reason.Reason {
	p := e.cluster.Pod(key)
	if p == nil || p.Gang == nil || !p.IsPending() {
		return nil
	}
	if hold := p.BlockedBy(); hold != nil {
		return hold
	}
	if g := p.Gang; g.Problem == nil && g.Root.IsFormed() {
		for group := p.Group; group != nil; group = group.Parent {
			if !group.CanForm {
				return lacking(group)
			}
		}
	}
	return e.gangReason(e.entries[p.Gang])
}

func (e *Engine) gangReason(w *entry) reason.Reason {
	e.beginTelling()
	g := w.gang
	switch {
	case g.Problem != nil:
		return g.Problem
	case w.finished:
		return nil
	case w.cohort != nil && g.Root.IsFormed():
		return reason.Surplus{Reason: e.stepReason(w)}
	case w.cohort != nil || w.line != nil:
		return e.stepReason(w)
	case w.lapses > 0 && !w.admitted:
		return reason.AdmissionLapsed{Until: w.retry}
	case !g.Root.CanForm:
		return lacking(g.Root)
	}
	if i := slices.IndexFunc(g.Pods, (*model.Pod).IsPending); i >= 0 {
		if hold := g.Pods[i].BlockedBy(); hold != nil {
			return reason.Surplus{Reason: reason.HeldByPod{Pod: g.Pods[i].Name, Reason: hold}}
		}
		return reason.Surplus{Reason: e.PodReason(g.Pods[i].Key)}
	}
	return nil
}

// stepReason says what keeps a gang from its next step.
func (e *Engine) stepReason(w *entry) reason.Reason {
	if w.line == nil {
		why := withLatePods(w, e.obstacle(w))
		if w.cohort.hopeless && why.Code().LacksNodes() {
			return reason.Hopeless{Reason: why}
		}
		return why
	}
	why := e.lineReason(w)
	w.line.bulletin.post(why)
	return reason.Edit(why, func(r reason.BehindReservation) reason.BehindReservation {
		r.IsProtected = !e.filter.IsEvictableAfter(w.gang, cmp.Or(w.gang.Spec.MaxRuntime, model.Longest.Length))
		return r
	})
}

// lineReason is the part of a gang's reason that is the same for all of its line.
func (e *Engine) lineReason(w *entry) reason.Reason {
	if len(w.claims) > 0 {
		return makingRoom(w.claims)
	}
	why, planner := e.obstacle(w), w.line.first()
	_, wouldFit := why.(reason.BehindReservation)
	lacksRoom := !wouldFit && w.admitted && (why.Code() == reason.CodeNoRoom || why.Code() == reason.CodeWithheld)
	switch why = withLatePods(w, why); {
	case planner.blockedBy != nil:
		return reason.Protected{Reason: why, Veto: *planner.blockedBy}
	case planner.outOfSteps:
		return reason.NoPlanYet{Reason: why}
	case !lacksRoom || w.gang.Queue == nil || w.line.queue.FitOf(w.need, share.Claiming) != share.WithinPromise:
		return why
	case w.gang.NeverPreempts:
		return reason.NothingToReclaim{Reason: why, Because: reason.NeverEvicts}
	case e.tree.AnyAboveShare(w.need):
		return reason.NothingToReclaim{Reason: why, Because: reason.NoneWouldHelp}
	default:
		return reason.NothingToReclaim{Reason: why, Because: reason.NoneAboveShare}
	}
}

func withLatePods(w *entry, why reason.Reason) reason.Reason {
	if pods := w.gang.LatePods(); pods > 0 {
		return reason.WithLatePods{Reason: why, Pods: pods}
	}
	return why
}

func makingRoom(claims []*claim) (why reason.MakingRoom) {
	for _, c := range claims {
		why.Pods, why.CheckpointBy = why.Pods+c.podsLeft(), later(why.CheckpointBy, c.checkpointBy)
		for _, p := range c.awaited {
			if p.Node != nil {
				why.FreeBy = later(why.FreeBy, p.DeleteBy)
			}
		}
	}
	why.FreeBy = later(why.FreeBy, why.CheckpointBy)
	return why
}

// obstacle puts a rule of the queue before a lack of room, since more nodes would not lift it.
func (e *Engine) obstacle(w *entry) reason.Reason {
	b := w.shut()
	if l := w.line; l != nil {
		b = cmp.Or(e.gate(l), l.block) // asked afresh, since the amounts have moved on, or it has had no turn
	}
	if b != nil {
		return b.why
	}
	for _, bound := range e.boundsOf(w) {
		if need := w.need.Of(bound.Resource); bound.IsLimit() && need > bound.Total {
			return e.tree.Explain(bound, need)
		}
	}
	if r := w.reservation; r != nil {
		if r.why == nil || r.whyAt != e.cluster.Version() { // each of its pods asks
			r.why, r.whyAt = e.explainRoom(w), e.cluster.Version()
		}
		why := reason.Reserving{Reason: r.why, Due: r.Due}
		if r.Open || !r.Due.After(e.now) {
			why.Due = time.Time{}
		}
		return why
	}
	return e.cohortReason(w)
}

func (e *Engine) cohortReason(w *entry) reason.Reason {
	c := w.cohort
	// A newcomer gets today's amounts; the others make do with the cohort's until they are all reworded.
	if c.why == nil || (!w.explained && c.whyAt != e.cluster.Version()) {
		c.why, c.whyAt = e.roomReason(w), e.cluster.Version()
	}
	if w.explained = true; c.hopeless {
		c.bulletin.post(c.why)
	}
	return c.why
}

func (e *Engine) roomReason(w *entry) reason.Reason {
	switch {
	case w.cohort.outcome == place.OutOfSteps:
		return reason.SearchLimit{}
	case e.hasSlotsWithout(w.gang, e.reservations) && !e.placer.HasSlotsFor(w.gang):
		return reason.BehindReservation{Reason: e.placer.Explain(w.gang)}
	default:
		return e.explainRoom(w)
	}
}

// explainRoom says what a gang would lack even if nothing were reserved.
func (e *Engine) explainRoom(w *entry) reason.Reason {
	defer e.cluster.Undo(e.cluster.Mark())
	for _, r := range e.reservations {
		e.cluster.TryLifting(r.Hold)
	}
	return e.placer.Explain(w.gang)
}

// lacking says why a group has too few pods for its minimum.
func lacking(g *model.Group) reason.Reason {
	for !g.IsLeaf() {
		g = g.Children[slices.IndexFunc(g.Children, func(child *model.Group) bool { return !child.CanForm })]
	}
	for _, p := range g.Gang.Pods {
		if hold := p.BlockedBy(); hold != nil && p.IsPending() && (p.Group == g || p.Group == nil) {
			if g.Gang.Key.Lone {
				return hold
			}
			return reason.HeldByPod{Pod: p.Name, Reason: hold}
		}
	}
	return reason.TooFewPods{SubGroup: g.Spec.Name, Want: g.Spec.Min, Have: g.Placed + g.Succeeded + g.Waiting}
}
