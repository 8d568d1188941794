// Package volumes holds Kubernetes' rules for volumes: where one is in reach, which one a claim gets that waits
// for its first consumer, who may share it, and how many a node can attach.
package volumes

import (
	"maps"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/component-helpers/storage/volume"

	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/rules"
)

// Store is a cluster's volumes, as a model.Supply.
type Store struct {
	cluster *model.Cluster

	claims  map[model.Key]*claim
	volumes map[string]*corev1.PersistentVolume
	// byVolume names the claim that each volume is bound to, by the claim's word, and intended the reverse, by the volume's.
	byVolume  map[string]model.Key
	intended  map[model.Key]string
	available available

	classes       map[string]*storagev1.StorageClass
	tracksStorage map[string]bool // by driver
	capacities    map[string]map[model.Key]*capacity
	attachments

	pods map[*model.Pod]*usage
}

// A claim is a PersistentVolumeClaim that exists, or that a pod names.
type claim struct {
	key    model.Key
	object *corev1.PersistentVolumeClaim
	users  rules.Users
	// promise is what it has been given but has not been seen to have, and trial what a trial or a hold has given it.
	promise, trial *assignment
	// tried counts the pods that use it in trials and holds.
	tried int
}

// An assignment is an existing volume for a claim or, if that is nil, the node to provision one for.
type assignment struct {
	volume *corev1.PersistentVolume
	node   string
	// wasSeen is whether the claim has been seen with that node.
	wasSeen bool
}

// usage is what one pod uses.
type usage struct {
	claims   []*claim
	attached []attachment
}

// New returns a store with no volumes.
func New(cluster *model.Cluster) *Store {
	return &Store{
		cluster: cluster, claims: map[model.Key]*claim{}, volumes: map[string]*corev1.PersistentVolume{},
		byVolume: map[string]model.Key{}, intended: map[model.Key]string{}, available: newAvailable(),
		classes: map[string]*storagev1.StorageClass{}, tracksStorage: map[string]bool{}, capacities: map[string]map[model.Key]*capacity{},
		attachments: newAttachments(), pods: map[*model.Pod]*usage{},
	}
}

// Observe implements model.Supply.
func (s *Store) Observe(object runtime.Object, exists bool) {
	switch o := object.(type) {
	case *corev1.PersistentVolumeClaim:
		s.observeClaim(o, exists)
	case *corev1.PersistentVolume:
		s.observeVolume(o, exists)
	case *storagev1.StorageClass:
		put(s.classes, o.Name, o, exists)
		s.restaleAll()
		s.cluster.SupplyChanged("")
	case *storagev1.CSIDriver:
		s.observeDriver(o, exists)
	case *storagev1.CSIStorageCapacity:
		s.observeCapacity(o, exists)
	case *storagev1.CSINode:
		s.observeLimits(o, exists)
	case *storagev1.VolumeAttachment:
		s.observeAttachment(o, exists)
	}
}

func put[K comparable, V any](m map[K]V, key K, value V, exists bool) {
	if exists {
		m[key] = value
	} else {
		delete(m, key)
	}
}

func (s *Store) restaleAll() {
	for p := range maps.Keys(s.pods) {
		s.cluster.InvalidatePod(p)
	}
}

func (s *Store) claimNamed(key model.Key) *claim {
	c := s.claims[key]
	if c == nil {
		c = &claim{key: key, users: rules.Users{}}
		s.claims[key] = c
	}
	return c
}

func (s *Store) forgetIfUnused(c *claim) {
	if c.object == nil && len(c.users) == 0 {
		s.withdraw(c)
		delete(s.claims, c.key)
	}
}

