package ingest

import (
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

// job returns nil for another scheduler's Job, and for one in a manifest that no pod could name.
func (t Translator) job(job *batchv1.Job) model.Object {
	pod := &corev1.Pod{ObjectMeta: job.Spec.Template.ObjectMeta, Spec: job.Spec.Template.Spec}
	if job.UID == "" || !t.Schedules(pod) {
		return nil
	}
	pod.Namespace, pod.OwnerReferences = job.Namespace, []metav1.OwnerReference{*metav1.NewControllerRef(job, batchv1.SchemeGroupVersion.WithKind("Job"))}
	spec := &model.Job{
		Key: model.Key{Namespace: job.Namespace, Name: job.Name}, UID: job.UID, Gang: GangOf(pod, nil), IsSuspended: ptr.Deref(job.Spec.Suspend, false),
		WaitsForPods: job.Spec.PodFailurePolicy != nil || ptr.Deref(job.Spec.PodReplacementPolicy, "") == batchv1.Failed,
	}
	if end := endOf(job.Status.Conditions); end != nil {
		spec.Ended = end.LastTransitionTime.Time
	}
	if rule := ruleForEvictions(job); rule != nil && rule.Action != batchv1.PodFailurePolicyActionIgnore {
		spec.Warning = reason.Invalid{
			Field: "podFailurePolicy of Job " + job.Name,
			Fault: "an eviction can fail the Job; to spare it, put first the rule {action: Ignore, onPodConditions: [{type: DisruptionTarget}]}",
		}
	}
	return spec
}

// endOf returns the condition which says that a Job has failed or completed, or is about to. It is nil if there is none.
func endOf(conditions []batchv1.JobCondition) *batchv1.JobCondition {
	ends := []batchv1.JobConditionType{batchv1.JobFailureTarget, batchv1.JobFailed, batchv1.JobSuccessCriteriaMet, batchv1.JobComplete}
	for i, c := range conditions {
		if c.Status == corev1.ConditionTrue && slices.Contains(ends, c.Type) {
			return &conditions[i]
		}
	}
	return nil
}

// CountsEvictions reports whether a Job's owner has asked that an evicted pod count as a failed one.
func CountsEvictions(job *batchv1.Job) bool {
	rule := ruleForEvictions(job)
	return rule != nil && rule.OnExitCodes == nil && rule.Action != batchv1.PodFailurePolicyActionIgnore
}

// ruleForEvictions returns the first rule that names evictions, or that fails the Job on the exit codes of SIGKILL or
// SIGTERM. The Job controller applies that even to a pod which it does not count.
func ruleForEvictions(job *batchv1.Job) *batchv1.PodFailurePolicyRule {
	const killed, terminated = 137, 143
	rules := ptr.Deref(job.Spec.PodFailurePolicy, batchv1.PodFailurePolicy{}).Rules
	for i, rule := range rules {
		fails := func(code int32) bool {
			on := rule.OnExitCodes
			return on != nil && rule.Action == batchv1.PodFailurePolicyActionFailJob &&
				slices.Contains(on.Values, code) == (on.Operator == batchv1.PodFailurePolicyOnExitCodesOpIn)
		}
		if fails(killed) || fails(terminated) || slices.ContainsFunc(rule.OnPodConditions, func(on batchv1.PodFailurePolicyOnPodConditionsPattern) bool {
			return on.Type == corev1.DisruptionTarget && (on.Status == "" || on.Status == corev1.ConditionTrue)
		}) {
			return &rules[i]
		}
	}
	return nil
}
