package differential

import (
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

func resources(s *scene) {
	maps.Copy(s.target.Status.Allocatable, *parse[corev1.ResourceList](`{cpu: %s, memory: %s, pods: %d, ephemeral-storage: 3Gi, example.com/fpga: %d}`,
		pick(s, "2", "4", "4500m", "8"), pick(s, "4Gi", "4G", "8Gi"), pick(s, 2, 20, 20, 20), pick(s, 0, 2, 4)))
	for range s.between(0, 2) {
		s.askForRoom(s.addMortal(s.target))
	}
	if s.chance(25) { // a resize is under way
		pod, step := s.addResident(s.target)
		pod.Spec.Containers[0].Resources.Limits[corev1.ResourceCPU] = resource.MustParse(pick(s, "500m", "3"))
		status := parse[corev1.PodStatus](`{conditions: [{type: PodResizePending, status: "True", reason: %s}],
			containerStatuses: [{name: main, allocatedResources: {cpu: %s}, resources: {requests: {cpu: %s}}}]}`,
			pick(s, "Deferred", "Infeasible"), pick(s, "500m", "3"), pick(s, "500m", "2"))
		step.status = func() {
			pod.Status.Conditions, pod.Status.ContainerStatuses = status.Conditions, status.ContainerStatuses
		}
	}
	if s.askForRoom(s.probe); s.chance(20) {
		s.add(parse[nodev1.RuntimeClass](`{metadata: {name: %s}, handler: sandbox, overhead: {podFixed: {cpu: 1}}}`, s.name))
		s.probe.Spec.RuntimeClassName = new(s.name)
	}
}

func (s *scene) askForRoom(pod *corev1.Pod) {
	amounts := func() corev1.ResourceList {
		return *parse[corev1.ResourceList](`{cpu: %s, memory: %s, %s}`, pick(s, "0", "500m", "1", "1001m", "2"), pick(s, "0", "1Gi", "1G", "2Gi"),
			pick(s, "", "", "", "", "example.com/fpga: 1", "ephemeral-storage: 2Gi"))
	}
	maps.Copy(pod.Spec.Containers[0].Resources.Limits, amounts())
	for i := range pick(s, 0, 0, 1, 2) {
		s.addInitContainer(pod, fmt.Sprint("init", i)).Resources.Limits = amounts()
	}
	if len(pod.Spec.InitContainers) == 0 && s.chance(25) {
		pod.Spec.Resources = parse[corev1.ResourceRequirements](`{requests: {cpu: %d, memory: %dGi}}`, s.between(2, 4), s.between(2, 4))
	}
}

// addInitContainer adds one that may be a sidecar.
func (s *scene) addInitContainer(pod *corev1.Pod, name string) *corev1.Container {
	pod.Spec.InitContainers = append(pod.Spec.InitContainers, *parse[corev1.Container](`{name: %s, image: pause, %s}`, name, pick(s, "", "restartPolicy: Always")))
	return &pod.Spec.InitContainers[len(pod.Spec.InitContainers)-1]
}

func affinityOf(pod *corev1.Pod) *corev1.Affinity {
	if pod.Spec.Affinity == nil {
		pod.Spec.Affinity = &corev1.Affinity{}
	}
	return pod.Spec.Affinity
}

func nodeAffinity(s *scene) {
	maps.Copy(s.target.Labels, *parse[map[string]string](`{%s, size: %q}`, pick(s, "disk: ssd", "disk: ssd", "disk: hdd", "other: x"), pick(s, "2", "4", "large")))
	if s.chance(25) {
		s.probe.Spec.NodeSelector["disk"] = "ssd"
	}
	expression := func() string {
		return pick(s, `{key: disk, operator: In, values: [ssd, nvme]}`, `{key: disk, operator: NotIn, values: [hdd]}`, `{key: disk, operator: Exists}`,
			`{key: other, operator: DoesNotExist}`, `{key: size, operator: Gt, values: ["2"]}`, `{key: size, operator: Lt, values: ["4"]}`)
	}
	field := func() string {
		return fmt.Sprintf(`{key: metadata.name, operator: %s, values: [%s]}`, pick(s, "In", "In", "NotIn"), s.mostlyHere().Name)
	}
	affinityOf(s.probe).NodeAffinity = parse[corev1.NodeAffinity](`{requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: %s},
		preferredDuringSchedulingIgnoredDuringExecution: [{weight: 100, preference: {matchExpressions: [%s]}}]}`,
		s.some(1, 2, func() string {
			return fmt.Sprintf(`{matchExpressions: %s, matchFields: %s}`, s.some(0, 2, expression), s.some(0, 1, field))
		}), expression())
}

func taints(s *scene) {
	effect := func() string { return pick(s, "NoSchedule", "NoExecute", "PreferNoSchedule") }
	for _, key := range []string{"gpu", "spot"} {
		if s.chance(55) {
			s.target.Spec.Taints = append(s.target.Spec.Taints, *parse[corev1.Taint](`{key: %s, value: %s, effect: %s}`, key, pick(s, "a", "b"), effect()))
		}
	}
	s.target.Spec.Unschedulable = s.chance(30)
	s.probe.Spec.Tolerations = *parse[[]corev1.Toleration]("%s", s.some(0, 3, func() string {
		key := pick(s, "gpu", "spot", corev1.TaintNodeUnschedulable)
		return fmt.Sprintf(`{%s, effect: %q}`, pick(s, "operator: Exists", "operator: Exists, key: "+key, "value: a, key: "+key), pick(s, "", effect()))
	}))
}

func ports(s *scene) {
	listen := func(pod *corev1.Pod) {
		container := &pod.Spec.Containers[0]
		if s.chance(25) {
			container = s.addInitContainer(pod, "listener")
		}
		container.Ports = *parse[[]corev1.ContainerPort](`[{containerPort: 80, hostPort: %d, protocol: %q, hostIP: %q}]`,
			pick(s, 80, 80, 80, 80, 81, 0), pick(s, "", "", "TCP", "TCP", "UDP"), pick(s, "", "0.0.0.0", "10.0.0.1", "10.0.0.2"))
	}
	for range s.between(2, 3) {
		listen(s.addMortal(s.mostlyHere()))
	}
	listen(s.probe)
}

func features(s *scene) {
	s.target.Status.DeclaredFeatures = pick(s, nil, []string{"ExtendWebSocketsToKubelet"}, []string{"RestartAllContainersOnContainerExits"})
	container := &s.probe.Spec.Containers[0]
	container.RestartPolicy = new(corev1.ContainerRestartPolicyNever)
	container.RestartPolicyRules = *parse[[]corev1.ContainerRestartRule](`[{action: %s, exitCodes: {operator: In, values: [42]}}]`,
		pick(s, "Restart", "RestartAllContainers", "RestartAllContainers", "RestartAllContainers"))
}
