package dialect

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/rules"
)

// Placement is the part of a pod's spec that picks nodes.
type Placement struct {
	NodeSelector map[string]string   `json:"nodeSelector,omitzero"`
	Tolerations  []corev1.Toleration `json:"tolerations,omitzero"`
	Affinity     *corev1.Affinity    `json:"affinity,omitzero"`
}

// Expect returns what a pod that does not exist yet will ask of a node, if its containers request so much each.
// It will tolerate the taints that are named after its devices, since clusters that have those add that at admission.
func (p Placement) Expect(containers ...corev1.ResourceList) *model.Needs {
	spec := corev1.PodSpec{NodeSelector: p.NodeSelector, Tolerations: slices.Clone(p.Tolerations)}
	if p.Affinity != nil {
		spec.Affinity = &corev1.Affinity{NodeAffinity: p.Affinity.NodeAffinity}
	}
	for _, requests := range containers {
		spec.Containers = append(spec.Containers, corev1.Container{Resources: corev1.ResourceRequirements{Requests: requests}})
		for _, each := range rules.Amounts(requests) {
			if strings.Contains(string(each.Resource), "/") {
				spec.Tolerations = append(spec.Tolerations, corev1.Toleration{Key: string(each.Resource), Operator: corev1.TolerationOpExists})
			}
		}
	}
	needs, _ := rules.Needs(&corev1.Pod{Spec: spec}) // what is too large fits no node
	return needs
}
