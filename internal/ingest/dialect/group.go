package dialect

import (
	"encoding/json"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/kinds"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

// Gang starts the spec of the gang that an object describes.
func (m *Meta) Gang(kind string) *model.GangSpec {
	return &model.GangSpec{Key: Key(kind, m.Namespace, m.Name), UID: m.UID, Created: m.CreationTimestamp.Time, Labels: m.Labels}
}

// Start begins a group that a controller would make for an owner.
func (m *Meta) Start(kind kinds.Kind, owner metav1.Object, name string) {
	m.SetGroupVersionKind(kind.GroupVersionKind)
	m.Namespace, m.Name, m.CreationTimestamp = owner.GetNamespace(), name, owner.GetCreationTimestamp()
}

// Key names a group of some kind.
func Key(kind, namespace, name string) model.GangKey {
	return model.GangKey{Key: model.Key{Namespace: namespace, Name: name}, Kind: kind}
}

// Enlist puts a pod in a group that has an object, and reports whether there is a name to do that by.
func Enlist(pod *corev1.Pod, spec *model.PodSpec, kind, group, subGroup string) bool {
	if group != "" {
		spec.GangKey, spec.SubGroup, spec.Implied = Key(kind, pod.Namespace, group), subGroup, nil
	}
	return group != ""
}

// Progress is where a gang stands, for a group's status.
type Progress struct {
	Phase v1alpha1.GangPhase
	// Reason is nil unless the gang's minimum waits.
	Reason reason.Reason
	// NeedsNoVote is whether nothing is wrong with the gang, and it asks for nothing ahead of its pods.
	NeedsNoVote bool

	Waiting, Running, Succeeded, Failed int

	Now time.Time
}

// Since returns the time of a condition's last change, which is now unless it is the same as before.
func (p *Progress) Since(same bool, before metav1.Time) metav1.Time {
	if same {
		return before
	}
	return metav1.NewTime(p.Now)
}

// A Reporter is a group whose status is its scheduler's to write.
type Reporter interface {
	// Report returns the change to make to the status, if any.
	Report(*Progress) Change
}

// An Accountant is a queue whose use is its scheduler's to write.
type Accountant interface {
	// Account returns a merge patch that brings the status up to date, or nil.
	Account(used corev1.ResourceList) json.RawMessage
	// IsFrozen reports whether nothing but its status can be written at present.
	IsFrozen() bool
}

// A Change is a merge patch of a status. The zero Change is none.
type Change struct {
	Patch json.RawMessage
	// IsWording is whether only a message differs.
	IsWording bool
	// IsInline is whether the kind has no status subresource.
	IsInline bool
}

// Compare returns the change from a group's status to the one that describe gives for a message.
func Compare[Status any](has Status, hasMessage string, p *Progress, describe func(message string) Status) Change {
	var message string
	if p.Reason != nil {
		message = p.Reason.String()
	}
	want := describe(message)
	if equality.Semantic.DeepEqual(has, want) {
		return Change{}
	}
	patch, err := json.Marshal(want)
	utilruntime.Must(err)
	return Change{Patch: patch, IsWording: equality.Semantic.DeepEqual(has, describe(hasMessage))}
}
