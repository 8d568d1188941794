package live

import (
	"context"
	"encoding/json"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"berth.dev/berth/internal/ingest/volcano"
	"berth.dev/berth/internal/model"
)

// createFirstQueues does what Volcano's scheduler does at its start, if berth has taken its place.
func (r *reporter) createFirstQueues(ctx context.Context) error {
	served, queues, is := r.optional[volcano.Queues.Resource.GroupResource().String()].followed()
	if !is || !slices.Contains(r.schedulerNames, volcano.SchedulerName) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	await(ctx, queues.feed.Synced())
	for _, queue := range volcano.FirstQueues() {
		if queues.get(model.Key{Name: queue.GetName()}) != nil {
			continue
		}
		if _, err := r.clients.custom.Resource(served).Create(ctx, queue, metav1.CreateOptions{}); err != nil && !apierrors.IsAlreadyExists(err) {
			return err
		}
	}
	return nil
}

// liftGate takes Volcano's allocation gate off a pod, and leaves any other.
func (r *reporter) liftGate(ctx context.Context, key model.Key) error {
	seen := r.watches.pods.get(key)
	if seen == nil || seen.note == nil || !seen.note.hasAllocationGate {
		return nil
	}
	patch, err := json.Marshal(map[string]any{
		"metadata": map[string]types.UID{"uid": seen.uid},
		"spec":     map[string][]map[string]string{"schedulingGates": {{"$patch": "delete", "name": volcano.AllocationGate}}},
	})
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	_, err = r.clients.core.Pods(key.Namespace).Patch(ctx, key.Name, types.StrategicMergePatchType, patch, metav1.PatchOptions{})
	return err
}
