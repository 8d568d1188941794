package dashboard

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"berth.dev/berth/internal/inspect"
	"berth.dev/berth/internal/model"
)

// nodeHealth is what a node says of itself that the scheduler has no use for.
type nodeHealth struct {
	name string
	// failed counts the GPUs that it has, and that its device plugin does not offer.
	failed float64
	ready  corev1.ConditionStatus
}

// healthOf returns nil for a node that is well.
func healthOf(n *corev1.Node) *nodeHealth {
	h := nodeHealth{name: n.Name, ready: corev1.ConditionTrue}
	for name, has := range n.Status.Capacity {
		if offers := n.Status.Allocatable[name]; isGPU(name) {
			h.failed += max(inspect.GPUsIn(name, has)-inspect.GPUsIn(name, offers), 0)
		}
	}
	for _, condition := range n.Status.Conditions {
		if condition.Type == corev1.NodeReady {
			h.ready = condition.Status
		}
	}
	if h.failed == 0 && h.ready == corev1.ConditionTrue {
		return nil
	}
	return &h
}

// toleratedBy leaves out a toleration of everything, which is a node agent's and opens no node to work.
func toleratedBy(pod *corev1.Pod) (keys []string) {
	for _, t := range pod.Spec.Tolerations {
		if t.Key != "" && !isNodeCondition(t.Key) {
			keys = append(keys, t.Key)
		}
	}
	return keys
}

func isNodeCondition(taint string) bool { return strings.HasPrefix(taint, "node.kubernetes.io/") }

// closure says why a node is out of service, or is empty. A taint closes it unless it only keeps the node for work
// with GPUs, or for some that exists.
func (r *reading) closure(n *model.Node) string {
	hasTaint := func(key string) bool {
		return slices.ContainsFunc(n.Spec.Taints, func(t corev1.Taint) bool { return t.Key == key })
	}
	closes := func(t corev1.Taint) bool {
		return t.Effect != corev1.TaintEffectPreferNoSchedule && !r.tolerated.Has(t.Key) && !isGPU(corev1.ResourceName(t.Key))
	}
	switch ready := r.health[n.Name].ready; {
	case ready == corev1.ConditionUnknown || hasTaint(corev1.TaintNodeUnreachable):
		return "unreachable"
	case ready == corev1.ConditionFalse || hasTaint(corev1.TaintNodeNotReady):
		return "not ready"
	case slices.ContainsFunc(r.windowsOf[n.Name], isMaintenance):
		return "under maintenance"
	case n.Spec.Cordoned:
		return "cordoned"
	case slices.ContainsFunc(n.Spec.Taints, closes):
		return "tainted"
	default:
		return ""
	}
}
