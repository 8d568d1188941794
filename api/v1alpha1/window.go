package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// The most entries in a Window's lists.
const (
	MaxWindowQueues    = 64
	MaxWindowObstacles = 20
)

// Window sets nodes aside for a time: for maintenance, or for a run that is booked ahead.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster,categories=berth
// +kubebuilder:printcolumn:name=Phase,type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name=Start,type=string,JSONPath=`.spec.start`
// +kubebuilder:printcolumn:name=End,type=string,JSONPath=`.spec.end`
// +kubebuilder:printcolumn:name=Nodes,type=integer,JSONPath=`.status.nodes`
// +kubebuilder:printcolumn:name=Message,type=string,JSONPath=`.status.message`
type Window struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Which nodes are set aside, when, and for whom.
	Spec WindowSpec `json:"spec"`
	// Which nodes it has, and what stands in its way.
	// +optional
	Status WindowStatus `json:"status,omitzero"`
}

// WindowSpec says which nodes are set aside, when, and for whom.
// +kubebuilder:validation:XValidation:rule="!has(self.end) || self.end > self.start",message="end must be after start"
type WindowSpec struct {
	// When the nodes are to be clear.
	Start metav1.Time `json:"start"`

	// When they take any work again. With none, that is when the Window is deleted.
	// +optional
	End metav1.Time `json:"end,omitzero"`

	// The nodes that it may have. An empty selector is every node.
	NodeSelector *metav1.LabelSelector `json:"nodeSelector"`

	// How many of those it has; all if unset. berth picks those that cost least to clear, in one topology domain if it can.
	// +optional
	// +kubebuilder:validation:Minimum=1
	Nodes *int32 `json:"nodes,omitempty"`

	// The Queues that may use the nodes, with those below them. With none, it is maintenance.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=253
	Queues []string `json:"queues,omitempty"`
}

// WindowPhase is where a Window stands in time.
type WindowPhase string

// The phases.
const (
	WindowUpcoming WindowPhase = "Upcoming"
	WindowOpen     WindowPhase = "Open"
	WindowEnded    WindowPhase = "Ended"
	WindowInvalid  WindowPhase = "Invalid"
)

// WindowClear is the condition of a Window that is open, and on whose nodes nothing runs that may not.
const WindowClear = "Clear"

// WindowStatus says which nodes a Window has, and what stands in its way.
type WindowStatus struct {
	// Upcoming, Open, Ended or Invalid.
	// +optional
	Phase WindowPhase `json:"phase,omitempty"`

	// How many nodes it has.
	// +optional
	Nodes int32 `json:"nodes"`

	// The nodes that berth has picked, if the spec gives a number. They stay the same for as long as they are fit for it.
	// +optional
	// +listType=atomic
	Picked []string `json:"picked,omitempty"`

	// How many pods on its nodes have yet to go, not counting those that end in time by themselves.
	// +optional
	Pods int32 `json:"pods"`

	// The first 20 gangs, or other schedulers' pods, that berth cannot evict in time.
	// +optional
	// +listType=atomic
	Obstacles []WindowObstacle `json:"obstacles,omitempty"`

	// All of that as a sentence, with anything that is wrong with its spec.
	// +optional
	Message string `json:"message,omitempty"`

	// Clear is true while it is open, and nothing runs on its nodes that may not.
	// +optional
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// WindowObstacle is work that keeps a Window's nodes from being clear.
type WindowObstacle struct {
	// The gang's namespace and name, with a slash between, or those of another scheduler's pod.
	Name string `json:"name"`

	// One of the Window's nodes that it runs on.
	Node string `json:"node"`

	// What keeps it from being evicted.
	Message string `json:"message"`
}

// WindowList is a list of Windows.
// +kubebuilder:object:root=true
type WindowList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Window `json:"items"`
}
