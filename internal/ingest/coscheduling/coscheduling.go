// Package coscheduling reads the PodGroups of the scheduler-plugins project. Their status is its controller's to write.
package coscheduling

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/ingest/dialect"
	"berth.dev/berth/internal/kinds"
	"berth.dev/berth/internal/model"
)

const kind = "coscheduling"

// Dialect is that of the coscheduling plugin.
var Dialect = dialect.Dialect{
	Kinds: []kinds.Kind{kinds.Of[PodGroup]("scheduling.x-k8s.io/v1alpha1", "podgroups", kinds.Namespaced, kinds.Optional)},
	Join: func(_ *dialect.Reading, pod *corev1.Pod, spec *model.PodSpec) bool {
		return dialect.Enlist(pod, spec, kind, pod.Labels["scheduling.x-k8s.io/pod-group"], "")
	},
}

// PodGroup is a gang. Its scheduleTimeoutSeconds bounds how long some members hold nodes while others look for
// theirs, which in berth is no time at all.
type PodGroup struct {
	dialect.Meta `json:",inline"`

	Spec struct {
		MinMember    int32               `json:"minMember"`
		MinResources corev1.ResourceList `json:"minResources"`
	} `json:"spec"`
}

// DeepCopyObject implements runtime.Object.
func (g *PodGroup) DeepCopyObject() runtime.Object { return dialect.Clone(g) }

// Translate implements dialect.Object.
func (g *PodGroup) Translate(r *dialect.Reading) model.Object { return g.TranslateAs(r, kind) }

// TranslateAs is Translate for the same type in another API group.
func (g *PodGroup) TranslateAs(r *dialect.Reading, kind string) model.Object {
	spec := g.Gang(kind)
	spec.OnlyWithPods, spec.Queue, spec.MinResources = true, g.Labels[v1alpha1.QueueLabel], dialect.Requests(g.Spec.MinResources)
	return r.Finish(spec, &model.GroupSpec{Min: max(r.Minimum("spec.minMember", g.Spec.MinMember), 1)})
}
