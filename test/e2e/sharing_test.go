package e2e

import (
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"berth.dev/berth/internal/testbed"
)

var kaiBindRequest = foreignKind{"scheduling.run.ai", "v1alpha2", "BindRequest", "Namespaced", false}

func fraction(part string) testbed.PodOption {
	return func(pod *corev1.Pod) { metav1.SetMetaDataAnnotation(&pod.ObjectMeta, "gpu-fraction", part) }
}

// expectBindRequest waits for a pod's, unless that has failed, and returns it with its one GPU group.
func (s *story) expectBindRequest(pod, portion string) (request *unstructured.Unstructured, group string) {
	s.Helper()
	request = &unstructured.Unstructured{}
	request.SetGroupVersionKind(schema.GroupVersionKind{Group: kaiBindRequest.group, Version: kaiBindRequest.version, Kind: kaiBindRequest.kind})
	s.eventually(func() error {
		if err := s.cluster.Get(s.Context(), client.ObjectKey{Namespace: s.namespace, Name: pod}, request); err != nil {
			return err
		}
		return equal("the status of its BindRequest", request.Object["status"], nil)
	})
	groups, _, err := unstructured.NestedStringSlice(request.Object, "spec", "selectedGPUGroups")
	s.must(err)
	s.must(equal("its BindRequest", fmt.Sprint(request.Object["spec"]), fmt.Sprintf(
		"map[podName:%s receivedGPU:map[count:1 portion:%s] receivedResourceType:Fraction selectedGPUGroups:[%s] selectedNode:a-0]", pod, portion, groups[0])))
	return request, groups[0]
}

// bindAsKAI does what KAI's binder does to a pod.
func (s *story) bindAsKAI(name, group string) {
	s.Helper()
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: name}}
	s.patch(pod, fmt.Sprintf(`{"metadata": {"labels": {"runai-gpu-group": %q}}}`, group))
	binding := &corev1.Binding{ObjectMeta: metav1.ObjectMeta{Name: name}, Target: corev1.ObjectReference{Name: "a-0"}}
	s.must(s.cluster.Clientset.CoreV1().Pods(s.namespace).Bind(s.Context(), binding, metav1.CreateOptions{}))
}

func TestKAIsBinderIsAskedForEachPartOfAGPU(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 1)
	s.addPod("whole", gpus(7), testbed.OnNode("a-0"))
	berth := s.startBerth()
	s.addPod("first", fraction("0.6"))
	s.expectWaiting("first", 1, "NotInstalled", "KAI's binder", "not installed")

	s.define(kaiBindRequest)
	failing, _ := s.expectBindRequest("first", "0.6")
	s.patch(failing, `{"status": {"phase": "Failed", "reason": "no reservation pod"}}`)
	request, group := s.expectBindRequest("first", "0.6")
	s.must(equal("whether the failed one was replaced", request.GetUID() != failing.GetUID(), true))

	// The next leader leaves the room to the request that is under way.
	berth.Kill()
	s.addPod("large", fraction("0.5"), s.priority(-1))
	s.addPod("small", fraction("0.4"), s.priority(-1))
	s.startBerth()
	_, shared := s.expectBindRequest("small", "0.4")
	s.must(equal("the GPU of the second pod", shared, group))
	s.bindAsKAI("first", group)
	s.bindAsKAI("small", group)
	s.expectEvent("small", corev1.EventTypeNormal, "Successfully assigned")
	s.expectWaiting("large", 1, corev1.PodReasonUnschedulable, "wants 0.5 GPUs")
}

// The binder tries again by itself, so a pod may yet be bound after its request has failed and is gone.
func TestRoomOfAFailedBindRequestIsKeptWhileKAIsBinderMayGoOn(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 1)
	s.addPod("whole", gpus(7), testbed.OnNode("a-0"))
	s.define(kaiBindRequest)
	s.startBerth()
	s.addPod("first", fraction("0.6"))
	var request *unstructured.Unstructured
	var group string
	for range 3 {
		request, group = s.expectBindRequest("first", "0.6")
		s.patch(request, `{"status": {"phase": "Failed", "reason": "Pod not found"}}`)
	}
	s.eventually(func() error {
		return equal("whether it is gone", apierrors.IsNotFound(s.cluster.Get(s.Context(), client.ObjectKeyFromObject(request), request)), true)
	})
	s.addPod("second", fraction("0.6"), s.priority(-1))
	s.expectWaiting("second", 1, corev1.PodReasonUnschedulable, "wants 0.6 GPUs")
	s.bindAsKAI("first", group)
	s.expectEvent("first", corev1.EventTypeNormal, "Successfully assigned")
}

func TestVolcanosDevicePluginGetsItsPodsOneAtATime(t *testing.T) {
	s := newStory(t)
	node := testbed.Node("a-0", "a")
	node.Annotations = map[string]string{"volcano.sh/node-vgpu-register": "GPU-0,10,16000,NVIDIA-T4,true,hami-core:GPU-1,10,16000,NVIDIA-T4,true,hami-core:"}
	s.must(yamlInto(&node.Status.Allocatable, `{cpu: 96, memory: 768Gi, pods: 110, volcano.sh/vgpu-number: 20, volcano.sh/vgpu-memory: 32000, volcano.sh/vgpu-cores: 200}`))
	s.add(node)
	s.startBerth()
	s.addGang("serve", `{minMember: 3}`)
	s.addMembers("serve", 3, func(pod *corev1.Pod) {
		s.must(yamlInto(&pod.Spec.Containers, `[{name: proxy, image: pause},
{name: main, image: pause, resources: {limits: {volcano.sh/vgpu-number: 1, volcano.sh/vgpu-memory: 7000, volcano.sh/vgpu-cores: 30}}}]`))
	})

	var assigned []string
	for served := 1; served <= 3; served++ {
		pods := s.expectRunning("serve", served)
		s.must(s.cluster.Get(s.Context(), client.ObjectKeyFromObject(node), node))
		s.must(equal("whether the node is locked", node.Annotations["hamivgpu"] != "", true))
		pod := &pods[slices.IndexFunc(pods, func(pod corev1.Pod) bool { return pod.Annotations["volcano.sh/bind-phase"] == "allocating" })]
		s.must(equal("its node", pod.Annotations["volcano.sh/vgpu-node"], "a-0"))
		assigned = append(assigned, pod.Annotations["volcano.sh/devices-to-allocate"])
		s.patch(pod, `{"metadata": {"annotations": {"volcano.sh/bind-phase": "success", "volcano.sh/devices-to-allocate": ";"}}}`)
		s.patch(node, `{"metadata": {"annotations": {"hamivgpu": null}}}`)
	}
	slices.Sort(assigned)
	s.must(equal("the assignments", assigned, []string{";GPU-0,NVIDIA,7000,30:", ";GPU-0,NVIDIA,7000,30:", ";GPU-1,NVIDIA,7000,30:"}))
}
