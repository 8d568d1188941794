package monitor

import (
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

var (
	usedSeconds     = prometheus.NewDesc("berth_queue_gpu_seconds_total", "The queue's accelerators, times the time for which it has held them.", []string{"queue"}, nil)
	borrowedSeconds = prometheus.NewDesc("berth_queue_borrowed_gpu_seconds_total", "The part of that which was beyond its promise.", []string{"queue"}, nil)
)

// A meter adds up a level over time, and costs nothing while the level stays the same.
type meter struct {
	mu           sync.Mutex
	level, total float64
	since        time.Time
}

func (m *meter) set(level float64, now time.Time) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.advance(now)
	m.level = level
}

// advance never goes back, or a pass that began before a scrape would look like a reset.
func (m *meter) advance(now time.Time) {
	if now.After(m.since) {
		m.total, m.since = m.total+m.level*now.Sub(m.since).Seconds(), now
	}
}

func (m *meter) read(desc *prometheus.Desc, queue string, now time.Time) prometheus.Metric {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.advance(now)
	return prometheus.MustNewConstMetric(desc, prometheus.CounterValue, m.total, queue)
}
