package live

import (
	"context"
	"regexp"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	resourcev1 "k8s.io/api/resource/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/model"
)

// watches holds what was last seen of the objects that berth writes to.
type watches struct {
	pods   seen[*podNote]
	gangs  seen[gangNote]
	queues seen[v1alpha1.QueueStatus]
}

// A digest is all that is kept of an API object: what the model needs, and a note for writing to it.
type digest[Note any] struct {
	model.Key
	uid     types.UID
	version string
	object  model.Object
	note    Note
}

// GetObjectMeta lets an informer find the digest's name.
func (d *digest[Note]) GetObjectMeta() metav1.Object {
	return &metav1.ObjectMeta{Namespace: d.Namespace, Name: d.Name, UID: d.uid, ResourceVersion: d.version}
}

type seen[Note any] struct{ store cache.Store }

// get returns the digest of an object, or nil.
func (s seen[Note]) get(key model.Key) *digest[Note] {
	item, _, _ := s.store.GetByKey(cache.ObjectName(key).String())
	d, _ := item.(*digest[Note])
	return d
}

// watch starts the informers, and waits until the engine has seen every object. It reports false if the context ends first.
func (s *scheduler) watch(ctx context.Context, workers *sync.WaitGroup) bool {
	w := &watcher{scheduler: s}
	core := s.clients.core.RESTClient()
	s.watches.pods = follow(w, builtIn(core, "pods"), &corev1.Pod{}, s.notePod, s.reporter.podSeen)
	s.watches.gangs = follow(w, w.custom(v1alpha1.Gangs), &v1alpha1.Gang{}, noteGang, s.reporter.gangSeen)
	s.watches.queues = follow(w, w.custom(v1alpha1.Queues), &v1alpha1.Queue{}, noteQueue, s.reporter.queueSeen)
	read(w, builtIn(core, "nodes"), &corev1.Node{})
	read(w, builtIn(core, "resourcequotas"), &corev1.ResourceQuota{})
	read(w, builtIn(s.clients.policy.RESTClient(), "poddisruptionbudgets"), &policyv1.PodDisruptionBudget{})
	read(w, builtIn(s.clients.apps.RESTClient(), "daemonsets"), &appsv1.DaemonSet{})
	read(w, builtIn(core, "namespaces"), &corev1.Namespace{})
	read(w, builtIn(s.clients.scheduling.RESTClient(), "priorityclasses"), &schedulingv1.PriorityClass{})
	w.readVolumes()
	w.readDevices(ctx)

	var synced []cache.DoneChecker
	for _, informer := range w.informers {
		workers.Go(func() { informer.RunWithContext(ctx) })
		synced = append(synced, informer.HasSyncedChecker())
	}
	return cache.WaitFor(ctx, "", synced...)
}

func (w *watcher) readVolumes() {
	core, storage := w.clients.core.RESTClient(), w.clients.storage.RESTClient()
	read(w, builtIn(core, "persistentvolumes"), &corev1.PersistentVolume{})
	read(w, builtIn(core, "persistentvolumeclaims"), &corev1.PersistentVolumeClaim{})
	read(w, builtIn(storage, "storageclasses"), &storagev1.StorageClass{})
	read(w, builtIn(storage, "csinodes"), &storagev1.CSINode{})
	read(w, builtIn(storage, "csidrivers"), &storagev1.CSIDriver{})
	read(w, builtIn(storage, "csistoragecapacities"), &storagev1.CSIStorageCapacity{})
	read(w, builtIn(storage, "volumeattachments"), &storagev1.VolumeAttachment{})
}

// readDevices passes over the kinds that this version of Kubernetes does not serve.
func (w *watcher) readDevices(ctx context.Context) {
	for resource, blank := range map[string]apiObject{
		"deviceclasses": &resourcev1.DeviceClass{}, "resourceslices": &resourcev1.ResourceSlice{},
		"resourceclaims": &resourcev1.ResourceClaim{}, "devicetaintrules": &resourcev1.DeviceTaintRule{},
	} {
		from := builtIn(w.clients.resource.RESTClient(), resource)
		_ = wait.PollUntilContextCancel(ctx, time.Second, true, func(ctx context.Context) (isCertain bool, _ error) { // ends only with the context
			_, err := from.ListWithContext(ctx, metav1.ListOptions{Limit: 1})
			if err == nil {
				read(w, from, blank)
			} else if !apierrors.IsNotFound(err) {
				w.log.Warn("cannot tell whether a resource is served", "resource", resource, "error", err)
				return false, nil
			}
			return true, nil
		})
	}
}

