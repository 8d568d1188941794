package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Gang is a set of pods that start together or not at all.
// A pod joins it with the label berth.dev/gang, and a subgroup with berth.dev/subgroup.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=berth
// +kubebuilder:printcolumn:name=Queue,type=string,JSONPath=`.status.queue`
// +kubebuilder:printcolumn:name=Phase,type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name=Bound,type=integer,JSONPath=`.status.bound`
// +kubebuilder:printcolumn:name=Waiting,type=integer,JSONPath=`.status.waiting`
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=`.status.reason`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name=Place,type=integer,JSONPath=`.status.place`,priority=1
// +kubebuilder:printcolumn:name=Message,type=string,JSONPath=`.status.message`,priority=1
type Gang struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// What the gang needs in order to start.
	// +optional
	Spec GangSpec `json:"spec,omitzero"`
	// What berth has done with the gang, and why any of its pods wait.
	// +optional
	Status GangStatus `json:"status,omitzero"`
}

// GangSpec says what a gang needs in order to start.
//
// +kubebuilder:validation:XValidation:rule="!has(self.minMember) || !has(self.subGroups) || size(self.subGroups) == 0",message="a gang with subGroups takes minSubGroup; put minMember on its leaves",fieldPath=".minMember"
// +kubebuilder:validation:XValidation:rule="!has(self.minSubGroup) || (has(self.subGroups) && self.minSubGroup <= self.subGroups.filter(s, !has(s.parent) || size(s.parent) == 0).size())",message="minSubGroup is more than the number of subGroups that have no parent",fieldPath=".minSubGroup"
// +kubebuilder:validation:XValidation:rule="!has(self.minNonPreemptible) || (self.?preemptibility.orValue('preemptible') == 'semi-preemptible' && self.?subGroups.orValue([]).size() == 0 && !has(self.segmentSize) && self.minNonPreemptible <= self.?minMember.orValue(1))",message="minNonPreemptible is for a semi-preemptible gang with no subgroups or segments, and is at most minMember",fieldPath=".minNonPreemptible"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.preemptibility) || oldSelf.preemptibility != 'semi-preemptible' || self.?subGroups.orValue([]).size() > 0 || (oldSelf.?subGroups.orValue([]).size() == 0 && self.?minMember.orValue(self.?segmentSize.orValue(1)) <= oldSelf.?minMember.orValue(oldSelf.?segmentSize.orValue(1)))",message="a semi-preemptible gang's minMember cannot rise",fieldPath=".minMember"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.preemptibility) || oldSelf.preemptibility != 'semi-preemptible' || !has(oldSelf.minNonPreemptible) || self.?minNonPreemptible.orValue(self.?minMember.orValue(1)) <= oldSelf.minNonPreemptible",message="a semi-preemptible gang's minNonPreemptible cannot rise",fieldPath=".minNonPreemptible"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.preemptibility) || oldSelf.preemptibility != 'semi-preemptible' || !has(oldSelf.minSubGroup) || (has(self.minSubGroup) && self.minSubGroup <= oldSelf.minSubGroup)",message="a semi-preemptible gang's minSubGroup cannot rise or be unset",fieldPath=".minSubGroup"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.preemptibility) || oldSelf.preemptibility != 'semi-preemptible' || !has(self.subGroups) || size(self.subGroups) == 0 || (has(oldSelf.subGroups) && [oldSelf.subGroups.transformMapEntry(i, s, {s.name: i})].all(at, self.subGroups.all(s, s.name in at && [oldSelf.subGroups[at[s.name]]].all(old, (has(s.parent) ? has(old.parent) && s.parent == old.parent : !has(old.parent)) && s.?minMember.orValue(s.?segmentSize.orValue(1)) <= old.?minMember.orValue(old.?segmentSize.orValue(1)) && (!has(old.minSubGroup) || (has(s.minSubGroup) && s.minSubGroup <= old.minSubGroup))))))",message="a semi-preemptible gang's subgroups cannot be added, renamed or moved, and their minimums cannot rise",fieldPath=".subGroups"
type GangSpec struct {
	// The Queue that the gang runs in.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Queue string `json:"queue,omitempty"`

	// The PriorityClass that ranks the gang. If unset, the gang has the highest priority among its pods.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	PriorityClassName string `json:"priorityClassName,omitempty"`

	Minimum  `json:",inline"`
	Segments `json:",inline"`

	// The gang's parts: a tree, written as a flat list. Pods belong to its leaves.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=1024
	// +optional
	SubGroups []SubGroup `json:"subGroups,omitempty"`

	// What the gang needs in all, so that it can be admitted before its pods exist. What it still lacks of
	// this once it has started is held for its later pods, for a while. If unset, it is taken from the pods.
	// +kubebuilder:validation:MaxProperties=64
	// +kubebuilder:validation:XValidation:rule="self.all(r, type(self[r]) == int ? self[r] >= 0 : !self[r].startsWith('-'))",message="amounts cannot be negative"
	// +optional
	MinResources corev1.ResourceList `json:"minResources,omitempty"`

	// How long the gang may wait. After that it goes to the front of its queue, is admitted to a full
	// cluster, and reserves room. It counts as no shorter than the queue's minWait.
	// +optional
	MaxWait *Duration `json:"maxWait,omitempty"`

	// The longest that the gang runs: after that, it is evicted. It lets the gang use reserved room that is
	// not needed before then.
	// +optional
	MaxRuntime *Duration `json:"maxRuntime,omitempty"`

	// How long the gang may wait for room to free by itself, where evicting would lose much work.
	// With 0 it never waits. If unset, it is its queue's.
	// +optional
	Patience *Duration `json:"patience,omitempty"`

	// While the gang runs, room for so many more of its largest members is held where it could use them, as far as there
	// is any. That counts in its queue, and is lent to work that the gang could evict at once.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1024
	// +optional
	Spares int32 `json:"spares,omitempty"`

	// Keeps all of the gang's pods close together.
	// +optional
	Topology Topology `json:"topology,omitzero"`

	// How to choose among nodes that fit: pack (the default) keeps whole nodes and racks free,
	// and spread gives each pod the emptiest node.
	// +optional
	Strategy Strategy `json:"strategy,omitempty"`

	// How much of the gang may be evicted: all (preemptible, the default), only what is beyond its minimum
	// (semi-preemptible), or none (non-preemptible). What may not must fit within what its queue deserves.
	// +optional
	Preemptibility Preemptibility `json:"preemptibility,omitempty"`

	// For a semi-preemptible gang: it needs minMember pods to start, but only this many are protected.
	// It may be trimmed down to them, and goes on running.
	// +kubebuilder:validation:Minimum=0
	// +optional
	MinNonPreemptible *int32 `json:"minNonPreemptible,omitempty"`

	// Holds off evictions for a time.
	// +optional
	Protection Protection `json:"protection,omitzero"`
}

