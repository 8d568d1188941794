package snapshot

import (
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

	"berth.dev/berth/internal/feed"
	"berth.dev/berth/internal/ingest"
	"berth.dev/berth/internal/kinds"
)

type object = feed.Object

// savedKind returns the kind of that name, if it is saved. A workload is saved only as its pods' owner.
func savedKind(name schema.GroupVersionKind) (kind kinds.Kind, isSaved bool) {
	kind, isRead := ingest.KindOf(name)
	return kind, isRead && kind.Role != kinds.Workload
}

// trim returns what is saved of an object, or nil. The two may share memory.
func trim(whole runtime.Object) runtime.Object {
	kind, isSaved := savedKind(whole.GetObjectKind().GroupVersionKind())
	if !isSaved {
		return nil
	}
	saved := allowed(whole)
	if kind.IsCustom() { // its type has only the fields that berth reads or writes
		saved = whole.DeepCopyObject()
	}
	if saved == nil {
		return nil
	}
	saved.GetObjectKind().SetGroupVersionKind(kind.GroupVersionKind)
	*metaOf(saved) = metadata(metaOf(whole))
	return saved
}

// allowed returns a new object with what is saved of a built-in one besides metadata, or nil if it is not saved at all.
func allowed(whole runtime.Object) runtime.Object {
	switch o := whole.(type) {
	case *corev1.Namespace:
		return &corev1.Namespace{}
	case *corev1.Node:
		return node(o)
	case *corev1.Pod:
		return pod(o)
	case *corev1.ResourceQuota:
		return quota(o)
	case *schedulingv1.PriorityClass:
		return priorityClass(o)
	case *policyv1.PodDisruptionBudget:
		return budget(o)
	case *appsv1.DaemonSet:
		return daemonSet(o)
	case *corev1.PersistentVolume:
		return persistentVolume(o)
	case *corev1.PersistentVolumeClaim:
		return volumeClaim(o)
	case *storagev1.StorageClass:
		return storageClass(o)
	case *storagev1.CSINode:
		return csiNode(o)
	case *storagev1.CSIDriver:
		return csiDriver(o)
	case *storagev1.CSIStorageCapacity:
		return storageCapacity(o)
	case *storagev1.VolumeAttachment:
		return attachment(o)
	case *resourcev1.DeviceClass:
		return deviceClass(o)
	case *resourcev1.DeviceTaintRule:
		return taintRule(o)
	case *resourcev1.ResourceSlice:
		return resourceSlice(o)
	case *resourcev1.ResourceClaim:
		return deviceClaim(o)
	case *resourcev1.ResourceClaimTemplate:
		return claimTemplate(o)
	case *eventsv1.Event:
		return evictionEvent(o)
	default:
		return nil
	}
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
