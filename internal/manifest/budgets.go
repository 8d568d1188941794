package manifest

import (
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"

	"berth.dev/berth/internal/ingest"
)

// assessBudgets does the disruption controller's work for each PodDisruptionBudget that was written with no status.
func assessBudgets(objects []runtime.Object) {
	var pods map[string][]*corev1.Pod
	for _, object := range objects {
		b, is := object.(*policyv1.PodDisruptionBudget)
		if !is || wasStored(b) || b.Status.ObservedGeneration != 0 || b.Status.DisruptionsAllowed != 0 || b.Status.ExpectedPods != 0 {
			continue
		}
		if pods == nil {
			pods = podsByNamespace(objects)
		}
		assess(b, pods[b.Namespace])
	}
}

func podsByNamespace(objects []runtime.Object) map[string][]*corev1.Pod {
	pods := map[string][]*corev1.Pod{}
	for _, object := range objects {
		if pod, is := object.(*corev1.Pod); is && !ingest.HasEnded(pod.Status.Phase) {
			pods[pod.Namespace] = append(pods[pod.Namespace], pod)
		}
	}
	return pods
}

// assess leaves a budget that does not parse allowing nothing.
func assess(b *policyv1.PodDisruptionBudget, pods []*corev1.Pod) {
	selector, err := metav1.LabelSelectorAsSelector(b.Spec.Selector)
	if err != nil {
		return
	}
	var expected, healthy, desired int
	for _, pod := range pods {
		if selector.Matches(labels.Set(pod.Labels)) {
			if expected++; pod.Spec.NodeName != "" && pod.DeletionTimestamp == nil {
				healthy++
			}
		}
	}
	if b.Spec.MaxUnavailable != nil {
		desired, err = intstr.GetScaledValueFromIntOrPercent(b.Spec.MaxUnavailable, expected, true)
		desired = max(expected-desired, 0)
	} else if b.Spec.MinAvailable != nil {
		desired, err = intstr.GetScaledValueFromIntOrPercent(b.Spec.MinAvailable, expected, true)
	}
	if err == nil {
		b.Status = policyv1.PodDisruptionBudgetStatus{
			ObservedGeneration: b.Generation, CurrentHealthy: int32(healthy), DesiredHealthy: int32(desired), DisruptionsAllowed: int32(max(healthy-desired, 0)),
		}
	}
}
