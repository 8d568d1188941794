package e2e

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/testbed"
)

func TestWaitingGangSaysWhatItLacksAndStartsWhenRoomFrees(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 2)
	s.addRack("b", 1)
	s.addPod("lodger", gpus(4), testbed.OnNode("a-0"))
	s.startBerth()

	const why = "wants 16 GPUs in one rack; the best rack has 12 free"
	s.addGang("train", `{minMember: 4, topology: {required: topology.example.com/rack}}`)
	s.addMembers("train", 4, gpus(4))
	s.expectWaiting("train", 4, unschedulable, why)
	s.expectEvent("train", corev1.EventTypeWarning, why)
	s.expectGang("train", gangStatus{Phase: admitted, Waiting: 4, Reason: "NoRoom"}, why)

	s.finish(s.pods("lodger")...)
	s.expectInRack("a", s.expectRunning("train", 4))
	s.expectGang("train", gangStatus{Phase: running, Bound: 4})
}

// Autoscalers buy nodes for pods that are Unschedulable, so the waits that no node would end have other reasons.

func TestPodWaitsForItsGangToExist(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 1)
	s.startBerth()

	s.addMembers("train", 2, gpus(1))
	s.expectWaiting("train", 2, "GangNotFound", `Gang "train" does not exist`)

	s.addGang("train", `{minMember: 2}`)
	s.expectRunning("train", 2)
}

func TestGangWaitsForItsQueueToExist(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 1)
	s.addQueue("other", `{}`)
	s.startBerth()

	const why = `Queue "research" does not exist`
	s.addGang("train", `{queue: research, minMember: 2}`)
	s.addMembers("train", 2, gpus(1))
	s.addPod("lone", inQueue("research"))
	s.expectWaiting("", 3, "QueueNotFound", why)
	s.expectGang("train", gangStatus{Phase: pending, Waiting: 2, Reason: "QueueNotFound"}, why)

	s.addQueue("research", `{}`)
	s.expectRunning("", 3)
}

func TestImpossibleGangHoldsUpNoOther(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 1)
	s.addGang("knot", `{subGroups: [{name: a, parent: b}, {name: b, parent: a}, {name: leaf}]}`)
	s.addMembers("knot", 1, label(v1alpha1.SubGroupLabel, "leaf"))
	s.addGang("stray", `{subGroups: [{name: leaf, parent: nobody}]}`)
	s.addGang("sound", `{minMember: 2}`)
	s.addMembers("sound", 2)
	s.startBerth()

	s.expectGang("knot", gangStatus{Phase: pending, Waiting: 1, Reason: "Invalid"}, "cycle")
	s.expectWaiting("knot", 1, "Invalid", "cycle")
	s.expectGang("stray", gangStatus{Phase: pending, Reason: "Invalid"}, "nobody")
	s.expectGang("sound", gangStatus{Phase: running, Bound: 2})

	s.patch(s.object("Gang", "knot", `{}`), `{"spec": {"subGroups": [{"name": "leaf"}]}}`)
	s.expectRunning("knot", 1)
}

func TestMissingVolumeClaimHoldsTheWholeGang(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 1)
	s.startBerth()

	s.addGang("train", `{minMember: 2}`)
	s.addPod("train-plain", inGang("train"))
	s.addPod("train-with-claim", inGang("train"), func(pod *corev1.Pod) {
		claim := &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "data"}
		pod.Spec.Volumes = []corev1.Volume{{Name: "data", VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: claim}}}
	})
	s.expectWaiting("train", 2, "ClaimNotReady", `"data" does not exist`)
	s.expectWaiting("train-plain", 1, "ClaimNotReady", "train-with-claim")
}

func TestGatedMemberHoldsItsGangUntilTheGateOpens(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 1)
	s.startBerth()

	s.addGang("train", `{minMember: 2}`)
	s.addPod("train-free", inGang("train"))
	s.addPod("train-gated", inGang("train"), func(pod *corev1.Pod) {
		pod.Spec.SchedulingGates = []corev1.PodSchedulingGate{{Name: "example.com/approval"}}
	})
	s.expectGang("train", gangStatus{Phase: pending, Waiting: 2, Reason: "SchedulingGated"}, "train-gated")
	s.expectWaiting("train-gated", 1, corev1.PodReasonSchedulingGated, "Scheduling is blocked") // the API server's words

	s.patch(testbed.Pod("train-gated"), `{"spec": {"schedulingGates": null}}`)
	s.expectRunning("train", 2)
}
