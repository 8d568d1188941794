package inspect

import (
	"encoding/json"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/ingest"
	"berth.dev/berth/internal/ingest/dialect"
	"berth.dev/berth/internal/model"
)

// A Pod is a pod of any scheduler's.
type Pod struct {
	Name string `json:"name"`
	// Gang is the one that berth would put it in.
	Gang      ID              `json:"gang"`
	Scheduler string          `json:"scheduler"`
	Phase     corev1.PodPhase `json:"phase,omitempty"`
	Node      string          `json:"node,omitempty"`
	// Nominated is the node where room is held for it.
	Nominated string `json:"nominated,omitempty"`
	// Reason and Message are those of its PodScheduled condition, while it waits.
	Reason  string `json:"reason,omitempty"`
	Message string `json:"message,omitempty"`
	// CheckpointBy is set while it is asked to checkpoint before it is evicted.
	CheckpointBy time.Time `json:"checkpointBy,omitzero"`

	// Queue is the one that its label names, and GPUs counts the accelerators that it requests.
	Queue string  `json:"-"`
	GPUs  float64 `json:"-"`

	Created time.Time `json:"-"`
	Bound   time.Time `json:"-"`
	// Stem is the name of its controller, or else its generateName.
	Stem    string               `json:"-"`
	UID     types.UID            `json:"-"`
	Owner   types.UID            `json:"-"`
	Outlook *v1alpha1.PodOutlook `json:"-"`
	Marks   []string             `json:"-"`
}

// PodOf reads a pod. Where a dialect groups pods by their owners, it takes the pod's controller for the topmost.
func PodOf(object runtime.Object) (Pod, bool) { return PodAmong(object, nil) }

// IgnoringErrors takes an owner that cannot be read for one that is missing, since a person may read fewer than berth.
func IgnoringErrors(owners dialect.OwnerReader) dialect.OwnerReader {
	return func(namespace string, ref *metav1.OwnerReference) (*dialect.Owner, error) {
		owner, _ := owners(namespace, ref)
		return owner, nil
	}
}

// PodAmong is PodOf for those who can read owners.
func PodAmong(object runtime.Object, owners dialect.OwnerReader) (Pod, bool) {
	pod, is := typed(object).(*corev1.Pod)
	if !is {
		return Pod{}, false
	}
	p := Pod{
		Name: pod.Name, Gang: IDOf(ingest.GangOf(pod, owners)), Scheduler: pod.Spec.SchedulerName, Phase: pod.Status.Phase, Node: pod.Spec.NodeName,
		Created: pod.CreationTimestamp.Time, UID: pod.UID, Queue: pod.Labels[v1alpha1.QueueLabel], GPUs: gpusOf(pod), Stem: pod.GenerateName,
		Marks: marksOf(pod),
	}
	if owner := metav1.GetControllerOfNoCopy(pod); owner != nil {
		p.Owner, p.Stem = owner.UID, owner.Name
	}
	if deadline := pod.Annotations[v1alpha1.CheckpointDeadlineAnnotation]; deadline != "" {
		p.CheckpointBy, _ = time.Parse(time.RFC3339, deadline) // zero if someone has spoilt it
	}
	if !p.Waits() {
		p.Bound = ingest.ScheduledTime(pod)
		return p, true
	}
	p.Nominated = pod.Status.NominatedNodeName
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Status == corev1.ConditionFalse {
			p.Reason, p.Message = condition.Reason, condition.Message
		}
	}
	if text := pod.Annotations[v1alpha1.OutlookAnnotation]; text != "" && json.Unmarshal([]byte(text), &p.Outlook) != nil {
		p.Outlook = nil
	}
	return p, true
}

func gpusOf(pod *corev1.Pod) (gpus float64) {
	for i := range pod.Spec.Containers {
		for name, amount := range pod.Spec.Containers[i].Resources.Requests {
			gpus += GPUsIn(name, amount)
		}
	}
	return gpus
}

// GPUsIn returns how many accelerators some of a resource comes to.
func GPUsIn(name corev1.ResourceName, amount resource.Quantity) float64 {
	if !model.IsAccelerator(name) {
		return 0
	}
	return model.SizeOf(model.Count(name, 1)) * min(amount.AsApproximateFloat64(), model.MaxAmount)
}

// Waits reports whether the pod wants a node.
func (p *Pod) Waits() bool { return p.Node == "" && !ingest.HasEnded(p.Phase) }
