package e2e

import (
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/model"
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
				stored := model.Destinations(s.pods("train")[0].Annotations[v1alpha1.DestinationsAnnotation])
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
