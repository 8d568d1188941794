package explain

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"berth.dev/berth/internal/ingest/operator"
	"berth.dev/berth/internal/inspect"
)

// A Halted workload makes no pods, so there is nothing for berth to place.
type Halted struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// State is suspended, failed or finished. Reason and Message are its controller's.
	State   string `json:"state"`
	Reason  string `json:"reason,omitempty"`
	Message string `json:"message,omitempty"`
}

const (
	suspended = "suspended"
	failed    = "failed"
	finished  = "finished"
)

// endings are the conditions by which Jobs, JobSets and Kubeflow's jobs say that they are over.
var endings = map[string]string{"Failed": failed, "FailureTarget": failed, "Complete": finished, "Completed": finished, "Succeeded": finished}

var remedies = map[string]string{suspended: "whoever suspended it resumes it", failed: "it is deleted and created again"}

// haltedOf returns nil for a workload that goes on.
func haltedOf(o *unstructured.Unstructured) *Halted {
	h := &Halted{Kind: o.GetKind(), Namespace: o.GetNamespace(), Name: o.GetName()}
	conditions, _, _ := unstructured.NestedSlice(o.Object, "status", "conditions")
	for _, each := range conditions {
		condition, _ := each.(map[string]any)
		field := func(name string) string { value, _ := condition[name].(string); return value }
		if state := endings[field("type")]; state != "" && field("status") == string(metav1.ConditionTrue) {
			h.State, h.Reason, h.Message = state, field("reason"), field("message")
			return h
		}
	}
	for _, path := range [][]string{{"spec", "suspend"}, {"spec", "runPolicy", "suspend"}} {
		if isSuspended, _, _ := unstructured.NestedBool(o.Object, path...); isSuspended {
			h.State = suspended
			return h
		}
	}
	return nil
}

// askOwners looks for the cause where a gang has no pods: among its owners, and in the Job of its name.
func (s *search) askOwners(gangs []inspect.Gang) {
	if s.workload != nil || len(gangs) == 0 || slices.ContainsFunc(gangs, func(g inspect.Gang) bool { return g.Bound+g.Waiting > 0 }) {
		return
	}
	keep := func(o *unstructured.Unstructured) {
		if halted := haltedOf(o); halted != nil {
			s.halted = halted
		}
	}
	for _, owner := range gangs[0].Owners {
		resource, _ := meta.UnsafeGuessKindToResource(schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind))
		s.get(resource, s.namespace, owner.Name, keep)
	}
	if len(gangs[0].Owners) == 0 {
		s.get(workloads[0], s.namespace, gangs[0].Name, keep)
	}
}

// explainOperators is the last resort: an operator's workload that was suspended from the start has left no trace.
func (s *search) explainOperators(e *Explanation) (*Explanation, error) {
	var found *unstructured.Unstructured
	versions := map[string][]metav1.GroupVersionForDiscovery{}
	for _, kind := range operator.Kinds() {
		resource, _ := meta.UnsafeGuessKindToResource(kind.WithVersion(""))
		if !s.mayBe(resource) {
			continue
		}
		if _, isAsked := versions[kind.Group]; !isAsked {
			versions[kind.Group] = s.versionsOf(kind.Group)
		}
		for _, served := range versions[kind.Group] {
			resource.Version = served.Version
			s.get(resource, s.namespace, s.name, func(o *unstructured.Unstructured) { found = o })
		}
	}
	if err := s.wait(); err != nil || found == nil {
		return nil, cmp.Or(err, s.notFound())
	}
	if e.Halted = haltedOf(found); e.Halted == nil {
		e.Notes = append(e.Notes, fmt.Sprintf("The %s exists, but no gang is known by its name. If it has pods, name one; if not, kubectl describe may say why.", found.GetKind()))
	}
	return e, nil
}

// versionsOf returns none for an API group that is not served, or does not answer.
func (q *inquiry) versionsOf(group string) []metav1.GroupVersionForDiscovery {
	var served metav1.APIGroup
	_ = q.core.RESTClient().Get().AbsPath("/apis", group).Do(q.ctx).Into(&served)
	return served.Versions
}
