package replay

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	"berth.dev/berth/internal/reason"
	"berth.dev/berth/internal/trace"
)

// Report is how a trace fared. Waits are those of the jobs that finished.
type Report struct {
	Jobs     int `json:"jobs"`
	Finished int `json:"finished"`
	// Overran counts the jobs that were stopped at their maxRuntime.
	Overran int `json:"overran"`
	// SkippedRows counts the jobs that never started in the trace itself, and are not among Jobs.
	SkippedRows int `json:"skippedRows"`
	Nodes       int `json:"nodes"`
	GPUs        int `json:"gpus"`
	// MakespanSeconds runs from the first submission until the last job came or went.
	MakespanSeconds float64 `json:"makespanSeconds"`
	// GPUUtilization is the part of the GPUs in use over the makespan, which one long job can stretch.
	GPUUtilization                float64 `json:"gpuUtilization"`
	GPUUtilizationWhileSubmitting float64 `json:"gpuUtilizationWhileSubmitting"`
	Waits
	// Evictions counts each time that a job lost pods.
	Evictions    int     `json:"evictions"`
	LostGPUHours float64 `json:"lostGPUHours"`

	BySize     []Group    `json:"bySize"`
	ByQueue    []Group    `json:"byQueue"`
	ByPriority []Group    `json:"byPriority"`
	NeverRan   []Stranded `json:"neverRan"`

	// Timeline covers the makespan in a bounded number of periods.
	Timeline []Period `json:"-"`
	// WaitPercentiles has the wait of each percentile from 1 to 100, or nothing if no job finished.
	WaitPercentiles []float64 `json:"-"`

	// Compared is how the trace fared under other settings, if that was asked for.
	Compared *Report `json:"compared,omitempty"`
}

// Waits sums up how long some jobs waited.
type Waits struct {
	Mean float64 `json:"waitSecondsMean"`
	P50  float64 `json:"waitSecondsP50"`
	P99  float64 `json:"waitSecondsP99"`
	Max  float64 `json:"waitSecondsMax"`
}

// Group is the jobs of one queue, of one priority, or of one range of GPUs.
type Group struct {
	Name     string `json:"name"`
	Jobs     int    `json:"jobs"`
	Finished int    `json:"finished"`
	Waits
}

// Stranded is a job that still waited when nothing more could happen.
type Stranded struct {
	Job     string      `json:"job"`
	Queue   string      `json:"queue"`
	GPUs    int         `json:"gpus"`
	Reason  reason.Code `json:"reason"`
	Message string      `json:"message"`
}

type size struct {
	name     string
	mostGPUs int
}

var sizes = []size{{"0", 0}, {"1", 1}, {"2-7", 7}, {"8-15", 15}, {"16-31", 31}, {"32+", math.MaxInt}}

func (r *replay) report() *Report {
	waits := waitsOf(r.jobs)
	all := groupOf("", len(r.jobs), waits)
	report := &Report{
		Jobs: all.Jobs, Finished: all.Finished, Waits: all.Waits, SkippedRows: r.Trace.Skipped, Nodes: len(r.Nodes), GPUs: r.use.gpus,
		MakespanSeconds: r.lastEvent.Sub(epoch).Seconds(), GPUUtilization: r.use.part(r.use.seconds, r.lastEvent.Sub(epoch)),
		Evictions: r.evictions, LostGPUHours: r.lostGPUHours, NeverRan: []Stranded{},
		Timeline: r.timeline.periods,
	}
	report.BySize = groupsBy(r.jobs, sizeOf, func(i int) string { return sizes[i].name })
	report.ByQueue = groupsBy(r.jobs, queueOf, func(name string) string { return name })
	report.ByPriority = groupsBy(r.jobs, func(j *trace.Job) int { return int(j.Priority) }, strconv.Itoa)
	for _, j := range r.jobs {
		switch j.fate {
		case overran:
			report.Overran++
		case undecided:
			report.NeverRan = append(report.NeverRan, r.stranded(j))
		case finished:
		}
	}
	for p := 1; p <= 100 && len(waits) > 0; p++ {
		report.WaitPercentiles = append(report.WaitPercentiles, percentile(waits, p))
	}
	if len(r.jobs) > 0 {
		report.GPUUtilizationWhileSubmitting = r.use.part(r.use.whileSubmitting, r.jobs[len(r.jobs)-1].Submit)
	}
	return report
}

func sizeOf(j *trace.Job) int {
	return slices.IndexFunc(sizes, func(s size) bool { return j.GPUs <= s.mostGPUs })
}

// groupsBy returns a group for each key that some job has, in the keys' order.
func groupsBy[Key cmp.Ordered](jobs []*job, keyOf func(*trace.Job) Key, nameOf func(Key) string) []Group {
	members := map[Key][]*job{}
	for _, j := range jobs {
		key := keyOf(j.Job)
		members[key] = append(members[key], j)
	}
	groups := []Group{}
	for _, key := range slices.Sorted(maps.Keys(members)) {
		groups = append(groups, groupOf(nameOf(key), len(members[key]), waitsOf(members[key])))
	}
	return groups
}

// part returns what part of all the GPUs' time over a period some GPU-seconds are.
func (u *usage) part(seconds float64, period time.Duration) float64 {
	if seconds == 0 {
		return 0
	}
	return seconds / (float64(u.gpus) * period.Seconds())
}

func (r *replay) stranded(j *job) Stranded {
	s := Stranded{Job: j.Name, Queue: queueOf(j.Job), GPUs: j.GPUs}
	if gang, _ := r.engine.Gang(j.key); gang.Reason != nil {
		s.Reason, s.Message = gang.Reason.Code(), gang.Reason.String()
	}
	return s
}

// waitsOf returns how many seconds each job that finished had waited, in rising order.
func waitsOf(jobs []*job) (waits []float64) {
	for _, j := range jobs {
		if j.fate == finished {
			waits = append(waits, j.waited.Seconds())
		}
	}
	slices.Sort(waits)
	return waits
}

// percentile goes by nearest rank.
func percentile(sorted []float64, p int) float64 { return sorted[(len(sorted)*p+99)/100-1] }

func groupOf(name string, jobs int, waits []float64) Group {
	group := Group{Name: name, Jobs: jobs, Finished: len(waits)}
	if len(waits) > 0 {
		var sum float64
		for _, wait := range waits {
			sum += wait
		}
		group.Waits = Waits{Mean: sum / float64(len(waits)), P50: percentile(waits, 50), P99: percentile(waits, 99), Max: percentile(waits, 100)}
	}
	return group
}
