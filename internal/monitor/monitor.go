// Package monitor tells operators what a live berth does: in Prometheus metrics, and in a log of its decisions.
//
// Counters are kept for each gang's decision, not for each pod's. Gauges are read from a census.
// Labels hold only what administrators name, so no tenant can add a series.
package monitor

import (
	"maps"
	"net/http"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/plugin"
)

// A Monitor keeps the metrics and the log of one process.
type Monitor struct {
	registry *prometheus.Registry
	journal  *journal

	passes                 prometheus.Histogram
	placed, futile         prometheus.Counter
	evictions, writeErrors *prometheus.CounterVec

	mu      sync.Mutex
	ledgers map[string]*ledger // by queue
	kept    int                // how many there were when the deleted were last dropped
}

// A ledger is what has happened in one queue.
type ledger struct {
	waits          prometheus.Histogram
	evicted, lost  prometheus.Counter
	used, borrowed meter
}

// New returns a monitor that logs decisions to log.
func New(log Log, version string) *Monitor {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	add := promauto.With(registry)
	m := &Monitor{
		registry: registry, journal: newJournal(log), ledgers: map[string]*ledger{},
		passes: add.NewHistogram(prometheus.HistogramOpts{
			Name: "berth_pass_duration_seconds", Help: "Time that the engine took to act on a batch of events.",
			Buckets: []float64{.0001, .0003, .001, .003, .01, .03, .1, .3, 1, 3, 10},
		}),
		placed: add.NewCounter(prometheus.CounterOpts{Name: "berth_placed_pods_total", Help: "Pods that were given a node."}),
		futile: add.NewCounter(prometheus.CounterOpts{Name: "berth_futile_evictions_total", Help: "Pods evicted for a claimant that never started."}),
		evictions: add.NewCounterVec(prometheus.CounterOpts{
			Name: "berth_evictions_total", Help: "Pods whose eviction the API server accepted.",
		}, []string{"kind"}),
		writeErrors: add.NewCounterVec(prometheus.CounterOpts{
			Name: "berth_write_errors_total", Help: "Writes that the API server refused or did not answer.",
		}, []string{"resource", "code"}),
	}
	for kind := plugin.GangPreempt; kind <= plugin.Window; kind++ {
		m.evictions.WithLabelValues(kind.String()) // Prometheus sees no increase in a series' first sample
	}
	add.NewGauge(prometheus.GaugeOpts{Name: "berth_build_info", Help: "Always 1.", ConstLabels: prometheus.Labels{"version": version}}).Set(1)
	return m
}

// Handler serves the metrics.
func (m *Monitor) Handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{MaxRequestsInFlight: 4})
}

// Decided takes note of a pass that the engine has just made. It must have had no event since.
func (m *Monitor) Decided(e *engine.Engine, d *engine.Decisions, began time.Time) {
	m.passes.Observe(time.Since(began).Seconds())
	m.placed.Add(float64(len(d.Bindings)))
	m.forgetDeleted(e)
	defer m.journal.flush()
	for _, queue := range d.Queues {
		l := m.ledger(queue)
		used, borrowed := e.QueueAccelerators(queue)
		l.used.set(used, began)
		l.borrowed.set(borrowed, began)
	}
	for _, gang := range d.Admitted {
		if e.IsAdmittedAhead(gang) {
			m.journal.admitted(began, gang, e.QueueOf(gang))
		}
	}
	for _, bindings := range byGang(d.Bindings, func(b *engine.Binding) model.GangKey { return b.Gang }) {
		queue, waited := e.QueueOf(bindings[0].Gang), e.Waited(bindings[0])
		if bindings[0].Surplus == 0 {
			m.ledger(queue).waits.Observe(waited.Seconds())
		}
		m.journal.placed(began, bindings, queue, waited)
	}
	for _, displacement := range d.Displaced {
		m.journal.displaced(began, displacement)
	}
	for _, batch := range d.Evictions {
		for _, victims := range byGang(batch.Victims, func(v *engine.Eviction) model.GangKey { return v.Gang }) {
			m.journal.evicting(began, victims)
		}
	}
	for _, outcome := range d.Outcomes {
		switch {
		case outcome.Heir.Name != "":
			m.journal.inherited(began, outcome)
		case !outcome.Started:
			m.futile.Add(float64(outcome.Victims))
			m.journal.futile(began, outcome)
		}
	}
}

// Evicted counts a victim that is on its way out.
func (m *Monitor) Evicted(victim engine.Eviction) {
	m.evictions.WithLabelValues(victim.Kind.String()).Inc()
	l := m.ledger(victim.Queue)
	l.evicted.Inc()
	l.lost.Add(victim.LostGPUSeconds)
}

func (m *Monitor) ledger(queue string) *ledger {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.ledgers[queue] == nil {
		m.ledgers[queue] = newLedger(queue)
	}
	return m.ledgers[queue]
}

// forgetDeleted drops the ledgers of queues that are gone.
func (m *Monitor) forgetDeleted(e *engine.Engine) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.ledgers) > 2*m.kept { // seldom enough to cost nothing
		maps.DeleteFunc(m.ledgers, func(queue string, _ *ledger) bool { _, exists := e.QueueKind(queue); return !exists })
		m.kept = len(m.ledgers)
	}
}

func newLedger(queue string) *ledger {
	labels := prometheus.Labels{"queue": queue}
	return &ledger{
		waits: prometheus.NewHistogram(prometheus.HistogramOpts{
			Name: "berth_queue_wait_seconds", Help: "Time from the creation of a gang's first pod to the placement of its minimum.", ConstLabels: labels,
			Buckets: []float64{2, 10, 60, 300, 900, 3600, 4 * 3600, 12 * 3600, 48 * 3600},
		}),
		evicted: prometheus.NewCounter(prometheus.CounterOpts{
			Name: "berth_queue_evicted_pods_total", Help: "Pods that were evicted from the queue.", ConstLabels: labels,
		}),
		lost: prometheus.NewCounter(prometheus.CounterOpts{
			Name: "berth_queue_lost_gpu_seconds_total", Help: "Evicted pods' accelerators, times the time since their start or last checkpoint.", ConstLabels: labels,
		}),
	}
}
