package live

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/client-go/dynamic"

	"berth.dev/berth/internal/ingest/dialect"
)

// Owners are read while the watch of pods waits, so each is read once, and a failure is not repeated at once.
const (
	mostOwners   = 10_000
	ownerTimeout = 5 * time.Second
	ownerLife    = 24 * time.Hour
	failureLife  = 10 * time.Second
)

// FindOwners reads owners as they are asked for. They can be of any kind, and most clusters need none, so none is watched.
func FindOwners(ctx context.Context, client dynamic.Interface) dialect.OwnerFinder {
	type answer struct {
		owner *unstructured.Unstructured
		err   error
	}
	answers := cache.NewLRUExpireCache(mostOwners)
	return func(namespace string, ref *metav1.OwnerReference) (*unstructured.Unstructured, error) {
		key := [...]string{namespace, ref.Kind, ref.Name, string(ref.UID)}
		item, _ := answers.Get(key)
		if known, is := item.(answer); is {
			return known.owner, known.err
		}
		ctx, cancel := context.WithTimeout(ctx, ownerTimeout)
		defer cancel()
		resource, _ := meta.UnsafeGuessKindToResource(schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind))
		owner, err := client.Resource(resource).Namespace(namespace).Get(ctx, ref.Name, metav1.GetOptions{})
		if err != nil {
			answers.Add(key, answer{err: err}, failureLife)
			return nil, err
		}
		owner.SetManagedFields(nil)
		unstructured.RemoveNestedField(owner.Object, "status")
		unstructured.RemoveNestedField(owner.Object, "spec", "template")
		answers.Add(key, answer{owner: owner}, ownerLife)
		return owner, nil
	}
}
