package ingest

import (
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/ingest/dialect"
	"berth.dev/berth/internal/model"
)

// membership returns the gang that a pod's labels put it in, and that gang's spec if the labels give it.
func membership(pod *corev1.Pod) (model.Membership, *model.GangSpec) {
	member := model.Membership{SubGroup: pod.Labels[v1alpha1.SubGroupLabel]}
	member.GangKey.Namespace = pod.Namespace
	owner := metav1.GetControllerOfNoCopy(pod)
	if owner != nil {
		member.Owner = owner.UID
	}
	_, hasMinimum := pod.Labels[v1alpha1.MinMemberLabel]
	switch name := pod.Labels[v1alpha1.GangLabel]; {
	case name != "" && !hasMinimum:
		member.GangKey.Name = name
		return member, nil
	case name != "":
		member.GangKey.Name = name
	case owner != nil && (hasMinimum || needsOwnersGang(pod.Labels)):
		member.GangKey.Name = ownersGang(pod, owner)
	default:
		member.GangKey.Name, member.GangKey.Lone = pod.Name, true
	}
	return member, impliedGang(pod, member.GangKey)
}

// needsOwnersGang reports whether a pod's labels mean nothing for a gang of one: a core, or a count that outlives the pod.
func needsOwnersGang(labels map[string]string) bool {
	return labels[v1alpha1.MaxEvictionsLabel] != "" || strings.EqualFold(labels[v1alpha1.PreemptibilityLabel], string(v1alpha1.SemiPreemptible))
}

// ownersGang names the gang of an owner's pods. All of a Deployment's ReplicaSets share one, or a rollout
// would wait for a minimum that its surge never reaches.
func ownersGang(pod *corev1.Pod, owner *metav1.OwnerReference) string {
	name, identity := owner.Name, owner.Kind+string(owner.UID)
	if deployment, is := strings.CutSuffix(name, "-"+pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey]); is && owner.Kind == "ReplicaSet" {
		name, identity = deployment, "Deployment"
	}
	return dialect.GangName(name, identity)
}

func impliedGang(pod *corev1.Pod, key model.GangKey) *model.GangSpec {
	spec := &model.GangSpec{Key: key, Generated: true, Queue: pod.Labels[v1alpha1.QueueLabel]}
	if owner := metav1.GetControllerOfNoCopy(pod); owner != nil && !key.Lone {
		spec.Owner = &metav1.OwnerReference{APIVersion: owner.APIVersion, Kind: owner.Kind, Name: owner.Name, UID: owner.UID}
	}
	root := &model.GroupSpec{
		Min:      1,
		Required: pod.Annotations[v1alpha1.RequiredTopologyAnnotation], Preferred: pod.Annotations[v1alpha1.PreferredTopologyAnnotation],
	}
	var check checker
	if text, has := pod.Labels[v1alpha1.MinMemberLabel]; has {
		var err error
		root.Min, err = strconv.Atoi(text)
		check.that(err == nil && root.Min >= 0 && root.Min <= maxMinMember, "label "+v1alpha1.MinMemberLabel,
			"%q is not a whole number from 0 to %d", text, maxMinMember)
		check.that(!key.Lone || root.Min <= 1, "label "+v1alpha1.MinMemberLabel,
			"a pod with no controller also needs the label %s, to say which pods it starts with", v1alpha1.GangLabel)
	}
	spec.Spread = check.strategy("label "+v1alpha1.StrategyLabel, v1alpha1.Strategy(pod.Labels[v1alpha1.StrategyLabel]))
	spec.MaxWait, spec.MaxRuntime = check.durationLabel(pod.Labels, v1alpha1.MaxWaitLabel), check.durationLabel(pod.Labels, v1alpha1.MaxRuntimeLabel)
	check.labelKey("annotation "+v1alpha1.RequiredTopologyAnnotation, root.Required)
	check.labelKey("annotation "+v1alpha1.PreferredTopologyAnnotation, root.Preferred)
	protectByLabels(pod.Labels, spec, root, &check)
	if spec.Invalid = check.fault; spec.Invalid == nil {
		spec.Root = root
	}
	return spec
}
