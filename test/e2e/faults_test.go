package e2e

import (
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/storage/volume"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/testbed"
)

// onPath applies intercept to the writes whose path has some text in it, and passes every other request on.
func onPath(text string, intercept testbed.Interceptor) testbed.Interceptor {
	return func(w http.ResponseWriter, r *http.Request, apiServer http.Handler) {
		if r.Method != http.MethodGet && strings.Contains(r.URL.Path, text) {
			intercept(w, r, apiServer)
		} else {
			apiServer.ServeHTTP(w, r)
		}
	}
}

// A breakdown gives requests a fault until it is mended.
type breakdown struct {
	fault          testbed.Interceptor
	struck, mended atomic.Bool
}

func (b *breakdown) intercept(w http.ResponseWriter, r *http.Request, apiServer http.Handler) {
	if b.mended.Load() {
		apiServer.ServeHTTP(w, r)
		return
	}
	defer b.struck.Store(true)
	b.fault(w, r, apiServer)
}

func (b *breakdown) hasStruck() error {
	return equal("whether a request has failed", b.struck.Load(), true)
}

func TestBindIsNotRepeatedIntoRoomThatAnotherSchedulerHasTaken(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 1)
	throttle := &breakdown{fault: answer(http.StatusTooManyRequests)}
	s.startBerth(s.through(onBindOf("train", throttle.intercept)))
	s.addPod("train", gpus(8))
	s.eventually(throttle.hasStruck)

	s.addPod("foreign", gpus(8), testbed.ForScheduler(corev1.DefaultSchedulerName), testbed.OnNode("a-0"))
	s.expectWaiting("train", 1, unschedulable)
	throttle.mended.Store(true)
	s.addRack("b", 1)
	s.expectInRack("b", s.expectRunning("train", 1))
}

func TestBindThatWasGivenUpCannotLandLate(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 1)
	var late slowBind
	s.startBerth(s.through(onBindOf("train", func(w http.ResponseWriter, r *http.Request, apiServer http.Handler) {
		if late.sent() != nil {
			late.keep(r, apiServer)
		}
		answer(http.StatusInternalServerError)(w, r, apiServer)
	})))

	s.addPod("train", gpus(8))
	s.eventually(late.sent)
	s.addPod("heir", gpus(8))
	s.expectRunning("heir", 1)
	s.must(equal("the answer to the first bind", late.land(), http.StatusConflict))
}

func TestEvictionIsCountedBeforeItsVictimGoes(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 1)
	// berth has yet to make the Gang that keeps the count.
	s.addJob("train", 1, 1, gpus(8), label(v1alpha1.MaxEvictionsLabel, "1"))
	s.eventually(func() error { return equal("the Job's pods", len(s.pods("train")), 1) })
	s.must(s.cluster.SubResource("binding").Create(s.Context(), &s.pods("train")[0], &corev1.Binding{
		ObjectMeta: metav1.ObjectMeta{Name: s.pods("train")[0].Name}, Target: corev1.ObjectReference{Name: "a-0"},
	}))
	s.expectRunning("train", 1)
	s.addPod("urgent", gpus(8), s.priority(100))

	var counted atomic.Int32
	s.startBerth(s.through(onPath("/eviction", func(w http.ResponseWriter, r *http.Request, apiServer http.Handler) {
		var gangs v1alpha1.GangList
		if s.cluster.List(r.Context(), &gangs, client.InNamespace(s.namespace)) == nil && len(gangs.Items) == 1 {
			counted.Store(gangs.Items[0].Status.Evictions)
		}
		apiServer.ServeHTTP(w, r)
	})))
	s.expectRunning("urgent", 1)
	s.must(equal("the stored count when the victim went", counted.Load(), 1))
}

func TestEvictionWithNoClearAnswerTakesNoOtherVictim(t *testing.T) {
	for name, fault := range map[string]testbed.Interceptor{
		"throttled":                   answer(http.StatusTooManyRequests),
		"request lost":                hangUp,
		"answer lost after the write": afterTheWrite(hangUp),
	} {
		t.Run(name, func(t *testing.T) {
			s := newStory(t)
			s.addRack("a", 2)
			s.addPod("batch-cheap", gpus(8), testbed.OnNode("a-0"))
			s.addPod("batch-dear", gpus(8), testbed.OnNode("a-1"), s.priority(10))
			batch := s.expectRunning("batch", 2)
			var tries atomic.Int32
			s.startBerth(s.through(onPath("/eviction", func(w http.ResponseWriter, r *http.Request, apiServer http.Handler) {
				if tries.Add(1) <= 3 {
					fault(w, r, apiServer)
				} else {
					apiServer.ServeHTTP(w, r)
				}
			})))

			s.addPod("urgent", gpus(8), s.priority(100))
			s.must(equal("the claimant's node", s.expectRunning("urgent", 1)[0].Spec.NodeName, "a-0"))
			s.expectEvicted(batch, 1)
		})
	}
}

