package kai

import (
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"berth.dev/berth/internal/ingest/dialect"
	"berth.dev/berth/internal/kinds"
	"berth.dev/berth/internal/model"
)

// The keys by which pods share GPUs. A group is KAI's name for one GPU, for as long as that is shared.
const (
	FractionKey = "gpu-fraction"
	memoryKey   = "gpu-memory"
	devicesKey  = "gpu-fraction-num-devices"
	GroupLabel  = "runai-gpu-group"
	memoryLabel = "nvidia.com/gpu.memory"

	// ReservationNamespace has the pods by which the binder keeps shared GPUs from the kubelet's other pods.
	ReservationNamespace = "kai-resource-reservation"

	mostDevices = 1024
	tebibyte    = 1 << 20 // in MiB
)

// BindRequests is the kind by which KAI's binder is asked to bind a pod.
var BindRequests = kinds.Of[BindRequest]("scheduling.run.ai/v1alpha2", "bindrequests", kinds.Namespaced, kinds.Optional)

// cards reads the memory of a node's GPUs. Some versions of NVIDIA's feature discovery give it in bytes.
func cards(node *corev1.Node, spec *model.NodeSpec) {
	if memory, err := strconv.ParseInt(node.Labels[memoryLabel], 10, 64); err == nil && memory > 0 {
		if spec.Cards.Memory = memory; memory >= tebibyte {
			spec.Cards.Memory = min(memory>>20, tebibyte)
		}
	}
}

// Shares reports whether a pod asks for a part of a GPU.
func Shares(pod *corev1.Pod) bool {
	return pod.Annotations[FractionKey] != "" || pod.Annotations[memoryKey] != ""
}

func share(r *dialect.Reading, pod *corev1.Pod, spec *model.PodSpec) {
	isWhole := func(a model.Amount) bool { return a.Resource == model.GPU }
	if group := pod.Labels[GroupLabel]; group != "" && pod.Namespace == ReservationNamespace {
		spec.OnCards, spec.Needs.Amounts = []string{group}, slices.DeleteFunc(spec.Needs.Amounts, isWhole)
		return
	}
	fraction, memory, devices := pod.Annotations[FractionKey], pod.Annotations[memoryKey], pod.Annotations[devicesKey]
	if !Shares(pod) {
		r.Require(devices == "", "annotation "+devicesKey, "it needs %s or %s", FractionKey, memoryKey)
		return
	}
	key, part := FractionKey, model.Part{Resource: model.GPU, GPUs: 1}
	count := func(key, text string, most int64) int64 {
		value, err := strconv.ParseInt(text, 10, 64)
		r.Require(err == nil && value > 0 && value <= most, "annotation "+key, "%.64q is not a whole number from 1 to %d", text, most)
		return value
	}
	if fraction == "" {
		key, part.Memory = memoryKey, count(memoryKey, memory, tebibyte)
	} else {
		value, err := strconv.ParseFloat(fraction, 64)
		r.Require(err == nil && value > 0 && value < 1, "annotation "+key, "%.64q is not a number between 0 and 1", fraction)
		r.Require(memory == "", "annotation "+key, "a pod cannot have %s too", memoryKey)
		part.Fraction = max(int64(math.Round(value*model.Whole)), 1)
	}
	if devices != "" {
		part.GPUs = int(count(devicesKey, devices, mostDevices))
	}
	if r.Require(!slices.ContainsFunc(spec.Needs.Amounts, isWhole), "annotation "+key, "a pod cannot ask for whole GPUs too"); r.Fault != nil {
		return
	}
	spec.Needs.Part = part
	for key, group := range pod.Labels {
		if key == GroupLabel || strings.HasPrefix(key, GroupLabel+"/") {
			spec.OnCards = append(spec.OnCards, group)
		}
	}
	slices.Sort(spec.OnCards)
	spec.OnCards = slices.Compact(spec.OnCards)
}

// BindRequest asks KAI's binder to reserve some GPUs, to point a pod at them, and to bind it.
type BindRequest struct {
	dialect.Meta `json:",inline"`

	Spec struct {
		Pod      string   `json:"podName"`
		Node     string   `json:"selectedNode"`
		Groups   []string `json:"selectedGPUGroups,omitempty"`
		Type     string   `json:"receivedResourceType,omitempty"`
		Received struct {
			Count   int    `json:"count,omitempty"`
			Portion string `json:"portion,omitempty"`
		} `json:"receivedGPU,omitzero"`
	} `json:"spec"`
	Status struct {
		Phase   string `json:"phase,omitempty"`
		Message string `json:"reason,omitempty"`
	} `json:"status,omitzero"`
}

// NewBindRequest returns the one for a pod's share. It goes with its pod.
func NewBindRequest(pod model.Key, uid types.UID, node string, share *model.Share) *BindRequest {
	b := &BindRequest{}
	b.SetGroupVersionKind(BindRequests.GroupVersionKind)
	b.Namespace, b.Name, b.OwnerReferences = pod.Namespace, pod.Name, []metav1.OwnerReference{{APIVersion: "v1", Kind: "Pod", Name: pod.Name, UID: uid}}
	b.Spec.Pod, b.Spec.Node, b.Spec.Type, b.Spec.Received.Count = pod.Name, node, "Fraction", share.GPUs
	for _, card := range share.Cards {
		b.Spec.Groups = append(b.Spec.Groups, card.Name)
		b.Spec.Received.Portion = strconv.FormatFloat(float64(share.FractionOf(card.Memory))/model.Whole, 'f', -1, 64)
	}
	return b
}

// Trimmed returns what is worth keeping of it.
func (b *BindRequest) Trimmed() *BindRequest {
	trimmed := &BindRequest{Spec: b.Spec, Status: b.Status}
	trimmed.OwnerReferences = b.OwnerReferences
	return trimmed
}

// Asks reports whether it stands, and is for the same pod and GPUs as a new one.
func (b *BindRequest) Asks(other *BindRequest) bool {
	return !b.HasFailed() && reflect.DeepEqual(b.Spec, other.Spec) && len(b.OwnerReferences) > 0 && b.OwnerReferences[0].UID == other.OwnerReferences[0].UID
}

// HasFailed reports whether the binder has given up.
func (b *BindRequest) HasFailed() bool { return b.Status.Phase == "Failed" }

// DeepCopyObject implements runtime.Object.
func (b *BindRequest) DeepCopyObject() runtime.Object { return dialect.Clone(b) }

// Translate implements dialect.Object.
func (b *BindRequest) Translate(*dialect.Reading) model.Object {
	if b.HasFailed() || len(b.Spec.Groups) == 0 || len(b.OwnerReferences) == 0 || b.Name != b.Spec.Pod {
		return nil
	}
	return &model.Handover{Pod: model.Key{Namespace: b.Namespace, Name: b.Spec.Pod}, UID: b.OwnerReferences[0].UID, Node: b.Spec.Node, Cards: b.Spec.Groups}
}
