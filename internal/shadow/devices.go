package shadow

import (
	"slices"

	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/dynamic-resource-allocation/resourceclaim"

	"berth.dev/berth/internal/model"
)

// setSupplied hides the devices that the cluster's scheduler has chosen for a pod which berth places for itself.
func (s *Shadow) setSupplied(o *model.Supplied) {
	claim, is := o.Object.(*resourcev1.ResourceClaim)
	if is {
		s.claims[model.Key{Namespace: claim.Namespace, Name: claim.Name}] = o
	}
	isBerths := func(user resourcev1.ResourceClaimConsumerReference) bool {
		p := s.pods[model.Key{Namespace: claim.Namespace, Name: user.Name}]
		return p != nil && p.real.UID == user.UID && !p.isAdopted
	}
	if is && slices.ContainsFunc(claim.Status.ReservedFor, isBerths) {
		unallocated := *claim
		unallocated.Status = resourcev1.ResourceClaimStatus{}
		o = &model.Supplied{Object: &unallocated}
	}
	s.engine.Set(o)
}

func (s *Shadow) removeSupplied(o *model.Supplied) {
	if claim, is := o.Object.(*resourcev1.ResourceClaim); is {
		delete(s.claims, model.Key{Namespace: claim.Namespace, Name: claim.Name})
	}
	s.engine.Remove(o)
}

// takeBackDevices frees those of a pod that was adopted with them, and that berth is now to place.
func (s *Shadow) takeBackDevices(p *pod) {
	uses := p.real.Uses
	if uses == nil {
		return
	}
	var names []*string
	if own := uses.Status.ExtendedResourceClaimStatus; own != nil {
		names = append(names, &own.ResourceClaimName)
	}
	for i := range uses.Spec.ResourceClaims {
		if name, _, err := resourceclaim.Name(uses, &uses.Spec.ResourceClaims[i]); err == nil && name != nil {
			names = append(names, name)
		}
	}
	for _, name := range names {
		if claim := s.claims[model.Key{Namespace: uses.Namespace, Name: *name}]; claim != nil {
			s.setSupplied(claim)
		}
	}
}
