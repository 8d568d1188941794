// Package engine decides. Events and the time go in, and decisions come out. It has no I/O, clock, goroutine
// or random source of its own, so the same input gives the same output, live or simulated.
//
// Each gang has an entry. One that waits stands in a line, with the gangs of its queue that are like it. Lines
// that could move are on the agenda, which serves them in fair order. A line that cannot is blocked by its queue,
// or belongs to a cohort that has no room, and costs nothing until an event that could help it.
package engine

import (
	"time"

	"k8s.io/apimachinery/pkg/types"

	"berth.dev/berth/internal/config"
	"berth.dev/berth/internal/engine/admit"
	"berth.dev/berth/internal/engine/evict"
	"berth.dev/berth/internal/engine/place"
	"berth.dev/berth/internal/engine/protect"
	"berth.dev/berth/internal/engine/share"
	"berth.dev/berth/internal/engine/steps"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/rules/devices"
	"berth.dev/berth/internal/rules/volumes"
	"berth.dev/berth/plugin"
)

const (
	// retryPeriod is how long after a change every waiting gang is tried again, in case a wake-up was missed.
	retryPeriod = time.Minute
	// hardGangRest keeps a gang whose search ran out of steps from delaying the others at every event.
	hardGangRest = time.Second
)

// Engine schedules one cluster. It is not safe for concurrent use.
type Engine struct {
	config     config.Config
	cluster    *model.Cluster
	budget     *steps.Budget
	placer     *place.Placer
	barePlacer *place.Placer
	tree       *share.Tree
	committee  *admit.Committee
	filter     *protect.Filter
	devices    *devices.Inventory
	planner    *evict.Planner

	entries map[*model.Gang]*entry
	// blanks are entries for the first pass.
	blanks   []*entry
	cohorts  map[string]*cohort
	minimums map[string]*minimum
	lines    map[lineKey]*line
	desks    map[*share.Queue]*desk
	agenda   agenda
	// parked holds the cohorts that lack room under each of their shapes, and blocked the lines that a queue stops.
	parked  map[*model.Shape]set[*cohort]
	blocked map[*share.Queue]set[*line]

	reservations []*reservation
	// slotLine holds the queues that would reserve if there were not so many reservations.
	slotLine []*share.Queue
	// holders are the running gangs for whose later pods room is held.
	holders set[*entry]
	// Until that is followed up, released holds the queues that have given up room, stirred those where something
	// has changed that could unblock their own lines alone, and reordered those whose first gang may be another.
	released, stirred, reordered set[*share.Queue]

	sweeps sweeps
	rate   rate
	// checkpointing holds the claims that wait for checkpoints, and deadlines the end of each asked pod's time.
	checkpointing []*claim
	deadlines     map[model.Key]time.Time
	// releases holds the gangs that are due for release, and wantCore those whose queues lack room for all of their core.
	releases, wantCore set[*entry]
	// counted holds the pods that the last leader was evicting, until the claims from before have been taken up.
	counted []*model.Pod
	// yielders are the gangs that wait until all others have had their turn.
	yielders set[*entry]
	// goesOn is the claimant that they have just yielded to. It has the next turn, or others would take the room.
	goesOn *entry

	timers       timers
	retry, stuck timer
	rewording    rewording
	places       places
	// unfinished is whether the last pass stopped early, to hand over what it had.
	unfinished   bool
	version      uint64       // of the cluster, when the last pass ended
	capacity     model.Vector // that the minimums were last held against
	retriedIn    uint64
	reconfigured bool
	// asked is whether any reason has been read. Until then there is none to reword.
	asked bool

	pass       uint64
	began, now time.Time
	out        Decisions

	signature []byte
	bounds    []share.Bound
}

// Decisions is the outcome of one pass.
type Decisions struct {
	// Admitted names the gangs that were let into their queues.
	Admitted []model.GangKey
	// Bindings are in the order that they were made, with those of one gang's step together.
	Bindings  []Binding
	Evictions []Evictions
	Outcomes  []Outcome
	// GiveBack holds the devices of placements that were abandoned.
	GiveBack []devices.Return
	// Pods names running pods whose request for a checkpoint was made or withdrawn.
	Pods []model.Key
	// Gangs and Queues name those whose status may have changed, some perhaps twice.
	Gangs  []model.GangKey
	Queues []string
}

// A Binding puts a pod on a node. The room is charged until the pod is seen bound or gone, or the binding is refused.
type Binding struct {
	Pod  model.Key
	UID  types.UID
	Gang model.GangKey
	Node string
	// Surplus is zero for a gang's minimum. Otherwise it is the same for the pods of one step, and for no others.
	Surplus uint64
	// Prepare, if set, is to be written first. No pod of a step is bound until all are ready, nor any surplus before the minimum.
	Prepare *model.Preparation
	// NeedsTrial is set in a gang that was refused before. No pod of the step is bound until all have passed a dry run.
	NeedsTrial bool
	// IsNomination marks one that is only to be tried, before evictions make its room.
	IsNomination bool

	// starts is whether the step is its gang's first.
	starts bool
	// victims is how many pods were evicted for its step.
	victims int
}

// HadVictims reports whether pods were evicted for the binding's step, whose Outcome then comes true only if it lands.
func (b Binding) HadVictims() bool { return b.victims > 0 }

