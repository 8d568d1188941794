// Package kai reads KAI Scheduler's PodGroups, Queues and Topologies, and groups its pods as its pod-grouper does.
package kai

import (
	corev1 "k8s.io/api/core/v1"

	"berth.dev/berth/internal/ingest/dialect"
	"berth.dev/berth/internal/kinds"
	"berth.dev/berth/internal/model"
)

// SchedulerName is the name under which berth takes KAI's place.
const SchedulerName = "kai-scheduler"

const (
	kind   = "kai"
	prefix = "kai.scheduler/"
)

// Dialect is KAI's.
var Dialect = dialect.Dialect{
	Kinds: []kinds.Kind{
		kinds.Of[PodGroup]("scheduling.run.ai/v2alpha2", "podgroups", kinds.Namespaced, kinds.Optional),
		kinds.Of[Queue]("scheduling.run.ai/v2", "queues", kinds.Cluster, kinds.Optional),
		kinds.Of[Topology]("kai.scheduler/v1alpha1", "topologies", kinds.Cluster, kinds.Optional),
		BindRequests,
	},
	Join: join, Adopt: adopt, Cards: cards, Share: share, Vet: vet,
}

func vet(r *dialect.Reading, pod *corev1.Pod, _ *model.PodSpec) {
	r.WarnIf(pod.Labels[prefix+"task-priority"] != "", "label "+prefix+"task-priority", "berth ignores it, and ranks a gang's pods by their own priority")
}

func join(_ *dialect.Reading, pod *corev1.Pod, spec *model.PodSpec) bool {
	// A DaemonSet's pod has its rights to its node only as a gang of one.
	return spec.Pin.DaemonSet == "" && dialect.Enlist(pod, spec, kind, pod.Annotations["pod-group-name"], pod.Labels[prefix+"subgroup-name"])
}
