package replay

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
)

// A Result is how one job fared.
type Result struct {
	Queue, User string
	GPUs        float64
	Priority    int32
	Finished    bool
	// WaitSeconds counts toward the waits of the job's groups if IsMeasured.
	WaitSeconds float64
	IsMeasured  bool
	// ActualWaitSeconds is how long it really waited, if the trace says.
	ActualWaitSeconds float64
}

// Waits sums up how long some jobs waited.
type Waits struct {
	Mean float64 `json:"waitSecondsMean"`
	P50  float64 `json:"waitSecondsP50"`
	P99  float64 `json:"waitSecondsP99"`
	Max  float64 `json:"waitSecondsMax"`
	// WeightedMean weighs each job by its GPUs, and GPUHours is the sum of the waits so weighted.
	WeightedMean float64 `json:"waitSecondsWeightedMean"`
	GPUHours     float64 `json:"waitGPUHours"`
	// Measured counts the jobs.
	Measured int `json:"-"`
}

// Group is the jobs of one queue, of one priority, or of one range of GPUs.
type Group struct {
	Name     string `json:"name"`
	Jobs     int    `json:"jobs"`
	Finished int    `json:"finished"`
	Waits
}

// WorstWait ranks groups. Jobs of which none finished have waited longest of all.
func (g Group) WorstWait() float64 {
	if g.Jobs > 0 && g.Finished == 0 {
		return math.Inf(1)
	}
	return g.P99
}

type size struct {
	name     string
	mostGPUs float64
}

var sizes = []size{{"0", 0}, {"1", 1}, {"2-7", 7}, {"8-15", 15}, {"16-31", 31}, {"32+", math.MaxInt}}

// largeGPUs is a usual node's. Jobs of that size and more are those that fragments keep waiting.
const largeGPUs = 8

// FinishedAlike reports whether two replays of one trace finished the same jobs.
func (r *Report) FinishedAlike(other *Report) bool {
	return slices.EqualFunc(r.Results, other.Results, func(a, b Result) bool { return a.Finished == b.Finished })
}

// Beside returns the report with its waits taken over only those jobs that another replay of the trace finished too.
func (r *Report) Beside(other *Report) *Report {
	common := *r
	common.Results = slices.Clone(r.Results)
	for i := range common.Results {
		common.Results[i].IsMeasured = r.Results[i].Finished && other.Results[i].Finished
	}
	if common.sumUp(); r.Actual != nil {
		common.Actual = r.Actual.over(common.Results)
	}
	return &common
}

// sumUp fills in all that follows from the results.
func (r *Report) sumUp() {
	all := groupOf("", r.Results)
	r.Jobs, r.Finished, r.Waits = all.Jobs, all.Finished, all.Waits
	r.Large = groupOf(strconv.Itoa(largeGPUs)+"+", slices.DeleteFunc(slices.Clone(r.Results), func(j Result) bool { return j.GPUs < largeGPUs }))
	r.BySize = groupsBy(r.Results, sizeOf, func(i int) string { return sizes[i].name })
	r.ByQueue = groupsBy(r.Results, func(j Result) string { return j.Queue }, func(name string) string { return name })
	if r.ByUser = groupsBy(r.Results, func(j Result) string { return j.User }, func(name string) string { return cmp.Or(name, "-") }); len(r.ByUser) < 2 {
		r.ByUser = nil
	}
	r.ByPriority = groupsBy(r.Results, func(j Result) int { return int(j.Priority) }, strconv.Itoa)
	r.WaitPercentiles = nil
	for p, waits := 1, sortedWaits(r.Results); p <= 100 && len(waits) > 0; p++ {
		r.WaitPercentiles = append(r.WaitPercentiles, percentile(waits, p))
	}
}

func sizeOf(j Result) int {
	return slices.IndexFunc(sizes, func(s size) bool { return j.GPUs <= s.mostGPUs })
}

// groupsBy returns a group for each key that some job has, in the keys' order.
func groupsBy[Key cmp.Ordered](jobs []Result, keyOf func(Result) Key, nameOf func(Key) string) []Group {
	members := map[Key][]Result{}
	for _, j := range jobs {
		key := keyOf(j)
		members[key] = append(members[key], j)
	}
	groups := []Group{}
	for _, key := range slices.Sorted(maps.Keys(members)) {
		groups = append(groups, groupOf(nameOf(key), members[key]))
	}
	return groups
}

func groupOf(name string, jobs []Result) Group {
	group := Group{Name: name, Jobs: len(jobs)}
	var seconds, gpus, gpuSeconds float64
	for _, j := range jobs {
		if j.Finished {
			group.Finished++
		}
		if j.IsMeasured {
			seconds, gpus, gpuSeconds = seconds+j.WaitSeconds, gpus+j.GPUs, gpuSeconds+j.GPUs*j.WaitSeconds
		}
	}
	if waits := sortedWaits(jobs); len(waits) > 0 {
		group.Waits = Waits{
			Mean: seconds / float64(len(waits)), P50: percentile(waits, 50), P99: percentile(waits, 99), Max: percentile(waits, 100),
			WeightedMean: gpuSeconds / cmp.Or(gpus, 1), GPUHours: gpuSeconds / 3600, Measured: len(waits),
		}
	}
	return group
}

func sortedWaits(jobs []Result) (waits []float64) {
	for _, j := range jobs {
		if j.IsMeasured {
			waits = append(waits, j.WaitSeconds)
		}
	}
	slices.Sort(waits)
	return waits
}

// percentile goes by nearest rank.
func percentile(sorted []float64, p int) float64 { return sorted[(len(sorted)*p+99)/100-1] }
