package e2e

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/history"
	"berth.dev/berth/internal/ingest"
	"berth.dev/berth/internal/testbed"
)

// A meter counts the story's GPU time by its own watch.
type meter struct {
	mu   sync.Mutex
	runs map[types.UID]*meteredRun
}

type meteredRun struct {
	gpus         float64
	since, until time.Time
	isEvicted    bool
}

func (s *story) startMeter() *meter {
	s.Helper()
	m := &meter{runs: map[types.UID]*meteredRun{}}
	pods, err := s.cluster.Clientset.CoreV1().Pods(s.namespace).Watch(s.Context(), metav1.ListOptions{})
	s.must(err)
	go func() {
		for event := range pods.ResultChan() {
			if pod, is := event.Object.(*corev1.Pod); is && pod.Spec.NodeName != "" {
				m.see(pod, event.Type == watch.Deleted || !holdsRoom(*pod))
			}
		}
	}()
	return m
}

func (m *meter) see(pod *corev1.Pod, isOver bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	run := m.runs[pod.UID]
	if run == nil {
		run = &meteredRun{gpus: pod.Spec.Containers[0].Resources.Limits.Name(testbed.GPU, "").AsApproximateFloat64(), since: time.Now()}
		if latest := ingest.ScheduledTime(pod).Add(time.Second); latest.Before(run.since) { // this watch is behind
			run.since = latest
		}
		m.runs[pod.UID] = run
	}
	if isOver && run.until.IsZero() {
		run.until, run.isEvicted = time.Now(), pod.DeletionTimestamp != nil
	}
}

// read returns what the recorder should have by some time.
func (m *meter) read(at time.Time) (row history.Row) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, run := range m.runs {
		row.GPUHours += run.gpus * min(at.Sub(run.since), cmp.Or(run.until, at).Sub(run.since)).Hours()
		if row.Starts++; run.isEvicted {
			row.Evictions++
		}
	}
	return row
}

func (s *story) startRecorder(flags ...string) (recorder *testbed.Process, file string, port int) {
	s.Helper()
	file = filepath.Join(s.TempDir(), "history.db")
	recorder, port, err := s.cluster.StartRecorder(s.Context(), append(flags, "--history="+file)...)
	s.must(err)
	s.Cleanup(func() {
		if recorder.Kill(); s.Failed() {
			s.Logf("the recorder's log:\n%s", recorder.Log())
		}
	})
	s.expectRecording(recorder, 1)
	return recorder, file, port
}

func (s *story) expectRecording(recorder *testbed.Process, times int) {
	s.Helper()
	s.eventually(func() error {
		return equal("the recorder's starts", strings.Count(recorder.WholeLog(), "serving with TLS"), times)
	})
}

func (s *story) usageIn(file string) (usage history.Usage) {
	s.Helper()
	output, err := s.command("usage", "--history="+file, "--by=namespace", "-o=json").Output()
	s.must(err)
	s.must(json.Unmarshal(output, &usage))
	return usage
}

func TestRecordedHoursSurviveKillsOfTheRecorder(t *testing.T) {
	for _, scheduler := range []string{"berth", corev1.DefaultSchedulerName} {
		t.Run(scheduler, func(t *testing.T) {
			s := newStory(t)
			s.addRack("a", 4)
			if scheduler == "berth" {
				s.startBerth()
			} else {
				kube, err := s.cluster.StartKubeScheduler()
				s.must(err)
				s.Cleanup(kube.Kill)
			}
			recorder, file, _ := s.startRecorder()
			counted, its, urgent := s.startMeter(), testbed.ForScheduler(scheduler), s.priority(1000)
			kills := 0
			restart := func() {
				kills++
				s.must(recorder.Restart())
				s.expectRecording(recorder, 1+kills)
			}

			// The API dates a start or an end to a whole second, so one that the recorder did not live to store is off by
			// up to half of one, which is 1% of a run of 50 seconds. The Jobs go on until such errors are a small part.
			expectAgreement := func(jobs int, within float64) {
				s.eventually(func() error {
					time.Sleep(time.Second) // each look starts a program
					usage := s.usageIn(file)
					want := counted.read(usage.Until)
					if len(usage.Rows) != 1 || len(usage.Gaps) != kills {
						return fmt.Errorf("recorded %+v", usage)
					}
					got := usage.Rows[0]
					if math.Abs(got.GPUHours/want.GPUHours-1) > within || got.Starts != want.Starts || got.Evictions != want.Evictions || want.Starts < jobs+want.Evictions {
						return fmt.Errorf("counted %+v, and recorded %+v", want, got)
					}
					s.Logf("counted %f GPU-hours, and recorded %f, with %d evictions", want.GPUHours, got.GPUHours, got.Evictions)
					return nil
				})
			}

			for i := range 8 {
				s.addJob(fmt.Sprint("low", i), 2, 3, its, gpus(2), label(v1alpha1.UserLabel, "ada"))
			}
			s.expectRunning("low", 16)
			recorder.Kill()
			restart()
			s.addJob("urgent", 1, 1, its, gpus(8), urgent, label(v1alpha1.UserLabel, "bo"))
			s.expectRunning("urgent", 1)
			s.eventually(func() error { return equal("whether four have gone", counted.read(time.Now()).Evictions >= 4, true) })
			expectAgreement(0, math.Inf(1)) // nothing would tell of another scheduler's eviction in a gap
			recorder.Kill()
			s.finish(s.pods("urgent")...)
			restart()
			s.finish(s.expectRunning("low", 16)[0])
			s.expectRunning("low", 16)
			expectAgreement(18, 0.01)
			replayed, err := s.command("replay", "--history="+file).CombinedOutput()
			s.must(err)
			s.must(mentions("the replay", string(replayed), "Jobs: 18 of 18 finished", "REALLY"))
		})
	}
}

