package live

import (
	"context"
	"fmt"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"

	"berth.dev/berth/internal/ingest"
	"berth.dev/berth/internal/ingest/autoscaler"
	"berth.dev/berth/internal/ingest/kai"
	"berth.dev/berth/internal/kinds"
	"berth.dev/berth/internal/model"
)

// mostProbes is how often berth asks for a resource that it expects: a new CRD takes a moment to be served.
const mostProbes = 10

var definitions = schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}

// An optionalResource is one of another scheduler's, or Pools or Windows, which the cluster may or may not serve.
type optionalResource struct {
	versions []kinds.Kind

	mu sync.Mutex
	// served and objects are set once it is followed.
	served  schema.GroupVersionResource
	objects seen[foreignNote]
}

// optionalResources are by the name that a CRD has.
type optionalResources map[string]*optionalResource

func newOptionalResources() optionalResources {
	resources := optionalResources{autoscaler.Requests.Name(): {versions: []kinds.Kind{autoscaler.Requests}}}
	for name, versions := range ingest.OptionalResources() {
		resources[name] = &optionalResource{versions: versions}
	}
	return resources
}

func (f *optionalResource) followed() (schema.GroupVersionResource, seen[foreignNote], bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.served, f.objects, f.objects.feed != nil
}

// discover follows the optional resources that are served now, and those whose CRDs come later. What it returns waits
// until the engine has seen the former, without which it would take running gangs for loose pods.
func (m *mirror) discover(ctx context.Context, workers *sync.WaitGroup) (wait func()) {
	if !m.isOnlooker {
		m.changed(func(yield func(before, after model.Object) bool) { yield(nil, noKAIBinder) }, func() {})
	}
	var first sync.WaitGroup
	var probes *lane[string]
	settled := map[string]func(){}
	for name := range m.optional {
		first.Add(1)
		settled[name] = sync.OnceFunc(first.Done)
		context.AfterFunc(ctx, settled[name])
	}
	var defined, forbidden sync.Map
	probes = newLane(len(m.optional), func(ctx context.Context, name string) (again bool) {
		err := m.followOptional(ctx, m.optional[name])
		switch _, isDefined := defined.Load(name); {
		case err == nil:
		case apierrors.IsNotFound(err):
			again = isDefined && probes.NumRequeues(name) < mostProbes
		case apierrors.IsForbidden(err):
			if !isDefined {
				break
			}
			if _, isKnown := forbidden.Swap(name, true); !isKnown {
				m.log.Warn("may not read an optional resource, so it counts as missing", "resource", name)
			}
			probes.AddAfter(name, time.Minute)
		default:
			m.log.Warn("cannot tell whether a resource is served", "resource", name, "error", err)
			if again = true; probes.NumRequeues(name) < mostProbes { // after that, the others' pods do not wait for it
				return again
			}
		}
		settled[name]()
		return again
	})
	for name := range m.optional {
		probes.Add(name)
	}
	probes.start(ctx, workers)
	workers.Go(func() {
		m.watchDefinitions(ctx, func(name string) {
			if m.optional[name] != nil {
				defined.Store(name, true)
				probes.Add(name)
			}
		})
	})
	return first.Wait
}

// followOptional returns once the engine has seen a resource's objects, in the first version that is served.
func (m *mirror) followOptional(ctx context.Context, f *optionalResource) error {
	if _, _, is := f.followed(); is {
		return nil
	}
	kind, err := m.servedVersion(ctx, f)
	if err != nil {
		return err
	}
	from := m.clients.reader.All(kind)
	open := from.WatchFuncWithContext
	from.WatchFuncWithContext = func(ctx context.Context, o metav1.ListOptions) (watch.Interface, error) {
		changes, err := open(ctx, o)
		if apierrors.IsNotFound(err) {
			if now, err := m.servedVersion(ctx, f); err == nil && now.Version != kind.Version {
				m.giveUp(fmt.Errorf("%s is now served as %s, which takes a restart", from.Name, now.Version))
			}
		}
		return changes, err
	}
	f.mu.Lock() // whoever hears of its first object must find it followed
	objects := follow(ctx, m, from, kind.New(), m.noteForeign, func(r *reporter, d *digest[foreignNote]) { r.foreignSeen(f, d) })
	f.served, f.objects = kind.Resource, objects
	f.mu.Unlock()
	await(ctx, objects.feed.Synced())
	if kind.Resource == autoscaler.Requests.Resource && !m.isOnlooker {
		m.changed(func(yield func(before, after model.Object) bool) { yield(nil, &model.Autoscaler{}) }, func() {})
	}
	if kind.Resource == kai.BindRequests.Resource {
		m.changed(func(yield func(before, after model.Object) bool) { yield(noKAIBinder, nil) }, func() {})
	}
	if writer := m.writer.Load(); writer != nil {
		writer.setUp.Add(struct{}{})
	}
	m.log.Info("following an optional resource", "resource", kind.Resource.GroupResource(), "version", kind.Version)
	return nil
}

func (m *mirror) servedVersion(ctx context.Context, f *optionalResource) (kind kinds.Kind, err error) {
	for _, kind = range f.versions {
		if err = m.clients.reader.All(kind).Probe(ctx); !apierrors.IsNotFound(err) {
			break
		}
	}
	return kind, err
}

// watchDefinitions names each CRD as it comes or changes. It reads only their metadata.
func (m *mirror) watchDefinitions(ctx context.Context, changed func(name string)) {
	tell := func(item any) {
		if crd, is := item.(*metav1.PartialObjectMetadata); is {
			changed(crd.Name)
		}
	}
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: m.clients.reader.Metadata(definitions).ListWatch,
		ObjectType:    &metav1.PartialObjectMetadata{},
		Transform: func(item any) (any, error) {
			if crd, is := item.(*metav1.PartialObjectMetadata); is {
				crd.Annotations, crd.ManagedFields = nil, nil // the last applied schema is large
			}
			return item, nil
		},
		Handler: cache.ResourceEventHandlerFuncs{AddFunc: tell, UpdateFunc: func(_, now any) { tell(now) }},
	})
	informer.RunWithContext(ctx)
}
