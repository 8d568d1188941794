package replay

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/reason"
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
	// MakespanSeconds runs from the first submission until the last job came or left its nodes.
	MakespanSeconds float64 `json:"makespanSeconds"`
	// GPUUtilization is the part of the GPUs in use over the makespan, which one long job can stretch.
	GPUUtilization                float64 `json:"gpuUtilization"`
	GPUUtilizationWhileSubmitting float64 `json:"gpuUtilizationWhileSubmitting"`
	Waits
	// Evictions counts each time that a job lost pods.
	Evictions    int     `json:"evictions"`
	LostGPUHours float64 `json:"lostGPUHours"`
	// Moves are among the evictions, and what they lost is a part of all that was.
	Moves               int     `json:"moves"`
	LostGPUHoursToMoves float64 `json:"lostGPUHoursToMoves"`
	// Resilience is nil unless faults were replayed.
	*Resilience

	// Large is the jobs of 8 GPUs or more.
	Large      Group   `json:"large"`
	BySize     []Group `json:"bySize"`
	ByQueue    []Group `json:"byQueue"`
	ByPriority []Group `json:"byPriority"`
	// ByUser is left out unless there are several.
	ByUser []Group `json:"byUser,omitempty"`
	// NeverRan still waited when nothing more could happen, and Stopped had reached their maxRuntime.
	NeverRan []Unfinished `json:"neverRan"`
	Stopped  []Unfinished `json:"stopped"`

	// Results are in the order of the trace.
	Results []Result `json:"-"`
	// Timeline covers the makespan in a bounded number of periods.
	Timeline []Period `json:"-"`
	// WaitPercentiles has the wait of each percentile from 1 to 100, or nothing if no job finished.
	WaitPercentiles []float64 `json:"-"`

	// Actual is what really happened, if the trace says.
	Actual *Actual `json:"actual,omitempty"`
	// Compared is how the trace fared under other settings, if that was asked for.
	Compared *Report `json:"compared,omitempty"`
}

// Unfinished is a job that did not finish, and why.
type Unfinished struct {
	Job     string      `json:"job"`
	Queue   string      `json:"queue"`
	GPUs    float64     `json:"gpus"`
	Reason  reason.Code `json:"reason"`
	Message string      `json:"message"`
}

func (r *replay) report() *Report {
	report := &Report{
		SkippedRows: r.Trace.Skipped, Nodes: len(r.Nodes), GPUs: r.use.gpus,
		MakespanSeconds: r.makespan().Seconds(), GPUUtilization: r.use.part(r.use.seconds, r.makespan()),
		Moves: r.tolls[moved].evictions, LostGPUHoursToMoves: r.tolls[moved].lostGPUHours,
		NeverRan: []Unfinished{}, Stopped: []Unfinished{}, Timeline: r.timeline.periods, Resilience: r.resilience(),
	}
	for _, how := range []outcome{evicted, moved, overran} {
		report.Evictions += r.tolls[how].evictions
		report.LostGPUHours += r.tolls[how].lostGPUHours
	}
	for _, j := range r.jobs {
		report.Results = append(report.Results, Result{
			Queue: queueOf(j.Job), User: cmp.Or(j.User, j.Labels[v1alpha1.UserLabel]), GPUs: j.Size(), Priority: j.Priority,
			Finished: j.outcome == finished, WaitSeconds: j.waited.Seconds(), IsMeasured: j.outcome == finished, ActualWaitSeconds: j.ActualWait.Seconds(),
		})
		switch j.outcome {
		case overran:
			report.Stopped = append(report.Stopped, r.stopped(j))
		case undecided:
			report.NeverRan = append(report.NeverRan, r.stranded(j))
		default:
		}
	}
	report.Overran, report.Actual = len(report.Stopped), r.actual(report.Results)
	if report.sumUp(); len(r.jobs) > 0 {
		report.GPUUtilizationWhileSubmitting = r.use.part(r.use.whileSubmitting, r.jobs[len(r.jobs)-1].Submit)
	}
	return report
}

// part returns what part of all the GPUs' time over a period some GPU-seconds are.
func (u *usage) part(seconds float64, period time.Duration) float64 {
	if seconds == 0 {
		return 0
	}
	return seconds / (float64(u.gpus) * period.Seconds())
}

func (r *replay) stranded(j *job) Unfinished {
	u := Unfinished{Job: j.Name, Queue: queueOf(j.Job), GPUs: j.Size()}
	if gang, _ := r.engine.Gang(j.key); gang.Reason != nil {
		u.Reason, u.Message = gang.Reason.Code(), gang.Reason.String()
	}
	if u.Reason == reason.CodeNoRoom && j.Models != nil {
		gpus := 0
		for _, model := range j.Models {
			gpus += r.gpusByModel[model]
		}
		if gpus < r.use.gpus {
			u.Message += fmt.Sprintf("; it accepts only the GPU model %s, of which the cluster has %d", strings.Join(j.Models, " or "), gpus)
		}
	}
	return u
}

func (r *replay) stopped(j *job) Unfinished {
	return Unfinished{
		Job: j.Name, Queue: queueOf(j.Job), GPUs: j.Size(), Reason: reason.Code(reason.PastMaxRuntime.String()),
		Message: fmt.Sprintf("it takes %s, and its maxRuntime is %s", r.RestartTime+j.Duration, j.MaxRuntime),
	}
}
