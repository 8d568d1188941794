package snapshot

import (
	"path"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"berth.dev/berth/internal/ingest/dialect"
)

// An owner is a workload of any kind, with as much as it takes to group its pods.
type owner struct {
	dialect.Meta `json:",inline"`

	Spec map[string]any `json:"spec,omitempty"`
}

// DeepCopyObject implements runtime.Object.
func (o *owner) DeepCopyObject() runtime.Object { return dialect.Clone(o) }

// ownerFields are the paths in an owner's spec that are saved. A path goes through lists as if they were not there,
// and ** stands for all that is below.
var ownerFields = slices.Concat(
	[]string{
		"startupPolicy", "startupPolicy/startupPolicyOrder", "launcherCreationPolicy", "runPolicy/schedulingPolicy/minAvailable",
		"elasticPolicy/minReplicas", "enableInTreeAutoscaling",
	},
	under("*ReplicaSpecs/*", "replicas"), under("*ReplicaSpecs/*/template", templateSettings...), under("*ReplicaSpecs/Launcher/template", templateNeeds...),
	under("headGroupSpec/template", templateSettings...),
	under("workerGroupSpecs", "groupName", "replicas", "minReplicas", "maxReplicas", "numOfHosts", "suspend"), under("workerGroupSpecs/template", templateSettings...),
	under("replicatedJobs", "name", "replicas", "dependsOn/name", "template/spec/parallelism", "template/spec/completions", "template/metadata/annotations/**"),
	under("replicatedJobs/template/spec/template", templateSettings...),
	under("leaderWorkerTemplate", "size", "subGroupPolicy/*"), under("leaderWorkerTemplate/*Template", templateSettings...),
	under("leaderWorkerTemplate/workerTemplate", templateNeeds...),
	under("tasks", "name", "replicas", "dependsOn/name"), under("tasks/template", templateNeeds...),
)

// Of a pod template, these are what it says to berth, and what its pods will ask of a node.
var (
	templateSettings = []string{"metadata/labels/**", "metadata/annotations/**", "spec/schedulerName"}
	templateNeeds    = under("spec", "nodeSelector/**", "tolerations/**", "affinity/nodeAffinity/**", "containers/resources/requests/**", "containers/resources/limits/**")
)

func under(parent string, paths ...string) []string {
	return mapped(paths, func(below *string) string { return parent + "/" + *below })
}

func trimOwner(whole *unstructured.Unstructured) *owner {
	saved := &owner{}
	saved.SetGroupVersionKind(whole.GroupVersionKind())
	saved.ObjectMeta = metadata(&metav1.ObjectMeta{
		Namespace: whole.GetNamespace(), Name: whole.GetName(), UID: whole.GetUID(), CreationTimestamp: whole.GetCreationTimestamp(),
		Labels: whole.GetLabels(), Annotations: whole.GetAnnotations(), OwnerReferences: whole.GetOwnerReferences(),
	})
	saved.Spec, _ = pick(whole.Object["spec"], ownerFields).(map[string]any)
	return saved
}

// pick returns the part of a JSON value that is on some paths, or nil.
func pick(value any, paths []string) any {
	if slices.Contains(paths, "**") {
		return value
	}
	switch value := value.(type) {
	case []any:
		return mapped(value, func(item *any) any { return pick(*item, paths) })
	case map[string]any:
		picked := map[string]any{}
		for field, child := range value {
			var below []string
			for _, p := range paths {
				step, rest, _ := strings.Cut(p, "/")
				if matches, _ := path.Match(step, field); matches {
					below = append(below, rest)
				}
			}
			if len(below) == 0 {
				continue
			}
			if child = pick(child, below); field == "annotations" {
				picked[field] = annotations(convert[map[string]string](child))
			} else if child != nil {
				picked[field] = child
			}
		}
		return picked
	default:
		if slices.Contains(paths, "") {
			return value
		}
		return nil
	}
}
