// Package yunikorn reads the labels and annotations by which YuniKorn knows applications and their task groups.
package yunikorn

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"berth.dev/berth/internal/ingest/dialect"
	"berth.dev/berth/internal/ingest/wave"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
	"berth.dev/berth/internal/rules"
)

// SchedulerName is the name under which berth takes YuniKorn's place.
const SchedulerName = "yunikorn"

const (
	prefix        = "yunikorn.apache.org/"
	groupsKey     = prefix + "task-groups"
	preemptionKey = prefix + "allow-preemption"
	parametersKey = prefix + "schedulingPolicyParameters"

	// PlaceholderKey marks a pod that only holds room. Older releases of YuniKorn use the other key.
	PlaceholderKey, olderPlaceholderKey = "internal." + prefix + "placeholder", prefix + "placeholder"

	defaultTimeout = 15 * time.Minute
)

// Dialect is YuniKorn's, which has no objects.
var Dialect = dialect.Dialect{Join: join, Adopt: adopt, Vet: vet}

// isPlaceholder reports whether YuniKorn made a pod only to hold room. It is no member of its task group.
func isPlaceholder(pod *corev1.Pod) bool {
	return pod.Annotations[PlaceholderKey] == "true" || pod.Annotations[olderPlaceholderKey] == "true"
}

func vet(r *dialect.Reading, pod *corev1.Pod, _ *model.PodSpec) {
	if isPlaceholder(pod) {
		r.Refuse(reason.Invalid{Field: "annotation " + PlaceholderKey, Fault: "berth holds room without placeholders, so delete this one"})
	}
}

// QueueName returns berth's name for a queue's path: root.a.b is a.b.
func QueueName(path string) string {
	return strings.ReplaceAll(strings.TrimPrefix(strings.ToLower(path), "root."), "_", "-")
}

func queueOf(pod *corev1.Pod) string {
	return QueueName(cmp.Or(pod.Labels[QueueKey], pod.Annotations[QueueKey], pod.Labels["queue"]))
}

// adopt takes a pod in no task group, which is a gang of one whatever its application.
func adopt(_ *dialect.Reading, pod *corev1.Pod, spec *model.PodSpec) bool {
	if pod.Spec.SchedulerName != SchedulerName {
		return false
	}
	spec.Implied.Queue = cmp.Or(spec.Implied.Queue, queueOf(pod))
	return true
}

// applicationID is empty for a pod that names none.
func applicationID(pod *corev1.Pod) string {
	id := cmp.Or(pod.Labels[prefix+"app-id"], pod.Annotations[prefix+"app-id"], pod.Labels["applicationId"], pod.Labels["spark-app-selector"])
	if strings.HasSuffix(id, "-uniqueautogen") { // the admission controller's word for one application to a pod
		return ""
	}
	return id
}

// RankVictim notes what YuniKorn would go by to make a pod a late victim.
func RankVictim(pod *corev1.Pod, spec *model.PodSpec) {
	if pod.Spec.SchedulerName == SchedulerName {
		spec.Workload, spec.InheritsReluctance = applicationID(pod), pod.Annotations[preemptionKey] == ""
	}
}

// OptsOut reports whether a pod, or a PriorityClass for its pods, asks to be a late victim.
func OptsOut(object metav1.Object) bool { return object.GetAnnotations()[preemptionKey] == "false" }

