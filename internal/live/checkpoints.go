package live

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/model"
)

// A round is the requests for checkpoints that one pass made or withdrew, and the gangs that may be behind them.
type round struct {
	pods  []model.Key
	gangs []model.GangKey
}

// openRound stores the claimants' nominations before any victim is asked. Otherwise a restart would find
// a request with no claim, and ask again from the start.
func (r *reporter) openRound(ctx context.Context, round *round) error {
	var nominees []model.Key
	r.loop.ask(func(e *engine.Engine) {
		for _, gang := range round.gangs {
			nominees = append(nominees, e.Nominees(gang)...)
		}
	})
	if err := r.nominate(ctx, nominees); err != nil {
		return err
	}
	for _, pod := range round.pods {
		r.requests.Add(pod)
	}
	return nil
}

// syncRequest makes or withdraws a request for a checkpoint.
func (r *reporter) syncRequest(ctx context.Context, key model.Key) error {
	seen := r.watches.pods.get(key)
	if seen != nil && !seen.isServed.Load() {
		return errEngineIsBehind
	}
	var pod engine.PodStatus
	if r.loop.ask(func(e *engine.Engine) { pod = e.Pod(key) }); seen == nil || pod.IsEvicted {
		return nil
	}
	var has, want checkpointRequest
	if seen.note != nil {
		has = seen.note.request
	}
	var at, deadline *string
	if !pod.CheckpointBy.IsZero() {
		want = checkpointRequest{pod.AskedAt.UTC().Format(time.RFC3339), pod.CheckpointBy.UTC().Format(time.RFC3339)}
		at, deadline = &want.at, &want.deadline
	}
	if want == has {
		return nil
	}
	var patch podPatch
	patch.Metadata.UID = seen.uid
	patch.Metadata.Annotations = map[string]*string{v1alpha1.CheckpointRequestedAnnotation: at, v1alpha1.CheckpointDeadlineAnnotation: deadline}
	if err := r.clients.patchPod(ctx, key, &patch); err != nil || at == nil {
		return err
	}
	note := "to be evicted when it reports a checkpoint, or at " + want.deadline
	r.notices.Add(notice{event: event{key, seen.uid, corev1.EventTypeNormal, "CheckpointRequested", "Preempting", note}})
	return nil
}
