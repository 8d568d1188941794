package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Queue is a team's place in the cluster. Gangs name it in spec.queue, and pods in the label berth.dev/queue.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster,categories=berth
// +kubebuilder:validation:XValidation:rule="!has(self.spec) || !has(self.spec.parent) || self.spec.parent != self.metadata.name",message="a queue cannot be its own parent",fieldPath=".spec.parent"
// +kubebuilder:printcolumn:name=Parent,type=string,JSONPath=`.spec.parent`
// +kubebuilder:printcolumn:name=Running,type=integer,JSONPath=`.status.runningGangs`
// +kubebuilder:printcolumn:name=Waiting,type=integer,JSONPath=`.status.waitingGangs`
// +kubebuilder:printcolumn:name=Used/Deserved,type=string,JSONPath=`.status.summary`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name=State,type=string,JSONPath=`.spec.state`,priority=1
// +kubebuilder:printcolumn:name=Message,type=string,JSONPath=`.status.message`,priority=1
type Queue struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// What the queue is promised.
	// +optional
	Spec QueueSpec `json:"spec,omitzero"`
	// What the queue uses.
	// +optional
	Status QueueStatus `json:"status,omitzero"`
}

// QueueSpec says what a queue is promised, and who may use it.
type QueueSpec struct {
	// The queue above this one, whose share it divides with its siblings. Gangs go in queues with none below them.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Parent string `json:"parent,omitempty"`

	// What the queue is promised. It is lent while idle, and taken back on demand.
	// Where a sibling names a resource here, a queue that omits it deserves none.
	// +kubebuilder:validation:MaxProperties=64
	// +kubebuilder:validation:XValidation:rule="self.all(r, type(self[r]) == int ? self[r] >= 0 : !self[r].startsWith('-'))",message="amounts cannot be negative"
	// +optional
	Deserved corev1.ResourceList `json:"deserved,omitempty"`

	// What is kept for the queue even while it is idle.
	// +kubebuilder:validation:MaxProperties=64
	// +kubebuilder:validation:XValidation:rule="self.all(r, type(self[r]) == int ? self[r] >= 0 : !self[r].startsWith('-'))",message="amounts cannot be negative"
	// +optional
	Guarantee corev1.ResourceList `json:"guarantee,omitempty"`

	// What the queue never passes. A limit concerns only gangs that ask for that resource.
	// +kubebuilder:validation:MaxProperties=64
	// +kubebuilder:validation:XValidation:rule="self.all(r, type(self[r]) == int ? self[r] >= 0 : !self[r].startsWith('-'))",message="amounts cannot be negative"
	// +optional
	Limit corev1.ResourceList `json:"limit,omitempty"`

	// The same three amounts for the nodes of one Pool. Those above cover all nodes together.
	// +kubebuilder:validation:MaxItems=64
	// +listType=map
	// +listMapKey=name
	// +optional
	Pools []QueuePool `json:"pools,omitempty"`

	// What holds for each user. A gang's user is its label berth.dev/user, or else its namespace.
	// +optional
	PerUser PerUser `json:"perUser,omitzero"`

	// The queue's part, among its siblings, of what is not promised or not wanted. The default is 1.
	// With 0 the queue is a scavenger, which borrows only what no queue with a weight wants.
	// +kubebuilder:validation:Minimum=0
	// +optional
	Weight *int32 `json:"weight,omitempty"`

	// Among siblings, a higher priority is served first. It does not change any share.
	// +optional
	Priority int32 `json:"priority,omitempty"`

	// The namespaces that may use the queue and those below it. If unset, any may. A gang that names no queue
	// goes to the only one whose selector is set and picks its namespace.
	// +optional
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector,omitempty"`

	// The only nodes that the queue's gangs may be placed on. The default is the parent's, or all.
	// +optional
	NodeSelector *metav1.LabelSelector `json:"nodeSelector,omitempty"`

	// Open (the default) takes new gangs. Draining admits none, but those admitted go on as usual.
	// Closed starts no pod at all. Neither evicts anything, and both hold for the queues below.
	// +optional
	State QueueState `json:"state,omitempty"`

	// A gang's maxWait counts as no shorter than this. The default is 15m.
	// +optional
	MinWait *Duration `json:"minWait,omitempty"`

	// The maxRuntime of gangs that set none, here and below. The default is the parent's, or else the queue's maxRuntime.
	// +optional
	DefaultRuntime *Duration `json:"defaultRuntime,omitempty"`

	// A gang's maxRuntime counts as no longer than this, here and below.
	// +optional
	MaxRuntime *Duration `json:"maxRuntime,omitempty"`

	// How long a gang may wait for room to free by itself, where evicting would lose much work. With 0 it never waits.
	// It is the default for gangs in this queue and those below it.
	// +optional
	Patience *Duration `json:"patience,omitempty"`

	// The default for gangs in this queue and those below it.
	// +optional
	Protection Cooling `json:"protection,omitzero"`

	// The longest that a gang's own protections hold, here and below. The default is the parent's, or 1h.
	// +optional
	MaxProtection *Duration `json:"maxProtection,omitempty"`

	// For incidents: stops evictions from and for this queue and those below it. Binding goes on.
	// +optional
	EvictionsPaused bool `json:"evictionsPaused,omitempty"`
}

