package manifest

import (
	"cmp"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	resourcehelper "k8s.io/component-helpers/resource"
)

const kubeletMaxPods = 110

// setDefaults fills in what the API server would, as far as it matters to a scheduler.
func setDefaults(o object, classes priorityClasses) *flaw {
	switch o := o.(type) {
	case *corev1.Pod:
		defaultPod(o)
		return classes.resolve(&o.Spec, "/spec")
	case *corev1.Node:
		DefaultNode(o)
	case *corev1.Namespace:
		defaultNamespace(o)
	case *appsv1.DaemonSet:
		defaultSchedulerName(&o.Spec.Template.Spec)
	}
	return nil
}

// wasStored reports whether an API server has held the object: it is from a dump, not written by hand.
func wasStored(o metav1.Object) bool { return o.GetUID() != "" }

func defaultNamespace(namespace *corev1.Namespace) {
	metav1.SetMetaDataLabel(&namespace.ObjectMeta, corev1.LabelMetadataName, namespace.Name)
}

// DefaultNode fills in what the API server and a kubelet would.
func DefaultNode(node *corev1.Node) {
	status := &node.Status
	if status.Allocatable == nil {
		status.Allocatable = status.Capacity.DeepCopy()
	}
	if wasStored(node) {
		return
	}
	// These come from the kubelet, which a node on paper lacks.
	pods, found := status.Capacity[corev1.ResourcePods]
	if !found {
		pods = *resource.NewQuantity(kubeletMaxPods, resource.DecimalSI)
	}
	fill(&status.Allocatable, corev1.ResourceList{corev1.ResourcePods: pods}, anyResource)
	if !metav1.HasLabel(node.ObjectMeta, corev1.LabelHostname) {
		metav1.SetMetaDataLabel(&node.ObjectMeta, corev1.LabelHostname, node.Name)
	}
}

func defaultSchedulerName(spec *corev1.PodSpec) {
	spec.SchedulerName = cmp.Or(spec.SchedulerName, corev1.DefaultSchedulerName)
}

func defaultPod(pod *corev1.Pod) {
	defaultSchedulerName(&pod.Spec)
	if pod.Spec.NodeName != "" { // a pending pod would pass every PodDisruptionBudget
		pod.Status.Phase = cmp.Or(pod.Status.Phase, corev1.PodRunning)
	}
	pod.Status.Phase = cmp.Or(pod.Status.Phase, corev1.PodPending)
	for _, containers := range [][]corev1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
		for i := range containers {
			defaultContainer(&containers[i], pod.Spec.HostNetwork)
		}
	}
	defaultPodLevelRequests(pod)
	if !wasStored(pod) {
		mergeLabelKeys(pod)
	}
}

func defaultContainer(container *corev1.Container, hostNetwork bool) {
	fill(&container.Resources.Requests, container.Resources.Limits, anyResource)
	for i := range container.Ports {
		port := &container.Ports[i]
		port.Protocol = cmp.Or(port.Protocol, corev1.ProtocolTCP)
		if hostNetwork {
			port.HostPort = cmp.Or(port.HostPort, port.ContainerPort)
		}
	}
}

// defaultPodLevelRequests takes CPU and memory from the containers' requests before the pod's limits,
// and huge pages, which cannot be overcommitted, from the pod's limits before the containers'.
func defaultPodLevelRequests(pod *corev1.Pod) {
	own := pod.Spec.Resources
	if own == nil || len(own.Requests)+len(own.Limits) == 0 {
		return
	}
	var options resourcehelper.PodResourcesOptions
	fill(&own.Requests, resourcehelper.AggregateContainerRequests(pod, options), func(name corev1.ResourceName) bool {
		return resourcehelper.IsSupportedPodLevelResource(name) && !isHugePages(name)
	})
	fill(&own.Requests, own.Limits, resourcehelper.IsSupportedPodLevelResource)
	fill(&own.Requests, resourcehelper.AggregateContainerLimits(pod, options), isHugePages)
}

// fill copies the wanted amounts that a list lacks.
func fill(list *corev1.ResourceList, from corev1.ResourceList, wanted func(corev1.ResourceName) bool) {
	for name, amount := range from {
		if _, found := (*list)[name]; found || !wanted(name) {
			continue
		}
		if *list == nil {
			*list = corev1.ResourceList{}
		}
		(*list)[name] = amount.DeepCopy()
	}
}

func anyResource(corev1.ResourceName) bool { return true }

func isHugePages(name corev1.ResourceName) bool {
	return strings.HasPrefix(string(name), corev1.ResourceHugePagesPrefix)
}

// mergeLabelKeys adds the pod's own values for matchLabelKeys and mismatchLabelKeys to their selectors.
func mergeLabelKeys(pod *corev1.Pod) {
	require := func(selector *metav1.LabelSelector, operator metav1.LabelSelectorOperator, keys []string) {
		for _, key := range keys {
			if value, found := pod.Labels[key]; found && selector != nil {
				selector.MatchExpressions = append(selector.MatchExpressions,
					metav1.LabelSelectorRequirement{Key: key, Operator: operator, Values: []string{value}})
			}
		}
	}
	for _, term := range affinityTerms(pod.Spec.Affinity) {
		require(term.LabelSelector, metav1.LabelSelectorOpIn, term.MatchLabelKeys)
		require(term.LabelSelector, metav1.LabelSelectorOpNotIn, term.MismatchLabelKeys)
	}
	for _, constraint := range pod.Spec.TopologySpreadConstraints {
		require(constraint.LabelSelector, metav1.LabelSelectorOpIn, constraint.MatchLabelKeys)
	}
}

func affinityTerms(affinity *corev1.Affinity) []corev1.PodAffinityTerm {
	if affinity == nil {
		return nil
	}
	var terms []corev1.PodAffinityTerm
	for _, rules := range []*corev1.PodAffinity{affinity.PodAffinity, (*corev1.PodAffinity)(affinity.PodAntiAffinity)} {
		if rules == nil {
			continue
		}
		terms = append(terms, rules.RequiredDuringSchedulingIgnoredDuringExecution...)
		for _, weighted := range rules.PreferredDuringSchedulingIgnoredDuringExecution {
			terms = append(terms, weighted.PodAffinityTerm)
		}
	}
	return terms
}
