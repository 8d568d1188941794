package testbed

import (
	"fmt"

	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// GPUDriver names the testbed's DRA driver, and the class of its devices. It publishes them, and does nothing else.
const GPUDriver = "gpu.example.com"

// GPUClass describes the class of all the driver's devices.
func GPUClass() *resourcev1.DeviceClass {
	selector := resourcev1.DeviceSelector{CEL: &resourcev1.CELDeviceSelector{Expression: fmt.Sprintf("device.driver == %q", GPUDriver)}}
	return &resourcev1.DeviceClass{ObjectMeta: metav1.ObjectMeta{Name: GPUDriver}, Spec: resourcev1.DeviceClassSpec{Selectors: []resourcev1.DeviceSelector{selector}}}
}

// GPUName names a node's device of that number.
func GPUName(number int) string { return fmt.Sprint("gpu-", number) }

// GPUSlice describes a node's devices. Their pool has the node's name.
func GPUSlice(node string) *resourcev1.ResourceSlice {
	slice := &resourcev1.ResourceSlice{
		ObjectMeta: metav1.ObjectMeta{Name: node},
		Spec:       resourcev1.ResourceSliceSpec{Driver: GPUDriver, NodeName: &node, Pool: resourcev1.ResourcePool{Name: node, ResourceSliceCount: 1}},
	}
	for i := range GPUsPerNode {
		slice.Spec.Devices = append(slice.Spec.Devices, resourcev1.Device{Name: GPUName(i)})
	}
	return slice
}

// GPUClaim asks for so many devices, in a request named gpu.
func GPUClaim(count int64) resourcev1.ResourceClaimSpec {
	request := resourcev1.DeviceRequest{Name: "gpu", Exactly: &resourcev1.ExactDeviceRequest{DeviceClassName: GPUDriver, Count: count}}
	return resourcev1.ResourceClaimSpec{Devices: resourcev1.DeviceClaim{Requests: []resourcev1.DeviceRequest{request}}}
}
