package snapshot

import (
	"reflect"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	policyv1 "k8s.io/api/policy/v1"
	resourcev1 "k8s.io/api/resource/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/feed"
	"berth.dev/berth/internal/ingest"
)

type object = feed.Object

// A kind is one that is saved.
type kind struct {
	schema.GroupVersionKind
	resource string
	isCustom bool
	new      func() object
	// body returns a new object with what is saved besides metadata, or nil if this one is not saved at all.
	body func(runtime.Object) object
}

var kinds = slices.Concat([]kind{
	builtIn(corev1.SchemeGroupVersion, "nodes", node),
	builtIn(corev1.SchemeGroupVersion, "namespaces", func(*corev1.Namespace) *corev1.Namespace { return &corev1.Namespace{} }),
	builtIn(corev1.SchemeGroupVersion, "pods", pod),
	builtIn(corev1.SchemeGroupVersion, "resourcequotas", quota),
	builtIn(schedulingv1.SchemeGroupVersion, "priorityclasses", priorityClass),
	builtIn(policyv1.SchemeGroupVersion, "poddisruptionbudgets", budget),
	builtIn(appsv1.SchemeGroupVersion, "daemonsets", daemonSet),

	builtIn(corev1.SchemeGroupVersion, "persistentvolumes", persistentVolume),
	builtIn(corev1.SchemeGroupVersion, "persistentvolumeclaims", volumeClaim),
	builtIn(storagev1.SchemeGroupVersion, "storageclasses", storageClass),
	builtIn(storagev1.SchemeGroupVersion, "csinodes", csiNode),
	builtIn(storagev1.SchemeGroupVersion, "csidrivers", csiDriver),
	builtIn(storagev1.SchemeGroupVersion, "csistoragecapacities", storageCapacity),
	builtIn(storagev1.SchemeGroupVersion, "volumeattachments", attachment),

	builtIn(resourcev1.SchemeGroupVersion, "deviceclasses", deviceClass),
	builtIn(resourcev1.SchemeGroupVersion, "devicetaintrules", taintRule),
	builtIn(resourcev1.SchemeGroupVersion, "resourceslices", resourceSlice),
	builtIn(resourcev1.SchemeGroupVersion, "resourceclaims", deviceClaim),
	builtIn(resourcev1.SchemeGroupVersion, "resourceclaimtemplates", claimTemplate),

	builtIn(eventsv1.SchemeGroupVersion, "events", evictionEvent),

	custom(v1alpha1.Queues, "Queue", func() object { return &v1alpha1.Queue{} }),
	custom(v1alpha1.Gangs, "Gang", func() object { return &v1alpha1.Gang{} }),
}, foreignKinds())

func builtIn[T any, P interface {
	*T
	object
}](version schema.GroupVersion, resource string, body func(P) P) kind {
	return kind{
		GroupVersionKind: version.WithKind(reflect.TypeFor[T]().Name()), resource: resource,
		new: func() object { return P(new(T)) },
		body: func(o runtime.Object) object {
			whole, _ := o.(P)
			if saved := body(whole); saved != nil {
				return saved
			}
			return nil
		},
	}
}

// custom kinds need no allow-list but their types, which have only the fields that berth reads or writes.
func custom(resource schema.GroupVersionResource, name string, blank func() object) kind {
	return kind{
		GroupVersionKind: resource.GroupVersion().WithKind(name), resource: resource.Resource, isCustom: true, new: blank,
		body: func(o runtime.Object) object {
			saved, _ := o.DeepCopyObject().(object)
			return saved
		},
	}
}

func foreignKinds() (kinds []kind) {
	for _, k := range ingest.ForeignKinds() {
		kinds = append(kinds, custom(k.Resource, k.Kind, func() object { return k.New() }))
	}
	return kinds
}

func kindOf(gvk schema.GroupVersionKind) *kind {
	for i := range kinds {
		if kinds[i].GroupVersionKind == gvk {
			return &kinds[i]
		}
	}
	return nil
}

func isSaved(gvk schema.GroupVersionKind) bool { return kindOf(gvk) != nil }

// trim returns what is saved of an object, or nil. The two may share memory.
func trim(whole runtime.Object) runtime.Object {
	k := kindOf(whole.GetObjectKind().GroupVersionKind())
	if k == nil {
		return nil
	}
	saved := k.body(whole)
	if saved == nil {
		return nil
	}
	saved.GetObjectKind().SetGroupVersionKind(k.GroupVersionKind)
	*metaOf(saved) = metadata(metaOf(whole))
	return saved
}

// metaOf relies on every kind embedding its metadata.
func metaOf(o runtime.Object) *metav1.ObjectMeta {
	accessor, _ := o.(metav1.ObjectMetaAccessor)
	meta, _ := accessor.GetObjectMeta().(*metav1.ObjectMeta)
	return meta
}

// mapped returns what a function makes of each item.
func mapped[From, To any](items []From, convert func(*From) To) (converted []To) {
	for i := range items {
		converted = append(converted, convert(&items[i]))
	}
	return converted
}

// optional is mapped for a field that may be unset.
func optional[T any](field *T, convert func(*T) T) *T {
	if field == nil {
		return nil
	}
	return new(convert(field))
}
