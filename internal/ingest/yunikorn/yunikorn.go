// Package yunikorn reads the labels and annotations by which YuniKorn knows applications and their task groups.
package yunikorn

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"berth.dev/berth/internal/ingest/dialect"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/rules"
)

// SchedulerName is the name under which berth takes YuniKorn's place.
const SchedulerName = "yunikorn"

const (
	prefix        = "yunikorn.apache.org/"
	groupsKey     = prefix + "task-groups"
	parametersKey = prefix + "schedulingPolicyParameters"

	defaultTimeout = 15 * time.Minute
)

// Dialect is YuniKorn's, which has no objects.
var Dialect = dialect.Dialect{Join: join, Adopt: adopt}

// QueueName returns berth's name for a queue's path: root.a.b is a.b.
func QueueName(path string) string {
	return strings.ReplaceAll(strings.TrimPrefix(strings.ToLower(path), "root."), "_", "-")
}

func queueOf(pod *corev1.Pod) string {
	return QueueName(cmp.Or(pod.Labels[prefix+"queue"], pod.Annotations[prefix+"queue"], pod.Labels["queue"]))
}

// adopt takes a pod in no task group, which is a gang of one whatever its application.
func adopt(_ *dialect.Reading, pod *corev1.Pod, spec *model.PodSpec) bool {
	if pod.Spec.SchedulerName != SchedulerName {
		return false
	}
	spec.Implied.Queue = cmp.Or(spec.Implied.Queue, queueOf(pod))
	return true
}

// join makes one gang of the pods in an application's task groups. Any of them may declare those groups.
func join(r *dialect.Reading, pod *corev1.Pod, spec *model.PodSpec) bool {
	declared := pod.Annotations[groupsKey]
	if declared == "" && pod.Annotations[prefix+"task-group-name"] == "" {
		return false
	}
	application := cmp.Or(pod.Labels[prefix+"app-id"], pod.Annotations[prefix+"app-id"], pod.Labels["applicationId"], pod.Labels["spark-app-selector"],
		"yunikorn-"+pod.Namespace+"-autogen")
	gang := dialect.Gather(pod, spec, dialect.GangName(strings.ToLower(application), SchedulerName+application))
	if declared == "" {
		spec.Implied = nil
		return true
	}
	root := &model.GroupSpec{}
	root.Min, gang.MinResources = taskGroups(r, declared)
	gang.Queue, gang.HealTimeout, spec.Wave.First = queueOf(pod), timeout(r, pod.Annotations[parametersKey]), 1
	if pod.Annotations[prefix+"task-group-name"] == "" { // it is one more than the groups count
		root.Min++
	}
	r.Finish(gang, root)
	r.Unkept = nil // the gang has them
	return true
}

type taskGroup struct {
	Name        string                         `json:"name"`
	MinMember   int32                          `json:"minMember"`
	MinResource map[corev1.ResourceName]amount `json:"minResource"`
}

// An amount is a quantity that is not parsed until it is known to be short. A long exponent would take minutes.
type amount struct{ resource.Quantity }

var shortQuantity = regexp.MustCompile(`^"?[0-9.]{1,30}([A-Za-z]{1,2}|[eE][-+]?[0-9]{1,2})?"?$`)

func (a *amount) UnmarshalJSON(text []byte) error {
	if !shortQuantity.Match(text) {
		return resource.ErrFormatWrong
	}
	return a.Quantity.UnmarshalJSON(text)
}

// taskGroups returns how many pods the groups have together, and what those ask for.
func taskGroups(r *dialect.Reading, text string) (pods int, total model.Amounts) {
	const field = "annotation " + groupsKey
	var groups []taskGroup
	err := json.Unmarshal([]byte(text), &groups)
	r.Require(err == nil, field, "%v", err)
	sums := map[corev1.ResourceName]float64{}
	for _, group := range groups {
		r.Require(group.Name != "" && group.MinMember > 0 && len(group.MinResource) > 0, field, "each group needs a name, a minMember above 0 and a minResource")
		members := r.Minimum(field, group.MinMember)
		pods += members
		for name, each := range group.MinResource {
			sums[name] += float64(members) * float64(rules.Amounts(corev1.ResourceList{name: each.Quantity})[0].Value)
		}
	}
	r.Require(pods > 0 && pods <= dialect.MaxMinimum, field, "the groups have %d members, which is not from 1 to %d", pods, dialect.MaxMinimum)
	for _, name := range slices.Sorted(maps.Keys(sums)) {
		if sums[name] > 0 {
			total = append(total, model.Amount{Resource: name, Value: int64(min(sums[name], model.MaxAmount))})
		}
	}
	return pods, total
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
