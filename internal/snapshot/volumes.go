package snapshot

import (
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
)

// Of a volume's source, only what tells one disk from another is saved. The rest may hold or name credentials.

func podVolume(v *corev1.Volume) corev1.Volume {
	return corev1.Volume{Name: v.Name, VolumeSource: corev1.VolumeSource{
		PersistentVolumeClaim: v.PersistentVolumeClaim,
		Ephemeral: optional(v.Ephemeral, func(s *corev1.EphemeralVolumeSource) corev1.EphemeralVolumeSource {
			return corev1.EphemeralVolumeSource{VolumeClaimTemplate: optional(s.VolumeClaimTemplate, volumeClaimTemplate)}
		}),
		GCEPersistentDisk: v.GCEPersistentDisk, AWSElasticBlockStore: v.AWSElasticBlockStore, AzureDisk: v.AzureDisk,
		VsphereVolume: v.VsphereVolume, PortworxVolume: v.PortworxVolume,
		AzureFile: optional(v.AzureFile, func(s *corev1.AzureFileVolumeSource) corev1.AzureFileVolumeSource {
			return corev1.AzureFileVolumeSource{ShareName: s.ShareName}
		}),
		Cinder: optional(v.Cinder, func(s *corev1.CinderVolumeSource) corev1.CinderVolumeSource {
			return corev1.CinderVolumeSource{VolumeID: s.VolumeID}
		}),
		ISCSI: optional(v.ISCSI, func(s *corev1.ISCSIVolumeSource) corev1.ISCSIVolumeSource {
			return corev1.ISCSIVolumeSource{IQN: s.IQN, ReadOnly: s.ReadOnly}
		}),
		RBD: optional(v.RBD, func(s *corev1.RBDVolumeSource) corev1.RBDVolumeSource {
			return corev1.RBDVolumeSource{CephMonitors: s.CephMonitors, RBDPool: s.RBDPool, RBDImage: s.RBDImage, ReadOnly: s.ReadOnly}
		}),
	}}
}

func persistentVolume(pv *corev1.PersistentVolume) *corev1.PersistentVolume {
	s := &pv.Spec
	return &corev1.PersistentVolume{Status: corev1.PersistentVolumeStatus{Phase: pv.Status.Phase}, Spec: corev1.PersistentVolumeSpec{
		Capacity: s.Capacity, AccessModes: s.AccessModes, VolumeMode: s.VolumeMode, NodeAffinity: s.NodeAffinity, ClaimRef: optional(s.ClaimRef, reference),
		StorageClassName: s.StorageClassName, VolumeAttributesClassName: s.VolumeAttributesClassName,
		PersistentVolumeSource: corev1.PersistentVolumeSource{
			CSI: optional(s.CSI, func(s *corev1.CSIPersistentVolumeSource) corev1.CSIPersistentVolumeSource {
				return corev1.CSIPersistentVolumeSource{Driver: s.Driver, VolumeHandle: s.VolumeHandle}
			}),
			GCEPersistentDisk: s.GCEPersistentDisk, AWSElasticBlockStore: s.AWSElasticBlockStore, AzureDisk: s.AzureDisk,
			VsphereVolume: s.VsphereVolume, PortworxVolume: s.PortworxVolume,
			AzureFile: optional(s.AzureFile, func(s *corev1.AzureFilePersistentVolumeSource) corev1.AzureFilePersistentVolumeSource {
				return corev1.AzureFilePersistentVolumeSource{ShareName: s.ShareName}
			}),
			Cinder: optional(s.Cinder, func(s *corev1.CinderPersistentVolumeSource) corev1.CinderPersistentVolumeSource {
				return corev1.CinderPersistentVolumeSource{VolumeID: s.VolumeID}
			}),
		},
	}}
}

func volumeClaim(c *corev1.PersistentVolumeClaim) *corev1.PersistentVolumeClaim {
	return &corev1.PersistentVolumeClaim{Spec: volumeClaimSpec(&c.Spec), Status: corev1.PersistentVolumeClaimStatus{Phase: c.Status.Phase}}
}

func volumeClaimTemplate(t *corev1.PersistentVolumeClaimTemplate) corev1.PersistentVolumeClaimTemplate {
	return corev1.PersistentVolumeClaimTemplate{Spec: volumeClaimSpec(&t.Spec)}
}

func volumeClaimSpec(s *corev1.PersistentVolumeClaimSpec) corev1.PersistentVolumeClaimSpec {
	return corev1.PersistentVolumeClaimSpec{
		AccessModes: s.AccessModes, Selector: s.Selector, Resources: s.Resources, VolumeName: s.VolumeName, VolumeMode: s.VolumeMode,
		StorageClassName: s.StorageClassName, VolumeAttributesClassName: s.VolumeAttributesClassName,
	}
}

func storageClass(c *storagev1.StorageClass) *storagev1.StorageClass {
	return &storagev1.StorageClass{Provisioner: c.Provisioner, VolumeBindingMode: c.VolumeBindingMode, AllowedTopologies: c.AllowedTopologies}
}

func csiNode(n *storagev1.CSINode) *storagev1.CSINode {
	return &storagev1.CSINode{Spec: storagev1.CSINodeSpec{Drivers: mapped(n.Spec.Drivers, func(d *storagev1.CSINodeDriver) storagev1.CSINodeDriver {
		return storagev1.CSINodeDriver{Name: d.Name, Allocatable: d.Allocatable}
	})}}
}

func csiDriver(d *storagev1.CSIDriver) *storagev1.CSIDriver {
	return &storagev1.CSIDriver{Spec: storagev1.CSIDriverSpec{
		StorageCapacity: d.Spec.StorageCapacity, PreventPodSchedulingIfMissing: d.Spec.PreventPodSchedulingIfMissing,
	}}
}

func storageCapacity(c *storagev1.CSIStorageCapacity) *storagev1.CSIStorageCapacity {
	return &storagev1.CSIStorageCapacity{
		StorageClassName: c.StorageClassName, NodeTopology: c.NodeTopology, Capacity: c.Capacity, MaximumVolumeSize: c.MaximumVolumeSize,
	}
}

func attachment(a *storagev1.VolumeAttachment) *storagev1.VolumeAttachment {
	return &storagev1.VolumeAttachment{Spec: storagev1.VolumeAttachmentSpec{
		NodeName: a.Spec.NodeName, Source: storagev1.VolumeAttachmentSource{PersistentVolumeName: a.Spec.Source.PersistentVolumeName},
	}}
}
