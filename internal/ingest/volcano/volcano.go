// Package volcano speaks Volcano's API: it reads its objects, and says what its scheduler and its controller would write.
package volcano

import (
	"cmp"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"berth.dev/berth/internal/ingest/dialect"
	"berth.dev/berth/internal/kinds"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

// SchedulerName is the name under which berth takes Volcano's place.
const SchedulerName = "volcano"

const (
	kind = "volcano"

	groupKey       = "scheduling.k8s.io/group-name"
	queueKey       = "scheduling.volcano.sh/queue-name"
	roleKey        = "volcano.sh/task-spec"
	preemptableKey = "volcano.sh/preemptable"
	cooldownKey    = "volcano.sh/cooldown-time"
	priorityKey    = "volcano.sh/task-priority"
	tierKey        = "volcano.sh/network-topology-highest-tier"
	numaKey        = "volcano.sh/numa-topology-policy"
	nodeGroupKey   = "volcano.sh/nodegroup-name"
	revocableKey   = "volcano.sh/revocable-zone"
)

// The kinds of Volcano's groups and queues.
var (
	PodGroups = kinds.Of[PodGroup]("scheduling.volcano.sh/v1beta1", "podgroups", kinds.Namespaced, kinds.Optional)
	Queues    = kinds.Of[Queue]("scheduling.volcano.sh/v1beta1", "queues", kinds.Cluster, kinds.Optional)
)

// Dialect is Volcano's.
var Dialect = dialect.Dialect{
	Kinds: []kinds.Kind{PodGroups, Queues, kinds.Of[HyperNode]("topology.volcano.sh/v1alpha1", "hypernodes", kinds.Cluster, kinds.Optional)},
	Join:  join, Adopt: adopt, Cards: cards, Share: share, Vet: vet,
}

// vet refuses the older way to share a GPU, whose device plugin fails a pod for which Volcano has not picked a card.
func vet(r *dialect.Reading, _ *corev1.Pod, spec *model.PodSpec) {
	for _, each := range spec.Needs.Amounts {
		if name := string(each.Resource); strings.HasPrefix(name, "volcano.sh/gpu-") {
			r.Refuse(reason.Unsupported{Field: "the request for " + name})
		}
	}
}

func join(r *dialect.Reading, pod *corev1.Pod, spec *model.PodSpec) bool {
	// A DaemonSet's pod has its rights to its node only as a gang of one.
	if spec.Pin.DaemonSet != "" || !dialect.Enlist(pod, spec, kind, pod.Annotations[groupKey], cmp.Or(pod.Annotations[roleKey], pod.Labels[roleKey])) {
		return false
	}
	readPod(r, pod, spec)
	return true
}

// adopt takes a pod that Volcano's controller has yet to make a PodGroup for. That group may have a minimum or a
// topology, so only a pod that could have neither goes ahead.
func adopt(r *dialect.Reading, pod *corev1.Pod, spec *model.PodSpec) bool {
	if pod.Spec.SchedulerName != SchedulerName {
		return false
	}
	readPod(r, pod, spec)
	spec.Implied.Queue = cmp.Or(spec.Implied.Queue, pod.Annotations[queueKey])
	isStored, isOwned := pod.UID != "", metav1.GetControllerOfNoCopy(pod) != nil
	if spec.Pin.DaemonSet == "" && ((isStored && isOwned) || pod.Annotations[tierKey] != "") {
		r.Refuse(reason.Ungrouped{Controller: "Volcano's controller"})
	}
	return true
}

func readPod(r *dialect.Reading, pod *corev1.Pod, spec *model.PodSpec) {
	spec.Signals.Shielded = isShielded(r, &pod.ObjectMeta)
	spec.OwnCooldown = cmp.Or(spec.OwnCooldown, r.Span(cooldownKey, cmp.Or(pod.Labels[cooldownKey], pod.Annotations[cooldownKey])))
	if policy := pod.Annotations[numaKey]; policy != "none" && policy != "best-effort" {
		r.Forbid(pod.Annotations, numaKey)
	}
	r.Ignore(pod.Annotations, priorityKey, revocableKey, "volcano.sh/resource-strategy-scoring-type")
}

func isShielded(r *dialect.Reading, meta *metav1.ObjectMeta) bool {
	text := cmp.Or(meta.Annotations[preemptableKey], meta.Labels[preemptableKey], "true")
	preemptable, err := strconv.ParseBool(text)
	r.WarnIf(err != nil, preemptableKey, "%.64q is neither true nor false; it counts as false", text)
	return !preemptable
}
