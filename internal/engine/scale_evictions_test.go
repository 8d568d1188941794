package engine_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"berth.dev/berth/internal/engine"
)

// BenchmarkEvictions times the passes in which some claimants get their victims, or are refused.
func BenchmarkEvictions(b *testing.B) {
	const lone, large = "pods urgent 1000 {gpu: 1, priority: 9, lone: true}", "pods urgent 64 {gpu: 8, priority: 9, labels: {berth.dev/min-member: '64'}}"
	var gangs []string
	for i := range 500 {
		gangs = append(gangs, fmt.Sprintf("pods urgent%d 2 {gpu: %d, priority: 9, labels: {berth.dev/min-member: '2'}}", i, 1<<(i%4)))
	}
	for _, bench := range []struct {
		name      string
		fill      func(s *story, nodes int)
		nodes     int
		claimants []string
		served    int
	}{
		{"large/uniform", fillEvenly, 5000, []string{large}, 1},
		{"large/crowded", fillAtRandom, 5000, []string{large}, 1},
		{"hopeless/uniform", withFewFree(fillEvenly), 5000, []string{large}, 0},
		{"hopeless/crowded", withFewFree(fillAtRandom), 5000, []string{large}, 0},
		{"gangs/crowded", fillAtRandom, 1000, gangs, 500},
		{"gangs/crowded 5000", fillAtRandom, 5000, gangs, 500},
		{"lone/uniform", fillEvenly, 1000, []string{lone}, 1000},
		{"lone/crowded", fillAtRandom, 1000, []string{lone}, 1000},
		{"lone/crowded 5000", fillAtRandom, 5000, []string{lone}, 1000},
	} {
		b.Run(bench.name, func(b *testing.B) {
			s := newStory(b)
			s.do("configure {eviction: {rateLimit: 1000000000}}")
			bench.fill(s, bench.nodes)
			s.world.engine.Schedule(s.world.now)
			var spent time.Duration
			for b.Loop() {
				b.StopTimer()
				for _, line := range bench.claimants {
					s.do("%s", line)
				}
				runtime.GC()
				b.StartTimer()
				var batches []engine.Evictions
				spent += cpuTime(func() { batches = scheduleFully(s.world) })
				b.StopTimer()
				s.require(s.world.engine.Claims() == bench.served, "%d claimants are served, want %d", s.world.engine.Claims(), bench.served)
				b.ReportMetric(float64(undoClaims(s, batches)), "victims")
				b.StartTimer()
			}
			b.ReportMetric(float64(spent.Microseconds())/float64(b.N*max(bench.served, 1)), "µs/claimant")
		})
	}
}

func scheduleFully(w *world) (batches []engine.Evictions) {
	for {
		batches = append(batches, w.engine.Schedule(w.now).Evictions...)
		if at, due := w.engine.Deadline(); !due || at.After(w.now) {
			return batches
		}
	}
}

func undoClaims(s *story, batches []engine.Evictions) (victims int) {
	for key, o := range s.world.objects {
		if strings.HasPrefix(key.Name, "urgent") {
			s.world.remove(o)
		}
	}
	for i, batch := range batches {
		s.world.engine.Spare(&batches[i], batch.Victims, nil, s.world.now)
		victims += len(batch.Victims)
	}
	scheduleFully(s.world)
	return victims
}

func runOn(s *story, gang, gpus, minimum int, nodes []string) {
	s.do("pods low%d %d {gpu: %d, labels: {berth.dev/min-member: '%d'}, on: [%s], status: {startTime: %q}}",
		gang, len(nodes), gpus, minimum, strings.Join(nodes, ", "), ago(time.Duration(3600+gang*7919%3600)*time.Second))
}

// fillEvenly gives each node a gang of eight pods.
func fillEvenly(s *story, nodes int) {
	s.do("nodes n %d {gpu: 8}", nodes)
	for i := range nodes {
		runOn(s, i, 1, 8, slices.Repeat([]string{fmt.Sprint("n", i)}, 8))
	}
}

// fillAtRandom scatters gangs of many sizes, of which a quarter have surplus.
func fillAtRandom(s *story, nodes int) {
	s.do("nodes n %d {gpu: 8}", nodes)
	d, free := dice{rand.New(rand.NewPCG(1, 0))}, slices.Repeat([]int{8}, nodes)
	for gang, left := 0, 8*nodes; left > 0; gang++ {
		gpus := []int{1, 1, 2, 2, 4, 4, 8}[d.IntN(7)]
		var on []string
		for range []int{1, 2, 2, 4, 4, 8}[d.IntN(6)] {
			from := d.IntN(nodes)
			for i := range nodes {
				if n := (from + i) % nodes; free[n] >= gpus {
					free[n], left, on = free[n]-gpus, left-gpus, append(on, fmt.Sprint("n", n))
					break
				}
			}
		}
		if minimum := len(on); minimum > 1 && d.oneIn(4) {
			runOn(s, gang, gpus, minimum/2, on)
		} else if minimum > 0 {
			runOn(s, gang, gpus, minimum, on)
		}
	}
}

// withFewFree puts a pod that is no victim on all but 63 of the nodes, one too few for the claimant.
func withFewFree(fill func(*story, int)) func(*story, int) {
	return func(s *story, nodes int) {
		fill(s, nodes)
		for n := 63; n < nodes; n++ {
			s.do("pods high 1 {gpu: 1, priority: 10, lone: true, on: [n%d]}", n)
		}
	}
}

// TestHopeAmongManyVictims has more gangs than the planner takes away before it asks whether any number would do.
func TestHopeAmongManyVictims(t *testing.T) {
	for pods, claims := range map[int]int{63: 1, 64: 0} {
		s := newStory(t)
		withFewFree(fillAtRandom)(s, 400)
		s.do("pods urgent %d {gpu: 8, priority: 9, labels: {berth.dev/min-member: '%[1]d'}}", pods)
		if batches := scheduleFully(s.world); len(batches) != claims {
			t.Errorf("a gang of %d has %d plans, want %d", pods, len(batches), claims)
		}
	}
}
