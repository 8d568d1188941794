package engine

import (
	"cmp"
	"maps"
	"time"

	"berth.dev/berth/internal/engine/timer"
	"berth.dev/berth/internal/reason"
)

// leastRateLimit keeps the limit that follows a cluster's size from tripping in a small one.
const leastRateLimit = 200

// A tenant has a rate limit of its own on the evictions that are for its gangs, so that it cannot use up another's.
type tenant struct{ namespace, queue string }

func (w *entry) tenant() tenant { return tenant{w.Gang.Key.Namespace, queueName(w.Gang)} }

// chargeRate notes some evictions, or with a negative number that they did not happen.
func (e *Engine) chargeRate(payer tenant, pods int, now time.Time) {
	settings, paidBy := e.config.Eviction, e.evictions.paidBy
	if _, has := paidBy[payer]; !has && len(paidBy)%64 == 0 {
		maps.DeleteFunc(paidBy, func(_ tenant, at time.Time) bool { return at.Before(now) })
	}
	limit := cmp.Or(settings.RateLimit, max(e.cluster.Pods(), leastRateLimit))
	paidBy[payer] = timer.Later(paidBy[payer], now).Add(time.Duration(float64(settings.RatePeriod) * float64(pods) / float64(limit)))
}

// rateVeto returns one while a tenant's evictions have run away. A plan of any size passes while it has any credit,
// and then none until that is paid off.
func (e *Engine) rateVeto(w *entry) *reason.Veto {
	if even := e.evictions.paidBy[w.tenant()].Add(-e.config.Eviction.RatePeriod); !even.Before(e.pass.now) {
		return &reason.Veto{Protection: "the rate limit on evictions", Until: even.Add(time.Second).Truncate(time.Second)}
	}
	return nil
}
