package replay

import (
	"math"
	"time"

	"berth.dev/berth/internal/heap"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/trace"
)

// A job is a row of the trace on its way through the cluster. It advances in proportion to the pods that it has.
type job struct {
	*trace.Job
	key  model.GangKey
	gang *model.GangSpec
	pods []*pod

	// bound is how many pods have had nodes since the time of the last change.
	bound int
	since time.Time
	// started is when it last went from no pod on a node to some.
	started time.Time
	// done is how much of its duration is behind it, and waited how long it has spent with no pod on a node.
	done, waited time.Duration

	// ends orders the jobs that run.
	ends time.Time
	heap.Position
	// news is when its signals next change, and answer when it gives the checkpoint that it was asked for.
	news, answer cue
	fate         fate
}

type fate uint8

const (
	undecided fate = iota
	finished
	overran // it was released at its maxRuntime
)

type pod struct {
	*model.PodSpec
	job   *job
	index int
}

func (p *pod) gpus() int { return p.job.GPUsOf(p.index) }

// resize books the time since the last change, and goes on with so many pods on nodes.
func (j *job) resize(bound int, now time.Time) {
	elapsed := now.Sub(j.since)
	if j.bound == 0 {
		j.waited, j.started = j.waited+elapsed, now
	}
	j.done += scale(elapsed, j.bound, j.Pods)
	if j.bound, j.since = bound, now; bound > 0 {
		j.ends = now.Add(scale(max(j.Duration-j.done, 0), j.Pods, bound))
	}
}

// scale returns d * times / over, and is exact where those are equal.
func scale(d time.Duration, times, over int) time.Duration {
	if times == over {
		return d
	}
	return time.Duration(min(float64(d)*float64(times)/float64(over), math.MaxInt64/2))
}
