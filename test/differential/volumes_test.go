package differential

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/storage/volume"
)

func (s *scene) driver() string { return s.name + ".csi.example.com" }

func (s *scene) addClass(provisioner string) *storagev1.StorageClass {
	class := parse[storagev1.StorageClass](`{metadata: {name: %s}, provisioner: %s, volumeBindingMode: WaitForFirstConsumer}`, s.newName("class"), provisioner)
	s.add(class)
	return class
}

func (s *scene) newClaim(class string, gibibytes int) *corev1.PersistentVolumeClaim {
	return parse[corev1.PersistentVolumeClaim](`{metadata: {namespace: %s, name: %s, annotations: {}},
		spec: {storageClassName: %q, accessModes: [ReadWriteOnce], resources: {requests: {storage: %dGi}}}}`, s.name, s.newName("claim"), class, gibibytes)
}

func (s *scene) addClaim(class string, gibibytes int) *corev1.PersistentVolumeClaim {
	claim := s.newClaim(class, gibibytes)
	s.add(claim)
	return claim
}

func (s *scene) newVolume(class string, gibibytes int) *corev1.PersistentVolume {
	return parse[corev1.PersistentVolume](`{metadata: {name: %s, labels: {}},
		spec: {storageClassName: %q, accessModes: [ReadWriteOnce], capacity: {storage: %dGi}, csi: {driver: %s, volumeHandle: %[1]s}}}`,
		s.newName("volume"), class, gibibytes, s.driver())
}

// bind adds a volume for a claim.
func (s *scene) bind(claim *corev1.PersistentVolumeClaim) *corev1.PersistentVolume {
	pv := s.newVolume("", 1)
	pv.Spec.ClaimRef = &corev1.ObjectReference{Namespace: claim.Namespace, Name: claim.Name}
	claim.Spec.VolumeName, claim.Annotations[volume.AnnBindCompleted] = pv.Name, "yes"
	s.add(pv)
	return pv
}

func (s *scene) mount(pod *corev1.Pod, source corev1.VolumeSource) string {
	name := s.newName("mount")
	pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: name, VolumeSource: source})
	return name
}

func (s *scene) mountClaim(pod *corev1.Pod, claim *corev1.PersistentVolumeClaim) {
	s.mount(pod, corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim.Name}})
}

// reach returns a volume's node affinity, which mostly takes in the target.
func (s *scene) reach() *corev1.VolumeNodeAffinity {
	host := func() string {
		return fmt.Sprintf(`{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [%s]}]}`, s.mostlyHere().Name)
	}
	byName := fmt.Sprintf(`[{matchFields: [{key: metadata.name, operator: In, values: [%s]}]}]`, s.mostlyHere().Name)
	byScene := fmt.Sprintf(`[{matchExpressions: [{key: scene, operator: %s, values: [%s]}]}]`, pick(s, "In", "In", "NotIn"), s.name)
	return pick(s, nil, parse[corev1.VolumeNodeAffinity](`{required: {nodeSelectorTerms: %s}}`, pick(s, s.some(1, 1, host), s.some(1, 2, host), byScene, byName)),
		parse[corev1.VolumeNodeAffinity](`{required: {nodeSelectorTerms: [%s]}}`, host()))
}

func boundVolumes(s *scene) {
	zoneLabel := func() string {
		return pick(s, corev1.LabelTopologyZone, corev1.LabelTopologyZone, corev1.LabelFailureDomainBetaZone, corev1.LabelTopologyRegion)
	}
	for range s.between(0, 2) {
		s.target.Labels[zoneLabel()] = pick(s, "a", "a", "b")
	}
	for range s.between(1, 2) {
		claim := s.newClaim("", 1)
		step := s.add(claim)
		s.mountClaim(s.probe, claim)
		pv := s.bind(claim)
		if pv.Spec.NodeAffinity = s.reach(); s.chance(50) {
			pv.Labels[zoneLabel()] = pick(s, "a", "b", "a__b", "b__c")
		}
		switch s.IntN(30) {
		case 0:
			step.isDeleted = true
		case 1:
			step.status = func() { claim.Status.Phase = corev1.ClaimLost }
		case 2:
			claim.Spec.VolumeName = "missing"
		case 3:
			delete(claim.Annotations, volume.AnnBindCompleted)
		case 4:
			s.mountClaim(s.probe, s.newClaim("", 1)) // which is never created
		}
	}
}

