package volumes

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/storage/volume"

	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

// An allocator takes the part of a pod's volumes that depends on what other pods take.
type allocator struct {
	store     *Store
	key       string
	wants     []want
	attaches  []attachment
	exclusive []*claim
}

// A want is a claim that waits for its first consumer. Unless it is named, it stands for any claim like it.
type want struct {
	claim   *claim
	object  *corev1.PersistentVolumeClaim
	isNamed bool
}

// seal gives the allocator its key, and reports whether there is anything to it.
func (al *allocator) seal() bool {
	slices.SortStableFunc(al.wants, func(a, b want) int { return bySizeWanted(a.object, b.object) })
	key := fmt.Append(nil, "volumes", al.attaches)
	for _, w := range al.wants {
		spec, _ := w.object.Spec.Marshal() // generated code that cannot fail
		key = fmt.Appendf(key, " %q%q", spec, volume.GetPersistentVolumeClaimClass(w.object))
		if w.isNamed {
			key = fmt.Append(key, w.claim.key, w.object.UID, w.object.ResourceVersion, al.store.intended[w.claim.key], w.claim.promise != nil)
		}
	}
	for _, c := range al.exclusive {
		key = fmt.Append(key, " alone ", c.key)
	}
	al.key = string(key)
	return len(al.wants)+len(al.attaches)+len(al.exclusive) > 0
}

// bySizeWanted has the smallest claims choose first, as in kube-scheduler.
func bySizeWanted(a, b *corev1.PersistentVolumeClaim) int {
	return a.Spec.Resources.Requests.Storage().Cmp(*b.Spec.Resources.Requests.Storage())
}

func (al *allocator) Key() string { return al.key }

func (al *allocator) Take(n *model.Node, isHeld bool) (giveBack func(), lacks reason.Cause) {
	s := al.store
	switch {
	case slices.ContainsFunc(al.exclusive, func(c *claim) bool { return c.tried > 0 || (!isHeld && c.isInUse()) }):
		return nil, reason.VolumeInUse
	case s.lacksDriver(n, al.attaches):
		return nil, reason.NoDriver
	case !s.canAttach(n, al.attaches):
		return nil, reason.AttachLimit
	}
	var undos []func()
	giveBack = func() {
		for _, undo := range undos {
			undo()
		}
	}
	for _, w := range al.wants {
		undo, met := s.try(w, n)
		if !met {
			giveBack()
			return nil, reason.NoVolume
		}
		undos = append(undos, undo)
	}
	al.use(n, true)
	undos = append(undos, func() { al.use(n, false) })
	return giveBack, reason.None
}

func (al *allocator) use(n *model.Node, uses bool) {
	s := al.store
	for _, a := range al.attaches {
		if uses {
			s.tried[n] = append(s.tried[n], a)
		} else if at := slices.Index(s.tried[n], a); len(s.tried[n]) > 1 {
			s.tried[n] = slices.Delete(s.tried[n], at, at+1)
		} else {
			delete(s.tried, n)
		}
	}
	for _, c := range al.exclusive {
		if uses {
			c.tried++
		} else {
			c.tried--
		}
		s.cluster.InvalidateAllocations()
	}
}

func (c *claim) isInUse() bool {
	for p := range c.users {
		if p.IsOnNode() {
			return true
		}
	}
	return false
}

// try gives a want a volume on a node, until that is undone.
func (s *Store) try(w want, n *model.Node) (undo func(), met bool) {
	var c *claim
	if w.isNamed {
		c = w.claim
	}
	a, isNew := s.assign(c, w.object, n)
	if a == nil || !isNew {
		return func() {}, a != nil
	}
	set := func(to *assignment) {
		if pv := a.volume; pv != nil {
			put(s.available.taken, pv.Name, pv, to != nil)
		}
		if c != nil {
			c.trial = to
		}
		if c != nil || (a.volume != nil && nodeOf(a.volume, s.cluster) == "") {
			s.cluster.InvalidateAllocations()
		}
	}
	set(a)
	return func() { set(nil) }, true
}

// assign returns what a claim has, or would be given, that serves a node; nil if there is nothing.
// The claim is nil if only what it asks for is known.
func (s *Store) assign(c *claim, pvc *corev1.PersistentVolumeClaim, n *model.Node) (a *assignment, isNew bool) {
	if c != nil {
		if a = cmp.Or(c.promise, c.trial); a != nil {
			if !s.serves(a, pvc, n) {
				return nil, false
			}
			return a, false
		}
		if node := pvc.Annotations[volume.AnnSelectedNode]; node != "" {
			if node != n.Name || !s.canProvision(pvc, n.Spec) {
				return nil, false
			}
			return &assignment{node: node, wasSeen: true}, true
		}
	}
	var pv *corev1.PersistentVolume
	if c != nil && s.volumes[s.intended[c.key]] != nil {
		// An error is a selector that does not parse, which matches nothing.
		pv, _ = volume.FindMatchingVolume(pvc, []*corev1.PersistentVolume{s.volumes[s.intended[c.key]]}, nil, nil, true, true)
	}
	if pv == nil {
		pv = s.available.match(pvc, n.Spec)
	} else if volume.CheckNodeAffinity(pv, n.Spec.Labels) != nil { // a volume that names the claim rules out all others
		pv = nil
	}
	if pv == nil && !s.canProvision(pvc, n.Spec) {
		return nil, false
	}
	return &assignment{volume: pv, node: n.Name}, true
}

// serves reports whether what a claim was given for one pod will do for another. Where a volume is yet to be made,
// only one that many nodes can mount may be counted on elsewhere, and the gang's binding waits to see that it can.
func (s *Store) serves(a *assignment, pvc *corev1.PersistentVolumeClaim, n *model.Node) bool {
	if a.volume != nil {
		return volume.CheckNodeAffinity(a.volume, n.Spec.Labels) == nil
	}
	modes := pvc.Spec.AccessModes
	return a.node == n.Name || ((slices.Contains(modes, corev1.ReadWriteMany) || slices.Contains(modes, corev1.ReadOnlyMany)) && s.canProvision(pvc, n.Spec))
}
