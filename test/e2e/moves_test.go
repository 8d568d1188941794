package e2e

import (
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/ingest"
	"berth.dev/berth/internal/testbed"
)

// addScatteredReplicas has a Deployment use half of each of two nodes, under a budget that lets no replica go.
func (s *story) addScatteredReplicas() (replicas []corev1.Pod, allowOne func()) {
	s.Helper()
	s.addPod("filler-0", gpus(4), testbed.OnNode("a-0"))
	s.addPod("filler-1", gpus(4), testbed.OnNode("a-1"))
	s.addDeployment("web", 2, gpus(4))
	replicas = s.expectRunning("web", 2)
	time.Sleep(time.Second) // a pod that started in the second that its claimant was made would be spared for a minute
	budget := s.parse(`{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: web}, spec: {minAvailable: 2, selector: {matchLabels: {app: web}}}}`)[0]
	s.add(budget)
	s.remove(s.pods("filler")...)
	return replicas, func() { s.patch(budget, `{"spec": {"minAvailable": 1}}`) }
}

func TestReplicaMovesSoThatAGangStarts(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 2)
	berth := s.startBerth()
	replicas, allowOne := s.addScatteredReplicas()
	s.addGang("train", `{minMember: 1}`)
	s.addMembers("train", 1, gpus(8))
	s.expectWaiting("train", 1, unschedulable)
	s.expectEvicted(replicas, 0)

	allowOne()
	s.expectRunning("train", 1)
	moved, to := s.expectEvicted(replicas, 1)[0], s.expectRunning("web", 2)[0].Spec.NodeName
	s.expectEvent(moved.Name, corev1.EventTypeNormal, "moved for "+s.namespace+"/train", "room is held for it on "+to)
	s.expectSamples(berth, `berth_evictions_total{kind="move"} 1`)
}

func TestMoveSurvivesACrash(t *testing.T) {
	for name, hasLanded := range map[string]bool{"before its eviction": false, "after its eviction": true} {
		t.Run(name, func(t *testing.T) {
			s := newStory(t)
			s.addRack("a", 2)
			var isCutOff, hasStruck atomic.Bool
			evict := onPath("/eviction", func(w http.ResponseWriter, r *http.Request, apiServer http.Handler) {
				isFirst := hasStruck.CompareAndSwap(false, true)
				if isCutOff.Store(isFirst); isFirst && !hasLanded {
					panic(http.ErrAbortHandler)
				}
				apiServer.ServeHTTP(w, r)
			})
			berth := s.startBerth(s.through(func(w http.ResponseWriter, r *http.Request, apiServer http.Handler) {
				if isCutOff.Load() {
					panic(http.ErrAbortHandler)
				}
				evict(w, r, apiServer)
			}))
			replicas, allowOne := s.addScatteredReplicas()
			allowOne()
			s.addGang("train", `{minMember: 1}`)
			s.addMembers("train", 1, gpus(8))
			s.eventually(func() error { return equal("whether berth has asked for an eviction", isCutOff.Load(), true) })
			if hasLanded {
				s.expectEvicted(replicas, 1)
			} else {
				stored := ingest.Destinations(&s.pods("train")[0])
				s.must(equal("the destinations that are stored before any pod goes", len(stored.Split()), 1))
			}

			berth.Kill()
			isCutOff.Store(false)
			s.must(berth.Restart())
			s.expectRunning("train", 1)
			s.expectRunning("web", 2)
			s.expectEvicted(replicas, 1)
		})
	}
}

// addMovablePod puts a pod on a-0 that could move to a-1. It returns the option for its owner, which replaces nothing.
func (s *story) addMovablePod(labels map[string]string) (owned testbed.PodOption) {
	s.Helper()
	owner := s.parse(`{apiVersion: v1, kind: ConfigMap, metadata: {name: owner}}`)[0]
	s.add(owner)
	owned = func(pod *corev1.Pod) {
		pod.Labels = labels
		pod.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(owner, corev1.SchemeGroupVersion.WithKind("ConfigMap"))}
	}
	s.addPod("small", gpus(1), testbed.OnNode("a-0"), owned)
	s.addPod("fixed", gpus(4), testbed.OnNode("a-1"))
	s.expectRunning("small", 1)
	time.Sleep(time.Second) // as in addScatteredReplicas
	return owned
}

func TestReplacementsRoomSurvivesACrashAfterTheClaimantHasStarted(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 2)
	berth := s.startBerth()
	owned := s.addMovablePod(nil)
	s.addPod("big", gpus(8))
	s.expectRunning("big", 1)

	berth.Kill()
	s.addPod("other", gpus(4))
	s.must(berth.Restart())
	s.expectWaiting("other", 1, unschedulable, "held for a pod that is being moved")
	s.addPod("again", gpus(1), owned)
	s.expectRunning("again", 1)
}

func TestMoveThatIsCalledOffIsNoLongerStored(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 2)
	s.startBerth()
	s.addMovablePod(map[string]string{v1alpha1.CheckpointTimeoutLabel: "5m"})
	s.addPod("big", gpus(8))
	expectStored := func(count int) {
		s.eventually(func() error {
			return equal("stored destinations", len(ingest.Destinations(&s.pods("big")[0]).Split()), count)
		})
	}
	expectStored(1)

	s.setCordon("a-1", true)
	expectStored(0)
	s.expectWaiting("big", 1, unschedulable)
	s.must(equal("the claimant's conditions", len(s.pods("big")[0].Status.Conditions), 1))
}
