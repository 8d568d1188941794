package devices

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"slices"
	"strings"

	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/dynamic-resource-allocation/resourceclaim"

	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
	"berth.dev/berth/internal/rules"
)

// Resolve implements model.Supply.
func (inv *Inventory) Resolve(p *model.Pod, placed bool, demand *model.Demand) {
	if p.Uses == nil && len(inv.byResource) == 0 {
		return
	}
	al := &allocator{inventory: inv, plain: inv.plainRequests(p)}
	hold := func(name, fault string) {
		if fault != "" {
			demand.Blocked = cmp.Or[reason.Reason](demand.Blocked, reason.ClaimNotReady{Kind: "ResourceClaim", Name: name, Fault: fault})
		}
	}
	for _, plain := range al.plain { // on any node, as a ResourceQuota has it
		demand.Amounts = append(demand.Amounts, model.As(plain, Resource(inv.byResource[plain.Resource])))
	}
	if len(al.plain) > 0 && p.GangKey != (model.GangKey{}) {
		if own := inv.use(p, ownClaimName(p), placed); own.object != nil && !placed {
			hold(own.key.Name, "is left from a placement that was abandoned, and is being deleted")
		}
	}
	if p.Uses != nil {
		if status := p.Uses.Status.ExtendedResourceClaimStatus; status != nil {
			inv.use(p, status.ResourceClaimName, placed)
		}
		for i := range p.Uses.Spec.ResourceClaims {
			name, isOwn, err := resourceclaim.Name(p.Uses, &p.Uses.Spec.ResourceClaims[i])
			if err != nil {
				hold(p.Uses.Spec.ResourceClaims[i].Name, "has yet to be made from its template")
			} else if name != nil {
				c := inv.use(p, *name, placed)
				hold(*name, inv.faultOf(c, p, isOwn))
				al.add(c, p, placed, demand)
			}
		}
	}
	demand.IsTied = demand.IsTied || (placed && p.Uses != nil && len(p.Uses.Spec.ResourceClaims) > 0)
	demand.Amounts, demand.Perhaps = demand.Amounts.Summed(), demand.Perhaps.Summed()
	if !placed && demand.Blocked == nil && al.seal() {
		demand.Allocators = append(demand.Allocators, al)
	}
}

// ownClaimName is that of the claim which berth makes for a pod's plain requests.
func ownClaimName(p *model.Pod) string {
	const maxName = 200
	hash := fnv.New32a()
	_, _ = hash.Write([]byte(p.UID))
	return fmt.Sprintf("%s-extended-resources-%08x", strings.TrimRight(p.Name[:min(len(p.Name), maxName)], "-."), hash.Sum32())
}

func (inv *Inventory) plainRequests(p *model.Pod) (plain model.Amounts) {
	for _, amount := range p.Needs.Amounts {
		if inv.byResource[amount.Resource] != "" {
			plain = append(plain, amount)
		}
	}
	return plain
}

func (inv *Inventory) use(p *model.Pod, name string, placed bool) *claim {
	c := inv.claimNamed(model.Key{Namespace: p.Namespace, Name: name})
	if !slices.Contains(inv.pods[p], c) {
		c.invalidate(inv.cluster) // it may become the one that is charged
		c.users.Add(inv.cluster, p)
		if inv.pods[p] = append(inv.pods[p], c); c.isCrowded() {
			inv.cluster.InvalidatePod(p)
		}
	}
	if !placed && c.object != nil {
		inv.unbound[c] = struct{}{}
	}
	return c
}

func (inv *Inventory) faultOf(c *claim, p *model.Pod, isOwn bool) string {
	switch o := c.object; {
	case o == nil:
		return "does not exist"
	case o.DeletionTimestamp != nil:
		return "is being deleted"
	case isOwn && resourceclaim.IsForPod(p.Uses, o, true) != nil:
		return "was not made for this pod"
	case len(c.returning) > 0:
		return "is giving back the devices of a placement that was abandoned"
	case p.Gang != nil && c.hasNoRoomFor(p): // a pod that has only just come is resolved again, once for all that come with it
		return fmt.Sprintf("can be reserved for %d pods, and has too little room left", resourcev1.ResourceClaimReservedForMaxSize)
	case c.allocation() != nil:
		return ""
	}
	for _, request := range c.object.Spec.Devices.Requests {
		for _, option := range options(request) {
			if inv.classes[option.DeviceClassName] == nil {
				return fmt.Sprintf("names DeviceClass %q, which does not exist", option.DeviceClassName)
			}
		}
	}
	return ""
}

// options returns the ways in which a request can be met.
func options(request resourcev1.DeviceRequest) []resourcev1.DeviceSubRequest {
	if exactly := request.Exactly; exactly != nil {
		return []resourcev1.DeviceSubRequest{{DeviceClassName: exactly.DeviceClassName, Count: exactly.Count}}
	}
	return request.FirstAvailable
}

// add makes a claim a part of a pod's demand. Its name is left out wherever it can be, so that pods with claims
// alike have one shape.
func (al *allocator) add(c *claim, p *model.Pod, placed bool, demand *model.Demand) {
	if c.object == nil || slices.Contains(al.seen, c) {
		return
	}
	if al.seen = append(al.seen, c); c.isChargedTo(p, placed) {
		demand.Amounts = append(demand.Amounts, al.inventory.charge(c)...)
	}
	if !placed && c.allocation() == nil {
		demand.Perhaps = append(demand.Perhaps, al.inventory.perhaps(c)...)
	}
	switch allocation := c.allocation(); {
	case placed:
	case allocation == nil && len(c.users) > 1:
		al.wants = append(al.wants, want{c, c.object})
	case allocation == nil:
		al.wants = append(al.wants, want{nil, c.object})
	case allocation.NodeSelector != nil:
		demand.Filters = append(demand.Filters, rules.Within(allocation.NodeSelector, reason.DeviceElsewhere))
	}
}
