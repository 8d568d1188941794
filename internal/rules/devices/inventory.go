// Package devices allocates the devices of dynamic resource allocation, with Kubernetes' own allocator.
//
// Each DeviceClass is also a resource, under the name that ResourceQuota gives it, so that queues count its devices
// and the placer packs them. Those amounts only narrow the search: it is the allocator that decides.
package devices

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/dynamic-resource-allocation/cel"
	"k8s.io/utils/ptr"

	"berth.dev/berth/internal/model"
)

// Inventory is a cluster's devices, as a model.Supply.
type Inventory struct {
	cluster *model.Cluster
	cel     *cel.Cache

	classes classes
	rules   map[string]*resourcev1.DeviceTaintRule
	slices  map[string]*slice
	// byNode holds slices by the one node that they are for, or by none, and byPool by their driver and pool.
	byNode, byPool map[string]map[string]*slice
	// byResource names the class that stands in for each plain resource on nodes that do not advertise it.
	byResource map[corev1.ResourceName]string
	// loose holds the classes of which a node's count says nothing, since some of their devices are remote, or shared without measure.
	loose map[string]bool
	// mostInReach is the most devices of each class that one claim could get.
	mostInReach map[string]int64

	// gauges holds those of all slices, and isShared is whether any device is shared by one.
	gauges   gauges
	isShared bool

	// homed holds the claims that the API server has allocated on each node.
	homed map[string]map[*claim]struct{}

	// The rest of a change waits for Flush: unread holds slices to be read again, and unoffered their nodes.
	unread     map[*slice]struct{}
	unoffered  map[string]struct{}
	reclassify bool

	ledger
}

type classes map[string]*resourcev1.DeviceClass

func (c classes) List() ([]*resourcev1.DeviceClass, error) {
	return slices.Collect(maps.Values(c)), nil
}

func (c classes) Get(name string) (*resourcev1.DeviceClass, error) {
	if c[name] == nil {
		return nil, fmt.Errorf("DeviceClass %q does not exist", name)
	}
	return c[name], nil
}

type slice struct {
	published *resourcev1.ResourceSlice
	// object has the taints of the rules as well.
	object  *resourcev1.ResourceSlice
	members map[string][]string // the devices of each class
	loose   map[string]bool
	gauges  gauges
}

func (s *slice) addTo(counts map[string]int64) {
	for class, devices := range s.members {
		counts[class] += int64(len(devices))
	}
}

// New returns an inventory with no devices.
func New(cluster *model.Cluster) *Inventory {
	return &Inventory{
		cluster: cluster, classes: classes{}, rules: map[string]*resourcev1.DeviceTaintRule{}, slices: map[string]*slice{},
		byNode: map[string]map[string]*slice{}, byPool: map[string]map[string]*slice{},
		unread: map[*slice]struct{}{}, unoffered: map[string]struct{}{}, homed: map[string]map[*claim]struct{}{}, ledger: newLedger(),
	}
}

// Resource returns the name under which a class's devices are counted.
func Resource(class string) corev1.ResourceName {
	return corev1.ResourceName(class + corev1.ResourceClaimsPerClass)
}

// Observe implements model.Supply.
func (inv *Inventory) Observe(object runtime.Object, exists bool) {
	switch o := object.(type) {
	case *resourcev1.ResourceClaim:
		inv.observeClaim(o, exists)
	case *resourcev1.DeviceClass:
		if delete(inv.classes, o.Name); exists {
			inv.classes[o.Name] = o
		}
		inv.reclassify = true
	case *resourcev1.DeviceTaintRule:
		if delete(inv.rules, o.Name); exists {
			inv.rules[o.Name] = o
		}
		inv.reclassify = true
	case *resourcev1.ResourceSlice:
		if old := inv.slices[o.Name]; old != nil {
			inv.index(old, false)
		}
		if exists {
			inv.index(&slice{published: o, object: o}, true)
		}
	}
}

func nodeOf(s *resourcev1.ResourceSlice) string { return ptr.Deref(s.Spec.NodeName, "") }
func poolOf(s *resourcev1.ResourceSlice) string { return s.Spec.Driver + "/" + s.Spec.Pool.Name }

