package volumes

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/component-helpers/storage/volume"

	"berth.dev/berth/internal/model"
)

// A capacity is how large a volume a class can provision on some nodes.
type capacity struct {
	nodes labels.Selector
	bytes int64
}

func (s *Store) observeCapacity(o *storagev1.CSIStorageCapacity, exists bool) {
	nodes, err := metav1.LabelSelectorAsSelector(o.NodeTopology)
	most := cmp.Or(o.MaximumVolumeSize, o.Capacity)
	c := &capacity{nodes: nodes}
	if exists = exists && err == nil && most != nil; exists {
		c.bytes = most.Value()
	}
	model.PutUnder(s.capacities, o.StorageClassName, model.Key{Namespace: o.Namespace, Name: o.Name}, c, exists)
	s.cluster.SupplyChanged("")
}

// canProvision reports whether a claim's class can make a volume for a node.
func (s *Store) canProvision(pvc *corev1.PersistentVolumeClaim, node *model.NodeSpec) bool {
	class := s.classOf(pvc)
	if class == nil || class.Provisioner == "" || class.Provisioner == volume.NotSupportedProvisioner {
		return false
	}
	allows := func(term corev1.TopologySelectorTerm) bool {
		return len(term.MatchLabelExpressions) > 0 && !slices.ContainsFunc(term.MatchLabelExpressions, func(r corev1.TopologySelectorLabelRequirement) bool {
			return !node.Labels.Has(r.Key) || !slices.Contains(r.Values, node.Labels[r.Key])
		})
	}
	if len(class.AllowedTopologies) > 0 && !slices.ContainsFunc(class.AllowedTopologies, allows) {
		return false
	}
	size, sized := pvc.Spec.Resources.Requests[corev1.ResourceStorage]
	if !sized || !s.tracksStorage[class.Provisioner] {
		return true
	}
	for _, c := range s.capacities[class.Name] {
		if c.bytes >= size.Value() && c.nodes.Matches(node.Labels) {
			return true
		}
	}
	return false
}
