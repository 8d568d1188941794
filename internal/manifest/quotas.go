package manifest

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	resourcehelper "k8s.io/component-helpers/resource"

	"berth.dev/berth/internal/ingest"
	"berth.dev/berth/internal/text"
)

// quotas stands in for the API server's check of new pods against ResourceQuotas. It holds them by namespace.
type quotas map[string][]*quota

type quota struct {
	*corev1.ResourceQuota

	used corev1.ResourceList
}

// findQuotas charges each quota with the pods that were given, or with its status if that says more.
func findQuotas(entries []entry) quotas {
	all := quotas{}
	for _, e := range entries {
		if q, is := e.object.(*corev1.ResourceQuota); is {
			all[q.Namespace] = append(all[q.Namespace], &quota{q, corev1.ResourceList{}})
		}
	}
	for _, e := range entries {
		if pod, is := e.object.(*corev1.Pod); is && len(all[pod.Namespace]) > 0 && !ingest.HasEnded(pod.Status.Phase) {
			pod = pod.DeepCopy()
			defaultPod(pod)
			all.charge(pod, usageOf(pod))
		}
	}
	for _, q := range slices.Concat(slices.Collect(maps.Values(all))...) {
		for name, used := range q.Status.Used {
			if used.Cmp(q.used[name]) > 0 {
				q.used[name] = used
			}
		}
	}
	return all
}

// admit charges a pod, or else says which quota it would pass.
func (all quotas) admit(pod *corev1.Pod) (refusal string) {
	if len(all[pod.Namespace]) == 0 {
		return ""
	}
	usage := usageOf(pod)
	for _, q := range all[pod.Namespace] {
		for _, name := range slices.Sorted(maps.Keys(q.Spec.Hard)) {
			if more, hard := usage[name], q.Spec.Hard[name]; !more.IsZero() && hard.Cmp(sum(q.used[name], more)) < 0 && q.covers(pod) {
				return fmt.Sprintf("ResourceQuota %s allows %s of %s", text.Quote(q.Name), &hard, text.Quote(string(name)))
			}
		}
	}
	all.charge(pod, usage)
	return ""
}

func (all quotas) charge(pod *corev1.Pod, usage corev1.ResourceList) {
	for _, q := range all[pod.Namespace] {
		if q.covers(pod) {
			for name, more := range usage {
				q.used[name] = sum(q.used[name], more)
			}
		}
	}
}

func sum(a, b resource.Quantity) resource.Quantity {
	total := a.DeepCopy()
	total.Add(b)
	return total
}

// usageOf returns what a pod counts for, by the keys that a quota may have.
func usageOf(pod *corev1.Pod) corev1.ResourceList {
	one := *resource.NewQuantity(1, resource.DecimalSI)
	usage := corev1.ResourceList{corev1.ResourcePods: one, "count/pods": one}
	for name, amount := range resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{}) {
		if usage[corev1.DefaultResourceRequestsPrefix+name] = amount; !isExtended(name) {
			usage[name] = amount
		}
	}
	for name, amount := range resourcehelper.PodLimits(pod, resourcehelper.PodResourcesOptions{}) {
		if !isExtended(name) {
			usage["limits."+name] = amount
		}
	}
	return usage
}

func isExtended(name corev1.ResourceName) bool { return strings.Contains(string(name), "/") }

// covers reports whether a pod is in all of the quota's scopes.
func (q *quota) covers(pod *corev1.Pod) bool {
	return !slices.ContainsFunc(ingest.ScopesOf(&q.Spec), func(scope corev1.ScopedResourceSelectorRequirement) bool { return !isInScope(pod, scope) })
}

func isInScope(pod *corev1.Pod, scope corev1.ScopedResourceSelectorRequirement) bool {
	switch scope.ScopeName {
	case corev1.ResourceQuotaScopeTerminating, corev1.ResourceQuotaScopeNotTerminating:
		return (pod.Spec.ActiveDeadlineSeconds != nil) == (scope.ScopeName == corev1.ResourceQuotaScopeTerminating)
	case corev1.ResourceQuotaScopeBestEffort, corev1.ResourceQuotaScopeNotBestEffort:
		requests := resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{})
		return (requests.Cpu().IsZero() && requests.Memory().IsZero()) == (scope.ScopeName == corev1.ResourceQuotaScopeBestEffort)
	case corev1.ResourceQuotaScopeCrossNamespacePodAffinity:
		return slices.ContainsFunc(affinityTerms(pod.Spec.Affinity), func(t corev1.PodAffinityTerm) bool { return len(t.Namespaces) > 0 || t.NamespaceSelector != nil })
	case corev1.ResourceQuotaScopePriorityClass:
		classes := ingest.ClassesOf(scope)
		return slices.Contains(classes.Names, pod.Spec.PriorityClassName) != classes.IsAllBut
	default: // it is for another kind
		return false
	}
}