func (inv *Inventory) index(s *slice, exists bool) {
	name := s.published.Name
	model.PutUnder(inv.byNode, nodeOf(s.published), name, s, exists)
	model.PutUnder(inv.byPool, poolOf(s.published), name, s, exists)
	delete(inv.slices, name)
	if delete(inv.unread, s); exists {
		inv.slices[name], inv.unread[s] = s, struct{}{}
	}
	inv.unoffered[nodeOf(s.published)] = struct{}{}
}

// Flush implements model.Supply.
func (inv *Inventory) Flush() {
	if len(inv.unoffered) == 0 && !inv.reclassify {
		return
	}
	if inv.reclassify {
		inv.mapResources()
		for _, s := range inv.slices {
			inv.unread[s] = struct{}{}
		}
		inv.cluster.InvalidatePods()
	}
	for s := range inv.unread {
		inv.read(s)
	}
	inv.measureReach()
	inv.gatherGauges()
	loose, totals := map[string]bool{}, map[string]int64{}
	for _, s := range inv.slices {
		maps.Copy(loose, s.loose)
		s.addTo(totals)
	}
	if inv.reclassify || !maps.Equal(loose, inv.loose) {
		for _, n := range inv.cluster.Nodes() {
			inv.unoffered[n.Name] = struct{}{}
		}
	}
	inv.loose = loose
	inv.cluster.SetClusterWide(inv.amounts(totals, func(class string, total int64) int64 {
		if !loose[class] {
			return 0
		}
		return total
	}))
	for name := range inv.unoffered {
		inv.cluster.OfferChanged(name)
		inv.cluster.SupplyChanged(name)
	}
	clear(inv.unread)
	clear(inv.unoffered)
	inv.reclassify = false
}

// mapResources gives a plain resource that several classes name to the newest, as kube-scheduler does.
func (inv *Inventory) mapResources() {
	inv.byResource = map[corev1.ResourceName]string{}
	for _, class := range slices.SortedFunc(maps.Values(inv.classes), func(a, b *resourcev1.DeviceClass) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(b.Name, a.Name))
	}) {
		inv.byResource[corev1.ResourceName(resourcev1.ResourceDeviceClassPrefix+class.Name)] = class.Name
		if name := class.Spec.ExtendedResourceName; name != nil {
			inv.byResource[corev1.ResourceName(*name)] = class.Name
		}
	}
	counted := map[corev1.ResourceName]corev1.ResourceName{}
	for name, class := range inv.byResource {
		counted[name] = Resource(class)
	}
	inv.cluster.SetClasses(counted)
}

// read applies the taint rules to a slice, and counts its devices by class.
func (inv *Inventory) read(s *slice) {
	s.object, s.members, s.loose, s.gauges = s.published, map[string][]string{}, map[string]bool{}, gauges{}
	spec := &s.published.Spec
	for i, device := range spec.Devices {
		for _, name := range slices.Sorted(maps.Keys(inv.rules)) {
			if rule := inv.rules[name].Spec; selects(rule.DeviceSelector, spec, device.Name) {
				if s.object == s.published {
					s.object = s.published.DeepCopy()
				}
				s.object.Spec.Devices[i].Taints = append(s.object.Spec.Devices[i].Taints, rule.Taint)
			}
		}
		for name, class := range inv.classes {
			if inv.isOfClass(class, spec.Driver, &device) {
				s.members[name] = append(s.members[name], device.Name)
				g := gaugeOf(&device)
				if s.gauges.add(name, g); nodeOf(s.published) == "" || (ptr.Deref(device.AllowMultipleAllocations, false) && g.name == "") {
					s.loose[name] = true
				}
			}
		}
	}
}

func selects(selector *resourcev1.DeviceTaintSelector, spec *resourcev1.ResourceSliceSpec, device string) bool {
	return selector != nil && ptr.Deref(selector.Driver, spec.Driver) == spec.Driver &&
		ptr.Deref(selector.Pool, spec.Pool.Name) == spec.Pool.Name && ptr.Deref(selector.Device, device) == device
}

