package volcano

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"berth.dev/berth/internal/model"
)

// AllocationGate is the scheduling gate, and the annotation that asks for it, by which Volcano hides a pod from
// autoscalers until its queue has room. berth calls no such pod Unschedulable, so it lifts the gate at once.
const AllocationGate = "scheduling.volcano.sh/queue-allocation-gate"

// HasAllocationGate reports whether a pod has a gate that is its scheduler's to lift.
func HasAllocationGate(pod *corev1.Pod) bool {
	return slices.Contains(pod.Spec.SchedulingGates, corev1.PodSchedulingGate{Name: AllocationGate}) && pod.Annotations[AllocationGate] == "true"
}

// LiftAllocationGate takes that gate off a pod that has it.
func LiftAllocationGate(pod *corev1.Pod) {
	if HasAllocationGate(pod) {
		pod.Spec.SchedulingGates = slices.DeleteFunc(pod.Spec.SchedulingGates, func(gate corev1.PodSchedulingGate) bool { return gate.Name == AllocationGate })
	}
}

// FirstQueues returns those that Volcano's scheduler creates when it starts, without which its webhooks refuse work.
func FirstQueues() []*unstructured.Unstructured {
	queue := func(name string, reclaimable bool) *unstructured.Unstructured {
		q := &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{"weight": int64(1), "reclaimable": reclaimable}}}
		q.SetGroupVersionKind(Queues.GroupVersionKind)
		q.SetName(name)
		return q
	}
	return []*unstructured.Unstructured{queue(rootQueue, false), queue(model.DefaultQueue, true)}
}
