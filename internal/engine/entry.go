package engine

import (
	"cmp"
	"slices"
	"time"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/engine/admit"
	"berth.dev/berth/internal/engine/place"
	"berth.dev/berth/internal/engine/protect"
	"berth.dev/berth/internal/engine/share"
	"berth.dev/berth/internal/heap"
	"berth.dev/berth/internal/model"
)

// An entry is all that the engine keeps for one gang.
type entry struct {
	gang *model.Gang
	admission
	// alarm is the next time at which something about it changes by itself.
	alarm timer

	// need is the least that its next step takes: admission, its minimum, or one unit of surplus.
	// unborn is the part of its minResources that no pod asks for yet.
	need, unborn model.Vector
	// hopeless is whether it could not start even on an empty cluster. It is then charged nothing.
	hopeless bool
	// minimum is set while its minResources count.
	minimum *minimum
	charge  share.Charge
	pods    admit.Pods

	// cohort is set if it has the pods for a step, and line if it may try one.
	cohort *cohort
	line   *line
	rank   rank
	heap.Position
	brief       brief
	reservation *reservation
	// lateRoom is the room on nodes that is held for its later pods.
	lateRoom  *model.Hold
	explained bool
	spot

	claimant
	health
	refusals
	// coreHolds is what its core holds, and coreNeed how much of its need would be core.
	coreHolds, coreNeed model.Vector
	// namedQueue is the queue that it asked for when it was last charged.
	namedQueue string
	// takenBackIn is the last pass in which its bindings were taken back.
	takenBackIn uint64
}

// A rank is a gang's place in its queue.
type rank struct {
	stage stage
	// overdue is its deadline, once that has passed.
	overdue  time.Time
	priority int32
	dominant float64 // of the cluster, so that elastic gangs grow in turns
	since    time.Time
	key      *model.GangKey
}

// stage is the kind of step that a gang takes next. An earlier stage goes first in every queue.
type stage uint8

const (
	required   stage = iota // it is a node's own pod
	resuming                // it has had victims, whose replacements must not get to their room first
	completing              // it holds room that is of no use until its minimum is bound
	admitting
	starting
	growing
	yielding // its bindings were taken back
)

func (r *rank) compare(other *rank) int {
	if r.overdue.IsZero() != other.overdue.IsZero() && r.stage == other.stage {
		return other.overdue.Compare(r.overdue)
	}
	order := cmp.Or(int(r.stage)-int(other.stage), r.overdue.Compare(other.overdue),
		cmp.Compare(other.priority, r.priority), cmp.Compare(r.dominant, other.dominant), r.since.Compare(other.since))
	if order != 0 {
		return order
	}
	return r.key.Compare(*other.key)
}

func (e *Engine) blankEntry() *entry {
	if len(e.blanks) == 0 {
		return &entry{}
	}
	w := e.blanks[0]
	e.blanks = e.blanks[1:]
	return w
}

// refile works out all that follows from a change to a gang, or from the time.
func (e *Engine) refile(g *model.Gang) {
	e.allow(g)
	w := e.entries[g]
	isNew := w == nil
	if isNew {
		w = e.blankEntry()
		w.gang, w.admission, w.claimedAt = g, e.recall(g), recallClaim(g)
		w.brief.entry, w.alarm.fire = w, func() { e.refile(g) }
		e.entries[g] = w
	}
	e.out.Gangs = append(e.out.Gangs, g.Key)
	e.timers.Remove(&w.alarm)
	e.leaveLine(w)
	e.joinCohort(w)
	e.reviewAdmission(w)
	e.reviewClaims(w, isNew)
	e.reviewHealth(w, isNew)
	e.keepRoom(w)
	e.reviewCore(w, isNew)
	e.measure(w)
	if w.isCandidate(e.now) && (g.Rights >= model.RequiredNode || (e.committee.IsFormality(e.request(w)) && w.coreNeed == nil && w.shut() == nil)) {
		e.admit(w)
		e.reviewAdmission(w) // for the time at which it lapses
		e.measure(w)
	}
	e.rerank(w)
	e.reviewLateRoom(w)
	if e.enterLine(w); w.lateRoom != nil && w.line != nil && g.HasLateArrivals() {
		e.call(w.line) // its cohort knows nothing of that room
	}
	e.places.note(w)
	if g.Gone {
		delete(e.entries, g)
	}
}

