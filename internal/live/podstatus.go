package live

import (
	"context"
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

// podNote is the PodScheduled condition of a pod that waits for berth. Other pods have no note.
type podNote struct {
	reason, message string
	since           metav1.Time
}

func (s *scheduler) notePod(pod *corev1.Pod) *podNote {
	// The API server itself says why a gated pod waits.
	if pod.Spec.NodeName != "" || len(pod.Spec.SchedulingGates) > 0 || !s.translator.Schedules(pod) {
		return nil
	}
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Status == corev1.ConditionFalse {
			return &podNote{condition.Reason, condition.Message, condition.LastTransitionTime}
		}
	}
	return &podNote{}
}

func (r *reporter) syncPod(ctx context.Context, key model.Key, mayReword bool) error {
	r.binder.yield(ctx)
	seen := r.watches.pods.get(key)
	if seen == nil || seen.note == nil {
		return nil
	}
	var why reason.Reason
	r.ask(func(e *engine.Engine) { why = e.PodReason(key) })
	if why == nil {
		return nil
	}
	want := podNote{conditionReason(why.Code()), why.String(), seen.note.since}
	isNews := want.reason != seen.note.reason
	if !isNews && want.message == seen.note.message {
		return nil
	}
	if !isNews && !mayReword {
		r.rewords.Add(reword{pod: key})
		return nil
	}
	if err := r.putCondition(ctx, seen, want); err != nil {
		return err
	}
	if isNews {
		r.emit(event{key, seen.uid, corev1.EventTypeWarning, "FailedScheduling", "Scheduling", want.message})
	}
	return nil
}

// conditionReason keeps "Unschedulable" for pods that lack nodes, since autoscalers buy nodes for that word.
func conditionReason(code reason.Code) string {
	switch {
	case code.LacksNodes():
		return corev1.PodReasonUnschedulable
	case code == reason.CodeGated: // it is another pod of the gang that is gated
		return string(reason.CodeTooFewPods)
	default:
		return string(code)
	}
}

// putCondition writes only to the version of the pod that was seen, so it cannot mark one that has since been bound.
func (r *reporter) putCondition(ctx context.Context, seen *digest[*podNote], note podNote) error {
	if note.since.IsZero() {
		note.since = metav1.Now()
	}
	patch, err := json.Marshal(struct {
		Metadata metav1.ObjectMeta `json:"metadata"`
		Status   corev1.PodStatus  `json:"status"`
	}{
		metav1.ObjectMeta{ResourceVersion: seen.version},
		corev1.PodStatus{Conditions: []corev1.PodCondition{{
			Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: note.reason, Message: note.message, LastTransitionTime: note.since,
		}}},
	})
	if err != nil {
		return err
	}
	return r.clients.core.RESTClient().Patch(types.StrategicMergePatchType).Namespace(seen.Namespace).Resource("pods").Name(seen.Name).
		SubResource("status").Timeout(requestTimeout).Body(patch).Do(ctx).Error()
}

func (r *reporter) podSeen(pod *digest[*podNote]) {
	if pod.note != nil && pod.note.reason != "" {
		r.pods.Add(pod.Key)
	}
}
