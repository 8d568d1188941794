package monitor

import (
	"maps"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

// State is how a replica stands at a scrape.
type State struct {
	Now                       time.Time
	IsConfigRefused, IsLeader bool
	// Census is nil unless it leads: a standby works out no shares, and would count everything twice.
	Census    *engine.Census
	CensusAge time.Duration
	// StalledBinds counts those that the API server keeps putting off or failing.
	StalledBinds int
	// Backlog counts the writes that wait for their turn, by kind.
	Backlog map[string]int
}

func gauge(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(name, help, labels, nil)
}

// A measure is a gauge of resources. The amounts in pools have a gauge of their own, so that no sum counts them twice.
type measure struct{ overall, byPool *prometheus.Desc }

func measured(name, inPool, help string, labels ...string) measure {
	return measure{
		overall: gauge(name, help+".", slices.Concat(labels, []string{"resource"})...),
		byPool:  gauge(inPool, help+", in one Pool.", slices.Concat(labels, []string{"resource", "pool"})...),
	}
}

var (
	leader        = gauge("berth_leader", "1 if this replica schedules.")
	configRefused = gauge("berth_config_refused", "1 if the configuration file is invalid, and older settings are in force.")
	backlog       = gauge("berth_pending_writes", "Writes that wait for their turn.", "kind")
	stalledBinds  = gauge("berth_stalled_binds", "Binds that the API server keeps throttling, or gives no clear answer to.")
	partialGangs  = gauge("berth_partial_gangs", "Gangs that hold room while they, or a subgroup, lack a minimum.")
	accelerators  = gauge("berth_cluster_accelerators", "GPUs and other accelerators that the queues share, each counted once.")
	capacity      = measured("berth_cluster_capacity", "berth_pool_capacity", "Room that the queues share")
	clusterUsed   = measured("berth_cluster_used", "berth_pool_used", "Room that berth's gangs hold")

	deserved = measured("berth_queue_deserved", "berth_queue_pool_deserved", "What the queue is promised", "queue", "parent")
	limit    = measured("berth_queue_limit", "berth_queue_pool_limit", "What the queue may never pass", "queue", "parent")
	share    = measured("berth_queue_share", "berth_queue_pool_share", "What the queue is due now", "queue", "parent")
	used     = measured("berth_queue_used", "berth_queue_pool_used", "What the queue's gangs hold", "queue", "parent")
	wanted   = measured("berth_queue_waiting", "berth_queue_pool_waiting", "What more the queue's gangs would use", "queue", "parent")
	gangs    = gauge("berth_queue_gangs", "Gangs in the queue.", "queue", "parent", "state")

	longestWait = gauge("berth_queue_longest_wait_seconds", "How long the oldest gang that has yet to start has waited.", "queue")
)

// Watch has each scrape ask for the state.
func (m *Monitor) Watch(state func() State) { m.registry.MustRegister(collector{m, state}) }

type collector struct {
	*Monitor
	state func() State
}

// Describe names nothing, since the ledgers come and go with their queues.
func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(metrics chan<- prometheus.Metric) {
	state, out := c.state(), scrape(metrics)
	out.flag(leader, state.IsLeader)
	out.flag(configRefused, state.IsConfigRefused)
	if !state.IsLeader {
		return
	}
	for kind, count := range state.Backlog {
		out.set(backlog, float64(count), kind)
	}
	out.set(stalledBinds, float64(state.StalledBinds))
	if state.Census == nil {
		return
	}
	out.set(partialGangs, float64(state.Census.PartialGangs))
	all, held := fractions(state.Census.Capacity), fractions(state.Census.Used)
	out.amounts(capacity, all, all)
	out.set(accelerators, state.Census.Accelerators)
	out.amounts(clusterUsed, held, all)
	for i := range state.Census.Queues {
		q := &state.Census.Queues[i]
		if out.queue(q); q.IsLeaf {
			l := c.ledger(q.Spec.Name)
			metrics <- l.waits
			metrics <- l.evicted
			metrics <- l.lost
			metrics <- l.used.read(usedSeconds, q.Spec.Name, state.Now)
			metrics <- l.borrowed.read(borrowedSeconds, q.Spec.Name, state.Now)
			wait := q.LongestWait
			if wait > 0 { // it has gone on since the census
				wait += state.CensusAge
			}
			out.set(longestWait, wait.Seconds(), q.Spec.Name)
		}
	}
}

type scrape chan<- prometheus.Metric

// queue gives the resources that a queue names, holds or wants. Every other would be a series of zeros.
func (s scrape) queue(q *engine.QueueCensus) {
	name, parent := q.Spec.Name, q.Spec.Parent
	limits, holds, wants := fractions(q.Spec.Limit), fractions(q.Used), fractions(q.Waiting)
	concerned := model.Fractions{}
	for _, some := range []model.Fractions{q.Deserved, limits, holds, wants} {
		maps.Copy(concerned, some)
	}
	s.amounts(deserved, q.Deserved, q.Deserved, name, parent)
	s.amounts(limit, limits, limits, name, parent)
	s.amounts(share, q.Share, concerned, name, parent)
	s.amounts(used, holds, concerned, name, parent)
	s.amounts(wanted, wants, concerned, name, parent)
	s.set(gangs, float64(q.RunningGangs), name, parent, "running")
	s.set(gangs, float64(q.WaitingGangs), name, parent, "waiting")
}

// amounts gives a series for each resource in keys, with CPU in cores.
func (s scrape) amounts(m measure, values, keys model.Fractions, labels ...string) {
	units := values.InUnits()
	for name := range keys {
		value := units[name]
		resource, pool := reason.CutPool(name)
		if pool == "" {
			s.set(m.overall, value, append(labels, string(resource))...)
		} else {
			s.set(m.byPool, value, append(labels, string(resource), pool)...)
		}
	}
}

func (s scrape) flag(desc *prometheus.Desc, is bool) {
	if is {
		s.set(desc, 1)
	} else {
		s.set(desc, 0)
	}
}

func (s scrape) set(desc *prometheus.Desc, value float64, labels ...string) {
	s <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
}

func fractions(amounts model.Amounts) model.Fractions {
	f := model.Fractions{}
	for _, amount := range amounts {
		f[amount.Resource] = float64(amount.Value)
	}
	return f
}
