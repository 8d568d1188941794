package dashboard

import (
	"slices"
	"strings"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/ingest"
	"berth.dev/berth/internal/ingest/kai"
	"berth.dev/berth/internal/ingest/volcano"
	"berth.dev/berth/internal/inspect"
	"berth.dev/berth/internal/model"
)

// A digest is all that is kept of an API object: what the model needs, and what berth has written on it. Any part may be nil.
type digest struct {
	object model.Object
	pod    *inspect.Pod
	gang   *inspect.Gang
	queue  *inspect.Queue
	notice *inspect.Notice
	lease  *inspect.Lease
	window *v1alpha1.Window
	health *nodeHealth
	// tolerates has the keys of a pod's tolerations, if it has GPUs.
	tolerates []string
}

// digestOf returns nil for an object that does not bear on the page.
func digestOf(object runtime.Object, translator ingest.Translator) *digest {
	switch o := object.(type) {
	case *corev1.Pod:
		return digestPod(o, translator)
	case *corev1.Node:
		return &digest{object: translator.Translate(o), health: healthOf(o)}
	case *v1alpha1.Window:
		return &digest{window: &v1alpha1.Window{ObjectMeta: metav1.ObjectMeta{Name: o.Name}, Spec: o.Spec, Status: o.Status}}
	case *coordinationv1.Lease:
		return &digest{lease: new(inspect.LeaseOf(o))}
	}
	d := digest{
		object: translator.Translate(object),
		gang:   found(inspect.GangOf(object)), queue: found(inspect.QueueOf(object)), notice: found(inspect.NoticeOf(object)),
	}
	if d.object == nil && d.gang == nil && d.queue == nil && d.notice == nil {
		return nil
	}
	return &d
}

// digestPod drops, at a glance, the default scheduler's pods that run without a GPU. In a large cluster most do.
func digestPod(pod *corev1.Pod, translator ingest.Translator) *digest {
	mayHaveGPUs := len(pod.Spec.ResourceClaims) > 0 || kai.Shares(pod) || asksForGPUs(pod.Spec.Containers) || asksForGPUs(pod.Spec.InitContainers)
	mayBeOurs := pod.Spec.SchedulerName != corev1.DefaultSchedulerName || translator.Schedules(pod)
	if ingest.HasEnded(pod.Status.Phase) || (pod.Spec.NodeName != "" && !mayHaveGPUs && !mayBeOurs) {
		return nil
	}
	d := &digest{pod: found(inspect.PodAmong(pod, translator.Owners))}
	if mayHaveGPUs {
		translator.SchedulerNames = []string{pod.Spec.SchedulerName} // whether that is berth shows only later
		d.object, d.tolerates = translator.Translate(pod), toleratedBy(pod)
	}
	return d
}

func asksForGPUs(containers []corev1.Container) bool {
	for i := range containers {
		for name := range containers[i].Resources.Requests {
			if strings.Contains(string(name), "/") && (isGPU(name) || name == volcano.VGPU+"-number") {
				return true
			}
		}
	}
	return false
}

// isGPU is narrower than the scheduler's accelerators, which take in every class of devices, and so NICs too.
func isGPU(name corev1.ResourceName) bool {
	class, isClass := classOf(name)
	if !isClass {
		return model.IsAccelerator(name)
	}
	words := strings.FieldsFunc(class, func(r rune) bool { return r == '.' || r == '-' })
	return slices.ContainsFunc(words, func(word string) bool { return model.IsAccelerator(corev1.ResourceName("/" + word)) })
}

// A gpuCount counts once a plain resource that stands for a class, and so is listed under both names.
type gpuCount struct{ plain, byClass float64 }

func (c *gpuCount) add(name corev1.ResourceName, amount float64) {
	switch _, isClass := classOf(name); {
	case !isGPU(name):
	case isClass:
		c.byClass += amount
	default:
		c.plain += amount
	}
}

func (c *gpuCount) total() float64 { return min(max(c.plain, c.byClass), model.MaxAmount) }

// classOf returns the DeviceClass that a resource stands for, if any.
func classOf(name corev1.ResourceName) (string, bool) {
	if class, is := strings.CutPrefix(string(name), resourcev1.ResourceDeviceClassPrefix); is {
		return class, true
	}
	return strings.CutSuffix(string(name), corev1.ResourceClaimsPerClass)
}

func found[T any](value T, is bool) *T {
	if !is {
		return nil
	}
	return &value
}
