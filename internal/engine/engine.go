// Package engine decides. Events and the time go in, and decisions come out. It has no I/O, clock, goroutine
// or random source of its own, so the same input gives the same output, live or simulated.
//
// Each gang has an entry, from which its charge to its queue and its turn follow. A pass serves the turns, and then
// commits: bindings and evictions are read off what stands at its end.
package engine

import (
	"berth.dev/berth/internal/config"
	"berth.dev/berth/internal/engine/admit"
	"berth.dev/berth/internal/engine/evict"
	"berth.dev/berth/internal/engine/hold"
	"berth.dev/berth/internal/engine/place"
	"berth.dev/berth/internal/engine/protect"
	"berth.dev/berth/internal/engine/share"
	"berth.dev/berth/internal/engine/steps"
	"berth.dev/berth/internal/engine/tell"
	"berth.dev/berth/internal/engine/timer"
	"berth.dev/berth/internal/engine/turn"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/rules/devices"
	"berth.dev/berth/internal/rules/volumes"
	"berth.dev/berth/plugin"
)

// Engine schedules one cluster. It is not safe for concurrent use.
type Engine struct {
	config  config.Config
	cluster *model.Cluster
	devices *devices.Inventory
	tree    *share.Tree
	turns   *turn.Turns
	ledger  *hold.Ledger
	teller  *tell.Teller
	timers  *timer.Set

	committee          *admit.Committee
	lastRequest        admit.Request
	budget             *steps.Budget
	placer, barePlacer *place.Placer
	filter             *protect.Filter
	planner            *evict.Planner

	entries
	pass      pass
	wakeUps   wakeUps
	evictions evictions
	windows   windows
	failures  failures
	moves     moves
	spares    spareRoom
	slots     reservationSlots
	// memory is set during the first pass of a forecast.
	memory *Memory
}

type set[T comparable] map[T]struct{}

func (s set[T]) put(item T, isIn bool) {
	if isIn {
		s[item] = struct{}{}
	} else {
		delete(s, item)
	}
}

// New returns an engine for an empty cluster. The settings must be valid for the plugins.
func New(settings config.Config, plugins ...plugin.Plugin) *Engine {
	cluster := model.New()
	tree, budget := share.New(cluster), &steps.Budget{}
	e := &Engine{
		cluster: cluster, devices: devices.New(cluster), tree: tree, turns: turn.New(tree), ledger: hold.NewLedger(cluster, tree),
		timers: timer.NewSet(), committee: admit.New(cluster, tree, plugins), budget: budget,
		placer: place.New(cluster.Present(), budget), barePlacer: place.New(cluster.Bare(), budget), filter: protect.New(cluster, tree, plugins),
		pass:    pass{heirs: map[*entry]*entry{}, unusable: map[model.Resource]int64{}},
		windows: windows{due: set[*entry]{}, blocked: set[*entry]{}},
		spares:  spareRoom{keepers: set[*entry]{}, due: set[*entry]{}},
		entries: newEntries(), evictions: newEvictions(), failures: newFailures(), slots: reservationSlots{waiting: set[*share.Queue]{}},
	}
	cluster.Supply(volumes.New(cluster), e.devices)
	e.planner = evict.New(cluster, e.placer, tree, e.filter, budget)
	e.teller = tell.New(e.turns, e.timers, func(w *turn.Waiter) { e.stepReason(e.byGang[w.Gang]) })
	e.wakeUps.retry.Fire, e.wakeUps.stuck.Fire, e.moves.lapse.Fire = e.retryAll, e.giveUpOnStuckPods, e.reviewMoves
	e.Configure(settings)
	return e
}

// Configure changes the settings, from the next pass on. They must be valid for the engine's plugins.
func (e *Engine) Configure(settings config.Config) {
	e.config, e.wakeUps.isReconfigured = settings, e.pass.number > 0
	e.committee.Configure(settings.Admission)
	e.cluster.SetRackLabel(settings.Topology.RackLabel)
	e.cluster.SetRequiredNodeNamespaces(settings.Eviction.RequiredNodeNamespaces)
	e.tree.HalfLife, e.filter.Paused = settings.Fairness.HalfLife, settings.Eviction.Paused
	e.tree.SetPaused(settings.Eviction.Paused)
}

// Set tells the engine of a new or changed object.
func (e *Engine) Set(o model.Object) { e.cluster.Set(o) }

// Remove tells the engine that an object is gone.
func (e *Engine) Remove(o model.Object) { e.cluster.Remove(o) }

// Prune keeps memory flat in an engine that has events long before its first pass, and sets aside the memory for that
// pass, which would otherwise be most of its time. After that pass, it does nothing.
func (e *Engine) Prune() {
	if e.pass.number == 0 {
		e.preallocate(e.cluster.Prune())
	}
}
