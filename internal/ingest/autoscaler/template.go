package autoscaler

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/rules"
)

// TemplateOf returns as much of a pod as bears on which node it needs.
func TemplateOf(pod *corev1.Pod) corev1.PodTemplateSpec {
	sized := func(containers []corev1.Container) (kept []corev1.Container) {
		for _, c := range containers {
			kept = append(kept, corev1.Container{Name: c.Name, Image: c.Image, Resources: c.Resources, Ports: c.Ports, RestartPolicy: c.RestartPolicy})
		}
		return kept
	}
	from := &pod.Spec
	return corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: pod.Labels}, Spec: corev1.PodSpec{
		InitContainers: sized(from.InitContainers), Containers: sized(from.Containers), Resources: from.Resources, Overhead: from.Overhead,
		NodeSelector: from.NodeSelector, Affinity: from.Affinity, Tolerations: from.Tolerations, TopologySpreadConstraints: from.TopologySpreadConstraints,
		HostNetwork: from.HostNetwork, Priority: from.Priority, PriorityClassName: from.PriorityClassName,
		Volumes: slices.DeleteFunc(slices.Clone(from.Volumes), func(v corev1.Volume) bool { return v.PersistentVolumeClaim == nil }),
	}}
}

// TemplateFor returns that of a pod which does not exist yet, and will come after another.
func TemplateFor(needs *model.Needs, first *corev1.Pod) corev1.PodTemplateSpec {
	spec, resources := rules.Placement(needs.Filter), corev1.ResourceRequirements{Requests: needs.Amounts.List(), Limits: corev1.ResourceList{}}
	delete(resources.Requests, corev1.ResourcePods)
	for _, amount := range needs.Amounts {
		if name := string(amount.Resource); strings.Contains(name, "/") || strings.HasPrefix(name, corev1.ResourceHugePagesPrefix) {
			resources.Limits[amount.Resource] = amount.Quantity()
			spec.Tolerations = append(slices.Clip(spec.Tolerations), corev1.Toleration{Key: name, Operator: corev1.TolerationOpExists})
		}
	}
	spec.Containers = []corev1.Container{{Name: "main", Image: first.Spec.Containers[0].Image, Resources: resources}}
	spec.Priority, spec.PriorityClassName = first.Spec.Priority, first.Spec.PriorityClassName
	return corev1.PodTemplateSpec{Spec: spec}
}
