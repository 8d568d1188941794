package e2e

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/version"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"berth.dev/berth/internal/testbed"
)

// patience is how long a wait lasts before it counts as hung. No test expects anything to be fast.
const patience = 3 * time.Minute

var (
	gpus   = testbed.GPUs
	inGang = testbed.InGang
	label  = testbed.Label
)

// A story is a test with an empty cluster and a namespace to itself.
// This file holds what a story can do, and expect_test.go what it can expect. Any error ends the test.
type story struct {
	*testing.T

	cluster   *testbed.Cluster
	namespace string
}

// newStory also checks, when the test ends, that no node is overcommitted and nothing has crashed.
func newStory(t *testing.T) *story {
	t.Helper()
	t.Parallel()
	s := &story{T: t}
	s.must(buildBerth())

	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	var err error
	s.cluster, err = pool.borrow(ctx)
	s.must(err)
	t.Cleanup(func() { s.must(pool.giveBack(s.cluster, s.namespace)) })

	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "story-"}}
	s.must(s.cluster.Create(ctx, namespace))
	s.namespace = namespace.Name
	s.shareLease()
	t.Cleanup(s.expectNoOvercommit)
	return s
}

func (s *story) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

// isOlderThan reports whether the cluster's Kubernetes is older than 1.minor.
func (s *story) isOlderThan(minor uint) bool {
	s.Helper()
	info, err := s.cluster.Clientset.Discovery().ServerVersion()
	s.must(err)
	return version.MustParseGeneric(info.GitVersion).Minor() < minor
}

// startBerth runs berth under the chart's service account, unless the flags name another kubeconfig.
func (s *story) startBerth(flags ...string) *testbed.Berth {
	s.Helper()
	berth, err := s.cluster.StartBerth(s.Context(), append([]string{s.as(chartAccount, s.cluster.Kubeconfig)}, flags...)...)
	s.must(err)
	s.Cleanup(func() {
		if err := s.cluster.Crashed(); err != nil {
			s.Error(err)
		}
		if berth.Kill(); strings.Contains(berth.Log(), "is forbidden: User") {
			s.Error("berth lacks a right")
		}
		if s.Failed() {
			s.Logf("berth's log:\n%s", berth.Log())
		}
	})
	return berth
}

// command is one of berth's that ends by itself.
func (s *story) command(args ...string) *exec.Cmd {
	s.Helper()
	berth, err := testbed.Program("berth")
	s.must(err)
	return exec.CommandContext(s.Context(), berth, args...)
}

// through returns the flag that sends berth's requests by way of intercept.
func (s *story) through(intercept testbed.Interceptor) string {
	s.Helper()
	return s.throughAs(chartAccount, intercept)
}

func (s *story) throughAs(a account, intercept testbed.Interceptor) string {
	s.Helper()
	proxy, err := s.cluster.StartProxy(intercept)
	s.must(err)
	s.Cleanup(proxy.Close)
	return s.as(a, proxy.Kubeconfig)
}

func (s *story) add(objects ...client.Object) {
	s.Helper()
	for _, object := range objects {
		object.SetNamespace(s.namespace)
		s.must(s.cluster.CreateAll(s.Context(), object))
	}
}

func (s *story) parse(manifests string) []client.Object {
	s.Helper()
	objects, err := testbed.Parse(manifests)
	s.must(err)
	return objects
}

// addRack adds nodes of eight GPUs, named after their rack: a-0, a-1 and so on.
func (s *story) addRack(rack string, nodes int) {
	s.Helper()
	for i := range nodes {
		s.add(testbed.Node(fmt.Sprint(rack, "-", i), rack))
	}
}

// object describes a Gang or a Queue, with its spec in YAML.
func (s *story) object(kind, name, spec string) client.Object {
	s.Helper()
	return s.parse(fmt.Sprintf("{apiVersion: scheduling.berth.dev/v1alpha1, kind: %s, metadata: {name: %s}, spec: %s}", kind, name, spec))[0]
}

