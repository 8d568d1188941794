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

	// mu guards the engine. unsettled is whether it has had events since its last pass.
	mu        sync.Mutex
	engine    *engine.Engine
	unsettled bool
	poked     chan struct{}

	rush     rush
	binder   *binder
	preparer *preparer
	returns  *lane[devices.Return]
	evictor  *evictor
	reporter *reporter
}

func newScheduler(clients *clients, options Options) *scheduler {
	s := &scheduler{
		settings: options.Config, monitor: options.Monitor, hasRead: make(chan struct{}), leads: make(chan struct{}),
		engine: engine.New(options.Config.Current(), options.Plugins...), poked: make(chan struct{}, 1),
	}
	s.mirror = newMirror(clients, options.SchedulerNames, options.Log, s.apply)
	s.binder, s.preparer, s.evictor = newBinder(s), newPreparer(s), newEvictor(s)
	s.returns = newLane(8, func(ctx context.Context, r devices.Return) bool {
		return s.reporter.failed(ctx, clients.giveBack(ctx, r))
	})
	s.reporter = newReporter(s, options.Identity)
	return s
}

// standBy reads the cluster, calls ready, and keeps the engine's picture current until the context ends.
func (s *scheduler) standBy(ctx context.Context, ready func()) {
	began := time.Now()
	if !s.read(ctx) {
		return
	}
	s.log.Info("read the cluster", "took", time.Since(began).Round(time.Millisecond))
	s.mu.Lock()
	s.engine.Prune()
	s.mu.Unlock()
	ready()
	close(s.hasRead)
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.leads:
			return
		case <-time.After(prunePeriod):
		}
		s.mu.Lock()
		if s.unsettled {
			s.engine.Prune()
		}
		s.mu.Unlock()
	}
}

// lead schedules until the context ends, and returns when the last write has.
func (s *scheduler) lead(ctx context.Context) {
	var workers sync.WaitGroup
	defer workers.Wait()
	if await(ctx, s.hasRead); ctx.Err() != nil {
		return
	}
	s.tell(func(e *engine.Engine) { e.Configure(s.settings.Current()) })
	close(s.leads)
	s.log.Info("scheduling")
	s.binder.start(ctx, &workers)
	s.preparer.start(ctx, &workers)
	s.returns.start(ctx, &workers)
	s.evictor.start(ctx, &workers)
	s.reporter.start(ctx, &workers)
	s.ask(func(*engine.Engine) {}) // the first pass, whose bindings come before the look at every status
	workers.Go(func() {
		s.rush.yield(ctx)
		s.reportTo(s.reporter)
	})
	deadline := time.NewTimer(0)
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.settings.Changed():
			s.tell(func(e *engine.Engine) { e.Configure(s.settings.Current()) })
			continue
		case <-s.poked:
		case <-deadline.C:
		}
		s.mu.Lock()
		s.pass()
		if at, due := s.engine.Deadline(); due {
			deadline.Reset(time.Until(at))
		}
		s.mu.Unlock()
	}
}

// pass runs the engine, and hands its decisions to those who carry them out.
func (s *scheduler) pass() {
	now := time.Now()
	decisions := s.engine.Schedule(now)
	s.monitor.Decided(s.engine, &decisions, now)
	s.unsettled = false
	s.binder.add(decisions.Bindings)
	for _, r := range decisions.GiveBack {
		s.returns.Add(r)
	}
	s.evictor.add(decisions.Evictions)
	s.reporter.add(decisions)
}

func (s *scheduler) apply(changes Changes) {
	s.tell(func(e *engine.Engine) {
		for before, after := range changes {
			if after != nil {
				e.Set(after)
			} else {
				e.Remove(before)
			}
		}
	})
}

// tell gives the engine an event, and has a pass follow.
func (s *scheduler) tell(event func(*engine.Engine)) {
	s.mu.Lock()
	event(s.engine)
	s.unsettled = true
	s.mu.Unlock()
	select {
	case s.poked <- struct{}{}:
	default:
	}
}

// ask puts a question to the engine once it has acted on every event. Only a leader may ask: a pass is a decision.
func (s *scheduler) ask(question func(*engine.Engine)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.unsettled {
		s.pass()
	}
	question(s.engine)
}
