package trace

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/userfile"
)

const (
	maxJobs = 1_000_000
	// maxPods bounds a job, and maxTotalPods a trace, all of which may wait at once.
	maxPods      = 100_000
	maxTotalPods = 5_000_000
	maxGPUs      = 1_000_000
	// usualPodGPUs is the size of the pods of a job that does not say how many it has.
	usualPodGPUs = 8
)

// Trace is a list of jobs.
type Trace struct {
	// Jobs are in order of submission, and then of the file.
	Jobs []Job
	// Origin is the time of the first submission, as the file gives it.
	Origin time.Duration
	// Skipped counts the rows of jobs that never started, and so have no duration.
	Skipped int
	// Unread names the columns that mean nothing to berth.
	Unread []string
	// Actual is set if it is known what really happened.
	Actual *Actual
}

// Actual is what a trace's own scheduler made of it.
type Actual struct {
	// Evictions counts each time that a job lost pods. It is nil if that is not known.
	Evictions                  *int
	GPUSeconds, LostGPUSeconds float64
	// Makespan runs from the first submission until the last job went.
	Makespan time.Duration
}

// Job is a gang, and how long it takes.
type Job struct {
	Name string
	// Submit counts from the trace's first submission.
	Submit time.Duration
	// Duration is how long it takes with all of its pods.
	Duration time.Duration

	// GPUs are spread evenly over the pods. MilliCPU and Memory are each pod's.
	GPUs, Pods, Minimum int
	MilliCPU, Memory    int64
	// Fraction, if set, is the thousandths of one GPU that each pod has.
	Fraction int
	// Models are the GPU models that it accepts, and Topology a node label that its pods must share.
	Models   []string
	Topology string
	Spares   int
	// SegmentSize, if set, splits its pods into segments, whose pods must share the label SegmentTopology.
	SegmentSize     int
	SegmentTopology string

	Queue, User string
	Priority    int32
	Labels      map[string]string
	// MaxRuntime and MaxWait are zero if unset.
	MaxRuntime, MaxWait time.Duration

	Protection
	// MinNonPreemptible is nil if unset.
	MinNonPreemptible *int32
	// IsStateless is whether an eviction costs it only the time to start again.
	IsStateless bool
	// ActualWait is how long it really waited, if the trace has an Actual.
	ActualWait time.Duration
}

// GPUsOf returns how many GPUs one of the job's pods has.
func (j *Job) GPUsOf(pod int) int { return (j.GPUs + j.Pods - 1 - pod) / j.Pods }

// PartOfEach returns how much of each of their GPUs the job's pods have, in a binary fraction that adds up exactly.
func (j *Job) PartOfEach() float64 {
	const precision = 1 << 30
	return math.Round(float64(cmp.Or(j.Fraction, model.Whole))/model.Whole*precision) / precision
}

// Size returns how many GPUs the job comes to.
func (j *Job) Size() float64 { return float64(j.GPUs*cmp.Or(j.Fraction, model.Whole)) / model.Whole }

type jobRow struct {
	Job
	start, end time.Duration
}

