package replay

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/ingest"
	"berth.dev/berth/internal/ingest/kai"
	"berth.dev/berth/internal/manifest"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/trace"
)

// A trace becomes API objects, and goes through ingest as a cluster's do, so that both mean the same.
var translator = ingest.Translator{SchedulerNames: []string{schedulerName}}

const (
	schedulerName = "berth"
	gpuResource   = "nvidia.com/gpu"
	modelLabel    = "nvidia.com/gpu.product"
	rackLabel     = "rack"
)

func resources(gpus int, milliCPU, memory int64) corev1.ResourceList {
	list := corev1.ResourceList{
		gpuResource:           *resource.NewQuantity(int64(gpus), resource.DecimalSI),
		corev1.ResourceCPU:    *resource.NewMilliQuantity(milliCPU, resource.DecimalSI),
		corev1.ResourceMemory: *resource.NewQuantity(memory, resource.BinarySI),
	}
	maps.DeleteFunc(list, func(_ corev1.ResourceName, q resource.Quantity) bool { return q.IsZero() })
	return list
}

func nodeObject(n trace.Node) *corev1.Node {
	columns := labels.Set{modelLabel: n.Model, rackLabel: n.Rack}
	maps.DeleteFunc(columns, func(_, value string) bool { return value == "" })
	node := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: n.Name, Labels: labels.Merge(n.Labels, columns)},
		Status:     corev1.NodeStatus{Allocatable: resources(n.GPUs, n.MilliCPU, n.Memory)},
	}
	manifest.DefaultNode(node)
	return node
}

func queueOf(j *trace.Job) string { return cmp.Or(j.Queue, model.DefaultQueue) }

// queueObjects returns the queues that are given, and a plain one for each other that a job names.
func queueObjects(given []*v1alpha1.Queue, jobs []trace.Job) []*v1alpha1.Queue {
	specs := map[string]v1alpha1.QueueSpec{}
	for i := range jobs {
		specs[queueOf(&jobs[i])] = v1alpha1.QueueSpec{}
	}
	for _, q := range given {
		specs[q.Name] = q.Spec
	}
	var queues []*v1alpha1.Queue
	for _, name := range slices.Sorted(maps.Keys(specs)) {
		q := &v1alpha1.Queue{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: specs[name]}
		q.Spec.NamespaceSelector = nil // a trace has no namespaces
		queues = append(queues, q)
	}
	return queues
}

func gangObject(j *job, now time.Time) *v1alpha1.Gang {
	set := j.Labels
	if j.User != "" {
		set = labels.Merge(set, labels.Set{v1alpha1.UserLabel: j.User})
	}
	var segments v1alpha1.Segments
	if j.SegmentSize > 0 {
		segments = v1alpha1.Segments{SegmentSize: new(int32(j.SegmentSize)), SegmentTopology: v1alpha1.Topology{Required: j.SegmentTopology}}
	}
	return &v1alpha1.Gang{
		ObjectMeta: metav1.ObjectMeta{Namespace: j.key.Namespace, Name: j.key.Name, Labels: set, CreationTimestamp: metav1.NewTime(now)},
		Spec: v1alpha1.GangSpec{
			Queue: queueOf(j.Job), Minimum: v1alpha1.Minimum{MinMember: new(int32(j.Minimum))}, Topology: v1alpha1.Topology{Required: j.Topology},
			MaxRuntime: optional(j.MaxRuntime), MaxWait: optional(j.MaxWait), Spares: int32(j.Spares), Segments: segments,
			Preemptibility: j.Preemptibility, MinNonPreemptible: j.MinNonPreemptible,
			Protection: v1alpha1.Protection{
				Cooling: v1alpha1.Cooling{Cooldown: written(j.Cooldown)}, MaxEvictions: j.MaxEvictions, CheckpointTimeout: written(j.CheckpointTimeout),
			},
		},
	}
}

func optional(d time.Duration) *v1alpha1.Duration {
	if d == 0 {
		return nil
	}
	return written(&d)
}

func written(d *time.Duration) *v1alpha1.Duration {
	if d == nil {
		return nil
	}
	return new(intstr.FromString(d.String()))
}

// podObject returns what one of a job's pods has in common with its replacements. It asks for nothing that the list
// of nodes is silent on.
func podObject(j *job, index int, offered corev1.ResourceList) *corev1.Pod {
	requests := resources(j.GPUsOf(index), j.MilliCPU, j.Memory)
	maps.DeleteFunc(requests, func(name corev1.ResourceName, _ resource.Quantity) bool {
		_, known := offered[name]
		return !known && name != gpuResource
	})
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: j.key.Namespace, Labels: map[string]string{v1alpha1.GangLabel: j.key.Name},
			OwnerReferences: []metav1.OwnerReference{{APIVersion: "batch/v1", Kind: "Job", Name: j.key.Name, UID: types.UID(j.key.Name), Controller: new(true)}},
		},
		Spec: corev1.PodSpec{
			SchedulerName: schedulerName, Priority: &j.Priority,
			Containers: []corev1.Container{{Resources: corev1.ResourceRequirements{Requests: requests}}},
		},
	}
	if j.Fraction > 0 {
		delete(requests, gpuResource)
		pod.Annotations = map[string]string{kai.FractionKey: strconv.FormatFloat(float64(j.Fraction)/model.Whole, 'f', -1, 64)}
	}
	if j.IsStateless {
		pod.Labels[v1alpha1.StatelessKey] = "true"
	}
	if j.Models != nil {
		pod.Spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{
			NodeSelectorTerms: []corev1.NodeSelectorTerm{{
				MatchExpressions: []corev1.NodeSelectorRequirement{{Key: modelLabel, Operator: corev1.NodeSelectorOpIn, Values: j.Models}},
			}},
		}}}
	}
	return pod
}
