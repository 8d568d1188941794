package ingest

import (
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/ingest/dialect"
	"berth.dev/berth/internal/ingest/operator"
	"berth.dev/berth/internal/model"
)

// membership returns the gang that a pod's labels put it in, and that gang's spec if the labels give it.
func membership(pod *corev1.Pod) (model.Membership, *model.GangSpec) {
	member := model.Membership{SubGroup: pod.Labels[v1alpha1.SubGroupLabel], IsHub: operator.IsHub(pod)}
	member.GangKey.Namespace = pod.Namespace
	owner := metav1.GetControllerOfNoCopy(pod)
	if owner != nil {
		member.Owner = owner.UID
		if hash := strings.LastIndexByte(owner.Name, '-'); owner.Kind == "ReplicaSet" && hash > 0 {
			member.Deployment = owner.Name[:hash]
		}
	}
	settings := settingsOf(pod)
	_, hasMinimum := settings[v1alpha1.MinMemberLabel]
	switch name := pod.Labels[v1alpha1.GangLabel]; {
	case name != "" && !hasMinimum:
		member.GangKey.Name = name
		return member, nil
	case name != "":
		member.GangKey.Name = name
	case owner != nil && (hasMinimum || needsOwnersGang(settings)):
		member.GangKey.Name = ownersGang(pod, owner)
	default:
		member.GangKey.Name, member.GangKey.Lone = pod.Name, true
	}
	return member, impliedGang(pod, member.GangKey, settings, nil)
}

// needsOwnersGang reports whether a pod's labels mean nothing for a gang of one: a core, or a count that outlives the pod.
func needsOwnersGang(settings map[string]string) bool {
	return settings[v1alpha1.MaxEvictionsLabel] != "" || strings.EqualFold(settings[v1alpha1.PreemptibilityLabel], string(v1alpha1.SemiPreemptible))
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

// impliedGang returns the gang that some settings describe. Unless they give a minimum, it has the shape, if that is not nil.
func impliedGang(pod *corev1.Pod, key model.GangKey, settings map[string]string, shape *model.GroupSpec) *model.GangSpec {
	spec := &model.GangSpec{Key: key, Generated: true, Queue: settings[v1alpha1.QueueLabel]}
	if owner := metav1.GetControllerOfNoCopy(pod); owner != nil && !key.Lone {
		spec.Owner = &metav1.OwnerReference{APIVersion: owner.APIVersion, Kind: owner.Kind, Name: owner.Name, UID: owner.UID}
	}
	text, hasMinimum := settings[v1alpha1.MinMemberLabel]
	root := shape
	if hasMinimum || shape == nil {
		root = &model.GroupSpec{Min: 1}
	}
	root.Required, root.Preferred = settings[v1alpha1.RequiredTopologyAnnotation], settings[v1alpha1.PreferredTopologyAnnotation]
	var check checker
	if hasMinimum {
		var err error
		root.Min, err = strconv.Atoi(text)
		check.that(err == nil && root.Min >= 0 && root.Min <= dialect.MaxMinimum, "label "+v1alpha1.MinMemberLabel,
			"%.64q is not a whole number from 0 to %d", text, dialect.MaxMinimum)
		check.that(!key.Lone || root.Min <= 1, "label "+v1alpha1.MinMemberLabel,
			"a pod with no controller also needs the label %s, to say which pods it starts with", v1alpha1.GangLabel)
	}
	spec.Spread = check.strategy("label "+v1alpha1.StrategyLabel, v1alpha1.Strategy(settings[v1alpha1.StrategyLabel]))
	spec.MaxWait, spec.MaxRuntime = check.durationLabel(settings, v1alpha1.MaxWaitLabel).Length, check.durationLabel(settings, v1alpha1.MaxRuntimeLabel).Length
	spec.Patience = check.durationLabel(settings, v1alpha1.PatienceLabel)
	if text, has := settings[v1alpha1.SparesLabel]; has {
		spec.Spares = check.spares("label "+v1alpha1.SparesLabel, text)
	}
	check.labelKey("annotation "+v1alpha1.RequiredTopologyAnnotation, root.Required)
	check.labelKey("annotation "+v1alpha1.PreferredTopologyAnnotation, root.Preferred)
	protectByLabels(settings, spec, root, &check)
	spec.Loose = !key.Lone && !hasMinimum && shape == nil && spec.Mode != model.SemiPreemptible
	switch {
	case check.fault == nil:
		spec.Root = root
	case pod.Spec.NodeName == "":
		spec.Invalid = check.fault
	default: // it runs, and keeps what protection it asked for
		root.Min = min(max(root.Min, 1), dialect.MaxMinimum)
		spec.Root, spec.Signals.Warning = root, check.fault
	}
	return spec
}

// settingsOf returns a pod's labels, and those of its gang's settings that it has as annotations: people mix the two up.
func settingsOf(pod *corev1.Pod) map[string]string {
	settings := pod.Labels
	for key, value := range pod.Annotations {
		if _, isLabel := pod.Labels[key]; !isLabel && slices.Contains(gangSettings, key) {
			settings = labels.Merge(settings, labels.Set{key: value})
		}
	}
	return settings
}

var gangSettings = []string{
	v1alpha1.QueueLabel, v1alpha1.MinMemberLabel, v1alpha1.StrategyLabel, v1alpha1.MaxWaitLabel, v1alpha1.MaxRuntimeLabel,
	v1alpha1.PreemptibilityLabel, v1alpha1.MinNonPreemptibleLabel, v1alpha1.MaxEvictionsLabel, v1alpha1.CheckpointTimeoutLabel,
	v1alpha1.PatienceLabel, v1alpha1.SparesLabel, v1alpha1.RequiredTopologyAnnotation, v1alpha1.PreferredTopologyAnnotation,
}
