package ingest

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/ingest/dialect"
	"berth.dev/berth/internal/ingest/operator"
	"berth.dev/berth/internal/model"
)

var topologySettings = []string{v1alpha1.RequiredTopologyAnnotation, v1alpha1.PreferredTopologyAnnotation}

// joinWorkload puts an operator's pod in its workload's gang, which has the settings of the pod's owners.
func joinWorkload(r *dialect.Reading, pod *corev1.Pod, spec *model.PodSpec) {
	owners, isRead := operator.Trace(r, pod, spec, operator.Knows)
	if !isRead {
		return
	}
	if name := owners.Upper[v1alpha1.GangLabel]; name != "" {
		spec.GangKey, spec.Implied = dialect.Key("", pod.Namespace, name), nil
		return
	}
	if key := discord(owners, pod); key != "" {
		isMeant := key == v1alpha1.GangLabel || key == v1alpha1.MinMemberLabel
		r.WarnIf(!isMeant, key, "it differs among the pods of one workload, so they are no gang")
		return
	}
	root, queue := owners.Shape(r, pod), spec.Implied.Queue
	if root == nil && !owners.LacksLayout(pod) {
		return
	}
	settings := labels.Merge(owners.Annotations, owners.Labels)
	if owners.Layout != nil && owners.Layout.HasOwnTopologies {
		for _, key := range topologySettings {
			delete(settings, key)
		}
	}
	maps.Copy(settings, owners.Upper)
	r.WarnIf(root == nil, "metadata.ownerReferences", "its workload is not in the input, so its pods start one by one")
	owner := owners.Gather(pod, spec).Owner
	gang := impliedGang(pod, spec.GangKey, settings, root)
	if gang.Owner, gang.Queue, spec.Implied = owner, cmp.Or(gang.Queue, queue), gang; gang.Root != nil {
		owners.Topology().Apply(r, "annotations", gang.Root)
	}
	if r.Fault != nil {
		gang.Root, gang.Invalid = nil, r.Fault
	}
	owners.Seat(pod, spec)
}

// discord returns a setting that a gang has only one of, but in which a workload's templates differ, or an executor and its driver.
func discord(owners *operator.Chain, pod *corev1.Pod) string {
	var roles []map[string]string
	var ignored []string
	switch layout := owners.Layout; {
	case layout == nil && operator.IsExecutor(pod):
		roles = append(roles, settingsOf(pod), labels.Merge(owners.Annotations, owners.Labels))
	case layout == nil:
	case layout.HasOwnTopologies:
		roles, ignored = layout.Templates, topologySettings
	default:
		roles = layout.Templates
	}
	for _, key := range append([]string{operator.SchedulerKey, v1alpha1.GangLabel}, gangSettings...) {
		differs := slices.ContainsFunc(roles, func(settings map[string]string) bool { return settings[key] != roles[0][key] })
		isOverruled := owners.Upper[key] != "" && key != v1alpha1.MinMemberLabel // a pod with that label never asks its owners
		if differs && !isOverruled && !slices.Contains(ignored, key) {
			return key
		}
	}
	return ""
}
