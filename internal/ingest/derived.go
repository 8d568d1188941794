package ingest

import (
	"cmp"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/model"
)

// These annotations hold what berth works out from the spelling of names, which a redacted snapshot has lost.
// Anywhere else they mean nothing.
const (
	DerivedIndex      = "berth.dev/derived-index"
	derivedGang       = "berth.dev/derived-gang"
	derivedQueue      = "berth.dev/derived-queue"
	derivedDeployment = "berth.dev/derived-deployment"
	derivedClass      = "berth.dev/derived-priority-class"
)

// NoteDerived annotates a pod with those parts of its translation that renaming would change.
func NoteDerived(pod *corev1.Pod, spec *model.PodSpec) {
	note := func(key, value, plain string) {
		if delete(pod.Annotations, key); value != "" && value != plain {
			metav1.SetMetaDataAnnotation(&pod.ObjectMeta, key, value)
		}
	}
	var gang string
	if !spec.GangKey.Lone && spec.GangKey.Kind == "" {
		gang = spec.GangKey.Name
	}
	implied := cmp.Or(spec.Implied, &model.GangSpec{})
	note(DerivedIndex, strconv.Itoa(spec.Index), "")
	note(derivedGang, gang, pod.Labels[v1alpha1.GangLabel])
	note(derivedQueue, implied.Queue, pod.Labels[v1alpha1.QueueLabel])
	note(derivedDeployment, spec.Deployment, "")
	note(derivedClass, implied.PriorityClass, "")
}

func restoreDerived(pod *corev1.Pod, spec *model.PodSpec) {
	spec.GangKey.Name = cmp.Or(pod.Annotations[derivedGang], spec.GangKey.Name)
	spec.Deployment = cmp.Or(pod.Annotations[derivedDeployment], spec.Deployment)
	if implied := spec.Implied; implied != nil {
		implied.Key = spec.GangKey
		implied.Queue = cmp.Or(pod.Annotations[derivedQueue], implied.Queue)
		implied.PriorityClass = cmp.Or(pod.Annotations[derivedClass], implied.PriorityClass)
	}
	if index, err := strconv.Atoi(pod.Annotations[DerivedIndex]); err == nil {
		spec.Index = index
	}
}
