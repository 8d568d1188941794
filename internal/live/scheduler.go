// Package live drives the engine against an API server: watches in, and bindings, status and events out.
package live

import (
	"context"
	"sync"
	"time"

	"berth.dev/berth/internal/config"
	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/monitor"
	"berth.dev/berth/internal/rules/devices"
	"berth.dev/berth/internal/server"
)

// prunePeriod is how often a standby forgets what has come and gone.
const prunePeriod = 10 * time.Second

// A scheduler stands by, and then leads for one term. It builds all that it knows from the API server.
type scheduler struct {
	*mirror
	settings *config.Watcher
	monitor  *monitor.Monitor
	// hasRead is closed once the engine has seen the whole cluster, and leads once it is to decide.
	hasRead, leads chan struct{}
	// passed has an item once there has been a pass since the last forecast.
	passed chan struct{}
	// hasChanged is whether a standby's engine has had events since it was pruned.
	hasChanged bool
	// rivalSeen is when another scheduler last bound a pod of berth's, or zero if none has lately.
	rivalSeen time.Time

	loop     *loop
	urgent   urgentWrites
	binder   *binder
	preparer *preparer
	returns  *lane[devices.Return]
	evictor  *evictor
	reporter *reporter
	census   *census
}

func newScheduler(clients *clients, options Options, health *server.Health) *scheduler {
	s := &scheduler{
		settings: options.Config, monitor: options.Monitor, hasRead: make(chan struct{}), leads: make(chan struct{}), passed: make(chan struct{}, 1),
		loop: newLoop(engine.New(options.Config.Current(), options.Plugins...), health),
	}
	s.mirror = newMirror(clients, options.SchedulerNames, options.Log, s.apply)
	base := actor{clients, &s.watches, s.loop, &s.urgent, options.Log}
	s.reporter = newReporter(base, s.optional, options)
	s.binder = newBinder(base, s.reporter)
	s.preparer = newPreparer(base, s.binder, s.reporter)
	s.evictor = newEvictor(base, s.reporter, options.Monitor)
	s.returns = newLane(8, func(ctx context.Context, r devices.Return) bool {
		return s.reporter.failed(ctx, clients.giveBack(ctx, r))
	})
	s.census = newCensus(s.loop, &s.reporter.inFlight)
	return s
}

// standBy reads the cluster, calls ready, and keeps the engine's picture current until the context ends.
func (s *scheduler) standBy(ctx context.Context, ready func()) {
	began := time.Now()
	if !s.read(ctx) {
		return
	}
	s.log.Info("read the cluster", "took", time.Since(began).Round(time.Millisecond))
	s.loop.tell(s.prune)
	ready()
	close(s.hasRead)
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.leads:
			return
		case <-time.After(prunePeriod):
			s.loop.tell(s.prune)
		}
	}
}

func (s *scheduler) prune(e *engine.Engine) {
	if s.hasChanged {
		s.hasChanged = false
		e.Prune()
	}
}

// lead schedules until the context ends, and returns when the last write has.
func (s *scheduler) lead(ctx context.Context) {
	var workers sync.WaitGroup
	defer workers.Wait()
	if await(ctx, s.hasRead); ctx.Err() != nil {
		return
	}
	s.loop.tell(s.configure)
	s.loop.lead()
	close(s.leads)
	s.log.Info("scheduling")
	s.binder.start(ctx, &workers)
	s.preparer.start(ctx, &workers)
	s.returns.start(ctx, &workers)
	s.evictor.start(ctx, &workers)
	s.reporter.start(ctx, &workers)
	workers.Go(func() { s.census.run(ctx) })
	workers.Go(func() { s.estimate(ctx) })
	workers.Go(func() { s.loop.run(ctx, s.act) })
	workers.Go(func() {
		s.loop.tell(func(*engine.Engine) {}) // the first pass, whose bindings come before the look at every status
		if s.urgent.yield(ctx); ctx.Err() == nil {
			s.reportTo(s.reporter)
		}
	})
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.settings.Changed():
			s.loop.post(message{apply: s.configure})
		}
	}
}

// act hands a pass's decisions to those who carry them out.
func (s *scheduler) act(e *engine.Engine, decisions engine.Decisions, began time.Time) {
	s.monitor.Decided(e, &decisions, began)
	s.reporter.add(e, decisions)
	s.binder.add(s.preparer.holdBack(decisions.Bindings))
	for _, r := range decisions.GiveBack {
		s.returns.Add(r)
	}
	s.evictor.add(decisions.Evictions)
	s.census.outdate()
	select {
	case s.passed <- struct{}{}:
	default:
	}
}

func (s *scheduler) apply(changes Changes, served func()) {
	s.loop.post(message{served: served, apply: func(e *engine.Engine) {
		s.hasChanged = true
		for before, after := range changes {
			if bearsOnPools(before, after) {
				s.reporter.poolsChanged()
			}
			if s.watchForRival(e, before, after); after != nil {
				e.Set(after)
			} else {
				e.Remove(before)
			}
		}
	}})
}

func (s *scheduler) isLeading() bool {
	select {
	case <-s.leads:
		return true
	default:
		return false
	}
}

// state answers a scrape, with no need of the engine.
func (s *scheduler) state() monitor.State {
	state := monitor.State{Now: time.Now(), IsConfigRefused: s.settings.IsRefused()}
	if !s.isLeading() {
		return state
	}
	r := s.reporter
	state.IsLeader, state.StalledBinds = true, r.inFlight.stalledByServer()
	state.Census, state.CensusAge = s.census.latest()
	state.Backlog = map[string]int{
		"bind": s.binder.Len(), "evict": s.evictor.Len(), "status": r.gangs.Len() + r.pods.Len() + r.queues.Len() + r.rewords.Len(),
		"event": r.events.Len() + r.notices.Len(),
	}
	return state
}
