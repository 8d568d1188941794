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
	allReady := true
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
	if len(writes.Volumes)+len(writes.Provisions)+len(writes.Devices) == 0 && len(p.Shape.Gear) == 0 {
		return nil
	}
	c.Restale(p)
	return writes
}

// Users is the pods that name one object of a supply.
type Users map[*Pod]struct{}

// Add notes a pod. One that was the only user is resolved again, since it now shares.
func (u Users) Add(c *Cluster, p *Pod) {
	if _, has := u[p]; !has {
		u.restaleLone(c)
		u[p] = struct{}{}
	}
}

// Remove undoes Add.
func (u Users) Remove(c *Cluster, p *Pod) {
	delete(u, p)
	u.restaleLone(c)
}

func (u Users) restaleLone(c *Cluster) {
	if len(u) == 1 {
		u.Restale(c)
	}
}

// Restale has them all resolved again.
func (u Users) Restale(c *Cluster) {
	for p := range u {
		c.Restale(p)
	}
}

// IsOnNode reports whether the pod is on a node, and not lifted off it.
func (p *Pod) IsOnNode() bool { return p.Node != nil && !p.lifted }
