package testbed

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"berth.dev/berth/api/v1alpha1"
)

// The resource and the topology label of the testbed's nodes, and of those in the examples.
const (
	GPU       corev1.ResourceName = "nvidia.com/gpu"
	RackLabel string              = "topology.example.com/rack"
)

// GPUsPerNode is the size of a Node.
const GPUsPerNode = 8

// Node describes a GPU machine in a rack.
func Node(name, rack string) *corev1.Node {
	size := corev1.ResourceList{
		GPU:                   *resource.NewQuantity(GPUsPerNode, resource.DecimalSI),
		corev1.ResourceCPU:    resource.MustParse("96"),
		corev1.ResourceMemory: resource.MustParse("768Gi"),
		corev1.ResourcePods:   resource.MustParse("110"),
	}
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{corev1.LabelHostname: name, RackLabel: rack}},
		Status: corev1.NodeStatus{
			Capacity:    size,
			Allocatable: size,
			Conditions:  []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
		},
	}
}

// Unreachable returns the taints that Kubernetes puts on a node that it no longer hears from.
func Unreachable() []corev1.Taint {
	return []corev1.Taint{
		{Key: corev1.TaintNodeUnreachable, Effect: corev1.TaintEffectNoSchedule}, {Key: corev1.TaintNodeUnreachable, Effect: corev1.TaintEffectNoExecute},
	}
}

// A PodOption changes what Pod describes.
type PodOption func(*corev1.Pod)

// Pod describes a pod of berth's that asks for one CPU and 1 GiB.
func Pod(name string, options ...PodOption) *corev1.Pod {
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: corev1.PodSpec{
			SchedulerName: "berth",
			RestartPolicy: corev1.RestartPolicyNever,
			Containers: []corev1.Container{{
				Name:  "main",
				Image: "pause",
				Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{
					corev1.ResourceCPU:    resource.MustParse("1"),
					corev1.ResourceMemory: resource.MustParse("1Gi"),
				}},
			}},
		},
	}
	for _, option := range options {
		option(pod)
	}
	return pod
}

// GPUs has the pod ask for that many.
func GPUs(count int64) PodOption {
	return func(pod *corev1.Pod) {
		pod.Spec.Containers[0].Resources.Limits = corev1.ResourceList{GPU: *resource.NewQuantity(count, resource.DecimalSI)}
	}
}

// Label sets a label on the pod.
func Label(key, value string) PodOption {
	return func(pod *corev1.Pod) { metav1.SetMetaDataLabel(&pod.ObjectMeta, key, value) }
}

// InGang makes the pod a member of a Gang.
func InGang(name string) PodOption { return Label(v1alpha1.GangLabel, name) }

// OnNode has the pod be bound from the start.
func OnNode(name string) PodOption {
	return func(pod *corev1.Pod) { pod.Spec.NodeName = name }
}

// ForScheduler hands the pod to another scheduler.
func ForScheduler(name string) PodOption {
	return func(pod *corev1.Pod) { pod.Spec.SchedulerName = name }
}

// Parse reads a stream of YAML documents.
func Parse(manifests string) ([]client.Object, error) {
	var objects []client.Object
	decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(manifests))
	for {
		object := &unstructured.Unstructured{}
		switch err := decoder.Decode(object); {
		case errors.Is(err, io.EOF):
			return objects, nil
		case err != nil:
			return nil, err
		case len(object.Object) > 0:
			objects = append(objects, object)
		}
	}
}

// CreateAll creates objects side by side, in no order. Those that lack a namespace and need one go in default.
func (c *Cluster) CreateAll(ctx context.Context, objects ...client.Object) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(32)
	for _, object := range objects {
		group.Go(func() error {
			if object.GetNamespace() == "" {
				object.SetNamespace(metav1.NamespaceDefault) // the server drops it from cluster-scoped kinds
			}
			if err := c.Create(ctx, object); err != nil {
				return fmt.Errorf("create %s: %w", object.GetName(), err)
			}
			return nil
		})
	}
	return group.Wait()
}

// Refusal is the condition in which a scheduler says why a pod waits. It is the zero value if there is none.
func Refusal(pod *corev1.Pod) corev1.PodCondition {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Status == corev1.ConditionFalse {
			return condition
		}
	}
	return corev1.PodCondition{}
}