func staticVolumes(s *scene) {
	class := s.addClass(volume.NotSupportedProvisioner)
	var claims []*corev1.PersistentVolumeClaim
	for range pick(s, 1, 1, 2) {
		claim := s.addClaim(class.Name, s.between(1, 3))
		if s.chance(20) {
			claim.Spec.Selector = &metav1.LabelSelector{MatchLabels: map[string]string{"tier": "fast"}}
		}
		s.mountClaim(s.probe, claim)
		claims = append(claims, claim)
	}
	for range s.between(1, 4) {
		pv := s.newVolume(class.Name, s.between(1, 4))
		step := s.add(pv)
		pv.Spec.NodeAffinity, pv.Labels["tier"] = s.reach(), pick(s, "fast", "slow")
		step.status = func() { pv.Status.Phase = corev1.VolumeAvailable }
		switch s.IntN(20) {
		case 0:
			pv.Spec.AccessModes = []corev1.PersistentVolumeAccessMode{corev1.ReadOnlyMany}
		case 1:
			pv.Spec.VolumeMode = new(corev1.PersistentVolumeBlock)
		case 2:
			step.status = nil
		case 3:
			step.isDeleted = true
		case 4:
			pv.Spec.ClaimRef = &corev1.ObjectReference{Namespace: s.name, Name: "another"}
		case 5, 6, 7, 8:
			// Of two volumes that name one claim, kube-scheduler takes whichever its map yields first.
			if len(claims) > 0 {
				pv.Spec.ClaimRef, claims = &corev1.ObjectReference{Namespace: s.name, Name: claims[0].Name}, claims[1:]
			}
		}
	}
}

func provisioning(s *scene) {
	s.target.Labels["rack"] = pick(s, "a", "b")
	class := s.addClass(pick(s, s.driver(), s.driver(), s.driver(), s.driver(), s.driver(), volume.NotSupportedProvisioner))
	if s.chance(8) {
		class.VolumeBindingMode = new(storagev1.VolumeBindingImmediate)
	}
	for _, values := range pick(s, nil, []string{"a"}, []string{"a, b"}, []string{"c", "b"}) {
		class.AllowedTopologies = append(class.AllowedTopologies,
			*parse[corev1.TopologySelectorTerm](`{matchLabelExpressions: [{key: %s, values: [%s]}]}`, pick(s, "rack", "rack", "rack", "row"), values))
	}
	for range s.between(1, 2) {
		claim := s.addClaim(class.Name, 1)
		if s.chance(25) {
			claim.Annotations[volume.AnnSelectedNode] = s.mostlyHere().Name
		}
		if s.chance(4) {
			claim.Spec.StorageClassName = new("missing")
		}
		s.mountClaim(s.probe, claim)
	}
}

func storageCapacity(s *scene) {
	class := s.addClass(s.driver())
	s.add(parse[storagev1.CSIDriver](`{metadata: {name: %s}, spec: {storageCapacity: %t}}`, s.driver(), s.chance(85)))
	for range s.between(1, 3) {
		here := fmt.Sprintf(`{matchLabels: {kubernetes.io/hostname: %s}}`, s.mostlyHere().Name)
		s.add(parse[storagev1.CSIStorageCapacity](`{metadata: {namespace: %s, name: %s}, storageClassName: %s, nodeTopology: %s, capacity: %s, maximumVolumeSize: %s}`,
			s.name, s.newName("capacity"), class.Name, pick(s, here, here, "{}", "null"), pick(s, "null", "2Gi", "4Gi", "4Gi"), pick(s, "null", "null", "1Gi", "3Gi")))
	}
	for range s.between(1, 2) {
		s.mountClaim(s.probe, s.addClaim(class.Name, s.between(1, 4)))
	}
}

