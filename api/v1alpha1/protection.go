package v1alpha1

import corev1 "k8s.io/api/core/v1"

// Preemptibility is how much of a gang may be evicted.
// +kubebuilder:validation:Enum=preemptible;semi-preemptible;non-preemptible
type Preemptibility string

// The modes.
const (
	// Preemptible gangs may be evicted, whole or down to their minimum.
	Preemptible Preemptibility = "preemptible"
	// SemiPreemptible gangs may lose their surplus, but never their core.
	SemiPreemptible Preemptibility = "semi-preemptible"
	// NonPreemptible gangs are all core.
	NonPreemptible Preemptibility = "non-preemptible"
)

// Protection holds off evictions for a time. None of it lasts longer than the queue's maxProtection.
type Protection struct {
	Cooling `json:",inline"`

	// Once the gang has lost pods to others this often, it is protected for as long as its queue allows.
	// +kubebuilder:validation:Minimum=0
	// +optional
	MaxEvictions *int32 `json:"maxEvictions,omitempty"`

	// If set, the gang is asked to checkpoint before it is evicted, and has this long to report that it has.
	// +optional
	CheckpointTimeout *Duration `json:"checkpointTimeout,omitempty"`
}

// Cooling is the protection that a queue, a gang, a subgroup and a pod can each set. The narrowest wins.
type Cooling struct {
	// How long after it was scheduled a pod is no victim.
	// +optional
	Cooldown *Duration `json:"cooldown,omitempty"`
}

// Core is the part of a gang that is never evicted, and is charged to what its queue deserves.
type Core struct {
	// What the core holds.
	// +optional
	Resources corev1.ResourceList `json:"resources,omitempty"`

	// How many pods of each leaf are in it.
	// +listType=atomic
	// +optional
	Parts []CorePart `json:"parts,omitempty"`
}

// CorePart is the core's pods in one leaf.
type CorePart struct {
	// The leaf, if the gang has subgroups or segments.
	// +optional
	SubGroup string `json:"subGroup,omitempty"`
	// How many of its pods.
	Pods int32 `json:"pods"`
}
