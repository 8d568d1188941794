package volcano

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"berth.dev/berth/internal/ingest/dialect"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

// PodGroup is a gang.
type PodGroup struct {
	dialect.Meta `json:",inline"`

	Spec struct {
		MinMember         int32               `json:"minMember"`
		MinTaskMember     map[string]int32    `json:"minTaskMember"`
		MinResources      corev1.ResourceList `json:"minResources"`
		Queue             string              `json:"queue"`
		PriorityClassName string              `json:"priorityClassName"`
		NetworkTopology   *networkTopology    `json:"networkTopology"`
		SubGroupPolicy    []subGroupPolicy    `json:"subGroupPolicy"`
	} `json:"spec"`
	Status groupStatus `json:"status"`
}

type subGroupPolicy struct {
	Name            string                `json:"name"`
	LabelSelector   *metav1.LabelSelector `json:"labelSelector"`
	MatchLabelKeys  []string              `json:"matchLabelKeys"`
	SubGroupSize    int32                 `json:"subGroupSize"`
	MinSubGroups    int32                 `json:"minSubGroups"`
	NetworkTopology *networkTopology      `json:"networkTopology"`
}

type networkTopology struct {
	Mode               string `json:"mode"`
	HighestTierAllowed *int   `json:"highestTierAllowed"`
	HighestTierName    string `json:"highestTierName"`
}

// DeepCopyObject implements runtime.Object.
func (g *PodGroup) DeepCopyObject() runtime.Object { return dialect.Clone(g) }

// Translate implements dialect.Object.
func (g *PodGroup) Translate(r *dialect.Reading) model.Object {
	spec, owner := g.Gang(kind), metav1.GetControllerOfNoCopy(g)
	spec.OnlyWithPods = !r.StandsInFor(SchedulerName) || (owner != nil && owner.Kind == "DaemonSet")
	spec.Queue, spec.PriorityClass, spec.DefaultPriority = cmp.Or(g.Spec.Queue, model.DefaultQueue), g.Spec.PriorityClassName, new(int32(0))
	spec.MinResources, spec.Record = dialect.Requests(g.Spec.MinResources), new(g.inherited())
	spec.MaxWait = r.Span("annotation sla-waiting-time", cmp.Or(g.Annotations["volcano.sh/sla-waiting-time"], g.Annotations["sla-waiting-time"])).Length
	spec.Signals.Shielded = isShielded(r, &g.ObjectMeta)
	r.Ignore(g.Annotations, "volcano.sh/jdb-min-available", "volcano.sh/jdb-max-unavailable", revocableKey,
		"volcano.sh/task-topology-affinity", "volcano.sh/task-topology-anti-affinity", "volcano.sh/task-topology-task-order")

	root := g.Spec.NetworkTopology.group(r, "spec.networkTopology", r.Minimum("spec.minMember", g.Spec.MinMember))
	root.Cooldown = r.Span(cooldownKey, cmp.Or(g.Labels[cooldownKey], g.Annotations[cooldownKey]))
	roster := &dialect.Roster{Roles: g.roles(r), Splits: g.splits(r)}
	spec.Grouper, spec.StartsWhole = roster, len(roster.Splits) > 0
	return r.Finish(spec, &root)
}

func (g *PodGroup) roles(r *dialect.Reading) map[string]int {
	roles, sum := map[string]int{}, 0
	for _, role := range slices.Sorted(maps.Keys(g.Spec.MinTaskMember)) {
		if least := r.Minimum("spec.minTaskMember", g.Spec.MinTaskMember[role]); least > 0 {
			roles[role], sum = least, sum+least
		}
	}
	if sum > int(g.Spec.MinMember) {
		owner := metav1.GetControllerOfNoCopy(g) // a Job's controller fills it in, also for an elastic one
		r.WarnIf(owner == nil || owner.APIVersion != Jobs.GroupVersion().String(), "spec.minTaskMember", "adds up to more than minMember, so it is ignored, as Volcano does")
		return nil
	}
	return roles
}

func (g *PodGroup) splits(r *dialect.Reading) (splits []dialect.Split) {
	if policies := len(g.Spec.SubGroupPolicy); policies > dialect.MaxSplits {
		r.Refuse(reason.OverLimit("spec.subGroupPolicy", policies, "entries", dialect.MaxSplits))
		return nil
	}
	for _, policy := range g.Spec.SubGroupPolicy {
		field := fmt.Sprintf("spec.subGroupPolicy[%q]", policy.Name)
		if len(policy.MatchLabelKeys) == 0 {
			r.WarnIf(true, field, "has no matchLabelKeys, so it forms no subgroup")
			continue
		}
		selector, err := metav1.LabelSelectorAsSelector(cmp.Or(policy.LabelSelector, &metav1.LabelSelector{}))
		r.Require(err == nil, field+".labelSelector", "%v", err)
		r.Require(!slices.ContainsFunc(splits, func(s dialect.Split) bool { return s.Name == policy.Name }), field, "the name is used twice")
		splits = append(splits, dialect.Split{
			Name: policy.Name, Selector: selector, Keys: policy.MatchLabelKeys, Min: r.Minimum(field+".minSubGroups", policy.MinSubGroups),
			Each: policy.NetworkTopology.group(r, field+".networkTopology", max(r.Minimum(field+".subGroupSize", policy.SubGroupSize), 1)),
		})
	}
	return splits
}

// group returns a group of so many pods that keeps to the topology, which may be nil.
func (t *networkTopology) group(r *dialect.Reading, field string, least int) model.GroupSpec {
	group := model.GroupSpec{Min: least}
	if t == nil {
		return group
	}
	r.Require(t.Mode == "" || t.Mode == "hard" || t.Mode == "soft", field+".mode", "%.64q is neither hard nor soft", t.Mode)
	r.Require(t.HighestTierAllowed == nil || t.HighestTierName == "", field, "takes highestTierAllowed or highestTierName, not both")
	const tightest = 1
	tier := ptr.Deref(t.HighestTierAllowed, tightest)
	level := tierLevel(tier)
	if t.HighestTierName != "" {
		level = namedTierLevel(t.HighestTierName)
	}
	switch {
	case t.Mode == "soft":
		group.Preferred = level
	case tier > tightest:
		group.Required, group.Preferred = level, tierLevel(tightest)
	case t.HighestTierAllowed != nil || t.HighestTierName != "":
		group.Required = level
	}
	return group
}
