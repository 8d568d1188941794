package operator

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/ingest/dialect"
	"berth.dev/berth/internal/model"
)

// KAI's annotations refine a layout, under any scheduler's name.
const (
	kaiPrefix  = "kai.scheduler/"
	SegmentKey = kaiPrefix + "segment-size"
	MinimumKey = kaiPrefix + "batch-min-member"

	berthPrefix = "berth.dev/"
)

// SchedulerKey stands for a template's scheduler among its settings.
const SchedulerKey = "spec.schedulerName"

// A drafting is the reading of one owner's layout.
type drafting struct {
	dialect.Reading
	dialect.Layout

	annotations map[string]string
	spec        json.RawMessage
}

// ReadOwner reduces a pod's owner to what bears on the pod's gang.
func ReadOwner(object *unstructured.Unstructured) *dialect.Owner {
	owner := &dialect.Owner{Labels: object.GetLabels(), Annotations: object.GetAnnotations(), Controller: metav1.GetControllerOf(object)}
	maps.DeleteFunc(owner.Annotations, func(key, _ string) bool {
		return !strings.HasPrefix(key, kaiPrefix) && !strings.HasPrefix(key, berthPrefix)
	})
	k := find(object.GroupVersionKind().GroupKind())
	if k.layout == nil && k.later == nil {
		return owner
	}
	d := &drafting{annotations: owner.Annotations}
	d.Kind = object.GroupVersionKind().GroupKind()
	d.spec, _ = json.Marshal(object.Object["spec"]) // it came from JSON
	if k.later != nil {
		owner.Later = k.later(d)
	}
	if k.layout != nil {
		d.Root = k.layout(d)
		d.Layout.Fault = d.Reading.Fault
		owner.Layout = new(d.Layout)
	}
	return owner
}

func (d *drafting) decode(spec any) {
	err := dialect.Decode(d.spec, spec)
	d.Require(err == nil, d.Kind.Kind+"'s spec", "%v", err)
}

// note keeps what a template says to berth.
func (d *drafting) note(t *corev1.PodTemplateSpec) {
	settings := labels.Merge(t.Annotations, t.Labels)
	maps.DeleteFunc(settings, func(key, _ string) bool { return !strings.HasPrefix(key, berthPrefix) })
	settings[SchedulerKey] = t.Spec.SchedulerName
	d.Templates = append(d.Templates, settings)
}

// leaf returns a subgroup of so many pods.
func (d *drafting) leaf(name string, pods int64, topology Constraint) *model.GroupSpec {
	field := fmt.Sprintf("%s's group %q", d.Kind.Kind, name)
	group := &model.GroupSpec{Name: name, Min: d.Minimum(field+".minMember", int32(min(max(pods, -1), dialect.MaxMinimum+1)))}
	topology.Topology = cmp.Or(topology.Topology, d.annotations[kaiPrefix+"topology"])
	topology.Apply(&d.Reading, field, group)
	return group
}

// placedLeaf is a leaf that keeps to the topology in its template's annotations, berth's or KAI's.
func (d *drafting) placedLeaf(name string, pods int64, annotations map[string]string) *model.GroupSpec {
	group := d.leaf(name, pods, constraintIn(annotations, ""))
	d.HasOwnTopologies = true
	group.Required = cmp.Or(group.Required, d.LabelKeyIn(annotations, v1alpha1.RequiredTopologyAnnotation))
	group.Preferred = cmp.Or(group.Preferred, d.LabelKeyIn(annotations, v1alpha1.PreferredTopologyAnnotation))
	return group
}

func allOf(name string, children []*model.GroupSpec) *model.GroupSpec {
	return &model.GroupSpec{Name: name, Min: len(children), Children: children}
}

// minimumIn returns the minimum that some annotations set, or else the usual one.
func (d *drafting) minimumIn(annotations map[string]string, usual int64) int64 {
	if text := annotations[MinimumKey]; text != "" {
		return int64(d.MinimumIn("annotation "+MinimumKey, text))
	}
	return usual
}

func (d *drafting) mayHave(leaves int) bool {
	d.Require(leaves <= v1alpha1.MaxSubGroups, d.Kind.Kind+"'s spec", "it makes more than %d subgroups", v1alpha1.MaxSubGroups)
	return leaves <= v1alpha1.MaxSubGroups
}

// needsOf returns what a template's pods will ask of a node.
func needsOf(t *corev1.PodTemplateSpec) *model.Needs {
	var containers []corev1.ResourceList
	for _, container := range t.Spec.Containers {
		requests := corev1.ResourceList{}
		maps.Copy(requests, container.Resources.Limits)
		maps.Copy(requests, container.Resources.Requests)
		containers = append(containers, requests)
	}
	return dialect.Placement{NodeSelector: t.Spec.NodeSelector, Tolerations: t.Spec.Tolerations, Affinity: t.Spec.Affinity}.Expect(containers...)
}
