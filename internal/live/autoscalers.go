package live

import (
	"maps"

	corev1 "k8s.io/api/core/v1"
)

// scaleDownMarks keep cluster-autoscaler and Karpenter from taking away a pod's node. Nothing may change the map.
var scaleDownMarks = map[string]string{"cluster-autoscaler.kubernetes.io/safe-to-evict": "false", "karpenter.sh/do-not-disrupt": "true"}

// marksLacking returns those for which a pod has no value of its own.
func marksLacking(pod *corev1.Pod) map[string]string {
	marks := scaleDownMarks
	for key := range scaleDownMarks {
		if _, has := pod.Annotations[key]; has {
			marks = maps.Clone(marks)
			delete(marks, key)
		}
	}
	return marks
}
