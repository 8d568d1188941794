// Package koordinator reads the annotations by which Koordinator knows a gang that has no PodGroup.
package koordinator

import (
	"cmp"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"berth.dev/berth/internal/ingest/dialect"
	"berth.dev/berth/internal/model"
)

const (
	prefix    = "gang.scheduling.koordinator.sh/"
	groupsKey = prefix + "groups"
	quotaKey  = "quota.scheduling.koordinator.sh/name"
	// oldPrefix starts the labels that Koordinator has kept from the coscheduling plugin's first release.
	oldPrefix = "pod-group.scheduling.sigs.k8s.io/"
)

// Dialect is Koordinator's. Its PodGroups are the coscheduling plugin's.
var Dialect = dialect.Dialect{Join: join, Vet: vet}

func gangOf(pod *corev1.Pod) string {
	return cmp.Or(pod.Labels[oldPrefix+"name"], pod.Annotations[prefix+"name"])
}

func join(r *dialect.Reading, pod *corev1.Pod, spec *model.PodSpec) bool {
	name := gangOf(pod)
	if name == "" {
		return false
	}
	queue := spec.Implied.Queue
	gang := dialect.Gather(pod, spec, dialect.GangName(strings.ToLower(name), prefix+name))
	minimum := cmp.Or(pod.Labels[oldPrefix+"min-available"], pod.Annotations[prefix+"min-available"])
	if minimum == "" { // another of its pods may give it
		spec.Implied = nil
		return true
	}
	gang.Queue = queue
	r.Finish(gang, &model.GroupSpec{Min: r.MinimumIn("annotation "+prefix+"min-available", minimum)})
	return true
}

// vet refuses a pod whose gang is to start together with others or within a part of the network, and says what else does not hold.
func vet(r *dialect.Reading, pod *corev1.Pod, _ *model.PodSpec) {
	if isSeveral := strings.Contains(pod.Annotations[groupsKey], ","); isSeveral { // it is a list in JSON, which may name just the pod's own
		r.Forbid(pod.Annotations, groupsKey)
	}
	r.Forbid(pod.Annotations, prefix+"network-topology-spec")
	r.WarnIf(pod.Labels[quotaKey] != "", "label "+quotaKey, "berth reads no ElasticQuota; name a Queue in berth.dev/queue")
}
