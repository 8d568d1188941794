package history

import (
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/ingest"
	"berth.dev/berth/internal/model"
)

var monday = time.Date(2030, time.January, 7, 0, 0, 0, 0, time.UTC)

// A scene is a cluster under some other scheduler, with a recorder that may be down.
type scene struct {
	*testing.T
	path      string
	now       time.Time
	retention time.Duration
	others    []runtime.Object
	pods      map[string]*corev1.Pod
	made      int

	file     *File
	recorder *Recorder
	told     map[string]model.Object
}

func gpus(count int64) corev1.ResourceList {
	return corev1.ResourceList{"nvidia.com/gpu": *resource.NewQuantity(count, resource.DecimalSI)}
}

// newScene has a node of 8 GPUs in a pool, and two queues that deserve half each.
func newScene(t *testing.T) *scene {
	t.Helper()
	s := &scene{T: t, path: filepath.Join(t.TempDir(), "a history?.db"), now: monday, pods: map[string]*corev1.Pod{}}
	room := gpus(8)
	room[corev1.ResourcePods] = resource.MustParse("110")
	s.others = []runtime.Object{
		&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "n0"}, Status: corev1.NodeStatus{Allocatable: room}},
		&v1alpha1.Pool{ObjectMeta: metav1.ObjectMeta{Name: "h100"}, Spec: v1alpha1.PoolSpec{NodeSelector: &metav1.LabelSelector{}}},
	}
	for _, name := range []string{"vision", "speech"} {
		s.others = append(s.others, &v1alpha1.Queue{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: v1alpha1.QueueSpec{Deserved: gpus(4)}})
	}
	s.start()
	t.Cleanup(s.kill)
	return s
}

func (s *scene) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *scene) start() {
	var err error
	s.file, err = OpenToRecord(s.Context(), s.path)
	s.must(err)
	s.recorder, err = NewRecorder(s.Context(), s.file, s.retention)
	s.must(err)
	s.told = map[string]model.Object{}
	for _, o := range s.others {
		s.recorder.Change(nil, ingest.OfAnyScheduler.Translate(o), s.now)
	}
	for name := range s.pods {
		s.tell(name)
	}
	s.must(s.recorder.Flush(s.Context(), s.now))
}

// kill loses all that has not been flushed.
func (s *scene) kill() {
	if s.recorder != nil {
		s.recorder = nil
		s.must(s.file.Close())
	}
}

func (s *scene) tell(name string) {
	if s.recorder == nil {
		return
	}
	var after model.Object
	if pod := s.pods[name]; pod != nil {
		after = ingest.OfAnyScheduler.Translate(pod.DeepCopy())
	}
	s.recorder.Change(s.told[name], after, s.now)
	s.told[name] = after
}

// pass flushes as often as it takes for there to be no gap.
func (s *scene) pass(length time.Duration) {
	for end := s.now.Add(length); ; s.now = s.now.Add(min(shortestGap, end.Sub(s.now))) {
		if s.recorder != nil {
			s.must(s.recorder.Flush(s.Context(), s.now))
		}
		if s.now.Equal(end) {
			return
		}
	}
}

// dated is the time as the API gives it.
func (s *scene) dated() metav1.Time { return metav1.NewTime(s.now.Truncate(time.Second)) }

// submit makes a Job's pod. Labels are pairs of a key and a value.
func (s *scene) submit(name, job, queue string, size int64, labels ...string) {
	s.made++
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: queue + "-team", Name: name, UID: types.UID(fmt.Sprint("uid-", s.made)), CreationTimestamp: s.dated(),
			Labels:          map[string]string{v1alpha1.QueueLabel: queue},
			OwnerReferences: []metav1.OwnerReference{{APIVersion: "batch/v1", Kind: "Job", Name: job, UID: types.UID(job), Controller: new(true)}},
		},
		Spec: corev1.PodSpec{SchedulerName: corev1.DefaultSchedulerName, Containers: []corev1.Container{{Resources: corev1.ResourceRequirements{Requests: gpus(size)}}}},
	}
	for i := 0; i < len(labels); i += 2 {
		pod.Labels[labels[i]] = labels[i+1]
	}
	s.pods[name] = pod
	s.tell(name)
}

func (s *scene) mark(name string, condition corev1.PodConditionType) {
	status := &s.pods[name].Status
	status.Conditions = append(status.Conditions, corev1.PodCondition{Type: condition, Status: corev1.ConditionTrue, LastTransitionTime: s.dated()})
	s.tell(name)
}

func (s *scene) bind(names ...string) {
	for _, name := range names {
		s.pods[name].Spec.NodeName = "n0"
		s.mark(name, corev1.PodScheduled)
	}
}

func (s *scene) succeed(names ...string) {
	for _, name := range names {
		s.pods[name].Status.Phase = corev1.PodSucceeded
		s.mark(name, corev1.ContainersReady)
	}
}

func (s *scene) evict(names ...string) {
	for _, name := range names {
		s.disrupt(name, 0)
		s.remove(name)
	}
}

// disrupt begins an eviction.
func (s *scene) disrupt(name string, grace time.Duration) {
	s.mark(name, corev1.DisruptionTarget)
	pod := s.pods[name]
	pod.DeletionTimestamp, pod.DeletionGracePeriodSeconds = new(metav1.NewTime(s.dated().Add(grace))), new(int64(grace.Seconds()))
	s.tell(name)
}

func (s *scene) remove(name string) {
	delete(s.pods, name)
	s.tell(name)
}

func (s *scene) usage(q Query) *Usage {
	s.Helper()
	s.pass(0)
	u, err := s.file.Usage(s.Context(), q)
	s.must(err)
	return u
}

func expect[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateApprox(0.002, 0)); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}
