package replay

import (
	"testing"
	"time"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/config"
	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/trace"
	"berth.dev/berth/plugin"
)

const minute = time.Minute

// urgent wants a whole node.
func urgent(submit, duration time.Duration) trace.Job {
	job := gang(8, submit, duration, 0)
	job.Priority = 1
	return job
}

// A cost is what evictions cost, and whom.
type cost struct {
	Evictions                  int
	Lost, UrgentWait, Makespan time.Duration
}

func costOf(r *Report) cost {
	seconds := func(s float64) time.Duration { return time.Duration(s * float64(time.Second)).Round(time.Second) }
	return cost{r.Evictions, seconds(r.LostGPUHours * 3600), seconds(r.ByPriority[len(r.ByPriority)-1].Max), seconds(r.MakespanSeconds)}
}

// A job of 90 minutes fills the node. An urgent one of an hour comes after 40.
func TestWhatEachProtectionSavesAndCosts(t *testing.T) {
	for name, c := range map[string]struct {
		trace.Protection
		want cost
	}{
		"none":                  {trace.Protection{}, cost{1, 8 * 40 * minute, 0, 190 * minute}},
		"checkpoints":           {trace.Protection{CheckpointEvery: new(30 * minute)}, cost{1, 8 * 10 * minute, 0, 160 * minute}},
		"a handshake":           {trace.Protection{CheckpointEvery: new(30 * minute), CheckpointTimeout: new(hour)}, cost{1, 0, 20 * minute, 150 * minute}},
		"a short handshake":     {trace.Protection{CheckpointEvery: new(30 * minute), CheckpointTimeout: new(5 * minute)}, cost{1, 8 * 15 * minute, 5 * minute, 165 * minute}},
		"an end in a handshake": {trace.Protection{CheckpointTimeout: new(hour)}, cost{0, 0, 50 * minute, 150 * minute}},
		"a cooldown":            {trace.Protection{Cooldown: new(45 * minute)}, cost{1, 8 * 45 * minute, 5 * minute, 195 * minute}},
		"a count":               {trace.Protection{MaxEvictions: new(int32(0))}, cost{1, 8 * hour, 20 * minute, 210 * minute}},
		"a lease":               {trace.Protection{Busy: new(hour)}, cost{0, 0, 50 * minute, 150 * minute}},
		"a late lease":          {trace.Protection{Busy: new(10 * minute)}, cost{1, 8 * 40 * minute, 0, 190 * minute}},
		"a core":                {trace.Protection{Preemptibility: v1alpha1.NonPreemptible}, cost{0, 0, 50 * minute, 150 * minute}},
	} {
		victim := gang(8, 0, 90*minute, 0)
		victim.Protection = c.Protection
		expect(t, name, costOf(play(config.Reserve, inputOf(1, victim, urgent(40*minute, hour)))), c.want)
	}
}

// The same two jobs, where each start takes five minutes.
func TestWhatARestartCosts(t *testing.T) {
	for name, c := range map[string]struct {
		change func(victim, urgent *trace.Job)
		want   cost
	}{
		"with no checkpoint": {func(_, _ *trace.Job) {}, cost{1, 8 * 40 * minute, 0, 200 * minute}},
		"with checkpoints, counted from when it is ready": {
			func(j, _ *trace.Job) { j.CheckpointEvery = new(30 * minute) }, cost{1, 8 * 10 * minute, 0, 170 * minute},
		},
		"to a stateless job":           {func(j, _ *trace.Job) { j.IsStateless = true }, cost{1, 8 * 5 * minute, 0, 165 * minute}},
		"to one that is not ready yet": {func(_, j *trace.Job) { j.Submit = 2 * minute }, cost{1, 8 * 2 * minute, 0, 162 * minute}},
		"where no one is evicted":      {func(_, j *trace.Job) { j.Submit = 2 * hour }, cost{0, 0, 0, 185 * minute}},
	} {
		victim, other := gang(8, 0, 90*minute, 0), urgent(40*minute, hour)
		c.change(&victim, &other)
		input := inputOf(1, victim, other)
		input.RestartTime = 5 * minute
		expect(t, name, costOf(play(config.Reserve, input)), c.want)
	}
}

func TestAStartingPodDoesNotHoldUpTheOthers(t *testing.T) {
	elastic := gang(16, 0, 30*minute, 0)
	elastic.Minimum = 1
	input := inputOf(2, gang(8, 0, 55*minute, 0), elastic)
	input.RestartTime = 10 * minute
	expect(t, "the makespan", costOf(play(config.Reserve, input)).Makespan, 70*minute) // its second pod comes after 65
}

