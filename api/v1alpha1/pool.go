package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Pool is a set of nodes, such as those with one kind of GPU, for which Queues can have amounts of their own.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster,categories=berth
// +kubebuilder:printcolumn:name=Nodes,type=integer,JSONPath=`.status.nodes`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name=Message,type=string,JSONPath=`.status.message`
type Pool struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Which nodes are in the pool.
	Spec PoolSpec `json:"spec"`
	// What they have.
	// +optional
	Status PoolStatus `json:"status,omitzero"`
}

// PoolSpec says which nodes are in a pool.
type PoolSpec struct {
	// The pool's nodes. A node that several Pools select is in the first by name.
	NodeSelector *metav1.LabelSelector `json:"nodeSelector"`
}

// PoolStatus says what a pool's nodes have.
type PoolStatus struct {
	// How many nodes are in it.
	// +optional
	Nodes int32 `json:"nodes"`

	// The sum of their allocatable resources.
	// +optional
	Allocatable corev1.ResourceList `json:"allocatable,omitempty"`

	// What is wrong with its selector, or which other Pool has nodes that it selects.
	// +optional
	Message string `json:"message,omitempty"`
}

// PoolList is a list of Pools.
// +kubebuilder:object:root=true
type PoolList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Pool `json:"items"`
}
