package snapshot

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/ingest"
	"berth.dev/berth/internal/ingest/kai"
	"berth.dev/berth/internal/ingest/koordinator"
)

// This file holds all that a redaction leaves as it is.

// reservedNames mean something to berth or to the schedulers whose objects it reads.
var reservedNames = []string{
	"true", "false", "0.0.0.0", metav1.ObjectNameField, metav1.NamespaceDefault, metav1.NamespaceSystem, "system-cluster-critical", "system-node-critical",
	"root", "default-queue", "any role", "headgroup",
	// Keys with no domain.
	"spark-role", "spark-app-selector", "applicationId", "queue", "project", "priorityClassName", "pod-template-hash",
	"pod-group-name", "pod-group.scheduling.sigs.k8s.io", "sla-waiting-time", "gpu-fraction", "gpu-memory", "gpu-fraction-num-devices", kai.GroupLabel, kai.ReservationNamespace,
}

// publicDomains are those under which projects, and not their users, choose the keys.
var publicDomains = sets.New(
	"berth.dev", "kubernetes.io", "node.kubernetes.io", "topology.kubernetes.io", "failure-domain.beta.kubernetes.io", "batch.kubernetes.io",
	"apps.kubernetes.io", "pv.kubernetes.io", "volume.kubernetes.io", "volume.beta.kubernetes.io", "storageclass.kubernetes.io", "resource.kubernetes.io",
	"scheduling.k8s.io", "scheduling.x-k8s.io", "leaderworkerset.sigs.k8s.io", "jobset.sigs.k8s.io", "alpha.jobset.sigs.k8s.io",
	"volcano.sh", "scheduling.volcano.sh", "kai.scheduler", "yunikorn.apache.org", "internal.yunikorn.apache.org", "training.kubeflow.org", "ray.io", "nvidia.com",
	"koordinator.sh", "scheduling.koordinator.sh", "gang.scheduling.koordinator.sh", "quota.scheduling.koordinator.sh", "pod-group.scheduling.sigs.k8s.io",
)

// settings are the keys whose values are words, numbers or times that berth reads.
var settings = settingAnnotations.Clone().Insert(
	"spark-role", "ray.io/node-type", "training.kubeflow.org/job-role", "training.kubeflow.org/operator-name", "training.kubeflow.org/replica-index",
	"leaderworkerset.sigs.k8s.io/worker-index", "apps.kubernetes.io/pod-index", "kai.scheduler/preemptibility", "nvidia.com/gpu.memory",
	"training.kubeflow.org/replica-type", "jobset.sigs.k8s.io/job-index", "pod-group.scheduling.sigs.k8s.io/min-available", koordinator.QoSLabel,

	v1alpha1.MinMemberLabel, v1alpha1.StrategyLabel, v1alpha1.MaxWaitLabel, v1alpha1.MaxRuntimeLabel, v1alpha1.PreemptibilityLabel,
	v1alpha1.MinNonPreemptibleLabel, v1alpha1.MaxEvictionsLabel, v1alpha1.CheckpointTimeoutLabel, v1alpha1.FirstWaveLabel, v1alpha1.IndexLabel,
	v1alpha1.CooldownKey, v1alpha1.EvictionOrderKey, v1alpha1.StatelessKey, v1alpha1.MovableKey, v1alpha1.PatienceLabel, v1alpha1.SparesLabel, v1alpha1.BusyUntilAnnotation, v1alpha1.CheckpointedAnnotation,
	v1alpha1.CheckpointRequestedAnnotation, v1alpha1.CheckpointDeadlineAnnotation, v1alpha1.HoldAnnotation, v1alpha1.BumpAnnotation, v1alpha1.NoticeLabel, ingest.DerivedIndex,
)

// Fields of type string hold names, but for these, which go by their names in Go.
var (
	// wordFields hold an API's own words, or name software.
	wordFields = sets.New(
		"APIVersion", "APIGroup", "Kind", "Resource", "Type", "Mode", "State", "Reason", "Action", "Rule", "GangKind", "ReportingController",
		"SchedulerName", "DeclaredFeatures", "BindMountOptions", "Provisioner", "Driver",
		"DeviceClassName", "ExtendedResourceName", "ResourceName", "VersionValue", "VersionValues", "BindingConditions", "BindingFailureConditions",
		"Preemptibility", "DequeueStrategy", "PreemptionDelay", "StalenessGracePeriod", "PreemptMinRuntime", "ReclaimMinRuntime", "Portion",
	)
	// proseFields hold sentences, in which a name cannot be told from a word. They are emptied.
	proseFields = sets.New("Message", "Note", "Warnings", "Summary", "Remedy")
)