// After berth's own name for a column come Microsoft's and Alibaba's.
var jobFormat = format[jobRow]{
	columns: []column[jobRow]{
		{[]string{"name", "job_id"}, func(j *jobRow, c cell) { j.Name = c.text }},
		{[]string{"submit", "submission_time", "creation_time"}, func(j *jobRow, c cell) { j.Submit = c.time() }},
		{[]string{"duration"}, func(j *jobRow, c cell) { j.Duration = c.length() }},
		{[]string{"start", "scheduled_time"}, func(j *jobRow, c cell) { j.start = c.time() }},
		{[]string{"end", "deletion_time"}, func(j *jobRow, c cell) { j.end = c.time() }},
		{[]string{"gpus", "num_gpu"}, (*jobRow).readGPUs},
		{[]string{"gpu_milli"}, func(j *jobRow, c cell) { j.Fraction = cmp.Or(c.whole(0, model.Whole)%model.Whole, j.Fraction) }},
		{[]string{"pods"}, func(j *jobRow, c cell) { j.Pods = c.whole(1, maxPods) }},
		{[]string{"minimum", "minMember"}, func(j *jobRow, c cell) { j.Minimum = c.whole(1, maxPods) }},
		{[]string{"cpu"}, func(j *jobRow, c cell) { j.MilliCPU = c.quantity(1000) }},
		{[]string{"cpu_milli"}, func(j *jobRow, c cell) { j.MilliCPU = c.amount(1) }},
		{[]string{"memory"}, func(j *jobRow, c cell) { j.Memory = c.memory() }},
		{[]string{"memory_mib"}, func(j *jobRow, c cell) { j.Memory = c.amount(1 << 20) }},
		{[]string{"model", "gpu_spec"}, func(j *jobRow, c cell) { j.Models = c.models() }},
		{[]string{"topology"}, func(j *jobRow, c cell) { j.Topology = c.labelKey() }},
		{[]string{"segmentSize"}, func(j *jobRow, c cell) { j.SegmentSize = c.whole(1, maxPods) }},
		{[]string{"segmentTopology"}, func(j *jobRow, c cell) { j.SegmentTopology = c.labelKey() }},
		{[]string{"spares"}, func(j *jobRow, c cell) { j.Spares = c.whole(0, v1alpha1.MaxSpares) }},
		{[]string{"queue"}, func(j *jobRow, c cell) { j.Queue = c.queue() }},
		{[]string{"user"}, func(j *jobRow, c cell) { j.User = folded(c.name()) }},
		{[]string{"qos"}, func(j *jobRow, c cell) { j.Priority = priorityOfQoS(c.text) }},
		{[]string{"priority"}, func(j *jobRow, c cell) { j.Priority = int32(c.whole(math.MinInt32, highestUserPriority)) }},
		{[]string{"labels"}, func(j *jobRow, c cell) { j.Labels = c.labels() }},
		{[]string{"maxRuntime"}, func(j *jobRow, c cell) { j.MaxRuntime = c.length() }},
		{[]string{"maxWait"}, func(j *jobRow, c cell) { j.MaxWait = c.length() }},
		{[]string{"preemptibility"}, func(j *jobRow, c cell) { j.Preemptibility = c.mode() }},
		{[]string{"minNonPreemptible"}, func(j *jobRow, c cell) { j.MinNonPreemptible = new(int32(c.whole(0, maxPods))) }},
		{[]string{"cooldown"}, func(j *jobRow, c cell) { j.Cooldown = new(c.length()) }},
		{[]string{"maxEvictions"}, func(j *jobRow, c cell) { j.MaxEvictions = new(int32(c.whole(0, math.MaxInt32))) }},
		{[]string{"checkpointTimeout"}, func(j *jobRow, c cell) { j.CheckpointTimeout = new(c.length()) }},
		{[]string{"checkpointEvery"}, func(j *jobRow, c cell) { j.CheckpointEvery = new(c.length()) }},
		{[]string{"busy"}, func(j *jobRow, c cell) { j.Busy = new(c.length()) }},
		{[]string{"stateless"}, func(j *jobRow, c cell) { j.IsStateless = c.truth() }},
	},
	needs:   []string{"submit", "duration", "gpus"},
	instead: map[string][]string{"duration": {"start", "end"}},
	maxRows: maxJobs,
}

func (row *jobRow) readGPUs(c cell) {
	if part, is := c.number(); is && part > 0 && part < 1 {
		row.GPUs, row.Fraction = 1, max(int(math.Round(part*model.Whole)), 1)%model.Whole
	} else {
		row.GPUs = c.whole(0, maxGPUs)
	}
}

// highestUserPriority is the most that Kubernetes lets a PriorityClass have.
const highestUserPriority = 1_000_000_000

func priorityOfQoS(class string) int32 {
	if strings.EqualFold(class, "BE") || strings.EqualFold(class, "BestEffort") {
		return -1
	}
	return 0
}