// PerUser holds for each user of a queue.
type PerUser struct {
	// What one user never passes, in the queue and those below it together.
	// +kubebuilder:validation:MaxProperties=64
	// +kubebuilder:validation:XValidation:rule="self.all(r, type(self[r]) == int ? self[r] >= 0 : !self[r].startsWith('-'))",message="amounts cannot be negative"
	// +optional
	Limit corev1.ResourceList `json:"limit,omitempty"`
}

// MaxPastUsers is how many users' past use a Queue's status keeps.
const MaxPastUsers = 64

// MaxQueuePools is how many Pools one Queue may have amounts for.
const MaxQueuePools = 64

// QueuePool holds a queue's amounts for the nodes of one Pool.
type QueuePool struct {
	// The Pool's name.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`

	// What the queue is promised there.
	// +kubebuilder:validation:MaxProperties=64
	// +kubebuilder:validation:XValidation:rule="self.all(r, type(self[r]) == int ? self[r] >= 0 : !self[r].startsWith('-'))",message="amounts cannot be negative"
	// +optional
	Deserved corev1.ResourceList `json:"deserved,omitempty"`

	// What is kept for it there even while it is idle.
	// +kubebuilder:validation:MaxProperties=64
	// +kubebuilder:validation:XValidation:rule="self.all(r, type(self[r]) == int ? self[r] >= 0 : !self[r].startsWith('-'))",message="amounts cannot be negative"
	// +optional
	Guarantee corev1.ResourceList `json:"guarantee,omitempty"`

	// What it never passes there.
	// +kubebuilder:validation:MaxProperties=64
	// +kubebuilder:validation:XValidation:rule="self.all(r, type(self[r]) == int ? self[r] >= 0 : !self[r].startsWith('-'))",message="amounts cannot be negative"
	// +optional
	Limit corev1.ResourceList `json:"limit,omitempty"`
}

// QueueState is whether a queue takes work.
// +kubebuilder:validation:Enum=Open;Draining;Closed
type QueueState string

// The states.
const (
	QueueOpen     QueueState = "Open"
	QueueDraining QueueState = "Draining"
	QueueClosed   QueueState = "Closed"
)

// QueueStatus says what a queue, with those below it, is due and what it uses.
type QueueStatus struct {
	// What it is promised, as its spec says.
	// +optional
	Deserved corev1.ResourceList `json:"deserved,omitempty"`

	// What it is due at present: what it deserves, up to its demand, and its part of what is spare.
	// +optional
	Share corev1.ResourceList `json:"share,omitempty"`

	// What its pods hold on nodes.
	// +optional
	Used corev1.ResourceList `json:"used,omitempty"`

	// The part of its use that is never evicted: its gangs' cores.
	// +optional
	Core corev1.ResourceList `json:"core,omitempty"`

	// The rest of its use.
	// +optional
	Elastic corev1.ResourceList `json:"elastic,omitempty"`

	// What it uses beyond its promise, of the resources that are promised to it or to a sibling.
	// +optional
	Borrowed corev1.ResourceList `json:"borrowed,omitempty"`

	// What its gangs want and do not have.
	// +optional
	Waiting corev1.ResourceList `json:"waiting,omitempty"`

	// The same for each Pool, of the resources that any queue names in it.
	// +listType=map
	// +listMapKey=name
	// +optional
	Pools []QueuePoolStatus `json:"pools,omitempty"`

	// Used over deserved for each promised resource, on one line.
	// +optional
	Summary string `json:"summary,omitempty"`

	// How many of its gangs run.
	// +optional
	RunningGangs int32 `json:"runningGangs"`

	// How many of its gangs have yet to start.
	// +optional
	WaitingGangs int32 `json:"waitingGangs"`

	// Whether evictions from it and for it are paused: by its own spec, a parent's, or berth's configuration.
	// +optional
	EvictionsPaused bool `json:"evictionsPaused,omitempty"`

	// What is wrong with the queue, if it cannot be used.
	// +optional
	Message string `json:"message,omitempty"`

	// Its past use, which decides who gets idle room first.
	// +optional
	PastUse *PastUse `json:"pastUse,omitempty"`
}

// QueuePoolStatus says what a queue is due and what it uses on the nodes of one Pool.
type QueuePoolStatus struct {
	// The Pool's name.
	Name string `json:"name"`

	// What it is promised there.
	// +optional
	Deserved corev1.ResourceList `json:"deserved,omitempty"`

	// What it is due there at present.
	// +optional
	Share corev1.ResourceList `json:"share,omitempty"`

	// What its pods hold there.
	// +optional
	Used corev1.ResourceList `json:"used,omitempty"`

	// The part of that use which is never evicted.
	// +optional
	Core corev1.ResourceList `json:"core,omitempty"`

	// What it uses there beyond its promise.
	// +optional
	Borrowed corev1.ResourceList `json:"borrowed,omitempty"`

	// What its gangs want there and do not have.
	// +optional
	Waiting corev1.ResourceList `json:"waiting,omitempty"`

	// The average of its use there, as of the time in the queue's pastUse.
	// +optional
	PastUse corev1.ResourceList `json:"pastUse,omitempty"`
}

// PastUse is an average of a queue's use, in which older use counts for less.
type PastUse struct {
	// The average, as of the time.
	// +optional
	Average corev1.ResourceList `json:"average,omitempty"`

	// When the queue's use last changed.
	Time metav1.Time `json:"time"`

	// The same for its heaviest users, in millionths of the cluster. Each goes by a digest of its name.
	// +optional
	Users map[string]int32 `json:"users,omitempty"`
}

// QueueList is a list of Queues.
// +kubebuilder:object:root=true
type QueueList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Queue `json:"items"`
}
