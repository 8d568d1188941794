package engine

import (
	"slices"
	"strconv"

	"berth.dev/berth/internal/engine/admit"
	"berth.dev/berth/internal/engine/hold"
	"berth.dev/berth/internal/engine/place"
	"berth.dev/berth/internal/engine/protect"
	"berth.dev/berth/internal/engine/share"
	"berth.dev/berth/internal/engine/turn"
	"berth.dev/berth/internal/model"
)

// account is what a gang has and wants, as its queue and its namespace's quotas count it.
type account struct {
	charge share.Charge
	pods   admit.Pods
	// shape is the hardest of its pods' to place, and whole what it used when it last had its minimum.
	shape *model.Shape
	whole model.Vector
	// unborn is the part of its minResources that no pod asks for yet.
	unborn model.Vector
	// declares is its key in entries.declaring, and isVast whether that is more than the cluster has.
	declares string
	isVast   bool
	// coreHolds is what its core holds, and coreNeed how much of its need would be core.
	coreHolds, coreNeed model.Vector
	// namedQueue is the queue that it asked for when it was last charged.
	namedQueue string
}

func hardestShape(g *model.Gang) (hardest *model.Shape) {
	for _, p := range g.Pods {
		if p.Shape != nil && p.Shape.Plain() != hardest && (hardest == nil || p.Shape.Compare(hardest) < 0) {
			hardest = p.Shape.Plain()
		}
	}
	return hardest
}

// measure books what a gang has and wants.
func (e *Engine) measure(w *entry) {
	g, charge, pods := w.Gang, share.Charge{}, admit.Pods{}
	if w.declares != "" {
		model.PutUnder(e.declaring, w.declares, w, struct{}{}, false)
	}
	w.Work.Need, w.unborn, w.declares, w.isVast, w.coreHolds, w.coreNeed = nil, nil, "", false, nil, nil
	if len(g.Core) > 0 {
		w.coreHolds = protect.CoreHolds(g, g.Core)
	}
	if g.Spec != nil {
		w.namedQueue = g.Spec.Queue
	}
	switch {
	case g.IsExempt(): // what it takes is no queue's to have
		charge.Queue, w.Work.Need = w.Work.Queue, place.LeastStep(g)
	case !g.Gone:
		e.measureUse(w, &charge)
		if g.Problem == nil && !w.finished {
			e.measureWants(w, &charge)
			pods = admit.Pods{Namespace: g.Key.Namespace, Class: g.Spec.PriorityClass, Born: slices.Clone(g.Used)}
			if pods.Born.AddVector(g.Wanted, 1); charge.Declared != nil {
				pods.Unborn = w.unborn
			}
		}
	}
	if w.Work.Need != nil {
		w.Work.Leads = w.Work.Queue.AppendLeads(w.Work.Leads[:0], g.Used, w.Work.Need)
	}
	if charge.Leaving.Exceeds(w.charge.Leaving) {
		e.turns.NoteLeaving(charge.Queue)
	}
	if charge.User = w.User; e.tree.Replace(&w.charge, &charge) || e.committee.FreesQuota(&w.pods, &pods) {
		e.turns.NoteReleased(w.charge.Queue)
	}
	e.committee.Count(&w.pods, -1)
	e.committee.Count(&pods, 1)
	w.charge, w.pods = charge, pods
	e.owing.put(w, w.Cohort != nil && charge.Owed != nil && charge.Queue.IsLimited())
}

func (e *Engine) measureUse(w *entry, charge *share.Charge) {
	g := w.Gang
	*charge = share.Charge{Queue: w.Work.Queue, Priority: g.Priority, Gang: g, Shape: w.shape}
	charge.Used, charge.Leaving, charge.Core = slices.Clone(g.Used), g.Leaving, w.coreHolds
	if g.HasVacancies() {
		charge.Moving = g.Leaving
	}
	charge.Demand = charge.Used
	charge.Surplus, charge.Elastic = e.surplus(w, charge.Used)
	if g.IsRunning() {
		charge.Running, w.whole = 1, charge.Used
	} else if !w.finished {
		charge.Waiting = 1
	}
}

