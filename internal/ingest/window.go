package ingest

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/model"
)

func window(w *v1alpha1.Window) *model.WindowSpec {
	var check checker
	spec := &model.WindowSpec{
		Name: w.Name, Created: w.CreationTimestamp.UTC(), Start: w.Spec.Start.UTC(), End: model.Forever,
		Selector: check.nodeSelector(w.Spec.NodeSelector), Queues: w.Spec.Queues, Picked: w.Status.Picked,
	}
	if check.that(!spec.Start.IsZero(), "spec.start", "missing"); !w.Spec.End.IsZero() {
		spec.End = w.Spec.End.UTC()
	}
	if check.that(spec.End.After(spec.Start), "spec.end", "must be after spec.start"); w.Spec.Nodes != nil {
		spec.Count = int(*w.Spec.Nodes)
		check.that(spec.Count > 0, "spec.nodes", "must be at least 1")
	}
	check.atMost("spec.queues", len(spec.Queues), "entries", v1alpha1.MaxWindowQueues)
	for i, name := range spec.Queues {
		check.that(len(validation.IsDNS1123Subdomain(name)) == 0, fmt.Sprintf("spec.queues[%d]", i), "%.64q cannot be the name of a Queue", name)
	}
	spec.Invalid = check.fault
	return spec
}

// nodeSelector reads one that is required. If it is faulty, it selects nothing.
func (c *checker) nodeSelector(selector *metav1.LabelSelector) labels.Selector {
	nodes, err := metav1.LabelSelectorAsSelector(selector)
	c.that(selector != nil, "spec.nodeSelector", "missing")
	if c.that(err == nil, "spec.nodeSelector", "%v", err); err != nil {
		return labels.Nothing()
	}
	return nodes
}
