package devices

import (
	"cmp"
	"maps"
	"reflect"
	"slices"

	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/dynamic-resource-allocation/structured"
	"k8s.io/utils/ptr"

	"berth.dev/berth/internal/model"
)

// A gauge is the one capacity by which a share of a device is charged, so that the shares never add up to more than
// the device. The zero value is that of a device which is not shared.
type gauge struct {
	name resourcev1.QualifiedName
	resourcev1.DeviceCapacity
}

// gaugeOf takes a device's memory, or else its first capacity.
func gaugeOf(device *resourcev1.Device) gauge {
	if !ptr.Deref(device.AllowMultipleAllocations, false) || len(device.Capacity) == 0 {
		return gauge{}
	}
	name := resourcev1.QualifiedName("memory")
	if _, has := device.Capacity[name]; !has {
		name = slices.Min(slices.Collect(maps.Keys(device.Capacity)))
	}
	return gauge{name, device.Capacity[name]}
}

// part returns how many thousandths of the device some capacities are.
func (g gauge) part(consumed map[resourcev1.QualifiedName]resource.Quantity) int64 {
	amount, has := consumed[g.name]
	if !has || g.Value.Sign() <= 0 {
		return model.Whole
	}
	return int64(min(max(model.Whole*amount.AsApproximateFloat64()/g.Value.AsApproximateFloat64(), 1), model.Whole))
}

// partFor returns the part that a request would get, once the device's policy has rounded it up.
func (g gauge) partFor(request *resourcev1.CapacityRequirements) int64 {
	policy := ptr.Deref(g.RequestPolicy, resourcev1.CapacityRequestPolicy{})
	amount, isAsked := ptr.Deref(request, resourcev1.CapacityRequirements{}).Requests[g.name]
	at := slices.IndexFunc(policy.ValidValues, func(valid resource.Quantity) bool { return valid.Cmp(amount) >= 0 })
	switch valid := policy.ValidRange; {
	case !isAsked:
		amount = ptr.Deref(policy.Default, g.Value)
	case at >= 0:
		amount = policy.ValidValues[at]
	case valid != nil && valid.Min != nil && valid.Min.Cmp(amount) > 0:
		amount = *valid.Min
	case valid != nil && valid.Min != nil && valid.Step != nil && valid.Step.MilliValue() > 0:
		least, step := valid.Min.MilliValue(), valid.Step.MilliValue()
		amount = *resource.NewMilliQuantity(least+(amount.MilliValue()-least+step-1)/step*step, resource.DecimalSI)
	}
	return g.part(map[resourcev1.QualifiedName]resource.Quantity{g.name: amount})
}

// gauges holds the different ones of each class.
type gauges map[string][]gauge

func (gs gauges) add(class string, g gauge) {
	if !slices.ContainsFunc(gs[class], func(other gauge) bool { return reflect.DeepEqual(g, other) }) {
		gs[class] = append(gs[class], g)
	}
}

// span returns the least and the most that a request may be charged for each device.
func (gs gauges) span(class string, request *resourcev1.CapacityRequirements) (least, most int64) {
	for _, g := range gs[class] {
		part := g.partFor(request)
		least, most = min(cmp.Or(least, part), part), max(most, part)
	}
	return cmp.Or(least, model.Whole), cmp.Or(most, model.Whole)
}

// gatherGauges follows a change to the slices, which a claim's charge depends on if devices are or were shared.
func (inv *Inventory) gatherGauges() {
	wasShared := inv.isShared
	inv.gauges, inv.isShared = gauges{}, false
	for _, s := range inv.slices {
		for class, some := range s.gauges {
			for _, g := range some {
				inv.gauges.add(class, g)
				inv.isShared = inv.isShared || g.name != ""
			}
		}
	}
	if !wasShared && !inv.isShared {
		return
	}
	for _, c := range inv.claims {
		if allocation := c.allocation(); allocation == nil {
			c.invalidate(inv.cluster)
		} else if _, isChanged := inv.unoffered[onlyNodeOf(allocation)]; isChanged || inv.reclassify {
			c.invalidate(inv.cluster)
		}
	}
}

// partOf returns how many thousandths of its device a claim was given.
func (inv *Inventory) partOf(result *resourcev1.DeviceRequestAllocationResult) int64 {
	if result.ShareID != nil {
		for _, s := range inv.byPool[result.Driver+"/"+result.Pool] {
			if at := slices.IndexFunc(s.object.Spec.Devices, func(d resourcev1.Device) bool { return d.Name == result.Device }); at >= 0 {
				return gaugeOf(&s.object.Spec.Devices[at]).part(result.ConsumedCapacity)
			}
		}
	}
	return model.Whole
}

// fullestFirst orders a slice's shared devices so that the allocator, which takes the first that fits, takes the tightest.
func (inv *Inventory) fullestFirst(s *resourcev1.ResourceSlice) *resourcev1.ResourceSlice {
	taken := map[string]int64{}
	for i := 0; i < len(s.Spec.Devices) && inv.isShared; i++ {
		device := &s.Spec.Devices[i]
		g := gaugeOf(device)
		if amount := inv.state.AggregatedCapacity[structured.MakeDeviceID(s.Spec.Driver, s.Spec.Pool.Name, device.Name)][g.name]; amount != nil && !amount.IsZero() {
			taken[device.Name] = g.part(map[resourcev1.QualifiedName]resource.Quantity{g.name: *amount})
		}
	}
	if len(taken) == 0 {
		return s
	}
	sorted := *s
	sorted.Spec.Devices = slices.SortedStableFunc(slices.Values(s.Spec.Devices), func(a, b resourcev1.Device) int { return cmp.Compare(taken[b.Name], taken[a.Name]) })
	return &sorted
}
