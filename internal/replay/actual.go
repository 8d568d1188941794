package replay

import (
	"fmt"
	"slices"
	"strconv"

	"berth.dev/berth/internal/text"
)

// Actual is how a trace fared under its own scheduler. Its waits are those of the jobs that the replay finished.
type Actual struct {
	MakespanSeconds float64 `json:"makespanSeconds"`
	GPUUtilization  float64 `json:"gpuUtilization"`
	Waits
	// Evictions and LostGPUHours are nil if the trace does not say.
	Evictions    *int     `json:"evictions,omitempty"`
	LostGPUHours *float64 `json:"lostGPUHours,omitempty"`

	Large   Group   `json:"large"`
	BySize  []Group `json:"bySize"`
	ByQueue []Group `json:"byQueue"`
	ByUser  []Group `json:"byUser,omitempty"`
}

func (r *replay) actual(results []Result) *Actual {
	known := r.Trace.Actual
	if known == nil {
		return nil
	}
	a := Actual{MakespanSeconds: known.Makespan.Seconds(), Evictions: known.Evictions}
	if r.use.gpus > 0 {
		a.GPUUtilization = r.use.part(known.GPUSeconds, known.Makespan)
	}
	if known.Evictions != nil {
		a.LostGPUHours = new(known.LostGPUSeconds / 3600)
	}
	return a.over(results)
}

// over returns a copy with the real waits of the jobs that are measured.
func (a Actual) over(results []Result) *Actual {
	past := &Report{Results: slices.Clone(results)}
	for i := range past.Results {
		past.Results[i].WaitSeconds = past.Results[i].ActualWaitSeconds
	}
	past.sumUp()
	a.Waits, a.Large, a.BySize, a.ByQueue, a.ByUser = past.Waits, past.Large, past.BySize, past.ByQueue, past.ByUser
	return &a
}

// BesideActual has only its header unless it is known what really happened.
func (r *Report) BesideActual() text.Table {
	table, a := text.Table{{"COMPARED", "REALLY", "UNDER BERTH"}}, r.Actual
	if a == nil {
		return table
	}
	span := func(name string, really, ours float64) {
		table = append(table, append([]string{name}, text.Spans(really, ours)...))
	}
	span("mean wait", a.Mean, r.Mean)
	span("median wait", a.P50, r.P50)
	span("p99 wait", a.P99, r.P99)
	if r.Large.Measured > 0 {
		span(fmt.Sprintf("mean wait, %d GPUs or more", largeGPUs), a.Large.Mean, r.Large.Mean)
	}
	if len(r.ByQueue) > 1 {
		for _, q := range longestWaiting(r.ByQueue) {
			if q.Measured > 0 {
				span("mean wait in "+q.Name, a.ByQueue[slices.IndexFunc(a.ByQueue, func(g Group) bool { return g.Name == q.Name })].Mean, q.Mean)
			}
		}
	}
	span("makespan", a.MakespanSeconds, r.MakespanSeconds)
	// A percentage would be of the replay's cluster, which need not be the size that the real one was.
	inUse := func(part float64) string { return fmt.Sprintf("%.1f", part*float64(r.GPUs)) }
	table = append(table, []string{"mean GPUs in use", inUse(a.GPUUtilization), inUse(r.GPUUtilization)})
	if a.Evictions != nil {
		table = append(table, []string{"evictions", strconv.Itoa(*a.Evictions), strconv.Itoa(r.Evictions)},
			[]string{"GPU-hours lost", fmt.Sprintf("%.1f", *a.LostGPUHours), fmt.Sprintf("%.1f", r.LostGPUHours)})
	}
	return table
}
