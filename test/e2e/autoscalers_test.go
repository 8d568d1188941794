package e2e

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"berth.dev/berth/api/v1alpha1"
)

func TestOnlyAGangsMinimumIsMarkedAgainstScalingDown(t *testing.T) {
	const safeToEvict, doNotDisrupt = "cluster-autoscaler.kubernetes.io/safe-to-evict", "karpenter.sh/do-not-disrupt"
	s := newStory(t)
	s.addRack("a", 1)
	s.startBerth()
	inGang, minimum := label(v1alpha1.GangLabel, "train"), label(v1alpha1.MinMemberLabel, "2")
	s.addPod("pod-plain", gpus(1), inGang, minimum)
	s.addPod("pod-own", gpus(1), inGang, minimum, func(pod *corev1.Pod) { metav1.SetMetaDataAnnotation(&pod.ObjectMeta, safeToEvict, "true") })
	s.expectRunning("pod", 2)
	s.addPod("pod-surplus", gpus(1), inGang, minimum)
	s.addPod("pod-lone", gpus(1))

	marks := map[string]string{}
	for _, pod := range s.expectRunning("pod", 4) {
		marks[pod.Name] = pod.Annotations[safeToEvict] + "," + pod.Annotations[doNotDisrupt]
	}
	s.must(equal("marks", marks, map[string]string{"pod-plain": "false,true", "pod-own": "true,true", "pod-surplus": ",", "pod-lone": ","}))
}

// The test does what Volcano's controller and an autoscaler would.
func TestPoolGrowsFromZeroForAGroupThatHasNoPodsYet(t *testing.T) {
	s := newStory(t)
	s.define(volcanoQueue)
	s.define(volcanoGroup)
	s.addForeign(volcanoQueue, "main", `{capability: {nvidia.com/gpu: 16}}`)
	train := s.addForeign(volcanoGroup, "train", `{queue: main, minMember: 2, minResources: {nvidia.com/gpu: 16}}`)
	s.startBerth("--scheduler-name=volcano")
	s.expectField(train, "Inqueue", "status", "phase")

	s.addVolcanoMember("train-0", "train", 8)
	s.addVolcanoMember("train-1", "train", 8)
	s.expectWaiting("train", 2, unschedulable)
	s.addRack("a", 2)
	s.expectRunning("train", 2)
}
