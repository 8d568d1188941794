package monitor_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"

	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/monitor"
)

// reclaim has a gang borrow a whole cluster for ten minutes, until the queue that lent it wants its half back.
func reclaim(t *testing.T) *scene {
	t.Helper()
	s := newScene(t, monitor.Text, 2)
	s.addQueue("all", `{}`)
	s.addQueue("speech", `{parent: all, deserved: {nvidia.com/gpu: 8}, limit: {cpu: 2500m}}`)
	s.addQueue("vision", `{parent: all, deserved: {nvidia.com/gpu: 8}}`)
	s.addGang("borrower", "speech", 2, 2, 8)
	s.pass(5 * time.Second)
	s.expectLog(`level=INFO msg=placed gang=ns/borrower queue=speech step=minimum pods=2 nodes=n0,n1 waitedSeconds=5`)
	s.addGang("owner", "vision", 2, 2, 4)
	s.pass(10 * time.Minute)
	return s
}

func TestReclaimShowsInTheMetricsAndTheLog(t *testing.T) {
	s := reclaim(t)
	s.expectLog(`level=INFO msg=evicting gang=ns/borrower queue=speech kind=gang-reclaim for=ns/owner pods=2 nodes=n0,n1 lostGPUSeconds=9600 ` +
		`why="reclaimed for ns/owner: its Queue \"vision\" is promised the room, which this pod had borrowed; its gang goes whole"`)
	s.expectSamples(
		`berth_leader 1`,
		`berth_cluster_capacity{resource="nvidia.com/gpu"} 16`,
		`berth_queue_deserved{parent="all",queue="vision",resource="nvidia.com/gpu"} 8`,
		`berth_queue_limit{parent="all",queue="speech",resource="cpu"} 2.5`,
		`berth_queue_share{parent="all",queue="vision",resource="nvidia.com/gpu"} 8`,
		`berth_queue_used{parent="all",queue="vision",resource="nvidia.com/gpu"} 0`,
		`berth_queue_waiting{parent="all",queue="vision",resource="nvidia.com/gpu"} 8`,
		`berth_queue_gangs{parent="",queue="all",state="waiting"} 2`,
		`berth_queue_longest_wait_seconds{queue="vision"} 600`,
		`berth_evictions_total{kind="gang-reclaim"} 2`,
		`berth_evictions_total{kind="gang-preempt"} 0`,
		`berth_queue_evicted_pods_total{queue="speech"} 2`,
		`berth_queue_lost_gpu_seconds_total{queue="speech"} 9600`,
		`berth_queue_lost_gpu_seconds_total{queue="vision"} 0`,
		`berth_queue_gpu_seconds_total{queue="speech"} 9600`,
		`berth_queue_borrowed_gpu_seconds_total{queue="speech"} 4800`,
	)
	s.pass(30 * time.Second)
	s.expectSamples(
		`berth_cluster_used{resource="nvidia.com/gpu"} 8`,
		`berth_queue_wait_seconds_sum{queue="vision"} 630`,
		`berth_queue_longest_wait_seconds{queue="vision"} 0`,
		`berth_queue_longest_wait_seconds{queue="speech"} 0`, // a Gang with no pods asks for nothing
		`berth_placed_pods_total 4`,
		`berth_pass_duration_seconds_count 3`,
		`berth_futile_evictions_total 0`,
		`berth_partial_gangs 0`,
	)
}

func TestWaitGoesOnBetweenCensuses(t *testing.T) {
	s := reclaim(t)
	s.remove("owner-0", "owner-1")
	s.addGang("huge", "vision", 3, 3, 8)
	s.pass(time.Minute)
	s.censusAge = time.Hour
	s.expectSamples(`berth_queue_longest_wait_seconds{queue="vision"} 3660`, `berth_queue_longest_wait_seconds{queue="speech"} 0`)
}

