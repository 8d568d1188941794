package kai

import (
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/ingest/dialect"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

const (
	defaultQueuePriority = 100
	megabyte             = 1e6
)

// Queue is a queue.
type Queue struct {
	dialect.Meta `json:",inline"`

	Spec struct {
		Parent    string `json:"parentQueue"`
		Priority  *int32 `json:"priority"`
		Resources struct {
			GPU    terms `json:"gpu"`
			CPU    terms `json:"cpu"`
			Memory terms `json:"memory"`
		} `json:"resources"`
		PreemptMinRuntime string `json:"preemptMinRuntime"`
		ReclaimMinRuntime string `json:"reclaimMinRuntime"`
	} `json:"spec"`
}

// terms are in GPUs, millicores or megabytes. What is unset is zero, and what is negative has no bound.
type terms struct {
	Quota  float64 `json:"quota"`
	Limit  float64 `json:"limit"`
	Weight float64 `json:"overQuotaWeight"`
}

// DeepCopyObject implements runtime.Object.
func (q *Queue) DeepCopyObject() runtime.Object { return dialect.Clone(q) }

// Translate implements dialect.Object.
func (q *Queue) Translate(r *dialect.Reading) model.Object {
	if !r.StandsInFor(SchedulerName) {
		return nil
	}
	gpu, cpu, memory := q.Spec.Resources.GPU, q.Spec.Resources.CPU, q.Spec.Resources.Memory
	spec := &model.QueueSpec{
		Name: q.Name, UID: q.UID, Kind: kind, Parent: q.Spec.Parent, State: v1alpha1.QueueOpen, MinWait: model.DefaultMinWait,
		Weight: min(max(gpu.Weight, 0), math.MaxInt32), Priority: ptr.Deref(q.Spec.Priority, defaultQueuePriority),
		MinRuntime: model.MinRuntime{
			Preempt: r.Span("spec.preemptMinRuntime", q.Spec.PreemptMinRuntime), Reclaim: r.Span("spec.reclaimMinRuntime", q.Spec.ReclaimMinRuntime),
		},
	}
	gpu.addTo(spec, reason.AllGPUs, model.Whole)
	cpu.addTo(spec, corev1.ResourceCPU, 1)
	memory.addTo(spec, corev1.ResourceMemory, megabyte)
	gpu.addTo(spec, model.GPU, model.Whole)
	if pool := q.Labels[PoolLabel]; pool != "" {
		spec.NodeSelector = nodesOf(r, q.Labels)
		spec.Pool = &model.PoolSpec{Name: pool, Nodes: labels.SelectorFromValidatedSet(labels.Set{PoolLabel: pool})}
		// All of its work is in the pool, so the same amounts hold there and overall.
		spec.Deserved = append(spec.Deserved, slices.Clone(spec.Deserved).InPool(pool)...).Sorted()
		spec.Limit = append(spec.Limit, slices.Clone(spec.Limit).InPool(pool)...).Sorted()
		spec.Invalid = r.Fault
	}
	r.WarnIf(cpu.Weight != gpu.Weight || memory.Weight != gpu.Weight, "spec.resources", "the GPUs' overQuotaWeight holds for CPU and memory too")
	return spec
}

func (t terms) addTo(spec *model.QueueSpec, resource corev1.ResourceName, unit float64) {
	amount := func(value float64) model.Amount {
		if value < 0 {
			return model.Amount{Resource: resource, Value: model.MaxAmount}
		}
		return model.Amount{Resource: resource, Value: int64(min(math.Round(value*unit), model.MaxAmount))}
	}
	if spec.Deserved = append(spec.Deserved, amount(t.Quota)); t.Limit >= 0 {
		spec.Limit = append(spec.Limit, amount(t.Limit))
	}
}