func (s *story) addGang(name, spec string) {
	s.Helper()
	s.add(s.object("Gang", name, spec))
}

func (s *story) addQueue(name, spec string) {
	s.Helper()
	s.add(s.object("Queue", name, spec))
}

func (s *story) addPod(name string, options ...testbed.PodOption) {
	s.Helper()
	s.add(testbed.Pod(name, options...))
}

// addMembers adds pods to a gang, named after it: train-0, train-1 and so on.
func (s *story) addMembers(gang string, count int, options ...testbed.PodOption) {
	s.Helper()
	for i := range count {
		s.addPod(fmt.Sprint(gang, "-", i), append(options, inGang(gang))...)
	}
}

// addJob leaves it to the Job controller to make the pods.
func (s *story) addJob(name string, parallelism, completions int32, options ...testbed.PodOption) {
	s.Helper()
	s.add(&batchv1.Job{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec:       batchv1.JobSpec{Parallelism: &parallelism, Completions: &completions, Template: template(options...)},
	})
}

func template(options ...testbed.PodOption) corev1.PodTemplateSpec {
	pod := testbed.Pod("", options...)
	return corev1.PodTemplateSpec{ObjectMeta: pod.ObjectMeta, Spec: pod.Spec}
}

// service returns the selector and the template of a Deployment or a DaemonSet.
func service(name string, options ...testbed.PodOption) (*metav1.LabelSelector, corev1.PodTemplateSpec) {
	pods := template(append(options, label("app", name))...)
	pods.Spec.RestartPolicy = corev1.RestartPolicyAlways
	return &metav1.LabelSelector{MatchLabels: map[string]string{"app": name}}, pods
}

// priority makes sure of a PriorityClass. Those outlast the story, and sway no pod that does not name them.
func (s *story) priority(value int32) testbed.PodOption {
	s.Helper()
	class := &schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("priority-", value)}, Value: value}
	s.must(client.IgnoreAlreadyExists(s.cluster.Create(s.Context(), class)))
	option := func(pod *corev1.Pod) { pod.Spec.PriorityClassName = class.Name }
	s.eventually(func() error { // admission learns of it by a watch
		trial := testbed.Pod("trial", option)
		trial.Namespace = s.namespace
		return s.cluster.Create(s.Context(), trial, client.DryRunAll)
	})
	return option
}

func (s *story) examplesDir() string {
	s.Helper()
	root, err := testbed.Root()
	s.must(err)
	return filepath.Join(root, "examples")
}

func (s *story) addExamples() {
	s.Helper()
	files, err := filepath.Glob(filepath.Join(s.examplesDir(), "*.yaml"))
	s.must(err)
	for _, file := range files {
		text, err := os.ReadFile(file)
		s.must(err)
		s.add(s.parse(string(text))...)
	}
}

func (s *story) patch(object client.Object, mergePatch string) {
	s.Helper()
	object.SetNamespace(s.namespace)
	s.must(s.cluster.Patch(s.Context(), object, client.RawPatch(types.MergePatchType, []byte(mergePatch))))
}

func (s *story) setCordon(node string, cordoned bool) {
	s.Helper()
	s.patch(testbed.Node(node, ""), fmt.Sprintf(`{"spec": {"unschedulable": %t}}`, cordoned))
}

// finish returns once the pods have succeeded.
func (s *story) finish(pods ...corev1.Pod) {
	s.Helper()
	for _, pod := range pods {
		s.must(s.cluster.Finish(s.Context(), &pod))
		s.eventually(func() error {
			s.must(s.cluster.Get(s.Context(), client.ObjectKeyFromObject(&pod), &pod))
			return equal(pod.Name+"'s phase", pod.Status.Phase, corev1.PodSucceeded)
		})
	}
}

// remove returns once the pods are gone.
func (s *story) remove(pods ...corev1.Pod) {
	s.Helper()
	for _, pod := range pods {
		s.must(s.cluster.Delete(s.Context(), &pod))
		s.eventually(func() error { return equal("pods named "+pod.Name, len(s.pods(pod.Name)), 0) })
	}
}
