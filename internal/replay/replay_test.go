package replay

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/config"
	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/trace"
	"berth.dev/berth/plugin"
)

const hour = time.Hour

func gang(gpus int, submit, duration, maxRuntime time.Duration) trace.Job {
	pods := (gpus + 7) / 8
	return trace.Job{Name: fmt.Sprint("of-", gpus), GPUs: gpus, Pods: pods, Minimum: pods, Submit: submit, Duration: duration, MaxRuntime: maxRuntime}
}

func inputOf(nodes int, jobs ...trace.Job) Input {
	cluster, _ := trace.EqualNodes(nodes, 8)
	slices.SortStableFunc(jobs, func(a, b trace.Job) int { return cmp.Compare(a.Submit, b.Submit) })
	return Input{Trace: &trace.Trace{Jobs: jobs}, Nodes: cluster.Nodes}
}

func play(policy config.Policy, input Input, plugins ...plugin.Plugin) *Report {
	settings := config.Default()
	settings.Reservations.Policy = policy
	return Run(engine.New(settings, plugins...), input)
}

func playWithoutEvictions(input Input) *Report {
	settings := config.Default()
	settings.Eviction.Paused = true
	return Run(engine.New(settings), input)
}

// longestWait is that of the jobs of one range of sizes.
func (r *Report) longestWait(size string) time.Duration {
	return time.Duration(r.BySize[slices.IndexFunc(r.BySize, func(g Group) bool { return g.Name == size })].Max * float64(time.Second))
}