// midway returns a replay whose one job has run for an hour.
func midway(row trace.Job) (*replay, *job) {
	input := inputOf(2, row)
	input.RestartTime = 5 * minute
	r := newReplay(engine.New(config.Default()), input)
	r.submit(&input.Trace.Jobs[0])
	r.schedule()
	r.advance()
	r.finishStarts()
	r.now = epoch.Add(hour)
	return r, r.jobs[0]
}

func TestTheEngineSeesWhatAnEvictionWouldCost(t *testing.T) {
	row := gang(8, 0, 2*hour, 0)
	row.IsStateless = true
	_, j := midway(row)
	expect(t, "the time to start", j.pods[0].Startup, 5*minute)
	expect(t, "stateless and movable", j.pods[0].IsStateless && j.pods[0].IsMovable, true)
}

func TestAMovedPodIsReplacedAndCountedApart(t *testing.T) {
	r, j := midway(gang(8, 0, 2*hour, 0))
	old := j.pods[0]
	r.evict(engine.Evictions{Victims: []engine.Eviction{{Pod: old.Key, UID: old.UID, Kind: plugin.Move}}})
	expect(t, "a new pod", j.pods[0].Name != old.Name && j.pods[0].UID != old.UID, true)
	expect(t, "of the same controller", j.pods[0].Owner == old.Owner && old.Owner != "", true)
	expect(t, "the summary", r.report().summary(&Report{})[2:], []string{
		"Evictions: 1, which lost 8.0 GPU-hours.", "Moves among those: 1, which lost 8.0 GPU-hours.",
	})
}

func TestEvictionCountOutlastsTheJobsPods(t *testing.T) {
	victim := gang(8, 0, 30*minute, 0)
	victim.MaxEvictions = new(int32(1))
	report := play(config.Reserve, inputOf(1, victim, urgent(10*minute, 10*minute), urgent(30*minute, 10*minute)))
	expect(t, "the cost", costOf(report), cost{1, 8 * 10 * minute, 20 * minute, hour})
}

func TestSurplusPodLosesOnlyItsOwnWork(t *testing.T) {
	elastic := gang(16, 0, 2*hour, 0)
	elastic.Minimum, elastic.Preemptibility = 1, v1alpha1.SemiPreemptible
	report := play(config.Reserve, inputOf(2, elastic, urgent(hour, hour)))
	expect(t, "the cost", costOf(report), cost{1, 8 * hour, 0, 3 * hour})
}

func TestJobPastItsMaxRuntimeIsStoppedForGood(t *testing.T) {
	report := play(config.Reserve, inputOf(2, gang(16, 0, 2*hour, hour), gang(8, minute, hour, hour)))
	expect(t, "finished and overran", [2]int{report.Finished, report.Overran}, [2]int{1, 1})
	expect(t, "its name", report.Stopped, []Unfinished{{"of-16", "default", 16, "PastMaxRuntime", "it takes 2h0m0s, and its maxRuntime is 1h0m0s"}})
	expect(t, "the cost", costOf(report), cost{1, 16 * hour, 59 * minute, 2 * hour})
}

func urgentInput(jobs int, all trace.Protection) Input {
	input := mixedInput(jobs)
	for i := range input.Trace.Jobs {
		input.Trace.Jobs[i].MaxRuntime = 0
	}
	input.Nodes = input.Nodes[:56]
	input.Trace.MakeUrgent(5)
	input.Trace.Protect(all)
	return input
}

func TestGPUsAreBusyForTheJobsAndWhatTheyLost(t *testing.T) {
	all := trace.Protection{CheckpointEvery: new(30 * minute), CheckpointTimeout: new(10 * minute), Cooldown: new(5 * minute), Busy: new(5 * minute)}
	for _, restart := range []time.Duration{0, 7 * minute} {
		input := urgentInput(1000, all)
		input.RestartTime = restart
		for i := range input.Trace.Jobs {
			input.Trace.Jobs[i].IsStateless = i%3 == 0
		}
		report := play(config.Reserve, input)
		expect(t, "finished", report.Finished, 1000)
		expect(t, "some work is lost", report.LostGPUHours > 0, true)

		rest := report.GPUUtilization*float64(report.GPUs)*report.MakespanSeconds/3600 - report.LostGPUHours
		for _, job := range input.Trace.Jobs {
			rest -= float64(job.GPUs) * (restart + job.Duration).Hours()
		}
		expect(t, "GPU time that is not accounted for", time.Duration(rest*float64(hour)).Round(time.Second), 0)
		expect(t, "the second report", play(config.Reserve, input), report)
	}
}
