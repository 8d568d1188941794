package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"berth.dev/berth/internal/testbed"
)

// burst starts a scheduler on work that just fills the cluster. Its clock runs from the process's start to the last bind.
// The costs include the status and events that trail the binds.
var burst = benchmark{
	name: "burst",
	describe: func(s settings) string {
		return fmt.Sprintf("%d one-GPU pods in gangs of %d fill %d empty nodes", s.fill()*s.gangSize, s.gangSize, s.nodes)
	},
	metrics: []string{"pods a second", "CPU seconds", "peak MiB", "writes a pod"},
	measure: measureBurst,
}

func measureBurst(ctx context.Context, t *trial) ([]float64, error) {
	err := t.submit(ctx, "burst", t.fill(), t.gangSize, func(pod int) []testbed.PodOption {
		return []testbed.PodOption{testbed.GPUs(1), fitsOn(pod / testbed.GPUsPerNode)}
	})
	if err != nil {
		return nil, err
	}
	return t.timeBinds(ctx, 0, t.fill()*t.gangSize)
}

// timeBinds starts the scheduler on so many running and waiting pods, and returns a burst's metrics.
func (t *trial) timeBinds(ctx context.Context, running, pods int) ([]float64, error) {
	meter, err := t.startScheduler(ctx)
	if err != nil {
		return nil, err
	}
	done, err := t.awaitBound(ctx, running+pods)
	if err != nil {
		return nil, err
	}
	cost, err := meter.awaitRest(ctx)
	if err != nil {
		return nil, err
	}
	return []float64{float64(pods) / done.Sub(meter.began).Seconds(), cost.cpuSeconds, cost.peakMiB, cost.writes / float64(pods)}, nil
}

const (
	probeSize = 4
	// probePause keeps one probe's trailing writes from delaying the next.
	probePause = 200 * time.Millisecond
)

// backlog is a shared cluster on an ordinary day. It times small CPU-only gangs, each from its first write to its
// last bind, and then watches what the scheduler spends while nothing changes.
var backlog = benchmark{
	name: "backlog",
	describe: func(s settings) string {
		return fmt.Sprintf("%d gangs of %d CPU-only pods arrive at %d nodes whose GPUs are taken, while %d GPU pods wait",
			s.probes, probeSize, s.nodes, s.waitingGangs()*s.gangSize)
	},
	metrics: []string{"median ms", "slowest ms", "cores at rest", "writes a second at rest", "peak MiB"},
	measure: measureBacklog,
}

func (s settings) waitingGangs() int { return s.fill() / 2 }

func measureBacklog(ctx context.Context, t *trial) ([]float64, error) {
	err := t.submit(ctx, "running", t.nodes, testbed.GPUsPerNode, func(pod int) []testbed.PodOption {
		return []testbed.PodOption{testbed.GPUs(1), testbed.OnNode(nodeName(pod / testbed.GPUsPerNode))}
	})
	if err != nil {
		return nil, err
	}
	err = t.submit(ctx, "waiting", t.waitingGangs(), t.gangSize, func(int) []testbed.PodOption {
		return []testbed.PodOption{testbed.GPUs(1)}
	})
	if err != nil {
		return nil, err
	}
	meter, err := t.startScheduler(ctx)
	if err != nil {
		return nil, err
	}

	// The first probe only shows that the scheduler is up. It then gets time to tell the backlog why it waits.
	if _, err := t.probe(ctx, 0); err != nil {
		return nil, err
	}
	if _, err := meter.awaitRest(ctx); err != nil {
		return nil, err
	}
	latencies := make([]float64, t.probes)
	for i := range latencies {
		if latencies[i], err = t.probe(ctx, i+1); err != nil {
			return nil, err
		}
	}

	before, err := meter.awaitRest(ctx)
	if err != nil {
		return nil, err
	}
	after, err := meter.readAfter(ctx, t.rest)
	if err != nil {
		return nil, err
	}
	return []float64{
		median(latencies), slices.Max(latencies),
		(after.cpuSeconds - before.cpuSeconds) / t.rest.Seconds(), (after.writes - before.writes) / t.rest.Seconds(),
		after.peakMiB,
	}, nil
}

// probe submits the small gang of that number, and returns the milliseconds until it is bound.
func (t *trial) probe(ctx context.Context, number int) (float64, error) {
	time.Sleep(probePause)
	began := time.Now()
	err := t.submit(ctx, fmt.Sprint("probe-", number), 1, probeSize, func(int) []testbed.PodOption {
		return []testbed.PodOption{fitsOn(number % t.nodes)}
	})
	if err != nil {
		return 0, err
	}
	done, err := t.awaitBound(ctx, t.gpus()+(number+1)*probeSize)
	return done.Sub(began).Seconds() * 1000, err
}
