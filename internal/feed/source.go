package feed

import (
	"context"
	"regexp"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
)

// A Source lists and watches one resource.
type Source struct {
	*cache.ListWatch
	Name              string
	isPaged, isCustom bool
}

// BuiltIn is a resource of Kubernetes' own, in all namespaces.
func BuiltIn(client rest.Interface, resource string) Source {
	return BuiltInWithin(client, resource, metav1.NamespaceAll)
}

// BuiltInWithin is the same in one namespace.
func BuiltInWithin(client rest.Interface, resource, namespace string) Source {
	return Source{ListWatch: cache.NewFilteredListWatchFromClient(client, resource, namespace, func(*metav1.ListOptions) {}), Name: resource}
}

// Custom is a custom resource, in all namespaces. Its objects are decoded one by one, so that a bad one cannot fail a list.
func Custom(client dynamic.Interface, resource schema.GroupVersionResource) Source {
	return CustomWithin(client, resource, metav1.NamespaceAll)
}

// CustomWithin is the same in one namespace.
func CustomWithin(client dynamic.Interface, resource schema.GroupVersionResource, namespace string) Source {
	objects := client.Resource(resource).Namespace(namespace)
	return Source{Name: resource.GroupResource().String(), isCustom: true, ListWatch: &cache.ListWatch{
		ListWithContextFunc:  func(ctx context.Context, o metav1.ListOptions) (runtime.Object, error) { return objects.List(ctx, o) },
		WatchFuncWithContext: func(ctx context.Context, o metav1.ListOptions) (watch.Interface, error) { return objects.Watch(ctx, o) },
	}}
}

const probeTimeout = 30 * time.Second

// Probe lists one object, to learn whether the resource is served and may be read.
func (s Source) Probe(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	_, err := s.ListWithContext(ctx, metav1.ListOptions{Limit: 1})
	return err
}

// Convert gives a custom resource its type.
func Convert(from *unstructured.Unstructured, to Object) error {
	defuse(map[string]any{"spec": from.Object["spec"], "status": from.Object["status"]})
	return runtime.DefaultUnstructuredConverter.FromUnstructured(from.Object, to)
}

var (
	longExponent = regexp.MustCompile(`^([-+]?[0-9.]+[eE][-+]?)0*[1-9][0-9]{2,}$`)
	longDigits   = regexp.MustCompile(`^([-+]?[0-9.]{256})[0-9.]+`) // longer than any name
)

// defuse shortens the numbers and exponents that would take minutes to parse, which a CRD cannot refuse. What was too large
// to count, or too small, still is.
func defuse(fields map[string]any) {
	for _, field := range fields {
		amounts, _ := field.(map[string]any)
		defuse(amounts)
		for name, value := range amounts {
			if text, _ := value.(string); longDigits.MatchString(text) || longExponent.MatchString(text) {
				amounts[name] = longExponent.ReplaceAllString(longDigits.ReplaceAllString(text, "$1"), "${1}99")
			}
		}
	}
}
