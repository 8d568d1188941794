package e2e

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"berth.dev/berth/internal/testbed"
)

// onBindOf applies intercept to the binds of one pod, and passes every other request on.
func onBindOf(pod string, intercept testbed.Interceptor) testbed.Interceptor {
	return onPath("/pods/"+pod+"/binding", intercept)
}

func answer(status int) testbed.Interceptor {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		http.Error(w, http.StatusText(status), status)
	}
}

func hangUp(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) }

// afterTheWrite lets a request take effect, but leaves the answer to intercept.
func afterTheWrite(intercept testbed.Interceptor) testbed.Interceptor {
	return func(w http.ResponseWriter, r *http.Request, apiServer http.Handler) {
		apiServer.ServeHTTP(httptest.NewRecorder(), r)
		intercept(w, r, apiServer)
	}
}

func TestRoomIsHeldUntilABindGetsADefiniteAnswer(t *testing.T) {
	for name, fault := range map[string]testbed.Interceptor{
		"throttled":                    answer(http.StatusTooManyRequests),
		"server error":                 answer(http.StatusInternalServerError),
		"request lost":                 hangUp,
		"server error after the write": afterTheWrite(answer(http.StatusInternalServerError)),
		"answer lost after the write":  afterTheWrite(hangUp),
	} {
		t.Run(name, func(t *testing.T) {
			s := newStory(t)
			s.addRack("a", 2)
			bind := &breakdown{fault: fault}
			s.startBerth(s.through(onBindOf("train-1", bind.intercept)))

			s.addGang("train", `{minMember: 2}`)
			s.addMembers("train", 2, gpus(8))
			s.eventually(bind.hasStruck)
			s.addPod("rival", gpus(8))
			s.expectWaiting("rival", 1, unschedulable)

			bind.mended.Store(true)
			train := s.expectRunning("train", 2)
			s.expectGang("train", gangStatus{Phase: running, Bound: 2})

			// The room was charged once, however often the bind was sent.
			s.remove(train[1])
			s.expectRunning("rival", 1)
		})
	}
}

const denyingPolicy = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: deny-one-bind}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods/binding]}]
  validations:
    - expression: request.namespace != %q || request.name != %q
      message: this pod is under review
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: deny-one-bind}
spec: {policyName: deny-one-bind, validationActions: [Deny]}
`

func TestRefusedBindIsReportedAndTriedAgain(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 2)
	s.addGang("train", `{minMember: 2}`)
	s.addMembers("train", 2, gpus(8))

	const why = "this pod is under review"
	policy := s.parse(fmt.Sprintf(denyingPolicy, s.namespace, "train-1"))
	s.add(policy...)
	s.eventually(func() error {
		binding := &corev1.Binding{ObjectMeta: metav1.ObjectMeta{Name: "train-1"}, Target: corev1.ObjectReference{Name: "a-0"}}
		err := s.cluster.Clientset.CoreV1().Pods(s.namespace).Bind(s.Context(), binding, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		return mentions("the answer to a trial bind", fmt.Sprint(err), why)
	})

	s.startBerth()
	s.expectWaiting("train-1", 1, "BindRefused", why)
	s.expectGang("train", gangStatus{Phase: admitted, Bound: 1, Waiting: 1, Reason: "BindRefused"}, "train-1", why)

	s.must(s.cluster.Delete(s.Context(), policy[1]))
	s.expectRunning("train", 2)
}

func TestPodDeletedDuringItsBindGivesTheRoomBack(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 1)
	var bind slowBind
	s.startBerth(s.through(onBindOf("doomed", bind.hold)))

	s.addPod("doomed", gpus(8))
	s.eventually(bind.sent)
	s.remove(s.pods("doomed")...)
	s.must(equal("the answer to the bind", bind.land(), http.StatusNotFound))

	s.addPod("heir", gpus(8))
	s.expectRunning("heir", 1)
}

func TestLateBindMissesANewPodOfTheSameName(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 1)
	var bind slowBind
	s.startBerth(s.through(onBindOf("worker", bind.hold)))

	s.addPod("worker", gpus(8))
	s.eventually(bind.sent)
	s.remove(s.pods("worker")...)
	s.addPod("worker", gpus(8), func(pod *corev1.Pod) { pod.Spec.NodeSelector = map[string]string{testbed.RackLabel: "b"} })
	s.must(equal("the answer to the bind", bind.land(), http.StatusConflict))

	s.addRack("b", 1)
	s.expectInRack("b", s.expectRunning("worker", 1))
	s.addPod("heir", gpus(8))
	s.expectInRack("a", s.expectRunning("heir", 1))
}

// A slowBind keeps the first request that it sees in flight, even if berth gives up on it.
type slowBind struct {
	taken    atomic.Bool
	inFlight atomic.Pointer[func() int]
}

func (b *slowBind) hold(w http.ResponseWriter, r *http.Request, apiServer http.Handler) {
	if b.taken.Swap(true) {
		apiServer.ServeHTTP(w, r)
		return
	}
	reply, landed := b.keep(r, apiServer)
	select {
	case <-landed:
		w.Header().Set("Content-Type", reply.Header().Get("Content-Type"))
		w.WriteHeader(reply.Code)
		_, _ = w.Write(reply.Body.Bytes())
	case <-r.Context().Done():
	}
}

// keep puts a request aside, and returns the reply that it will have once it has landed.
func (b *slowBind) keep(r *http.Request, apiServer http.Handler) (*httptest.ResponseRecorder, <-chan struct{}) {
	body, _ := io.ReadAll(r.Body)
	late := r.Clone(context.Background())
	late.Body = io.NopCloser(bytes.NewReader(body))
	reply, landed := httptest.NewRecorder(), make(chan struct{})
	b.inFlight.Store(new(func() int {
		defer close(landed)
		apiServer.ServeHTTP(reply, late)
		return reply.Code
	}))
	return reply, landed
}

func (b *slowBind) sent() error {
	if b.inFlight.Load() == nil {
		return errors.New("berth has sent no bind")
	}
	return nil
}

// land delivers the request to the API server, and returns the status of its answer.
func (b *slowBind) land() int { return (*b.inFlight.Load())() }
