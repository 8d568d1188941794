package devices

import (
	"iter"
	"maps"
	"strings"

	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/utils/ptr"

	"berth.dev/berth/internal/model"
)

// isChargedTo picks one of a claim's pods, so that devices which they share count once. One that has a node comes
// first, or they would not count while it waits.
func (c *claim) isChargedTo(p *model.Pod, placed bool) bool {
	for other := range c.users {
		if isPlaced := other.Node != nil; other != p && ((isPlaced && !placed) || (isPlaced == placed && other.Name < p.Name)) {
			return false
		}
	}
	return true
}

// charge returns the devices that a claim has or, before that, the least that it is sure to get.
func (inv *Inventory) charge(c *claim) (amounts model.Amounts) {
	if allocation := c.allocation(); allocation != nil {
		for class, result := range c.devicesIn(allocation) {
			amounts = append(amounts, model.Amount{Resource: Resource(class), Value: inv.partOf(result)})
		}
		return amounts
	}
	for _, request := range c.object.Spec.Devices.Requests {
		if exactly := request.Exactly; exactly != nil && !ptr.Deref(exactly.AdminAccess, false) {
			least, _ := inv.gauges.span(exactly.DeviceClassName, exactly.Capacity)
			amounts = append(amounts, model.Amount{Resource: Resource(exactly.DeviceClassName), Value: countOf(exactly.Count) * least})
		}
	}
	return amounts
}

// countOf returns how many devices a request is for, short of what would pass for no bound.
func countOf(count int64) int64 { return min(max(count, 1), model.Boundless/model.Whole/2) }

// perhaps returns the most that a claim may get beyond its charge: by the largest of its options in each class,
// by being a larger part of a smaller device, or by all that one node can reach.
func (inv *Inventory) perhaps(c *claim) (amounts model.Amounts) {
	for _, request := range c.object.Spec.Devices.Requests {
		most := map[string]int64{}
		for _, option := range request.FirstAvailable {
			count := countOf(option.Count)
			if option.AllocationMode == resourcev1.DeviceAllocationModeAll {
				count = inv.mostInReach[option.DeviceClassName]
			}
			_, part := inv.gauges.span(option.DeviceClassName, option.Capacity)
			most[option.DeviceClassName] = max(most[option.DeviceClassName], count*part)
		}
		if exactly := request.Exactly; exactly != nil && !ptr.Deref(exactly.AdminAccess, false) {
			count := countOf(exactly.Count)
			least, part := inv.gauges.span(exactly.DeviceClassName, exactly.Capacity)
			if least *= count; exactly.AllocationMode == resourcev1.DeviceAllocationModeAll {
				count = inv.mostInReach[exactly.DeviceClassName]
			}
			most[exactly.DeviceClassName] = count*part - least
		}
		for class, value := range most {
			if value > 0 {
				amounts = append(amounts, model.Amount{Resource: Resource(class), Value: value})
			}
		}
	}
	return amounts
}

// measureReach finds the most devices of each class that any node may reach.
func (inv *Inventory) measureReach() {
	most, counts := map[string]int64{}, map[string]int64{}
	for node, published := range inv.byNode {
		if node == "" {
			continue
		}
		clear(counts)
		for _, s := range published {
			s.addTo(counts)
		}
		for class, count := range counts {
			most[class] = max(most[class], count)
		}
	}
	for _, s := range inv.byNode[""] {
		s.addTo(most)
	}
	if !maps.Equal(most, inv.mostInReach) {
		inv.mostInReach = most
		inv.cluster.InvalidatePods()
	}
}

// devicesIn yields the devices that an allocation takes from others, each with the class that it was asked for by.
func (c *claim) devicesIn(allocation *resourcev1.AllocationResult) iter.Seq2[string, *resourcev1.DeviceRequestAllocationResult] {
	return func(yield func(string, *resourcev1.DeviceRequestAllocationResult) bool) {
		for _, request := range c.object.Spec.Devices.Requests {
			for _, option := range options(request) {
				name := strings.TrimSuffix(request.Name+"/"+option.Name, "/")
				for i := range allocation.Devices.Results {
					result := &allocation.Devices.Results[i]
					if result.Request == name && !ptr.Deref(result.AdminAccess, false) && !yield(option.DeviceClassName, result) {
						return
					}
				}
			}
		}
	}
}
