package history

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/trace"
)

// together is how far apart a pod's end and its replacement's submission may be, or the evictions of one gang's pods.
const together = Millis(2 * time.Minute / time.Millisecond)

// A job is the runs of one submission: a gang's pods, or one pod with its replacements.
type job struct {
	first *Run
	spans []span
	ended Millis
	// isCut is whether its last pod to end was evicted, so that more are to come.
	isCut bool
}

// A span is what a job needs of a run that started.
type span struct {
	started, ended, lost Millis
	gpus                 float64
	isEvicted            bool
}

// jobs puts runs together. They must come in order of submission.
type jobs struct {
	all   []*job
	gangs map[model.Key]*job
	// cut holds the jobs of one pod that await a replacement, by their controller.
	cut map[string][]*job
}

// ReadTrace returns the jobs that were submitted in a period, with what became of them.
func ReadTrace(ctx context.Context, from Reader, q Query) (*trace.Trace, error) {
	found := jobs{gangs: map[model.Key]*job{}, cut: map[string][]*job{}}
	if err := from.Runs(ctx, q, found.add); err != nil {
		return nil, err
	}
	t := &trace.Trace{Actual: &trace.Actual{Evictions: new(int)}}
	for _, j := range found.all {
		if len(j.spans) == 0 {
			t.Skipped++
		} else {
			t.Jobs = append(t.Jobs, j.sumUp(t.Actual))
		}
	}
	if len(t.Jobs) == 0 {
		return nil, errors.New("no job that was submitted in that time has started")
	}
	t.Order()
	return t, nil
}

func (js *jobs) add(r *Run) error {
	j := js.continuedBy(r)
	if j == nil {
		j = &job{first: r}
		js.all = append(js.all, j)
	}
	if r.Started > 0 {
		if len(j.spans) == 0 { // more is known of a pod that ran
			r.Submitted, j.first = j.first.Submitted, r
		}
		j.spans = append(j.spans, span{r.Started, r.Ended, r.Lost, r.GPUs, r.Outcome == Evicted})
	}
	if r.Ended >= j.ended {
		j.ended, j.isCut = r.Ended, r.Outcome == Evicted && r.Started > 0
	}
	if r.Gang != "" {
		js.gangs[model.Key{Namespace: r.Namespace, Name: r.Gang}] = j
	} else if j.isCut && r.Owner != "" {
		js.cut[r.Owner] = append(js.cut[r.Owner], j)
	}
	return nil
}

// continuedBy returns the job that a run belongs to, or nil if it starts one.
func (js *jobs) continuedBy(r *Run) *job {
	if r.Gang != "" {
		if j := js.gangs[model.Key{Namespace: r.Namespace, Name: r.Gang}]; j != nil && (r.Submitted <= j.ended || (j.isCut && r.Owner == j.first.Owner)) {
			return j
		}
		return nil
	}
	cut := js.cut[r.Owner]
	at := slices.IndexFunc(cut, func(j *job) bool {
		last := j.spans[len(j.spans)-1] // a sibling that was made before it started is no replacement
		return r.Submitted >= last.ended-together && r.Submitted > last.started
	})
	if at < 0 {
		return nil
	}
	j := cut[at]
	js.cut[r.Owner] = slices.Delete(cut, at, at+1)
	return j
}

// sumUp returns the job at its widest, with the work that it kept, and adds it to the totals.
func (j *job) sumUp(actual *trace.Actual) trace.Job {
	type edge struct {
		at   Millis
		pods int
		gpus float64
	}
	var edges []edge
	var work, lastEviction Millis
	slices.SortFunc(j.spans, func(a, b span) int { return cmp.Compare(a.ended, b.ended) })
	for _, s := range j.spans {
		edges, work = append(edges, edge{s.started, 1, s.gpus}, edge{max(s.ended, s.started+1), -1, -s.gpus}), work+s.ended-s.started
		actual.GPUSeconds += s.gpus * (s.ended - s.started).duration().Seconds()
		actual.LostGPUSeconds += s.gpus * s.lost.duration().Seconds()
		if !j.isCut { // or no later run did that work again
			work -= s.lost
		}
		if s.isEvicted && (s.started >= lastEviction || s.ended > lastEviction+together) {
			*actual.Evictions, lastEviction = *actual.Evictions+1, s.ended
		}
	}
	slices.SortFunc(edges, func(a, b edge) int { return cmp.Or(cmp.Compare(a.at, b.at), a.pods-b.pods) })
	r := j.first
	var now, widest edge
	var waited Millis
	now.at = r.Submitted
	for _, e := range edges {
		if now.pods == 0 {
			waited += e.at - now.at
		}
		now = edge{e.at, now.pods + e.pods, now.gpus + e.gpus}
		widest.pods, widest.gpus = max(widest.pods, now.pods), max(widest.gpus, now.gpus)
	}
	actual.Makespan = max(actual.Makespan, now.at.duration())
	whole := trace.Job{
		Name: r.Namespace + "/" + cmp.Or(r.Gang, r.Pod), Submit: r.Submitted.duration(), Duration: work.duration() / time.Duration(widest.pods),
		GPUs: int(math.Ceil(widest.gpus - 1e-6)), Pods: widest.pods, Minimum: min(cmp.Or(r.Minimum, widest.pods), widest.pods), MilliCPU: r.MilliCPU, Memory: r.Memory,
		Queue: r.Queue, User: r.User, Priority: r.Priority, MaxRuntime: r.MaxRuntime.duration(), ActualWait: waited.duration(),
	}
	if part := int(math.Round(widest.gpus / float64(widest.pods) * model.Whole)); part > 0 && part < model.Whole && r.GPUs > 0 && r.GPUs < 1 {
		whole.GPUs, whole.Fraction = whole.Pods, part
	}
	if whole.MaxRuntime > 0 { // a release takes a moment
		whole.Duration = min(whole.Duration, whole.MaxRuntime)
	}
	return whole
}