func (s *Store) observeClaim(o *corev1.PersistentVolumeClaim, exists bool) {
	c := s.claimNamed(model.Key{Namespace: o.Namespace, Name: o.Name})
	if c.object != nil {
		delete(s.byVolume, c.object.Spec.VolumeName)
	}
	if c.object = nil; exists {
		c.object = o
		put(s.byVolume, o.Spec.VolumeName, c.key, o.Spec.VolumeName != "")
	}
	if promise := c.promise; promise != nil {
		promise.wasSeen = promise.wasSeen || o.Annotations[volume.AnnSelectedNode] == promise.node
		if !exists || (isBound(o) && !s.isFree(promise.volume)) {
			s.withdraw(c)
		}
	}
	c.users.Invalidate(s.cluster)
	s.forgetIfUnused(c)
}

// isFree reports whether a volume, which may be nil, has yet to be seen with a claim.
func (s *Store) isFree(pv *corev1.PersistentVolume) bool {
	return pv != nil && s.volumes[pv.Name] != nil && s.volumes[pv.Name].Spec.ClaimRef == nil
}

// isBound takes a claim in a manifest at its word, since no controller has been over it.
func isBound(pvc *corev1.PersistentVolumeClaim) bool {
	_, completed := pvc.Annotations[volume.AnnBindCompleted]
	return pvc.Spec.VolumeName != "" && (completed || pvc.UID == "")
}

func (s *Store) observeVolume(o *corev1.PersistentVolume, exists bool) {
	old := s.volumes[o.Name]
	if o.UID == "" && o.Status.Phase == "" { // it is from a manifest
		o.Status.Phase = corev1.VolumeAvailable
	}
	if old != nil && exists && reflect.DeepEqual(old.Spec, o.Spec) && old.Status.Phase == o.Status.Phase && maps.Equal(old.Labels, o.Labels) && o.DeletionTimestamp == nil {
		*old = *o // for its version, which a write to it is guarded by
		return
	}
	put(s.volumes, o.Name, o, exists)
	if old != nil {
		s.index(old, false)
	}
	if exists {
		s.index(o, true)
	}
	if c := s.claims[s.byVolume[o.Name]]; c != nil {
		c.users.Invalidate(s.cluster)
	}
}

func (s *Store) index(pv *corev1.PersistentVolume, exists bool) {
	ref := pv.Spec.ClaimRef
	if ref == nil {
		s.available.put(pv, exists)
		if s.available.taken[pv.Name] == nil {
			s.cluster.SupplyChanged(nodeOf(pv, s.cluster))
		}
		return
	}
	key := model.Key{Namespace: ref.Namespace, Name: ref.Name}
	if exists || s.intended[key] == pv.Name {
		put(s.intended, key, pv.Name, exists)
	}
	if c := s.claims[key]; c != nil {
		if c.object != nil && isBound(c.object) {
			s.withdraw(c)
		}
		c.users.Invalidate(s.cluster)
	}
}

// Flush implements model.Supply.
func (*Store) Flush() {}

// Offer implements model.Supply.
func (*Store) Offer(string) model.Amounts { return nil }

// Forget implements model.Supply.
func (s *Store) Forget(p *model.Pod, gone bool) {
	use := s.pods[p]
	if use == nil {
		return
	}
	if gone && p.IsAssumed() {
		s.Abandon(p)
	}
	if p.Node != nil && slices.ContainsFunc(use.claims, (*claim).isExclusive) {
		s.cluster.SupplyChanged("")
	}
	delete(s.pods, p)
	for _, c := range use.claims {
		if c.users.Remove(s.cluster, p); gone {
			s.forgetIfUnused(c)
		}
	}
}

// Lift implements model.Supply.
func (s *Store) Lift(p *model.Pod) {
	if use := s.pods[p]; use != nil && slices.ContainsFunc(use.claims, (*claim).isExclusive) {
		s.cluster.InvalidateAllocations()
	}
}

// isExclusive reports whether only one pod in the cluster may use the claim, and more than one would.
func (c *claim) isExclusive() bool {
	return c.object != nil && len(c.users) > 1 && slices.Contains(c.object.Spec.AccessModes, corev1.ReadWriteOncePod)
}
