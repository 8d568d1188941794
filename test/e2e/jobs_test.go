package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/testbed"
)

func (s *story) job(name string) *batchv1.Job {
	s.Helper()
	var job batchv1.Job
	s.must(s.cluster.Get(s.Context(), client.ObjectKey{Namespace: s.namespace, Name: name}, &job))
	return &job
}

// expectCompleted has a Job's pods succeed. It must then complete, with so many failures.
func (s *story) expectCompleted(name string, pods []corev1.Pod, failures int32) {
	s.Helper()
	for _, pod := range pods {
		s.must(s.cluster.Finish(s.Context(), &pod))
	}
	s.eventually(func() error {
		return mentions("the Job's conditions", fmt.Sprint(s.job(name).Status.Conditions), string(batchv1.JobComplete)+" True")
	})
	s.must(equal("the Job's failures", s.job(name).Status.Failed, failures))
}

// expectTracked waits until the Job controller would count the end of each of those pods, or of none.
func (s *story) expectTracked(prefix string, want bool) {
	s.Helper()
	s.eventually(func() (err error) {
		for _, pod := range s.pods(prefix) {
			_, isMarked := pod.Annotations[v1alpha1.UntrackedAnnotation]
			err = errors.Join(err, equal(pod.Name+"'s finalizer and mark", []bool{slices.Contains(pod.Finalizers, batchv1.JobTrackingFinalizer), isMarked}, []bool{want, !want}))
		}
		return err
	})
}

func TestJobThatIsEvictedThreeTimesCompletes(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 4)
	s.startBerth()
	s.addJob("train", 32, 32, gpus(1), label(v1alpha1.MinMemberLabel, "32"))
	pods := s.expectRunning("train", 32)

	for range 3 {
		s.addPod("urgent", gpus(8), s.priority(100))
		s.expectEvicted(pods, 32)
		urgent, began := s.expectRunning("urgent", 1), time.Now()
		s.remove(urgent...)
		pods = s.expectRunning("train", 32)
		s.Log("the pods were back after", time.Since(began))
	}
	s.expectCompleted("train", pods, 0)
	s.expectGang("train", gangStatus{Phase: v1alpha1.GangFinished, Evictions: 3})
}

func TestJobThatLosesSomePodsCountsNoFailure(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 1)
	s.startBerth()
	s.add(&batchv1.Job{ObjectMeta: metav1.ObjectMeta{Name: "sweep"}, Spec: batchv1.JobSpec{
		Parallelism: new(int32(4)), Completions: new(int32(4)), BackoffLimit: new(int32(0)), Template: template(gpus(2)),
	}})
	pods := s.expectRunning("sweep", 4)

	s.addPod("urgent", gpus(4), s.priority(100))
	s.expectEvicted(pods, 2)
	s.remove(s.expectRunning("urgent", 1)...)
	s.expectCompleted("sweep", s.expectRunning("sweep", 4), 0)
}

func TestSuccessOfASparedVictimCounts(t *testing.T) {
	for name, isKilled := range map[string]bool{"by the same berth": false, "after kill -9": true} {
		t.Run(name, func(t *testing.T) {
			s := newStory(t)
			s.addRack("a", 1)
			berth := s.startBerth(s.through(onPath("/eviction", func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
				http.Error(w, "too many requests", http.StatusTooManyRequests)
			})))
			s.addJob("train", 2, 2, gpus(4), label(v1alpha1.MinMemberLabel, "2"))
			pods := s.expectRunning("train", 2)
			s.addPod("urgent", gpus(8), s.priority(100))
			s.expectTracked("train", false)

			if isKilled {
				berth.Kill()
			}
			if s.remove(s.pods("urgent")...); isKilled {
				s.must(berth.Restart())
			}
			s.expectTracked("train", true)
			s.expectCompleted("train", pods, 0)
			s.must(equal("the Job's pods", len(s.pods("train")), 2))
		})
	}
}

func TestGangFollowsItsJobsSuspensionAndFailure(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 1)
	s.startBerth()
	s.addJob("train", 2, 2, gpus(4), label(v1alpha1.MinMemberLabel, "2"))
	s.expectGang("train", gangStatus{Phase: v1alpha1.GangRunning, Bound: 2})

	s.patch(s.job("train"), `{"spec": {"suspend": true}}`)
	s.expectGang("train", gangStatus{Phase: v1alpha1.GangPending, Reason: "TooFewPods"}, `Job "train" is suspended`)
	s.patch(s.job("train"), `{"spec": {"suspend": false, "backoffLimit": 0}}`)
	s.remove(s.expectRunning("train", 2)[0])
	s.expectGang("train", gangStatus{Phase: v1alpha1.GangFinished})
}

func TestJobThatAnEvictionWouldFailIsWarned(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 1)
	s.startBerth()
	s.add(&batchv1.Job{ObjectMeta: metav1.ObjectMeta{Name: "train"}, Spec: batchv1.JobSpec{
		Template: template(gpus(8), label(v1alpha1.MinMemberLabel, "1")),
		PodFailurePolicy: &batchv1.PodFailurePolicy{Rules: []batchv1.PodFailurePolicyRule{{
			Action:      batchv1.PodFailurePolicyActionFailJob,
			OnExitCodes: &batchv1.PodFailurePolicyOnExitCodesRequirement{Operator: batchv1.PodFailurePolicyOnExitCodesOpNotIn, Values: []int32{42}},
		}}},
	}})
	s.eventually(func() error {
		return mentions("the Gang's warnings", fmt.Sprint(s.gang("train").Status.Warnings), "an eviction can fail the Job", "action: Ignore")
	})
}

func TestJobRunsWholeAgainAfterANodeGoesUnreachable(t *testing.T) {
	for name, c := range map[string]struct {
		nodesInRack int
		endsIn, why string
	}{"in its rack": {5, "a", "has failed"}, "in another rack": {4, "b", "cannot get back to its minimum where it is"}} {
		t.Run(name, func(t *testing.T) {
			s := newStory(t)
			s.addRack("a", c.nodesInRack)
			s.startBerth()
			s.addJob("train", 32, 32, gpus(1), label(v1alpha1.MinMemberLabel, "32"), func(pod *corev1.Pod) {
				metav1.SetMetaDataAnnotation(&pod.ObjectMeta, v1alpha1.RequiredTopologyAnnotation, testbed.RackLabel)
			})
			pods := s.expectRunning("train", 32)
			s.addRack("b", 4)

			dead := pods[0].Spec.NodeName
			isLost := func(pod corev1.Pod) bool { return pod.Spec.NodeName == dead }
			for _, pod := range pods {
				if isLost(pod) { // no kubelet is there to end it
					s.annotate(pod, testbed.LingersAnnotation, `"true"`)
				}
			}
			began := time.Now()
			node := testbed.Node(dead, "a")
			node.Spec.Taints = testbed.Unreachable()
			s.must(s.cluster.Patch(s.Context(), node, client.MergeFrom(testbed.Node(dead, "a"))))
			s.eventually(func() error {
				pods = slices.DeleteFunc(s.pods("train"), func(pod corev1.Pod) bool {
					return isLost(pod) || pod.DeletionTimestamp != nil || pod.Status.Phase != corev1.PodRunning
				})
				return equal("pods that run on sound nodes", len(pods), 32)
			})
			s.Log("it ran whole again after", time.Since(began))
			s.expectInRack(c.endsIn, pods)
			s.expectEvent("train", corev1.EventTypeNormal, c.why)
			s.must(equal("the Job's failures", s.job("train").Status.Failed, 0))
		})
	}
}
