package operator

import (
	"cmp"
	"encoding/json"
	"math"

	"github.com/go-json-experiment/json/jsontext"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"berth.dev/berth/internal/ingest/dialect"
	"berth.dev/berth/internal/kinds"
)

// A Workload is a manifest of any operator's kind.
type Workload struct {
	dialect.Meta `json:",inline"`

	Spec   json.RawMessage `json:"spec,omitempty"`
	Status map[string]any  `json:"status,omitempty"`
}

// DeepCopyObject implements runtime.Object.
func (w *Workload) DeepCopyObject() runtime.Object { return dialect.Clone(w) }

// ManifestKind describes a kind that is read as a Workload, in any of its versions.
func ManifestKind(of schema.GroupVersionKind) (_ kinds.Kind, is bool) {
	return kinds.Kind{
		GroupVersionKind: of, Scope: of.Kind != clusterRuntime, Role: kinds.Workload, New: func() kinds.Object { return &Workload{} },
	}, find(of.GroupKind()).expand != nil
}

// An Expansion is what an operator makes of a Workload.
type Expansion struct {
	Pods []Pods
	// Child, if set, is a workload that it makes, and that makes the pods.
	Child *Workload
	// Suspension is the field that keeps it from making anything, if one does.
	Suspension jsontext.Pointer
	// Guess says what had to be assumed of it, if anything.
	Guess string
	// Err is what is wrong with its spec.
	Err error

	workload *Workload
	lookUp   func(kind, namespace, name string) *Workload
}

// Pods are those of one template.
type Pods struct {
	// Role follows the workload's name in theirs.
	Role     string
	Count    int32
	Template *corev1.PodTemplateSpec
	// Finish, if set, adds what the operator would to the pod with that ordinal.
	Finish func(pod *corev1.Pod, ordinal int)
}

// Expand returns what a workload's operator makes of it. lookUp returns another that it names, or nil.
func Expand(w *Workload, lookUp func(kind, namespace, name string) *Workload) *Expansion {
	e := &Expansion{workload: w, lookUp: lookUp}
	find(w.GroupVersionKind().GroupKind()).expand(e)
	return e
}

func (e *Expansion) decode(text json.RawMessage, spec any) {
	if len(text) > 0 {
		e.Err = cmp.Or(e.Err, dialect.Decode(text, spec))
	}
}

func (e *Expansion) suspendIf(is bool, field jsontext.Pointer) {
	if is {
		e.Suspension = field
	}
}

// add takes a template with some more labels. A count that is out of range stays so.
func (e *Expansion) add(role string, count int64, template corev1.PodTemplateSpec, more labels.Set, finish func(*corev1.Pod, int)) {
	template.Labels = labels.Merge(template.Labels, more)
	e.Pods = append(e.Pods, Pods{Role: "-" + role, Count: int32(min(max(count, -1), math.MaxInt32)), Template: &template, Finish: finish})
}

// makeChild gives the workload one of its own name.
func (e *Expansion) makeChild(apiVersion, kind string, spec json.RawMessage) {
	e.Child = &Workload{Spec: spec}
	e.Child.Start(kinds.Kind{GroupVersionKind: schema.FromAPIVersionAndKind(apiVersion, kind)}, e.workload, e.workload.Name)
}

// keepApart gives the pods with one value of a label a domain of their own, as the operators' webhooks do.
func keepApart(pod *corev1.Pod, label, topology string) {
	if topology == "" {
		return
	}
	term := func(requirements ...metav1.LabelSelectorRequirement) corev1.PodAffinityTerm {
		return corev1.PodAffinityTerm{TopologyKey: topology, LabelSelector: &metav1.LabelSelector{MatchExpressions: requirements}}
	}
	own := []string{pod.Labels[label]}
	pod.Spec.Affinity = cmp.Or(pod.Spec.Affinity, &corev1.Affinity{})
	a := pod.Spec.Affinity
	a.PodAffinity, a.PodAntiAffinity = cmp.Or(a.PodAffinity, &corev1.PodAffinity{}), cmp.Or(a.PodAntiAffinity, &corev1.PodAntiAffinity{})
	with, without := &a.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution, &a.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	*with = append(*with, term(metav1.LabelSelectorRequirement{Key: label, Operator: metav1.LabelSelectorOpIn, Values: own}))
	*without = append(*without, term(
		metav1.LabelSelectorRequirement{Key: label, Operator: metav1.LabelSelectorOpExists},
		metav1.LabelSelectorRequirement{Key: label, Operator: metav1.LabelSelectorOpNotIn, Values: own},
	))
}