// ReadJobs reads a trace, or the output of sacct. A job that does not say how many pods it has is cut into pods that suit the nodes.
func ReadJobs(path string, nodes []Node) (*Trace, error) {
	podGPUs := 1
	for _, n := range nodes {
		podGPUs = max(podGPUs, min(n.GPUs, usualPodGPUs))
	}
	content, err := userfile.ReadFile(path, maxFileMiB)
	if err != nil {
		return nil, err
	}
	trace, totalPods, format, take := &Trace{}, 0, &jobFormat, (*Trace).takeRow
	if isSacct(content) {
		format, take, content, trace.Actual = &sacctFormat, (*Trace).takeSacctRow, withoutQuotes(content), &Actual{}
	}
	sheet, err := format.parse(path, content, func(row jobRow, at place) {
		if !take(trace, &row, at) {
			return
		}
		job := row.Job
		if job.Name == "" {
			job.Name = fmt.Sprint("line-", at.line)
		}
		job.Pods = cmp.Or(job.Pods, (job.GPUs+podGPUs-1)/podGPUs, 1)
		if job.Minimum = cmp.Or(job.Minimum, job.Pods); job.Fraction > 0 {
			at.require(job.GPUs == 1, "gpus", "must be 1 where gpu_milli is a part of a GPU")
			job.GPUs = job.Pods
		}
		totalPods += job.Pods
		at.require(job.Minimum <= job.Pods, "minimum", "%d is more than the job's pods, of which it has %d", job.Minimum, job.Pods)
		if protected := job.MinNonPreemptible; protected != nil {
			at.require(int(*protected) <= job.Minimum, "minNonPreemptible", "%d is more than the job's minimum, %d", *protected, job.Minimum)
		}
		if size := job.SegmentSize; size > 0 {
			at.require(job.Minimum%size == 0 && job.Pods%size == 0, "segmentSize", "%d does not divide the job's %d pods and its minimum, %d", size, job.Pods, job.Minimum)
			at.require(job.MinNonPreemptible == nil, "minNonPreemptible", "is for a job with no segments")
		}
		at.require(job.SegmentSize > 0 || job.SegmentTopology == "", "segmentTopology", "needs a segmentSize")
		at.require(job.Pods <= maxPods, "gpus", "they take %d pods, and a job's limit is %d", job.Pods, maxPods)
		at.require(totalPods <= maxTotalPods, "pods", "the trace is over the limit of %d pods", maxTotalPods)
		trace.Jobs = append(trace.Jobs, job)
	})
	if err != nil {
		return nil, err
	}
	if areSerialDates(trace.Jobs) {
		sheet.firstTime.require(false, "looks like a spreadsheet's number for a date; format the column as dates or, if these are seconds, count them from 0")
		return nil, sheet.fault
	}
	trace.Unread = sheet.unread
	trace.Order()
	return trace, nil
}

// Order sorts the jobs, and counts all times from the first submission.
func (t *Trace) Order() {
	slices.SortStableFunc(t.Jobs, func(a, b Job) int { return cmp.Compare(a.Submit, b.Submit) })
	if t.Actual != nil && len(t.Jobs) > 0 {
		t.Actual.Makespan -= t.Jobs[0].Submit
	}
	if len(t.Jobs) > 0 {
		t.Origin += t.Jobs[0].Submit
	}
	for i := range slices.Backward(t.Jobs) {
		t.Jobs[i].Submit -= t.Jobs[0].Submit
	}
}

// takeRow reports whether a row is a job to replay.
func (t *Trace) takeRow(row *jobRow, at place) bool {
	if at.requireFilled("submit", "gpus"); !row.findDuration(at) {
		t.Skipped++
		return false
	}
	return true
}

// areSerialDates spots days since 1900, with fractions, that all fall between the years 2000 and 2100.
func areSerialDates(jobs []Job) bool {
	return slices.ContainsFunc(jobs, func(j Job) bool { return j.Submit%time.Second != 0 }) &&
		!slices.ContainsFunc(jobs, func(j Job) bool { return j.Submit < 36526*time.Second || j.Submit > 73051*time.Second })
}

// findDuration goes by the start and end where no duration is given. It reports false if the job never started.
func (row *jobRow) findDuration(at place) bool {
	switch {
	case at.cell("duration").text != "":
	case !at.sheet.has("start") || !at.sheet.has("end"):
		at.requireFilled("duration")
	case at.cell("start").text == "":
		return false
	default:
		at.requireFilled("end")
		row.Duration = row.end - row.start
		at.require(row.Duration >= 0 && row.Duration <= MaxLength, "end", "must be from 0 to %d years after the start", MaxLength/year)
	}
	return true
}

// EstimateRuntimes gives each job that has no maxRuntime a multiple of the time that it takes to start and to run.
// It returns that column if every job has its own.
func (t *Trace) EstimateRuntimes(factor float64, start time.Duration) (overruling []string) {
	overruling = []string{"maxRuntime"}
	for i := range t.Jobs {
		if job := &t.Jobs[i]; job.MaxRuntime == 0 {
			job.MaxRuntime = max(duration(min(factor*(start+job.Duration).Seconds(), MaxLength.Seconds())), time.Second)
			overruling = nil
		}
	}
	return overruling
}
