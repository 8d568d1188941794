package e2e

import (
	"errors"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/testbed"
)

func inQueue(name string) testbed.PodOption { return label(v1alpha1.QueueLabel, name) }

func TestQueueShowsItsUseBesideItsPromise(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 2)
	s.addQueue("research", `{deserved: {nvidia.com/gpu: 10}}`)
	s.addQueue("idle", `{deserved: {nvidia.com/gpu: 4}}`)
	s.startBerth()

	s.addGang("first", `{queue: research, minMember: 3}`)
	s.addMembers("first", 3, gpus(4))
	first := s.expectRunning("first", 3)
	s.addPod("second", gpus(8), inQueue("research"))
	s.expectQueue("research", queueGPUs{Deserved: 10, Share: 16, Used: 12, Borrowed: 2, Waiting: 8, RunningGangs: 1, WaitingGangs: 1})
	s.expectQueue("idle", queueGPUs{Deserved: 4})

	s.finish(first...)
	s.expectQueue("research", queueGPUs{Deserved: 10, Share: 8, Used: 8, RunningGangs: 1})
}

func TestOnlyPodsThatLackNodesAreUnschedulable(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 1)
	s.addQueue("limited", `{limit: {nvidia.com/gpu: 4}}`)
	s.addQueue("closed", `{state: Closed}`)
	s.addQueue("open", `{}`)
	s.addPod("first", gpus(4), inQueue("limited"))
	s.startBerth()
	s.expectRunning("first", 1)

	s.addPod("over-limit", gpus(8), inQueue("limited"))
	s.addPod("shut-out", gpus(8), inQueue("closed"))
	s.addPod("no-room", gpus(8), inQueue("open"))
	s.expectWaiting("over-limit", 1, "QueueLimit", `Queue "limited" is limited to 4`)
	s.expectWaiting("shut-out", 1, "QueueClosed")
	s.expectWaiting("no-room", 1, unschedulable, "wants 8 GPUs")

	s.patch(s.object("Queue", "limited", `{}`), `{"spec": {"limit": null}}`)
	s.expectWaiting("over-limit", 1, unschedulable)
}

func TestGangsAreAdmittedWithinAResourceQuotaBeforeTheirPodsExist(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 2)
	s.add(s.parse(`{apiVersion: v1, kind: ResourceQuota, metadata: {name: team}, spec: {hard: {requests.nvidia.com/gpu: 12}}}`)...)
	s.startBerth()

	s.addGang("first", `{minMember: 2, minResources: {nvidia.com/gpu: 8}}`)
	s.expectGang("first", gangStatus{Phase: admitted, Reason: "TooFewPods"})
	s.addGang("large", `{minResources: {nvidia.com/gpu: 8}}`)
	s.expectGang("large", gangStatus{Phase: pending, Reason: "ResourceQuota"}, `ResourceQuota "team" allows 12`, "promised 8")

	s.addJob("first", 2, 2, gpus(4), inGang("first"))
	first := s.expectRunning("first", 2)
	s.addGang("small", `{minResources: {nvidia.com/gpu: 4}}`) // it fits only if those pods are charged once
	s.expectGang("small", gangStatus{Phase: admitted, Reason: "TooFewPods"})
	s.expectGang("large", gangStatus{Phase: pending, Reason: "ResourceQuota"}, "promised 12")

	s.finish(first...)
	s.expectGang("large", gangStatus{Phase: admitted, Reason: "TooFewPods"})
	s.expectGang("first", gangStatus{Phase: finished})
}

func TestAdmissionSurvivesARestart(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 1)
	s.addQueue("default", `{limit: {nvidia.com/gpu: 8}}`)
	s.addGang("early", `{minResources: {nvidia.com/gpu: 9}}`)
	s.addGang("late", `{minResources: {nvidia.com/gpu: 8}}`)
	berth := s.startBerth()
	s.expectGang("late", gangStatus{Phase: admitted, Reason: "TooFewPods"})
	admittedAt := s.gang("late").Status.AdmittedAt

	berth.Kill()
	s.patch(s.object("Gang", "early", `{}`), `{"spec": {"minResources": {"nvidia.com/gpu": 8}}}`)
	s.must(berth.Restart())
	s.expectGang("early", gangStatus{Phase: pending, Reason: "QueueLimit"}, "wants 8 GPUs", "promised 8")
	s.expectGang("late", gangStatus{Phase: admitted, Reason: "TooFewPods"})
	s.must(equal("time of admission", s.gang("late").Status.AdmittedAt, admittedAt))
}

func TestPastUseSurvivesARestart(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 1)
	s.addQueue("busy", `{}`)
	s.addQueue("quiet", `{}`)
	s.addPod("past", gpus(8), inQueue("busy"))
	berth := s.startBerth()
	past := s.expectRunning("past", 1)
	s.expectQueue("busy", queueGPUs{Share: 8, Used: 8, RunningGangs: 1})
	s.finish(past...)
	s.eventually(func() error {
		if status := s.queue("busy").Status; len(status.Used) > 0 || status.PastUse.Average.Memory().IsZero() {
			return errors.New("the Queue has not recorded its past use")
		}
		return nil
	})

	berth.Kill()
	s.addPod("earlier", gpus(8), inQueue("busy"))
	s.addPod("later", gpus(8), inQueue("quiet"))
	s.must(berth.Restart())
	s.expectWaiting("earlier", 1, unschedulable)
	s.expectRunning("later", 1)
}

func TestQuantitiesWithEndlessExponentsHoldUpNoOne(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 1)
	s.addQueue("default", `{deserved: {memory: "1e999999999"}, guarantee: {cpu: "1e-999999999"}}`)
	s.addGang("tiny", `{minResources: {cpu: "1e-999999999"}}`)
	s.addGang("huge", `{minResources: {memory: "1e999999999"}}`)
	s.addMembers("tiny", 1)
	s.addMembers("huge", 1)
	s.startBerth()

	s.expectRunning("tiny", 1)
	s.expectWaiting("huge", 1, "ExceedsCluster")
}

func (s *story) queue(name string) (queue v1alpha1.Queue) {
	s.Helper()
	s.must(s.cluster.Get(s.Context(), client.ObjectKey{Name: name}, &queue))
	return queue
}

// queueGPUs is a Queue's status as far as GPUs go.
type queueGPUs struct {
	Deserved, Share, Used, Borrowed, Waiting float64
	RunningGangs, WaitingGangs               int32
}

func (s *story) expectQueue(name string, want queueGPUs) {
	s.Helper()
	count := func(list corev1.ResourceList) float64 { return list.Name(testbed.GPU, "").AsApproximateFloat64() }
	s.eventually(func() error {
		got := s.queue(name).Status
		return equal("status of Queue "+name, queueGPUs{
			count(got.Deserved), count(got.Share), count(got.Used), count(got.Borrowed), count(got.Waiting), got.RunningGangs, got.WaitingGangs,
		}, want)
	})
}
