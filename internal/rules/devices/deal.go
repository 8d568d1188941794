package devices

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"berth.dev/berth/internal/model"
)

// DealOut completes the claim for a pod's plain requests. Its devices were allocated as one request for each resource,
// and are split here into requests that containers can be given: the kubelet knows no smaller unit.
func DealOut(whole model.DeviceReservation, pod *corev1.Pod) (model.DeviceReservation, *corev1.PodExtendedResourceClaimStatus) {
	claim := &resourcev1.ResourceClaim{ObjectMeta: metav1.ObjectMeta{
		Namespace: pod.Namespace, Name: whole.Claim.Name, Finalizers: []string{resourcev1.Finalizer},
		Annotations:     map[string]string{resourcev1.ExtendedResourceClaimAnnotation: "true"},
		OwnerReferences: []metav1.OwnerReference{{APIVersion: "v1", Kind: "Pod", Name: pod.Name, UID: pod.UID, Controller: new(true)}},
	}}
	allocation := whole.Allocation.DeepCopy()
	status := &corev1.PodExtendedResourceClaimStatus{ResourceClaimName: claim.Name}
	parts := map[string][]string{}
	for _, request := range whole.Claim.Spec.Devices.Requests {
		resource := whole.Claim.Annotations[request.Name]
		hands := handsOf(pod, corev1.ResourceName(resource))
		var part *resourcev1.DeviceRequest
		var dealt int64
		for i := range allocation.Devices.Results {
			result := &allocation.Devices.Results[i]
			if result.Request != request.Name {
				continue
			}
			if part == nil || slices.ContainsFunc(hands, func(h hand) bool { return h.from == dealt || h.to == dealt }) {
				claim.Spec.Devices.Requests = append(claim.Spec.Devices.Requests, *request.DeepCopy())
				part = &claim.Spec.Devices.Requests[len(claim.Spec.Devices.Requests)-1]
				part.Name, part.Exactly.Count = fmt.Sprint(request.Name, "-", dealt), 0
				parts[request.Name] = append(parts[request.Name], part.Name)
				for _, h := range hands {
					if h.from <= dealt && dealt < h.to {
						status.RequestMappings = append(status.RequestMappings,
							corev1.ContainerExtendedResourceRequest{ContainerName: h.container, ResourceName: resource, RequestName: part.Name})
					}
				}
			}
			result.Request = part.Name
			part.Exactly.Count++
			dealt++
		}
	}
	for i := range allocation.Devices.Config {
		config := &allocation.Devices.Config[i]
		var requests []string
		for _, name := range config.Requests {
			requests = append(requests, parts[name]...)
		}
		config.Requests = requests
	}
	return model.DeviceReservation{Claim: claim, IsNew: true, Allocation: allocation}, status
}

// A hand is the run of a pod's devices that one container gets.
type hand struct {
	container string
	from, to  int64
}

// handsOf gives containers that run together different devices. An init container borrows those of later ones.
func handsOf(pod *corev1.Pod, resource corev1.ResourceName) (hands []hand) {
	var taken int64
	for i, c := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		if count := c.Resources.Requests[resource]; !count.IsZero() {
			hands = append(hands, hand{c.Name, taken, taken + count.Value()})
			if i >= len(pod.Spec.InitContainers) || ptr.Deref(c.RestartPolicy, "") == corev1.ContainerRestartPolicyAlways {
				taken += count.Value()
			}
		}
	}
	return hands
}
