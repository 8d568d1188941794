// Package dialect is what the adapters for other schedulers' APIs have in common.
package dialect

import (
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"berth.dev/berth/internal/kinds"
	"berth.dev/berth/internal/model"
)

// A Dialect is one scheduler's way to describe gangs and queues.
type Dialect struct {
	// Kinds are those that it reads. Of several versions of one, the first that is served is used.
	Kinds []kinds.Kind
	// Join gives a pod the gang that it names in this dialect, and reports whether it names any.
	Join func(*Reading, *corev1.Pod, *model.PodSpec) bool
	// Adopt, if set, does the same for a pod that names no gang in any dialect.
	Adopt func(*Reading, *corev1.Pod, *model.PodSpec) bool
	// Cards and Share, if set, read which GPUs a node has to share, and which part of them a pod of any scheduler's takes.
	Cards func(*corev1.Node, *model.NodeSpec)
	Share func(*Reading, *corev1.Pod, *model.PodSpec)
	// Vet, if set, refuses a pod that counts on work of its scheduler's that berth does not do, whatever its gang.
	Vet func(*Reading, *corev1.Pod, *model.PodSpec)
}

// An Object is an API object of a dialect's, with only the fields that berth reads or writes.
type Object interface {
	kinds.Object
	// Translate returns what the model needs of it, or nil.
	Translate(*Reading) model.Object
}

// Meta is the start of every Object.
type Meta struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
}

// Clone makes a deep copy of an Object. That is seldom needed, so it does without generated code.
func Clone[T any](object *T) *T {
	text, err := json.Marshal(object)
	utilruntime.Must(err)
	var clone T
	utilruntime.Must(json.Unmarshal(text, &clone))
	return &clone
}
