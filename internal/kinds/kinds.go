// Package kinds lists the kinds of API object that berth reads, for all who watch, decode or save them.
// ingest.Kinds adds those of other schedulers.
package kinds

import (
	"reflect"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	policyv1 "k8s.io/api/policy/v1"
	resourcev1 "k8s.io/api/resource/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"berth.dev/berth/api/v1alpha1"
)

// Native holds the kinds of Kubernetes and of berth, in the order in which a snapshot has them.
var Native = []Kind{
	Of[corev1.Node]("v1", "nodes", Cluster, Basic),
	Of[corev1.Namespace]("v1", "namespaces", Cluster, Basic),
	Pods,
	Of[corev1.ResourceQuota]("v1", "resourcequotas", Namespaced, Basic),
	Of[schedulingv1.PriorityClass]("scheduling.k8s.io/v1", "priorityclasses", Cluster, Basic),
	Of[policyv1.PodDisruptionBudget]("policy/v1", "poddisruptionbudgets", Namespaced, Basic),
	Of[appsv1.DaemonSet]("apps/v1", "daemonsets", Namespaced, Basic),

	Of[appsv1.Deployment]("apps/v1", "deployments", Namespaced, Workload),
	Of[appsv1.ReplicaSet]("apps/v1", "replicasets", Namespaced, Workload),
	Of[appsv1.StatefulSet]("apps/v1", "statefulsets", Namespaced, Workload),
	Jobs,

	Of[corev1.PersistentVolume]("v1", "persistentvolumes", Cluster, Volumes),
	Of[corev1.PersistentVolumeClaim]("v1", "persistentvolumeclaims", Namespaced, Volumes),
	Of[storagev1.StorageClass]("storage.k8s.io/v1", "storageclasses", Cluster, Volumes),
	Of[storagev1.CSINode]("storage.k8s.io/v1", "csinodes", Cluster, Volumes),
	Of[storagev1.CSIDriver]("storage.k8s.io/v1", "csidrivers", Cluster, Volumes),
	Of[storagev1.CSIStorageCapacity]("storage.k8s.io/v1", "csistoragecapacities", Namespaced, Volumes),
	Of[storagev1.VolumeAttachment]("storage.k8s.io/v1", "volumeattachments", Cluster, Volumes),

	Of[resourcev1.DeviceClass]("resource.k8s.io/v1", "deviceclasses", Cluster, Devices),
	Of[resourcev1.DeviceTaintRule]("resource.k8s.io/v1", "devicetaintrules", Cluster, Devices),
	Of[resourcev1.ResourceSlice]("resource.k8s.io/v1", "resourceslices", Cluster, Devices),
	Of[resourcev1.ResourceClaim]("resource.k8s.io/v1", "resourceclaims", Namespaced, Devices),
	Of[resourcev1.ResourceClaimTemplate]("resource.k8s.io/v1", "resourceclaimtemplates", Namespaced, Context),

	Events,
	Pools,
	Windows,
	Queues,
	Gangs,
}

// The kinds that some reader treats apart.
var (
	Pods   = Of[corev1.Pod]("v1", "pods", Namespaced, Basic)
	Jobs   = Of[batchv1.Job]("batch/v1", "jobs", Namespaced, Workload)
	Events = Of[eventsv1.Event]("events.k8s.io/v1", "events", Namespaced, Context)
	Queues = Of[v1alpha1.Queue](v1alpha1.GroupVersion.String(), v1alpha1.Queues.Resource, Cluster, Own)
	Gangs  = Of[v1alpha1.Gang](v1alpha1.GroupVersion.String(), v1alpha1.Gangs.Resource, Namespaced, Own)
	// Pools and Windows are optional, so that a cluster whose CRDs are older than they are still works.
	Pools   = Of[v1alpha1.Pool](v1alpha1.GroupVersion.String(), v1alpha1.Pools.Resource, Cluster, Optional)
	Windows = Of[v1alpha1.Window](v1alpha1.GroupVersion.String(), v1alpha1.Windows.Resource, Cluster, Optional)
)

// A Kind is one version of one resource.
type Kind struct {
	schema.GroupVersionKind
	Resource schema.GroupVersionResource
	Scope    Scope
	Role     Role
	New      func() Object
}

// An Object is one of the API's.
type Object interface {
	runtime.Object
	metav1.Object
}

// Scope is where the objects of a kind live.
type Scope bool

// The scopes.
const (
	Cluster    Scope = false
	Namespaced Scope = true
)

// Role is what a kind is to berth.
type Role uint8

const (
	// Basic kinds are in every cluster, and the engine reads them.
	Basic Role = iota
	// Volumes are too, and are for rules/volumes.
	Volumes
	// Devices are for rules/devices. An older cluster lacks them.
	Devices
	// Own kinds are berth's, and the scheduler does not start without them.
	Own
	// Optional kinds may be installed at any time, or never.
	Optional
	// Workload kinds are read only from manifests, for the pods that their controllers would make. Jobs are followed too.
	Workload
	// Context kinds are in manifests and snapshots, but are nothing to the engine.
	Context
)

// Of describes the kind that has a type's name.
func Of[T any, P interface {
	*T
	Object
}](apiVersion, plural string, scope Scope, role Role) Kind {
	in, err := schema.ParseGroupVersion(apiVersion)
	utilruntime.Must(err)
	return Kind{in.WithKind(reflect.TypeFor[T]().Name()), in.WithResource(plural), scope, role, func() Object { return P(new(T)) }}
}

// Name is that of the kind's resource in any version, such as pods or queues.scheduling.berth.dev.
func (k Kind) Name() string { return k.Resource.GroupResource().String() }

// IsCustom reports whether client-go lacks the kind's type, so that it is read as unstructured.
func (k Kind) IsCustom() bool { return k.Role == Own || k.Role == Optional }
