package differential

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/types"
)

// Each kind of device has a driver and a class of its name. A gpu is on one node and has one claim, a vgpu is
// shared by capacity, and a link is in reach of several nodes.
const (
	gpu, vgpu, link = "gpu", "vgpu", "link"

	plainGPU = "example.com/gpu"
)

// deviceClasses is what all scenes share.
func deviceClasses() *scene {
	s := &scene{name: "classes"}
	add := func(name, expression, more string) {
		s.add(parse[resourcev1.DeviceClass](`{metadata: {name: %s}, spec: {selectors: [{cel: {expression: %q}}], %s}}`, name, expression, more))
	}
	add(gpu, `device.driver == "gpu.example.com"`, "extendedResourceName: "+plainGPU)
	add("h100", `device.driver == "gpu.example.com" && device.attributes["gpu.example.com"].model == "h100"`, "")
	add(vgpu, `device.driver == "vgpu.example.com"`, "")
	add(link, `device.driver == "link.example.com"`, "")
	return s
}

func (s *scene) addSlice(kind string, node *corev1.Node, devices int) *resourcev1.ResourceSlice {
	where := "nodeName: " + node.Name
	if kind == link {
		where = fmt.Sprintf(`nodeSelector: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [%s, %s]}]}]}`, node.Name, s.elsewhere().Name)
	}
	slice := parse[resourcev1.ResourceSlice](`{metadata: {name: %s}, spec: {driver: %s.example.com, pool: {name: %[1]s, resourceSliceCount: 1}, %[3]s, devices: %s}}`,
		s.newName("pool"), kind, where, s.some(devices, devices, func() string {
			return fmt.Sprintf(`{name: %s, attributes: {model: {string: %s}, numa: {int: %d}}, capacity: {memory: {value: %dGi}}}`,
				s.newName("device"), pick(s, "h100", "h100", "a100"), s.IntN(2), pick(s, 40, 80))
		}))
	s.add(slice)
	return slice
}

func (s *scene) newDeviceClaim(requests, more string) *resourcev1.ResourceClaim {
	return parse[resourcev1.ResourceClaim](`{metadata: {namespace: %s, name: %s}, spec: {devices: {requests: %s, %s}}}`, s.name, s.newName("claim"), requests, more)
}

func (s *scene) useDevices(pod *corev1.Pod, claim *resourcev1.ResourceClaim) {
	pod.Spec.ResourceClaims = append(pod.Spec.ResourceClaims, corev1.PodResourceClaim{Name: s.newName("use"), ResourceClaimName: new(claim.Name)})
}

// allocate gives a device to a new claim of a pod that has been added.
func (s *scene) allocate(pod *corev1.Pod, class string, slice *resourcev1.ResourceSlice, device int) (*resourcev1.ResourceClaim, *resourcev1.DeviceRequestAllocationResult) {
	claim := s.newDeviceClaim(fmt.Sprintf(`[{name: main, exactly: {deviceClassName: %s}}]`, class), "")
	allocation := parse[resourcev1.AllocationResult](`{devices: {results: [{request: main, driver: %s, pool: %s, device: %s}]}}`,
		slice.Spec.Driver, slice.Spec.Pool.Name, slice.Spec.Devices[device].Name)
	if allocation.NodeSelector = slice.Spec.NodeSelector; slice.Spec.NodeName != nil {
		allocation.NodeSelector = parse[corev1.NodeSelector](`{nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [%s]}]}]}`, *slice.Spec.NodeName)
	}
	s.add(claim).status = func() {
		claim.Status.Allocation = allocation
		claim.Status.ReservedFor = []resourcev1.ResourceClaimConsumerReference{{Resource: "pods", Name: pod.Name, UID: pod.UID}}
	}
	return claim, &allocation.Devices.Results[0]
}

// occupy has a resident of the node hold a device.
func (s *scene) occupy(node *corev1.Node, class string, slice *resourcev1.ResourceSlice, device int) (*resourcev1.ResourceClaim, *resourcev1.DeviceRequestAllocationResult) {
	pod, step := s.addResident(node)
	step.isDeleted = s.chance(10)
	claim, result := s.allocate(pod, class, slice, device)
	s.useDevices(pod, claim)
	return claim, result
}

func (s *scene) request(kind string) string {
	class := kind
	if kind == gpu {
		class = pick(s, gpu, gpu, "h100")
	}
	selector := pick(s, "true", "true", "true", `device.attributes["`+kind+`.example.com"].model == "h100"`,
		`device.capacity["`+kind+`.example.com"].memory.compareTo(quantity("64Gi")) > 0`)
	if s.chance(2) {
		class = "missing"
	}
	return fmt.Sprintf(`deviceClassName: %s, selectors: [{cel: {expression: %q}}], %s, tolerations: %s`, class, selector,
		pick(s, "count: 1", "count: 1", "count: 1", "count: 2", "allocationMode: All"), pick(s, "[]", "[{operator: Exists}]"))
}

