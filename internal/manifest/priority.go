package manifest

import (
	"github.com/go-json-experiment/json/jsontext"
	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/utils/ptr"

	"berth.dev/berth/internal/text"

	"berth.dev/berth/internal/model"
)

// priorityClasses are the classes by name. The empty name has the one for pods that name none.
type priorityClasses map[string]*schedulingv1.PriorityClass

func findPriorityClasses(entries []entry) priorityClasses {
	classes := priorityClasses{"": {}}
	for name, class := range model.SystemClasses() {
		classes[name] = &schedulingv1.PriorityClass{Value: class.Value}
	}
	for _, e := range entries {
		class, ok := e.object.(*schedulingv1.PriorityClass)
		if !ok {
			continue
		}
		if class.Name != "" {
			classes[class.Name] = class
		}
		// Of several global defaults, the API server takes the lowest.
		if other := classes[""]; class.GlobalDefault && (!other.GlobalDefault || class.Value < other.Value) {
			classes[""] = class
		}
	}
	return classes
}

// resolve sets a pod's priority and preemption policy from its class. A priority that is given stands,
// so that a dump of pods can be read without its classes.
func (c priorityClasses) resolve(spec *corev1.PodSpec, at jsontext.Pointer) *flaw {
	class, found := c[spec.PriorityClassName]
	if spec.Priority == nil {
		if !found {
			return flawf(at+"/priorityClassName", "the input has no PriorityClass %s", text.Quote(spec.PriorityClassName))
		}
		spec.Priority = new(class.Value)
		if spec.PriorityClassName == "" {
			spec.PriorityClassName = class.Name
		}
	}
	if spec.PreemptionPolicy == nil {
		spec.PreemptionPolicy = new(corev1.PreemptLowerPriority)
		if found && spec.PriorityClassName != "" {
			*spec.PreemptionPolicy = ptr.Deref(class.PreemptionPolicy, corev1.PreemptLowerPriority)
		}
	}
	return nil
}
