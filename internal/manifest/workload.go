package manifest

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"berth.dev/berth/internal/ingest/operator"
)

// workload is an object that a controller would make pods for.
type workload struct {
	object
	hasStatus     bool
	template      *corev1.PodTemplateSpec
	count         int32
	countField    jsontext.Pointer
	firstOrdinal  int
	templateField jsontext.Pointer
	// suspension is the field that keeps it from making pods, if one does.
	suspension jsontext.Pointer
	// role follows its name in those of its pods, if it has several templates.
	role string
	// volumeClaims are made for each pod, and named after it.
	volumeClaims []corev1.PersistentVolumeClaim
	// finish adds what the controller would to the pod with that ordinal. It may be nil.
	finish func(pod *corev1.Pod, ordinal int)
}

// isLive reports whether a real controller has already made whatever pods are due.
func (w *workload) isLive() bool { return wasStored(w) && w.hasStatus }

func asWorkload(o object) (*workload, bool) {
	switch o := o.(type) {
	case *batchv1.Job:
		return fromJob(o), true
	case *appsv1.Deployment:
		return fromDeployment(o), true
	case *appsv1.StatefulSet:
		return fromStatefulSet(o), true
	case *appsv1.ReplicaSet:
		return newWorkload(o, o.Status, &o.Spec.Template, o.Spec.Replicas), true
	default:
		return nil, false
	}
}

func newWorkload[Status any](o object, status Status, template *corev1.PodTemplateSpec, replicas *int32) *workload {
	return &workload{
		object:        o,
		hasStatus:     !reflect.ValueOf(status).IsZero(),
		template:      template,
		count:         ptr.Deref(replicas, 1),
		countField:    "/spec/replicas",
		templateField: "/spec/template",
	}
}

func fromJob(job *batchv1.Job) *workload {
	spec := &job.Spec
	w := newWorkload(job, job.Status, &spec.Template, spec.Parallelism)
	w.countField = "/spec/parallelism"
	if spec.Completions != nil && *spec.Completions < w.count {
		w.count, w.countField = *spec.Completions, "/spec/completions"
	}
	if ptr.Deref(spec.Suspend, false) {
		w.suspension = "/spec/suspend"
	}
	w.finish = func(pod *corev1.Pod, ordinal int) {
		if !ptr.Deref(spec.ManualSelector, false) {
			uid := string(pod.OwnerReferences[0].UID)
			metav1.SetMetaDataLabel(&pod.ObjectMeta, batchv1.JobNameLabel, job.Name)
			metav1.SetMetaDataLabel(&pod.ObjectMeta, batchv1.ControllerUidLabel, uid)
			metav1.SetMetaDataLabel(&pod.ObjectMeta, "job-name", job.Name)
			metav1.SetMetaDataLabel(&pod.ObjectMeta, "controller-uid", uid)
		}
		if ptr.Deref(spec.CompletionMode, "") == batchv1.IndexedCompletion {
			metav1.SetMetaDataLabel(&pod.ObjectMeta, batchv1.JobCompletionIndexAnnotation, strconv.Itoa(ordinal))
			metav1.SetMetaDataAnnotation(&pod.ObjectMeta, batchv1.JobCompletionIndexAnnotation, strconv.Itoa(ordinal))
		}
	}
	return w
}

func fromDeployment(deployment *appsv1.Deployment) *workload {
	w := newWorkload(deployment, deployment.Status, &deployment.Spec.Template, deployment.Spec.Replicas)
	if deployment.Spec.Paused {
		w.suspension = "/spec/paused"
	}
	revision := hash(w.template.String())[:10]
	w.finish = func(pod *corev1.Pod, _ int) {
		metav1.SetMetaDataLabel(&pod.ObjectMeta, appsv1.DefaultDeploymentUniqueLabelKey, revision)
		owner := &pod.OwnerReferences[0]
		owner.Kind, owner.Name = "ReplicaSet", deployment.Name+"-"+revision
		owner.UID = madeUpUID(key{owner.Kind, pod.Namespace, owner.Name})
	}
	return w
}

func fromStatefulSet(set *appsv1.StatefulSet) *workload {
	w := newWorkload(set, set.Status, &set.Spec.Template, set.Spec.Replicas)
	w.volumeClaims = set.Spec.VolumeClaimTemplates
	if set.Spec.Ordinals != nil {
		w.firstOrdinal = int(set.Spec.Ordinals.Start)
	}
	for _, claim := range set.Spec.VolumeClaimTemplates {
		volumes := &w.template.Spec.Volumes
		*volumes = slices.DeleteFunc(*volumes, func(v corev1.Volume) bool { return v.Name == claim.Name })
		*volumes = append(*volumes, corev1.Volume{Name: claim.Name})
	}
	w.finish = func(pod *corev1.Pod, ordinal int) {
		metav1.SetMetaDataLabel(&pod.ObjectMeta, appsv1.StatefulSetPodNameLabel, pod.Name)
		metav1.SetMetaDataLabel(&pod.ObjectMeta, appsv1.PodIndexLabel, strconv.Itoa(ordinal))
		claimed := pod.Spec.Volumes[max(0, len(pod.Spec.Volumes)-len(set.Spec.VolumeClaimTemplates)):]
		for i := range claimed {
			claimed[i].PersistentVolumeClaim = &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claimed[i].Name + "-" + pod.Name}
		}
	}
	return w
}

