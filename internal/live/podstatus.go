package live

import (
	"context"
	"encoding/json"
	"reflect"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/ingest"
	"berth.dev/berth/internal/ingest/autoscaler"
	"berth.dev/berth/internal/ingest/volcano"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
	"berth.dev/berth/internal/status"
)

// podNote is what berth has written on one of its pods. A running pod has no note if there is nothing, unless it is a Job's.
type podNote struct {
	// waits is whether the pod has no node, and the next three are then its PodScheduled condition.
	waits           bool
	reason, message string
	since           metav1.Time
	claim
	outlook string
	// consumes names the ProvisioningRequest that speaks for it.
	consumes string

	tracking
	request           checkpointRequest
	hasAllocationGate bool
	// marks are the annotations that its binding is to add, if its gang depends on it.
	marks map[string]string
	// sharer is the position of the container that asks Volcano's device plugin for a part of a GPU.
	sharer int
}

// claim is what a pod stores of the room that is held for its gang.
type claim struct{ nominated, nominations, destinations string }

// checkpointRequest is a pod's annotations of that meaning.
type checkpointRequest struct{ at, deadline string }

func (m *mirror) notePod(pod *corev1.Pod) *podNote {
	if m.saw != nil {
		m.saw(pod)
	}
	request := checkpointRequest{pod.Annotations[v1alpha1.CheckpointRequestedAnnotation], pod.Annotations[v1alpha1.CheckpointDeadlineAnnotation]}
	// The API server itself says why a gated pod waits.
	waits := pod.Spec.NodeName == "" && len(pod.Spec.SchedulingGates) == 0
	hasAllocationGate, tracking := volcano.HasAllocationGate(pod), trackingOf(pod)
	if !m.translator.Schedules(pod) || (!waits && !hasAllocationGate && request == checkpointRequest{} && tracking.job == "") {
		return nil
	}
	note := &podNote{waits: waits, tracking: tracking, request: request, hasAllocationGate: hasAllocationGate}
	note.outlook, note.consumes, note.marks = pod.Annotations[v1alpha1.OutlookAnnotation], pod.Annotations[autoscaler.ConsumesAnnotation], marksLacking(pod)
	note.sharer = volcano.Container(pod)
	note.claim = claim{pod.Status.NominatedNodeName, pod.Annotations[v1alpha1.NominationsAnnotation], string(ingest.Destinations(pod))}
	for _, condition := range pod.Status.Conditions {
		if waits && condition.Type == corev1.PodScheduled && condition.Status == corev1.ConditionFalse {
			note.reason, note.message, note.since = condition.Reason, condition.Message, condition.LastTransitionTime
		}
	}
	return note
}

func (r *reporter) podSeen(pod *digest[*podNote]) {
	r.memberSeen(pod)
	if spec, is := pod.object.(*model.PodSpec); is && spec.NodeName != "" {
		if _, isStalled := r.inFlight.has(spec.GangKey); isStalled {
			r.gangChanged(spec.GangKey) // its minimum may now be bound, while its surplus is still held up
		}
	}
	switch note := pod.note; {
	case note == nil:
	case note.hasAllocationGate:
		r.gates.Add(pod.Key)
	case note.isUntracked, note.request != checkpointRequest{}:
		r.requests.Add(pod.Key)
	case note.reason != "":
		r.pods.Add(pod.Key)
	}
}

// waiting returns a pod's digest if it was last seen to wait, or nil.
func (r *reporter) waiting(key model.Key) *digest[*podNote] {
	if seen := r.watches.pods.get(key); seen != nil && seen.note != nil && seen.note.waits {
		return seen
	}
	return nil
}

// A podWrite says what is worth a write to a pod, beside a new reason or claim.
type podWrite struct{ rewords, lists bool }

func (r *reporter) syncPod(ctx context.Context, key model.Key, mayReword bool) error {
	if r.waiting(key) != nil {
		r.urgent.yield(ctx)
	}
	return r.writePod(ctx, key, podWrite{rewords: mayReword})
}

