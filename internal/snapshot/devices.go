package snapshot

import (
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Drivers' configuration and data are opaque, and may hold anything, so none is saved.

func deviceClass(c *resourcev1.DeviceClass) *resourcev1.DeviceClass {
	return &resourcev1.DeviceClass{Spec: resourcev1.DeviceClassSpec{Selectors: c.Spec.Selectors, ExtendedResourceName: c.Spec.ExtendedResourceName}}
}

func taintRule(r *resourcev1.DeviceTaintRule) *resourcev1.DeviceTaintRule {
	return &resourcev1.DeviceTaintRule{Spec: resourcev1.DeviceTaintRuleSpec{DeviceSelector: r.Spec.DeviceSelector, Taint: r.Spec.Taint}}
}

// resourceSlice keeps the whole spec, which exists only for schedulers to read.
func resourceSlice(s *resourcev1.ResourceSlice) *resourcev1.ResourceSlice {
	return &resourcev1.ResourceSlice{Spec: s.Spec}
}

func deviceClaim(c *resourcev1.ResourceClaim) *resourcev1.ResourceClaim {
	return &resourcev1.ResourceClaim{Spec: deviceClaimSpec(&c.Spec), Status: resourcev1.ResourceClaimStatus{
		ReservedFor: c.Status.ReservedFor,
		Allocation: optional(c.Status.Allocation, func(a *resourcev1.AllocationResult) resourcev1.AllocationResult {
			return resourcev1.AllocationResult{
				Devices: resourcev1.DeviceAllocationResult{Results: a.Devices.Results}, NodeSelector: a.NodeSelector, AllocationTimestamp: a.AllocationTimestamp,
			}
		}),
		Devices: mapped(c.Status.Devices, func(d *resourcev1.AllocatedDeviceStatus) resourcev1.AllocatedDeviceStatus {
			return resourcev1.AllocatedDeviceStatus{
				Driver: d.Driver, Pool: d.Pool, Device: d.Device, ShareID: d.ShareID,
				Conditions: mapped(d.Conditions, func(c *metav1.Condition) metav1.Condition { return metav1.Condition{Type: c.Type, Status: c.Status} }),
			}
		}),
	}}
}

func claimTemplate(t *resourcev1.ResourceClaimTemplate) *resourcev1.ResourceClaimTemplate {
	return &resourcev1.ResourceClaimTemplate{Spec: resourcev1.ResourceClaimTemplateSpec{Spec: deviceClaimSpec(&t.Spec.Spec)}}
}

func deviceClaimSpec(s *resourcev1.ResourceClaimSpec) resourcev1.ResourceClaimSpec {
	return resourcev1.ResourceClaimSpec{Devices: resourcev1.DeviceClaim{Requests: s.Devices.Requests, Constraints: s.Devices.Constraints}}
}
