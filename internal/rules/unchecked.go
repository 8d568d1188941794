package rules

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"berth.dev/berth/internal/reason"
)

// uncheckedRule returns the first of a pod's hard rules that berth does not apply, or nil.
func uncheckedRule(pod *corev1.Pod) reason.Reason {
	if len(pod.Spec.ResourceClaims) > 0 {
		return reason.Unsupported{Field: "spec.resourceClaims"}
	}
	for i, spread := range pod.Spec.TopologySpreadConstraints {
		if spread.WhenUnsatisfiable != corev1.ScheduleAnyway {
			return reason.Unsupported{Field: fmt.Sprintf("spec.topologySpreadConstraints[%d]", i)}
		}
	}
	for i := range pod.Spec.Volumes {
		if limitsPlacement(&pod.Spec.Volumes[i].VolumeSource) {
			return reason.Unsupported{Field: fmt.Sprintf("spec.volumes[%d]", i)}
		}
	}
	return nil
}

// limitsPlacement reports whether a volume has to be bound or attached.
func limitsPlacement(v *corev1.VolumeSource) bool {
	return v.PersistentVolumeClaim != nil || v.Ephemeral != nil || v.ISCSI != nil || v.RBD != nil ||
		v.GCEPersistentDisk != nil || v.AWSElasticBlockStore != nil || v.AzureDisk != nil || v.AzureFile != nil ||
		v.Cinder != nil || v.VsphereVolume != nil || v.PortworxVolume != nil
}
