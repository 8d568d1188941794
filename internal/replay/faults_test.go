package replay

import (
	"encoding/csv"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"berth.dev/berth/internal/config"
	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/trace"
)

func withFaults(input Input, faults ...trace.Fault) Input {
	input.Faults, input.RestartTime, input.Runs = &trace.Faults{Faults: faults}, 6*time.Minute, NewRuns()
	return input
}

func playWithGrace(grace time.Duration, input Input) *Report {
	settings := config.Default()
	settings.Failures.LostAfter = grace
	return Run(engine.New(settings), input)
}

func rounded(r *Resilience) Resilience {
	round := func(x float64) float64 { return math.Round(x*1e4) / 1e4 }
	return Resilience{round(r.Goodput), r.Faults, r.Breaks, r.BrokenGPUs, round(r.IdleGPUHours), round(r.StartingGPUHours), round(r.LostGPUHoursToFaults)}
}

func TestFaultStopsAllOfAGangUntilItsReplacementComes(t *testing.T) {
	job := gang(16, 0, 2*hour, 0)
	job.CheckpointEvery = new(hour)
	input := withFaults(inputOf(3, job), trace.Fault{Node: "node-00000", Start: 96 * time.Minute, End: trace.Never})
	report := playWithGrace(3*time.Minute, input)

	// It loses half an hour, idles for three minutes, and starts twice.
	expect(t, "the costs", rounded(report.Resilience), Resilience{
		Goodput: 0.7273, Faults: 1, Breaks: 1, BrokenGPUs: 16, IdleGPUHours: 0.8, StartingGPUHours: 3.2, LostGPUHoursToFaults: 8,
	})
	expect(t, "the evictions", report.Evictions, 0)
	expect(t, "the runs", string(input.Runs.Bytes()), `job,pod,node,gpu,start,end,outcome
of-16,0,node-00000,,0,5940,failed
of-16,0,node-00002,,5940,9900,finished
of-16,1,node-00001,,0,9900,finished
`)
}

func TestOnlyTheSegmentThatCannotHealMoves(t *testing.T) {
	job := gang(32, 0, 2*hour, 0)
	job.SegmentSize, job.SegmentTopology = 2, rackLabel
	input := withFaults(inputOf(6, job), trace.Fault{Node: "node-00000", Start: hour, End: trace.Never})
	for i := range input.Nodes {
		input.Nodes[i].Rack = fmt.Sprint("r", i/2)
	}
	report := playWithGrace(time.Minute, input)
	expect(t, "the jobs that finished", report.Finished, 1)
	expect(t, "the live pods that moved", strings.Count(string(input.Runs.Bytes()), "moved"), 1)
	expect(t, "the moves", report.Moves, 1)
	expect(t, "the idle time", math.Round(report.IdleGPUHours/32*60), 1.0)
}

func TestElasticJobRunsOnWithoutItsSurplus(t *testing.T) {
	job := gang(16, 0, 2*hour, 0)
	job.Minimum = 1
	report := playWithGrace(time.Minute, withFaults(inputOf(2, job), trace.Fault{Node: "node-00001", Start: 66 * time.Minute, End: trace.Never}))
	expect(t, "the breaks", report.Breaks, 0)
	expect(t, "the work lost", report.LostGPUHoursToFaults, 8.0)
	expect(t, "the makespan", report.MakespanSeconds, (4*hour + 6*time.Minute).Seconds())
}

func TestJobThatAFaultStrandsCountsForAsLongAsItHeldGPUs(t *testing.T) {
	input := withFaults(inputOf(1, gang(8, 0, 2*hour, 0)), trace.Fault{Node: "node-00000", Start: hour, End: trace.Never})
	report := playWithGrace(time.Minute, input)
	expect(t, "the makespan and the use", []float64{report.MakespanSeconds, report.GPUUtilization}, []float64{3660, 1})

	input = withFaults(inputOf(2, gang(16, 0, 2*hour, 0)), trace.Fault{Node: "node-00000", Start: hour, End: trace.Never})
	playWithGrace(time.Minute, input)
	expect(t, "the runs that failed", strings.Count(string(input.Runs.Bytes()), "failed"), 2)
}

