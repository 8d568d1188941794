package volcano

import (
	"encoding/json"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/apimachinery/pkg/util/intstr"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/ingest/dialect"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/rules"
)

// rootQueue stands for the cluster, as the top of berth's tree does by itself.
const rootQueue = "root"

// Queue is a queue.
type Queue struct {
	dialect.Meta `json:",inline"`

	Spec struct {
		Parent     string              `json:"parent"`
		Weight     int32               `json:"weight"`
		Priority   int32               `json:"priority"`
		Deserved   corev1.ResourceList `json:"deserved"`
		Capability corev1.ResourceList `json:"capability"`
		Guarantee  struct {
			Resource corev1.ResourceList `json:"resource"`
		} `json:"guarantee"`
		Reclaimable     *bool  `json:"reclaimable"`
		DequeueStrategy string `json:"dequeueStrategy"`
		Affinity        struct {
			With    nodeGroups `json:"nodeGroupAffinity"`
			Without nodeGroups `json:"nodeGroupAntiAffinity"`
		} `json:"affinity"`
	} `json:"spec"`
	Status struct {
		State     string     `json:"state"`
		Allocated allocation `json:"allocated"`
	} `json:"status"`
}

// An allocation is compared as text, so no quantity in it is parsed.
type allocation map[corev1.ResourceName]*intstr.IntOrString

type nodeGroups struct {
	Required  []string `json:"requiredDuringSchedulingIgnoredDuringExecution"`
	Preferred []string `json:"preferredDuringSchedulingIgnoredDuringExecution"`
}

// DeepCopyObject implements runtime.Object.
func (q *Queue) DeepCopyObject() runtime.Object { return dialect.Clone(q) }

// Translate implements dialect.Object.
func (q *Queue) Translate(r *dialect.Reading) model.Object {
	if !r.StandsInFor(SchedulerName) {
		return nil
	}
	limit := slices.DeleteFunc(amountsOf(r, "spec.capability", q.Spec.Capability), func(a model.Amount) bool {
		return a.Value == 0 && (a.Resource == corev1.ResourceCPU || a.Resource == corev1.ResourceMemory)
	})
	if q.Name == rootQueue {
		r.WarnIf(len(limit) > 0, "spec.capability", "the root queue is the whole cluster, and has no cap")
		return nil
	}
	spec := &model.QueueSpec{
		Name: q.Name, UID: q.UID, Kind: kind, State: v1alpha1.QueueOpen,
		Deserved: amountsOf(r, "spec.deserved", q.Spec.Deserved), Guarantee: amountsOf(r, "spec.guarantee", q.Spec.Guarantee.Resource), Limit: limit,
		Weight: float64(max(q.Spec.Weight, 1)), Priority: q.Spec.Priority, KeepsBorrowed: !ptr.Deref(q.Spec.Reclaimable, true),
		MinWait: model.DefaultMinWait, AllowsAnyWait: true, MaxProtection: model.Longest,
	}
	if q.Spec.Parent != rootQueue {
		spec.Parent = q.Spec.Parent
	}
	if state := q.Status.State; state != "" && state != "Open" { // a manifest has no state
		spec.State = v1alpha1.QueueClosed
	}
	with, without := q.Spec.Affinity.With, q.Spec.Affinity.Without
	spec.NodeSelector = nodesOf(r, with, without)
	r.WarnIf(len(with.Preferred)+len(without.Preferred) > 0, "spec.affinity", "the preference among node groups is ignored")
	r.WarnIf(q.Spec.DequeueStrategy == "fifo", "spec.dequeueStrategy", "fifo is ignored; reservations.policy: strict does that for all queues")
	r.Ignore(q.Annotations, "volcano.sh/hierarchy", "volcano.sh/hierarchy-weights")
	spec.Invalid = r.Fault
	return spec
}

// amountsOf gives a class of devices the name that berth counts it by.
func amountsOf(r *dialect.Reading, field string, list corev1.ResourceList) model.Amounts {
	const classPrefix = "deviceclass/"
	renamed, byCapacity := corev1.ResourceList{}, false
	for name, quantity := range list {
		if class, isClass := strings.CutPrefix(string(name), classPrefix); isClass {
			renamed[corev1.ResourceName(class+corev1.ResourceClaimsPerClass)] = quantity
		} else if strings.Contains(string(name), "."+classPrefix) {
			byCapacity = true
		} else {
			renamed[name] = quantity
		}
	}
	r.WarnIf(byCapacity, field, "an amount of a device's capacity is ignored; a share counts as its part of one device of the class")
	return rules.Amounts(renamed)
}

// nodesOf returns a label selector for the node groups that a queue is required to keep to. As in Volcano, a group
// that is only preferred, for or against, is allowed.
func nodesOf(r *dialect.Reading, with, without nodeGroups) string {
	barred := sets.New(without.Required...).Delete(without.Preferred...)
	operator, groups := selection.NotIn, barred
	if len(with.Required) > 0 {
		operator, groups = selection.In, sets.New(slices.Concat(with.Required, with.Preferred, without.Preferred)...).Difference(barred)
		r.Require(len(groups) > 0, "spec.affinity", "every node group that it allows is also barred")
	}
	if len(groups) == 0 {
		return ""
	}
	requirement, err := labels.NewRequirement(nodeGroupKey, operator, sets.List(groups))
	if r.Require(err == nil, "spec.affinity", "%v", err); err != nil {
		return ""
	}
	return requirement.String()
}

// IsFrozen implements dialect.Accountant. Volcano's webhook refuses any update to a queue that is neither open nor closed.
func (q *Queue) IsFrozen() bool {
	return !slices.Contains([]string{"", "Open", "Closed"}, q.Status.State)
}

// Account implements dialect.Accountant. The rest of the status is Volcano's controller's. Its webhook goes by the
// count of pods to refuse the deletion of a queue that is in use.
func (q *Queue) Account(used corev1.ResourceList) json.RawMessage {
	changes := allocation{}
	for name := range q.Status.Allocated {
		if _, isUsed := used[name]; !isUsed {
			changes[name] = nil
		}
	}
	for name, quantity := range used {
		if has := q.Status.Allocated[name]; has == nil || has.String() != quantity.String() {
			changes[name] = new(intstr.FromString(quantity.String()))
		}
	}
	if len(changes) == 0 {
		return nil
	}
	patch, err := json.Marshal(map[string]allocation{"allocated": changes})
	utilruntime.Must(err)
	return patch
}
