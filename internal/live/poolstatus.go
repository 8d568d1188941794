package live

import (
	"cmp"
	"context"
	"errors"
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
	_, pools, isServed := r.foreign[kinds.Pools.Name()].followed()
	if !isServed {
		return nil
	}
	var errs []error
	for _, seen := range pools.feed.All() {
		r.rush.yield(ctx)
		var pool model.PoolStatus
		var exists bool
		r.loop.ask(func(e *engine.Engine) { pool, exists = e.Pool(seen.Name) })
		if want := status.OfPool(pool); exists && !equality.Semantic.DeepEqual(want, seen.note.pool) {
			errs = append(errs, putStatus(ctx, r, v1alpha1.Pools, seen, want))
		}
	}
	return errors.Join(errs...)
}
