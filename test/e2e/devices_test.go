package e2e

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"berth.dev/berth/internal/testbed"
)

func yamlInto[T any](target *T, text string) error { return yaml.UnmarshalStrict([]byte(text), target) }

// claiming adds a ResourceClaimTemplate, and has pods use it.
func (s *story) claiming(name string, spec resourcev1.ResourceClaimSpec) testbed.PodOption {
	s.Helper()
	s.add(&resourcev1.ResourceClaimTemplate{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: resourcev1.ResourceClaimTemplateSpec{Spec: spec}})
	return func(pod *corev1.Pod) {
		pod.Spec.ResourceClaims = []corev1.PodResourceClaim{{Name: "gpu", ResourceClaimTemplateName: &name}}
	}
}

// expectDevices waits until the claims have so many devices in all, and so many different ones.
func (s *story) expectDevices(allocated, distinct int) {
	s.Helper()
	s.eventually(func() error {
		var claims resourcev1.ResourceClaimList
		s.must(s.cluster.List(s.Context(), &claims, client.InNamespace(s.namespace)))
		count, names := 0, map[string]bool{}
		for _, claim := range claims.Items {
			if allocation := claim.Status.Allocation; allocation != nil {
				for _, result := range allocation.Devices.Results {
					count, names[result.Pool+"/"+result.Device] = count+1, true
				}
			}
		}
		return equal("devices allocated, and different ones", [2]int{count, len(names)}, [2]int{allocated, distinct})
	})
}

func TestGangOfDevicesPreemptsAnother(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 2)
	s.add(testbed.GPUClass(), testbed.GPUSlice("a-0"), testbed.GPUSlice("a-1"))
	fourGPUs := s.claiming("four", testbed.GPUClaim(4))
	s.startBerth()

	s.addGang("low", `{minMember: 4}`)
	s.addMembers("low", 4, fourGPUs, s.priority(10))
	s.expectRunning("low", 4)
	s.expectDevices(16, 16)

	s.addGang("high", `{minMember: 3}`)
	s.addMembers("high", 3, fourGPUs, s.priority(1000))
	s.expectRunning("high", 3)
	s.expectRunning("low", 0)
	s.expectDevices(12, 12)
}

func TestTwoPodsShareOneGPUByCapacity(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 1)
	slice, half := testbed.GPUSlice("a-0"), testbed.GPUClaim(1)
	s.must(yamlInto(&slice.Spec.Devices, `[{name: gpu-0, allowMultipleAllocations: true, capacity: {memory: {value: 80Gi}}}]`))
	s.must(yamlInto(&half.Devices.Requests[0].Exactly.Capacity, `{requests: {memory: 40Gi}}`))
	s.add(testbed.GPUClass(), slice)
	halfGPU := s.claiming("half", half)
	s.startBerth()

	s.addPod("sharer-0", halfGPU)
	if s.isOlderThan(36) { // the API server drops the fields for sharing, so a device goes to one claim
		s.expectRunning("sharer", 1)
		s.addPod("second", halfGPU)
		s.expectWaiting("second", 1, corev1.PodReasonUnschedulable, "device")
		s.expectDevices(1, 1)
		return
	}
	s.addPod("sharer-1", halfGPU)
	sharers := s.expectRunning("sharer", 2)
	s.expectDevices(2, 1)
	s.addPod("third", halfGPU)
	s.expectWaiting("third", 1, corev1.PodReasonUnschedulable, "device")

	s.finish(sharers[0])
	s.expectRunning("third", 1)
	s.expectDevices(2, 1)
}

func TestPlainRequestsGetDevicesOfTheirClassContainerByContainer(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 1)
	class := testbed.GPUClass()
	class.Spec.ExtendedResourceName = new("example.com/gpu")
	s.add(class, testbed.GPUSlice("a-0"))
	s.startBerth()

	s.addPod("train", func(pod *corev1.Pod) {
		s.must(yamlInto(&pod.Spec.InitContainers, `[{name: warm, image: pause, resources: {limits: {example.com/gpu: 3}}}]`))
		s.must(yamlInto(&pod.Spec.Containers, `[{name: one, image: pause, resources: {limits: {example.com/gpu: 2}}},
{name: two, image: pause, resources: {limits: {example.com/gpu: 3}}}]`))
	})
	if s.isOlderThan(36) { // the API server drops the class's name for them, so no node offers what the pod asks for
		s.expectWaiting("train", 1, corev1.PodReasonUnschedulable, "wants 5 GPUs", "0 free")
		s.expectDevices(0, 0)
		return
	}
	status := s.expectRunning("train", 1)[0].Status.ExtendedResourceClaimStatus
	s.expectDevices(5, 5)

	var claim resourcev1.ResourceClaim
	s.must(s.cluster.Get(s.Context(), client.ObjectKey{Namespace: s.namespace, Name: status.ResourceClaimName}, &claim))
	dealt := map[string][]string{}
	for _, result := range claim.Status.Allocation.Devices.Results {
		for _, mapping := range status.RequestMappings {
			if mapping.RequestName == result.Request {
				dealt[mapping.ContainerName] = append(dealt[mapping.ContainerName], result.Device)
			}
		}
	}
	s.must(equal("each container's devices", dealt, map[string][]string{
		"warm": {"gpu-0", "gpu-1", "gpu-2"}, "one": {"gpu-0", "gpu-1"}, "two": {"gpu-2", "gpu-3", "gpu-4"},
	}))
}

func TestAbandonedPlacementGivesItsDevicesBack(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 1)
	s.add(testbed.GPUClass(), testbed.GPUSlice("a-0"))
	fourGPUs, eightGPUs := s.claiming("four", testbed.GPUClaim(4)), s.claiming("eight", testbed.GPUClaim(8))
	var allocated atomic.Bool
	s.startBerth(s.through(func(w http.ResponseWriter, r *http.Request, apiServer http.Handler) {
		if r.Method == http.MethodPut && strings.Contains(r.URL.Path, "/resourceclaims/train-1") {
			http.Error(w, "not this claim", http.StatusForbidden)
			return
		}
		if apiServer.ServeHTTP(w, r); strings.Contains(r.URL.Path, "/resourceclaims/train-0") && strings.HasSuffix(r.URL.Path, "/status") {
			allocated.Store(true)
		}
	}))

	s.addGang("train", `{minMember: 2}`)
	s.addMembers("train", 2, fourGPUs)
	s.eventually(func() error { return equal("whether train-0's claim was allocated", allocated.Load(), true) })
	s.addPod("whole", eightGPUs)
	s.expectRunning("whole", 1)
	s.expectDevices(8, 8)
	s.expectWaiting("train", 2, corev1.PodReasonUnschedulable)
}
