package devices

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/go-logr/logr"
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/dynamic-resource-allocation/structured"

	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
	"berth.dev/berth/internal/rules"
)

// features are those that Kubernetes 1.37 has on by default. Where one is off, the API server drops its fields.
var features = structured.Features{
	AdminAccess: true, ConsumableCapacity: true, DeviceBindingAndStatus: true, DeviceTaints: true,
	FractionalCapacityRange: true, PartitionableDevices: true, PrioritizedList: true,
}

// longestAllocation ends a search that a claim's constraints have made endless. The allocator counts no steps, so
// this is the one limit on a decision that goes by the clock.
// It halves each time that it is reached, so that a hard claim costs little more on many nodes than on one.
const (
	longestAllocation = 250 * time.Millisecond
	mostHalvings      = 9
)

// An allocator allocates the claims of a pod that have yet to be allocated.
type allocator struct {
	inventory *Inventory
	key       string
	wants     []want
	// plain holds the requests that devices stand in for, on nodes that do not advertise them.
	plain    model.Amounts
	seen     []*claim
	halvings int
}

// A want is a claim to be allocated. If no other pod shares it, claim is nil, and it stands for any like it.
type want struct {
	claim  *claim
	object *resourcev1.ResourceClaim
}

// seal gives the allocator its key, and reports whether there is anything to it.
func (al *allocator) seal() bool {
	key := fmt.Append(nil, "devices", al.plain)
	for _, w := range al.wants {
		spec, _ := w.object.Spec.Marshal() // generated code that cannot fail
		if key = fmt.Appendf(key, " %q", spec); w.claim != nil {
			key = fmt.Append(key, w.claim.key, w.object.UID)
		}
	}
	al.key, al.seen = string(key), nil
	return len(al.wants)+len(al.plain) > 0
}

func (al *allocator) Key() string { return al.key }

func (al *allocator) Take(n *model.Node, isHeld bool) (giveBack func(), lacks reason.Cause) {
	inv := al.inventory
	var open []want
	for _, w := range al.wants {
		switch {
		case w.claim == nil || w.claim.tried == nil:
			open = append(open, w)
		case w.claim.isOnlyHeld && !isHeld: // the devices may still be a victim's
			return nil, reason.NoDevice
		case !reaches(w.claim.tried, n):
			return nil, reason.DeviceElsewhere
		}
	}
	if own := inv.plainClaim(al.plain, n); own != nil {
		open = append(open, want{nil, own})
	}
	limit, began := longestAllocation>>al.halvings, time.Now()
	allocations, met := inv.allocate(open, n, limit)
	if !met {
		if time.Since(began) >= limit {
			al.halvings = min(al.halvings+1, mostHalvings)
		}
		return nil, reason.NoDevice
	}
	hold := func(sign int) {
		for i, w := range open {
			inv.count(&allocations[i], sign)
			if w.claim != nil && sign > 0 {
				w.claim.tried, w.claim.isOnlyHeld = &allocations[i], isHeld
			} else if w.claim != nil {
				w.claim.tried, w.claim.isOnlyHeld = nil, false
			}
			if w.claim != nil || inv.nodeOfAllocation(&allocations[i]) == "" {
				inv.cluster.InvalidateAllocations()
			}
		}
	}
	hold(1)
	return func() { hold(-1) }, reason.None
}

func reaches(allocation *resourcev1.AllocationResult, n *model.Node) bool {
	return n.Spec != nil && (allocation.NodeSelector == nil || rules.Within(allocation.NodeSelector, reason.DeviceElsewhere).Rejects(n.Spec) == reason.None)
}

// plainClaim returns a claim for those of some plain requests that a node does not advertise, or nil.
// Each request is named by its position, and has the resource in an annotation of that name.
func (inv *Inventory) plainClaim(plain model.Amounts, n *model.Node) (own *resourcev1.ResourceClaim) {
	for i, amount := range plain {
		if slices.ContainsFunc(n.Spec.Allocatable, func(own model.Amount) bool { return own.Resource == amount.Resource && own.Value > 0 }) {
			continue
		}
		if own == nil {
			own = &resourcev1.ResourceClaim{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{}}}
		}
		name := fmt.Sprint("request-", i)
		own.Annotations[name] = string(amount.Resource)
		own.Spec.Devices.Requests = append(own.Spec.Devices.Requests, resourcev1.DeviceRequest{Name: name, Exactly: &resourcev1.ExactDeviceRequest{
			DeviceClassName: inv.byResource[amount.Resource], AllocationMode: resourcev1.DeviceAllocationModeExactCount, Count: amount.Value / reason.Unit(amount.Resource),
		}})
	}
	return own
}

// allocate asks Kubernetes' allocator. An error there, such as a selector that fails on a device, rules out the node.
func (inv *Inventory) allocate(wants []want, n *model.Node, limit time.Duration) (allocations []resourcev1.AllocationResult, met bool) {
	if len(wants) == 0 {
		return nil, true
	}
	claims := make([]*resourcev1.ResourceClaim, len(wants))
	for i, w := range wants {
		claims[i] = w.object
	}
	ctx, cancel := context.WithTimeout(logr.NewContext(context.Background(), logr.Discard()), limit)
	defer cancel()
	allocator, err := structured.NewAllocator(ctx, features, inv.state, inv.classes, inv.slicesFor(n.Name), inv.expressions())
	if err == nil {
		allocations, err = allocator.Allocate(ctx, n.Spec.Object(), claims)
	}
	return allocations, err == nil && len(allocations) == len(claims)
}
