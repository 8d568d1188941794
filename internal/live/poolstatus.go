package live

import (
	"cmp"
	"context"
	"reflect"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/kinds"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/status"
)

// poolsPause gathers the nodes that come or go together into one write for each Pool.
const poolsPause = time.Second

// bearsOnPools reports whether a change could alter any Pool's status.
func bearsOnPools(before, after model.Object) bool {
	switch cmp.Or(after, before).(type) {
	case *model.NodeSpec, *model.PoolSpec:
		return !reflect.DeepEqual(before, after)
	default:
		return false
	}
}

func (r *reporter) poolsChanged() { r.pools.AddAfter(struct{}{}, poolsPause) }

func (r *reporter) syncPools(ctx context.Context) error {
	return syncStatuses(ctx, r, kinds.Pools, func(e *engine.Engine, name string, seen foreignNote) (v1alpha1.PoolStatus, bool) {
		pool, exists := e.Pool(name)
		want := status.OfPool(pool)
		return want, exists && !equality.Semantic.DeepEqual(want, seen.pool)
	})
}
