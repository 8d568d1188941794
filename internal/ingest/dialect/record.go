package dialect

import (
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"berth.dev/berth/api/v1alpha1"
)

// A Record is the part of a Gang's status that a restart needs, as a foreign group's annotation holds it.
type Record struct {
	// UID is the group's, so that a copy of the manifest does not inherit its past.
	UID        types.UID                `json:"uid"`
	Phase      v1alpha1.GangPhase       `json:"phase"`
	AdmittedAt metav1.Time              `json:"admittedAt,omitzero"`
	StartedAt  metav1.Time              `json:"startedAt,omitzero"`
	HealBy     metav1.Time              `json:"healBy,omitzero"`
	ClaimedAt  metav1.Time              `json:"claimedAt,omitzero"`
	Lapses     int32                    `json:"lapses,omitempty"`
	Evictions  int32                    `json:"evictions,omitempty"`
	Core       *v1alpha1.Core           `json:"core,omitempty"`
	Succeeded  []v1alpha1.SucceededPods `json:"succeeded,omitempty"`
}

// Recall returns the status that a group's Record stands for, or nil if it has none of its own that can be read.
func Recall(group metav1.Object) *v1alpha1.GangStatus {
	var kept struct {
		v1alpha1.GangStatus

		UID types.UID `json:"uid"`
	}
	if json.Unmarshal([]byte(group.GetAnnotations()[v1alpha1.RecordAnnotation]), &kept) != nil || kept.UID != group.GetUID() {
		return nil
	}
	return &kept.GangStatus
}