func (inv *Inventory) isOfClass(class *resourcev1.DeviceClass, driver string, device *resourcev1.Device) bool {
	input := cel.Device{Driver: driver, AllowMultipleAllocations: device.AllowMultipleAllocations, Attributes: device.Attributes, Capacity: device.Capacity}
	return !slices.ContainsFunc(class.Spec.Selectors, func(selector resourcev1.DeviceSelector) bool {
		if selector.CEL == nil {
			return false
		}
		expression := inv.expressions().GetOrCompile(selector.CEL.Expression)
		if expression.Error != nil {
			return true
		}
		matches, _, err := expression.DeviceMatches(context.Background(), input)
		return err != nil || !matches
	})
}

// expressions is made on first use, so that a cluster with no devices pays nothing for CEL.
func (inv *Inventory) expressions() *cel.Cache {
	const cached = 256
	if inv.cel == nil {
		inv.cel = cel.NewCache(cached, cel.Features{EnableConsumableCapacity: features.ConsumableCapacity})
	}
	return inv.cel
}

// Offer implements model.Supply.
func (inv *Inventory) Offer(node string) model.Amounts {
	if len(inv.classes)+len(inv.homed[node]) == 0 {
		return nil
	}
	counts := map[string]int64{}
	for c := range inv.homed[node] {
		inv.addWithdrawn(c, counts)
	}
	for _, s := range inv.byNode[node] {
		s.addTo(counts)
	}
	return inv.amounts(counts, func(class string, count int64) int64 {
		if inv.loose[class] {
			return model.Boundless
		}
		return count
	})
}

// amounts lists a value for each class, under each name that the class goes by.
func (inv *Inventory) amounts(counts map[string]int64, value func(class string, count int64) int64) (amounts model.Amounts) {
	add := func(name corev1.ResourceName, class string) {
		amount := model.Amount{Resource: name, Value: value(class, counts[class])}
		if amount.Value != model.Boundless {
			amount = model.Count(name, amount.Value)
		}
		amounts = append(amounts, amount)
	}
	for class := range sets.KeySet(counts).Union(sets.KeySet(inv.classes)) {
		add(Resource(class), class)
	}
	for name, class := range inv.byResource {
		add(name, class)
	}
	return amounts.Sorted()
}

// slicesFor returns the whole of each pool that may have devices for a node, in name order.
func (inv *Inventory) slicesFor(node string) (objects []*resourcev1.ResourceSlice) {
	pools := map[string]bool{}
	for _, key := range []string{node, ""} {
		for _, s := range inv.byNode[key] {
			if pool := poolOf(s.object); !pools[pool] {
				pools[pool] = true
				for _, member := range inv.byPool[pool] {
					objects = append(objects, inv.fullestFirst(member.object))
				}
			}
		}
	}
	slices.SortFunc(objects, func(a, b *resourcev1.ResourceSlice) int { return cmp.Compare(a.Name, b.Name) })
	return objects
}

// addWithdrawn counts a claim's devices that its driver no longer publishes in their class. Its pod is still charged
// for them, so its node must still offer them, or each would put a sound device out of use.
func (inv *Inventory) addWithdrawn(c *claim, counts map[string]int64) {
	for class, result := range c.devicesIn(c.object.Status.Allocation) {
		isPublished := false
		for _, s := range inv.byPool[result.Driver+"/"+result.Pool] {
			isPublished = isPublished || slices.Contains(s.members[class], result.Device)
		}
		if !isPublished {
			counts[class]++
		}
	}
}

// home files a claim under the node that it is allocated on, if there is just one, or undoes that.
func (inv *Inventory) home(c *claim, isHome bool) {
	if c.object == nil || c.object.Status.Allocation == nil {
		return
	}
	node := onlyNodeOf(c.object.Status.Allocation)
	if node == "" {
		return
	}
	model.PutUnder(inv.homed, node, c, struct{}{}, isHome)
	withdrawn := map[string]int64{}
	if inv.addWithdrawn(c, withdrawn); len(withdrawn) > 0 {
		inv.unoffered[node] = struct{}{}
	}
}

// onlyNodeOf reads the selector that the allocator writes for devices on one node.
func onlyNodeOf(allocation *resourcev1.AllocationResult) string {
	if s := allocation.NodeSelector; s != nil && len(s.NodeSelectorTerms) == 1 {
		for _, r := range s.NodeSelectorTerms[0].MatchFields {
			if r.Key == metav1.ObjectNameField && r.Operator == corev1.NodeSelectorOpIn && len(r.Values) == 1 {
				return r.Values[0]
			}
		}
	}
	return ""
}