type watcher struct {
	*scheduler
	informers []cache.Controller
}

// A source lists and watches one resource.
type source struct {
	*cache.ListWatch
	unstructured bool
}

func builtIn(client rest.Interface, resource string) source {
	return source{ListWatch: cache.NewListWatchFromClient(client, resource, metav1.NamespaceAll, fields.Everything())}
}

func (w *watcher) custom(resource schema.GroupVersionResource) source {
	client := w.clients.custom.Resource(resource)
	return source{unstructured: true, ListWatch: &cache.ListWatch{
		ListWithContextFunc:  func(ctx context.Context, o metav1.ListOptions) (runtime.Object, error) { return client.List(ctx, o) },
		WatchFuncWithContext: func(ctx context.Context, o metav1.ListOptions) (watch.Interface, error) { return client.Watch(ctx, o) },
	}}
}

type apiObject interface {
	runtime.Object
	metav1.Object
}

// read is follow for a kind that berth never writes to.
func read[Object apiObject](w *watcher, from source, blank Object) {
	follow(w, from, blank, func(Object) struct{} { return struct{}{} }, func(*digest[struct{}]) {})
}

// follow feeds one kind of object to the engine. Objects are digested as they are decoded, so no whole one is kept.
// It calls updated for each version, since what berth wrote there may have been overtaken.
func follow[Object apiObject, Note any](w *watcher, from source, blank Object, note func(Object) Note, updated func(*digest[Note])) seen[Note] {
	digestOf := func(o Object) *digest[Note] {
		return &digest[Note]{model.Key{Namespace: o.GetNamespace(), Name: o.GetName()}, o.GetUID(), o.GetResourceVersion(), w.translator.Translate(o), note(o)}
	}
	options := cache.InformerOptions{ListerWatcher: from.ListWatch, ObjectType: blank}
	if from.unstructured {
		options.ObjectType = &unstructured.Unstructured{}
	}
	options.Transform = func(item any) (any, error) {
		switch o := item.(type) {
		case *unstructured.Unstructured:
			defuse(o)
			typed, _ := blank.DeepCopyObject().(Object)
			if err := runtime.DefaultUnstructuredConverter.FromUnstructured(o.Object, typed); err != nil {
				w.log.Error("cannot read an object, so it counts as missing", "kind", o.GetKind(), "object", cache.MetaObjectToName(o), "error", err)
				return &digest[Note]{Key: model.Key{Namespace: o.GetNamespace(), Name: o.GetName()}}, nil
			}
			return digestOf(typed), nil
		case Object:
			return digestOf(o), nil
		default:
			return item, nil
		}
	}
	change := func(before, after any) {
		if unknown, is := before.(cache.DeletedFinalStateUnknown); is {
			before = unknown.Obj
		}
		old, _ := before.(*digest[Note])
		now, _ := after.(*digest[Note])
		w.tell(func(e *engine.Engine) {
			if now != nil && now.object != nil {
				e.Set(now.object)
			} else if old != nil && old.object != nil {
				e.Remove(old.object)
			}
		})
		if now != nil {
			updated(now)
		}
	}
	options.Handler = cache.ResourceEventHandlerFuncs{
		AddFunc:    func(now any) { change(nil, now) },
		UpdateFunc: change,
		DeleteFunc: func(old any) { change(old, nil) },
	}
	store, informer := cache.NewInformerWithOptions(options)
	w.informers = append(w.informers, informer)
	return seen[Note]{store}
}

var longExponent = regexp.MustCompile(`^([-+]?[0-9.]+[eE][-+]?)0*[1-9][0-9]{2,}$`)

// defuse shortens the exponents that would take minutes to parse, which a CRD cannot refuse. What was too large
// to count, or too small, still is.
func defuse(o *unstructured.Unstructured) {
	spec, _ := o.Object["spec"].(map[string]any)
	defuseFields(spec)
}

func defuseFields(fields map[string]any) {
	for _, field := range fields {
		amounts, _ := field.(map[string]any)
		defuseFields(amounts)
		for name, value := range amounts {
			if text, _ := value.(string); longExponent.MatchString(text) {
				amounts[name] = longExponent.ReplaceAllString(text, "${1}99")
			}
		}
	}
}
