package e2e

import (
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/testbed"
)

const (
	pending  = v1alpha1.GangPending
	admitted = v1alpha1.GangAdmitted
	running  = v1alpha1.GangRunning
	finished = v1alpha1.GangFinished

	unschedulable = corev1.PodReasonUnschedulable
)

func TestLabelsMakeAGangOfAJob(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 2)
	s.startBerth()

	s.addJob("train", 3, 3, gpus(8), label(v1alpha1.MinMemberLabel, "3"))
	s.expectWaiting("train", 3, unschedulable, "24 GPUs", "16 free")

	s.addRack("b", 1)
	pods := s.expectRunning("train", 3)
	s.expectGang("train", gangStatus{Phase: running, Bound: 3})

	s.finish(pods...)
	s.expectGang("train", gangStatus{Phase: finished})
}

func TestGangWaitsForItsLastMember(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 1)
	s.startBerth()

	s.addGang("train", `{minMember: 3}`)
	s.addMembers("train", 2, gpus(1))
	s.expectWaiting("train", 2, "TooFewPods", "needs 3 pods", "has 2")

	s.addPod("train-2", inGang("train"), gpus(1))
	s.expectRunning("train", 3)
}

func TestGangThatDoesNotFitTakesNothing(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 2)
	s.startBerth()

	s.addGang("large", `{minMember: 3}`)
	s.addMembers("large", 3, gpus(8))
	s.expectWaiting("large", 3, unschedulable)

	s.addGang("small", `{minMember: 2}`)
	s.addMembers("small", 2, gpus(8))
	s.expectRunning("small", 2)
	s.expectWaiting("large", 3, unschedulable)
}

func TestGangTakesTheTightestRackThatFits(t *testing.T) {
	s := newStory(t)
	s.addRack("large", 4)
	s.addRack("snug", 2)
	s.addRack("tiny", 1)
	s.startBerth()

	s.addGang("train", `{minMember: 4, topology: {required: topology.example.com/rack}}`)
	s.addMembers("train", 4, gpus(4))
	s.expectInRack("snug", s.expectRunning("train", 4))
}

func TestSurplusSubGroupStartsWholeOrWaits(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 3)
	s.addGang("serve", `{minSubGroup: 1, subGroups: [{name: first, minMember: 2}, {name: second, minMember: 2}]}`)
	for _, replica := range []string{"first", "second"} {
		s.addJob(replica, 2, 2, gpus(8), inGang("serve"), label(v1alpha1.SubGroupLabel, replica))
	}
	s.expectWaiting("", 4, "")
	s.startBerth()

	s.expectRunning("first", 2)
	s.expectWaiting("second", 2, unschedulable, `subgroup "second"`, "16 GPUs")

	s.addRack("b", 1)
	s.expectRunning("second", 2)
	s.expectGang("serve", gangStatus{Phase: running, Bound: 4})
}

func TestOtherSchedulersPodsTakeRoomAndAreLeftAlone(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 1)
	s.addPod("theirs-bound", gpus(6), testbed.ForScheduler("other"), testbed.OnNode("a-0"))
	s.addPod("theirs-unbound", testbed.ForScheduler("other"))
	s.startBerth("--scheduler-name=berth", "--scheduler-name=batch")

	s.addPod("fits", gpus(2), testbed.ForScheduler("batch"))
	s.expectRunning("fits", 1)
	s.addPod("too-many", gpus(1))
	s.expectWaiting("too-many", 1, unschedulable)
	s.expectWaiting("theirs-unbound", 1, "")
}

func TestGangPassesToTheNewReplicaSetInARollout(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 1)
	s.startBerth()
	s.addDeployment("serve", 2, gpus(1), label(v1alpha1.MinMemberLabel, "2"))
	s.expectRunning("serve", 2)
	expectOwner := func(isWanted func(name string) bool) (owner string) {
		s.eventually(func() error {
			var gangs v1alpha1.GangList
			if s.must(s.cluster.List(s.Context(), &gangs, client.InNamespace(s.namespace))); len(gangs.Items) != 1 {
				return equal("gangs", len(gangs.Items), 1)
			}
			owner = gangs.Items[0].OwnerReferences[0].Name
			return equal("whether "+owner+" is the owner that is wanted", isWanted(owner), true)
		})
		return owner
	}
	old := expectOwner(func(string) bool { return true })

	time.Sleep(time.Second) // the newest pod names the owner, and pods' ages are in seconds
	s.patch(&appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: "serve"}}, `{"spec": {"template": {"metadata": {"labels": {"v": "2"}}}}}`)
	expectOwner(func(name string) bool { return name != old })
}
