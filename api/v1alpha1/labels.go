package v1alpha1

// Labels on pods.
const (
	// GangLabel names the pod's Gang, in the same namespace.
	GangLabel = "berth.dev/gang"
	// SubGroupLabel names the leaf of the Gang's subgroups that the pod belongs to.
	SubGroupLabel = "berth.dev/subgroup"
	// QueueLabel names the queue of a pod that has no Gang object.
	QueueLabel = "berth.dev/queue"
	// UserLabel names the user of a pod, or of a Gang. With none, that is its namespace.
	UserLabel = "berth.dev/user"
	// MinMemberLabel makes one gang of all the pods of an owner, with no Gang object.
	MinMemberLabel = "berth.dev/min-member"
	// StrategyLabel sets the Strategy of a pod that has no Gang object.
	StrategyLabel = "berth.dev/strategy"
	// MaxWaitLabel and MaxRuntimeLabel stand for those fields on a pod that has no Gang object.
	MaxWaitLabel    = "berth.dev/max-wait"
	MaxRuntimeLabel = "berth.dev/max-runtime"
	// PatienceLabel and the five after it do likewise.
	PatienceLabel          = "berth.dev/patience"
	SparesLabel            = "berth.dev/spares"
	PreemptibilityLabel    = "berth.dev/preemptibility"
	MinNonPreemptibleLabel = "berth.dev/min-non-preemptible"
	MaxEvictionsLabel      = "berth.dev/max-evictions"
	CheckpointTimeoutLabel = "berth.dev/checkpoint-timeout"
	// FirstWaveLabel lets a gang start with so many pods, where the rest of its minimum is made only after those run.
	FirstWaveLabel = "berth.dev/first-wave"
	// IndexLabel gives a pod's place among its leaf's segments, where its controller gives it none.
	IndexLabel = "berth.dev/index"
)

// LeaseLabel marks berth's Lease, whatever its name, so that its clients can tell whether it runs.
const LeaseLabel = "berth.dev/scheduler"

// Annotations on pods that have no Gang object. They are not labels because a label's value cannot hold a slash.
const (
	// RequiredTopologyAnnotation stands for a Gang's topology.required.
	RequiredTopologyAnnotation = "berth.dev/required-topology"
	// PreferredTopologyAnnotation stands for a Gang's topology.preferred.
	PreferredTopologyAnnotation = "berth.dev/preferred-topology"
)

// Keys that any pod may have as a label or as an annotation.
const (
	// CooldownKey sets the pod's own cooldown.
	CooldownKey = "berth.dev/cooldown"
	// EvictionOrderKey puts the pod behind its equals when a node's own pod needs room: "late", or "last" for a job's driver.
	EvictionOrderKey = "berth.dev/eviction-order"
	// StatelessKey says whether an eviction costs the pod only the time to start again: "true" or "false".
	// If it is unset, that is true of a ReplicaSet's pods.
	StatelessKey = "berth.dev/stateless"
	// MovableKey, if "false", keeps the pod from being moved to make room for others.
	MovableKey = "berth.dev/movable"
)

// Annotations that a workload writes on a pod or on its Gang. Each holds a time in the form of RFC 3339.
const (
	// BusyUntilAnnotation is a lease during which the pod, or the gang, is no victim.
	BusyUntilAnnotation = "berth.dev/busy-until"
	// CheckpointedAnnotation is when the gang last saved its work.
	CheckpointedAnnotation = "berth.dev/checkpointed-at"
)

// Annotations that a user writes on a Gang, or on any of its pods. Each is "true" or "false".
const (
	// HoldAnnotation keeps a gang from starting.
	HoldAnnotation = "berth.dev/hold"
	// BumpAnnotation puts a gang before its user's others of the same queue and priority.
	BumpAnnotation = "berth.dev/bump"
)

// Annotations that berth writes on a pod that it is about to evict, for as long as it waits for a checkpoint.
const (
	CheckpointRequestedAnnotation = "berth.dev/checkpoint-requested-at"
	CheckpointDeadlineAnnotation  = "berth.dev/checkpoint-deadline"
)

// EvictedForAnnotation names the claimant on each Eviction that berth sends, for audit logs and admission. A release has none.
const EvictedForAnnotation = "berth.dev/evicted-for"

// EvictionKindAnnotation gives the kind of each Eviction likewise, as the metrics name it.
const EvictionKindAnnotation = "berth.dev/eviction-kind"

// DestinationsCondition is the type of a pod condition whose message says, in JSON, where room is held for the pods that
// are moved for a claimant. berth writes it on the first of the claimant's pods that it nominates. Unlike an annotation,
// it is not for the pod's owner to write.
const DestinationsCondition = "berth.dev/Destinations"

// NominationsAnnotation says where room is held for other pods of a claimant, as POD-NAME/NODE with commas between. berth
// writes it when so many evictions wait that the pods' own nominations must follow them.
const NominationsAnnotation = "berth.dev/nominations"

// FenceAnnotation is written on a pod to change its version, so that a binding that had no answer can no longer land.
const FenceAnnotation = "berth.dev/fence"

// UntrackedAnnotation marks a victim whose Job's finalizer berth has taken off, and is to put back if the pod stays.
const UntrackedAnnotation = "berth.dev/untracked"

// Annotations that berth writes on other schedulers' objects, whose status has no place for them.
const (
	// RecordAnnotation holds, as JSON, a Queue's status or the fields of a Gang's status that a restart or berth explain needs.
	RecordAnnotation = "berth.dev/record"
	// WarningsAnnotation holds the settings that berth does not honour, one to a line.
	WarningsAnnotation = "berth.dev/warnings"
)

// SettingNotKept is the reason of the event that tells a pod of a setting which does not hold as written.
const SettingNotKept = "SettingNotKept"

// GeneratedLabel marks a Gang that berth made to hold the status of a gang formed by labels.
// The pods' labels, not that Gang's spec, say what the gang is.
const GeneratedLabel = "berth.dev/generated"
