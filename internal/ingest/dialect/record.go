package dialect

import (
	"encoding/json"
	"regexp"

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

var endlessQuantity = regexp.MustCompile(`:\s*"?[\pZ\pC]*[-+]?([0-9.]{65}|[0-9.]+[eE][-+]?[0-9]{5,}[\pZ\pC]*["},])`)

// HasEndlessQuantity reports whether some JSON has a value that, as a quantity, would take minutes to parse.
// berth writes none, but a record is anyone's to edit.
func HasEndlessQuantity(text []byte) bool { return endlessQuantity.Match(text) }

// Recall returns the status that an object's record stands for, or nil if it has none of its own that can be read.
func Recall[Status v1alpha1.GangStatus | v1alpha1.QueueStatus](object metav1.Object) *Status {
	text := []byte(object.GetAnnotations()[v1alpha1.RecordAnnotation])
	var owner struct {
		UID types.UID `json:"uid"`
	}
	var status Status
	if json.Unmarshal(text, &owner) != nil || owner.UID != object.GetUID() || HasEndlessQuantity(text) || json.Unmarshal(text, &status) != nil {
		return nil
	}
	return &status
}
