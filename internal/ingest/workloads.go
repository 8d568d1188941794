package ingest

import (
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/rules"
)

func budget(b *policyv1.PodDisruptionBudget) *model.Budget {
	status, policy := &b.Status, b.Spec.UnhealthyPodEvictionPolicy
	budget := &model.Budget{
		Key: model.Key{Namespace: b.Namespace, Name: b.Name}, Selector: selector(b.Spec.Selector),
		SparesUnready: (policy != nil && *policy == policyv1.AlwaysAllow) || (status.CurrentHealthy >= status.DesiredHealthy && status.DesiredHealthy > 0),
		Counted:       slices.Collect(maps.Keys(status.DisruptedPods)),
	}
	if status.ObservedGeneration >= b.Generation { // until then, the API server allows nothing
		budget.Allowed = int(status.DisruptionsAllowed)
	}
	return budget
}

func daemonSet(d *appsv1.DaemonSet) *model.DaemonSet {
	template := &corev1.Pod{Spec: *d.Spec.Template.Spec.DeepCopy()}
	for _, containers := range [][]corev1.Container{template.Spec.InitContainers, template.Spec.Containers} {
		for i := range containers { // in a template, requests are not yet taken from limits
			requests := corev1.ResourceList{}
			maps.Copy(requests, containers[i].Resources.Limits)
			maps.Copy(requests, containers[i].Resources.Requests)
			containers[i].Resources.Requests = requests
		}
	}
	if checkPod(template) != nil { // so are its pods
		template = withoutRules(template)
	}
	needs, _ := rules.Needs(template) // whether its pods can be placed is for them to say
	return &model.DaemonSet{
		Key: model.Key{Namespace: d.Namespace, Name: d.Name}, UID: d.UID, Selector: selector(d.Spec.Selector),
		Nodes: needs.Filter, PriorityClass: template.Spec.PriorityClassName, Amounts: needs.Amounts,
	}
}

// selector matches nothing if it does not parse, as in the API server.
func selector(s *metav1.LabelSelector) labels.Selector {
	parsed, err := metav1.LabelSelectorAsSelector(s)
	if err != nil {
		return labels.Nothing()
	}
	return parsed
}
