package v1alpha1

// Labels on pods.
const (
	// GangLabel names the pod's Gang, in the same namespace.
	GangLabel = "berth.dev/gang"
	// SubGroupLabel names the leaf of the Gang's subgroups that the pod belongs to.
	SubGroupLabel = "berth.dev/subgroup"
	// QueueLabel names the queue of a pod that has no Gang object.
	QueueLabel = "berth.dev/queue"
	// MinMemberLabel makes one gang of all the pods of an owner, with no Gang object.
	MinMemberLabel = "berth.dev/min-member"
	// StrategyLabel sets the Strategy of a pod that has no Gang object.
	StrategyLabel = "berth.dev/strategy"
	// MaxWaitLabel and MaxRuntimeLabel stand for those fields on a pod that has no Gang object.
	MaxWaitLabel    = "berth.dev/max-wait"
	MaxRuntimeLabel = "berth.dev/max-runtime"
)

// Annotations on pods that have no Gang object. They are not labels because a label's value cannot hold a slash.
const (
	// RequiredTopologyAnnotation stands for a Gang's topology.required.
	RequiredTopologyAnnotation = "berth.dev/required-topology"
	// PreferredTopologyAnnotation stands for a Gang's topology.preferred.
	PreferredTopologyAnnotation = "berth.dev/preferred-topology"
)

// GeneratedLabel marks a Gang that berth made to hold the status of a gang formed by labels.
// The pods' labels, not that Gang's spec, say what the gang is.
const GeneratedLabel = "berth.dev/generated"
