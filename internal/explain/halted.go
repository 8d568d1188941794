package explain

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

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
