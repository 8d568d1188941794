package volumes

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/storage/volume"

	"berth.dev/berth/internal/model"
)

// available holds the volumes that no claim has, so that a node finds those in its reach without looking at the rest.
type available struct {
	// byPlace holds buckets by the encoding of their volumes' node affinity.
	byPlace map[place]map[string]*bucket
	// taken holds the volumes that are promised to a claim, or that a trial has given to one.
	taken map[string]*corev1.PersistentVolume
}

// A place is a class, and the one host that some volumes are on, if they are.
type place struct{ class, host string }

// A bucket is volumes of one class and one reach, the smallest first.
type bucket struct{ volumes []*corev1.PersistentVolume }

func newAvailable() available {
	return available{byPlace: map[place]map[string]*bucket{}, taken: map[string]*corev1.PersistentVolume{}}
}

func hostOf(pv *corev1.PersistentVolume) string {
	if a := pv.Spec.NodeAffinity; a != nil && a.Required != nil && len(a.Required.NodeSelectorTerms) == 1 {
		for _, r := range a.Required.NodeSelectorTerms[0].MatchExpressions {
			if r.Key == corev1.LabelHostname && r.Operator == corev1.NodeSelectorOpIn && len(r.Values) == 1 {
				return r.Values[0]
			}
		}
	}
	return ""
}

// nodeOf names the only node that can use a volume, or nothing if there may be others.
func nodeOf(pv *corev1.PersistentVolume, cluster *model.Cluster) string {
	if n := cluster.Node(hostOf(pv)); n != nil && n.Spec.Labels[corev1.LabelHostname] == n.Name && cluster.Level(corev1.LabelHostname).IsPerNode() {
		return n.Name
	}
	return ""
}

func bySize(a, b *corev1.PersistentVolume) int {
	return cmp.Or(a.Spec.Capacity.Storage().Cmp(*b.Spec.Capacity.Storage()), cmp.Compare(a.Name, b.Name))
}

func (s *available) put(pv *corev1.PersistentVolume, exists bool) {
	at, reach := place{volume.GetPersistentVolumeClass(pv), hostOf(pv)}, pv.Spec.NodeAffinity.String()
	b := cmp.Or(s.byPlace[at][reach], &bucket{})
	if i, has := slices.BinarySearchFunc(b.volumes, pv, bySize); exists {
		b.volumes = slices.Insert(b.volumes, i, pv)
	} else if has {
		b.volumes = slices.Delete(b.volumes, i, i+1)
	}
	model.PutUnder(s.byPlace, at, reach, b, len(b.volumes) > 0)
}

// match returns the smallest free volume that suits a claim on a node, or nil.
func (s *available) match(pvc *corev1.PersistentVolumeClaim, node *model.NodeSpec) (best *corev1.PersistentVolume) {
	class, hosts := volume.GetPersistentVolumeClaimClass(pvc), []string{"", node.Labels[corev1.LabelHostname]}
	for _, host := range slices.Compact(hosts) {
		for b := range maps.Values(s.byPlace[place{class, host}]) {
			if volume.CheckNodeAffinity(b.volumes[0], node.Labels) != nil {
				continue
			}
			for i := range b.volumes {
				// An error is a selector that does not parse, which matches nothing.
				if pv, _ := volume.FindMatchingVolume(pvc, b.volumes[i:i+1], node.Object(), s.taken, true, true); pv != nil {
					if best == nil || bySize(pv, best) < 0 {
						best = pv
					}
					break
				}
			}
		}
	}
	return best
}
