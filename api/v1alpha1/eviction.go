package v1alpha1

import (
	"crypto/sha256"
	"encoding/hex"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Eviction says who took a gang's room, under which rule, and what came of it.
type Eviction struct {
	// When the pods were evicted.
	Time metav1.Time `json:"time"`

	// One of preempt, reclaim, required-node, move, window and release.
	Kind string `json:"kind"`

	// The ground for it, in one word such as LowerPriority, Borrowed or NodeFailed.
	Rule string `json:"rule"`

	// The same as a sentence, for people.
	Message string `json:"message"`

	// How many pods were evicted.
	Pods int32 `json:"pods"`

	// How many GPUs, or other accelerators, they held.
	// +optional
	GPUs int64 `json:"gpus,omitempty"`

	// The gang that needed the room. A release has none.
	// +optional
	Claimant Claimant `json:"claimant,omitzero"`

	// The stronger gang that the room then went to, if the claimant lost it before it could start.
	// +optional
	Heir Claimant `json:"heir,omitzero"`
}

// Taker returns the gang that had the room last: the heir, or else the claimant.
func (e *Eviction) Taker() *Claimant {
	if e.Heir.Reference != "" {
		return &e.Heir
	}
	return &e.Claimant
}

// Claimant is a gang for which others were evicted.
type Claimant struct {
	// Its namespace and name, with a slash between. berth writes this only in the claimant's own namespace.
	// +optional
	Name string `json:"name,omitempty"`

	// Its queue.
	// +optional
	Queue string `json:"queue,omitempty"`

	// Stands for it without giving it away. Whoever may read its namespace can resolve this with berth explain.
	Reference string `json:"reference"`

	// Whether it then started: Waiting, Started, DidNotStart, or Unknown if it went while no berth was running.
	Outcome Outcome `json:"outcome"`
}

// Mention is how messages give the Reference, and how berth explain takes it.
func (c Claimant) Mention() string { return "claimant/" + c.Reference }

// Outcome is what became of a claimant.
type Outcome string

// The outcomes.
const (
	ClaimantWaiting     Outcome = "Waiting"
	ClaimantStarted     Outcome = "Started"
	ClaimantDidNotStart Outcome = "DidNotStart"
	ClaimantUnknown     Outcome = "Unknown"
)

// ReferenceTo returns a claimant's Reference. The UID, which is its object's or its owner's, keeps the name from being guessed.
func ReferenceTo(name string, uid types.UID) string {
	sum := sha256.Sum256([]byte(name + "/" + string(uid)))
	return "c" + hex.EncodeToString(sum[:6]) // the letter keeps it from reading as a number
}

// What berth puts on the events that tell of an eviction.
const (
	// NoticeLabel holds the event's NoticeRole, and ClaimantLabel the claimant's Reference.
	NoticeLabel   = "berth.dev/notice"
	ClaimantLabel = "berth.dev/claimant"
	// NoticeAnnotation holds a Notice, as JSON.
	NoticeAnnotation = "berth.dev/notice"
)

// NoticeRole says whom an event tells what.
type NoticeRole string

// The roles.
const (
	// VictimNotice is on each pod that was evicted.
	VictimNotice NoticeRole = "victim"
	// OutcomeNotice is on one of each gang's victims, once it is known whether the claimant started.
	OutcomeNotice NoticeRole = "outcome"
	// ClaimantNotice is on one of the claimant's pods. It is what ties a Reference to a name.
	ClaimantNotice NoticeRole = "claimant"
)

// A Notice is an eviction as an event holds it. Its own fields are about the pod that the event is about.
// +kubebuilder:object:generate=false
type Notice struct {
	Eviction `json:",inline"`

	Gang string `json:"gang"`
	// GangKind is "gang", "pod" for a gang of one, or the scheduler whose kind of group it is.
	GangKind string `json:"gangKind"`
	Queue    string `json:"queue,omitempty"`
	// Owner is the pod's controller, which links it to the pod that takes its place.
	Owner types.UID `json:"owner,omitempty"`
	Node  string    `json:"node,omitempty"`
}
