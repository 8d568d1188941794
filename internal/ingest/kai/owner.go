package kai

import (
	"cmp"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"berth.dev/berth/internal/ingest/dialect"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

const (
	maxOwners = 8
	sparkApp  = "spark-app-selector"
	lwsPrefix = "leaderworkerset.sigs.k8s.io/"
)

var awaitsGrouper = reason.Ungrouped{Controller: "KAI's pod-grouper"}

// A workload is a pod's topmost owner, with the settings of the whole chain. The higher of two settings wins.
type workload struct {
	metav1.OwnerReference

	labels, annotations map[string]string
	// fields is nil if the owner was not read.
	fields map[string]any
}

// adopt does the work of KAI's pod-grouper, for a pod that has no PodGroup.
func adopt(r *dialect.Reading, pod *corev1.Pod, spec *model.PodSpec) bool {
	if pod.Spec.SchedulerName != SchedulerName || spec.Pin.DaemonSet != "" {
		return false
	}
	w := workloadOf(r, pod)
	if w.annotations[prefix+"skip-podgrouper"] == "true" {
		r.Refuse(reason.Ungrouped{Controller: "its creator"})
	}
	if w.annotations[prefix+"segment-size"] != "" {
		r.Refuse(awaitsGrouper)
	}
	group, gang := w.settings(pod), spec.Implied
	group.Queue = cmp.Or(group.Queue, gang.Queue)
	switch least := new(int32(1)); {
	case pod.Labels[sparkApp] != "":
		gang = dialect.Gather(pod, spec, dialect.GangName(pod.Labels[sparkApp], kind))
	case pod.Labels[lwsPrefix+"group-key"] != "":
		gang = dialect.Gather(pod, spec, dialect.GangName(pod.Labels[lwsPrefix+"name"], pod.Labels[lwsPrefix+"group-key"]))
		*least, group.MinMember = int32(r.MinimumIn("annotation "+lwsPrefix+"size", pod.Annotations[lwsPrefix+"size"])), least
		if policy, _, _ := unstructured.NestedString(w.fields, "spec", "startupPolicy"); policy == "LeaderReady" {
			spec.Wave.First = 1
		}
	case w.Kind != "" && w.Kind != "Deployment" && w.Kind != "ReplicaSet":
		gang = dialect.Gather(pod, spec, dialect.GangName(w.Name, kind+w.Kind+string(w.UID)))
		*least, group.MinMember = w.minimum(r), least
	}
	if gang.Invalid != nil {
		r.Refuse(gang.Invalid)
	}
	group.describe(r, gang)
	if gang.Invalid != nil {
		gang.Root = nil
	}
	r.Unkept = nil // the gang has them
	return true
}

func workloadOf(r *dialect.Reading, pod *corev1.Pod) *workload {
	w := &workload{labels: map[string]string{}, annotations: map[string]string{}}
	var object metav1.Object = pod
	for range maxOwners {
		maps.Copy(w.labels, object.GetLabels())
		maps.Copy(w.annotations, object.GetAnnotations())
		ref := metav1.GetControllerOfNoCopy(object)
		if ref == nil {
			break
		}
		if ref.Kind != "CronJob" { // each of its Jobs is a gang
			w.OwnerReference, w.fields = *ref, nil
		}
		if r.Owners == nil {
			break
		}
		owner, err := r.Owners(pod.Namespace, ref)
		if err != nil {
			r.Require(false, "metadata.ownerReferences", "cannot read its %s (%v), so it %s", ref.Kind, err, awaitsGrouper)
			break
		}
		if owner == nil {
			break
		}
		object, w.fields = owner, owner.Object
	}
	return w
}

func (w *workload) settings(pod *corev1.Pod) *groupSpec {
	usual := map[string]string{"Deployment": "inference", "ReplicaSet": "inference", "Notebook": "build"}[w.Kind]
	return &groupSpec{
		Queue:             cmp.Or(w.labels[prefix+"queue"], w.labels["project"]),
		PriorityClassName: cmp.Or(w.labels["priorityClassName"], pod.Spec.PriorityClassName, usual, "train"),
		Preemptibility:    w.labels[prefix+"preemptibility"],
		PreemptionDelay:   w.annotations[prefix+"preemption-delay"], StalenessGracePeriod: w.annotations[prefix+"staleness-grace-period"],
		Shape: Shape{Topology: constraint{
			Topology: w.annotations[prefix+"topology"],
			Required: w.annotations[prefix+"topology-required-placement"], Preferred: w.annotations[prefix+"topology-preferred-placement"],
		}},
	}
}

func (w *workload) minimum(r *dialect.Reading) int32 {
	if text := w.annotations[prefix+"batch-min-member"]; text != "" {
		return int32(r.MinimumIn("annotation "+prefix+"batch-min-member", text))
	}
	switch group, _, _ := strings.Cut(w.APIVersion, "/"); {
	case group == "kubeflow.org" && strings.HasSuffix(w.Kind, "Job") && w.fields != nil:
		return int32(min(w.replicas(), dialect.MaxMinimum+1))
	case group != "batch" && group != "apps" && w.Kind != "Pod" && w.Kind != "Notebook":
		r.Refuse(awaitsGrouper) // such as Ray and JobSet, which get trees of subgroups
	}
	return 1
}

// replicas returns the minimum of a Kubeflow job.
func (w *workload) replicas() (total int64) {
	if least, has, _ := unstructured.NestedInt64(w.fields, "spec", "runPolicy", "schedulingPolicy", "minAvailable"); has {
		return least
	}
	spec, _ := w.fields["spec"].(map[string]any)
	for field, value := range spec {
		roles, _ := value.(map[string]any)
		for role := range roles {
			replicas, has, _ := unstructured.NestedInt64(roles, role, "replicas")
			if !has {
				replicas = 1
			}
			if isLate := role == "Launcher" && spec["launcherCreationPolicy"] == "WaitForWorkersReady"; strings.HasSuffix(field, "ReplicaSpecs") && !isLate {
				total += replicas
			}
		}
	}
	return total
}
