package volumes

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/component-helpers/storage/ephemeral"
	"k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"

	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
	"berth.dev/berth/internal/rules"
)

// Resolve implements model.Supply.
func (s *Store) Resolve(p *model.Pod, placed bool, demand *model.Demand) {
	if p.Uses == nil || len(p.Uses.Spec.Volumes) == 0 {
		return
	}
	use, al := &usage{}, &allocator{store: s}
	s.pods[p] = use
	for i := range p.Uses.Spec.Volumes {
		v := &p.Uses.Spec.Volumes[i]
		demand.Ports = append(demand.Ports, disks(v)...)
		if v.PersistentVolumeClaim == nil && v.Ephemeral == nil {
			s.attach(use, al, inlineAttachment(v, p.Namespace), true)
			continue
		}
		name := ephemeral.VolumeClaimName(p.Uses, v)
		if v.PersistentVolumeClaim != nil {
			name = v.PersistentVolumeClaim.ClaimName
		}
		c := s.claimNamed(model.Key{Namespace: p.Namespace, Name: name})
		if slices.Contains(use.claims, c) {
			continue
		}
		c.users.Add(s.cluster, p)
		use.claims = append(use.claims, c)
		if fault := s.faultOf(c, p, v); fault != "" {
			demand.Blocked = cmp.Or[reason.Reason](demand.Blocked, reason.ClaimNotReady{Kind: "PersistentVolumeClaim", Name: name, Fault: fault})
		}
		if c.object != nil {
			s.resolveClaim(c, use, al, demand, placed)
		}
	}
	if !placed && demand.Blocked == nil && al.seal() {
		demand.Allocators = append(demand.Allocators, al)
	}
}

func (s *Store) faultOf(c *claim, p *model.Pod, v *corev1.Volume) string {
	pvc := c.object
	switch {
	case pvc == nil:
		return "does not exist"
	case pvc.DeletionTimestamp != nil:
		return "is being deleted"
	case pvc.Status.Phase == corev1.ClaimLost:
		return "has lost its volume"
	case v.Ephemeral != nil && ephemeral.VolumeIsForPod(p.Uses, pvc) != nil:
		return "was not made for this pod"
	case isBound(pvc) && s.volumes[pvc.Spec.VolumeName] == nil:
		return fmt.Sprintf("is bound to PersistentVolume %q, which does not exist", pvc.Spec.VolumeName)
	case !isBound(pvc) && (pvc.Spec.VolumeName != "" || !waitsForConsumer(s.classOf(pvc))):
		return "is not bound yet, and its class does not wait for a pod"
	default:
		return ""
	}
}

func (s *Store) classOf(pvc *corev1.PersistentVolumeClaim) *storagev1.StorageClass {
	return s.classes[volume.GetPersistentVolumeClaimClass(pvc)]
}

func waitsForConsumer(class *storagev1.StorageClass) bool {
	return class != nil && ptr.Deref(class.VolumeBindingMode, "") == storagev1.VolumeBindingWaitForFirstConsumer
}

// resolveClaim leaves a claim's name out of the allocator wherever it can, so that pods with claims alike have one shape.
func (s *Store) resolveClaim(c *claim, use *usage, al *allocator, demand *model.Demand, placed bool) {
	shared := len(c.users) > 1
	if c.isExclusive() {
		al.exclusive = append(al.exclusive, c)
	}
	if pv := s.volumes[c.object.Spec.VolumeName]; pv != nil {
		s.attach(use, al, attachmentOf(pv), shared || len(s.attachedAt[pv.Name]) > 0)
		if reach := reachOf(pv); !placed {
			demand.Filters = append(demand.Filters, reach...)
		} else if len(reach) > 0 {
			demand.IsTied = true
		}
		return
	}
	if class := s.classOf(c.object); class != nil {
		s.attach(use, al, attachment{driverOf(class), c.key.String()}, shared)
	}
	_, isIntended := s.intended[c.key]
	isNamed := shared || isIntended || c.promise != nil || c.object.Annotations[volume.AnnSelectedNode] != ""
	al.wants = append(al.wants, want{c, c.object, isNamed})
}

// attach notes a volume that counts against its driver's limit.
func (s *Store) attach(use *usage, al *allocator, a attachment, isNamed bool) {
	if a.driver == "" || slices.Contains(use.attached, a) {
		return
	}
	if use.attached = append(use.attached, a); !isNamed {
		a.handle = ""
	}
	if s.limited[a.driver] > 0 || s.required[a.driver] {
		al.attaches = append(al.attaches, a)
	}
}

// zoneLabels holds each label by which a volume says where it is, with the newer one that a node may have instead.
var zoneLabels = [][2]string{
	{corev1.LabelFailureDomainBetaZone, corev1.LabelTopologyZone},
	{corev1.LabelFailureDomainBetaRegion, corev1.LabelTopologyRegion},
	{corev1.LabelTopologyZone, corev1.LabelTopologyZone},
	{corev1.LabelTopologyRegion, corev1.LabelTopologyRegion},
}

// reachOf returns the filters for the nodes that can use a bound volume.
func reachOf(pv *corev1.PersistentVolume) (filters []model.NodeFilter) {
	if affinity := pv.Spec.NodeAffinity; affinity != nil && affinity.Required != nil {
		// The library, like the kubelet, reads a node's labels and not its name.
		reach := &corev1.PersistentVolume{Spec: corev1.PersistentVolumeSpec{NodeAffinity: affinity}}
		filters = append(filters, rules.Filter{Name: affinity.String(), Cause: reason.VolumeElsewhere, Passes: func(node *model.NodeSpec) bool {
			return volume.CheckNodeAffinity(reach, node.Labels) == nil
		}})
	}
	for _, keys := range zoneLabels {
		value, has := pv.Labels[keys[0]]
		zones := strings.Split(value, "__")
		if !has || slices.Contains(zones, "") {
			continue
		}
		filters = append(filters, rules.Filter{Name: keys[0] + "=" + value, Cause: reason.VolumeElsewhere, Passes: func(node *model.NodeSpec) bool {
			if !slices.ContainsFunc(zoneLabels, func(keys [2]string) bool { return node.Labels.Has(keys[0]) }) {
				return true
			}
			zone, has := node.Labels[keys[0]]
			if !has {
				zone = node.Labels[keys[1]]
			}
			return slices.Contains(zones, zone)
		}})
	}
	return filters
}

// disks returns the disks of an inline volume that pods on one node may at most read together.
func disks(v *corev1.Volume) (ports []model.HostPort) {
	add := func(name string, readOnly bool) {
		ports = append(ports, model.HostPort{Protocol: name, IsDisk: true, IsShared: readOnly})
	}
	switch {
	case v.GCEPersistentDisk != nil:
		add("gce/"+v.GCEPersistentDisk.PDName, v.GCEPersistentDisk.ReadOnly)
	case v.AWSElasticBlockStore != nil:
		add("ebs/"+v.AWSElasticBlockStore.VolumeID, false)
	case v.ISCSI != nil:
		add("iscsi/"+v.ISCSI.IQN, v.ISCSI.ReadOnly)
	case v.RBD != nil:
		for _, monitor := range v.RBD.CephMonitors {
			add(fmt.Sprintf("rbd/%s/%s/%s", monitor, v.RBD.RBDPool, v.RBD.RBDImage), v.RBD.ReadOnly)
		}
	}
	return ports
}
