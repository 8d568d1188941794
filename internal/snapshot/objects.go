package snapshot

import (
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	policyv1 "k8s.io/api/policy/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"berth.dev/berth/api/v1alpha1"
)

// These are the allow-lists of the small kinds. Pods, volumes, devices and owners have a file each.

func node(n *corev1.Node) *corev1.Node {
	saved := &corev1.Node{
		Spec:   corev1.NodeSpec{Taints: n.Spec.Taints, Unschedulable: n.Spec.Unschedulable},
		Status: corev1.NodeStatus{Capacity: n.Status.Capacity, Allocatable: n.Status.Allocatable, DeclaredFeatures: n.Status.DeclaredFeatures},
	}
	for _, c := range n.Status.Conditions {
		if c.Type == corev1.NodeReady {
			saved.Status.Conditions = []corev1.NodeCondition{{Type: c.Type, Status: c.Status, LastTransitionTime: c.LastTransitionTime}}
		}
	}
	return saved
}

func priorityClass(c *schedulingv1.PriorityClass) *schedulingv1.PriorityClass {
	return &schedulingv1.PriorityClass{Value: c.Value, GlobalDefault: c.GlobalDefault, PreemptionPolicy: c.PreemptionPolicy}
}

func quota(q *corev1.ResourceQuota) *corev1.ResourceQuota {
	return &corev1.ResourceQuota{
		Spec:   corev1.ResourceQuotaSpec{Hard: q.Spec.Hard, Scopes: q.Spec.Scopes, ScopeSelector: q.Spec.ScopeSelector},
		Status: corev1.ResourceQuotaStatus{Used: q.Status.Used},
	}
}

func budget(b *policyv1.PodDisruptionBudget) *policyv1.PodDisruptionBudget {
	spec, status := &b.Spec, &b.Status
	return &policyv1.PodDisruptionBudget{
		Spec: policyv1.PodDisruptionBudgetSpec{
			Selector: spec.Selector, MinAvailable: spec.MinAvailable, MaxUnavailable: spec.MaxUnavailable, UnhealthyPodEvictionPolicy: spec.UnhealthyPodEvictionPolicy,
		},
		Status: policyv1.PodDisruptionBudgetStatus{
			ObservedGeneration: status.ObservedGeneration, DisruptedPods: status.DisruptedPods, DisruptionsAllowed: status.DisruptionsAllowed,
			CurrentHealthy: status.CurrentHealthy, DesiredHealthy: status.DesiredHealthy, ExpectedPods: status.ExpectedPods,
		},
	}
}

func evictionEvent(e *eventsv1.Event) runtime.Object {
	if e.Labels[v1alpha1.NoticeLabel] == "" {
		return nil
	}
	return &eventsv1.Event{
		EventTime: e.EventTime, ReportingController: e.ReportingController, Type: e.Type, Reason: e.Reason, Action: e.Action, Note: e.Note,
		Regarding: reference(&e.Regarding), Related: optional(e.Related, reference),
	}
}

func reference(r *corev1.ObjectReference) corev1.ObjectReference {
	return corev1.ObjectReference{APIVersion: r.APIVersion, Kind: r.Kind, Namespace: r.Namespace, Name: r.Name, UID: r.UID}
}