// writePod says on a pod why it waits, and where room is held for it.
func (r *reporter) writePod(ctx context.Context, key model.Key, write podWrite) error {
	seen := r.waiting(key)
	if seen == nil {
		return nil
	}
	if !seen.isServed.Load() {
		return errEngineIsBehind
	}
	var pod engine.PodStatus
	var request requestState
	r.loop.ask(func(e *engine.Engine) {
		if pod = e.Pod(key); pod.Reason == nil {
			pod.Reason = r.inFlight.ofPod(e, pod.Gang, key)
		} else if pod.Reason.Code().LacksNodes() {
			request = requestState{e.NodesToRequest(pod.Gang), e.IsRequestHeeded(pod.Gang)}
		}
	})
	if pod.Reason = reason.ForTenant(pod.Reason, key.Namespace); pod.Reason == nil {
		return nil
	}
	want := *seen.note
	want.outlook, want.destinations = status.PodOutlook(pod), string(pod.Destinations)
	want.reason, want.message, want.nominated = conditionReason(pod.Reason.Code()), pod.Reason.String(), pod.Nominated
	if write.lists || want.nominations != "" { // a list that is stored is kept true
		want.nominations = string(pod.Nominations)
	}
	r.leaveToRequest(&want, pod, request)
	isNews := want.reason != seen.note.reason
	switch {
	case reflect.DeepEqual(want, *seen.note):
		return nil
	case !isNews && want.claim == seen.note.claim && want.consumes == seen.note.consumes && !write.rewords:
		r.rewords.Add(reword{pod: key})
		return nil
	}
	if err := r.putCondition(ctx, seen, want); err != nil {
		return err
	}
	if isNews && pod.Reason.Code() != reason.CodePlaced {
		r.emit(event{key, seen.uid, corev1.EventTypeWarning, failedScheduling, "Scheduling", want.message})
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

// podPatch is the part of a pod that berth writes. A nil value removes what is there.
type podPatch struct {
	Metadata struct {
		UID             types.UID          `json:"uid,omitempty"`
		ResourceVersion string             `json:"resourceVersion,omitempty"`
		Annotations     map[string]*string `json:"annotations,omitempty"`
		// Finalizers are added to the pod's.
		Finalizers        []string `json:"finalizers,omitempty"`
		WithoutFinalizers []string `json:"$deleteFromPrimitiveList/finalizers,omitempty"`
	} `json:"metadata"`
	Status struct {
		Conditions        []conditionPatch `json:"conditions"`
		NominatedNodeName string           `json:"nominatedNodeName"`
	} `json:"status,omitzero"`
}

type conditionPatch struct {
	corev1.PodCondition
	Directive string `json:"$patch,omitempty"`
}

func (p *podPatch) setCondition(condition corev1.PodCondition, isSet bool) {
	patch := conditionPatch{PodCondition: condition}
	if !isSet {
		patch.Directive = "delete"
	}
	p.Status.Conditions = append(p.Status.Conditions, patch)
}

func (p *podPatch) annotate(key, value string, isSet bool) {
	if p.Metadata.Annotations == nil {
		p.Metadata.Annotations = map[string]*string{}
	}
	if p.Metadata.Annotations[key] = nil; isSet {
		p.Metadata.Annotations[key] = &value
	}
}

// putCondition writes only to the version of the pod that was seen, so it cannot mark one that has since been bound.
func (r *reporter) putCondition(ctx context.Context, seen *digest[*podNote], note podNote) error {
	if note.since.IsZero() {
		note.since = metav1.Now()
	}
	var patch podPatch
	patch.Metadata.ResourceVersion, patch.Status.NominatedNodeName = seen.version, note.nominated
	if note.outlook != seen.note.outlook {
		patch.annotate(v1alpha1.OutlookAnnotation, note.outlook, note.outlook != "")
	}
	if note.nominations != seen.note.nominations {
		patch.annotate(v1alpha1.NominationsAnnotation, note.nominations, note.nominations != "")
	}
	if note.consumes != seen.note.consumes {
		patch.annotate(autoscaler.ConsumesAnnotation, note.consumes, note.consumes != "")
		patch.annotate(autoscaler.ClassAnnotation, autoscaler.Class, note.consumes != "")
	}
	patch.setCondition(corev1.PodCondition{
		Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: note.reason, Message: note.message, LastTransitionTime: note.since,
	}, true)
	if note.destinations != seen.note.destinations {
		patch.setCondition(corev1.PodCondition{
			Type: v1alpha1.DestinationsCondition, Status: corev1.ConditionTrue, Message: note.destinations, LastTransitionTime: metav1.Now(),
		}, note.destinations != "")
	}
	return r.clients.patchPod(ctx, seen.Key, &patch, "status")
}

func (c *clients) patchPod(ctx context.Context, key model.Key, patch *podPatch, subresource ...string) error {
	body, err := json.Marshal(patch)
	if err != nil {
		return err
	}
	return c.pods.RESTClient().Patch(types.StrategicMergePatchType).Namespace(key.Namespace).Resource("pods").Name(key.Name).
		SubResource(subresource...).Timeout(requestTimeout).Body(body).Do(ctx).Error()
}
