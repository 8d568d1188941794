package devices

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/dynamic-resource-allocation/resourceclaim"

	"berth.dev/berth/internal/model"
)

// Commit implements model.Supply.
func (inv *Inventory) Commit(p *model.Pod, n *model.Node, writes *model.Preparation) {
	var open []want
	ownName := ownClaimName(p)
	for _, c := range inv.pods[p] {
		if c.object != nil && c.allocation() == nil {
			open = append(open, want{c, c.object})
		} else if c.object != nil {
			writes.Devices = append(writes.Devices, model.DeviceReservation{Claim: c.object, Allocation: c.allocation()})
			c.invalidate(inv.cluster) // it may become the one that is charged
		}
	}
	if own := inv.plainClaim(inv.plainRequests(p), n); own != nil {
		own.Namespace, own.Name = p.Namespace, ownName
		open = append(open, want{inv.use(p, ownName, true), own})
	}
	allocations, met := inv.allocate(open, n, longestAllocation)
	if !met {
		return // IsReady says so
	}
	for i, w := range open {
		w.claim.promised = &allocations[i]
		writes.Devices = append(writes.Devices, model.DeviceReservation{Claim: w.object, IsNew: w.claim.object == nil, Allocation: w.claim.promised})
		w.claim.users.Invalidate(inv.cluster)
		if changed := inv.recount(w.claim); changed != nil {
			inv.touch(changed)
		}
	}
}

// Abandon implements model.Supply. What was written shows up in the watch, and is then given back.
func (inv *Inventory) Abandon(p *model.Pod) {
	for _, c := range inv.pods[p] {
		inUse := false
		for other := range c.users {
			inUse = inUse || (other != p && other.Node != nil)
		}
		if !inUse {
			c.promised = nil
		}
		c.invalidate(inv.cluster)
		inv.settle(c)
	}
}

// IsReady implements model.Supply.
func (inv *Inventory) IsReady(p *model.Pod) (ready bool, err error) {
	ready = true
	for _, c := range inv.pods[p] {
		allocation := c.allocation()
		switch {
		case allocation == nil && !c.isNamedBy(p) && (c.key.Name != ownClaimName(p) || p.Node.Spec == nil || inv.plainClaim(inv.plainRequests(p), p.Node) == nil):
			continue // it needs no such claim on this node
		case allocation == nil || !reaches(allocation, p.Node):
			return false, fmt.Errorf("ResourceClaim %s has no devices in the node's reach", c.key.Name)
		case !c.isReservedFor(p.UID):
			ready = false
			continue
		}
		for _, result := range allocation.Devices.Results {
			if inv.isContested(c, result) {
				return false, fmt.Errorf("device %s of ResourceClaim %s is another claim's too", result.Device, c.key.Name)
			}
			holds := func(condition string) bool { return meta.IsStatusConditionTrue(c.conditionsOf(result), condition) }
			if slices.ContainsFunc(result.BindingFailureConditions, holds) {
				return false, fmt.Errorf("device %s of ResourceClaim %s failed to bind", result.Device, c.key.Name)
			}
			ready = ready && !slices.ContainsFunc(result.BindingConditions, func(condition string) bool { return !holds(condition) })
		}
	}
	return ready, nil
}

// isNamedBy reports whether a claim is one that a pod's spec asks for.
func (c *claim) isNamedBy(p *model.Pod) bool {
	if p.Uses == nil {
		return false
	}
	return slices.ContainsFunc(p.Uses.Spec.ResourceClaims, func(named corev1.PodResourceClaim) bool {
		name, _, _ := resourceclaim.Name(p.Uses, &named) // an error leaves it without one
		return name != nil && *name == c.key.Name
	})
}

func (c *claim) conditionsOf(result resourcev1.DeviceRequestAllocationResult) []metav1.Condition {
	for _, device := range c.object.Status.Devices {
		if device.Driver == result.Driver && device.Pool == result.Pool && device.Device == result.Device {
			return device.Conditions
		}
	}
	return nil
}
