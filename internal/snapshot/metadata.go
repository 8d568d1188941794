package snapshot

import (
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/component-helpers/storage/volume"

	"berth.dev/berth/internal/ingest/dialect"
	"berth.dev/berth/internal/ingest/koordinator"
	"berth.dev/berth/internal/ingest/volcano"
	"berth.dev/berth/internal/ingest/yunikorn"
)

const (
	berthPrefix   = "berth.dev/"
	taskGroupsKey = "yunikorn.apache.org/task-groups"
)

// These are the annotations that berth reads besides its own: those that name something, and those that do not.
var (
	namingAnnotations = sets.New(
		corev1.MirrorPodAnnotationKey, corev1.BetaStorageClassAnnotation, volume.AnnSelectedNode, resourcev1.PodResourceClaimAnnotation,
		"leaderworkerset.sigs.k8s.io/exclusive-topology", "alpha.jobset.sigs.k8s.io/exclusive-topology",

		"scheduling.k8s.io/group-name", "scheduling.volcano.sh/queue-name", "volcano.sh/task-spec",
		"volcano.sh/revocable-zone", "volcano.sh/hierarchy",
		"volcano.sh/task-topology-affinity", "volcano.sh/task-topology-anti-affinity", "volcano.sh/task-topology-task-order",

		volcano.RegisterKey, volcano.AssignedKey,

		"pod-group-name", "kai.scheduler/topology", "kai.scheduler/topology-required-placement", "kai.scheduler/topology-preferred-placement",
		"kai.scheduler/segment-topology-required-placement", "kai.scheduler/segment-topology-preferred-placement",

		"gang.scheduling.koordinator.sh/name", "gang.scheduling.koordinator.sh/groups", "gang.scheduling.koordinator.sh/network-topology-spec",

		"yunikorn.apache.org/app-id", "yunikorn.apache.org/queue", "yunikorn.apache.org/task-group-name", taskGroupsKey, yunikorn.ParentKey,
	).Insert(volcano.CardRules...).Insert(koordinator.Placements...).Insert(koordinator.Tunings...)
	settingAnnotations = sets.New(
		volume.AnnBindCompleted, "storageclass.kubernetes.io/is-default-class", resourcev1.ExtendedResourceClaimAnnotation,
		batchv1.JobCompletionIndexAnnotation, "leaderworkerset.sigs.k8s.io/size",

		"volcano.sh/preemptable", "volcano.sh/cooldown-time", "volcano.sh/task-priority", "volcano.sh/sla-waiting-time", "sla-waiting-time",
		"volcano.sh/network-topology-highest-tier", "volcano.sh/numa-topology-policy", "volcano.sh/hierarchy-weights",
		"volcano.sh/jdb-min-available", "volcano.sh/jdb-max-unavailable", "scheduling.volcano.sh/queue-allocation-gate",
		"volcano.sh/resource-strategy-scoring-type", "volcano.sh/vgpu-mode",

		"gpu-fraction", "gpu-memory", "gpu-fraction-num-devices", "kai.scheduler/skip-podgrouper", "kai.scheduler/segment-size",
		"kai.scheduler/batch-min-member", "kai.scheduler/preemption-delay", "kai.scheduler/staleness-grace-period", "kai.scheduler/last-start-timestamp",

		"gang.scheduling.koordinator.sh/min-available",

		"yunikorn.apache.org/allow-preemption", "yunikorn.apache.org/schedulingPolicyParameters", "yunikorn.apache.org/placeholder", yunikorn.PlaceholderKey,
		yunikorn.QuotaKey, yunikorn.GuaranteedKey, yunikorn.MaxAppsKey, yunikorn.MaxCPUKey, yunikorn.MaxMemoryKey,
	)
)

// metadata keeps every label, since any may be selected.
func metadata(m *metav1.ObjectMeta) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: m.Namespace, Name: m.Name, GenerateName: m.GenerateName, UID: m.UID, Generation: m.Generation,
		CreationTimestamp: m.CreationTimestamp, DeletionTimestamp: m.DeletionTimestamp,
		Labels: m.Labels, Annotations: annotations(m.Annotations), OwnerReferences: m.OwnerReferences,
	}
}

func annotations(all map[string]string) (saved map[string]string) {
	for key, value := range all {
		if !strings.HasPrefix(key, berthPrefix) && !namingAnnotations.Has(key) && !settingAnnotations.Has(key) {
			continue
		}
		if saved == nil {
			saved = map[string]string{}
		}
		if saved[key] = value; key == taskGroupsKey && value != "" {
			saved[key] = rewriteTaskGroups(value, func(*string, *dialect.Placement) {})
		}
	}
	return saved
}

// rewriteTaskGroups leaves out the labels and annotations of YuniKorn's placeholder pods, and has the rest redacted.
func rewriteTaskGroups(text string, redact func(name *string, nodes *dialect.Placement)) string {
	var groups []struct {
		dialect.Placement

		Name        string                    `json:"name"`
		MinMember   int32                     `json:"minMember"`
		MinResource map[string]jsontext.Value `json:"minResource"`
		Spreads     []struct{}                `json:"topologySpreadConstraints,omitzero"`
	}
	if json.Unmarshal([]byte(text), &groups, json.MatchCaseInsensitiveNames(true), jsontext.AllowDuplicateNames(true)) != nil {
		return "[" // which cannot be read either
	}
	for i := range groups {
		redact(&groups[i].Name, &groups[i].Placement)
	}
	return encode(groups)
}
