package operator

import (
	"errors"
	"strconv"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/ingest/dialect"
	"berth.dev/berth/internal/ingest/wave"
)

// This file holds what a pod's role in its workload says of it, in any dialect.

// IsHub tells the pod that the rest of its job reports to.
func IsHub(pod *corev1.Pod) bool {
	role := pod.Labels[kubeflowRole]
	return role == "master" || role == "launcher" || pod.Labels[sparkRole] == "driver" || pod.Labels[rayNodeType] == "head"
}

// IsExecutor tells a Spark executor, whose controller is its driver.
func IsExecutor(pod *corev1.Pod) bool { return pod.Labels[sparkRole] == "executor" }

// WaveOf tells the pods whose operators wait for them to be bound, or ready, before they make the rest.
func WaveOf(r *dialect.Reading, pod *corev1.Pod) wave.Wave {
	switch labels, annotations := pod.Labels, pod.Annotations; {
	case labels[v1alpha1.FirstWaveLabel] != "":
		return wave.Wave{First: r.MinimumIn("label "+v1alpha1.FirstWaveLabel, labels[v1alpha1.FirstWaveLabel])}
	case labels[lwsIndex] == "0":
		size, _ := strconv.Atoi(annotations[lwsSize]) // without it, the minimum is all there is to go by
		leader := wave.Wave{Total: min(max(size, 1), dialect.MaxMinimum), Within: labelKey(annotations[lwsTopology])}
		if leader.Within != "" {
			leader.First = 1
		}
		return leader
	case annotations[jobSetTopology] != "" && annotations[batchv1.JobCompletionIndexAnnotation] == "0":
		return wave.Wave{First: 1, Within: labelKey(annotations[jobSetTopology])}
	case labels[sparkRole] == "driver":
		return wave.Wave{First: 1}
	case labels[kubeflowOperator] == mpiOperator && labels[kubeflowRole] == "worker":
		if later, isKnown := laterOf(r, pod); isKnown {
			return later.WaveOf("")
		}
		return wave.Wave{Late: 1}
	case labels[volcanoTask] != "":
		later, _ := laterOf(r, pod)
		return later.WaveOf(labels[volcanoTask])
	default:
		return wave.Wave{}
	}
}

// laterOf returns what a pod's controller will create later. While that is being read, nothing is taken to.
func laterOf(r *dialect.Reading, pod *corev1.Pod) (_ *wave.Later, isKnown bool) {
	ref := metav1.GetControllerOfNoCopy(pod)
	if ref == nil || find(KindOf(ref)).later == nil {
		return nil, false
	}
	owner, err := r.Owner(pod.Namespace, ref)
	if owner == nil {
		return nil, errors.Is(err, dialect.ErrOwnerUnread)
	}
	return owner.Later, true
}

// labelKey returns text that could be a label's key, or else nothing.
func labelKey(text string) string {
	if text == "" || len(validation.IsQualifiedName(text)) > 0 {
		return ""
	}
	return text
}
