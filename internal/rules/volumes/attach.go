package volumes

import (
	"maps"
	"math"
	"slices"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	csitranslation "k8s.io/csi-translation-lib"
	"k8s.io/utils/ptr"

	"berth.dev/berth/internal/model"
)

// An attachment is a volume that counts against its driver's limit on a node. One with no handle is like no other.
type attachment struct{ driver, handle string }

const unlimited = math.MaxInt32

type attachments struct {
	limits  map[string]map[string]int // by node, of each driver that it has
	limited map[string]int            // how many nodes limit each driver
	// required holds the drivers whose volumes may go only to nodes that have them.
	required map[string]bool
	// attachedTo holds the volumes that VolumeAttachments have on each node, by their name, and attachedAt the reverse.
	attachedTo, attachedAt map[string]map[string]string
	// tried holds what trials and holds attach to each node.
	tried map[*model.Node][]attachment
}

func newAttachments() attachments {
	return attachments{
		limits: map[string]map[string]int{}, limited: map[string]int{}, required: map[string]bool{},
		attachedTo: map[string]map[string]string{}, attachedAt: map[string]map[string]string{}, tried: map[*model.Node][]attachment{},
	}
}

var translator = csitranslation.New()

func attachmentOf(pv *corev1.PersistentVolume) attachment {
	if pv.Spec.CSI == nil && translator.IsPVMigratable(pv) {
		if translated, err := translator.TranslateInTreePVToCSI(logr.Discard(), pv); err == nil {
			pv = translated
		}
	}
	if csi := pv.Spec.CSI; csi != nil {
		return attachment{csi.Driver, csi.VolumeHandle}
	}
	return attachment{}
}

func inlineAttachment(v *corev1.Volume, namespace string) attachment {
	if translator.IsInlineMigratable(v) {
		if pv, err := translator.TranslateInTreeInlineVolumeToCSI(logr.Discard(), v, namespace); err == nil {
			return attachmentOf(pv)
		}
	}
	return attachment{}
}

func driverOf(class *storagev1.StorageClass) string {
	if driver, err := translator.GetCSINameFromInTreeName(class.Provisioner); err == nil {
		return driver
	}
	return class.Provisioner
}

func (s *Store) observeLimits(o *storagev1.CSINode, exists bool) {
	limits := map[string]int{}
	for _, driver := range o.Spec.Drivers {
		put(limits, driver.Name, int(ptr.Deref(ptr.Deref(driver.Allocatable, storagev1.VolumeNodeResources{}).Count, unlimited)), exists)
	}
	if maps.Equal(limits, s.limits[o.Name]) {
		return
	}
	s.countLimits(limits, 1)
	s.countLimits(s.limits[o.Name], -1)
	put(s.limits, o.Name, limits, len(limits) > 0)
	s.cluster.SupplyChanged(o.Name)
}

// countLimits follows a node's limits. Pods' volumes are left to their allocators only while some node limits them.
func (s *Store) countLimits(limits map[string]int, sign int) {
	for driver, limit := range limits {
		if before := s.limited[driver]; limit != unlimited {
			if put(s.limited, driver, before+sign, before+sign > 0); before == 0 || before+sign == 0 {
				s.restaleAll()
			}
		}
	}
}

func (s *Store) observeDriver(o *storagev1.CSIDriver, exists bool) {
	put(s.tracksStorage, o.Name, true, exists && ptr.Deref(o.Spec.StorageCapacity, false))
	if required := exists && ptr.Deref(o.Spec.PreventPodSchedulingIfMissing, false); required != s.required[o.Name] {
		put(s.required, o.Name, true, required)
		s.restaleAll()
	}
	s.cluster.SupplyChanged("")
}

// lacksDriver reports whether a node is without a driver that one of the volumes requires.
func (s *Store) lacksDriver(n *model.Node, volumes []attachment) bool {
	return slices.ContainsFunc(volumes, func(a attachment) bool {
		_, has := s.limits[n.Name][a.driver]
		return !has && s.required[a.driver]
	})
}

func (s *Store) observeAttachment(o *storagev1.VolumeAttachment, exists bool) {
	name, node := o.Spec.Source.PersistentVolumeName, o.Spec.NodeName
	if name == nil || node == "" {
		return
	}
	model.PutUnder(s.attachedTo, node, o.Name, *name, exists)
	model.PutUnder(s.attachedAt, *name, o.Name, node, exists)
	if c := s.claims[s.byVolume[*name]]; c != nil && len(c.users) == 1 {
		c.users.Invalidate(s.cluster)
	}
	s.cluster.SupplyChanged(node)
}

// canAttach reports whether a node's limits allow some more volumes. One that it has already takes nothing.
func (s *Store) canAttach(n *model.Node, more []attachment) bool {
	limits := s.limits[n.Name]
	if len(more) == 0 || len(limits) == 0 {
		return true
	}
	has := slices.Clone(s.tried[n])
	var leaving []attachment
	for _, p := range n.Pods {
		if use := s.pods[p]; use != nil && p.IsOnNode() {
			has = append(has, use.attached...)
		} else if use != nil {
			leaving = append(leaving, use.attached...)
		}
	}
	for _, name := range s.attachedTo[n.Name] {
		if pv := s.volumes[name]; pv != nil && pv.Spec.CSI != nil && !slices.Contains(leaving, attachmentOf(pv)) {
			has = append(has, attachmentOf(pv))
		}
	}
	counts, seen := map[string]int{}, map[attachment]bool{}
	for i, a := range slices.Concat(has, more) {
		if a.handle != "" && seen[a] {
			continue
		}
		seen[a] = true
		counts[a.driver]++
		if limit, limited := limits[a.driver]; limited && i >= len(has) && counts[a.driver] > limit {
			return false
		}
	}
	return true
}