func claims(s *scene) {
	kind, node := pick(s, gpu, gpu, gpu, link), pick(s, s.target, s.mostlyHere())
	slice := s.addSlice(kind, node, s.between(2, 5))
	switch last := &slice.Spec.Devices[len(slice.Spec.Devices)-1]; s.IntN(14) {
	case 0, 1:
		last.Taints = *parse[[]resourcev1.DeviceTaint](`[{key: hot, effect: %s}]`, pick(s, "NoSchedule", "NoExecute", "None"))
	case 2, 3:
		s.add(parse[resourcev1.DeviceTaintRule](`{metadata: {name: %s}, spec: {deviceSelector: {pool: %s, device: %s}, taint: {key: hot, effect: NoSchedule}}}`,
			s.newName("rule"), slice.Spec.Pool.Name, pick(s, "null", last.Name)))
	case 4:
		slice.Spec.Pool.ResourceSliceCount = 2
	}
	for device := range s.between(0, 2) {
		_, result := s.occupy(node, kind, slice, device)
		if s.chance(15) {
			result.Device = s.newName("withdrawn")
		}
	}
	for range pick(s, 1, 1, 1, 2) {
		claim := s.newDeviceClaim(s.some(1, pick(s, 1, 1, 2), func() string {
			if s.chance(20) {
				return fmt.Sprintf(`{name: %s, firstAvailable: [{name: best, %s}, {name: next, %s}]}`, s.newName("request"), s.request(kind), s.request(kind))
			}
			return fmt.Sprintf(`{name: %s, exactly: {%s}}`, s.newName("request"), s.request(kind))
		}), pick(s, "", "", "constraints: [{matchAttribute: "+kind+".example.com/numa}]"))
		if s.chance(25) {
			s.useTemplate(claim)
		} else {
			s.add(claim)
			s.useDevices(s.probe, claim)
		}
	}
}

// useTemplate gives the probe a claim as the controller does that makes it from a template.
func (s *scene) useTemplate(claim *resourcev1.ResourceClaim) {
	name := s.newName("use")
	s.probe.Spec.ResourceClaims = append(s.probe.Spec.ResourceClaims, corev1.PodResourceClaim{Name: name, ResourceClaimTemplateName: new("template")})
	s.addOwned(claim)
	s.madeClaims = append(s.madeClaims, corev1.PodResourceClaimStatus{Name: name, ResourceClaimName: new(claim.Name)})
}

func allocatedClaims(s *scene) {
	kind, node := pick(s, gpu, gpu, link), s.mostlyHere()
	slice := s.addSlice(kind, node, s.between(1, 2))
	claim, _ := s.occupy(node, kind, slice, 0)
	if kind == gpu && s.chance(25) { // the driver has withdrawn the device, or is restarting
		slice.Spec.Devices = slice.Spec.Devices[1:]
	}
	if s.useDevices(s.probe, claim); s.chance(15) {
		s.useDevices(s.probe, claim)
	}
	if s.chance(40) {
		more := s.newDeviceClaim(fmt.Sprintf(`[{name: main, exactly: {deviceClassName: %s}}]`, kind), "")
		s.add(more)
		s.useDevices(s.probe, more)
	}
}

func consumableCapacity(s *scene) {
	slice := s.addSlice(vgpu, s.target, pick(s, 1, 1, 2))
	for i := range slice.Spec.Devices {
		device := &slice.Spec.Devices[i]
		device.AllowMultipleAllocations = new(true)
		device.Capacity["memory"] = *parse[resourcev1.DeviceCapacity](`{value: 40Gi, requestPolicy: %s}`, pick(s, "null", "null",
			`{default: 10Gi, validRange: {min: 10Gi, step: 10Gi}}`, `{default: 10Gi, validValues: [10Gi, 20Gi]}`))
		for range s.between(0, 2) {
			_, result := s.occupy(s.target, vgpu, slice, i)
			result.ShareID = new(types.UID(fmt.Sprintf("00000000-0000-4000-8000-%012d", s.names)))
			result.ConsumedCapacity = map[resourcev1.QualifiedName]resource.Quantity{"memory": resource.MustParse(pick(s, "10Gi", "20Gi"))}
		}
	}
	claim := s.newDeviceClaim(s.some(1, 2, func() string {
		return fmt.Sprintf(`{name: %s, exactly: {deviceClassName: vgpu, capacity: %s}}`, s.newName("request"),
			pick(s, "null", "{requests: {memory: 5Gi}}", "{requests: {memory: 10Gi}}", "{requests: {memory: 15Gi}}", "{requests: {memory: 25Gi}}"))
	}), "")
	s.add(claim)
	s.useDevices(s.probe, claim)
}

func extendedResources(s *scene) {
	slice := s.addSlice(gpu, s.target, s.between(1, 4))
	advertised := pick(s, "", "", "", "0", "2")
	if advertised != "" {
		s.target.Status.Allocatable[plainGPU] = resource.MustParse(advertised)
	}
	for device := range min(s.between(0, 2), len(slice.Spec.Devices)) {
		if s.chance(50) {
			s.occupy(s.target, gpu, slice, device)
			continue
		}
		pod, step := s.addResident(s.target)
		if pod.Spec.Containers[0].Resources.Limits[plainGPU] = resource.MustParse("1"); advertised == "2" {
			continue // a device plugin served it
		}
		claim, _ := s.allocate(pod, gpu, slice, device)
		status := parse[corev1.PodExtendedResourceClaimStatus](`{resourceClaimName: %s, requestMappings: [{containerName: main, resourceName: %s, requestName: main}]}`, claim.Name, plainGPU)
		step.status = func() { pod.Status.ExtendedResourceClaimStatus = status }
	}
	for range pick(s, 1, 1, 2) {
		name := corev1.ResourceName(pick(s, plainGPU, plainGPU, resourcev1.ResourceDeviceClassPrefix+"h100", resourcev1.ResourceDeviceClassPrefix+gpu))
		s.probe.Spec.Containers[0].Resources.Limits[name] = resource.MustParse(pick(s, "1", "1", "2"))
	}
	if s.chance(25) {
		s.addInitContainer(s.probe, "warm-up").Resources.Limits = corev1.ResourceList{plainGPU: resource.MustParse(pick(s, "1", "2"))}
	}
}
