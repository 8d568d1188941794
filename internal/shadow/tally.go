package shadow

import (
	"maps"
	"math"
	"slices"
	"time"
)

const (
	// mostQueues bounds the tallies, since queues may come and go. Further ones are counted together.
	mostQueues  = 1000
	otherQueues = "(others)"
	noQueue     = "(none)"
)

// tallies are by queue.
type tallies map[string]*tally

type tally struct {
	sooner, same, later int
	sides               [2]sideTally
	// sparedGPUs were really evicted while berth had their pods running, and deletedGPUs freed by unmarked deletions.
	sparedGPUs, deletedGPUs int64
}

type sideTally struct {
	started, waiting, inPart, neverStarted int
	waits                                  histogram
	evictedPods                            int
	evictedGPUs                            int64
	lostGPUHours                           float64
}

func (ts tallies) of(queue string) *tally {
	if queue == "" {
		queue = noQueue
	} else if ts[queue] == nil && len(ts) >= mostQueues {
		queue = otherQueues
	}
	if ts[queue] == nil {
		ts[queue] = &tally{}
	}
	return ts[queue]
}

// add counts a gang's waits. One that has not ended counts up to now: leaving it out would flatter whoever starves gangs.
func (t *tally) add(g *gang, now time.Time) {
	for side, p := range g.sides {
		counts := &t.sides[side]
		switch counts.waits.add(g.wait(side, now)); {
		case p.hasStarted():
			counts.started++
		case g.pods == 0:
			counts.neverStarted++
		default:
			counts.waiting++
			counts.inPart += min(max(p.bound, 0), 1)
		}
	}
	switch gain := g.wait(actual, now) - g.wait(berth, now); {
	case gain > tolerance:
		t.sooner++
	case gain < -tolerance:
		t.later++
	default:
		t.same++
	}
}

func (t *sideTally) evict(gpus int64, ranFor time.Duration) {
	t.evictedPods++
	t.evictedGPUs += gpus
	t.lostGPUHours += float64(gpus) * max(ranFor, 0).Hours()
}

func (t *tally) merge(other *tally) {
	t.sooner, t.same, t.later = t.sooner+other.sooner, t.same+other.same, t.later+other.later
	t.sparedGPUs, t.deletedGPUs = t.sparedGPUs+other.sparedGPUs, t.deletedGPUs+other.deletedGPUs
	for side := range t.sides {
		to, from := &t.sides[side], &other.sides[side]
		to.started, to.neverStarted = to.started+from.started, to.neverStarted+from.neverStarted
		to.waiting, to.inPart = to.waiting+from.waiting, to.inPart+from.inPart
		to.evictedPods, to.evictedGPUs = to.evictedPods+from.evictedPods, to.evictedGPUs+from.evictedGPUs
		to.lostGPUHours += from.lostGPUHours
		to.waits.merge(&from.waits)
	}
}

// A histogram has buckets that each span 2% of their waits, so that a year's fit in about a thousand.
type histogram struct {
	buckets  map[int]int
	count    int
	sum, max float64
}

const bucketGrowth = 1.02

func (h *histogram) add(wait time.Duration) {
	bucket := int(math.Log1p(float64(max(wait, 0).Milliseconds())) / math.Log(bucketGrowth))
	h.merge(&histogram{buckets: map[int]int{bucket: 1}, count: 1, sum: wait.Seconds(), max: wait.Seconds()})
}

func (h *histogram) merge(other *histogram) {
	if h.buckets == nil {
		h.buckets = map[int]int{}
	}
	for bucket, count := range other.buckets {
		h.buckets[bucket] += count
	}
	h.count, h.sum, h.max = h.count+other.count, h.sum+other.sum, max(h.max, other.max)
}

// percentile is in seconds, and errs upward.
func (h *histogram) percentile(percent int) float64 {
	seen := 0
	for _, bucket := range slices.Sorted(maps.Keys(h.buckets)) {
		if seen += h.buckets[bucket]; seen*100 >= h.count*percent {
			return min(math.Floor(math.Pow(bucketGrowth, float64(bucket+1))-1)/1000, h.max)
		}
	}
	return 0
}
