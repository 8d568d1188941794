package live

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/singleflight"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/dynamic"

	"berth.dev/berth/internal/ingest/dialect"
	"berth.dev/berth/internal/model"
)

const (
	mostOwners   = 10_000
	ownerTimeout = 5 * time.Second
	ownerLife    = 24 * time.Hour
	failureLife  = 10 * time.Second
)

type ownerKey struct {
	model.Key
	apiVersion, kind string
	uid              types.UID
}

func keyOfOwner(namespace string, ref *metav1.OwnerReference) ownerKey {
	return ownerKey{model.Key{Namespace: namespace, Name: ref.Name}, ref.APIVersion, ref.Kind, ref.UID}
}

// FindOwners reads each owner once, when it is first asked for. It is for those who can wait for that, as a scheduler
// cannot. Any number of goroutines may ask at once.
func FindOwners(ctx context.Context, client dynamic.Interface) dialect.OwnerFinder {
	type answer struct {
		owner *unstructured.Unstructured
		err   error
	}
	answers := cache.NewLRUExpireCache(mostOwners)
	var requests singleflight.Group
	return func(namespace string, ref *metav1.OwnerReference) (*unstructured.Unstructured, error) {
		key := keyOfOwner(namespace, ref)
		item, _, _ := requests.Do(fmt.Sprintf("%q", []string{namespace, ref.APIVersion, ref.Kind, ref.Name, string(ref.UID)}), func() (any, error) {
			if known, is := answers.Get(key); is {
				return known, nil
			}
			owner, err := getOwner(ctx, client, key)
			life := ownerLife
			if err != nil {
				life = failureLife
			}
			answers.Add(key, answer{owner, err}, life)
			return answer{owner, err}, nil
		})
		known, _ := item.(answer)
		return known.owner, known.err
	}
}

// mayOwnPods checks a reference that a tenant wrote, and that the API server did not check, before it becomes a path.
func mayOwnPods(resource schema.GroupVersionResource, name string) bool {
	isName := func(text string) bool { return len(validation.IsDNS1123Subdomain(text)) == 0 }
	if resource.Group == "" { // the rest of that group includes Secrets
		return resource.Version == "v1" && (resource.Resource == "pods" || resource.Resource == "replicationcontrollers") && isName(name)
	}
	return isName(resource.Group) && isName(resource.Version) && isName(resource.Resource) && isName(name)
}

func getOwner(ctx context.Context, client dynamic.Interface, key ownerKey) (*unstructured.Unstructured, error) {
	resource, _ := meta.UnsafeGuessKindToResource(schema.FromAPIVersionAndKind(key.apiVersion, key.kind))
	if !mayOwnPods(resource, key.Name) {
		return nil, apierrors.NewNotFound(resource.GroupResource(), key.Name)
	}
	ctx, cancel := context.WithTimeout(ctx, ownerTimeout)
	defer cancel()
	owner, err := client.Resource(resource).Namespace(key.Namespace).Get(ctx, key.Name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	owner.SetManagedFields(nil)
	unstructured.RemoveNestedField(owner.Object, "status")
	unstructured.RemoveNestedField(owner.Object, "spec", "template")
	return owner, nil
}