func TestEvictionsForAClaimantThatLeavesAreFutile(t *testing.T) {
	s := reclaim(t)
	s.log.Reset()
	s.remove("owner-0", "owner-1")
	s.pass(time.Second)
	s.expectLog(`level=WARN msg="claimant never started" gang=ns/owner victims=2`)
	s.expectSamples(`berth_futile_evictions_total 2`)
}

func TestEvictionsWhoseRoomIsInheritedAreNotFutile(t *testing.T) {
	s := reclaim(t)
	s.log.Reset()
	gang := func(name string) model.GangKey { return model.GangKey{Key: model.Key{Namespace: "ns", Name: name}} }
	s.Decided(s.engine, &engine.Decisions{Outcomes: []engine.Outcome{{For: gang("owner"), Heir: gang("urgent"), Victims: 2}}}, s.now)
	s.expectLog(`level=INFO msg="room inherited" gang=ns/owner heir=ns/urgent victims=2`)
	s.expectSamples(`berth_futile_evictions_total 0`)
}

func TestASecondRoundOfEvictionsForOneClaimantIsExplained(t *testing.T) {
	s := reclaim(t)
	s.log.Reset()
	gang := func(name string) model.GangKey { return model.GangKey{Key: model.Key{Namespace: "ns", Name: name}} }
	s.Decided(s.engine, &engine.Decisions{Displaced: []engine.Displacement{{Gang: gang("owner"), By: gang("urgent")}}}, s.now)
	s.expectLog(`level=INFO msg="claimant displaced" gang=ns/owner by=ns/urgent`)
}

func TestGangIsPartialOnceItLosesAPodOrABindingHangs(t *testing.T) {
	s := newScene(t, monitor.Text, 1)
	s.addGang("bereft", "", 2, 2, 1)
	s.addGang("hung", "", 2, 2, 1)
	s.addGang("elastic", "", 1, 2, 1)
	s.pass(0, "hung-1", "elastic-1")
	s.pass(time.Second)
	s.expectSamples(`berth_partial_gangs 0`)
	s.remove("bereft-1")
	s.pass(time.Second)
	s.expectSamples(`berth_partial_gangs 1`)
	s.pass(time.Minute)
	s.expectSamples(`berth_partial_gangs 2`)
}

func TestGangsThatGrowInTurnsGetOneLineEach(t *testing.T) {
	s := newScene(t, monitor.JSON, 20)
	s.addGang("a", "", 1, 10, 8)
	s.addGang("b", "", 1, 2, 8)
	s.pass(0)
	s.expectLog(
		`{"level":"INFO","msg":"placed","gang":"ns/a","queue":"default","step":"minimum","pods":10,"nodes":"n0,n10,n12,n13,n14,n15,n16,n17,...","waitedSeconds":0}`,
		`{"level":"INFO","msg":"placed","gang":"ns/b","queue":"default","step":"minimum","pods":2,"nodes":"n1,n11","waitedSeconds":0}`,
	)
}

func TestOnlyQueuesThatExistHaveSeries(t *testing.T) {
	s := newScene(t, monitor.Text, 1)
	s.addQueue("kept", `{}`)
	for i := range 20 {
		name := fmt.Sprint("passing", i)
		remove := s.addQueue(name, `{}`)
		s.addGang(name, name, 1, 1, 1)
		s.addGang(name+"-astray", name+"-misspelt", 1, 1, 1)
		s.pass(time.Second)
		s.remove(name + "-0")
		remove()
	}
	s.pass(time.Second)
	if found := regexp.MustCompile(`.*passing.*`).FindString(s.scrape()); found != "" {
		t.Error("a series outlives its queue:", found)
	}
}

// failWrites has a server refuse some requests.
func (s *scene) failWrites(method string, paths ...string) {
	s.Helper()
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	client, err := rest.HTTPClientFor(s.CountWriteErrors(&rest.Config{Host: server.URL}))
	if err != nil {
		s.Fatal(err)
	}
	for _, path := range paths {
		request, _ := http.NewRequestWithContext(s.Context(), method, server.URL+path, http.NoBody)
		response, err := client.Do(request)
		if err != nil {
			s.Fatal(err)
		}
		response.Body.Close()
	}
}