func TestFaultsAfterTheLastJobAreNotCountedForOneThatNeverRan(t *testing.T) {
	input := withFaults(inputOf(1, gang(8, 0, hour, 0), gang(16, 0, hour, 0)), trace.Fault{Node: "node-00000", Start: 9 * hour, End: 10 * hour})
	expect(t, "the faults", playWithGrace(time.Minute, input).Faults, 0)
}

func TestPodsThatBerthLeavesGoAfterTheirTolerationOrWithTheRepair(t *testing.T) {
	for down, idle := range map[time.Duration]time.Duration{3 * time.Minute: 3 * time.Minute, hour: toleration} {
		report := playWithGrace(hour, withFaults(inputOf(3, gang(16, 0, 2*hour, 0)), trace.Fault{Node: "node-00000", Start: hour, End: hour + down}))
		expect(t, fmt.Sprint("the idle time, if it is down for ", down), math.Round(report.IdleGPUHours/16*60), idle.Minutes())
	}
}

// stormyInput has queues, racks, spares and protections, and nodes that fail every few hours.
func stormyInput(seed uint64) Input {
	random := rand.New(rand.NewPCG(seed, 1))
	nodes := 8 + 4*random.IntN(4)
	queues, leaves := randomQueues(random, 8*nodes)
	var jobs []trace.Job
	for i := range 30 {
		pods := 1 + random.IntN(4)
		job := trace.Job{
			Name: fmt.Sprint("j", i), Submit: time.Duration(random.IntN(600)) * time.Minute, Duration: time.Duration(1+random.IntN(4)) * hour,
			Pods: pods, Minimum: pods - random.IntN(2)*random.IntN(pods), GPUs: pods << (1 + random.IntN(3)),
			Queue: leaves[random.IntN(len(leaves))], Priority: random.Int32N(3), Spares: random.IntN(2) * random.IntN(3),
			Topology: []string{"", rackLabel}[random.IntN(2)],
		}
		if job.CheckpointEvery = new(20 * time.Minute); random.IntN(4) == 0 {
			job.CheckpointTimeout = new(10 * time.Minute)
		}
		jobs = append(jobs, job)
	}
	input := inputOf(nodes, jobs...)
	for _, q := range queues {
		q.Spec.Guarantee = nil // a limit or a guarantee may keep a job from ever starting
		if q.Spec.Limit != nil {
			q.Spec.Limit = resources(32+random.IntN(32), 0, 0)
		}
	}
	var faults []trace.Fault
	for i, n := range input.Nodes {
		input.Nodes[i].Rack = fmt.Sprint(i / 4)
		for at := time.Duration(random.IntN(1200)) * time.Minute; at < 2*day; at += time.Duration(130+random.IntN(1200)) * time.Minute {
			faults = append(faults, trace.Fault{Node: n.Name, Start: at, End: at + time.Duration(5<<random.IntN(11))*time.Second})
		}
	}
	input.Queues = queues
	return withFaults(input, faults...)
}

func TestEveryJobComesThroughRandomFaults(t *testing.T) {
	var breaks, moves int
	for seed := range *backlogs / 6 {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			input := stormyInput(seed)
			report := Run(engine.New(config.Default()), input)
			expect(t, "the jobs that never finished", report.NeverRan, []Unfinished{})
			breaks, moves = breaks+report.Breaks, moves+report.Moves

			var due float64
			for _, job := range input.Trace.Jobs {
				due += float64(job.GPUs) * job.Duration.Seconds()
			}
			if useful := report.Goodput * report.GPUUtilization * float64(report.GPUs) * report.MakespanSeconds; math.Abs(useful/due-1) > 1e-6 {
				t.Errorf("its goodput comes to %v GPU-seconds, and the jobs to %v", useful, due)
			}
			checkRuns(t, input)
		})
	}
	if breaks == 0 || moves == 0 {
		t.Errorf("there were %d breaks and %d moves, which tests too little", breaks, moves)
	}
}

// checkRuns holds that no pod starts on a node that is down.
func checkRuns(t *testing.T, input Input) {
	t.Helper()
	rows, err := csv.NewReader(strings.NewReader(string(input.Runs.Bytes()))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range rows[1:] {
		start, _ := strconv.ParseFloat(row[4], 64)
		for _, f := range input.Faults.Faults {
			if f.Node == row[2] && f.Start.Seconds() <= start && start < f.End.Seconds() {
				t.Errorf("the run %v starts during %v", row, f)
			}
		}
	}
}
