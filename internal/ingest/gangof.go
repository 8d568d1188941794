package ingest

import (
	corev1 "k8s.io/api/core/v1"

	"berth.dev/berth/internal/ingest/dialect"
	"berth.dev/berth/internal/model"
)

// GangOf returns the gang that a pod names or implies, whether or not it is berth's to place. owners may be nil.
func GangOf(pod *corev1.Pod, owners dialect.OwnerReader) model.GangKey {
	spec := &model.PodSpec{Pin: pin(pod)}
	spec.Membership, spec.Implied = membership(pod)
	joinForeign(&dialect.Reading{SchedulerNames: []string{pod.Spec.SchedulerName}, Owners: owners}, pod, spec)
	return spec.GangKey
}
