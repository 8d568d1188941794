package snapshot

import (
	"path"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	policyv1 "k8s.io/api/policy/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/ingest/dialect"
	"berth.dev/berth/internal/rules"
)

func node(n *corev1.Node) *corev1.Node {
	return &corev1.Node{
		Spec:   corev1.NodeSpec{Taints: n.Spec.Taints, Unschedulable: n.Spec.Unschedulable},
		Status: corev1.NodeStatus{Allocatable: n.Status.Allocatable, DeclaredFeatures: n.Status.DeclaredFeatures},
	}
}

func pod(p *corev1.Pod) *corev1.Pod {
	s := &p.Status
	return &corev1.Pod{Spec: podSpec(p), Status: corev1.PodStatus{
		Phase: s.Phase, NominatedNodeName: s.NominatedNodeName, StartTime: s.StartTime, Conditions: podConditions(p),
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
		case corev1.PodScheduled:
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

func priorityClass(c *schedulingv1.PriorityClass) *schedulingv1.PriorityClass {
	return &schedulingv1.PriorityClass{Value: c.Value, GlobalDefault: c.GlobalDefault, PreemptionPolicy: c.PreemptionPolicy}
}

func quota(q *corev1.ResourceQuota) *corev1.ResourceQuota {
	return &corev1.ResourceQuota{
		Spec:   corev1.ResourceQuotaSpec{Hard: q.Spec.Hard, Scopes: q.Spec.Scopes, ScopeSelector: q.Spec.ScopeSelector},
		Status: corev1.ResourceQuotaStatus{Used: q.Status.Used},
	}
}

func budget(b *policyv1.PodDisruptionBudget) *policyv1.PodDisruptionBudget {
	spec, status := &b.Spec, &b.Status
	return &policyv1.PodDisruptionBudget{
		Spec: policyv1.PodDisruptionBudgetSpec{
			Selector: spec.Selector, MinAvailable: spec.MinAvailable, MaxUnavailable: spec.MaxUnavailable, UnhealthyPodEvictionPolicy: spec.UnhealthyPodEvictionPolicy,
		},
		Status: policyv1.PodDisruptionBudgetStatus{
			ObservedGeneration: status.ObservedGeneration, DisruptedPods: status.DisruptedPods, DisruptionsAllowed: status.DisruptionsAllowed,
			CurrentHealthy: status.CurrentHealthy, DesiredHealthy: status.DesiredHealthy, ExpectedPods: status.ExpectedPods,
		},
	}
}

func evictionEvent(e *eventsv1.Event) *eventsv1.Event {
	if e.Labels[v1alpha1.NoticeLabel] == "" {
		return nil
	}
	return &eventsv1.Event{
		EventTime: e.EventTime, ReportingController: e.ReportingController, Type: e.Type, Reason: e.Reason, Action: e.Action, Note: e.Note,
		Regarding: reference(&e.Regarding), Related: optional(e.Related, reference),
	}
}

func reference(r *corev1.ObjectReference) corev1.ObjectReference {
	return corev1.ObjectReference{APIVersion: r.APIVersion, Kind: r.Kind, Namespace: r.Namespace, Name: r.Name, UID: r.UID}
}

// An owner is a workload of any kind, with as much as it takes to group its pods.
type owner struct {
	dialect.Meta `json:",inline"`

	Spec map[string]any `json:"spec,omitempty"`
}

// DeepCopyObject implements runtime.Object.
func (o *owner) DeepCopyObject() runtime.Object { return dialect.Clone(o) }

// ownerFields are the paths in an owner's spec that are saved. A path goes through lists as if they were not there,
// and ** stands for all that is below.
var ownerFields = slices.Concat(
	[]string{"startupPolicy", "startupPolicy/startupPolicyOrder", "launcherCreationPolicy", "runPolicy/schedulingPolicy/minAvailable", "elasticPolicy/minReplicas"},
	under("*ReplicaSpecs/*", "replicas", templateAnnotations),
	under("headGroupSpec", templateAnnotations),
	under("workerGroupSpecs", "groupName", "replicas", "minReplicas", "numOfHosts", "suspend", templateAnnotations),
	under("replicatedJobs", "name", "replicas", "dependsOn/name", "template/spec/parallelism", "template/spec/completions", templateAnnotations),
	under("leaderWorkerTemplate", "size", "subGroupPolicy/*", "workerTemplate/metadata/annotations/**"),
	under("leaderWorkerTemplate/workerTemplate/spec", "nodeSelector/**", "tolerations/**", "affinity/nodeAffinity/**",
		"containers/resources/requests/**", "containers/resources/limits/**"),
)

const templateAnnotations = "template/metadata/annotations/**"

func under(parent string, paths ...string) []string {
	return mapped(paths, func(below *string) string { return parent + "/" + *below })
}

func trimOwner(whole *unstructured.Unstructured) *owner {
	saved := &owner{}
	saved.SetGroupVersionKind(whole.GroupVersionKind())
	saved.ObjectMeta = metadata(&metav1.ObjectMeta{
		Namespace: whole.GetNamespace(), Name: whole.GetName(), UID: whole.GetUID(), CreationTimestamp: whole.GetCreationTimestamp(),
		Labels: whole.GetLabels(), Annotations: whole.GetAnnotations(), OwnerReferences: whole.GetOwnerReferences(),
	})
	saved.Spec, _ = pick(whole.Object["spec"], ownerFields).(map[string]any)
	return saved
}

// pick returns the part of a JSON value that is on some paths, or nil.
func pick(value any, paths []string) any {
	if slices.Contains(paths, "**") {
		return value
	}
	switch value := value.(type) {
	case []any:
		return mapped(value, func(item *any) any { return pick(*item, paths) })
	case map[string]any:
		picked := map[string]any{}
		for field, child := range value {
			var below []string
			for _, p := range paths {
				step, rest, _ := strings.Cut(p, "/")
				if matches, _ := path.Match(step, field); matches {
					below = append(below, rest)
				}
			}
			if len(below) == 0 {
				continue
			}
			if child = pick(child, below); field == "annotations" {
				picked[field] = annotations(convert[map[string]string](child))
			} else if child != nil {
				picked[field] = child
			}
		}
		return picked
	default:
		if slices.Contains(paths, "") {
			return value
		}
		return nil
	}
}

// convert gives a JSON value a type, or returns the zero of that if it does not fit.
func convert[T any](value any) T {
	var zero T
	return ptr.Deref(decode[T](encode(value)), zero)
}
