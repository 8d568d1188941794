package ingest

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	scheduling "k8s.io/component-helpers/scheduling/corev1"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
	"berth.dev/berth/internal/rules"
)

// Schedules reports whether a pod is berth's to place and to evict. A mirror pod is the kubelet's, whichever
// scheduler it names: deleting it would free no room.
func (t Translator) Schedules(pod *corev1.Pod) bool {
	_, isMirror := pod.Annotations[corev1.MirrorPodAnnotationKey]
	return !isMirror && slices.Contains(t.SchedulerNames, pod.Spec.SchedulerName)
}

func isNodesOwn(pod *corev1.Pod) bool {
	_, isMirror := pod.Annotations[corev1.MirrorPodAnnotationKey]
	owner := metav1.GetControllerOfNoCopy(pod)
	return isMirror || (owner != nil && owner.Kind == "DaemonSet")
}

func (t Translator) pod(pod *corev1.Pod) *model.PodSpec {
	spec := &model.PodSpec{
		Key: model.Key{Namespace: pod.Namespace, Name: pod.Name}, UID: pod.UID, Labels: model.PackLabels(pod.Labels),
		NodeName: pod.Spec.NodeName, Nominated: pod.Status.NominatedNodeName, Priority: scheduling.PodPriority(pod), PriorityClass: pod.Spec.PriorityClassName,
		Created: pod.CreationTimestamp.Time, Deleting: pod.DeletionTimestamp != nil,
		Uses: rules.Uses(pod), Scheduled: ScheduledTime(pod), NeverPreempts: neverPreempts(pod.Spec.PreemptionPolicy),
	}
	if spec.Grace = gracePeriod(pod); spec.Deleting {
		spec.DeleteBy = pod.DeletionTimestamp.Time
	}
	switch pod.Status.Phase {
	case corev1.PodSucceeded:
		spec.Outcome, spec.Ended = model.Succeeded, endTime(pod)
	case corev1.PodFailed:
		spec.Outcome, spec.Ended = model.Failed, endTime(pod)
	default:
	}
	tooLarge := checkPod(pod)
	if tooLarge != nil {
		pod = withoutRules(pod)
		spec.Uses = rules.Uses(pod)
	}
	if !t.Schedules(pod) {
		spec.Needs, spec.IsNodesOwn = rules.Footprint(pod), isNodesOwn(pod)
		readShare(pod, spec)
		return spec
	}
	var gated, unkept reason.Reason
	if len(pod.Spec.SchedulingGates) > 0 {
		gated = reason.Gated{}
	}
	spec.Needs, unkept = rules.Needs(pod)
	spec.Blocked = cmp.Or(gated, tooLarge, unkept, readShare(pod, spec))
	spec.Pin, spec.Index, spec.Destinations = pin(pod), index(pod), Destinations(pod)
	spec.Nominations = model.Nominations(pod.Annotations[v1alpha1.NominationsAnnotation])
	spec.Preempted, spec.IsDisrupted = isPreempted(pod), isDisrupted(pod)
	spec.Membership, spec.Implied = membership(pod)
	protectPod(pod, spec)
	t.readForeign(pod, spec)
	if t.Redacted {
		restoreDerived(pod, spec)
	}
	if spec.Implied != nil { // its gang may go by an older pod's labels
		limitGang(spec.Implied)
		spec.Blocked = cmp.Or(spec.Blocked, spec.Implied.Invalid)
	}
	readFailures(pod, spec)
	if spec.GangKey.Lone && spec.Outcome != model.Unfinished && !t.isOfAny {
		spec.Membership, spec.Implied = model.Membership{}, nil // its end matters to no one
	}
	return spec
}

// ScheduledTime is when a pod was bound, as near as it says.
func ScheduledTime(pod *corev1.Pod) time.Time {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Status == corev1.ConditionTrue && !condition.LastTransitionTime.IsZero() {
			return condition.LastTransitionTime.Time
		}
	}
	if pod.Status.StartTime != nil {
		return pod.Status.StartTime.Time
	}
	return pod.CreationTimestamp.Time
}

// Destinations returns those that a pod's status lists.
func Destinations(pod *corev1.Pod) model.Destinations {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == v1alpha1.DestinationsCondition {
			return model.Destinations(condition.Message)
		}
	}
	return ""
}

// indexLabels are where controllers put a pod's place among its like.
var indexLabels = []string{
	v1alpha1.IndexLabel, batchv1.JobCompletionIndexAnnotation, "leaderworkerset.sigs.k8s.io/worker-index",
	appsv1.PodIndexLabel, "training.kubeflow.org/replica-index",
}

// index returns a pod's index, by label or else from the number that ends a name that was not generated, or -1.
func index(pod *corev1.Pod) int {
	var text string
	if pod.GenerateName == "" {
		text = pod.Name[strings.LastIndexByte(pod.Name, '-')+1:]
	}
	for _, label := range slices.Backward(indexLabels) {
		text = cmp.Or(pod.Labels[label], text)
	}
	if text == "" || strings.Trim(text, "0123456789") != "" || len(text) > 9 {
		return -1
	}
	number, _ := strconv.Atoi(text) // it is a few digits
	return number
}

func endTime(pod *corev1.Pod) time.Time {
	times := []time.Time{pod.CreationTimestamp.Time}
	for i := range pod.Status.ContainerStatuses {
		if ended := pod.Status.ContainerStatuses[i].State.Terminated; ended != nil {
			times = append(times, ended.FinishedAt.Time)
		}
	}
	for _, condition := range pod.Status.Conditions {
		times = append(times, condition.LastTransitionTime.Time)
	}
	return slices.MaxFunc(times, time.Time.Compare)
}
