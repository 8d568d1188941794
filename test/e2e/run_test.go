package e2e

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/testbed"
)

// A writeLog notes the requests that could change something, apart from those for leases.
type writeLog struct {
	mu     sync.Mutex
	writes []string
}

func (l *writeLog) note(w http.ResponseWriter, r *http.Request, apiServer http.Handler) {
	if r.Method != http.MethodGet && !strings.Contains(r.URL.Path, "/leases") {
		l.mu.Lock()
		l.writes = append(l.writes, r.Method+" "+r.URL.Path)
		l.mu.Unlock()
	}
	apiServer.ServeHTTP(w, r)
}

// take returns the writes since it was last called.
func (l *writeLog) take() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	writes := l.writes
	l.writes = nil
	return writes
}

// watch returns the writes until some time from now.
func (l *writeLog) watch(length time.Duration) []string {
	time.Sleep(length)
	return l.take()
}

func TestNothingIsWrittenAtRest(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 1)
	s.addQueue("all", `{}`)
	s.addQueue("default", `{parent: all, deserved: {nvidia.com/gpu: 6}}`)
	s.addQueue("small", `{parent: all, weight: 2, guarantee: {cpu: 1}, limit: {nvidia.com/gpu: 1}}`)
	s.addGang("podless", `{queue: small, minResources: {nvidia.com/gpu: 1}}`)
	s.addGang("limited", `{queue: small, minResources: {nvidia.com/gpu: 2}}`)
	s.addJob("runs", 2, 2, gpus(2), label(v1alpha1.MinMemberLabel, "2"))
	s.addGang("waits", `{minMember: 2}`)
	s.addMembers("waits", 2, gpus(8))
	s.addMembers("orphan", 1)
	var log writeLog
	berth := s.startBerth(s.through(log.note))

	s.expectGang("runs", gangStatus{Phase: running, Bound: 2})
	s.expectWaiting("waits", 2, unschedulable, "4 free")
	s.expectWaiting("orphan", 1, "GangNotFound")
	s.addPod("reserves", gpus(6))
	s.expectWaiting("reserves", 1, unschedulable, "room is reserved for it")
	s.expectGang("podless", gangStatus{Phase: admitted, Reason: "TooFewPods"})
	s.expectGang("limited", gangStatus{Phase: pending, Reason: "QueueLimit"})
	s.expectQueue("default", queueGPUs{Deserved: 6, Share: 7, Used: 4, Waiting: 6, RunningGangs: 1, WaitingGangs: 2})
	const lull = 8 * time.Second // a reason or a place in line may come five seconds after its cause
	log.take()
	s.eventually(func() error { return equal("writes before coming to rest", log.watch(lull), nil) })

	s.patch(testbed.Node("a-0", ""), `{"metadata": {"annotations": {"example.com/heartbeat": "1"}}}`)
	s.patch(testbed.Pod("waits-0"), `{"metadata": {"annotations": {"example.com/note": "1"}}}`)
	s.must(equal("writes after changes that do not matter", log.watch(2*time.Second), nil))

	s.must(berth.Restart())
	s.expectProbe(berth, "/readyz")
	s.must(equal("writes after a restart", log.watch(2*time.Second), nil))
}

func (s *story) expectProbe(berth *testbed.Berth, path string) {
	s.Helper()
	s.eventually(func() error { return berth.Probe(s.Context(), path) })
}

func TestBerthIsReadyOnlyOnceItHasSeenThePods(t *testing.T) {
	s := newStory(t)
	served := make(chan struct{})
	berth := s.startBerth(s.through(func(w http.ResponseWriter, r *http.Request, apiServer http.Handler) {
		if strings.HasSuffix(r.URL.Path, "/pods") {
			select {
			case <-served:
			case <-r.Context().Done():
			}
		}
		apiServer.ServeHTTP(w, r)
	}))

	s.expectProbe(berth, "/healthz")
	if berth.Probe(s.Context(), "/readyz") == nil {
		t.Error("berth says that it is ready, and has yet to list the pods")
	}
	close(served)
	s.expectProbe(berth, "/readyz")
	s.must(berth.Terminate(s.Context()))
}

func TestStandbyWritesNothingUntilTheLeaderLeaves(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 1)
	elect := []string{"--leader-elect", "--lease-namespace=" + s.namespace, "--lease-name=berth"}
	leader := s.startBerth(elect...)
	firstHolder := s.expectLeaseHolder("")

	var standbyLog writeLog
	standby := s.startBerth(append(elect, s.through(standbyLog.note))...)
	s.expectProbe(standby, "/healthz")
	s.expectProbe(standby, "/readyz") // or a rolling update would never finish

	s.addPod("first", gpus(8))
	first := s.expectRunning("first", 1)
	s.addPod("second", gpus(8))
	s.expectWaiting("second", 1, unschedulable)
	s.must(equal("the standby's writes", standbyLog.take(), nil))

	s.must(leader.Terminate(s.Context()))
	s.expectLeaseHolder(firstHolder)
	s.finish(first...)
	s.expectRunning("second", 1)
	if !slices.Contains(standbyLog.take(), "POST /api/v1/namespaces/"+s.namespace+"/pods/second/binding") {
		t.Error("the second pod was not bound by the new leader")
	}
}

// expectLeaseHolder waits until someone other than former holds the lease, and returns who.
func (s *story) expectLeaseHolder(former string) string {
	s.Helper()
	var lease coordinationv1.Lease
	s.eventually(func() error {
		if err := s.cluster.Get(s.Context(), client.ObjectKey{Namespace: s.namespace, Name: "berth"}, &lease); err != nil {
			return err
		}
		if holder := lease.Spec.HolderIdentity; holder == nil || *holder == "" || *holder == former {
			return errors.New("the lease has no new holder")
		}
		return nil
	})
	return *lease.Spec.HolderIdentity
}
