// Package ownerref fetches the objects that pods name as their owners, which can be of any kind.
package ownerref

import (
	"context"
	"sync"
	"time"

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
)

const (
	mostOwners  = 10_000
	timeout     = 5 * time.Second
	ownerLife   = 24 * time.Hour
	failureLife = 10 * time.Second
)

// A Key tells an owner from all others.
type Key struct {
	namespace, name, apiVersion, kind string
	uid                               types.UID
}

// KeyOf returns the key of the owner that an object in a namespace refers to.
func KeyOf(namespace string, ref *metav1.OwnerReference) Key {
	return Key{namespace, ref.Name, ref.APIVersion, ref.Kind, ref.UID}
}

// For returns the key of another object of the same kind.
func (k Key) For(other metav1.Object) Key {
	return Key{other.GetNamespace(), other.GetName(), k.apiVersion, k.kind, other.GetUID()}
}

// Resource returns the one that the owner's kind is taken to have.
func (k Key) Resource() schema.GroupVersionResource {
	resource, _ := meta.UnsafeGuessKindToResource(schema.FromAPIVersionAndKind(k.apiVersion, k.kind))
	return resource
}

// Finder reads each owner once, when it is first asked for. It is for those who can wait for that, as a scheduler cannot.
// Any number of goroutines may ask at once.
func Finder(ctx context.Context, client dynamic.Interface) dialect.OwnerFinder {
	type answer = func() (*unstructured.Unstructured, error)
	var mu sync.Mutex
	answers := cache.NewLRUExpireCache(mostOwners)
	return func(namespace string, ref *metav1.OwnerReference) (*unstructured.Unstructured, error) {
		key := KeyOf(namespace, ref)
		mu.Lock()
		item, _ := answers.Get(key)
		read, isAsked := item.(answer)
		if !isAsked {
			read = sync.OnceValues(func() (*unstructured.Unstructured, error) {
				owner, err := Get(ctx, client, key)
				if err != nil {
					answers.Add(key, read, failureLife)
				}
				return owner, err
			})
			answers.Add(key, read, ownerLife)
		}
		mu.Unlock()
		return read()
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

// Get returns an owner without its status and its pods' template.
func Get(ctx context.Context, client dynamic.Interface, key Key) (*unstructured.Unstructured, error) {
	resource := key.Resource()
	if !mayOwnPods(resource, key.name) {
		return nil, apierrors.NewNotFound(resource.GroupResource(), key.name)
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	owner, err := client.Resource(resource).Namespace(key.namespace).Get(ctx, key.name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	owner.SetManagedFields(nil)
	unstructured.RemoveNestedField(owner.Object, "status")
	unstructured.RemoveNestedField(owner.Object, "spec", "template")
	return owner, nil
}
