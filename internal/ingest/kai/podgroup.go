package kai

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/ingest/dialect"
	"berth.dev/berth/internal/ingest/operator"
	"berth.dev/berth/internal/model"
)

// KAI's defaults.
const (
	defaultPriority    int32 = 50
	nonPreemptibleFrom int32 = 100
	defaultStaleness         = "60s"
	defaultQueue             = "default-queue"
)

// PodGroup is a gang.
type PodGroup struct {
	dialect.Meta `json:",inline"`

	Spec   groupSpec   `json:"spec"`
	Status groupStatus `json:"status"`
}

type groupSpec struct {
	Shape `json:",inline"`

	SubGroups            []subGroup `json:"subGroups"`
	Queue                string     `json:"queue"`
	PriorityClassName    string     `json:"priorityClassName"`
	Preemptibility       string     `json:"preemptibility"`
	PreemptionDelay      string     `json:"preemptionDelay"`
	StalenessGracePeriod string     `json:"stalenessGracePeriod"`
	MarkUnschedulable    *bool      `json:"markUnschedulable"`
	SchedulingBackoff    int32      `json:"schedulingBackoff"`
}

// Shape is what a group and a subgroup both have.
type Shape struct {
	MinMember   *int32              `json:"minMember"`
	MinSubGroup *int32              `json:"minSubGroup"`
	Topology    operator.Constraint `json:"topologyConstraint"`
}

type subGroup struct {
	Shape `json:",inline"`

	Name   string `json:"name"`
	Parent string `json:"parent"`
}

// DeepCopyObject implements runtime.Object.
func (g *PodGroup) DeepCopyObject() runtime.Object { return dialect.Clone(g) }

// Translate implements dialect.Object.
func (g *PodGroup) Translate(r *dialect.Reading) model.Object {
	spec := g.Gang(kind)
	spec.OnlyWithPods = true // it has no admission ahead of them
	if started, err := time.Parse(time.RFC3339, g.Annotations[prefix+"last-start-timestamp"]); err == nil {
		spec.Record = &v1alpha1.GangRecord{Phase: v1alpha1.GangRunning, StartedAt: metav1.NewTime(started)}
	}
	fields := g.Spec
	fields.Preemptibility = cmp.Or(fields.Preemptibility, g.Labels[prefix+"preemptibility"])
	if g.Labels[prefix+"preemptibility"] == string(v1alpha1.SemiPreemptible) { // which the CRD refuses in the field
		fields.Preemptibility = string(v1alpha1.SemiPreemptible)
	}
	fields.Queue = cmp.Or(fields.Queue, g.Labels[prefix+"queue"])
	spec.NodeSelector = nodesOf(r, g.Labels)
	fields.describe(r, spec)
	return r.Finish(spec, fields.tree(r))
}

// describe gives a gang all but its shape.
func (s *groupSpec) describe(r *dialect.Reading, spec *model.GangSpec) {
	spec.Queue, spec.PriorityClass, spec.DefaultPriority = cmp.Or(s.Queue, defaultQueue), s.PriorityClassName, new(defaultPriority)
	switch v1alpha1.Preemptibility(strings.ToLower(s.Preemptibility)) {
	case v1alpha1.Preemptible:
	case v1alpha1.SemiPreemptible:
		spec.Mode = model.SemiPreemptible
	case v1alpha1.NonPreemptible:
		spec.Mode = model.NonPreemptible
	default:
		r.WarnIf(s.Preemptibility != "", "preemptibility", "%.64q is unknown, so the priority decides", s.Preemptibility)
		spec.NonPreemptibleFrom = new(nonPreemptibleFrom)
	}
	spec.EvictionDelay, spec.HealTimeout = r.Span("preemptionDelay", s.PreemptionDelay).Length, model.Longest
	if !strings.HasPrefix(s.StalenessGracePeriod, "-") {
		spec.HealTimeout = r.Span("stalenessGracePeriod", cmp.Or(s.StalenessGracePeriod, defaultStaleness))
	}
	r.WarnIf(!ptr.Deref(s.MarkUnschedulable, true), "spec.markUnschedulable", "berth always says on a pod why it waits")
	r.WarnIf(s.SchedulingBackoff > 0, "spec.schedulingBackoff", "berth never gives up on a node pool")
}

// tree turns the flat list of subgroups into a tree.
func (s *groupSpec) tree(r *dialect.Reading) *model.GroupSpec {
	below, unreached := map[string][]*subGroup{}, map[string]bool{}
	for i := range s.SubGroups {
		sub := &s.SubGroups[i]
		r.Require(sub.Name != "" && !unreached[sub.Name], "spec.subGroups", "the name %.64q is empty or used twice", sub.Name)
		below[sub.Parent], unreached[sub.Name] = append(below[sub.Parent], sub), true
	}
	if r.Fault != nil {
		return nil
	}
	var build func(field, name string, shape *Shape) *model.GroupSpec
	build = func(field, name string, shape *Shape) *model.GroupSpec {
		delete(unreached, name)
		group := shape.group(r, field, len(below[name]))
		group.Name = name
		for _, sub := range below[name] {
			group.Children = append(group.Children, build(fmt.Sprintf("spec.subGroups[%q]", sub.Name), sub.Name, &sub.Shape))
		}
		return group
	}
	root := build("spec", "", &s.Shape)
	for _, sub := range s.SubGroups {
		r.Require(!unreached[sub.Name], fmt.Sprintf("spec.subGroups[%q].parent", sub.Name), "it is missing, or the parents form a cycle")
	}
	return root
}

func (s *Shape) group(r *dialect.Reading, field string, children int) *model.GroupSpec {
	group := &model.GroupSpec{Min: r.Minimum(field+".minMember", ptr.Deref(s.MinMember, 1))}
	if children > 0 || s.MinSubGroup != nil {
		group.Min = r.Minimum(field+".minSubGroup", ptr.Deref(s.MinSubGroup, int32(children)))
		r.Require(group.Min <= children, field+".minSubGroup", "is %d, but the number of subgroups directly below it is %d", group.Min, children)
	}
	s.Topology.Apply(r, field, group)
	return group
}

type groupStatus struct {
	Conditions []condition `json:"schedulingConditions"`
}

type condition struct {
	Type     string                 `json:"type"`
	Status   metav1.ConditionStatus `json:"status"`
	NodePool string                 `json:"nodePool"`
	Reason   string                 `json:"reason"`
	Message  string                 `json:"message"`
	Since    metav1.Time            `json:"lastTransitionTime,omitzero"`
}

// Report implements dialect.Reporter.
func (g *PodGroup) Report(p *dialect.Progress) dialect.Change {
	var had condition
	if len(g.Status.Conditions) > 0 {
		had = g.Status.Conditions[0]
	}
	return dialect.Compare(g.Status, had.Message, p, func(message string) groupStatus {
		if p.Reason == nil {
			return groupStatus{}
		}
		return groupStatus{[]condition{{
			Type: "UnschedulableOnNodePool", Status: metav1.ConditionTrue, NodePool: cmp.Or(g.Labels[PoolLabel], "default"),
			Reason: string(p.Reason.Code()), Message: message, Since: p.Since(had.Type != "", had.Since),
		}}}
	})
}
