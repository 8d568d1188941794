package ingest

import (
	corev1 "k8s.io/api/core/v1"

	"berth.dev/berth/internal/ingest/dialect"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
	"berth.dev/berth/internal/rules"
)

func withCards(node *corev1.Node, spec *model.NodeSpec) *model.NodeSpec {
	for _, d := range dialects {
		if d.Cards != nil {
			d.Cards(node, spec)
		}
	}
	return spec
}

// readShare adds to a pod's needs any part of a GPU, and returns what is wrong with the way that it asks.
func readShare(pod *corev1.Pod, spec *model.PodSpec) reason.Reason {
	r := &dialect.Reading{}
	for _, d := range dialects {
		if had := spec.Needs.Part; d.Share != nil {
			d.Share(r, pod, spec)
			r.Require(had.GPUs == 0 || had == spec.Needs.Part, "resources", "a pod cannot ask for parts of GPUs in two ways")
		}
	}
	if spec.Needs.Part.GPUs > 0 || spec.OnCards != nil {
		spec.Needs.Key = rules.Key(spec.Needs)
	}
	return r.Fault
}
