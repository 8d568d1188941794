package snapshot

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/pager"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/feed"
	"berth.dev/berth/internal/ownerref"
)

// A cluster lists objects, a page at a time.
type cluster struct {
	builtIn rest.Interface
	custom  dynamic.Interface
	warn    func(error)
}

// FromCluster returns a cluster as it is now. It warns of what it has to leave out.
func FromCluster(ctx context.Context, base *rest.Config, warn func(error)) (Source, error) {
	config := feed.Tuned(base)
	custom, err := dynamic.NewForConfig(config)
	if err != nil {
		return Source{}, err
	}
	config.NegotiatedSerializer = scheme.Codecs.WithoutConversion()
	builtIn, err := rest.UnversionedRESTClientFor(config)
	if err != nil {
		return Source{}, err
	}
	c := &cluster{builtIn, custom, warn}
	find, unread := ownerref.Finder(ctx, custom), map[string]bool{}
	return Source{
		Time:    time.Now(),
		Objects: func(yield func(runtime.Object, error) bool) { c.listAll(ctx, yield) },
		Owners: func(namespace string, ref *metav1.OwnerReference) (*unstructured.Unstructured, error) {
			owner, err := find(namespace, ref)
			if err != nil && !apierrors.IsNotFound(err) && !unread[ref.Kind] {
				unread[ref.Kind] = true
				warn(fmt.Errorf("pods' owners of kind %q: %w", ref.Kind, err))
			}
			return owner, err
		},
	}, nil
}

func (c *cluster) listAll(ctx context.Context, yield func(runtime.Object, error) bool) {
	listed := map[schema.GroupKind]bool{}
	for _, k := range kinds {
		if listed[k.GroupKind()] { // in a newer version
			continue
		}
		wanted, name := true, schema.GroupResource{Group: k.Group, Resource: k.resource}
		err := c.list(ctx, k, func(o object) error {
			if wanted = yield(o, nil); !wanted {
				return context.Canceled
			}
			return nil
		})
		switch listed[k.GroupKind()] = !apierrors.IsNotFound(err); {
		case !wanted:
			return
		case err == nil || (apierrors.IsNotFound(err) && k.Group != ""):
		case apierrors.IsForbidden(err) && k.isOptional():
			c.warn(fmt.Errorf("%s: you may not list them", name))
		default:
			yield(nil, fmt.Errorf("list %s: %w", name, err))
			return
		}
	}
}

// isOptional reports whether a snapshot can be true without a kind. A custom one that is forbidden may not even exist.
func (k *kind) isOptional() bool {
	return k.isCustom || k.resource == "events" || k.resource == "resourceclaimtemplates"
}

func (c *cluster) list(ctx context.Context, k kind, found func(object) error) error {
	var options metav1.ListOptions
	if k.resource == "events" {
		options.LabelSelector = v1alpha1.NoticeLabel
	}
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		if k.isCustom {
			return c.custom.Resource(k.GroupVersion().WithResource(k.resource)).List(ctx, options)
		}
		root := "/apis"
		if k.Group == "" {
			root = "/api"
		}
		return c.builtIn.Get().AbsPath(root, k.GroupVersion().String(), k.resource).
			SpecificallyVersionedParams(&options, metav1.ParameterCodec, metav1.SchemeGroupVersion).Do(ctx).Get()
	})
	pages.PageBufferSize = 1
	return pages.EachListItem(ctx, options, func(item runtime.Object) error {
		o, _ := item.(object)
		if untyped, is := item.(*unstructured.Unstructured); is {
			o = k.new()
			if err := feed.Convert(untyped, o); err != nil { // the scheduler counts it as missing, too
				c.warn(fmt.Errorf("%s %q: %w", k.Kind, cache.MetaObjectToName(untyped), err))
				return nil
			}
		}
		o.GetObjectKind().SetGroupVersionKind(k.GroupVersionKind)
		return found(o)
	})
}
