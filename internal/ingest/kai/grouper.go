package kai

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"berth.dev/berth/internal/ingest/dialect"
	"berth.dev/berth/internal/ingest/operator"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

var awaitsGrouper = reason.Ungrouped{Controller: "KAI's pod-grouper"}

// Owners from these API groups have a shape of their own in KAI, which berth does not work out.
var groupersOwn = []string{"grove.io", "serving.knative.dev", "run.ai", "amlarc.azureml.com", "egx.nvidia.io"}

var usualClasses = map[string]string{"Deployment": "inference", "ReplicaSet": "inference", "Notebook": "build"}

// adopt does the work of KAI's pod-grouper, for a pod that has no PodGroup.
func adopt(r *dialect.Reading, pod *corev1.Pod, spec *model.PodSpec) bool {
	if pod.Spec.SchedulerName != SchedulerName || spec.Pin.DaemonSet != "" {
		return false
	}
	owners, isRead := operator.Trace(r, pod, spec, func(*metav1.OwnerReference) bool { return true })
	if owners.Annotations[prefix+"skip-podgrouper"] == "true" {
		r.Refuse(reason.Ungrouped{Controller: "its creator"})
	}
	group, root := settingsOf(owners, pod), &model.GroupSpec{Min: 1}
	group.Queue = cmp.Or(group.Queue, spec.Implied.Queue)
	if isRead && owners.Gather(pod, spec) != nil {
		root = shapeOf(r, owners, pod)
	}
	gang := spec.Implied
	if gang.Invalid != nil {
		r.Refuse(gang.Invalid)
	}
	gang.NodeSelector, gang.Root = nodesOf(r, owners.Labels), nil
	group.describe(r, gang)
	if gang.IsClassImplied = gang.PriorityClass == ""; gang.IsClassImplied {
		gang.PriorityClass = cmp.Or(usualClasses[owners.Kind], "train")
	}
	owners.Topology().Apply(r, "spec", root)
	r.Finish(gang, root)
	owners.Seat(pod, spec)
	r.Unkept = nil // the gang has them
	return true
}

func settingsOf(owners *operator.Chain, pod *corev1.Pod) *groupSpec {
	labels, annotations := owners.Labels, owners.Annotations
	project := labels["project"]
	if pool := pod.Labels[PoolLabel]; project != "" && pool != "" {
		project += "-" + pool
	}
	return &groupSpec{
		Queue:             cmp.Or(labels[prefix+"queue"], project),
		PriorityClassName: cmp.Or(labels["ray.io/priority-class-name"], labels["priorityClassName"], pod.Spec.PriorityClassName),
		Preemptibility:    labels[prefix+"preemptibility"],
		PreemptionDelay:   annotations[prefix+"preemption-delay"], StalenessGracePeriod: annotations[prefix+"staleness-grace-period"],
	}
}

// shapeOf returns the root of a workload's gang, and refuses a pod whose gang should have a shape that is unknown.
func shapeOf(r *dialect.Reading, owners *operator.Chain, pod *corev1.Pod) *model.GroupSpec {
	root, layout := owners.Shape(r, pod), owners.Layout
	hasSegments, minimum := owners.Annotations[operator.SegmentKey] != "", owners.Annotations[operator.MinimumKey]
	r.WarnIf(hasSegments && (layout == nil || layout.Segments == nil), "annotation "+operator.SegmentKey,
		"only the workers of a PyTorchJob or a LeaderWorkerSet are split into segments")
	switch {
	case layout != nil:
	case hasSegments && owners.IsUnseen:
		r.Refuse(awaitsGrouper)
	case minimum != "" && (root == nil || root.Min == 1):
		root = &model.GroupSpec{Min: r.MinimumIn("annotation "+operator.MinimumKey, minimum)}
	case root == nil && (owners.LacksLayout(pod) || slices.Contains(groupersOwn, operator.KindOf(&owners.OwnerReference).Group)):
		r.Refuse(awaitsGrouper)
	}
	return cmp.Or(root, &model.GroupSpec{Min: 1})
}
