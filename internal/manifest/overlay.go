package manifest

import (
	"cmp"
	"reflect"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// inherit gives an object that is laid over another what kubectl apply would leave of that one: its identity, its age,
// its status, and the labels and annotations that others have put there. An object with a status stands by itself.
func inherit(later, earlier object) {
	status := reflect.ValueOf(later).Elem().FieldByName("Status")
	_, isBudget := later.(*policyv1.PodDisruptionBudget) // whose controller would work the status out anew
	isAnother := later.GetUID() != "" && later.GetUID() != earlier.GetUID()
	if isBudget || isAnother || !status.IsValid() || !status.IsZero() || reflect.TypeOf(later) != reflect.TypeOf(earlier) {
		return
	}
	status.Set(reflect.ValueOf(earlier).Elem().FieldByName("Status"))
	if !wasStored(earlier) {
		return
	}
	later.SetUID(earlier.GetUID())
	later.SetCreationTimestamp(earlier.GetCreationTimestamp())
	later.SetLabels(labels.Merge(earlier.GetLabels(), later.GetLabels()))
	later.SetAnnotations(labels.Merge(earlier.GetAnnotations(), later.GetAnnotations()))
	if len(later.GetOwnerReferences()) == 0 {
		later.SetOwnerReferences(earlier.GetOwnerReferences())
	}
	if pod, is := later.(*corev1.Pod); is {
		running, _ := earlier.(*corev1.Pod)
		pod.Spec.NodeName = cmp.Or(pod.Spec.NodeName, running.Spec.NodeName)
	}
}
