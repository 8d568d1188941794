package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/testbed"
)

const makingRoom = "MakingRoom"

func cpus(count int64) testbed.PodOption {
	return func(pod *corev1.Pod) {
		pod.Spec.Containers[0].Resources.Requests[corev1.ResourceCPU] = *resource.NewQuantity(count, resource.DecimalSI)
	}
}

func lingers(pod *corev1.Pod) {
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, testbed.LingersAnnotation, "true")
}

func (s *story) annotate(pod corev1.Pod, key, jsonValue string) {
	s.Helper()
	s.patch(&pod, fmt.Sprintf(`{"metadata": {"annotations": {%q: %s}}}`, key, jsonValue))
}

// evicted returns those of some pods that are gone, replaced or being deleted.
func (s *story) evicted(pods []corev1.Pod) []corev1.Pod {
	s.Helper()
	present := s.pods("")
	return slices.DeleteFunc(slices.Clone(pods), func(pod corev1.Pod) bool {
		return slices.ContainsFunc(present, func(other corev1.Pod) bool { return other.UID == pod.UID && other.DeletionTimestamp == nil })
	})
}

// expectEvicted waits until exactly count of the pods are evicted, and returns those.
func (s *story) expectEvicted(pods []corev1.Pod, count int) (victims []corev1.Pod) {
	s.Helper()
	s.eventually(func() error {
		if victims = s.evicted(pods); len(victims) > count {
			s.Fatalf("%d pods are evicted, want %d", len(victims), count)
		}
		return equal("evicted pods", len(victims), count)
	})
	return victims
}

func (s *story) expectNominated(pod, node string) {
	s.Helper()
	s.eventually(func() error { return equal(pod+"'s nominatedNodeName", s.pods(pod)[0].Status.NominatedNodeName, node) })
}

func TestDaemonSetEvictsOnlyTheVictimThatItNeeds(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 1)
	s.startBerth()
	s.addPod("driver", cpus(48), label(v1alpha1.EvictionOrderKey, "last"))
	s.addPod("worker", cpus(48))
	tenants := s.expectRunning("", 2)

	selector, pods := service("agent", cpus(8))
	s.add(&appsv1.DaemonSet{ObjectMeta: metav1.ObjectMeta{Name: "agent"}, Spec: appsv1.DaemonSetSpec{Selector: selector, Template: pods}})
	s.expectRunning("agent", 1)
	s.must(equal("the victim", s.expectEvicted(tenants, 1)[0].Name, "worker"))
	s.expectEvent("worker", corev1.EventTypeNormal, "evicted for "+s.namespace+"/agent-", "can run only on this node")
}

func TestPodFailurePolicySeesAPreemption(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 1)
	s.startBerth()
	job := &batchv1.Job{ObjectMeta: metav1.ObjectMeta{Name: "batch"}, Spec: batchv1.JobSpec{
		Template: template(gpus(8)),
		PodFailurePolicy: &batchv1.PodFailurePolicy{Rules: []batchv1.PodFailurePolicyRule{{
			Action:          batchv1.PodFailurePolicyActionFailJob,
			OnPodConditions: []batchv1.PodFailurePolicyOnPodConditionsPattern{{Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue}},
		}}},
	}}
	s.add(job)
	s.expectRunning("batch", 1)

	s.addPod("urgent", gpus(8), s.priority(100))
	s.expectRunning("urgent", 1)
	s.expectEvent("batch-", corev1.EventTypeNormal, "preempted for "+s.namespace+"/urgent", `higher priority in Queue "default"`)
	s.eventually(func() error {
		s.must(s.cluster.Get(s.Context(), client.ObjectKeyFromObject(job), job))
		return mentions("the Job's conditions", fmt.Sprint(job.Status.Conditions), batchv1.JobReasonPodFailurePolicy, string(corev1.DisruptionTarget))
	})
}

