package ingest

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/ingest/dialect"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

// The limits on one gang or pod, in any dialect. They are far above real use, and keep one small object from costing
// all tenants much time or memory. docs/limits.md lists them.
const (
	maxSegments  = 10_000 // in all of a gang's minimums
	maxResources = 64
	maxUnkept    = 16
	maxExpected  = 16 << 10

	maxPodTerms     = 64 // of affinity, anti-affinity and spread together
	maxRequirements = 1024
	maxValues       = 20_000 // enough to list every node a few times
	maxTolerations  = 256
	maxHostPorts    = 1024
	maxClaims       = 256 // to volumes and devices together
)

// limitGang makes a gang invalid if it is past a limit.
func limitGang(spec *model.GangSpec) {
	var check checker
	check.atMost("queue", len(spec.Queue), "characters", validation.DNS1123SubdomainMaxLength)
	check.atMost("priorityClassName", len(spec.PriorityClass), "characters", validation.DNS1123SubdomainMaxLength)
	check.atMost("minResources", len(spec.MinResources), "resources", maxResources)
	for _, needs := range spec.Expected {
		if needs != nil {
			check.atMost("a pod that comes later", len(needs.Key), "bytes of selectors and tolerations", maxExpected)
		}
	}
	var subGroups, segments int
	if spec.Root != nil {
		subGroups = groupsBelow(spec.Root)
	}
	switch grouper := spec.Grouper.(type) {
	case segmented:
		for _, leaf := range grouper {
			segments += leaf.count
		}
	case *dialect.Roster:
		subGroups += len(grouper.Roles) + len(grouper.Splits)
		for _, split := range grouper.Splits {
			check.atMost("a subgroup policy", len(split.Keys)+requirementsOf(split), "label keys and requirements", maxPodTerms)
		}
	}
	check.atMost("the gang", subGroups, "subgroups", v1alpha1.MaxSubGroups)
	check.atMost("the gang", segments, "segments in its minimums", maxSegments)
	if spec.Invalid == nil && check.fault != nil {
		spec.Root, spec.Invalid = nil, check.fault
	}
	if len(spec.Unkept) > maxUnkept {
		spec.Unkept = slices.Clone(spec.Unkept[:maxUnkept])
	}
}

func requirementsOf(split dialect.Split) int {
	if split.Selector == nil { // it did not parse
		return 0
	}
	requirements, _ := split.Selector.Requirements()
	return len(requirements)
}

func groupsBelow(group *model.GroupSpec) (count int) {
	for _, child := range group.Children {
		count += 1 + groupsBelow(child)
	}
	return count
}

// checkPod returns the first limit that a pod is past, or nil. It only counts, so it is quick for any pod.
func checkPod(pod *corev1.Pod) reason.Reason {
	var size podSize
	size.addPlacement(&pod.Spec)
	size.addContainers(pod.Spec.InitContainers)
	size.addContainers(pod.Spec.Containers)
	for key, value := range pod.Annotations {
		size.annotationBytes += len(key) + len(value)
	}
	for i := range pod.Spec.Volumes {
		if v := &pod.Spec.Volumes[i]; v.ConfigMap == nil && v.Secret == nil && v.Projected == nil && v.DownwardAPI == nil && v.EmptyDir == nil && v.HostPath == nil {
			size.volumes++
		}
	}
	var check checker
	check.atMost("metadata.annotations", size.annotationBytes, "bytes", apivalidation.TotalAnnotationSizeLimitB)
	check.atMost("spec", size.terms, "terms of pod affinity, anti-affinity and spread", maxPodTerms)
	check.atMost("spec", size.requirements, "requirements in its selectors", maxRequirements)
	check.atMost("spec", size.values, "values in its selectors", maxValues)
	check.atMost("spec.tolerations", len(pod.Spec.Tolerations), "entries", maxTolerations)
	check.atMost("spec", size.hostPorts, "host ports", maxHostPorts)
	check.atMost("spec", size.volumes+len(pod.Spec.ResourceClaims), "claims to volumes and devices", maxClaims)
	check.atMost("resources.requests", len(size.resources), "resources or more", maxResources)
	return check.fault
}

