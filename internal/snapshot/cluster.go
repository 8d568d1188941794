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
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/pager"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/feed"
	"berth.dev/berth/internal/ingest"
	"berth.dev/berth/internal/kinds"
	"berth.dev/berth/internal/ownerref"
)

// A cluster lists objects, a page at a time.
type cluster struct {
	reader feed.Reader
	warn   func(error)
}

// FromCluster returns a cluster as it is now. It warns of what it has to leave out.
func FromCluster(ctx context.Context, base *rest.Config, warn func(error)) (Source, error) {
	reader, err := feed.NewReader(feed.Tuned(base))
	if err != nil {
		return Source{}, err
	}
	c := &cluster{reader, warn}
	find, unread := ownerref.Finder(ctx, reader.Custom), map[string]bool{}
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
	for _, k := range ingest.Kinds {
		if k.Role == kinds.Workload || listed[k.GroupKind()] { // in a newer version
			continue
		}
		wanted, name := true, k.Name()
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
		case apierrors.IsForbidden(err) && (k.IsCustom() || k.Role == kinds.Context): // a custom one may not even exist
			c.warn(fmt.Errorf("%s: you may not list them", name))
		default:
			yield(nil, fmt.Errorf("list %s: %w", name, err))
			return
		}
	}
}

func (c *cluster) list(ctx context.Context, k kinds.Kind, found func(object) error) error {
	var options metav1.ListOptions
	if k.Resource == kinds.Events.Resource {
		options.LabelSelector = v1alpha1.NoticeLabel
	}
	pages := pager.New(c.reader.All(k).ListWithContext)
	pages.PageBufferSize = 1
	return pages.EachListItem(ctx, options, func(item runtime.Object) error {
		o, _ := item.(object)
		if untyped, is := item.(*unstructured.Unstructured); is {
			o = k.New()
			if err := feed.Convert(untyped, o); err != nil { // the scheduler counts it as missing, too
				c.warn(fmt.Errorf("%s %q: %w", k.Kind, cache.MetaObjectToName(untyped), err))
				return nil
			}
		}
		o.GetObjectKind().SetGroupVersionKind(k.GroupVersionKind)
		return found(o)
	})
}
