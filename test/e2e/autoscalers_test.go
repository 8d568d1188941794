package e2e

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/ingest/autoscaler"
)

func TestOnlyAGangsMinimumIsMarkedAgainstScalingDown(t *testing.T) {
	const safeToEvict, doNotDisrupt = "cluster-autoscaler.kubernetes.io/safe-to-evict", "karpenter.sh/do-not-disrupt"
	s := newStory(t)
	s.addRack("a", 1)
	s.startBerth()
	inGang, minimum := label(v1alpha1.GangLabel, "train"), label(v1alpha1.MinMemberLabel, "2")
	s.addPod("pod-plain", gpus(1), inGang, minimum)
	s.addPod("pod-own", gpus(1), inGang, minimum, func(pod *corev1.Pod) { metav1.SetMetaDataAnnotation(&pod.ObjectMeta, safeToEvict, "true") })
	s.expectRunning("pod", 2)
	s.addPod("pod-surplus", gpus(1), inGang, minimum)
	s.addPod("pod-lone", gpus(1))

	marks := map[string]string{}
	for _, pod := range s.expectRunning("pod", 4) {
		marks[pod.Name] = pod.Annotations[safeToEvict] + "," + pod.Annotations[doNotDisrupt]
	}
	s.must(equal("marks", marks, map[string]string{"pod-plain": "false,true", "pod-own": "true,true", "pod-surplus": ",", "pod-lone": ","}))
}

// The test does what Volcano's controller and an autoscaler would.
func TestPoolGrowsFromZeroForAGroupThatHasNoPodsYet(t *testing.T) {
	s := newStory(t)
	s.define(volcanoQueue)
	s.define(volcanoGroup)
	s.addForeign(volcanoQueue, "main", `{capability: {nvidia.com/gpu: 16}}`)
	train := s.addForeign(volcanoGroup, "train", `{queue: main, minMember: 2, minResources: {nvidia.com/gpu: 16}}`)
	s.startBerth("--scheduler-name=volcano")
	s.expectField(train, "Inqueue", "status", "phase")

	s.addVolcanoMember("train-0", "train", 8)
	s.addVolcanoMember("train-1", "train", 8)
	s.expectWaiting("train", 2, unschedulable)
	s.addRack("a", 2)
	s.expectRunning("train", 2)
}

var nodeRequest = foreignKind{"autoscaling.x-k8s.io", "v1", "ProvisioningRequest", "Namespaced", false}

const (
	// leftToRequest is the reason of a pod that lacks a node, but is not to be seen by autoscalers.
	leftToRequest = "NoRoom"
	accepted      = `{"status": {"conditions": [{"type": "Accepted", "status": "True"}]}}`
)

// expectAskedFor waits until the requests are for so many pods of so many GPUs each, and no other template is left.
func (s *story) expectAskedFor(want ...string) (requests []unstructured.Unstructured) {
	s.Helper()
	s.eventually(func() error {
		var list unstructured.UnstructuredList
		var templates corev1.PodTemplateList
		list.SetGroupVersionKind(autoscaler.Requests.GroupVersionKind)
		if err := errors.Join(s.cluster.List(s.Context(), &list, client.InNamespace(s.namespace)), s.cluster.List(s.Context(), &templates, client.InNamespace(s.namespace))); err != nil {
			return err
		}
		var got []string
		for _, item := range list.Items {
			var request autoscaler.ProvisioningRequest
			s.must(runtime.DefaultUnstructuredConverter.FromUnstructured(item.Object, &request))
			for _, set := range request.Spec.PodSets {
				if at := slices.IndexFunc(templates.Items, func(t corev1.PodTemplate) bool { return t.Name == set.Template.Name }); at >= 0 {
					each := templates.Items[at].Template.Spec.Containers[0].Resources.Requests["nvidia.com/gpu"]
					got = append(got, fmt.Sprint(set.Count, "x", each.Value()))
				}
			}
		}
		requests = list.Items
		return errors.Join(equal("pod sets", got, want), equal("templates", len(templates.Items), len(want)), equal("requests", len(requests), min(len(want), 1)))
	})
	return requests
}

func (s *story) expectToConsume(pod, request string) {
	s.Helper()
	s.eventually(func() error {
		return equal("its request", s.pods(pod)[0].Annotations[autoscaler.ConsumesAnnotation], request)
	})
}