// withoutRules returns a pod that is past a limit without the parts that are dear to read. If it runs all the same,
// because another put it there, it keeps what it holds.
func withoutRules(pod *corev1.Pod) *corev1.Pod {
	plain := *pod
	spec := &plain.Spec
	spec.Affinity, spec.NodeSelector, spec.TopologySpreadConstraints, spec.Tolerations = nil, nil, nil, nil
	if spec.NodeName == "" {
		spec.InitContainers, spec.Containers, spec.Volumes, spec.ResourceClaims = nil, nil, nil, nil
	}
	return &plain
}

type podSize struct {
	terms, requirements, values, hostPorts, volumes, annotationBytes int
	resources                                                        []corev1.ResourceName // up to one past the limit
}

func (s *podSize) addContainers(containers []corev1.Container) {
	for i := range containers {
		for name := range containers[i].Resources.Requests {
			if len(s.resources) <= maxResources && !slices.Contains(s.resources, name) {
				s.resources = append(s.resources, name)
			}
		}
		for _, port := range containers[i].Ports {
			if port.HostPort > 0 {
				s.hostPorts++
			}
		}
	}
}

func (s *podSize) addPlacement(spec *corev1.PodSpec) {
	s.requirements += len(spec.NodeSelector)
	for i := range spec.TopologySpreadConstraints {
		s.terms++
		s.requirements += len(spec.TopologySpreadConstraints[i].MatchLabelKeys)
		s.addSelector(spec.TopologySpreadConstraints[i].LabelSelector)
	}
	if spec.Affinity == nil {
		return
	}
	if a := spec.Affinity.NodeAffinity; a != nil {
		s.addNodeAffinity(a)
	}
	if a := spec.Affinity.PodAffinity; a != nil {
		s.addPodTerms(a.RequiredDuringSchedulingIgnoredDuringExecution, a.PreferredDuringSchedulingIgnoredDuringExecution)
	}
	if a := spec.Affinity.PodAntiAffinity; a != nil {
		s.addPodTerms(a.RequiredDuringSchedulingIgnoredDuringExecution, a.PreferredDuringSchedulingIgnoredDuringExecution)
	}
}

func (s *podSize) addNodeAffinity(a *corev1.NodeAffinity) {
	add := func(term *corev1.NodeSelectorTerm) {
		s.requirements += max(len(term.MatchExpressions)+len(term.MatchFields), 1)
		for _, r := range slices.Concat(term.MatchExpressions, term.MatchFields) {
			s.values += len(r.Values)
		}
	}
	if required := a.RequiredDuringSchedulingIgnoredDuringExecution; required != nil {
		for i := range required.NodeSelectorTerms {
			add(&required.NodeSelectorTerms[i])
		}
	}
	for i := range a.PreferredDuringSchedulingIgnoredDuringExecution {
		add(&a.PreferredDuringSchedulingIgnoredDuringExecution[i].Preference)
	}
}

func (s *podSize) addPodTerms(required []corev1.PodAffinityTerm, preferred []corev1.WeightedPodAffinityTerm) {
	add := func(term *corev1.PodAffinityTerm) {
		s.terms++
		s.values += len(term.Namespaces)
		s.addSelector(term.LabelSelector)
		s.addSelector(term.NamespaceSelector)
	}
	for i := range required {
		add(&required[i])
	}
	for i := range preferred {
		add(&preferred[i].PodAffinityTerm)
	}
}

func (s *podSize) addSelector(selector *metav1.LabelSelector) {
	if selector == nil {
		return
	}
	s.requirements += len(selector.MatchLabels) + len(selector.MatchExpressions)
	for _, r := range selector.MatchExpressions {
		s.values += len(r.Values)
	}
}