// MaxSubGroups is the most subgroups that a Gang may have.
const MaxSubGroups = 1024

// MaxSpares is the most spares that a Gang may have.
const MaxSpares = 1024

// Minimum is how much of a gang or subgroup must start together. The rest is surplus, and starts as room allows.
type Minimum struct {
	// How many pods must start together, where there are no subgroups below. The default is 1.
	// Pods that have succeeded count toward it.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000000
	// +optional
	MinMember *int32 `json:"minMember,omitempty"`

	// How many of the subgroups directly below must start together. The default is all of them.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1024
	// +optional
	MinSubGroup *int32 `json:"minSubGroup,omitempty"`
}

// Segments splits a leaf by its pods' index into subgroups of equal size, which start and are evicted whole.
type Segments struct {
	// How many pods with consecutive indexes form a segment. minMember must be a multiple of it.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=1000000
	// +optional
	SegmentSize *int32 `json:"segmentSize,omitempty"`

	// Keeps the pods of each segment close together.
	// +optional
	SegmentTopology Topology `json:"segmentTopology,omitzero"`
}

// SubGroup is a part of a gang that starts whole or not at all.
//
// +kubebuilder:validation:XValidation:rule="!has(self.minMember) || !has(self.minSubGroup)",message="a leaf takes minMember and any other subgroup minSubGroup, never both"
// +kubebuilder:validation:XValidation:rule="!has(self.parent) || self.parent != self.name",message="a subgroup cannot be its own parent",fieldPath=".parent"
type SubGroup struct {
	// The value of the label berth.dev/subgroup on its pods.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$`
	Name string `json:"name"`

	// The subgroup above this one. If unset, it is directly below the gang.
	// +kubebuilder:validation:MaxLength=63
	// +optional
	Parent string `json:"parent,omitempty"`

	// Among siblings, a higher priority starts first. Equal priorities rank in list order.
	// +optional
	Priority int32 `json:"priority,omitempty"`

	Minimum  `json:",inline"`
	Segments `json:",inline"`

	// Keeps the pods of this subgroup, and of those below it, close together.
	// +optional
	Topology Topology `json:"topology,omitzero"`

	// Holds off evictions of its pods for a time, in place of the gang's setting.
	// +optional
	Protection Cooling `json:"protection,omitzero"`
}

