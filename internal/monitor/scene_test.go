package monitor_test

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/config"
	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/ingest"
	"berth.dev/berth/internal/monitor"
	"berth.dev/berth/internal/testbed"
)

var translator = ingest.Translator{SchedulerNames: []string{"berth"}}

// A scene is a monitor on a real engine, with nodes of eight GPUs.
type scene struct {
	testing.TB
	*monitor.Monitor

	engine    *engine.Engine
	now       time.Time
	censusAge time.Duration
	log       bytes.Buffer
	pods      map[string]*corev1.Pod
}

func newScene(tb testing.TB, format monitor.Format, nodes int) *scene {
	tb.Helper()
	s := &scene{TB: tb, engine: engine.New(config.Default()), now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), pods: map[string]*corev1.Pod{}}
	s.Monitor = monitor.New(monitor.Log{Out: &s.log, Format: format}, "v1.2.3")
	s.Watch(func() monitor.State {
		return monitor.State{Now: s.now, IsLeader: true, Census: new(s.engine.Census(s.now)), CensusAge: s.censusAge, Backlog: map[string]int{"bind": 0}}
	})
	for i := range nodes {
		s.engine.Set(translator.Translate(testbed.Node(fmt.Sprint("n", i), "a")))
	}
	return s
}

func (s *scene) addQueue(name, spec string) (remove func()) {
	s.Helper()
	queue := &v1alpha1.Queue{ObjectMeta: metav1.ObjectMeta{Name: name}}
	if err := yaml.UnmarshalStrict([]byte(spec), &queue.Spec); err != nil {
		s.Fatal(err)
	}
	s.engine.Set(translator.Translate(queue))
	return func() { s.engine.Remove(translator.Translate(queue)) }
}

func (s *scene) addGang(name, queue string, minimum int32, pods int, gpus int64) {
	s.engine.Set(translator.Translate(&v1alpha1.Gang{
		ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: name, CreationTimestamp: metav1.NewTime(s.now)},
		Spec:       v1alpha1.GangSpec{Queue: queue, Minimum: v1alpha1.Minimum{MinMember: &minimum}},
	}))
	for i := range pods {
		pod := testbed.Pod(fmt.Sprint(name, "-", i), testbed.InGang(name), testbed.GPUs(gpus))
		pod.Namespace, pod.UID, pod.CreationTimestamp = "ns", types.UID(pod.Name), metav1.NewTime(s.now)
		resources := &pod.Spec.Containers[0].Resources
		resources.Requests[testbed.GPU] = resources.Limits[testbed.GPU]
		s.pods[pod.Name] = pod
		s.engine.Set(translator.Translate(pod))
	}
}

func (s *scene) remove(pods ...string) {
	for _, name := range pods {
		s.engine.Remove(translator.Translate(s.pods[name]))
	}
}

// pass lets time go by, and carries out the decisions that follow, apart from the bindings of some pods.
func (s *scene) pass(after time.Duration, unanswered ...string) {
	s.now = s.now.Add(after)
	decisions := s.engine.Schedule(s.now)
	s.Decided(s.engine, &decisions, s.now)
	for _, b := range decisions.Bindings {
		if pod := s.pods[b.Pod.Name]; !slices.Contains(unanswered, pod.Name) {
			pod.Spec.NodeName = b.Node
			s.engine.Set(translator.Translate(pod))
		}
	}
	for _, batch := range decisions.Evictions {
		for _, victim := range batch.Victims {
			s.Evicted(victim)
			s.remove(victim.Pod.Name)
		}
	}
}

func (s *scene) scrape() string {
	s.Helper()
	answer := httptest.NewRecorder()
	s.Handler().ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "/metrics", http.NoBody))
	if answer.Code != http.StatusOK {
		s.Fatal(answer.Body)
	}
	return answer.Body.String()
}

func (s *scene) expectSamples(samples ...string) {
	s.Helper()
	text := s.scrape()
	for _, sample := range samples {
		if !strings.Contains(text, "\n"+sample+"\n") {
			name := regexp.MustCompile(`^\w+`).FindString(sample)
			s.Errorf("no sample %s among\n%s", sample, strings.Join(regexp.MustCompile(`(?m)^`+name+`.*`).FindAllString(text, -1), "\n"))
		}
	}
}

// expectLog holds what was logged since it was last called against some lines, without their times.
func (s *scene) expectLog(want ...string) {
	s.Helper()
	text := regexp.MustCompile(`time=\S+ |"time":"[^"]+",`).ReplaceAllString(s.log.String(), "")
	s.log.Reset()
	if diff := cmp.Diff(want, strings.Split(strings.TrimSpace(text), "\n")); diff != "" {
		s.Errorf("the log (-want +got):\n%s", diff)
	}
}