func TestFailedWritesAreCountedByResourceAndNeverByName(t *testing.T) {
	s := newScene(t, monitor.Text, 0)
	s.pass(0)
	s.failWrites(http.MethodGet, "/api/v1/namespaces/a/pods/one")
	s.failWrites(http.MethodPost, "/api/v1/namespaces/a/pods/one/binding", "/proxy/api/v1/namespaces/api/pods/v1/binding",
		"/api/v1/namespaces/a/pods/status", "/apis/events.k8s.io/v1/namespaces/a/events", "/apis/scheduling.berth.dev/v1alpha1/queues/main/status")
	s.expectSamples(
		`berth_write_errors_total{code="404",resource="pods/binding"} 2`,
		`berth_write_errors_total{code="404",resource="pods"} 1`,
		`berth_write_errors_total{code="404",resource="events"} 1`,
		`berth_write_errors_total{code="404",resource="queues/status"} 1`,
	)
}

// pooled has a queue that runs three GPUs in the Pool h100, which is all of the cluster.
func pooled(t *testing.T) *scene {
	t.Helper()
	s := newScene(t, monitor.JSON, 1)
	s.engine.Set(&model.PoolSpec{Name: "h100", Nodes: labels.Everything()})
	s.addQueue("a", `{pools: [{name: h100, deserved: {nvidia.com/gpu: 2, cpu: 500m}, limit: {nvidia.com/gpu: 4}}]}`)
	s.addGang("one", "a", 1, 1, 3)
	s.pass(time.Second)
	return s
}

func TestPoolsHaveSeriesOfTheirOwn(t *testing.T) {
	pooled(t).expectSamples(
		`berth_pool_capacity{pool="h100",resource="nvidia.com/gpu"} 8`,
		`berth_pool_used{pool="h100",resource="nvidia.com/gpu"} 3`,
		`berth_queue_used{parent="",queue="a",resource="nvidia.com/gpu"} 3`,
		`berth_queue_pool_used{parent="",pool="h100",queue="a",resource="nvidia.com/gpu"} 3`,
		`berth_queue_pool_limit{parent="",pool="h100",queue="a",resource="nvidia.com/gpu"} 4`,
		`berth_queue_pool_deserved{parent="",pool="h100",queue="a",resource="cpu"} 0.5`,
	)
}

func TestDashboardAlertsAndDocsNameOnlyMetricsThatExist(t *testing.T) {
	s := reclaim(t)
	s.failWrites(http.MethodPost, "/api/v1/namespaces/a/pods/one/binding")
	scraped := s.scrape() + pooled(t).scrape()
	read := func(path string) string {
		text, err := os.ReadFile("../../" + path)
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	const alerts, docs = "charts/berth/files/alerts.yaml", "docs/monitoring.md"
	for _, path := range []string{alerts, "charts/berth/files/dashboard.json", docs} {
		for _, use := range regexp.MustCompile(`\b((?:berth|process|go)_\w+)(\{[^}]*\})?`).FindAllStringSubmatch(read(path), -1) {
			series := regexp.MustCompile(`(?m)^` + use[1] + `(_count)?[ {].*`).FindString(scraped)
			if series == "" {
				t.Errorf("%s names %s, which berth does not export", path, use[1])
			}
			for _, label := range regexp.MustCompile(`(\w+)[=!]`).FindAllStringSubmatch(use[2], -1) {
				if !strings.Contains(series, label[1]+"=") {
					t.Errorf("%s asks for %s, which has no label %s", path, use[0], label[1])
				}
			}
		}
	}
	for _, name := range regexp.MustCompile(`# TYPE (berth_\w+)|alert: (\w+)`).FindAllStringSubmatch(scraped+read(alerts), -1) {
		if !strings.Contains(read(docs), "`"+name[1]+name[2]+"`") {
			t.Errorf("%s lacks %s%s", docs, name[1], name[2])
		}
	}
}
