package live

import (
	"context"
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/rules/devices"
)

// reserveDevices gives a claim its allocation, unless it has one, and reserves it for a pod.
func (c *clients) reserveDevices(ctx context.Context, b engine.Binding, r model.DeviceReservation) (err error) {
	if r.IsNew {
		if r, err = c.createOwnClaim(ctx, b, r); err != nil {
			return err
		}
	}
	claim := r.Claim.DeepCopy()
	for {
		if err = c.reserve(ctx, claim, b, r); !apierrors.IsConflict(err) {
			return err
		}
		if claim, err = c.resource.ResourceClaims(claim.Namespace).Get(ctx, claim.Name, metav1.GetOptions{}); err != nil {
			return err
		}
	}
}

func (c *clients) reserve(ctx context.Context, claim *resourcev1.ResourceClaim, b engine.Binding, r model.DeviceReservation) (err error) {
	claims := c.resource.ResourceClaims(claim.Namespace)
	switch {
	case claim.UID != r.Claim.UID || claim.DeletionTimestamp != nil:
		return errOvertaken
	case slices.ContainsFunc(claim.Status.ReservedFor, isConsumer(b.UID)):
		return nil
	case claim.Status.Allocation == nil && r.Claim.Status.Allocation != nil:
		return errOvertaken // the devices that it had may have gone to another
	case claim.Status.Allocation == nil:
		if !slices.Contains(claim.Finalizers, resourcev1.Finalizer) {
			claim.Finalizers = append(claim.Finalizers, resourcev1.Finalizer)
			if claim, err = claims.Update(ctx, claim, metav1.UpdateOptions{}); err != nil {
				return err
			}
		}
		claim.Status.Allocation = r.Allocation.DeepCopy()
		claim.Status.Allocation.AllocationTimestamp = new(metav1.Now())
	}
	claim.Status.ReservedFor = append(claim.Status.ReservedFor, resourcev1.ResourceClaimConsumerReference{Resource: "pods", Name: b.Pod.Name, UID: b.UID})
	_, err = claims.UpdateStatus(ctx, claim, metav1.UpdateOptions{})
	return err
}

func isConsumer(uid types.UID) func(resourcev1.ResourceClaimConsumerReference) bool {
	return func(r resourcev1.ResourceClaimConsumerReference) bool { return r.UID == uid }
}

// createOwnClaim makes the claim that stands in for a pod's plain requests, and tells the kubelet of it.
func (c *clients) createOwnClaim(ctx context.Context, b engine.Binding, r model.DeviceReservation) (model.DeviceReservation, error) {
	pod, err := c.core.Pods(b.Pod.Namespace).Get(ctx, b.Pod.Name, metav1.GetOptions{})
	if err != nil {
		return r, err
	}
	if pod.UID != b.UID {
		return r, errOvertaken
	}
	r, status := devices.DealOut(r, pod)
	claims := c.resource.ResourceClaims(pod.Namespace)
	if r.Claim, err = claims.Create(ctx, r.Claim, metav1.CreateOptions{}); apierrors.IsAlreadyExists(err) {
		if r.Claim, err = claims.Get(ctx, status.ResourceClaimName, metav1.GetOptions{}); err == nil && !metav1.IsControlledBy(r.Claim, pod) {
			err = errOvertaken
		}
	}
	if err != nil {
		return r, err
	}
	return r, c.nameOwnClaim(ctx, b.Pod, b.UID, status)
}

func (c *clients) nameOwnClaim(ctx context.Context, pod model.Key, uid types.UID, status *corev1.PodExtendedResourceClaimStatus) error {
	patch, err := json.Marshal([]patchOperation{{"test", "/metadata/uid", uid}, {"add", "/status/extendedResourceClaimStatus", status}})
	if err == nil {
		_, err = c.core.Pods(pod.Namespace).Patch(ctx, pod.Name, types.JSONPatchType, patch, metav1.PatchOptions{}, "status")
	}
	return err
}

// giveBack ends a reservation. The last one takes the allocation with it, and a claim that berth made is deleted.
func (c *clients) giveBack(ctx context.Context, r devices.Return) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	claims := c.resource.ResourceClaims(r.Claim.Namespace)
	claim, err := claims.Get(ctx, r.Claim.Name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	if slices.ContainsFunc(claim.Status.ReservedFor, isConsumer(r.Pod)) {
		if claim.Status.ReservedFor = slices.DeleteFunc(claim.Status.ReservedFor, isConsumer(r.Pod)); len(claim.Status.ReservedFor) == 0 {
			claim.Status = resourcev1.ResourceClaimStatus{}
		}
		if claim, err = claims.UpdateStatus(ctx, claim, metav1.UpdateOptions{}); err != nil {
			return err
		}
	}
	owner := metav1.GetControllerOfNoCopy(claim)
	if claim.Annotations[resourcev1.ExtendedResourceClaimAnnotation] == "" || owner == nil || owner.UID != r.Pod {
		return nil
	}
	if err := c.nameOwnClaim(ctx, model.Key{Namespace: claim.Namespace, Name: owner.Name}, r.Pod, nil); err != nil && !isRefusal(statusCode(err)) {
		return err
	}
	// The claim controller lifts the finalizer.
	return claims.Delete(ctx, claim.Name, *metav1.NewPreconditionDeleteOptions(string(claim.UID)))
}
