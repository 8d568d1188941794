package engine

import (
	"cmp"
	"slices"
	"sort"

	"berth.dev/berth/internal/engine/evict"
	"berth.dev/berth/internal/engine/hold"
	"berth.dev/berth/internal/engine/share"
	"berth.dev/berth/internal/engine/tell"
	"berth.dev/berth/internal/engine/timer"
	"berth.dev/berth/internal/engine/turn"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

// PodReason returns why a pod waits, or nil if it does not.
func (e *Engine) PodReason(key model.Key) reason.Reason {
	p := e.cluster.Pod(key)
	if p == nil || p.Gang == nil || !p.IsPending() {
		return nil
	}
	if why := tell.OwnReason(p); why != nil {
		return why
	}
	return e.gangReason(e.byGang[p.Gang])
}

func (e *Engine) gangReason(w *entry) reason.Reason {
	e.teller.Begin()
	g := w.Gang
	switch {
	case g.Problem != nil:
		return g.Problem
	case w.finished:
		return nil
	case w.Cohort != nil && g.Root.IsFormed():
		return reason.Surplus{Reason: e.stepReason(w)}
	case w.Cohort != nil || w.Line != nil:
		return e.stepReason(w)
	case w.lapses > 0 && !w.admitted:
		return reason.AdmissionLapsed{Until: w.retry}
	case !g.Root.CanForm && e.cluster.SuspendedJob(g) != "":
		return reason.Suspended{Job: e.cluster.SuspendedJob(g)}
	case !g.Root.CanForm:
		return tell.TooFewPods(g.Root)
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
	why := e.sharedReason(w)
	e.teller.Post(&w.Waiter, why)
	return reason.Edit(why, func(r reason.BehindHold) reason.BehindHold {
		r.IsProtected = !e.filter.IsEvictableAfter(w.Gang, cmp.Or(w.Gang.MaxRuntime, model.Longest.Length))
		return r
	})
}

// sharedReason is the part of a gang's reason that is the same for all of its line.
func (e *Engine) sharedReason(w *entry) reason.Reason {
	if len(w.Claims) > 0 {
		if b := e.postponed(w); b != nil {
			return b.Why
		}
		why := makingRoom(w.Claims)
		why.AwaitsPods = w.Gang.AwaitsReplacements()
		return why
	}
	why := e.obstacle(w)
	_, wouldFit := why.(reason.BehindHold)
	lacksRoom := !wouldFit && w.admitted && (why.Code() == reason.CodeNoRoom || why.Code() == reason.CodeWithheld)
	if pods := w.Gang.LatePods(); pods > 0 {
		why = reason.WithLatePods{Reason: why, Pods: pods}
	}
	if w.Line == nil {
		if w.Cohort.IsHopeless && why.Code().LacksNodes() {
			return reason.Hopeless{Reason: why}
		}
		return why
	}
	switch found := e.firstOf(w.Line).obstacle; {
	case found.wait != nil:
		return reason.Waiting{Reason: why, Wait: *found.wait}
	case found.veto != nil:
		return reason.Protected{Reason: why, Veto: *found.veto}
	case found.outOfSteps:
		return reason.NoPlanYet{Reason: why}
	case lacksRoom && w.Rank.Stage == turn.Growing && new(evict.NewClaimant(w.Gang, &w.Work, false, w.WasEvicted)).HasSources():
		return reason.NoSurplus{Reason: why}
	case !lacksRoom || !w.Work.IsDeserved():
		return why
	case w.Gang.NeverPreempts:
		return reason.NothingToReclaim{Reason: why, Because: reason.NeverEvicts}
	case w.Work.BeyondPromise() != nil:
		return reason.NothingToReclaim{Reason: why, Because: reason.AboveBorrows, Above: w.Work.BeyondPromise().Spec.Name}
	case share.RightsOf(&w.Work, share.Holding).ReachAny():
		return reason.NothingToReclaim{Reason: why, Because: reason.NoneWouldHelp}
	default:
		return reason.NothingToReclaim{Reason: why, Because: reason.NoneBorrows}
	}
}

func makingRoom(claims []*hold.Hold) (why reason.MakingRoom) {
	for _, h := range claims {
		why.Pods, why.CheckpointBy = why.Pods+h.PodsLeft(), timer.Later(why.CheckpointBy, h.End)
		for _, p := range h.Awaited {
			if p.Node != nil {
				why.FreeBy = timer.Later(why.FreeBy, p.DeleteBy)
			}
		}
	}
	why.FreeBy = timer.Later(why.FreeBy, why.CheckpointBy)
	return why
}

// obstacle puts a rule of the queue before a lack of room, since more nodes would not lift it.
func (e *Engine) obstacle(w *entry) reason.Reason {
	b := w.shut()
	if l := w.Line; l != nil {
		b = cmp.Or(e.gate(e.firstOf(l)), l.Block) // asked afresh, since the amounts have moved on, or it has had no turn
	}
	if b != nil {
		return b.Why
	}
	if c := w.Cohort; c == nil || (c.Room == turn.Untried && !c.GaveUp && w.Line != nil) { // the pass ended before its turn
		return reason.InLine{Queue: w.Work.Queue.Spec.Name}
	}
	for _, bound := range e.boundsOf(w, &w.Work, false) {
		if need := w.Work.Need.Of(bound.Resource); bound.Kind == share.Limit && need > bound.Total {
			return e.tree.Explain(bound, w.Work.Queue, need)
		}
	}
	version, r := e.cluster.Version(), w.Hold(hold.Reservation)
	if r == nil { // a newcomer gets today's amounts, and the others make do with the cohort's until they are all told
		isNew := !w.isExplained
		w.isExplained = true
		return e.teller.Shortage(w.Cohort, version, isNew, func() reason.Reason { return e.roomReason(w) })
	}
	if w.lacks == nil || w.lacksAt != version { // each of its pods asks
		mark := e.cluster.Mark()
		e.ledger.Lift(r)
		w.lacks, w.lacksAt = e.roomReason(w), version
		e.cluster.Undo(mark)
	}
	if r.IsOpen || r.IsWait || !r.End.After(e.pass.now) {
		return reason.Reserving{Reason: w.lacks}
	}
	return reason.Reserving{Reason: w.lacks, Due: r.End}
}

// roomReason speaks of the pool in which a gang lacks least.
func (e *Engine) roomReason(w *entry) reason.Reason {
	if w.Cohort.GaveUp {
		return reason.SearchLimit{}
	}
	var best reason.NoRoom
	most := int64(-1)
	for range e.choices(w) {
		if behind := e.holdInTheWay(w); behind != nil {
			return behind
		}
		if why := e.explainRoom(w); why.Free+int64(why.Fit) > most {
			best, most = why, why.Free+int64(why.Fit)
		}
	}
	return best
}

// holdInTheWay names the hold but for which a gang might fit, or returns nil.
func (e *Engine) holdInTheWay(w *entry) reason.Reason {
	g := w.Gang
	// The holds that could be in its way are lifted in turn, until one makes the difference.
	holds := slices.DeleteFunc(e.ledger.All(), func(h *hold.Hold) bool { return !h.IsIdle() || h == w.Hold(hold.Reservation) })
	if e.placer.HasSlotsFor(g) || !e.hasSlotsWithout(g, holds) {
		return nil
	}
	last := sort.Search(len(holds)-1, func(i int) bool { return e.hasSlotsWithout(g, holds[:i+1]) })
	return reason.BehindHold{Reason: e.placer.Explain(g), Holder: holds[last].Holder()}
}

// explainRoom says what a gang would lack even if nothing were reserved.
func (e *Engine) explainRoom(w *entry) reason.NoRoom {
	defer e.cluster.Undo(e.cluster.Mark())
	e.ledger.Lift(e.ledger.Reservations()...)
	return e.placer.Explain(w.Gang)
}
