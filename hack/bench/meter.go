package main

import (
	"bytes"
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"github.com/shirou/gopsutil/v4/process"

	"berth.dev/berth/internal/testbed"
)

// A meter follows what a scheduler spends.
type meter struct {
	cluster      *testbed.Cluster
	scheduler    *testbed.Process
	process      *process.Process
	began        time.Time
	writesBefore float64
	peakBytes    atomic.Uint64
}

// A reading is what has been spent since the scheduler started.
type reading struct {
	cpuSeconds, peakMiB float64
	writes              float64 // by anyone
}

// startScheduler starts the trial's contestant, with a meter on it.
func (t *trial) startScheduler(ctx context.Context) (*meter, error) {
	writes, err := countWrites(ctx, t.cluster)
	if err != nil {
		return nil, err
	}
	m := &meter{cluster: t.cluster, writesBefore: writes, began: time.Now()}
	if m.scheduler, err = t.who.start(ctx, t.cluster); err != nil {
		return nil, err
	}
	if m.process, err = process.NewProcessWithContext(ctx, int32(m.scheduler.PID())); err != nil {
		return nil, err
	}
	go m.sampleMemory(ctx)
	return m, nil
}

// sampleMemory polls, because only Linux keeps a running process's peak.
func (m *meter) sampleMemory(ctx context.Context) {
	for ctx.Err() == nil {
		if memory, err := m.process.MemoryInfoWithContext(ctx); err == nil {
			m.peakBytes.Store(max(m.peakBytes.Load(), memory.RSS))
		}
		time.Sleep(50 * time.Millisecond)
	}
}

func (m *meter) readAfter(ctx context.Context, delay time.Duration) (reading, error) {
	select {
	case <-ctx.Done():
		return reading{}, ctx.Err()
	case <-time.After(delay):
	}
	if err := m.cluster.Crashed(); err != nil {
		return reading{}, err
	}
	times, err := m.process.TimesWithContext(ctx)
	if err != nil {
		return reading{}, err
	}
	writes, err := countWrites(ctx, m.cluster)
	return reading{
		cpuSeconds: times.User + times.System,
		peakMiB:    float64(m.peakBytes.Load()) / (1 << 20),
		writes:     writes - m.writesBefore,
	}, err
}

// awaitRest reads the meter once writes have stopped, or after two minutes if they never do.
func (m *meter) awaitRest(ctx context.Context) (reading, error) {
	last := reading{writes: -1}
	for range 60 {
		next, err := m.readAfter(ctx, 2*time.Second)
		if err != nil || next.writes == last.writes {
			return next, err
		}
		last = next
	}
	return last, nil
}

// countWrites asks the API server how many writes it has served, apart from those to its own lease.
func countWrites(ctx context.Context, cluster *testbed.Cluster) (float64, error) {
	text, err := cluster.Clientset.Discovery().RESTClient().Get().AbsPath("/metrics").DoRaw(ctx)
	if err != nil {
		return 0, err
	}
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(bytes.NewReader(text))
	if err != nil {
		return 0, err
	}
	var writes float64
	for _, series := range families["apiserver_request_total"].GetMetric() {
		labels := map[string]string{}
		for _, label := range series.GetLabel() {
			labels[label.GetName()] = label.GetValue()
		}
		if slices.Contains([]string{"POST", "PUT", "PATCH", "APPLY", "DELETE"}, labels["verb"]) && labels["resource"] != "leases" {
			writes += series.GetCounter().GetValue()
		}
	}
	return writes, nil
}
