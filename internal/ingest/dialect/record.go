package dialect

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"berth.dev/berth/api/v1alpha1"
)

// A Record is the part of a Gang's status that a restart or berth explain needs, as a foreign group's annotation holds it.
type Record struct {
	// UID is the group's, so that a copy of the manifest does not inherit its past.
	UID types.UID `json:"uid"`
	v1alpha1.GangRecord
	Queue string `json:"queue,omitempty"`
	// The rest is set while it waits.
	Bound   int32  `json:"bound,omitempty"`
	Waiting int32  `json:"waiting,omitempty"`
	Reason  string `json:"reason,omitempty"`
	Message string `json:"message,omitempty"`
	v1alpha1.Outlook
}

// A QueueRecord is a Queue's status, as a foreign queue's annotation holds it.
type QueueRecord struct {
	UID types.UID `json:"uid"`

	v1alpha1.QueueStatus
}

// Recall returns the status that an object's record stands for, or nil if it has none of its own that can be read.
func Recall[Status v1alpha1.GangStatus | v1alpha1.QueueStatus](object metav1.Object) *Status {
	text := []byte(object.GetAnnotations()[v1alpha1.RecordAnnotation])
	var owner struct {
		UID types.UID `json:"uid"`
	}
	var status Status
	if Decode(text, &owner) != nil || owner.UID != object.GetUID() || Decode(text, &status) != nil {
		return nil
	}
	return &status
}
