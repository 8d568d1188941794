// Package koordinator reads Koordinator's gangs: its PodGroups, and the annotations of pods that have none.
package koordinator

import (
	"cmp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"berth.dev/berth/internal/ingest/coscheduling"
	"berth.dev/berth/internal/ingest/dialect"
	"berth.dev/berth/internal/kinds"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

const (
	kind = "koordinator"

	prefix    = "gang.scheduling.koordinator.sh/"
	groupsKey = prefix + "groups"
	quotaKey  = "quota.scheduling.koordinator.sh/name"
	// QoSLabel asks for CPUs of the pod's own, if it is LSE or LSR.
	QoSLabel = "koordinator.sh/qosClass"
	// groupLabel names a PodGroup, and starts the labels that Koordinator has kept from the coscheduling plugin's first release.
	groupLabel = "pod-group.scheduling.sigs.k8s.io"
)

// Placements and Tunings are the annotations for what only Koordinator's scheduler does. A pod would be misplaced
// without one of the former, and runs without the latter.
var (
	Placements = []string{
		"scheduling.koordinator.sh/reservation-affinity", "scheduling.koordinator.sh/device-allocate-hint",
		"scheduling.koordinator.sh/device-joint-allocate", "scheduling.koordinator.sh/gpu-partition-spec",
	}
	Tunings = []string{"scheduling.koordinator.sh/numa-topology-spec", "scheduling.koordinator.sh/resource-spec"}
)

// unreadLabels bear on who schedules a pod, and on whether it evicts or is evicted.
var unreadLabels = []string{
	"scheduling.koordinator.sh/scheduler-name", "scheduling.koordinator.sh/operating-mode", "scheduling.koordinator.sh/preemption-policy",
	"scheduling.koordinator.sh/disable-preemptible", "quota.scheduling.koordinator.sh/preemptible",
}

// Dialect is Koordinator's.
var Dialect = dialect.Dialect{
	Kinds: []kinds.Kind{kinds.Of[PodGroup]("scheduling.sigs.k8s.io/v1alpha1", "podgroups", kinds.Namespaced, kinds.Optional)},
	Join:  join, Vet: vet,
}

// PodGroup is the coscheduling plugin's, in the API group that this had at first.
type PodGroup struct {
	coscheduling.PodGroup `json:",inline"`
}

// DeepCopyObject implements runtime.Object.
func (g *PodGroup) DeepCopyObject() runtime.Object { return dialect.Clone(g) }

// Translate implements dialect.Object.
func (g *PodGroup) Translate(r *dialect.Reading) model.Object {
	vetGang(r, g.Annotations)
	return g.TranslateAs(r, kind)
}

func join(r *dialect.Reading, pod *corev1.Pod, spec *model.PodSpec) bool {
	if dialect.Enlist(pod, spec, kind, pod.Labels[groupLabel], "") {
		return true
	}
	name := cmp.Or(pod.Labels[groupLabel+"/name"], pod.Annotations[prefix+"name"])
	if name == "" {
		return false
	}
	queue := spec.Implied.Queue
	gang := dialect.Gather(pod, spec, dialect.GangName(strings.ToLower(name), prefix+name))
	minimum := cmp.Or(pod.Labels[groupLabel+"/min-available"], pod.Annotations[prefix+"min-available"])
	if minimum == "" { // another of its pods may give it
		spec.Implied = nil
		return true
	}
	gang.Queue = queue
	r.Finish(gang, &model.GroupSpec{Min: r.MinimumIn("annotation "+prefix+"min-available", minimum)})
	return true
}

// vetGang refuses a gang that is to start together with others, or within a part of the network.
func vetGang(r *dialect.Reading, annotations map[string]string) {
	if isSeveral := strings.Contains(annotations[groupsKey], ","); isSeveral { // it is a list in JSON, which may name just this one
		r.Forbid(annotations, groupsKey)
	}
	r.Forbid(annotations, prefix+"network-topology-spec")
}

func vet(r *dialect.Reading, pod *corev1.Pod, spec *model.PodSpec) {
	vetGang(r, pod.Annotations)
	r.Forbid(pod.Annotations, Placements...)
	r.Ignore(pod.Annotations, Tunings...)
	r.WarnIf(pod.Labels[quotaKey] != "", "label "+quotaKey, "berth reads no ElasticQuota; name a Queue in berth.dev/queue")
	for _, key := range unreadLabels {
		if pod.Labels[key] != "" {
			r.WarnIf(true, "label "+key, "berth ignores it")
		}
	}
	r.WarnIf(pod.Labels[QoSLabel] == "LSE" || pod.Labels[QoSLabel] == "LSR", "label "+QoSLabel, "berth pins no CPUs")
	for _, each := range spec.Needs.Amounts { // nodes offer these, but a pod gets only the devices that Koordinator has picked
		if name := string(each.Resource); strings.HasPrefix(name, "koordinator.sh/gpu") || name == "koordinator.sh/rdma" || name == "koordinator.sh/fpga" {
			r.Refuse(reason.Unsupported{Field: "the request for " + name})
		}
	}
}