func exclusiveVolumes(s *scene) {
	if s.chance(40) {
		disk := pick(s, `{gcePersistentDisk: {pdName: %s, readOnly: %t}}`, `{awsElasticBlockStore: {volumeID: %s, readOnly: %t}}`,
			`{iscsi: {targetPortal: portal, lun: 0, iqn: "iqn.2001-04.com.example:%s", readOnly: %t}}`, `{rbd: {monitors: [m], image: %s, readOnly: %t}}`)
		for _, pod := range []*corev1.Pod{s.addMortal(s.mostlyHere()), s.probe} {
			s.mount(pod, *parse[corev1.VolumeSource](disk, pick(s, "a", "a", "a", "b"), s.chance(50)))
		}
		return
	}
	claim := s.addClaim("", 1)
	s.bind(claim)
	claim.Spec.AccessModes[0] = pick(s, corev1.ReadWriteOncePod, corev1.ReadWriteOncePod, corev1.ReadWriteOncePod, corev1.ReadWriteOnce)
	for range pick(s, 0, 1, 1, 1) {
		s.mountClaim(s.addMortal(pick(s, s.target, s.elsewhere())), claim)
	}
	s.mountClaim(s.probe, claim)
}

func attachLimits(s *scene) {
	if s.chance(30) {
		s.add(parse[storagev1.CSIDriver](`{metadata: {name: %s}, spec: {preventPodSchedulingIfMissing: %t}}`, s.driver(), s.chance(70)))
	}
	if s.chance(85) {
		s.add(parse[storagev1.CSINode](`{metadata: {name: %s}, spec: {drivers: [{name: %s, nodeID: id, allocatable: {count: %s}}]}}`,
			s.target.Name, pick(s, s.driver(), s.driver(), s.driver(), s.driver(), "other.example.com"), pick(s, "null", "0", "1", "2", "2", "3", "3")))
	}
	class := s.addClass(s.driver())
	attach := func(pv *corev1.PersistentVolume, node *corev1.Node) {
		s.add(parse[storagev1.VolumeAttachment](`{metadata: {name: %s}, spec: {attacher: %s, nodeName: %s, source: {persistentVolumeName: %s}}}`,
			s.newName("attachment"), s.driver(), node.Name, pv.Name))
	}
	for range s.between(0, 2) {
		node, claim := s.mostlyHere(), s.addClaim("", 1)
		pv := s.bind(claim)
		if s.chance(25) { // its pod has gone
			attach(pv, node)
			continue
		}
		resident, _ := s.addResident(node)
		if s.mountClaim(resident, claim); s.chance(50) {
			attach(pv, node)
		}
		if s.chance(35) {
			s.mountClaim(s.probe, claim)
		}
	}
	for range pick(s, 0, 1, 1, 2) {
		claim := s.addClaim(class.Name, 1)
		if s.mountClaim(s.probe, claim); s.chance(50) {
			s.bind(claim)
		}
	}
}

func ephemeralVolumes(s *scene) {
	claim := s.newClaim(s.addClass(s.driver()).Name, 1)
	name := s.mount(s.probe, corev1.VolumeSource{Ephemeral: &corev1.EphemeralVolumeSource{
		VolumeClaimTemplate: &corev1.PersistentVolumeClaimTemplate{Spec: *claim.Spec.DeepCopy()},
	}})
	if claim.Name = probeName + "-" + name; s.chance(50) {
		s.bind(claim).Spec.NodeAffinity = s.reach()
	}
	switch s.IntN(6) {
	case 0: // it has yet to be made
	case 1:
		s.add(claim)
	default:
		s.addOwned(claim)
	}
}
