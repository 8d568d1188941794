// Package kube reads Kubernetes' own PodGroups and CompositePodGroups.
package kube

import (
	"bytes"
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"
	schedulingv1alpha3 "k8s.io/api/scheduling/v1alpha3"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/ingest/dialect"
	"berth.dev/berth/internal/kinds"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

const (
	groupKind     = "kube"
	compositeKind = "kube-composite"
	// version136 is the one that Kubernetes 1.36 serves, and that KubeRay writes.
	version136 = "scheduling.k8s.io/v1alpha2"
)

// PodGroups is the newest version of that kind.
var PodGroups = kinds.Of[PodGroup]("scheduling.k8s.io/v1beta1", "podgroups", kinds.Namespaced, kinds.Optional)

// Dialect is Kubernetes' own.
var Dialect = dialect.Dialect{
	Kinds: []kinds.Kind{
		PodGroups,
		kinds.Of[PodGroup]("scheduling.k8s.io/v1alpha3", "podgroups", kinds.Namespaced, kinds.Optional),
		kinds.Of[PodGroup](version136, "podgroups", kinds.Namespaced, kinds.Optional),
		kinds.Of[CompositePodGroup]("scheduling.k8s.io/v1alpha3", "compositepodgroups", kinds.Namespaced, kinds.Optional),
	},
	Join: func(_ *dialect.Reading, pod *corev1.Pod, spec *model.PodSpec) bool {
		group := pod.Spec.SchedulingGroup
		return group != nil && dialect.Enlist(pod, spec, groupKind, ptr.Deref(group.PodGroupName, ""), "")
	},
	Vet: vet,
}

// vet refuses a pod of a 1.35 Workload, unless it has a gang in another way. Its type no longer has the field that
// names the Workload, so only the record of who set which field tells of it.
func vet(r *dialect.Reading, pod *corev1.Pod, spec *model.PodSpec) {
	if !spec.GangKey.Lone || pod.Spec.NodeName != "" {
		return
	}
	for _, entry := range pod.ManagedFields {
		if entry.FieldsV1 != nil && setsWorkloadRef(entry.FieldsV1.GetRawBytes()) {
			r.Refuse(reason.Invalid{
				Field: "spec.workloadRef", Fault: "berth cannot read Kubernetes 1.35's Workloads; give the pods the label " + v1alpha1.MinMemberLabel,
			})
		}
	}
}

// setsWorkloadRef decodes only the rare record that has the name in it at all.
func setsWorkloadRef(record []byte) bool {
	if !bytes.Contains(record, []byte(`"f:workloadRef"`)) {
		return false
	}
	var fields struct {
		Spec struct {
			WorkloadRef *struct{} `json:"f:workloadRef"`
		} `json:"f:spec"`
	}
	return json.Unmarshal(record, &fields) == nil && fields.Spec.WorkloadRef != nil
}

// Group is what the two kinds share.
type Group struct {
	dialect.Meta `json:",inline"`

	Spec struct {
		Parent string `json:"parentCompositePodGroupName"`
		Policy struct {
			Gang *minimums `json:"gang"`
		} `json:"schedulingPolicy"`
		Constraints struct {
			Topology []schedulingv1alpha3.TopologyConstraint `json:"topology"`
		} `json:"schedulingConstraints"`
		DisruptionMode    disruptionMode          `json:"disruptionMode"`
		ResourceClaims    []struct{}              `json:"resourceClaims"`
		PriorityClassName string                  `json:"priorityClassName"`
		PreemptionPolicy  corev1.PreemptionPolicy `json:"preemptionPolicy"`
	} `json:"spec"`
	Status groupStatus `json:"status"`
}

type minimums struct {
	MinCount      int32 `json:"minCount"`
	MinGroupCount int32 `json:"minGroupCount"`
}

type disruptionMode struct {
	All *struct{} `json:"all"`
}

// UnmarshalJSON also reads the word that 1.36 has in its place.
func (m *disruptionMode) UnmarshalJSON(text []byte) error {
	type members disruptionMode
	switch string(text) {
	case `"PodGroup"`:
		m.All = &struct{}{}
	case `"Pod"`:
	default:
		return json.Unmarshal(text, (*members)(m))
	}
	return nil
}

type groupStatus struct {
	Conditions []metav1.Condition `json:"conditions"`
}

// PodGroup is a gang, or a leaf of one.
type PodGroup struct {
	Group `json:",inline"`
}

// CompositePodGroup is a gang of groups, or an inner group of one.
type CompositePodGroup struct {
	Group `json:",inline"`
}

// DeepCopyObject implements runtime.Object.
func (g *PodGroup) DeepCopyObject() runtime.Object { return dialect.Clone(g) }

// DeepCopyObject implements runtime.Object.
func (g *CompositePodGroup) DeepCopyObject() runtime.Object { return dialect.Clone(g) }

// Translate implements dialect.Object.
func (g *PodGroup) Translate(r *dialect.Reading) model.Object {
	least := 1
	if gang := g.Spec.Policy.Gang; gang != nil {
		least = r.Minimum("spec.schedulingPolicy.gang.minCount", gang.MinCount)
	}
	return g.translate(r, groupKind, least)
}

// Translate implements dialect.Object.
func (g *CompositePodGroup) Translate(r *dialect.Reading) model.Object {
	least := 1
	if gang := g.Spec.Policy.Gang; gang != nil {
		least = r.Minimum("spec.schedulingPolicy.gang.minGroupCount", gang.MinGroupCount)
	}
	return g.translate(r, compositeKind, least)
}

func (g *Group) translate(r *dialect.Reading, kind string, least int) model.Object {
	group := model.GroupSpec{Min: least, Indivisible: g.Spec.DisruptionMode.All != nil}
	for i, level := range g.Spec.Constraints.Topology {
		r.Require(i == 0, "spec.schedulingConstraints.topology", "takes one key")
		group.Required = level.Key
	}
	r.WarnIf(len(g.Spec.ResourceClaims) > 0, "spec.resourceClaims", "berth reserves a claim for each pod and not for the group, so at most 256 pods share one")
	spec := g.Gang(kind)
	if spec.OnlyWithPods, spec.Queue = true, g.Labels[v1alpha1.QueueLabel]; kind == compositeKind {
		spec.Grouper = composite{}
	}
	if g.Spec.Parent != "" {
		if spec.Parent, group.Name = dialect.Key(compositeKind, g.Namespace, g.Spec.Parent), g.Name; kind == compositeKind {
			group.Name += "/" // it may share its name with a PodGroup
		}
	}
	spec.PriorityClass, spec.NeverPreempts = g.Spec.PriorityClassName, g.Spec.PreemptionPolicy == corev1.PreemptNever
	return r.Finish(spec, &group)
}

// Report implements dialect.Reporter. The condition never goes back from true.
func (g *Group) Report(p *dialect.Progress) dialect.Change {
	want := metav1.Condition{Type: g.Kind + "InitiallyScheduled", Status: metav1.ConditionTrue, Reason: "Scheduled", LastTransitionTime: metav1.NewTime(p.Now)}
	if g.APIVersion == version136 {
		want.Type = "PodGroupScheduled"
	}
	had := ptr.Deref(meta.FindStatusCondition(g.Status.Conditions, want.Type), metav1.Condition{})
	if had.Status == metav1.ConditionTrue {
		return dialect.Change{}
	}
	if p.Reason != nil {
		want.Status, want.Reason = metav1.ConditionFalse, corev1.PodReasonUnschedulable
	}
	return dialect.Compare(g.Status, had.Message, p, func(message string) groupStatus {
		status := groupStatus{slices.Clone(g.Status.Conditions)}
		want.Message = message
		meta.SetStatusCondition(&status.Conditions, want)
		return status
	})
}
