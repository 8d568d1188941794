package feed

import (
	"cmp"
	"context"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"berth.dev/berth/internal/kinds"
)

// A Source lists and watches one resource.
type Source struct {
	*cache.ListWatch
	Name              string
	isPaged, isCustom bool
	metadata          metadata.ResourceInterface
}

// A Reader makes the sources of one cluster.
type Reader struct {
	// BuiltIn is of no API group, so each request gives its whole path.
	BuiltIn rest.Interface
	// Custom objects are decoded one by one, so that a bad one cannot fail a list.
	Custom dynamic.Interface

	metadata metadata.Interface
}

// NewReader makes no request.
func NewReader(cluster *rest.Config) (Reader, error) {
	config := rest.CopyConfig(cluster)
	config.NegotiatedSerializer = scheme.Codecs.WithoutConversion()
	builtIn, err1 := rest.UnversionedRESTClientFor(config)
	custom, err2 := dynamic.NewForConfig(cluster)
	partial, err3 := metadata.NewForConfig(cluster)
	return Reader{builtIn, custom, partial}, cmp.Or(err1, err2, err3)
}

// All is the objects of a kind, in every namespace.
func (r Reader) All(kind kinds.Kind) Source { return r.Within(kind, metav1.NamespaceAll) }

// Within is those in one namespace, if the kind has any.
func (r Reader) Within(kind kinds.Kind, namespace string) Source {
	if kind.Scope == kinds.Cluster {
		namespace = metav1.NamespaceAll
	}
	from := Source{Name: kind.Name(), isCustom: kind.IsCustom(), metadata: r.metadata.Resource(kind.Resource).Namespace(namespace)}
	group := apiGroup{r.BuiltIn, kind.GroupVersion()}
	if from.isCustom {
		objects := r.Custom.Resource(kind.Resource).Namespace(namespace)
		from.ListWatch = &cache.ListWatch{
			ListWithContextFunc: func(ctx context.Context, o metav1.ListOptions) (runtime.Object, error) { return objects.List(ctx, o) },
			WatchFuncWithContext: func(ctx context.Context, o metav1.ListOptions) (watch.Interface, error) {
				return watchEncoded(ctx, group.Get().Namespace(namespace).Resource(kind.Resource.Resource), o)
			},
		}
		return from
	}
	from.ListWatch = cache.NewFilteredListWatchFromClient(group, kind.Resource.Resource, namespace, func(*metav1.ListOptions) {})
	return from
}

// Metadata is that of the objects of any resource, in every namespace.
func (r Reader) Metadata(resource schema.GroupVersionResource) Source {
	objects := r.metadata.Resource(resource)
	return Source{Name: resource.GroupResource().String(), metadata: objects, ListWatch: &cache.ListWatch{
		ListWithContextFunc:  func(ctx context.Context, o metav1.ListOptions) (runtime.Object, error) { return objects.List(ctx, o) },
		WatchFuncWithContext: objects.Watch,
	}}
}

// Selected is those of a source's objects that a label selector and a field selector pick.
func (s Source) Selected(labels, fields string) Source {
	all := s.ListWatch
	s.ListWatch = &cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, o metav1.ListOptions) (runtime.Object, error) {
			o.LabelSelector, o.FieldSelector = labels, fields
			return all.ListWithContext(ctx, o)
		},
		WatchFuncWithContext: func(ctx context.Context, o metav1.ListOptions) (watch.Interface, error) {
			o.LabelSelector, o.FieldSelector = labels, fields
			return all.WatchWithContext(ctx, o)
		},
	}
	return s
}

// An apiGroup makes the requests for one version of one group.
type apiGroup struct {
	client  rest.Interface
	version schema.GroupVersion
}

func (g apiGroup) Get() *rest.Request {
	if g.version.Group == "" {
		return g.client.Get().AbsPath("/api", g.version.Version)
	}
	return g.client.Get().AbsPath("/apis", g.version.String())
}

const probeTimeout = 30 * time.Second

// Probe lists one object, to learn whether the resource is served and may be read.
func (s Source) Probe(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	_, err := s.ListWithContext(ctx, metav1.ListOptions{Limit: 1})
	return err
}

// Serves asks discovery, for those who must tell a kind that is missing from one that is forbidden: a list is refused
// whether or not its resource exists. Anyone may ask, so a refusal is that of a server which has yet to read its roles.
func (r Reader) Serves(ctx context.Context, kind kinds.Kind) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	var served metav1.APIResourceList
	err := apiGroup{r.BuiltIn, kind.GroupVersion()}.Get().MaxRetries(0).Do(ctx).Into(&served)
	if apierrors.IsNotFound(err) {
		return false, nil
	}
	return slices.ContainsFunc(served.APIResources, func(r metav1.APIResource) bool { return r.Name == kind.Resource.Resource }), err
}
