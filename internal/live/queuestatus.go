package live

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/model"
)

// queueWritesPerSecond bounds the status writes of all queues together, whose use changes with every pod.
const queueWritesPerSecond = 20

func noteQueue(q *v1alpha1.Queue) v1alpha1.QueueStatus { return q.Status }

func (r *reporter) queueSeen(queue *digest[v1alpha1.QueueStatus]) { r.queues.Add(queue.Name) }

func (r *reporter) syncQueue(ctx context.Context, name string) error {
	r.binder.yield(ctx)
	var queue engine.QueueStatus
	var exists bool
	r.ask(func(e *engine.Engine) { queue, exists = e.Queue(name) })
	seen, status := r.watches.queues.get(model.Key{Name: name}), queueStatus(queue)
	if !exists || seen == nil || equality.Semantic.DeepEqual(status, seen.note) {
		return nil
	}
	if err := putStatus(ctx, r, v1alpha1.Queues, seen, status); err != nil {
		return err
	}
	return r.queueLimit.Wait(ctx)
}

func queueStatus(queue engine.QueueStatus) v1alpha1.QueueStatus {
	var summary []string
	for _, deserved := range queue.Deserved {
		used := model.Amount{Resource: deserved.Resource}
		if i := slices.IndexFunc(queue.Used, func(a model.Amount) bool { return a.Resource == used.Resource }); i >= 0 {
			used = queue.Used[i]
		}
		summary = append(summary, fmt.Sprintf("%s %s/%s", used.Resource, used.Figure(), deserved.Figure()))
	}
	return v1alpha1.QueueStatus{
		Deserved: resourceList(queue.Deserved), Used: resourceList(queue.Used), Summary: strings.Join(summary, ", "),
		RunningGangs: int32(queue.Running), WaitingGangs: int32(queue.Waiting),
	}
}

func resourceList(amounts model.Amounts) corev1.ResourceList {
	list := corev1.ResourceList{}
	for _, amount := range amounts {
		list[amount.Resource] = amount.Quantity()
	}
	return list
}