// Topology names node labels. The nodes that share a value of such a label form a domain, such as a rack.
type Topology struct {
	// A node label. The pods are placed within one of its domains, or wait.
	// +kubebuilder:validation:MaxLength=317
	// +kubebuilder:validation:XValidation:rule="size(self) == 0 || !format.qualifiedName().validate(self).hasValue()",message="must be a node label's key, such as topology.example.com/rack"
	// +optional
	Required string `json:"required,omitempty"`

	// A node label. The pods are placed within one of its domains if any has room, else in few of them.
	// +kubebuilder:validation:MaxLength=317
	// +kubebuilder:validation:XValidation:rule="size(self) == 0 || !format.qualifiedName().validate(self).hasValue()",message="must be a node label's key, such as topology.example.com/rack"
	// +optional
	Preferred string `json:"preferred,omitempty"`
}

// Strategy is how to choose among nodes that fit.
// +kubebuilder:validation:Enum=pack;spread
type Strategy string

// The strategies.
const (
	Pack   Strategy = "pack"
	Spread Strategy = "spread"
)

// GangPhase is where a gang stands.
type GangPhase string

// The phases.
const (
	GangPending  GangPhase = "Pending"
	GangAdmitted GangPhase = "Admitted"
	GangRunning  GangPhase = "Running"
	GangFinished GangPhase = "Finished"
)

// GangStatus says what berth has done with a gang.
type GangStatus struct {
	GangRecord `json:",inline"`

	// The queue that the gang is in.
	// +optional
	Queue string `json:"queue,omitempty"`

	// How many of its pods are bound to nodes and have not ended.
	// +optional
	Bound int32 `json:"bound"`

	// How many of its pods wait for a node.
	// +optional
	Waiting int32 `json:"waiting"`

	// Why the gang, or its surplus, waits: one word, for programs.
	// +optional
	Reason string `json:"reason,omitempty"`

	// Why the gang, or its surplus, waits: a sentence with amounts, for people.
	// +optional
	Message string `json:"message,omitempty"`

	Outlook `json:",inline"`

	// What it holds beyond its core, unless it is preemptible.
	// +optional
	Elastic corev1.ResourceList `json:"elastic,omitempty"`

	// Settings of the gang or its pods that do not hold as they are written.
	// +listType=atomic
	// +optional
	Warnings []string `json:"warnings,omitempty"`
}

// GangRecord is the part of a gang's status that berth reads back after a restart.
type GangRecord struct {
	// Pending until its queue admits it, Admitted until its minimum is bound to nodes, then Running, and
	// Finished when its pods have ended. An operator may wait for it to leave Pending before making pods.
	// +optional
	Phase GangPhase `json:"phase,omitempty"`

	// When a gang with minResources was last admitted.
	// +optional
	AdmittedAt metav1.Time `json:"admittedAt,omitzero"`

	// How often in a row its admission has lapsed because its pods did not come.
	// +optional
	Lapses int32 `json:"lapses,omitempty"`

	// When it began to run.
	// +optional
	StartedAt metav1.Time `json:"startedAt,omitzero"`

	// When it must have ended, since it was given reserved room on the strength of its maxRuntime.
	// +optional
	EndsBy metav1.Time `json:"endsBy,omitzero"`

	// From when its remaining pods may be released, unless it gets back to its minimum.
	// +optional
	HealBy metav1.Time `json:"healBy,omitzero"`

	// When it first tried to make room for its next step. Other gangs' leases and checkpoints count from then.
	// +optional
	ClaimedAt metav1.Time `json:"claimedAt,omitzero"`

	// How often it has lost pods to other gangs.
	// +optional
	Evictions int32 `json:"evictions,omitempty"`

	// The pods whose eviction is counted, and still under way. Only a gang with maxEvictions has any.
	// +optional
	// +listType=atomic
	Evicting []types.UID `json:"evicting,omitempty"`

	// The last time that it lost pods, to another gang or by a release.
	// +optional
	LastEviction *Eviction `json:"lastEviction,omitempty"`

	// The part of it that is never evicted, unless it is preemptible.
	// +optional
	Core *Core `json:"core,omitempty"`

	// Pods that have succeeded, as many as the minimums need. They count also after they are deleted.
	// +listType=atomic
	// +optional
	Succeeded []SucceededPods `json:"succeeded,omitempty"`
}

// SucceededPods are members of one subgroup, with one owner, that have succeeded.
type SucceededPods struct {
	// Their subgroup, if the gang has any.
	// +optional
	SubGroup string `json:"subGroup,omitempty"`

	// The UID of their controller, which tells one run of a Job from the next.
	// +optional
	Owner types.UID `json:"owner,omitempty"`

	// When the last of them ended.
	// +optional
	EndedAt metav1.Time `json:"endedAt,omitzero"`

	// Their names.
	// +listType=atomic
	Pods []string `json:"pods"`
}

// GangList is a list of Gangs.
// +kubebuilder:object:root=true
type GangList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Gang `json:"items"`
}
