package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// OutlookAnnotation holds a PodOutlook, as JSON. berth writes it on the first waiting pod of a gang that has no
// object to keep a status. It means nothing once the pod has a node.
const OutlookAnnotation = "berth.dev/outlook"

// Outlook is what a gang that waits can expect.
type Outlook struct {
	// Its place among the gangs of its queue that wait to start, from 1. From 10 on it is rounded down to 10, 20, 50,
	// 100, 200 and so on, so that a long line is not rewritten whenever it moves. Unset if it cannot start as it is.
	// +optional
	Place int32 `json:"place,omitempty"`

	// When it is expected to start, if no other work comes and each gang runs for its maxRuntime. Unset if that is not known.
	// +optional
	ExpectedStart metav1.Time `json:"expectedStart,omitzero"`

	// What would let it start: a sentence, for people.
	// +optional
	Remedy string `json:"remedy,omitempty"`
}

// PlaceRange returns the first and the last of the places that are published as the same one.
func PlaceRange(place int) (first, last int) {
	if place < 10 {
		return place, place
	}
	unit := 10
	for unit <= place/10 {
		unit *= 10
	}
	switch {
	case place < 2*unit:
		return unit, 2*unit - 1
	case place < 5*unit:
		return 2 * unit, 5*unit - 1
	default:
		return 5 * unit, 10*unit - 1
	}
}

// A PodOutlook is the part of a Gang's status that a pod's own condition leaves out.
// +kubebuilder:object:generate=false
type PodOutlook struct {
	Phase  GangPhase `json:"phase"`
	Queue  string    `json:"queue,omitempty"`
	Reason string    `json:"reason"`

	Outlook `json:",inline"`
}
