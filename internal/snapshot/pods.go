package snapshot

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/rules"
)

func pod(p *corev1.Pod) *corev1.Pod {
	s := &p.Status
	return &corev1.Pod{Spec: podSpec(p), Status: corev1.PodStatus{
		Phase: s.Phase, Reason: s.Reason, NominatedNodeName: s.NominatedNodeName, StartTime: s.StartTime, Conditions: podConditions(p),
		Resources: s.Resources, AllocatedResources: s.AllocatedResources,
		InitContainerStatuses: mapped(s.InitContainerStatuses, containerStatus), ContainerStatuses: mapped(s.ContainerStatuses, containerStatus),
		ResourceClaimStatuses: s.ResourceClaimStatuses, ExtendedResourceClaimStatus: s.ExtendedResourceClaimStatus,
	}}
}

func podSpec(p *corev1.Pod) corev1.PodSpec {
	s := &p.Spec
	spec := corev1.PodSpec{
		SchedulerName: s.SchedulerName, NodeName: s.NodeName, SchedulingGates: s.SchedulingGates, SchedulingGroup: s.SchedulingGroup,
		PriorityClassName: s.PriorityClassName, Priority: s.Priority, PreemptionPolicy: s.PreemptionPolicy,
		NodeSelector: s.NodeSelector, Affinity: s.Affinity, Tolerations: s.Tolerations, TopologySpreadConstraints: s.TopologySpreadConstraints,
		Resources: s.Resources, Overhead: s.Overhead, ResourceClaims: s.ResourceClaims, HostNetwork: s.HostNetwork, HostUsers: s.HostUsers,
		InitContainers: mapped(s.InitContainers, container), Containers: mapped(s.Containers, container),
		TerminationGracePeriodSeconds: s.TerminationGracePeriodSeconds,
	}
	if uses := rules.Uses(p); uses != nil {
		spec.Volumes = mapped(uses.Spec.Volumes, podVolume)
	}
	return spec
}

func container(c *corev1.Container) corev1.Container {
	saved := corev1.Container{Name: c.Name, Resources: c.Resources, RestartPolicy: c.RestartPolicy, RestartPolicyRules: c.RestartPolicyRules}
	for _, p := range c.Ports {
		if p.HostPort > 0 {
			saved.Ports = append(saved.Ports, corev1.ContainerPort{HostIP: p.HostIP, HostPort: p.HostPort, Protocol: p.Protocol})
		}
	}
	for _, mount := range c.VolumeMounts {
		if len(mount.BindMountOptions) > 0 { // which only some nodes support
			saved.VolumeMounts = append(saved.VolumeMounts, corev1.VolumeMount{Name: mount.Name, BindMountOptions: mount.BindMountOptions})
		}
	}
	return saved
}

// containerStatus keeps what a resize has given, and when the container ended. How it ended may quote its log.
func containerStatus(s *corev1.ContainerStatus) corev1.ContainerStatus {
	return corev1.ContainerStatus{
		Name: s.Name, Resources: s.Resources, AllocatedResources: s.AllocatedResources,
		State: corev1.ContainerState{Terminated: optional(s.State.Terminated, func(t *corev1.ContainerStateTerminated) corev1.ContainerStateTerminated {
			return corev1.ContainerStateTerminated{FinishedAt: t.FinishedAt}
		})},
	}
}

// podConditions keeps those that scheduling reads, and only schedulers' messages. Of a pod that has succeeded,
// any may tell when that was.
func podConditions(p *corev1.Pod) (saved []corev1.PodCondition) {
	for _, c := range p.Status.Conditions {
		condition := corev1.PodCondition{Type: c.Type, Status: c.Status, LastTransitionTime: c.LastTransitionTime}
		switch c.Type {
		case corev1.PodScheduled, v1alpha1.DestinationsCondition:
			condition.Reason, condition.Message = c.Reason, c.Message
		case corev1.PodResizePending, corev1.DisruptionTarget:
			condition.Reason = c.Reason
		case corev1.PodReady:
		default:
			if condition.Type = corev1.ContainersReady; p.Status.Phase != corev1.PodSucceeded {
				continue
			}
		}
		saved = append(saved, condition)
	}
	return saved
}

func daemonSet(d *appsv1.DaemonSet) *appsv1.DaemonSet {
	return &appsv1.DaemonSet{Spec: appsv1.DaemonSetSpec{
		Selector: d.Spec.Selector, Template: corev1.PodTemplateSpec{Spec: podSpec(&corev1.Pod{Spec: d.Spec.Template.Spec})},
	}}
}
