package ingest

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

func gracePeriod(pod *corev1.Pod) time.Duration {
	const longest = 250 * 365 * 24 * 60 * 60 // a Duration holds little more
	seconds := ptr.Deref(cmp.Or(pod.DeletionGracePeriodSeconds, pod.Spec.TerminationGracePeriodSeconds), corev1.DefaultTerminationGracePeriodSeconds)
	return time.Duration(min(seconds, longest)) * time.Second
}

// isPreempted reports whether a pod has the mark that kube-scheduler, or Volcano, puts on a victim.
func isPreempted(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return (c.Type == corev1.DisruptionTarget && c.Status == corev1.ConditionTrue && c.Reason == corev1.PodReasonPreemptionByScheduler) ||
			(c.Type == corev1.PodReady && c.Reason == "Evict")
	})
}

// isDisrupted reports whether anyone has marked a pod as evicted: a scheduler, a drain or its kubelet.
func isDisrupted(pod *corev1.Pod) bool {
	return isPreempted(pod) || slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.DisruptionTarget && c.Status == corev1.ConditionTrue
	})
}

// HasEnded reports whether a pod in some phase will never run again.
func HasEnded(phase corev1.PodPhase) bool {
	return phase == corev1.PodSucceeded || phase == corev1.PodFailed
}
