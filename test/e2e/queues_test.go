package e2e

import (
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/testbed"
)

func TestQueueShowsItsUseBesideItsPromise(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 2)
	s.addQueue("research", `{deserved: {nvidia.com/gpu: 16}}`)
	s.addQueue("idle", `{deserved: {nvidia.com/gpu: 4}}`)
	s.startBerth()

	s.addGang("first", `{queue: research, minMember: 3}`)
	s.addMembers("first", 3, gpus(4))
	first := s.expectRunning("first", 3)
	s.addPod("second", gpus(8), label(v1alpha1.QueueLabel, "research"))
	s.expectQueue("research", queueUse{DeservedGPUs: 16, UsedGPUs: 12, Running: 1, Waiting: 1})
	s.expectQueue("idle", queueUse{DeservedGPUs: 4})

	s.finish(first...)
	s.expectQueue("research", queueUse{DeservedGPUs: 16, UsedGPUs: 8, Running: 1})
}

type queueUse struct {
	DeservedGPUs, UsedGPUs int64
	Running, Waiting       int32
}

func (s *story) expectQueue(name string, want queueUse) {
	s.Helper()
	s.eventually(func() error {
		var queue v1alpha1.Queue
		s.must(s.cluster.Get(s.Context(), client.ObjectKey{Name: name}, &queue))
		deserved, used := queue.Status.Deserved[testbed.GPU], queue.Status.Used[testbed.GPU]
		return equal("status of Queue "+name, queueUse{deserved.Value(), used.Value(), queue.Status.RunningGangs, queue.Status.WaitingGangs}, want)
	})
}
