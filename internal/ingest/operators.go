package ingest

import (
	"strconv"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/ingest/dialect"
	"berth.dev/berth/internal/ingest/wave"
)

// This file holds what operators' own labels say of a pod, in any dialect.

const (
	sparkRole    = "spark-role"
	kubeflowRole = "training.kubeflow.org/job-role"
)

// isHub tells the pod that the rest of its job reports to.
func isHub(pod *corev1.Pod) bool {
	role := pod.Labels[kubeflowRole]
	return role == "master" || role == "launcher" || pod.Labels[sparkRole] == "driver" || pod.Labels["ray.io/node-type"] == "head"
}

// waveOf tells the pods whose operators wait for them to be bound, or ready, before they make the rest.
func waveOf(r *dialect.Reading, pod *corev1.Pod) wave.Wave {
	const jobSetTopology = "alpha.jobset.sigs.k8s.io/exclusive-topology"
	switch labels, annotations := pod.Labels, pod.Annotations; {
	case labels[v1alpha1.FirstWaveLabel] != "":
		return wave.Wave{First: r.MinimumIn("label "+v1alpha1.FirstWaveLabel, labels[v1alpha1.FirstWaveLabel])}
	case labels[dialect.LWSPrefix+"worker-index"] == "0":
		size, _ := strconv.Atoi(annotations[dialect.LWSPrefix+"size"]) // without it, the minimum is all there is to go by
		leader := wave.Wave{Total: min(max(size, 1), dialect.MaxMinimum), Within: labelKey(annotations[dialect.LWSPrefix+"exclusive-topology"])}
		if leader.Within != "" {
			leader.First = 1
		}
		return leader
	case annotations[jobSetTopology] != "" && annotations[batchv1.JobCompletionIndexAnnotation] == "0":
		return wave.Wave{First: 1, Within: labelKey(annotations[jobSetTopology])}
	case labels[sparkRole] == "driver":
		return wave.Wave{First: 1}
	case labels["training.kubeflow.org/operator-name"] == "mpi-operator" && labels[kubeflowRole] == "worker":
		return wave.Wave{Late: 1}
	default:
		return wave.Wave{}
	}
}

// labelKey returns text that could be a label's key, or else nothing.
func labelKey(text string) string {
	if text == "" || len(validation.IsQualifiedName(text)) > 0 {
		return ""
	}
	return text
}
