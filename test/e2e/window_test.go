package e2e

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/testbed"
)

func TestDrainClearsARackAndSaysWhatIsInItsWay(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 2)
	s.startBerth()
	s.addPod("train", gpus(8))
	s.addPod("serve", gpus(8), label(v1alpha1.PreemptibilityLabel, "non-preemptible"))
	train, serve := s.expectRunning("train", 1), s.expectRunning("serve", 1)

	drain := "drain -l " + testbed.RackLabel + "=a --at now --name repair"
	operator := asker{s, []string{"--kubeconfig=" + s.cluster.Kubeconfig}}
	operator.expect(drain+" --dry-run", s.namespace+"/train", "a gang's core", "2 nodes: 1 gang evicted")
	operator.expect(drain, "Window repair sets 2 nodes aside")
	operator.expectRefusal(drain, "already exists")
	s.expectEvicted(train, 1)
	s.expectEvent("train", corev1.EventTypeNormal, `for Window "repair"`)
	s.expectRow("windows", row{"Phase": "Open", "Nodes": "2", "Message": "1 pod cannot be evicted (" + s.namespace + "/serve: a gang's core)"})

	s.addPod("next", gpus(8))
	s.expectWaiting("next", 1, unschedulable, "2 nodes set aside by a Window")
	s.remove(serve...)
	s.expectRow("windows", row{"Message": "its nodes are clear"})
	s.must(s.cluster.Delete(s.Context(), s.object("Window", "repair", "{}")))
	s.expectRunning("next", 1)
}