// surplus returns the most of what a gang uses that could go without breaking it, or nil if nothing could. By its
// minResources, that may be another amount.
func (e *Engine) surplus(w *entry, used model.Vector) (most, declared model.Vector) {
	g := w.Gang
	switch {
	case g.IsBroken() || (w.coreHolds != nil && used.Exceeds(w.coreHolds)):
		return used, used
	case !protect.HasSurplus(g):
		return nil, nil
	case !g.Root.IsLeaf() || slices.ContainsFunc(g.Pods, func(p *model.Pod) bool { return p.Node != nil && (p.Shape != w.shape || p.Group == nil) }):
		most = used
	default:
		most.Add(w.shape.Request, min(g.Root.Placed, g.Root.Placed+g.Root.Succeeded-g.Root.Spec.Min+g.Root.Spec.Trimmable))
	}
	if len(g.Spec.MinResources) > 0 {
		return most, used.Beyond(e.cluster.Resources.Vector(g.Spec.MinResources))
	}
	return most, most
}

func (e *Engine) measureWants(w *entry, charge *share.Charge) {
	g, step := w.Gang, place.LeastStep(w.Gang)
	var lacks, declared model.Vector
	if !g.Root.IsFormed() {
		lacks, charge.Lost = step, w.lost(step)
	}
	need, isHopeless := lacks, w.Cohort != nil && w.Cohort.IsHopeless
	if e.countsMinResources(w) {
		declared = e.measureMinResources(w)
		need = slices.Clone(lacks)
		if need.Raise(declared); w.isVast {
			declared, isHopeless = nil, isHopeless || w.Cohort == nil
		} else {
			lacks = need
		}
	}
	if w.Work.Need = need; w.admitted {
		w.Work.Need = step
	}
	w.coreNeed = coreNeed(g, w.Work.Need)
	charge.Core = w.coreCharge(charge.Lost)
	if isHopeless || (!g.IsRunning() && !charge.Queue.CouldHold(lacks.Beyond(charge.Lost))) {
		return
	}
	// One that is known to have no room leaves its queue's limit to those that may, unless it holds some.
	if charge.Declared = declared; !w.admitted {
		charge.Declared = nil
	} else if !g.IsRunning() && len(w.Claims) == 0 && w.Hold(hold.Reservation) == nil && (w.Cohort == nil || w.Cohort.Room == turn.Untried) {
		charge.Owed = lacks.Beyond(charge.Lost)
	}
	if mayStart := w.admitted || w.isCandidate(e.pass.now); mayStart && w.shut() == nil {
		if charge.Demand = slices.Clone(lacks); w.Cohort != nil {
			charge.Demand.Raise(g.Wanted)
		}
		charge.Demand.Limit(model.MaxAmount)
		charge.Demand.AddVector(g.Used, 1)
	}
}

// lost returns how much of its minimum a gang that is to heal has lost, and has no claim for.
func (w *entry) lost(step model.Vector) model.Vector {
	used := w.Gang.Used
	if w.healBy.IsZero() || w.neverStarted {
		return nil
	}
	lost := w.whole.Beyond(used)
	if w.whole == nil { // after a restart, what it still runs is the only measure
		lost = step.Beyond(step.Beyond(used))
	} else if step != nil {
		lost = step.Beyond(step.Beyond(lost))
	}
	return lost.Beyond(w.Kept.Claimed)
}

// measureMinResources returns what a gang's minResources ask beyond what it uses.
func (e *Engine) measureMinResources(w *entry) model.Vector {
	g := w.Gang
	minimum := e.cluster.Resources.Vector(g.Spec.MinResources)
	w.unborn = minimum.Beyond(g.Requested())
	if missing := g.Root.Lacks - g.Root.Waiting; w.unborn != nil && g.Root.IsLeaf() && missing > 0 {
		w.unborn.Raise(model.Vector{model.PodSlots: int64(missing)}) // a ResourceQuota may count pods
	}
	w.isVast = e.isVast(w)
	w.declares = string(strconv.AppendBool(minimum.AppendKey(nil), w.isVast))
	model.PutUnder(e.declaring, w.declares, w, struct{}{}, true)
	return minimum.Beyond(g.Used)
}

func (e *Engine) isVast(w *entry) bool {
	return admit.Exceeds(e.cluster, w.Gang.Spec.MinResources) != nil
}
