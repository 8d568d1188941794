package shadow

import (
	"flag"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/config"
	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/ingest"
	"berth.dev/berth/internal/model"
)

// TestMain makes random runs repeatable. To explore, add -rapid.seed=0 -rapid.checks=100000.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.nofailfile": "true"} {
		utilruntime.Must(flag.Set(name, value))
	}
	m.Run()
}

var translator = ingest.Translator{SchedulerNames: []string{corev1.DefaultSchedulerName}}

// A scene is a real cluster, whose scheduler the test plays, and its shadow. Nothing is passed on until time passes.
type scene struct {
	shadow *Shadow
	log    strings.Builder
	now    time.Time
	pods   map[string]*corev1.Pod
	uids   int
}

// newScene has nodes of eight GPUs: n0, n1 and so on.
func newScene(nodes int, queues ...model.Object) *scene {
	s := &scene{now: time.Date(2030, time.January, 31, 12, 0, 0, 0, time.UTC), pods: map[string]*corev1.Pod{}}
	s.shadow = New(engine.New(config.Default()), queues, slog.New(slog.NewTextHandler(&s.log, &slog.HandlerOptions{Level: slog.LevelDebug})))
	s.set(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "ns"}})
	for i := range nodes {
		s.set(node(i))
	}
	return s
}

func gpus(count int64) corev1.ResourceList {
	return corev1.ResourceList{"nvidia.com/gpu": *resource.NewQuantity(count, resource.DecimalSI)}
}

func node(number int) *corev1.Node {
	n := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("n", number)}, Status: corev1.NodeStatus{Allocatable: gpus(8)}}
	n.Status.Allocatable[corev1.ResourcePods] = resource.MustParse("110")
	return n
}

func (s *scene) set(object runtime.Object) { s.shadow.Set(translator.Translate(object), s.now) }

func (s *scene) start() *scene {
	s.shadow.Start(s.now)
	return s
}

// wait lets time pass, with a pass at each deadline.
func (s *scene) wait(d time.Duration) {
	end := s.now.Add(d)
	for next, due := s.shadow.Pass(s.now); due && !next.After(end); next, due = s.shadow.Pass(s.now) {
		if next.After(s.now) {
			s.now = next
		}
	}
	s.now = end
}

type option func(*corev1.Pod)

func priority(value int32) option { return func(p *corev1.Pod) { p.Spec.Priority = &value } }
func on(node string) option       { return func(p *corev1.Pod) { p.Spec.NodeName = node } }

func inGang(name string, minimum int) option {
	return func(p *corev1.Pod) {
		p.Labels = map[string]string{v1alpha1.GangLabel: name, v1alpha1.MinMemberLabel: fmt.Sprint(minimum)}
	}
}

func (s *scene) create(name string, count int64, options ...option) {
	s.uids++
	s.pods[name] = &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: name, UID: types.UID(fmt.Sprint(s.uids)), CreationTimestamp: metav1.NewTime(s.now)},
		Spec: corev1.PodSpec{
			SchedulerName: corev1.DefaultSchedulerName, Containers: []corev1.Container{{Resources: corev1.ResourceRequirements{Requests: gpus(count)}}},
		},
	}
	s.change(name, options...)
}

func (s *scene) change(name string, options ...option) {
	for _, apply := range options {
		apply(s.pods[name])
	}
	s.set(s.pods[name])
}

func succeeded(p *corev1.Pod) { p.Status.Phase = corev1.PodSucceeded }

func preempted(p *corev1.Pod) {
	p.Status.Conditions = []corev1.PodCondition{{Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue, Reason: corev1.PodReasonPreemptionByScheduler}}
}

func (s *scene) delete(name string) {
	s.shadow.Remove(translator.Translate(s.pods[name]), s.now)
	delete(s.pods, name)
}

func (s *scene) summary() *Summary {
	s.wait(0)
	return s.shadow.Summary(s.now)
}

// expect passes over the percentiles, which have a test of their own.
func (s *scene) expect(t *testing.T, want Comparison, lines ...string) {
	t.Helper()
	if diff := cmp.Diff(want, s.summary().Comparison, cmpopts.IgnoreFields(Side{}, "WaitSecondsP50", "WaitSecondsP99", "WaitSecondsMean")); diff != "" {
		t.Errorf("(-want +got):\n%s\nThe log:\n%s", diff, &s.log)
	}
	for _, line := range lines {
		if !strings.Contains(s.log.String(), line) {
			t.Errorf("the log lacks %q:\n%s", line, &s.log)
		}
	}
}