func expect[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := gocmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestReportAddsUp(t *testing.T) {
	late := gang(4, hour, 2*hour, 0)
	late.Queue = "late"
	finished := 0
	input := inputOf(1, gang(8, 0, 2*hour, 0), late, gang(16, hour, hour, 0))
	input.Finished = func() { finished++ }
	none, anHour := Waits{Measured: 1}, Waits{Mean: 3600, P50: 3600, P99: 3600, Max: 3600, WeightedMean: 3600, GPUHours: 4, Measured: 1}
	both := Waits{Mean: 1800, P99: 3600, Max: 3600, WeightedMean: 1200, GPUHours: 4, Measured: 2}
	report := playWithoutEvictions(input)
	report.Timeline, report.Results = nil, nil // they have tests of their own

	expect(t, "the report", report, &Report{
		Jobs: 3, Finished: 2, Nodes: 1, GPUs: 8, MakespanSeconds: 4 * 3600, GPUUtilization: 0.75, GPUUtilizationWhileSubmitting: 1,
		Waits:           both,
		Large:           Group{"8+", 2, 1, none},
		BySize:          []Group{{"2-7", 1, 1, anHour}, {"8-15", 1, 1, none}, {"16-31", 1, 0, Waits{}}},
		ByQueue:         []Group{{"default", 2, 1, none}, {"late", 1, 1, anHour}},
		ByPriority:      []Group{{"0", 3, 2, both}},
		Stopped:         []Unfinished{},
		NeverRan:        []Unfinished{{"of-16", "default", 16, "NoRoom", "wants 16 GPUs; the nodes it may use have 8 free; it would not fit even if berth ran nothing else"}},
		WaitPercentiles: append(make([]float64, 50), slices.Repeat([]float64{3600}, 50)...),
	})
	expect(t, "calls of Finished", finished, 2)
}

func TestElasticJobAdvancesWithThePodsThatItHas(t *testing.T) {
	elastic := gang(16, 0, 2*hour, 0)
	elastic.Minimum = 1
	report := play(config.Reserve, inputOf(2, gang(8, 0, 2*hour, 0), elastic))
	expect(t, "the makespan", report.MakespanSeconds, (3 * hour).Seconds()) // two hours at half speed, and one at full
	expect(t, "the longest wait", report.Max, 0)
}

func TestJobsOfNoLengthFinish(t *testing.T) {
	report := play(config.Reserve, inputOf(1, gang(8, 0, 0, 0), gang(8, 0, 0, 0)))
	expect(t, "finished", report.Finished, 2)
	expect(t, "utilization", report.GPUUtilization, 0)
}

func TestPriorityGoesFirst(t *testing.T) {
	urgent := gang(7, 2*time.Minute, hour, 0)
	urgent.Priority = 1
	report := play(config.Reserve, inputOf(1, gang(8, 0, hour, 0), gang(8, time.Minute, hour, 0), urgent))
	expect(t, "the ordinary job's wait", report.longestWait("8-15") > report.longestWait("2-7"), true)
}

func TestJobsKeepToTheirModelAndTopology(t *testing.T) {
	picky, together := gang(1, 0, hour, 0), gang(16, 0, hour, 0)
	picky.Models, together.Topology = []string{"H100"}, "rack"
	input := inputOf(2, picky, together)
	expect(t, "finished on plain nodes", play(config.Reserve, input).Finished, 0)

	input.Nodes[0].Model, input.Nodes[0].Rack, input.Nodes[1].Rack = "H100", "a", "a"
	expect(t, "finished on nodes that suit", play(config.Reserve, input).Finished, 2)
}

func TestAJobIsToldThatItsModelKeepsItOut(t *testing.T) {
	picky := gang(16, 0, hour, 0)
	picky.Models = []string{"B200", "H100"}
	input := inputOf(3, picky)
	input.Nodes[0].Model = "H100"
	_, cause, _ := strings.Cut(play(config.Reserve, input).NeverRan[0].Message, "nothing else; ")
	expect(t, "the cause", cause, "it accepts only the GPU model B200 or H100, of which the cluster has 8")
}

func TestAQueueMayHaveAnyName(t *testing.T) {
	job := gang(1, 0, hour, 0)
	job.Queue = "r&d/研究"
	expect(t, "finished", play(config.Reserve, inputOf(1, job)).Finished, 1)
}

func TestWaitsBesideAnotherRunAreOfTheJobsThatBothFinished(t *testing.T) {
	jobs := []trace.Job{gang(8, 0, hour, 0), gang(16, minute, hour, 0)}
	roomy, tight := playWithoutEvictions(inputOf(2, jobs...)), playWithoutEvictions(inputOf(1, jobs...))
	expect(t, "finished alike", roomy.FinishedAlike(tight), false)
	expect(t, "beside the other", roomy.Beside(tight).Large, Group{"8+", 2, 2, Waits{Measured: 1}})
	expect(t, "by itself", roomy.Max, 59*60)
}

func TestCPUCountsOnlyIfTheNodesStateIt(t *testing.T) {
	hungry := gang(1, 0, hour, 0)
	hungry.MilliCPU = 6000
	input := inputOf(1, hungry, hungry)
	expect(t, "the wait where CPU is unknown", play(config.Reserve, input).longestWait("1"), 0)

	input.Nodes[0].MilliCPU = 8000
	expect(t, "the wait where it is short", play(config.Reserve, input).longestWait("1"), hour)
}

func TestGivenQueuesHold(t *testing.T) {
	input := inputOf(2, gang(8, 0, hour, 0), gang(8, 0, hour, 0))
	input.Queues = []*v1alpha1.Queue{{Spec: v1alpha1.QueueSpec{Limit: resources(8, 0, 0)}}}
	input.Queues[0].Name = "default"
	expect(t, "the wait under a limit", play(config.Reserve, input).longestWait("8-15"), hour)
}

// A curfew rejects every gang until a time, which it works out from the present.
type curfew func(now time.Time) time.Time

func (curfew) Name() string         { return "curfew" }
func (curfew) Admitted(plugin.Gang) {}
func (curfew) Released(plugin.Gang) {}

func (c curfew) Vote(_ plugin.Gang, now time.Time) plugin.Ballot {
	if until := c(now); until.After(now) {
		return plugin.Ballot{Vote: plugin.Reject, Message: "not yet", Until: until}
	}
	return plugin.Ballot{}
}

func TestClockStopsAtTheEnginesDeadlines(t *testing.T) {
	report := play(config.Reserve, inputOf(1, gang(1, 0, hour, 0)), curfew(func(time.Time) time.Time { return epoch.Add(9 * hour) }))
	expect(t, "the wait", report.longestWait("1"), 9*hour)
}

func TestReplayEndsThoughAVoterPutsOffForEver(t *testing.T) {
	report := play(config.Reserve, inputOf(1, gang(1, 0, hour, 0)), curfew(func(now time.Time) time.Time { return now.Add(hour) }))
	if len(report.NeverRan) != 1 || !strings.Contains(report.NeverRan[0].Message, "not yet") {
		t.Errorf("got %+v", report.NeverRan)
	}
}

func mixedInput(jobs int) Input {
	random := rand.New(rand.NewPCG(1, 2))
	var list []trace.Job
	for i := range jobs {
		duration := 10*time.Minute + time.Duration(random.IntN(4*3600))*time.Second
		job := gang([]int{1, 1, 1, 1, 1, 2, 4, 8, 8, 32}[random.IntN(10)], time.Duration(i)*90*time.Second, duration, 2*duration)
		job.Queue = fmt.Sprint("team-", random.IntN(3))
		list = append(list, job)
	}
	return inputOf(72, list...)
}

func TestSameTraceGivesTheSameReport(t *testing.T) {
	first := play(config.Reserve, mixedInput(1500))
	expect(t, "finished", first.Finished, 1500)
	expect(t, "some jobs wait", first.Max > 0, true)
	expect(t, "the second report", play(config.Reserve, mixedInput(1500)), first)
}

// elasticInput has eight queues that reclaim from each other, at 90% load. Its jobs start with half of their pods.
func elasticInput(jobs int) Input {
	random := rand.New(rand.NewPCG(1, 2))
	shapes := []struct{ pods, gpus int }{{1, 1}, {1, 1}, {1, 1}, {1, 2}, {1, 4}, {1, 8}, {2, 8}, {4, 2}, {8, 1}, {4, 8}}
	var list []trace.Job
	for i := range jobs {
		shape := shapes[random.IntN(len(shapes))]
		job := gang(shape.pods*shape.gpus, time.Duration(i)*125*time.Second, 10*time.Minute+time.Duration(random.IntN(4*3600))*time.Second, 0)
		job.Pods, job.Minimum, job.Queue = shape.pods, max(shape.pods/2, 1), fmt.Sprint("team-", random.IntN(8))
		list = append(list, job)
	}
	return inputOf(72, list...)
}

// TestAnOverfullClusterTakesFewSteps counts steps, which unlike times are the same on every machine.
func TestAnOverfullClusterTakesFewSteps(t *testing.T) {
	const jobs, most = 1000, 30_000
	input, e := elasticInput(jobs), engine.New(config.Default())
	input.Nodes = input.Nodes[:48]
	expect(t, "finished", Run(e, input).Finished, jobs)
	if steps := e.Steps() / jobs; steps > most {
		t.Errorf("a job takes %d steps, want at most %d", steps, most)
	}
}

func BenchmarkReplay(b *testing.B) {
	for name, input := range map[string]Input{"rigid": mixedInput(10_000), "elastic": elasticInput(5_000)} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				play(config.Reserve, input)
			}
			b.ReportMetric(float64(b.N*len(input.Trace.Jobs))/b.Elapsed().Seconds(), "jobs/s")
		})
	}
}
