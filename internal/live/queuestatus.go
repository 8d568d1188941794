package live

import (
	"context"

	"k8s.io/apimachinery/pkg/api/equality"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/engine/share"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/status"
)

// queueWritesPerSecond bounds the status writes of all queues together, whose use changes with every pod.
const queueWritesPerSecond = 20

func noteQueue(q *v1alpha1.Queue) v1alpha1.QueueStatus { return q.Status }

func (r *reporter) queueSeen(queue *digest[v1alpha1.QueueStatus]) { r.queues.Add(queue.Name) }

func (r *reporter) syncQueue(ctx context.Context, name string) error {
	r.foreignQueueChanged(name)
	r.urgent.yield(ctx)
	var queue share.Status
	var exists bool
	r.loop.ask(func(e *engine.Engine) { queue, exists = e.Queue(name) })
	seen, want := r.watches.queues.get(model.Key{Name: name}), status.OfQueue(queue)
	if !exists || seen == nil || equality.Semantic.DeepEqual(want, seen.note) {
		return nil
	}
	if err := putStatus(ctx, r, v1alpha1.Queues, seen, want); err != nil {
		return err
	}
	return r.queueLimit.Wait(ctx)
}
