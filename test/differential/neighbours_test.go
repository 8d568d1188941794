package differential

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// zoneKey is the scene's own, since a spread constraint may count the domains of the whole cluster.
func (s *scene) zoneKey() string { return s.name + "-zone" }

// populate adds nodes in zones, and labelled pods in two namespaces.
func (s *scene) populate(least, most int) (residents []*corev1.Pod) {
	for range s.between(1, 3) {
		s.addNode()
	}
	for _, node := range s.nodes {
		if s.chance(92) {
			node.Labels[s.zoneKey()] = pick(s, "a", "a", "b", "c")
		}
	}
	other := s.name + "-other"
	s.add(parse[corev1.Namespace](`{metadata: {name: %s, labels: {scene: %s, team: blue}}}`, other, s.name))
	for range s.between(least, most) {
		pod := s.addMortal(pick(s, s.target, pick(s, s.nodes...)))
		pod.Namespace = pick(s, s.name, s.name, s.name, other)
		residents = append(residents, pod)
	}
	for _, pod := range append(slices.Clone(residents), s.probe) {
		pod.Labels["app"], pod.Labels["revision"] = pick(s, "web", "web", "web", "db"), pick(s, "r1", "r1", "r2")
	}
	return residents
}

func (s *scene) podSelector() string {
	if s.chance(5) {
		return "labelSelector: null"
	}
	return pick(s, `labelSelector: {matchLabels: {app: web}}`, `labelSelector: {matchLabels: {app: web}}, matchLabelKeys: [revision]`,
		`labelSelector: {matchExpressions: [{key: app, operator: In, values: [web, db]}]}`, `labelSelector: {matchLabels: {app: db}}`,
		`labelSelector: {matchExpressions: [{key: app, operator: NotIn, values: [db]}]}`, `labelSelector: {}`)
}

func (s *scene) affinityTerms(least, most int) []corev1.PodAffinityTerm {
	return *parse[[]corev1.PodAffinityTerm]("%s", s.some(least, most, func() string {
		if s.chance(12) { // every namespace, and so only the scene's own nodes
			return fmt.Sprintf(`{topologyKey: %s, %s, namespaceSelector: {}}`, s.zoneKey(), s.podSelector())
		}
		bySelector := fmt.Sprintf(`namespaceSelector: {matchLabels: {scene: %s, team: %s}}`, s.name, pick(s, "red", "blue"))
		byName := fmt.Sprintf(`namespaces: [%s]`, pick(s, s.name, s.name+"-other"))
		return fmt.Sprintf(`{topologyKey: %s, %s, %s}`, pick(s, s.zoneKey(), corev1.LabelHostname), s.podSelector(),
			pick(s, "", "", "", bySelector, byName, bySelector+", "+byName))
	}))
}

func podAffinity(s *scene) {
	s.populate(0, 3)
	affinityOf(s.probe).PodAffinity = &corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: s.affinityTerms(1, 2)}
}

func antiAffinity(s *scene) {
	for _, pod := range append(s.populate(1, 3), s.probe) {
		affinityOf(pod).PodAntiAffinity = &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: s.affinityTerms(0, 2)}
	}
}

func spread(s *scene) {
	s.populate(2, 6)
	for _, node := range s.nodes[1:] {
		if s.chance(25) {
			node.Spec.Taints = []corev1.Taint{{Key: "spot", Effect: pick(s, corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule)}}
		}
		if s.chance(25) {
			delete(node.Labels, "scene")
		}
		node.Spec.Unschedulable = s.chance(10)
	}
	policy := func() string { return pick(s, "null", "Honor", "Ignore") }
	for _, key := range pick(s, []string{s.zoneKey()}, []string{corev1.LabelHostname}, []string{s.zoneKey(), corev1.LabelHostname}) {
		s.probe.Spec.TopologySpreadConstraints = append(s.probe.Spec.TopologySpreadConstraints, *parse[corev1.TopologySpreadConstraint](
			`{topologyKey: %s, maxSkew: %d, %s, nodeAffinityPolicy: %s, nodeTaintsPolicy: %s, whenUnsatisfiable: %s}`,
			key, pick(s, 1, 1, 1, 2), s.podSelector(), policy(), policy(),
			pick(s, "DoNotSchedule", "DoNotSchedule", "DoNotSchedule", "DoNotSchedule, minDomains: 2", "DoNotSchedule, minDomains: 3", "ScheduleAnyway")))
	}
}