// findOwners returns the workloads whose pods, or the workloads that make those, are in the input.
func findOwners(entries []entry) map[key]bool {
	owners := map[key]bool{}
	for _, e := range entries {
		namespace := e.object.GetNamespace()
		for _, owner := range e.object.GetOwnerReferences() {
			switch e.object.(type) {
			case *corev1.Pod, *appsv1.ReplicaSet, *appsv1.StatefulSet, *batchv1.Job, *operator.Workload:
				owners[key{owner.Kind, namespace, owner.Name}] = true
				revision := e.object.GetLabels()[appsv1.DefaultDeploymentUniqueLabelKey]
				if name, ok := strings.CutSuffix(owner.Name, "-"+revision); ok && owner.Kind == "ReplicaSet" {
					owners[key{"Deployment", namespace, name}] = true
				}
			}
		}
	}
	return owners
}

func (s *store) appendPods(objects []runtime.Object, e entry, w *workload, classes priorityClasses) ([]runtime.Object, *flaw) {
	if s.isSuspended(e, w.suspension) || w.count == 0 {
		return objects, nil
	}
	if flaw := cmp.Or(s.reserve(w), classes.resolve(&w.template.Spec, w.templateField+"/spec")); flaw != nil {
		return objects, flaw
	}
	model := corev1.Pod{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
		ObjectMeta: metav1.ObjectMeta{
			Namespace:         w.GetNamespace(),
			Labels:            w.template.Labels,
			Annotations:       w.template.Annotations,
			CreationTimestamp: w.GetCreationTimestamp(),
			OwnerReferences:   controlledBy(w),
		},
		Spec: w.template.Spec,
	}
	// Containers are most of a pod, and the same in all, so the pods share the template's.
	model.Spec.InitContainers, model.Spec.Containers = nil, nil
	prefix := key{"Pod", model.Namespace, w.GetName() + w.role + "-"}
	for i := range int(w.count) {
		if err := checkMemory(); err != nil {
			return objects, flawf(w.countField, "%v", err)
		}
		pod := model.DeepCopy()
		pod.Spec.InitContainers, pod.Spec.Containers = w.template.Spec.InitContainers, w.template.Spec.Containers
		pod.Name = s.generateName(prefix, w.firstOrdinal)
		if w.finish != nil {
			w.finish(pod, w.firstOrdinal+i)
		}
		defaultPod(pod)
		if why := s.quotas.admit(pod); why != "" {
			s.note(e, flawf(w.countField, "%s, so it would refuse %d of %d pods", why, int(w.count)-i, w.count))
			break
		}
		objects = append(objects, pod)
		for _, claim := range w.volumeClaims {
			objects = s.appendVolumeClaim(objects, metav1.ObjectMeta{Namespace: pod.Namespace, Name: claim.Name + "-" + pod.Name}, &claim.Spec)
		}
	}
	return objects, nil
}

func (s *store) isSuspended(e entry, by jsontext.Pointer) bool {
	if by != "" {
		s.note(e, flawf(by, "it is suspended, so it has no pods"))
	}
	return by != ""
}

func controlledBy(o object) []metav1.OwnerReference {
	owner := metav1.NewControllerRef(o, o.GetObjectKind().GroupVersionKind())
	owner.UID = cmp.Or(owner.UID, madeUpUID(keyOf(o)))
	return []metav1.OwnerReference{*owner}
}

// reserve counts a workload's pods against the limits.
func (s *store) reserve(w *workload) *flaw {
	switch pods := s.expandedPods + int64(w.count); {
	case w.count < 0:
		return flawf(w.countField, "%d is negative", w.count)
	case pods > maxExpandedPods:
		return flawf(w.countField, "workloads expand to over the limit of %d pods", maxExpandedPods)
	case pods+int64(len(s.entries)) > maxObjects:
		return flawf(w.countField, "%v", errTooManyObjects)
	}
	s.expandedPods += int64(w.count)
	return nil
}

// madeUpUID tells owners apart, and is the same in every run.
func madeUpUID(k key) types.UID {
	return types.UID(hash(k.kind + "/" + k.namespace + "/" + k.name))
}

func hash(text string) string {
	h := fnv.New64a()
	h.Write([]byte(text))
	return fmt.Sprintf("%016x", h.Sum64())
}
