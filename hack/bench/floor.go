package main

import (
	"context"
	"fmt"
	"os"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/clientcmd"

	"berth.dev/berth/internal/feed"
	"berth.dev/berth/internal/testbed"
)

const (
	floorFlag = "floor"
	// nominatingFloor also names a pod's node in its status before it evicts, as berth and kube-scheduler do.
	nominatingFloor = "nominating-floor"
	// answerAnnotation tells the floor where a pod fits. Everyone's pods carry it, so that all read the same bytes.
	answerAnnotation = "bench.berth.dev/node"
	// victimAnnotation tells it which pod to evict first.
	victimAnnotation = "bench.berth.dev/victim"
	floorBinders     = 128
)

// startFloor runs this program again, so that the floor's time and memory are counted like the others'.
func startFloor(_ context.Context, cluster *testbed.Cluster) (*testbed.Process, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	return cluster.Run(self, "-"+floorFlag, cluster.Kubeconfig)
}

// beTheFloor does the least that a scheduler can: it watches nodes and pods, and binds each pod where it is told to.
func beTheFloor(ctx context.Context, kubeconfig string) error {
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return err
	}
	config = feed.Tuned(config)
	clientset, writer := kubernetes.NewForConfigOrDie(config), kubernetes.NewForConfigOrDie(feed.SideBySide(config, floorBinders))

	unbound := make(chan *corev1.Pod)
	factory := informers.NewSharedInformerFactory(clientset, 0)
	factory.Core().V1().Nodes().Informer()
	_, err = factory.Core().V1().Pods().Informer().AddEventHandler(onNewPod(func(pod *corev1.Pod) {
		if pod.Spec.NodeName == "" && pod.Annotations[answerAnnotation] != "" {
			unbound <- pod
		}
	}))
	if err != nil {
		return err
	}
	factory.Start(ctx.Done())
	factory.WaitForCacheSync(ctx.Done())

	failed := make(chan error, floorBinders)
	for range floorBinders {
		go func() { failed <- bindAsTold(ctx, writer, unbound) }()
	}
	select {
	case <-ctx.Done():
		return nil
	case err := <-failed:
		return err
	}
}

func bindAsTold(ctx context.Context, clientset kubernetes.Interface, pods <-chan *corev1.Pod) error {
	for pod := range pods {
		if device := pod.Annotations[deviceAnnotation]; device != "" {
			if err := allocateAsTold(ctx, clientset, pod, device); err != nil {
				return fmt.Errorf("allocate %s: %w", pod.Name, err)
			}
		}
		if victim := pod.Annotations[victimAnnotation]; victim != "" {
			if err := evictAsTold(ctx, clientset, pod, victim); err != nil {
				return fmt.Errorf("evict %s: %w", victim, err)
			}
		}
		binding := &corev1.Binding{
			ObjectMeta: metav1.ObjectMeta{Name: pod.Name, UID: pod.UID},
			Target:     corev1.ObjectReference{Name: pod.Annotations[answerAnnotation]},
		}
		if err := clientset.CoreV1().Pods(pod.Namespace).Bind(ctx, binding, metav1.CreateOptions{}); err != nil {
			return fmt.Errorf("bind %s: %w", pod.Name, err)
		}
	}
	return nil
}

func evictAsTold(ctx context.Context, clientset kubernetes.Interface, pod *corev1.Pod, victim string) error {
	pods := clientset.CoreV1().Pods(pod.Namespace)
	if pod.Spec.SchedulerName == nominatingFloor {
		patch := fmt.Appendf(nil, `{"status":{"nominatedNodeName":%q}}`, pod.Annotations[answerAnnotation])
		if _, err := pods.Patch(ctx, pod.Name, types.StrategicMergePatchType, patch, metav1.PatchOptions{}, "status"); err != nil {
			return err
		}
	}
	return pods.EvictV1(ctx, &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Name: victim}})
}

// allocateAsTold makes the two writes that a claim needs: its finalizer, and its status.
func allocateAsTold(ctx context.Context, clientset kubernetes.Interface, pod *corev1.Pod, device string) error {
	claims := clientset.ResourceV1().ResourceClaims(pod.Namespace)
	claim, err := claims.Update(ctx, &resourcev1.ResourceClaim{
		ObjectMeta: metav1.ObjectMeta{Name: pod.Name, Finalizers: []string{resourcev1.Finalizer}}, Spec: claimOf(pod),
	}, metav1.UpdateOptions{})
	if err != nil {
		return err
	}
	result := resourcev1.DeviceRequestAllocationResult{Request: "gpu", Driver: testbed.GPUDriver, Pool: pod.Annotations[answerAnnotation], Device: device}
	if share := claim.Spec.Devices.Requests[0].Exactly.Capacity; share != nil {
		result.ShareID, result.ConsumedCapacity = &pod.UID, share.Requests
	}
	claim.Status.Allocation = &resourcev1.AllocationResult{Devices: resourcev1.DeviceAllocationResult{Results: []resourcev1.DeviceRequestAllocationResult{result}}}
	claim.Status.ReservedFor = []resourcev1.ResourceClaimConsumerReference{{Resource: "pods", Name: pod.Name, UID: pod.UID}}
	_, err = claims.UpdateStatus(ctx, claim, metav1.UpdateOptions{})
	return err
}

func onNewPod(handle func(*corev1.Pod)) cache.ResourceEventHandler {
	return cache.ResourceEventHandlerFuncs{AddFunc: func(object any) { handle(object.(*corev1.Pod)) }}
}
