package model

import (
	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
)

// Preparation is what must be written, and take effect, before a pod is bound.
type Preparation struct {
	// Volumes are to be updated as they are: each has been given its claim.
	Volumes []*corev1.PersistentVolume
	// Provisions are the claims that are to be told the pod's node.
	Provisions []Key
	Devices    []DeviceReservation
}

// DeviceReservation is a ResourceClaim that is to be reserved for a pod.
type DeviceReservation struct {
	// Claim is as it was last seen. If IsNew, it is to be created, for the pod's plain requests.
	Claim *resourcev1.ResourceClaim
	IsNew bool
	// Allocation is what it is to have, unless it has one.
	Allocation *resourcev1.AllocationResult
}

// IsReady reports whether an assumed pod's preparation has taken effect, or why it never will.
func (c *Cluster) IsReady(p *Pod) (bool, error) {
	allReady := p.Shape.Accelerators == 0 || !p.Node.awaitsReservations()
	for _, supply := range c.supplies.all {
		ready, err := supply.IsReady(p)
		if err != nil {
			return false, err
		}
		allReady = allReady && ready
	}
	return allReady, nil
}

func (c *Cluster) prepare(p *Pod, n *Node) *Preparation {
	writes := &Preparation{}
	for _, supply := range c.supplies.all {
		supply.Commit(p, n, writes)
	}
	if len(writes.Volumes)+len(writes.Provisions)+len(writes.Devices) == 0 && len(p.Shape.Allocators) == 0 {
		return nil
	}
	c.InvalidatePod(p)
	return writes
}
