package e2e

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/storage/volume"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"berth.dev/berth/api/v1alpha1"
)

// addLateClass adds a StorageClass whose volumes wait for their pod's node.
func (s *story) addLateClass(provisioner string) {
	s.Helper()
	s.add(s.parse(fmt.Sprintf(`{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: %s},
provisioner: %s, volumeBindingMode: WaitForFirstConsumer}`, s.namespace, provisioner))...)
}

// addVolume adds a volume of that class in a rack, for a claim if claimRef is not null.
func (s *story) addVolume(name, rack, claimRef string) {
	s.Helper()
	s.add(s.parse(fmt.Sprintf(`{apiVersion: v1, kind: PersistentVolume, metadata: {name: %[1]s-%[2]s}, spec: {storageClassName: %[1]s,
capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], local: {path: /data}, claimRef: %[4]s,
nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: topology.example.com/rack, operator: In, values: [%[3]s]}]}]}}}}`,
		s.namespace, name, rack, claimRef))...)
}

// withScratch gives a pod an ephemeral volume of that class, whose claim is named after the pod: train-0-scratch.
func (s *story) withScratch(pod *corev1.Pod) {
	s.must(yamlInto(&pod.Spec.Volumes, `[{name: scratch, ephemeral: {volumeClaimTemplate: {spec:
{storageClassName: `+s.namespace+`, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}}}]`))
}

func (s *story) volumeClaims() []corev1.PersistentVolumeClaim {
	s.Helper()
	var claims corev1.PersistentVolumeClaimList
	s.must(s.cluster.List(s.Context(), &claims, client.InNamespace(s.namespace)))
	return claims.Items
}

func TestGangTakesLateBindingVolumesInTwoZonesOrNone(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 1)
	s.addRack("b", 1)
	s.addLateClass(volume.NotSupportedProvisioner)
	s.addVolume("one", "a", "null")
	s.addVolume("two", "a", "null")
	s.startBerth()

	s.addGang("train", `{minMember: 3}`)
	s.addMembers("train", 3, s.withScratch)
	s.expectWaiting("train", 3, corev1.PodReasonUnschedulable)
	for _, claim := range s.volumeClaims() {
		s.must(equal(claim.Name+"'s volume", claim.Spec.VolumeName, ""))
	}

	s.addVolume("three", "b", "null")
	pods := s.expectRunning("train", 3)
	for i, claim := range s.volumeClaims() {
		want := "a-0"
		if claim.Spec.VolumeName == s.namespace+"-three" {
			want = "b-0"
		}
		s.must(equal(claim.Name+"'s phase", claim.Status.Phase, corev1.ClaimBound))
		s.must(equal(pods[i].Name+"'s node", pods[i].Spec.NodeName, want))
	}
}

func TestNoMemberIsBoundUntilEveryVolumeIsProvisioned(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 1)
	s.addRack("b", 1)
	s.addLateClass("disk.example.com")
	s.startBerth()

	s.addGang("train", `{minMember: 2}`)
	s.addMembers("train", 2, gpus(8), s.withScratch)
	var claims []corev1.PersistentVolumeClaim
	s.eventually(func() error {
		selected := map[string]bool{}
		claims = s.volumeClaims()
		for _, claim := range claims {
			selected[claim.Annotations[volume.AnnSelectedNode]] = true
		}
		return equal("the claims' nodes", selected, map[string]bool{"a-0": true, "b-0": true})
	})
	provision := func(claim corev1.PersistentVolumeClaim) {
		s.addVolume(claim.Name, claim.Annotations[volume.AnnSelectedNode][:1], fmt.Sprintf("{namespace: %s, name: %s, uid: %q}", claim.Namespace, claim.Name, claim.UID))
	}

	provision(claims[0])
	s.eventually(func() error {
		return equal("the first claim's phase", s.volumeClaims()[0].Status.Phase, corev1.ClaimBound)
	})
	s.addPod("later")
	s.expectRunning("later", 1)
	for _, pod := range s.pods("train") {
		s.must(equal(pod.Name+"'s node", pod.Spec.NodeName, ""))
	}

	s.expectGang("train", gangStatus{Phase: v1alpha1.GangAdmitted, Waiting: 2, Reason: "Placed"}, "waits for its volumes")
	s.expectWaiting("train", 2, "Placed")

	provision(claims[1])
	for i, pod := range s.expectRunning("train", 2) {
		s.must(equal(pod.Name+"'s node", pod.Spec.NodeName, claims[i].Annotations[volume.AnnSelectedNode]))
	}
}
