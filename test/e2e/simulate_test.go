package e2e

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/testbed"
)

func TestSimulateForetellsWhatRunDoes(t *testing.T) {
	s := newStory(t)
	s.addExamples()
	s.addRack("c", 3)
	s.addPod("lodger", gpus(3), testbed.OnNode("c-1"), testbed.ForScheduler("other"))
	const lonePods, examplePods = 12, 15
	for i := range lonePods {
		s.addPod(fmt.Sprint("lone-", i), gpus(int64(i%4)), inQueue("research"))
	}
	s.eventually(func() error { return equal("pods", len(s.pods("")), 1+lonePods+examplePods) })

	report := s.simulate("-", s.dump())
	if len(report.Bindings) == 0 || len(report.Pending) == 0 {
		t.Fatalf("some pods should fit and some not, but the report is %+v", report)
	}
	s.expectSnapshotsToSimulateAs(report)
	foretold := map[string]string{s.namespace + "/lodger": "c-1"}
	for _, binding := range report.Bindings {
		foretold[binding.Pod] = binding.Node
	}

	s.startBerth()
	s.eventually(func() error {
		placed := map[string]string{}
		for _, pod := range s.pods("") {
			if pod.Spec.NodeName != "" {
				placed[s.namespace+"/"+pod.Name] = pod.Spec.NodeName
			} else if testbed.Refusal(&pod).Reason == "" {
				return fmt.Errorf("berth has yet to decide on %s", pod.Name)
			}
		}
		return equal("placements", placed, foretold)
	})
}

func (s *story) expectSnapshotsToSimulateAs(want report) {
	s.Helper()
	cluster, keyFile := "--kubeconfig="+s.cluster.Kubeconfig, filepath.Join(s.TempDir(), "key.json")
	plain := s.outputOf(nil, "snapshot", cluster)
	s.must(equal("the report from a snapshot", s.simulate("-", plain), want))
	s.must(equal("mentions of the pods' image", bytes.Count(plain, []byte("pause")), 0))

	redacted := s.outputOf(nil, "snapshot", cluster, "--redact", "--key", keyFile)
	for _, name := range []string{s.namespace, "lodger", "research", "finetune"} {
		s.must(equal("mentions of "+name, bytes.Count(redacted, []byte(name)), 0))
	}
	var key map[string]string
	text, err := os.ReadFile(keyFile)
	s.must(errors.Join(err, json.Unmarshal(text, &key)))
	got := s.simulate("-", redacted)
	for i, b := range got.Bindings {
		namespace, pod, _ := strings.Cut(b.Pod, "/")
		got.Bindings[i].Pod, got.Bindings[i].Node = key[namespace]+"/"+key[pod], key[b.Node]
	}
	s.must(equal("bindings from a redacted snapshot", got.Bindings, want.Bindings))
}

func TestExamplesSimulateAsTheirCommentsSay(t *testing.T) {
	s := newStory(t)
	report := s.simulate(s.examplesDir(), nil)

	bound := map[string]int{}
	for _, binding := range report.Bindings {
		gang, _, _ := strings.Cut(strings.TrimPrefix(binding.Pod, "default/"), "-")
		bound[gang]++
	}
	s.must(equal("bound pods", bound, map[string]int{"finetune": 3, "pretrain": 2, "serve": 4}))

	why := map[string]string{}
	for _, waiting := range report.Pending {
		why[waiting.Gang] = waiting.Message
	}
	s.must(mentions("why train waits", why["default/train"], "wants 16 GPUs in one rack"))
}

// A report is what `berth simulate -o json` prints.
type report struct {
	Bindings []struct{ Pod, Node string }
	Pending  []struct{ Gang, Reason, Message string }
}

func (s *story) simulate(file string, stdin []byte) (r report) {
	s.Helper()
	s.must(json.Unmarshal(s.outputOf(stdin, "simulate", "-f", file, "-o", "json"), &r))
	return r
}

// outputOf runs a command of berth's that must succeed, and have nothing to warn of.
func (s *story) outputOf(stdin []byte, args ...string) []byte {
	s.Helper()
	var stderr strings.Builder
	cmd := s.command(args...)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(stdin), &stderr
	output, err := cmd.Output()
	if err != nil || stderr.Len() > 0 {
		s.Fatalf("berth %s: %v\n%s", args[0], err, &stderr)
	}
	return output
}

// dump is what `kubectl get nodes,pods,jobs,gangs,queues -A -o yaml` would print.
func (s *story) dump() []byte {
	s.Helper()
	var all unstructured.UnstructuredList
	all.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("List"))
	for _, kind := range []schema.GroupVersionKind{
		corev1.SchemeGroupVersion.WithKind("NodeList"),
		corev1.SchemeGroupVersion.WithKind("PodList"),
		batchv1.SchemeGroupVersion.WithKind("JobList"),
		v1alpha1.GroupVersion.WithKind("GangList"),
		v1alpha1.GroupVersion.WithKind("QueueList"),
	} {
		var list unstructured.UnstructuredList
		list.SetGroupVersionKind(kind)
		s.must(s.cluster.List(s.Context(), &list))
		all.Items = append(all.Items, list.Items...)
	}
	text, err := yaml.Marshal(&all)
	s.must(err)
	return text
}
