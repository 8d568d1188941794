package dashboard

import (
	"context"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/pager"

	"berth.dev/berth/internal/feed"
)

const pageSize = 4000

// A digested stands for an object in a list.
type digested struct {
	metav1.PartialObjectMetadata
	digest *digest
}

// listDigests reads a list in pages, and holds few of them whole. Pages cost less to decode than a streamed list does.
func listDigests(ctx context.Context, page pager.ListPageFunc, options metav1.ListOptions, digestOf func(feed.Object) *digest) (runtime.Object, error) {
	list := &internalversion.List{}
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		objects, err := page(ctx, options)
		if err == nil {
			list.ResourceVersion, err = meta.NewAccessor().ResourceVersion(objects)
		}
		return objects, err
	})
	pages.PageBufferSize = 1
	options.Limit, options.ResourceVersion = pageSize, "" // with a version, the server would send one page
	err := pages.EachListItem(ctx, options, func(item runtime.Object) error {
		o, _ := item.(feed.Object)
		if d := digestOf(o); d != nil {
			name := metav1.ObjectMeta{Namespace: o.GetNamespace(), Name: o.GetName()}
			list.Items = append(list.Items, &digested{metav1.PartialObjectMetadata{ObjectMeta: name}, d})
		}
		return nil
	})
	return list, err
}