func TestDelayedEvictionGivesWayToANewBusyLease(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 1)
	s.addPod("serve", gpus(8), testbed.OnNode("a-0"))
	serve := s.expectRunning("serve", 1)
	throttle := &breakdown{fault: answer(http.StatusTooManyRequests)}
	s.startBerth(s.through(onPath("/eviction", throttle.intercept)))
	s.addPod("urgent", gpus(8), s.priority(100))
	s.eventually(throttle.hasStruck)

	s.annotate(serve[0], v1alpha1.BusyUntilAnnotation, `"2100-01-01T00:00:00Z"`)
	s.expectWaiting("urgent", 1, unschedulable, "a busy lease")
}

func TestEvictionThatAlwaysFailsIsRoutedAround(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 2)
	s.addGang("store", `{minMember: 2}`)
	s.addMembers("store", 2, gpus(4), testbed.OnNode("a-0"))
	s.addPod("dearer", gpus(8), testbed.OnNode("a-1"), s.priority(10))
	s.startBerth(s.through(onPath("/store-1/eviction", answer(http.StatusInternalServerError))))

	s.addPod("urgent", gpus(8), s.priority(100))
	s.must(equal("the claimant's node", s.expectRunning("urgent", 1)[0].Spec.NodeName, "a-1"))
}

// addWebhook has the API server ask about each request to a subresource of the story's pods, and deny one pod's with a status.
func (s *story) addWebhook(subresource, pod string, code int32) {
	s.Helper()
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
			return
		}
		review.Response = &admissionv1.AdmissionResponse{
			UID: review.Request.UID, Allowed: review.Request.Name != pod, Result: &metav1.Status{Code: code, Message: "not just now"},
		}
		_ = json.NewEncoder(w).Encode(review)
	}))
	s.Cleanup(server.Close)
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	s.add(s.parse(fmt.Sprintf(`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: %s}, webhooks: [{
		name: deny.example.com, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {url: %q, caBundle: %q},
		namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}},
		rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods/%[4]s]}]}]}`,
		s.namespace, server.URL, base64.StdEncoding.EncodeToString(authority), subresource))...)
}

func TestEvictionThatAWebhookKeepsPuttingOffIsRoutedAround(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 2)
	s.addPod("batch-cheap", gpus(8), testbed.OnNode("a-0"))
	s.addPod("batch-dear", gpus(8), testbed.OnNode("a-1"), s.priority(10))
	batch := s.expectRunning("batch", 2)
	s.addWebhook("eviction", "batch-cheap", http.StatusTooManyRequests)
	s.eventually(func() error {
		trial := &policyv1.Eviction{
			ObjectMeta: metav1.ObjectMeta{Name: "batch-cheap"}, DeleteOptions: &metav1.DeleteOptions{DryRun: []string{metav1.DryRunAll}},
		}
		return mentions("the answer to a trial", fmt.Sprint(s.cluster.Clientset.CoreV1().Pods(s.namespace).EvictV1(s.Context(), trial)), "not just now")
	})
	berth := s.startBerth()

	s.addPod("urgent", gpus(8), s.priority(100))
	s.must(equal("the claimant's node", s.expectRunning("urgent", 1)[0].Spec.NodeName, "a-1"))
	s.must(equal("the victim", s.expectEvicted(batch, 1)[0].Name, "batch-dear"))
	s.expectLog(berth, "counts as refused", "not just now")
}

func TestEvictionThatTheAPIServerKeepsThrottlingTakesNoOtherVictim(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 2)
	s.addPod("batch-cheap", gpus(8), testbed.OnNode("a-0"))
	s.addPod("batch-dear", gpus(8), testbed.OnNode("a-1"), s.priority(10))
	batch := s.expectRunning("batch", 2)
	throttle := &breakdown{fault: answer(http.StatusTooManyRequests)}
	berth := s.startBerth(s.through(onPath("/batch-cheap/eviction", throttle.intercept)))

	s.addPod("urgent", gpus(8), s.priority(100))
	s.expectLog(berth, "eviction keeps being throttled")
	throttle.mended.Store(true)
	s.must(equal("the claimant's node", s.expectRunning("urgent", 1)[0].Spec.NodeName, "a-0"))
	s.expectEvicted(batch, 1)
}

