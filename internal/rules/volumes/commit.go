package volumes

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/storage/volume"

	"berth.dev/berth/internal/model"
)

// Commit implements model.Supply.
func (s *Store) Commit(p *model.Pod, n *model.Node, writes *model.Preparation) {
	use := s.pods[p]
	if use == nil {
		return
	}
	unbound := slices.DeleteFunc(slices.Clone(use.claims), func(c *claim) bool { return c.object == nil || isBound(c.object) })
	slices.SortStableFunc(unbound, func(a, b *claim) int { return bySizeWanted(a.object, b.object) })
	for _, c := range unbound {
		a, isNew := s.assign(c, c.object, n)
		if a == nil || !isNew {
			continue
		}
		c.promise = a
		c.users.Invalidate(s.cluster)
		if a.volume == nil {
			writes.Provisions = append(writes.Provisions, c.key)
			continue
		}
		s.available.taken[a.volume.Name] = a.volume
		if nodeOf(a.volume, s.cluster) == "" {
			s.cluster.InvalidateAllocations()
		}
		if bound, changed, err := volume.GetBindVolumeToClaim(a.volume, withKind(c.object)); err == nil && changed {
			writes.Volumes = append(writes.Volumes, bound)
		}
	}
	if slices.ContainsFunc(use.claims, (*claim).isExclusive) {
		s.cluster.InvalidateAllocations()
	}
}

// withKind lets the library refer to a claim, which loses its kind when it is decoded.
func withKind(pvc *corev1.PersistentVolumeClaim) *corev1.PersistentVolumeClaim {
	typed := *pvc
	typed.APIVersion, typed.Kind = "v1", "PersistentVolumeClaim"
	return &typed
}

// Abandon implements model.Supply. What was written stays: a volume that has been made cannot be unmade.
func (s *Store) Abandon(p *model.Pod) {
	if use := s.pods[p]; use != nil {
		for _, c := range use.claims {
			s.withdraw(c)
			c.users.Invalidate(s.cluster)
		}
		s.cluster.SupplyChanged("")
	}
}

func (s *Store) withdraw(c *claim) {
	if c.promise != nil && c.promise.volume != nil {
		delete(s.available.taken, c.promise.volume.Name)
	}
	c.promise = nil
}

// IsReady implements model.Supply.
func (s *Store) IsReady(p *model.Pod) (ready bool, err error) {
	use := s.pods[p]
	if use == nil {
		return true, nil
	}
	ready = true
	for _, c := range use.claims {
		var fault string
		switch pvc := c.object; {
		case pvc == nil:
			fault = "is gone"
		case isBound(pvc) && s.volumes[pvc.Spec.VolumeName] == nil:
			ready = false
		case isBound(pvc):
			if p.Node.Spec == nil || volume.CheckNodeAffinity(s.volumes[pvc.Spec.VolumeName], p.Node.Spec.Labels) != nil {
				fault = "got a volume that is out of the node's reach"
			}
		case c.promise == nil || (c.promise.wasSeen && pvc.Annotations[volume.AnnSelectedNode] == ""):
			fault = "could not be provisioned there"
		default:
			ready = false
		}
		if fault != "" {
			return false, fmt.Errorf("PersistentVolumeClaim %s %s", c.key.Name, fault)
		}
	}
	return ready, nil
}
