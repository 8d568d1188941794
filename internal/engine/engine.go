// Package engine decides. Events and the time go in, and decisions come out. It has no I/O, clock, goroutine
// or random source of its own, so the same input gives the same output, live or simulated.
package engine

import (
	"time"

	"k8s.io/apimachinery/pkg/types"

	"berth.dev/berth/internal/engine/place"
	"berth.dev/berth/internal/model"
)

const (
	// rewordPeriod is how far the amounts in a waiting gang's reason may lag behind a changing cluster.
	rewordPeriod = 5 * time.Second
	// retryPeriod is how long after a change every parked gang is tried again, in case a wake-up was missed.
	retryPeriod = time.Minute
	// hardGangRest keeps a gang whose search ran out of steps from delaying the others at every event.
	hardGangRest = time.Second
)

// Engine schedules one cluster. It is not safe for concurrent use.
type Engine struct {
	cluster *model.Cluster
	placer  *place.Placer
	backlog backlog
	timers  timers

	cursor model.Cursor // the nodes' history, when the last pass ended
	reword timer
	retry  timer

	now time.Time
	out Decisions
}

// Decisions is the outcome of one pass.
type Decisions struct {
	// Bindings are in the order that they were made, with those of one gang's step together.
	Bindings []Binding
	// Gangs and Queues name those whose status may have changed.
	Gangs  []model.GangKey
	Queues []string
}

// A Binding puts a pod on a node. The room is charged until the pod is seen bound or gone, or the binding is refused.
type Binding struct {
	Pod  model.Key
	UID  types.UID
	Gang model.GangKey
	Node string
}

// New returns an engine for an empty cluster.
func New() *Engine {
	cluster := model.New()
	e := &Engine{cluster: cluster, placer: place.New(cluster), backlog: newBacklog(), timers: newTimers()}
	e.reword.fire, e.retry.fire = e.rewordAll, e.wakeAll
	return e
}

// Set tells the engine of a new or changed object.
func (e *Engine) Set(o model.Object) { e.cluster.Set(o) }

// Remove tells the engine that an object is gone.
func (e *Engine) Remove(o model.Object) { e.cluster.Remove(o) }

// Schedule places all that can be placed. Its cost follows what has changed since the last call.
func (e *Engine) Schedule(now time.Time) Decisions {
	e.now, e.out = now, Decisions{}
	e.timers.fireDue(now)
	e.absorb()
	for w := e.backlog.next(); w != nil; w = e.backlog.next() {
		e.serve(w)
	}
	if cursor := e.cluster.Cursor(); cursor != e.cursor && len(e.backlog.cohorts) > 0 {
		e.timers.setUnlessSooner(&e.reword, now.Add(rewordPeriod))
	}
	e.cursor = e.cluster.Cursor()
	return e.out
}

// Deadline returns when Schedule must next be called although no event has come, if ever.
func (e *Engine) Deadline() (time.Time, bool) { return e.timers.next() }

// absorb takes in what has changed in the cluster.
func (e *Engine) absorb() {
	changes := e.cluster.Settle()
	for _, q := range changes.Queues {
		e.out.Queues = append(e.out.Queues, q.Spec.Name)
	}
	if changes.Layout || changes.Peers || len(changes.Freed) > 0 {
		e.wake(changes)
	}
	for _, g := range changes.Gangs {
		e.refile(g)
		if w := e.backlog.waiters[g]; w != nil && g.Root.Placed > 0 {
			e.wakeCohort(w.cohort) // its placed pods may now tie it to another domain
		}
	}
}

func (e *Engine) refile(g *model.Gang) {
	e.backlog.file(g)
	e.out.Gangs = append(e.out.Gangs, g.Key)
}

// serve takes a gang one step further, or parks it with all its like.
func (e *Engine) serve(w *waiter) {
	plan, outcome := e.placer.Next(w.gang)
	if outcome != place.Placed {
		e.park(w.cohort, outcome)
		return
	}
	for _, move := range plan {
		for range move.Count {
			p := e.cluster.Assume(move.Batch, move.Node)
			e.out.Bindings = append(e.out.Bindings, Binding{Pod: p.Key, UID: p.UID, Gang: w.gang.Key, Node: move.Node.Name})
		}
	}
	e.refile(w.gang)
	e.absorb()
}