func TestGangAsksForAllOfItsNodesAtOnce(t *testing.T) {
	s := newStory(t)
	s.define(nodeRequest)
	berth := s.startBerth()
	s.addGang("train", `{minMember: 3}`)
	s.addMembers("train", 3, gpus(8))
	request := s.expectAskedFor("3x8")[0]
	s.expectToConsume("train-0", request.GetName())

	berth.Kill()
	s.patch(&request, `{"status": {"conditions": [{"type": "Failed", "status": "True"}]}}`)
	s.startBerth()
	s.expectToConsume("train-0", "")
	s.must(equal("the request after a restart", s.expectAskedFor("3x8")[0].GetUID(), request.GetUID()))

	s.patch(s.object("Gang", "train", "{}"), `{"spec": {"minMember": 2}}`)
	s.expectAskedFor("2x8")
	s.addRack("a", 2)
	s.expectRunning("train", 2)
	s.expectAskedFor()
}

// An autoscaler that finds one of the pods before the request adds nodes for a part of the gang.
func TestPodsNeverAskForThemselvesWhileARequestIsOnItsWay(t *testing.T) {
	s := newStory(t)
	s.define(nodeRequest)
	var gate sync.Mutex
	gate.Lock()
	open := sync.OnceFunc(gate.Unlock)
	s.startBerth(s.through(func(w http.ResponseWriter, r *http.Request, apiServer http.Handler) {
		if createsRequest(r) {
			gate.Lock()
			defer gate.Unlock()
		}
		if r.Method == http.MethodPatch && strings.Contains(r.URL.Path, "/pods/") {
			body, _ := io.ReadAll(r.Body)
			if r.Body = io.NopCloser(bytes.NewReader(body)); bytes.Contains(body, []byte(autoscaler.ConsumesAnnotation+`":null`)) {
				t.Errorf("a pod is left to ask for itself: %s", body)
			}
		}
		apiServer.ServeHTTP(w, r)
	}))
	defer open()
	s.addGang("train", `{minMember: 3}`)
	s.addMembers("train", 3, gpus(8))
	s.expectWaiting("train", 3, leftToRequest)
	before := s.pods("train")

	open()
	request := s.expectAskedFor("3x8")[0]
	for _, pod := range before {
		s.must(equal("the request of "+pod.Name, pod.Annotations[autoscaler.ConsumesAnnotation], request.GetName()))
	}
	s.patch(s.object("Gang", "train", "{}"), `{"spec": {"minMember": 2}}`)
	s.patch(&s.expectAskedFor("2x8")[0], accepted)
	s.expectWaiting("train", 3, leftToRequest, "wants 16 GPUs")
}

// cluster-autoscaler would give the free node to an Unschedulable pod, and then want two more for the request.
func TestPodsAreUnschedulableOnlyWhileNoOneHeedsTheirRequest(t *testing.T) {
	s := newStory(t)
	s.define(nodeRequest)
	s.addRack("a", 1)
	s.startBerth()
	s.addGang("train", `{minMember: 2}`)
	s.addMembers("train", 2, gpus(8))
	request := s.expectAskedFor("2x8")[0]
	s.patch(&request, accepted)
	s.expectWaiting("train", 2, leftToRequest, "8 free")

	s.patch(&request, `{"status": {"conditions": [{"type": "Failed", "status": "True"}]}}`)
	s.expectWaiting("train", 2, unschedulable)
}

func createsRequest(r *http.Request) bool {
	return r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/provisioningrequests")
}

func TestPodsAskForThemselvesWhileTheirRequestIsRefused(t *testing.T) {
	for _, code := range []int{http.StatusForbidden, http.StatusNotFound} {
		t.Run(http.StatusText(code), func(t *testing.T) {
			s := newStory(t)
			s.define(nodeRequest)
			var mended atomic.Bool
			s.startBerth(s.through(func(w http.ResponseWriter, r *http.Request, apiServer http.Handler) {
				if createsRequest(r) && !mended.Load() {
					http.Error(w, "not now", code)
					return
				}
				apiServer.ServeHTTP(w, r)
			}))
			s.addGang("train", `{minMember: 2}`)
			s.addMembers("train", 2, gpus(8))
			s.expectWaiting("train", 2, unschedulable)
			s.expectToConsume("train-0", "")
			s.expectToConsume("train-1", "")

			mended.Store(true)
			s.expectToConsume("train-0", s.expectAskedFor("2x8")[0].GetName())
		})
	}
}

func TestRequestCountsLaterPodsAndGoesWithItsGang(t *testing.T) {
	s := newStory(t)
	s.define(nodeRequest)
	s.addRack("a", 1)
	s.addQueue("default", `{limit: {nvidia.com/gpu: 32}}`)
	s.startBerth()
	s.addGang("spark", `{minMember: 3}`)
	s.addMembers("spark", 1, gpus(8), label(v1alpha1.FirstWaveLabel, "1"))
	s.patch(&s.expectAskedFor("1x8", "2x8")[0], accepted)
	s.expectWaiting("spark", 1, leftToRequest)
	s.must(s.cluster.Delete(s.Context(), new(s.gang("spark"))))
	s.expectAskedFor()
}
