package live

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/ingest"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/server"
	"berth.dev/berth/internal/shadow"
	"berth.dev/berth/internal/text"
)

// summaryPeriod is how often a shadow that has seen changes logs its totals, so that a crash loses little.
const summaryPeriod = 10 * time.Minute

// A shadower has the cluster's events and the clock reach a shadow. It holds no client that it could write with.
type shadower struct {
	Options
	health server.Health
	poked  chan struct{}

	mu     sync.Mutex
	engine *engine.Engine
	shadow *shadow.Shadow
	// named holds the schedulers that pods have named.
	named sync.Map
}

// Shadow compares berth with the cluster's scheduler until the context ends. The summary is nil if that was before
// the cluster had been read. The queues and pools stand in for any of the cluster's that have their names.
func Shadow(ctx context.Context, cluster *rest.Config, options Options, queues []*v1alpha1.Queue, pools []*v1alpha1.Pool) (*shadow.Summary, error) {
	var specs []model.Object
	for _, q := range queues {
		specs = append(specs, ingest.Translator{}.Translate(q))
	}
	for _, p := range pools {
		specs = append(specs, ingest.Translator{}.Translate(p))
	}
	s := &shadower{Options: options, poked: make(chan struct{}, 1), engine: engine.New(options.Config.Current(), options.Plugins...)}
	s.shadow = shadow.New(s.engine, specs, options.Log)

	pages := server.Pages{"/metrics": options.Monitor.Handler(), "/shadow": s, "/shadow.json": s}
	stop, err := server.Start(ctx, cluster, options.Serve, pages, &s.health, options.Log)
	if err != nil {
		return nil, err
	}
	defer stop()
	err = lookOn(ctx, cluster, options.SchedulerNames, options.Log, s.apply, s.saw, func() {
		s.locked(func(now time.Time) { s.shadow.Start(now) })
		s.Log.Info("read the cluster; shadowing", "schedulerNames", options.SchedulerNames)
		for _, warning := range s.summary().Warnings {
			s.Log.Warn(warning)
		}
		s.health.SetReady()
		s.run(ctx)
	})
	return s.summary(), err
}

func (s *shadower) locked(do func(now time.Time)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do(time.Now())
}

func (s *shadower) apply(changes Changes, served func()) {
	defer served()
	s.locked(func(now time.Time) {
		for before, after := range changes {
			if after != nil {
				s.shadow.Set(after, now)
			} else {
				s.shadow.Remove(before, now)
			}
		}
	})
	select {
	case s.poked <- struct{}{}:
	default:
	}
}

func (s *shadower) run(ctx context.Context) {
	deadline, logged := time.NewTimer(0), time.Now()
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.Config.Changed():
			s.locked(func(time.Time) { s.engine.Configure(s.Config.Current()) })
		case <-s.poked:
		case <-deadline.C:
		}
		s.health.BeginPass()
		s.locked(func(now time.Time) {
			if at, due := s.shadow.Pass(now); due {
				deadline.Reset(time.Until(at))
			}
		})
		s.health.EndPass()
		if time.Since(logged) >= summaryPeriod {
			logged = time.Now()
			s.Log.LogAttrs(ctx, slog.LevelInfo, "summary", s.summary().Figures()...)
		}
	}
}

func (s *shadower) summary() (summary *shadow.Summary) {
	s.locked(func(now time.Time) {
		if s.shadow.HasStarted() {
			summary = s.shadow.Summary(now)
			summary.Warnings = s.unnamed()
		}
	})
	return summary
}

func (s *shadower) saw(pod *corev1.Pod) { s.named.LoadOrStore(pod.Spec.SchedulerName, true) }

// unnamed warns of each name that may be misspelt. No pod is expected to name berth itself.
func (s *shadower) unnamed() (warnings []string) {
	var seen []string
	for name := range s.named.Range {
		seen = append(seen, text.Quote(fmt.Sprint(name)))
	}
	slices.Sort(seen)
	for _, name := range s.SchedulerNames {
		if _, isNamed := s.named.Load(name); !isNamed && (name != "berth" || len(s.SchedulerNames) == 1) {
			warnings = append(warnings, fmt.Sprintf("No pod has named the scheduler %q, so nothing of it is compared. Check --scheduler-name against those that pods name: %s.",
				name, cmp.Or(strings.Join(seen, ", "), "none so far")))
		}
	}
	return warnings
}

// ServeHTTP answers with the summary so far. A write fails only if the caller has left.
func (s *shadower) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch summary := s.summary(); {
	case summary == nil:
		http.Error(w, "still reading the cluster", http.StatusServiceUnavailable)
	case r.URL.Path == "/shadow.json":
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(summary)
	default:
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		_ = summary.WriteTable(w)
	}
}
