package ingest

import (
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/model"
)

const (
	// longestJoin tells a node's first readiness from a recovery, since its status keeps only the last.
	longestJoin = 30 * time.Minute
	// usualToleration is for how many seconds the API server has every pod tolerate a failed node.
	usualToleration = 300
)

// repairTime returns when a node became ready again after a failure, or zero.
func repairTime(node *corev1.Node) time.Time {
	for _, c := range node.Status.Conditions {
		// A node in a manifest may count as created after that.
		age := c.LastTransitionTime.Sub(node.CreationTimestamp.Time)
		if c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue && (age > longestJoin || age < -time.Minute) {
			return c.LastTransitionTime.Time
		}
	}
	return time.Time{}
}

// readFailures reads what bears on a pod when its node, or the kubelet there, fails it.
func readFailures(pod *corev1.Pod, spec *model.PodSpec) {
	if spec.Outcome == model.Failed && pod.Spec.NodeName != "" && isKubeletRefusal(pod.Status.Reason) {
		spec.WasRefused, spec.Ended = true, endTime(pod)
	}
	isMember := !spec.GangKey.Lone && (spec.Implied == nil || !spec.Implied.Loose)
	spec.IsLostWithNode = isMember && !slices.ContainsFunc(pod.Spec.Tolerations, outlastsFailure)
	// Other controllers use a pod's name again, so they wait until it is gone.
	owner := metav1.GetControllerOfNoCopy(pod)
	spec.IsReplacedAtOnce = owner != nil && (owner.Kind == "Job" || owner.Kind == "ReplicaSet" || (pod.GenerateName != "" && owner.Kind != "StatefulSet"))
}

func (c *checker) spares(field, text string) int {
	spares, err := strconv.Atoi(text)
	isValid := err == nil && spares >= 0 && spares <= v1alpha1.MaxSpares
	if c.that(isValid, field, "%.64q is not a whole number from 0 to %d", text, v1alpha1.MaxSpares); !isValid {
		return 0
	}
	return spares
}

// isKubeletRefusal reports whether a failed pod's reason is one that a kubelet gives when it does not admit it.
func isKubeletRefusal(why string) bool {
	return strings.HasPrefix(why, "OutOf") || slices.Contains([]string{
		"TopologyAffinityError", "SMTAlignmentError", "UnexpectedAdmissionError", "NodeAffinity", "NodePorts", "AppArmor", "SysctlForbidden",
	}, why)
}

// outlastsFailure reports whether a toleration asks to stay on a failed node for longer than usual, or would put the
// replacement there.
func outlastsFailure(t corev1.Toleration) bool {
	return (t.Key == corev1.TaintNodeUnreachable || t.Key == corev1.TaintNodeNotReady || (t.Key == "" && t.Operator == corev1.TolerationOpExists)) &&
		t.Effect != corev1.TaintEffectPreferNoSchedule && (t.TolerationSeconds == nil || *t.TolerationSeconds > usualToleration)
}
