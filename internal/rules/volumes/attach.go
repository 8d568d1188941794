package volumes

import (
	"maps"
	"slices"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	csitranslation "k8s.io/csi-translation-lib"

	"berth.dev/berth/internal/model"
)

// An attachment is a volume that counts against its driver's limit on a node. One with no handle is like no other.
type attachment struct{ driver, handle string }

type attachments struct {
	limits  map[string]map[string]int // by node and driver
	limited map[string]int            // how many nodes limit each driver
	// attachedTo holds the volumes that VolumeAttachments have on each node, by their name, and attachedAt the reverse.
	attachedTo, attachedAt map[string]map[string]string
	// tried holds what trials and holds attach to each node.
	tried map[*model.Node][]attachment
}

func newAttachments() attachments {
	return attachments{
		limits: map[string]map[string]int{}, limited: map[string]int{},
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
		if exists && driver.Allocatable != nil && driver.Allocatable.Count != nil {
			limits[driver.Name] = int(*driver.Allocatable.Count)
		}
	}
	if maps.Equal(limits, s.limits[o.Name]) {
		return
	}
	for driver := range limits {
		if s.limited[driver]++; s.limited[driver] == 1 {
			s.restaleAll()
		}
	}
	for driver := range s.limits[o.Name] {
		if s.limited[driver]--; s.limited[driver] == 0 {
			delete(s.limited, driver)
			s.restaleAll()
		}
	}
	put(s.limits, o.Name, limits, len(limits) > 0)
	s.cluster.Resupply(o.Name)
}

func (s *Store) observeAttachment(o *storagev1.VolumeAttachment, exists bool) {
	name, node := o.Spec.Source.PersistentVolumeName, o.Spec.NodeName
	if name == nil || node == "" {
		return
	}
	link := func(index map[string]map[string]string, from, to string) {
		if index[from] == nil {
			index[from] = map[string]string{}
		}
		if put(index[from], o.Name, to, exists); len(index[from]) == 0 {
			delete(index, from)
		}
	}
	link(s.attachedTo, node, *name)
	link(s.attachedAt, *name, node)
	if c := s.claims[s.byVolume[*name]]; c != nil && len(c.users) == 1 {
		c.users.Restale(s.cluster)
	}
	s.cluster.Resupply(node)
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
