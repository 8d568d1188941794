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
// +kubebuilder:printcolumn:name=Running,type=integer,JSONPath=`.status.runningGangs`
// +kubebuilder:printcolumn:name=Waiting,type=integer,JSONPath=`.status.waitingGangs`
// +kubebuilder:printcolumn:name=Used/Deserved,type=string,JSONPath=`.status.summary`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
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

// QueueSpec says what a queue is promised.
type QueueSpec struct {
	// The amount of each resource that the queue is promised. Its status shows this beside what it uses.
	// +kubebuilder:validation:MaxProperties=64
	// +kubebuilder:validation:XValidation:rule="self.all(r, type(self[r]) == int ? self[r] >= 0 : !self[r].startsWith('-'))",message="amounts cannot be negative"
	// +optional
	Deserved corev1.ResourceList `json:"deserved,omitempty"`
}

// QueueStatus says what a queue uses.
type QueueStatus struct {
	// What the queue is promised.
	// +optional
	Deserved corev1.ResourceList `json:"deserved,omitempty"`

	// What the queue's pods hold on nodes.
	// +optional
	Used corev1.ResourceList `json:"used,omitempty"`

	// Used over deserved for each promised resource, on one line.
	// +optional
	Summary string `json:"summary,omitempty"`

	// How many of its gangs run.
	// +optional
	RunningGangs int32 `json:"runningGangs"`

	// How many of its gangs have yet to start.
	// +optional
	WaitingGangs int32 `json:"waitingGangs"`
}

// QueueList is a list of Queues.
// +kubebuilder:object:root=true
type QueueList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Queue `json:"items"`
}
