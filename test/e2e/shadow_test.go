package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/testbed"
)

func TestShadowComparesItselfWithKubeSchedulerAndWritesNothing(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 2)
	urgent, byKube := s.priority(1000), testbed.ForScheduler(corev1.DefaultSchedulerName)
	kube, err := s.cluster.StartKubeScheduler()
	s.must(err)
	t.Cleanup(kube.Kill)

	queues := filepath.Join(t.TempDir(), "queues.yaml")
	s.must(os.WriteFile(queues, []byte(`{apiVersion: scheduling.berth.dev/v1alpha1, kind: Queue, metadata: {name: tried}, spec: {namespaceSelector: {}}}`), 0o600))
	reader := s.grantEverywhere("berth-reader")
	s.expectRights(reader, true, "list nodes")
	shadow := s.startBerth("--shadow", "-f", queues, s.throughAs(reader, func(w http.ResponseWriter, r *http.Request, apiServer http.Handler) {
		switch {
		case r.Method != http.MethodGet:
			t.Errorf("the shadow sent %s %s", r.Method, r.URL)
		case strings.HasSuffix(r.URL.Path, "/gangs"): // as if the role did not know of berth
			http.Error(w, "forbidden", http.StatusForbidden)
		case strings.HasSuffix(r.URL.Path, "/queues"): // as if the CRD were not installed
			http.NotFound(w, r)
		default:
			apiServer.ServeHTTP(w, r)
		}
	}))
	s.expectProbe(shadow, "/readyz")

	// kube-scheduler starts two thirds of a gang, which berth would not.
	s.addMembers("train", 3, gpus(8), label(v1alpha1.MinMemberLabel, "3"), byKube)
	s.expectSummary(shadow, sides{Berth: side{Waiting: 1}, Actual: side{Waiting: 1, InPart: 1}})

	// So it has to evict for a pod that berth would have room for.
	s.addPod("urgent", gpus(8), urgent, byKube)
	s.expectSummary(shadow, sides{Berth: side{Started: 1, Waiting: 1}, Actual: side{Started: 1, Waiting: 1, InPart: 1, EvictedGPUs: 8}})

	s.must(shadow.Terminate(t.Context()))
	s.must(mentions("the shadow's output", shadow.WholeLog(),
		`msg="would wait" gang=`+s.namespace+"/train queue=tried", `msg="would start" gang=`+s.namespace+"/urgent", "GPUs evicted"))
}

func TestShadowWarnsOfASchedulerThatNoPodNames(t *testing.T) {
	s := newStory(t)
	s.addPod("train", testbed.ForScheduler("volcano"))
	shadow := s.startBerth("--shadow", "--scheduler-name=volcno,kai-scheduler", "--kubeconfig="+s.cluster.Kubeconfig)
	s.expectProbe(shadow, "/readyz")
	s.expectLog(shadow, "level=WARN", "volcno", "kai-scheduler")

	s.addPod("tune", testbed.ForScheduler("kai-scheduler"))
	s.expectSummary(shadow, sides{Berth: side{Waiting: 1}, Actual: side{Waiting: 1}})
	_, summary, err := s.get(shadow.URL+"/shadow", "", nil)
	s.must(err)
	s.must(mentions("the summary", summary, `No pod has named the scheduler "volcno"`, `pods name: "kai-scheduler", "volcano".`))
	s.must(equal("its warnings", strings.Count(summary, "No pod has named"), 1))
}

type (
	sides struct{ Berth, Actual side }
	side  struct{ Started, Waiting, InPart, EvictedGPUs int }
)

func (s *story) expectSummary(shadow *testbed.Berth, want sides) {
	s.Helper()
	s.eventually(func() error {
		status, body, err := s.get(shadow.URL+"/shadow.json", "", nil)
		s.must(err)
		var got sides
		if err := json.Unmarshal([]byte(body), &got); err != nil {
			return fmt.Errorf("status %d: %w", status, err)
		}
		return equal("the summary", got, want)
	})
}