func TestBindThatKeepsBeingThrottledShowsEverywhere(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 1)
	throttle := &breakdown{fault: answer(http.StatusTooManyRequests)}
	berth := s.startBerth(s.through(onBindOf("train-1", throttle.intercept)))
	s.addGang("train", `{minMember: 2}`)
	s.addMembers("train", 2, gpus(4))

	s.expectWaiting("train-1", 1, "Placed", "429 Too Many Requests")
	s.expectGang("train", gangStatus{Phase: admitted, Bound: 1, Waiting: 1, Reason: "Placed"}, "429 Too Many Requests")
	s.expectLog(berth, "binding keeps being throttled")
	s.expectSamples(berth, "berth_stalled_binds 1")

	throttle.mended.Store(true)
	s.expectRunning("train", 2)
	s.expectSamples(berth, "berth_stalled_binds 0")
}

func TestLeaderDoesNotTakeItsLeaseBackFromASuccessor(t *testing.T) {
	s := newStory(t)
	berth := s.startBerth("--leader-elect", "--lease-namespace="+s.namespace, "--lease-duration=6s")
	ended := make(chan int, 1)
	go func() { ended <- berth.Wait().ExitCode() }()
	s.expectLeaseHolder("")

	// This is what a successor leaves, that came and went while the leader was paused.
	s.patch(&coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: "berth"}}, `{"spec": {"holderIdentity": "", "leaseTransitions": 1}}`)
	s.eventually(func() error { return equal("how often berth has exited", len(ended), 1) })
	s.must(equal("its exit code", <-ended, 1))
	s.must(mentions("its log", berth.Log(), "lost the lease"))
}

func TestLeaseIsWonFromASlowAPIServer(t *testing.T) {
	s := newStory(t)
	slowly := func(w http.ResponseWriter, r *http.Request, apiServer http.Handler) {
		time.Sleep(time.Second) // half of the lease
		apiServer.ServeHTTP(w, r)
	}
	berth := s.startBerth("--leader-elect", "--lease-namespace="+s.namespace, "--lease-duration=2s", s.through(onPath("/leases", slowly)))
	go berth.Wait() // it may end, since it cannot renew at that pace
	s.expectLog(berth, "acquired lease")
}

func TestSurplusIsNotBoundWhileItsMinimumWaitsForAVolume(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 1)
	s.addLateClass("disk.example.com")
	s.addGang("train", `{minMember: 1}`)
	s.addPod("train-0", inGang("train"), s.withScratch, s.priority(10))
	s.addPod("train-1", inGang("train"))
	s.eventually(func() error { return equal("claims", len(s.volumeClaims()), 1) })
	s.startBerth()

	s.eventually(func() error {
		return equal("the claim's node", s.volumeClaims()[0].Annotations[volume.AnnSelectedNode], "a-0")
	})
	s.addPod("later")
	s.expectRunning("later", 1)
	s.must(equal("the surplus pod's node", s.pods("train-1")[0].Spec.NodeName, ""))

	claim := s.volumeClaims()[0]
	s.addVolume("one", "a", fmt.Sprintf("{namespace: %s, name: %s, uid: %q}", claim.Namespace, claim.Name, claim.UID))
	s.expectRunning("train", 2)
}

func TestDeviceThatAnotherSchedulerGetsFirstIsGivenUp(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 1)
	s.add(testbed.GPUClass(), testbed.GPUSlice("a-0"))
	rival := &resourcev1.ResourceClaim{ObjectMeta: metav1.ObjectMeta{Name: "rival"}, Spec: testbed.GPUClaim(1)}
	s.add(rival)
	takeFirstDevice := sync.OnceFunc(func() {
		rival.Status.Allocation = &resourcev1.AllocationResult{Devices: resourcev1.DeviceAllocationResult{
			Results: []resourcev1.DeviceRequestAllocationResult{{Request: "gpu", Driver: testbed.GPUDriver, Pool: "a-0", Device: testbed.GPUName(0)}},
		}}
		if err := s.cluster.Status().Update(s.Context(), rival); err != nil {
			s.Error(err)
		}
	})
	s.startBerth(s.through(onPath("/resourceclaims/train", func(w http.ResponseWriter, r *http.Request, apiServer http.Handler) {
		takeFirstDevice()
		apiServer.ServeHTTP(w, r)
	})))

	s.addPod("train", s.claiming("four", testbed.GPUClaim(4)))
	s.expectRunning("train", 1)
	s.expectDevices(5, 5)
}
