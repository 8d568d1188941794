package e2e

import (
	"os"
	"path/filepath"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/testbed"
)

// This follows the steps in docs/switching.md.
func TestTakingOverAndHandingBackDisturbsNoRunningPod(t *testing.T) {
	const name = "--scheduler-name=" + corev1.DefaultSchedulerName
	s := newStory(t)
	s.addRack("a", 2)
	byKube := testbed.ForScheduler(corev1.DefaultSchedulerName)
	kube, err := s.cluster.StartKubeScheduler()
	s.must(err)
	t.Cleanup(kube.Kill)
	s.addPod("work-large", gpus(8), byKube)
	s.addPod("work-small", gpus(4), byKube)
	running := s.expectRunning("work", 2)

	kube.Kill()
	s.addPod("work-fits", gpus(2), byKube)
	paused := filepath.Join(t.TempDir(), "berth.yaml")
	s.must(os.WriteFile(paused, []byte("eviction: {paused: true}"), 0o600))
	berth := s.startBerth(name, "--config="+paused)
	running = append(running, s.expectRunning("work-fits", 1)...)
	s.addPod("urgent", gpus(8), byKube, s.priority(10))
	s.expectWaiting("urgent", 1, unschedulable, "pause")

	snapshot := s.outputOf(nil, "snapshot", "--kubeconfig="+s.cluster.Kubeconfig)
	forecast := s.outputOf(snapshot, "simulate", "-f", "-", name)
	s.must(mentions("the forecast", string(forecast), "preempted for "+s.namespace+"/urgent"))

	s.remove(s.pods("urgent")...)
	s.must(berth.Terminate(s.Context()))
	s.must(kube.Restart())
	s.addPod("work-last", gpus(2), byKube)
	s.expectRunning("work", 4)
	s.must(equal("evicted pods", len(s.evicted(running)), 0))
}

func TestNothingIsEvictedWhileAnotherSchedulerBindsPodsOfBerthsName(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 1)
	s.startBerth()
	s.addPod("work", gpus(8))
	running := s.expectRunning("work", 1)
	s.addPod("stray", label(v1alpha1.GangLabel, "missing"))
	s.expectWaiting("stray", 1, "GangNotFound")

	s.must(s.cluster.Clientset.CoreV1().Pods(s.namespace).Bind(s.Context(), &corev1.Binding{
		ObjectMeta: metav1.ObjectMeta{Name: "stray"}, Target: corev1.ObjectReference{Kind: "Node", Name: "a-0"},
	}, metav1.CreateOptions{}))
	s.addPod("urgent", gpus(8), s.priority(10))
	s.expectWaiting("urgent", 1, unschedulable, "pause")
	s.must(equal("evicted pods", len(s.evicted(running)), 0))
}
