// Package live drives the engine against an API server: watches in, and bindings, status and events out.
package live

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"berth.dev/berth/internal/config"
	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/ingest"
	"berth.dev/berth/internal/rules/devices"
)

// scheduler is one term as leader. It builds all that it knows from the API server.
type scheduler struct {
	clients    *clients
	translator ingest.Translator
	settings   *config.Watcher
	log        *slog.Logger

	// mu guards the engine. unsettled is whether it has had events since its last pass.
	mu        sync.Mutex
	engine    *engine.Engine
	unsettled bool
	poked     chan struct{}

	watches  watches
	foreign  foreignResources
	rush     rush
	binder   *binder
	preparer *preparer
	returns  *lane[devices.Return]
	evictor  *evictor
	reporter *reporter
}

func newScheduler(clients *clients, options Options) *scheduler {
	s := &scheduler{
		clients: clients, translator: ingest.Translator{SchedulerNames: options.SchedulerNames}, settings: options.Config, log: options.Log,
		engine: engine.New(options.Config.Current(), options.Plugins...), poked: make(chan struct{}, 1), foreign: newForeignResources(),
	}
	s.binder, s.preparer, s.evictor = newBinder(s), newPreparer(s), newEvictor(s)
	s.returns = newLane(8, func(ctx context.Context, r devices.Return) bool {
		return s.reporter.failed(ctx, clients.giveBack(ctx, r))
	})
	s.reporter = newReporter(s, options.Identity)
	return s
}

// run schedules until the context ends. It calls ready once it has read the whole cluster.
func (s *scheduler) run(ctx context.Context, ready func()) {
	var workers sync.WaitGroup
	defer workers.Wait()
	began := time.Now()
	s.translator.Owners = findOwners(ctx, s.clients.custom)
	awaitForeign := s.discover(ctx, &workers)
	if !s.watch(ctx, &workers) {
		return
	}
	if awaitForeign(); ctx.Err() != nil {
		return
	}
	s.log.Info("read the cluster; scheduling", "took", time.Since(began).Round(time.Millisecond))
	ready()
	s.binder.start(ctx, &workers)
	s.preparer.start(ctx, &workers)
	s.returns.start(ctx, &workers)
	s.evictor.start(ctx, &workers)
	s.reporter.start(ctx, &workers)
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
	decisions := s.engine.Schedule(time.Now())
	s.unsettled = false
	s.binder.add(decisions.Bindings)
	for _, r := range decisions.GiveBack {
		s.returns.Add(r)
	}
	s.evictor.add(decisions.Evictions)
	s.reporter.add(decisions)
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

// ask puts a question to the engine once it has acted on every event.
func (s *scheduler) ask(question func(*engine.Engine)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.unsettled {
		s.pass()
	}
	question(s.engine)
}
