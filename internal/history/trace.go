package history

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"sort"
	"time"

	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/trace"
)

const (
	// together is how far apart the ends of a gang's pods may be that go for one cause.
	together = Millis(2 * time.Minute / time.Millisecond)
	// leeway allows for whole seconds, for clocks that differ and for a watch that is behind.
	leeway = Millis(Heartbeat / time.Millisecond)
)

// A job is the runs of one submission: a gang's pods, or one pod with its replacements.
type job struct {
	first *Run
	// started has those of them that did.
	started []*Run
	// ended is the last end of any, and cut the last of one that was cut short.
	ended, cut Millis
}

// cutAt returns when a run was evicted or went in a gap, after which its controller may have replaced it, or 0.
func (r *Run) cutAt() Millis {
	if r.Outcome == Unknown {
		return r.Ended
	}
	return r.Evicted
}

// asReplayed has a run that was evicted at its maxRuntime finish then, as its job will in a replay.
func (r *Run) asReplayed() *Run {
	if r.Started > 0 && r.MaxRuntime > 0 && r.Evicted > 0 && r.Evicted-r.Started >= r.MaxRuntime-leeway {
		r.Outcome, r.Evicted, r.Lost = Succeeded, 0, 0
	}
	return r
}

func (r *Run) waitedUntil() Millis { return cmp.Or(r.Started, r.Ended) }

// ReadTrace returns the jobs that were submitted in a period, with what became of them.
func ReadTrace(ctx context.Context, from Reader, q Query) (*trace.Trace, error) {
	var runs []*Run
	if err := from.Runs(ctx, q, func(r *Run) error { runs = append(runs, r.asReplayed()); return nil }); err != nil {
		return nil, err
	}
	slices.SortStableFunc(runs, func(a, b *Run) int { // submissions are known only to the second
		return cmp.Or(cmp.Compare(a.Submitted, b.Submitted), cmp.Compare(a.waitedUntil(), b.waitedUntil()), cmp.Compare(cmp.Or(a.Evicted, a.Ended), cmp.Or(b.Evicted, b.Ended)))
	})
	t, next := &trace.Trace{Actual: &trace.Actual{Evictions: new(int)}}, replacementsAmong(runs)
	for _, j := range jobsAmong(runs, next) {
		if len(j.started) == 0 {
			t.Skipped++
		} else {
			t.Jobs = append(t.Jobs, j.sumUp(next, t.Actual))
		}
	}
	if len(t.Jobs) == 0 {
		return nil, errors.New("no job that was submitted in that time has started")
	}
	t.Order()
	return t, nil
}

// replacements holds the run that took the place of each that was cut short.
type replacements map[*Run]*Run

// replacementsAmong goes by who made each pod and when, since none says whom it replaces.
func replacementsAmong(runs []*Run) replacements {
	type family struct{ owner, gang string }
	families, next := map[family][]*Run{}, replacements{}
	for _, r := range runs {
		if key := (family{r.Owner, r.Gang}); r.Owner != "" {
			families[key] = append(families[key], r)
		}
	}
	for _, family := range families {
		next.pair(family)
	}
	return next
}

// pair gives each of a controller's runs that was cut short the first pod that was made afterwards, or else the last
// within the leeway. Those with the fewest to choose from choose first, so as many as can get one.
func (next replacements) pair(runs []*Run) {
	choosers := map[int][]*Run{} // by the first pod that they could take
	for i, r := range runs {
		if cut := r.cutAt(); cut > 0 {
			first := max(i+1, sort.Search(len(runs), func(i int) bool { return runs[i].Submitted >= cut-leeway }))
			choosers[first] = append(choosers[first], r)
		}
	}
	var free []*Run // the last first
	for i, candidate := range slices.Backward(runs) {
		free = append(free, candidate)
		for _, r := range choosers[i][:min(len(choosers[i]), len(free))] {
			cut := r.cutAt()
			earlier := sort.Search(len(free), func(i int) bool { return free[i].Submitted < cut.wholeSecond() || free[i].waitedUntil() < cut })
			at := max(earlier-1, 0)
			next[r] = free[at]
			free = slices.Delete(free, at, at+1)
		}
	}
}

// jobsAmong puts runs together.
func jobsAmong(runs []*Run, next replacements) (all []*job) {
	gangs, heirs := map[model.Key]*job{}, map[*Run]*job{}
	for _, r := range runs {
		j, key := heirs[r], model.Key{Namespace: r.Namespace, Name: r.Gang}
		if gang := gangs[key]; gang != nil && (r.Submitted <= gang.ended || (gang.cut > gang.ended-together && r.Owner == gang.first.Owner)) {
			j = gang
		}
		if j == nil {
			j = &job{first: r}
			all = append(all, j)
		}
		if j.add(r); r.Gang != "" {
			gangs[key] = j
		} else if next[r] != nil {
			heirs[next[r]] = j
		}
	}
	return all
}

func (j *job) add(r *Run) {
	if r.Started > 0 {
		if len(j.started) == 0 { // more is known of a pod that ran
			r.Submitted, j.first = j.first.Submitted, r
		}
		j.started = append(j.started, r)
	}
	if j.ended = max(j.ended, r.Ended); r.cutAt() > 0 {
		j.cut = max(j.cut, r.Ended)
	}
}

// handover returns when a run ceased to be a part of its job, which is before its end if a replacement started by then.
func (next replacements) handover(r *Run) Millis {
	end := r.Ended
	for later := next[r]; later != nil && later.Submitted < end; later = next[later] {
		end = min(end, cmp.Or(later.Started, end))
	}
	return end
}

// sumUp returns the job at its widest, with the work that it kept, and adds it to the totals.
func (j *job) sumUp(next replacements, actual *trace.Actual) trace.Job {
	type edge struct {
		at   Millis
		pods int
		gpus float64
	}
	var edges []edge
	var work, lastEviction Millis
	last := slices.MaxFunc(j.started, func(a, b *Run) int { return cmp.Compare(a.Started, b.Started) })
	slices.SortStableFunc(j.started, func(a, b *Run) int { return cmp.Compare(a.Ended, b.Ended) })
	for _, r := range j.started {
		left := max(next.handover(r), r.Started)
		if left > r.Started || next[r] == nil || next[r].Started == 0 {
			edges = append(edges, edge{r.Started, 1, r.GPUs}, edge{max(left, r.Started+1), -1, -r.GPUs})
		}
		actual.GPUSeconds += r.GPUs * (r.Ended - r.Started).duration().Seconds()
		actual.LostGPUSeconds += r.GPUs * r.Lost.duration().Seconds()
		if work += r.Ended - r.Started; last.Started >= left { // or no later run did that work again
			work -= r.Lost
		}
		if r.Outcome == Evicted && (r.Started >= lastEviction || r.Ended > lastEviction+together) {
			*actual.Evictions, lastEviction = *actual.Evictions+1, r.Ended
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
