// Package dialect is what the adapters for other schedulers' APIs have in common.
package dialect

import (
	"encoding/json"
	"reflect"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"berth.dev/berth/internal/model"
)

// A Dialect is one scheduler's way to describe gangs and queues.
type Dialect struct {
	// Kinds are those that it reads. Of several versions of one, the first that is served is used.
	Kinds []Kind
	// Join gives a pod the gang that it names in this dialect, and reports whether it names any.
	Join func(*Reading, *corev1.Pod, *model.PodSpec) bool
	// Adopt, if set, does the same for a pod that names no gang in any dialect.
	Adopt func(*Reading, *corev1.Pod, *model.PodSpec) bool
	// Vet, if set, refuses a pod that counts on work of its scheduler's that berth does not do, whatever its gang.
	Vet func(*Reading, *corev1.Pod, *model.PodSpec)
}

// An Object is an API object of a dialect's, with only the fields that berth reads or writes.
type Object interface {
	runtime.Object
	metav1.Object
	// Translate returns what the model needs of it, or nil.
	Translate(*Reading) model.Object
}

// Scope is where the objects of a kind live.
type Scope bool

// The scopes.
const (
	Cluster    Scope = false
	Namespaced Scope = true
)

// A Kind is one version of one of a dialect's resources.
type Kind struct {
	schema.GroupVersionKind
	Resource schema.GroupVersionResource
	Scope    Scope
	New      func() Object
}

// KindOf describes the kind that has a type's name.
func KindOf[T any, P interface {
	*T
	Object
}](apiVersion, plural string, scope Scope) Kind {
	group, version, _ := strings.Cut(apiVersion, "/")
	in := schema.GroupVersion{Group: group, Version: version}
	return Kind{in.WithKind(reflect.TypeFor[T]().Name()), in.WithResource(plural), scope, func() Object { return P(new(T)) }}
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