func TestCrashBetweenEvictionAndBindingKeepsTheHold(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 3)
	berth := s.startBerth()
	for i := range 3 {
		s.addPod(fmt.Sprint("batch-", i), gpus(8), lingers)
	}
	batch := s.expectRunning("batch", 3)
	s.addGang("urgent", `{minMember: 2}`)
	s.addMembers("urgent", 2, gpus(8), s.priority(100))
	victims := s.expectEvicted(batch, 2)

	berth.Kill()
	nodesOf := func(pods []corev1.Pod, node func(corev1.Pod) string) (nodes []string) {
		for _, pod := range pods {
			nodes = append(nodes, node(pod))
		}
		return slices.Sorted(slices.Values(nodes))
	}
	held := nodesOf(victims, func(pod corev1.Pod) string { return pod.Spec.NodeName })
	s.must(equal("nominations", nodesOf(s.pods("urgent"), func(pod corev1.Pod) string { return pod.Status.NominatedNodeName }), held))
	s.annotate(victims[0], testbed.LingersAnnotation, "null")
	s.expectRunning("batch", 2)
	s.addPod("replacement", gpus(8))

	s.must(berth.Restart())
	s.expectWaiting("replacement", 1, unschedulable)
	s.expectWaiting("urgent", 2, makingRoom, "1 pod to end")
	s.annotate(victims[1], testbed.LingersAnnotation, "null")
	s.must(equal("the claimant's nodes", nodesOf(s.expectRunning("urgent", 2), func(pod corev1.Pod) string { return pod.Spec.NodeName }), held))
	s.expectEvicted(batch, 2)
}

func TestBudgetThatRefusesHalfwayIsRoutedAround(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 2)
	s.addGang("store", `{minMember: 2}`)
	s.addMembers("store", 2, gpus(4), testbed.OnNode("a-0"))
	s.addPod("dearer", gpus(8), testbed.OnNode("a-1"), s.priority(10))
	store, dearer := s.expectRunning("store", 2), s.expectRunning("dearer", 1)
	budget := s.addBudget("store", 2)

	var evictions atomic.Int32
	berth := s.startBerth(s.through(func(w http.ResponseWriter, r *http.Request, apiServer http.Handler) {
		if strings.HasSuffix(r.URL.Path, "/eviction") && evictions.Add(1) == 2 {
			if err := s.cluster.Patch(r.Context(), budget, client.RawPatch(types.MergePatchType, []byte(`{"spec": {"minAvailable": 1}}`))); err != nil {
				s.Error(err)
			}
		}
		apiServer.ServeHTTP(w, r)
	}))
	s.addPod("urgent", gpus(8), s.priority(100))

	s.must(equal("the claimant's node", s.expectRunning("urgent", 1)[0].Spec.NodeName, "a-1"))
	s.expectEvicted(dearer, 1)
	s.expectEvicted(store, 1)
	s.expectLog(berth, "eviction refused", "disruption budget")
	s.must(equal("requests to evict", evictions.Load(), 3))
}

// addBudget adds a PodDisruptionBudget that lets all of a gang's pods go, and waits until its controller says so.
func (s *story) addBudget(gang string, pods int32) *policyv1.PodDisruptionBudget {
	s.Helper()
	s.add(s.parse(fmt.Sprintf(`{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: %s},
		spec: {minAvailable: 0, selector: {matchLabels: {%s: %[1]s}}}}`, gang, v1alpha1.GangLabel))...)
	var budget policyv1.PodDisruptionBudget
	s.eventually(func() error {
		err := s.cluster.Get(s.Context(), client.ObjectKey{Namespace: s.namespace, Name: gang}, &budget)
		return errors.Join(err, equal("disruptions allowed", budget.Status.DisruptionsAllowed, pods))
	})
	return &budget
}

func TestNoPodOfAGangGoesUntilItsBudgetLetsAllGo(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 1)
	s.addGang("store", `{minMember: 2}`)
	s.addMembers("store", 2, gpus(4), testbed.OnNode("a-0"))
	store, budget := s.expectRunning("store", 2), s.addBudget("store", 2)
	s.patch(budget, `{"spec": {"minAvailable": 1}}`)
	s.startBerth()

	s.addPod("urgent", gpus(8), s.priority(100))
	s.expectWaiting("urgent", 1, unschedulable, "blocked by a PodDisruptionBudget")
	s.expectEvicted(store, 0)
	s.patch(budget, `{"spec": {"minAvailable": 0}}`)
	s.expectRunning("urgent", 1)
	s.expectEvent("store-1", corev1.EventTypeNormal, "its gang goes whole")
}

