// Package rules reads Kubernetes' placement rules from a pod, in the form that the model applies them.
package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	resourcehelper "k8s.io/component-helpers/resource"

	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

// Footprint returns what a pod means for its neighbours: the room that it takes, and whom it keeps away.
// That is all there is to know of a pod that berth will not place.
func Footprint(pod *corev1.Pod) *model.Needs {
	needs, _ := footprint(pod) // a term that does not parse selects no one
	needs.Key = Key(needs)
	return needs
}

// Needs returns all that a pod asks, and the reason to hold it if any of its rules cannot be read.
func Needs(pod *corev1.Pod) (*model.Needs, reason.Reason) {
	needs, invalidAvoids := footprint(pod)
	var invalidSeeks, invalidSpreads, tooLarge reason.Reason
	needs.Seeks, invalidSeeks = seeks(pod)
	filter := newNodeFilter(pod)
	needs.Filter, needs.Wishes = filter, wishes(pod)
	invalidSpreads = addSpreads(needs, pod, filter)
	needs.Key = Key(needs)
	for _, amount := range needs.Amounts {
		if amount.Value >= model.MaxAmount {
			tooLarge = reason.Invalid{Field: "resources.requests", Fault: fmt.Sprintf("the amount of %q is too large to count", amount.Resource)}
		}
	}
	return needs, cmp.Or(invalidAvoids, invalidSeeks, invalidSpreads, tooLarge)
}

func footprint(pod *corev1.Pod) (*model.Needs, reason.Reason) {
	// A bound pod may be in the middle of a resize, and then holds the most that its spec or its status says.
	resizable := pod.Spec.NodeName != "" && (len(pod.Status.ContainerStatuses) > 0 || pod.Status.Resources != nil)
	requests := resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{
		UseStatusResources: resizable, InPlacePodLevelResourcesVerticalScalingEnabled: resizable,
	})
	requests[corev1.ResourcePods] = *resource.NewQuantity(1, resource.DecimalSI)
	needs := &model.Needs{
		Amounts: slices.DeleteFunc(Amounts(requests), func(a model.Amount) bool { return a.Value == 0 }),
		Ports:   hostPorts(pod),
	}
	var invalid reason.Reason
	needs.Avoids, invalid = avoids(pod)
	return needs, invalid
}

// Amounts converts quantities, rounding up as kube-scheduler does, and within 0 and model.MaxAmount.
func Amounts(list corev1.ResourceList) model.Amounts {
	amounts := make(model.Amounts, 0, len(list))
	for name, quantity := range list {
		scale, perUnit := resource.Scale(0), 1.0
		if reason.Unit(name) == reason.Whole {
			scale, perUnit = resource.Milli, reason.Whole
		}
		value := int64(model.MaxAmount)
		if quantity.AsApproximateFloat64()*perUnit < model.MaxAmount {
			value = max(quantity.ScaledValue(scale), 0)
		}
		amounts = append(amounts, model.Amount{Resource: name, Value: value})
	}
	return amounts.Sorted()
}

func hostPorts(pod *corev1.Pod) []model.HostPort {
	var ports []model.HostPort
	collect := func(container *corev1.Container) {
		for _, p := range container.Ports {
			if p.HostIP == "0.0.0.0" {
				p.HostIP = ""
			}
			if p.HostPort > 0 {
				ports = append(ports, model.HostPort{IP: p.HostIP, Protocol: string(cmp.Or(p.Protocol, corev1.ProtocolTCP)), Port: p.HostPort})
			}
		}
	}
	for i := range pod.Spec.InitContainers {
		if c := &pod.Spec.InitContainers[i]; c.RestartPolicy != nil && *c.RestartPolicy == corev1.ContainerRestartPolicyAlways {
			collect(c)
		}
	}
	for i := range pod.Spec.Containers {
		collect(&pod.Spec.Containers[i])
	}
	return ports
}

// Key spells out the needs so that no key is the start of another.
func Key(needs *model.Needs) string {
	key := make([]byte, 0, 256)
	add := func(tag byte, text string, number int64) {
		key = strconv.AppendInt(append(key, tag), int64(len(text)), 10)
		key = strconv.AppendInt(append(append(key, ':'), text...), number, 10)
	}
	for _, amount := range needs.Amounts {
		add('r', string(amount.Resource), amount.Value)
	}
	if part := needs.Part; part.GPUs > 0 {
		for _, number := range [...]int64{int64(part.GPUs), part.Fraction, part.Memory, part.Cores} {
			add('g', string(part.Resource), number)
		}
	}
	for _, port := range needs.Ports {
		add('p', port.Protocol+port.IP, int64(port.Port))
	}
	for _, term := range needs.Seeks {
		add('s', term.Key, 0)
	}
	for _, term := range needs.Avoids {
		add('a', term.Key, 0)
	}
	for _, spread := range needs.Spreads {
		add('e', spread.Term.Key, int64(spread.MaxSkew))
		add('d', "", int64(spread.MinDomains))
	}
	for _, wish := range needs.Wishes {
		add('w', wish.Term.Key, int64(wish.Weight))
	}
	if needs.Filter != nil {
		add('f', needs.Filter.Key(), 0)
	}
	return string(append(key, '.'))
}

// Uses returns the part of a pod that names volumes and devices, or nil if it has none that bear on where it runs.
func Uses(pod *corev1.Pod) *corev1.Pod {
	var volumes []corev1.Volume
	for _, v := range pod.Spec.Volumes {
		if v.PersistentVolumeClaim != nil || v.Ephemeral != nil || v.ISCSI != nil || v.RBD != nil ||
			v.GCEPersistentDisk != nil || v.AWSElasticBlockStore != nil || v.AzureDisk != nil || v.AzureFile != nil ||
			v.Cinder != nil || v.VsphereVolume != nil || v.PortworxVolume != nil {
			volumes = append(volumes, v)
		}
	}
	if len(volumes)+len(pod.Spec.ResourceClaims) == 0 && pod.Status.ExtendedResourceClaimStatus == nil {
		return nil
	}
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID},
		Spec:       corev1.PodSpec{Volumes: volumes, ResourceClaims: pod.Spec.ResourceClaims, SchedulingGroup: pod.Spec.SchedulingGroup},
		Status:     corev1.PodStatus{ResourceClaimStatuses: pod.Status.ResourceClaimStatuses, ExtendedResourceClaimStatus: pod.Status.ExtendedResourceClaimStatus},
	}
}
