package replay

import (
	"math"
	"time"

	"berth.dev/berth/internal/heap"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/trace"
)

// A job is a row of the trace on its way through the cluster. It advances in proportion to its pods that are ready.
type job struct {
	*trace.Job
	key      model.GangKey
	gang     *model.GangSpec
	pods     []*pod
	podsMade int

	// bound is how many pods have had nodes since the time of the last change, and ready how many of those have worked.
	bound, ready int
	since        time.Time
	// dead counts its pods on failed nodes. It is broken from when those leave it too few, until it starts again.
	dead     int
	isBroken bool
	// started is when its first pod was ready, or will be, since it last had none on a node.
	started time.Time
	// done is how much of its duration is behind it, and waited how long it has spent with no pod on a node.
	done, waited time.Duration

	// ends orders the jobs that have ready pods.
	ends time.Time
	heap.Position
	// news is when its signals next change, and answer when it gives the checkpoint that it was asked for.
	news, answer cue
	outcome      outcome
}

// resize books the time since the last change, and goes on with so many pods.
func (j *job) resize(bound, ready int, now time.Time) {
	elapsed := now.Sub(j.since)
	if j.bound == 0 {
		j.waited += elapsed
	}
	j.done += scale(elapsed, j.ready, j.Pods)
	if j.bound, j.ready, j.since = bound, ready, now; ready > 0 {
		j.ends = now.Add(scale(max(j.Duration-j.done, 0), j.Pods, ready))
	}
}

// scale returns d * times / over, and is exact where those are equal.
func scale(d time.Duration, times, over int) time.Duration {
	if times == over {
		return d
	}
	return time.Duration(min(float64(d)*float64(times)/float64(over), math.MaxInt64/2))
}