func TestPauseStopsEvictionsAndNotBinding(t *testing.T) {
	for name, setPause := range map[string]func(s *story, config string, paused bool){
		"everywhere": func(s *story, config string, paused bool) {
			s.must(os.WriteFile(config, fmt.Appendf(nil, "eviction: {paused: %t}", paused), 0o600))
		},
		"in a queue": func(s *story, _ string, paused bool) {
			s.patch(s.object("Queue", "team", `{}`), fmt.Sprintf(`{"spec": {"evictionsPaused": %t}}`, paused))
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStory(t)
			s.addRack("a", 1)
			s.addQueue("team", `{}`)
			config := filepath.Join(t.TempDir(), "berth.yaml")
			s.must(os.WriteFile(config, []byte("{}"), 0o600))
			setPause(s, config, true)
			s.startBerth("--config=" + config)
			s.addPod("batch", gpus(8), inQueue("team"))
			batch := s.expectRunning("batch", 1)

			s.addPod("urgent", gpus(8), inQueue("team"), s.priority(100))
			s.expectWaiting("urgent", 1, unschedulable, "blocked by a pause of evictions")
			s.addPod("small", inQueue("team"))
			s.expectRunning("small", 1)
			s.expectEvicted(batch, 0)

			setPause(s, config, false)
			s.expectRunning("urgent", 1)
		})
	}
}

func TestVictimIsNotToldOfAStartThatWasRefused(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 1)
	s.startBerth(s.through(onBindOf("urgent", answer(http.StatusForbidden))))
	s.addGang("old", `{minMember: 1}`)
	s.addMembers("old", 1, gpus(8))
	s.expectRunning("old", 1)

	s.addPod("urgent", gpus(8), s.priority(100))
	s.expectWaiting("urgent", 1, "BindRefused")
	s.expectOutcome("old", v1alpha1.ClaimantDidNotStart)
}

func TestVictimIsNotToldOfAStartWhenItsClaimantWasDeletedFirst(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 1)
	throttle := &breakdown{fault: answer(http.StatusTooManyRequests)}
	s.startBerth(s.through(onBindOf("urgent", throttle.intercept)))
	s.addGang("old", `{minMember: 1}`)
	s.addMembers("old", 1, gpus(8))
	s.expectRunning("old", 1)

	s.addPod("urgent", gpus(8), s.priority(100))
	s.eventually(throttle.hasStruck)
	s.expectOutcome("old", v1alpha1.ClaimantWaiting)
	s.remove(s.pods("urgent")...)
	s.expectOutcome("old", v1alpha1.ClaimantDidNotStart)
}

// expectOutcome waits until a victim's status says what came of its eviction.
func (s *story) expectOutcome(victim string, want v1alpha1.Outcome) {
	s.Helper()
	s.eventually(func() error {
		last := ptr.Deref(s.gang(victim).Status.LastEviction, v1alpha1.Eviction{})
		return equal("what came of the eviction", last.Claimant.Outcome, want)
	})
}

func TestCrashInAMassEvictionKeepsEveryHold(t *testing.T) {
	const claimants, pods = 48, 2 * 48 // more than are served at once
	s := newStory(t)
	s.addRack("a", pods/8+1)
	berth := s.startBerth()
	for i := range pods + 8 {
		s.addPod(fmt.Sprint("batch-", i), gpus(1), lingers)
	}
	batch := s.expectRunning("batch", pods+8)
	berth.Kill()
	for i := range claimants {
		s.addGang(fmt.Sprint("urgent-", i), `{minMember: 2}`)
		s.addMembers(fmt.Sprint("urgent-", i), 2, gpus(1), s.priority(100))
	}
	s.must(berth.Restart())
	victims := s.expectEvicted(batch, pods)

	berth.Kill()
	if !slices.ContainsFunc(s.pods("urgent"), func(pod corev1.Pod) bool { return pod.Annotations[v1alpha1.NominationsAnnotation] != "" }) {
		t.Error("no pod lists the nominations of its gang")
	}
	s.must(berth.Restart())
	s.eventually(func() error {
		return equal("pods with no nomination", len(slices.DeleteFunc(s.pods("urgent"), func(pod corev1.Pod) bool { return pod.Status.NominatedNodeName != "" })), 0)
	})
	for _, victim := range victims {
		s.annotate(victim, testbed.LingersAnnotation, "null")
	}
	s.expectRunning("urgent", pods)
	s.expectEvicted(batch, pods)
}
