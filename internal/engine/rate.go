package engine

import (
	"time"

	"berth.dev/berth/internal/model"
)

const (
	rateLimit = "the rate limit on evictions"
	// leastRateLimit keeps the limit that follows a cluster's size from tripping in a small one.
	leastRateLimit = 200
)

// rate trips when evictions run away. It lets a plan of any size through while it has any credit, and then
// lets none until that is paid off.
type rate struct {
	cluster *model.Cluster
	limit   int
	period  time.Duration
	// paidBy is when all evictions so far will have been paid off.
	paidBy time.Time
}

func (r *rate) spend(pods int, now time.Time) {
	limit := r.limit
	if limit == 0 {
		limit = max(r.cluster.Pods(), leastRateLimit)
	}
	r.paidBy = later(r.paidBy, now).Add(time.Duration(float64(r.period) * float64(pods) / float64(limit)))
}

func (r *rate) isTripped(now time.Time) (until time.Time, tripped bool) {
	even := r.paidBy.Add(-r.period)
	return even.Add(time.Second).Truncate(time.Second), !even.Before(now)
}