// measure books what a gang has and wants.
func (e *Engine) measure(w *entry) {
	g := w.gang
	charge, pods := share.Charge{}, admit.Pods{}
	e.leaveMinimum(w)
	w.need, w.unborn, w.hopeless = nil, nil, w.cohort != nil && w.cohort.hopeless
	w.coreHolds, w.coreNeed = nil, nil
	if len(g.Core) > 0 {
		w.coreHolds = protect.CoreHolds(g, g.Core)
	}
	if g.Spec != nil {
		w.namedQueue = g.Spec.Queue
	}
	isCharged := !g.Gone && !g.IsExempt()
	if g.IsExempt() { // what it takes is no queue's to have
		charge.Queue, w.need = e.tree.Of(nil), place.LeastStep(g)
	}
	if isCharged {
		charge = share.Charge{Queue: e.tree.Of(g.Queue), Priority: g.Priority, Account: share.Account{Used: slices.Clone(g.Used), Leaving: g.Leaving, Core: w.coreHolds}}
		charge.Demand = charge.Used
		if g.IsRunning() {
			charge.Running = 1
		} else if !w.finished {
			charge.Waiting = 1
		}
	}
	if isCharged && g.Problem == nil && !w.finished {
		e.measureWants(w, &charge)
		pods = admit.Pods{Namespace: g.Key.Namespace, Class: g.Spec.PriorityClass, Born: slices.Clone(g.Used)}
		if pods.Born.AddVector(g.Wanted, 1); w.admitted && !w.hopeless {
			pods.Unborn = w.unborn
		}
	}
	if e.tree.Replace(&w.charge, &charge) || e.committee.FreesQuota(&w.pods, &pods) {
		e.released[w.charge.Queue] = struct{}{}
	}
	e.committee.Count(&w.pods, -1)
	e.committee.Count(&pods, 1)
	w.charge, w.pods = charge, pods
	if charge.Held != nil {
		e.holders[w] = struct{}{}
	} else {
		delete(e.holders, w)
	}
}

func (e *Engine) measureWants(w *entry, charge *share.Charge) {
	g := w.gang
	step := place.LeastStep(g)
	var lacks, promised model.Vector
	if !g.Root.IsFormed() {
		lacks = step
	}
	w.need = lacks
	if e.countsMinResources(w) {
		minimum := e.cluster.Resources.Vector(g.Spec.MinResources)
		promised, w.unborn = minimum.Beyond(g.Used), minimum.Beyond(g.Requested())
		if missing := g.Root.Lacks - g.Root.Waiting; w.unborn != nil && g.Root.IsLeaf() && missing > 0 {
			w.unborn.Raise(model.Vector{model.PodSlots: int64(missing)}) // a ResourceQuota may count pods
		}
		w.need = slices.Clone(lacks)
		w.need.Raise(promised)
		if e.joinMinimum(w, minimum); w.minimum.vast {
			promised, w.hopeless = nil, w.hopeless || w.cohort == nil
		} else {
			lacks = w.need
		}
	}
	if w.admitted {
		w.need = step
	}
	w.coreNeed = coreNeed(g, w.need)
	if w.hopeless || (!g.IsRunning() && !charge.Queue.CouldHold(lacks)) {
		return
	}
	if w.admitted {
		charge.Owed, charge.Promised = lacks, promised
		if g.Root.Placed > 0 && g.Root.IsFormed() {
			charge.Held = promised
		}
		if w.reservation != nil {
			charge.Reserved = step
		}
		if len(w.claims) > 0 {
			w.chargeClaims(charge)
		}
	}
	if mayStart := w.admitted || w.isCandidate(e.now); mayStart && charge.Queue.Shut(w.shutBy()...) == nil {
		charge.Demand = slices.Clone(lacks)
		if w.cohort != nil {
			charge.Demand.Raise(g.Wanted)
		}
		charge.Demand.Limit(model.MaxAmount)
		charge.Demand.AddVector(g.Used, 1)
	}
}

// shutBy returns the states of a queue that keep the gang from its next step.
func (w *entry) shutBy() []v1alpha1.QueueState {
	if w.admitted {
		return shutStates[:1]
	}
	return shutStates
}

var shutStates = []v1alpha1.QueueState{v1alpha1.QueueClosed, v1alpha1.QueueDraining}

func (e *Engine) rerank(w *entry) {
	g := w.gang
	w.rank = rank{priority: g.Priority, since: g.Created, key: &g.Key}
	_, yields := e.yielders[w]
	switch {
	case g.Problem != nil || g.Gone:
		return
	case g.Rights >= model.RequiredNode:
		w.rank.stage = required
		return
	case !w.admitted:
		w.rank.stage = admitting
		if w.lapses > 0 && w.cohort == nil { // it has had its turn
			w.rank.since = w.admittedAt
			return
		}
	case yields:
		w.rank.stage = yielding
	case g.Root.IsFormed() && g.IsLoose() && len(g.Root.Batches) > 0:
		w.rank.stage, w.rank.since = starting, g.Root.Batches[0].Pods[0].Created
		return
	case g.Root.IsFormed():
		w.rank.stage, w.rank.dominant = growing, e.cluster.Dominant(g.Used)
		return
	case w.resumes:
		w.rank.stage = resuming
	case g.Root.Placed > 0 || len(w.claims) > 0:
		w.rank.stage = completing
	default:
		w.rank.stage = starting
	}
	if deadline, has := g.Deadline(); has && e.hasCome(w, deadline) {
		w.rank.overdue = deadline
	}
}

// hasCome reports whether a time has come. If it has not, the gang is looked at again when it does.
func (e *Engine) hasCome(w *entry, at time.Time) bool {
	if at.After(e.now) {
		e.timers.setUnlessSooner(&w.alarm, at)
	}
	return !at.After(e.now)
}

func (w *entry) phase() v1alpha1.GangPhase {
	switch {
	case w.finished:
		return v1alpha1.GangFinished
	case w.gang.IsRunning():
		return v1alpha1.GangRunning
	case w.admitted:
		return v1alpha1.GangAdmitted
	default:
		return v1alpha1.GangPending
	}
}
