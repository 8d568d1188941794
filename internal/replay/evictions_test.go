package replay

import (
	"testing"
	"time"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/config"
	"berth.dev/berth/internal/trace"
)

const minute = time.Minute

// urgent wants a whole node.
func urgent(submit, duration time.Duration) trace.Job {
	job := gang(8, submit, duration, 0)
	job.Priority = 1
	return job
}

// An outcome is what evictions cost, and whom.
type outcome struct {
	Evictions                  int
	Lost, UrgentWait, Makespan time.Duration
}

func outcomeOf(r *Report) outcome {
	seconds := func(s float64) time.Duration { return time.Duration(s * float64(time.Second)).Round(time.Second) }
	return outcome{r.Evictions, seconds(r.LostGPUHours * 3600), seconds(r.ByPriority[len(r.ByPriority)-1].Max), seconds(r.MakespanSeconds)}
}

// A job of 90 minutes fills the node. An urgent one of an hour comes after 40.
func TestWhatEachProtectionSavesAndCosts(t *testing.T) {
	for name, c := range map[string]struct {
		trace.Protection
		want outcome
	}{
		"none":                  {trace.Protection{}, outcome{1, 8 * 40 * minute, 0, 190 * minute}},
		"checkpoints":           {trace.Protection{CheckpointEvery: new(30 * minute)}, outcome{1, 8 * 10 * minute, 0, 160 * minute}},
		"a handshake":           {trace.Protection{CheckpointEvery: new(30 * minute), CheckpointTimeout: new(hour)}, outcome{1, 0, 20 * minute, 150 * minute}},
		"a short handshake":     {trace.Protection{CheckpointEvery: new(30 * minute), CheckpointTimeout: new(5 * minute)}, outcome{1, 8 * 15 * minute, 5 * minute, 165 * minute}},
		"an end in a handshake": {trace.Protection{CheckpointTimeout: new(hour)}, outcome{0, 0, 50 * minute, 150 * minute}},
		"a cooldown":            {trace.Protection{Cooldown: new(45 * minute)}, outcome{1, 8 * 45 * minute, 5 * minute, 195 * minute}},
		"a count":               {trace.Protection{MaxEvictions: new(int32(0))}, outcome{1, 8 * hour, 20 * minute, 210 * minute}},
		"a lease":               {trace.Protection{Busy: new(hour)}, outcome{0, 0, 50 * minute, 150 * minute}},
		"a late lease":          {trace.Protection{Busy: new(10 * minute)}, outcome{1, 8 * 40 * minute, 0, 190 * minute}},
		"a core":                {trace.Protection{Preemptibility: v1alpha1.NonPreemptible}, outcome{0, 0, 50 * minute, 150 * minute}},
	} {
		victim := gang(8, 0, 90*minute, 0)
		victim.Protection = c.Protection
		expect(t, name, outcomeOf(play(config.Reserve, inputOf(1, victim, urgent(40*minute, hour)))), c.want)
	}
}

func TestEvictionCountOutlastsTheJobsPods(t *testing.T) {
	victim := gang(8, 0, 30*minute, 0)
	victim.MaxEvictions = new(int32(1))
	report := play(config.Reserve, inputOf(1, victim, urgent(10*minute, 10*minute), urgent(30*minute, 10*minute)))
	expect(t, "the outcome", outcomeOf(report), outcome{1, 8 * 10 * minute, 20 * minute, hour})
}

func TestSurplusPodLosesOnlyItsOwnWork(t *testing.T) {
	elastic := gang(16, 0, 2*hour, 0)
	elastic.Minimum, elastic.Preemptibility = 1, v1alpha1.SemiPreemptible
	report := play(config.Reserve, inputOf(2, elastic, urgent(hour, hour)))
	expect(t, "the outcome", outcomeOf(report), outcome{1, 8 * hour, 0, 3 * hour})
}

func TestJobPastItsMaxRuntimeIsStoppedForGood(t *testing.T) {
	report := play(config.Reserve, inputOf(2, gang(16, 0, 2*hour, hour), gang(8, minute, hour, hour)))
	expect(t, "finished and overran", [2]int{report.Finished, report.Overran}, [2]int{1, 1})
	expect(t, "the outcome", outcomeOf(report), outcome{1, 16 * hour, 59 * minute, 2 * hour})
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
	input := urgentInput(1000, all)
	report := play(config.Reserve, input)
	expect(t, "finished", report.Finished, 1000)
	expect(t, "some work is lost", report.LostGPUHours > 0, true)

	rest := report.GPUUtilization*float64(report.GPUs)*report.MakespanSeconds/3600 - report.LostGPUHours
	for _, job := range input.Trace.Jobs {
		rest -= float64(job.GPUs) * job.Duration.Hours()
	}
	expect(t, "GPU time that is not accounted for", time.Duration(rest*float64(hour)).Round(time.Second), 0)
	expect(t, "the second report", play(config.Reserve, urgentInput(1000, all)), report)
}