// serveHistory points the release's Service at a recorder on loopback, since no pod really runs.
func (s *story) serveHistory(port int) {
	s.Helper()
	s.patch(&corev1.Service{ObjectMeta: metav1.ObjectMeta{Name: "prod-berth-recorder"}},
		`{"spec": {"type": "ExternalName", "externalName": "localhost", "clusterIP": null, "clusterIPs": null, "selector": null}}`)
	api := &unstructured.Unstructured{}
	api.SetAPIVersion("apiregistration.k8s.io/v1")
	api.SetKind("APIService")
	api.SetName("v1alpha1.history.berth.dev")
	s.patch(api, fmt.Sprintf(`{"spec": {"service": {"port": %d}}}`, port))
}

func TestTenantReadsOnlyItsOwnHistory(t *testing.T) {
	s := newStory(t)
	s.admin().expectRefusal("usage", "serves no history")
	home := s.neighbour()
	release := home.installChart("--take-ownership", "--set=replicas=0,recorder.enabled=true,recorder.api=true")
	home.eventually(func() error { return equal("the recorder's pods", len(home.pods("prod-berth-recorder")), 1) })
	home.patch(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: home.namespace}}, `{"metadata": {"labels": null}}`)
	release.name += "-recorder"
	home.expectRights(release, true, "list pods")
	home.expectRights(release, false, "patch pods", "create pods/binding")
	_, _, port := s.startRecorder(s.as(release, s.cluster.Kubeconfig))
	home.serveHistory(port)

	s.addRack("a", 1)
	s.startBerth()
	s.addJob("train", 1, 1, gpus(8), label(v1alpha1.MinMemberLabel, "1"), label(v1alpha1.UserLabel, "ada"))
	s.expectRunning("train", 1)
	home.addPod("urgent", gpus(8), s.priority(1000))
	home.expectRunning("urgent", 1)

	who := s.grant("tenant", "berth-explain", "prod-berth-history")
	tenant := asker{s, []string{s.as(who, s.cluster.Kubeconfig), "--namespace=" + s.namespace}}
	if output := tenant.expect("usage --by=user,namespace", "ada "+s.namespace); strings.Contains(output, home.namespace) {
		t.Error("the tenant is told of another namespace")
	}
	tenant.expectRefusal("usage -A", "forbidden")
	tenant.expectRefusal("usage -n "+home.namespace, "forbidden")
	s.admin().expect("usage -A --by=namespace", s.namespace, home.namespace)

	// The eviction outlasts the Job, its Gang and their events.
	tenant.expect("explain train", "then started")
	s.must(s.cluster.DeleteAllOf(s.Context(), &batchv1.Job{}, client.InNamespace(s.namespace), client.PropagationPolicy(metav1.DeletePropagationBackground)))
	s.eventually(func() error {
		var gangs v1alpha1.GangList
		s.must(s.cluster.List(s.Context(), &gangs, client.InNamespace(s.namespace)))
		return equal("what is left", len(gangs.Items)+len(s.pods("train")), 0)
	})
	s.must(s.cluster.DeleteAllOf(s.Context(), &corev1.Event{}, client.InNamespace(s.namespace)))
	tenant.expect("explain train", "preempted", "then started")
	asker{s, s.admin().flags[:1]}.expect("replay --history=cluster", "REALLY")
	s.Cleanup(func() {
		s.must(s.cluster.DeleteAllOf(context.WithoutCancel(s.Context()), &corev1.PersistentVolumeClaim{}, client.InNamespace(home.namespace)))
	})
}
