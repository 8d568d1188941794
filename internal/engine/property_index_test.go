package engine_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"berth.dev/berth/internal/engine"
)

// A toll is what a plan comes to, in the order of preference. Priorities are left out between queues.
type toll struct {
	found, breaks bool
	topPriority   int
	work          float64
}

// TestTheIndexLosesNothing plans for one claimant twice, in clusters that are too large for brute force.
func TestTheIndexLosesNothing(t *testing.T) {
	var work, workAmongAll float64
	for seed := range *scenes / 20 {
		ranked, all := tollInLargeScene(t, seed, 0), tollInLargeScene(t, seed, 1000)
		work, workAmongAll = work+ranked.work, workAmongAll+all.work
		if ranked.work, all.work = 0, 0; ranked != all {
			t.Errorf("seed %d: the plan from the index is %+v, and that among all is %+v", seed, ranked, all)
		}
	}
	t.Logf("%.4f times the work", work/workAmongAll)
	if workAmongAll == 0 || work > 1.01*workAmongAll {
		t.Errorf("plans from the index lose %.0f GPU-seconds, and those among all %.0f", work, workAmongAll)
	}
}

func tollInLargeScene(t *testing.T, seed uint64, fewNodes int) (l toll) {
	t.Helper()
	const nodes = 200
	s, d := newStory(t), dice{rand.New(rand.NewPCG(seed, 1))}
	s.world.engine.Thresholds().FewNodes = fewNodes
	s.do("nodes n %d {gpu: 8}", nodes)
	s.do("queue own {deserved: {gpu: %d}}", 8*nodes)
	queues, reclaims, elasticOneIn := []string{"own"}, d.oneIn(2), d.between(4, 200)
	if reclaims {
		queues = []string{"a", "b"}
		s.do("queue a {}")
		s.do("queue b {}")
	}
	priorities := map[string]int{}
	for n := 0; n < nodes; n += 2 {
		for free := 8; free > 0; {
			name, gpus, minimum := fmt.Sprint("g", len(priorities)), min(1<<d.IntN(3), free), 2
			if priorities[name] = d.IntN(3); d.oneIn(elasticOneIn) {
				minimum = 1
			}
			s.do("gang %s {queue: %s, minMember: %d}", name, queues[d.IntN(len(queues))], minimum)
			s.do("pods %s 2 {gpu: %d, priority: %d, on: [n%d, n%d], status: {startTime: %q}}",
				name, gpus, priorities[name], n, n+1, ago(time.Second<<d.IntN(14)+time.Duration(d.IntN(60))*time.Second))
			free -= gpus
		}
	}
	pods := d.between(1, 3)
	s.do("gang urgent {queue: own, minMember: %d}", pods)
	s.do("pods urgent %d {gpu: %d, priority: 9}", pods, 1<<d.IntN(3))
	for _, batch := range scheduleFully(s.world) {
		for _, victim := range batch.Victims {
			l.found, l.work = true, l.work+victim.LostGPUSeconds
			if l.breaks = l.breaks || victim.Why.Whole != ""; !reclaims {
				l.topPriority = max(l.topPriority, priorities[victim.Gang.Name])
			}
		}
	}
	return l
}

func scheduleFully(w *world) (batches []engine.Evictions) {
	for {
		batches = append(batches, w.engine.Schedule(w.now).Evictions...)
		if at, due := w.engine.Deadline(); !due || at.After(w.now) {
			return batches
		}
	}
}