// join makes one gang of the pods in an application's task groups. Any of them may declare those groups.
func join(r *dialect.Reading, pod *corev1.Pod, spec *model.PodSpec) bool {
	declared, own := pod.Annotations[groupsKey], pod.Annotations[prefix+"task-group-name"]
	if (declared == "" && own == "") || isPlaceholder(pod) {
		return false
	}
	queue := cmp.Or(spec.Implied.Queue, queueOf(pod))
	application := cmp.Or(applicationID(pod), "yunikorn-"+pod.Namespace+"-autogen")
	gang := dialect.Gather(pod, spec, dialect.GangName(strings.ToLower(application), SchedulerName+application))
	if spec.SubGroup = own; declared == "" {
		spec.Implied = nil
		return true
	}
	root := &model.GroupSpec{Min: readTaskGroups(r, pod, gang)}
	gang.Queue, gang.HealTimeout, spec.Forecaster = queue, timeout(r, pod.Annotations[parametersKey]), wave.Wave{First: 1}
	if gang.Expected[own] == nil { // it is one more than the groups count
		root.Min++
	}
	r.Finish(gang, root)
	r.Unkept = nil // the gang has them
	return true
}

type taskGroup struct {
	dialect.Placement

	Name        string              `json:"name"`
	MinMember   int32               `json:"minMember"`
	MinResource corev1.ResourceList `json:"minResource"`
	Spreads     []struct{}          `json:"topologySpreadConstraints"`
}

// readTaskGroups gives a gang a role for each group that a pod declares, and returns how many pods those have together.
func readTaskGroups(r *dialect.Reading, pod *corev1.Pod, gang *model.GangSpec) (pods int) {
	const field = "annotation " + groupsKey
	var groups []taskGroup
	err := dialect.Decode([]byte(pod.Annotations[groupsKey]), &groups)
	r.Require(err == nil, field, "%v", err)
	roles := map[string]int{}
	gang.Grouper, gang.Expected = &dialect.Roster{Roles: roles}, map[string]*model.Needs{}
	sums := map[corev1.ResourceName]float64{}
	for _, group := range groups {
		// KubeRay declares groups with no members or no resources, and YuniKorn still runs those pods.
		r.Require(group.Name != "", field, "each group needs a name")
		r.Require(gang.Expected[group.Name] == nil && !strings.Contains(group.Name, " "), field, "the name %.64q has a space, or is used twice", group.Name)
		hasPeers := group.Affinity != nil && (group.Affinity.PodAffinity != nil || group.Affinity.PodAntiAffinity != nil)
		r.WarnIf(hasPeers || len(group.Spreads) > 0, field, "room for %.64q is held without regard to its pod affinity and spread; each pod's own hold when it is placed", group.Name)
		for _, amount := range group.MinResource {
			r.Require(amount.Sign() >= 0, field, "the minResource of %.64q has a negative amount", group.Name)
		}
		if group.Tolerations == nil {
			group.Tolerations = pod.Spec.Tolerations
		}
		members, requests := r.Minimum(field, group.MinMember), group.MinResource
		pods, roles[group.Name], gang.Expected[group.Name] = pods+members, members, group.Expect(requests)
		for _, each := range rules.Amounts(requests) {
			sums[each.Resource] += float64(members) * float64(each.Value)
		}
	}
	r.Require(pods > 0 && pods <= dialect.MaxMinimum, field, "the groups have %d members, which is not from 1 to %d", pods, dialect.MaxMinimum)
	for _, name := range slices.Sorted(maps.Keys(sums)) {
		if sums[name] > 0 {
			gang.MinResources = append(gang.MinResources, model.Amount{Resource: name, Value: int64(min(sums[name], model.MaxAmount))})
		}
	}
	return pods
}

// timeout returns how long an application may hold room while it lacks members.
func timeout(r *dialect.Reading, parameters string) model.Span {
	span := model.Span{Length: defaultTimeout, IsSet: true}
	for parameter := range strings.FieldsSeq(parameters) {
		key, value, _ := strings.Cut(parameter, "=")
		if seconds, err := strconv.ParseUint(value, 10, 31); key == "placeholderTimeoutInSeconds" && err == nil && seconds > 0 {
			span.Length = time.Duration(seconds) * time.Second
		} else {
			r.WarnIf(true, "annotation "+parametersKey, "%.64q is ignored: a gang waits until it fits, and neither fails nor starts in part", parameter)
		}
	}
	return span
}