// New returns an engine for an empty cluster. The settings must be valid for the plugins.
func New(settings config.Config, plugins ...plugin.Plugin) *Engine {
	cluster := model.New()
	tree, budget := share.New(cluster), &steps.Budget{}
	e := &Engine{
		cluster: cluster, placer: place.New(cluster.Present(), budget), barePlacer: place.New(cluster.Bare(), budget),
		budget: budget, tree: tree, committee: admit.New(cluster, tree, plugins),
		entries: map[*model.Gang]*entry{}, cohorts: map[string]*cohort{}, lines: map[lineKey]*line{}, desks: map[*share.Queue]*desk{},
		minimums: map[string]*minimum{}, agenda: agenda{tree: tree},
		parked: map[*model.Shape]set[*cohort]{}, blocked: map[*share.Queue]set[*line]{},
		holders: set[*entry]{}, released: set[*share.Queue]{}, stirred: set[*share.Queue]{}, reordered: set[*share.Queue]{},
		deadlines: map[model.Key]time.Time{}, releases: set[*entry]{}, wantCore: set[*entry]{}, yielders: set[*entry]{},
		timers: newTimers(),
	}
	e.devices = devices.New(cluster)
	cluster.Supply(volumes.New(cluster), e.devices)
	e.filter, e.rate.cluster = protect.New(cluster, tree, plugins), cluster
	e.planner = evict.New(cluster, e.placer, tree, e.filter, budget)
	e.rewording.timer.fire, e.rewording.rest.fire = e.beginRewording, func() {}
	e.retry.fire, e.stuck.fire, e.sweeps.timer.fire = e.retryAll, e.giveUpOnStuckPods, func() {}
	e.Configure(settings)
	return e
}

// allow gives the searches that follow the steps for one gang, and enough more for a hard one.
func (e *Engine) allow(g *model.Gang) { e.budget.Allow(e.placer.StepsFor(g) + 2_000_000) }

// Configure changes the settings, from the next pass on. They must be valid for the engine's plugins.
func (e *Engine) Configure(settings config.Config) {
	e.config, e.reconfigured = settings, e.pass > 0
	e.committee.Configure(settings.Admission)
	e.cluster.SetRackLabel(settings.Topology.RackLabel)
	e.cluster.SetRequiredNodeNamespaces(settings.Eviction.RequiredNodeNamespaces)
	e.tree.HalfLife, e.filter.Paused = settings.Fairness.HalfLife, settings.Eviction.Paused
	e.rate.limit, e.rate.period = settings.Eviction.RateLimit, settings.Eviction.RatePeriod
}

// Set tells the engine of a new or changed object.
func (e *Engine) Set(o model.Object) { e.cluster.Set(o) }

// Remove tells the engine that an object is gone.
func (e *Engine) Remove(o model.Object) { e.cluster.Remove(o) }

// Prune keeps memory flat in an engine that has events long before its first pass, and sets aside the memory for that
// pass, which would otherwise be most of its time. After that pass, it does nothing.
func (e *Engine) Prune() {
	if e.pass > 0 {
		return
	}
	gangs := e.cluster.Prune()
	if gangs > 2*len(e.blanks) {
		e.entries = make(map[*model.Gang]*entry, gangs)
	}
	for len(e.blanks) < gangs {
		w := &entry{}
		w.brief.entry, e.blanks = w, append(e.blanks, w)
	}
}

// Schedule admits, places and makes room for all that it can. Its cost follows what has changed since the last call.
func (e *Engine) Schedule(now time.Time) Decisions {
	if e.pass++; e.pass == 1 {
		e.began = now
	}
	e.now, e.out = now, Decisions{Gangs: make([]model.GangKey, 0, len(e.blanks))}
	e.absorb()
	e.blanks = nil
	if e.reconfigured {
		e.reconfigured = false
		for len(e.reservations) > 0 {
			e.unreserve(e.reservations[0].holder)
		}
		e.refileAll()
		e.retryAll()
		e.advanceAll()
	}
	e.timers.fireDue(now)
	e.grantCores()
	e.absorb()
	e.sweep()
	e.sweeps.steps = 0
	for e.unfinished = true; e.unfinished && e.sweeps.steps < passSteps; e.absorb() {
		if l := e.nextLine(); l != nil {
			e.serve(l)
		} else {
			e.unfinished = !e.cluster.IsSettled() || e.endYields() || e.sweep() || e.releaseDue()
		}
	}
	if e.recallServed(); !e.unfinished {
		e.out.GiveBack = e.devices.Abandoned()
		e.forgetCounted()
	}
	for !e.cluster.IsSettled() {
		e.absorb()
	}
	if (e.cluster.Version() != e.version || len(e.out.Admitted) > 0) && len(e.cohorts)+len(e.lines) > 0 {
		e.rewordSoon()
	}
	e.reword()
	e.version, e.out.Queues = e.cluster.Version(), e.tree.Commit(now)
	return e.out
}

// Deadline returns when Schedule must next be called although no event has come, if ever.
// It is the time of the last pass if that left work to do.
func (e *Engine) Deadline() (time.Time, bool) {
	if e.unfinished {
		return e.now, true
	}
	return e.timers.next()
}
