package feed

import (
	"context"

	"k8s.io/apimachinery/pkg/api/meta"
	metainternal "k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/pager"
)

const pageSize = 1000

// paged is a source whose lists come in pages, each digested while the next is on its way. For very many objects that
// costs both ends much less than a stream, which frames and flushes each.
type paged[Digest any] struct {
	*cache.ListWatch
	store store[Digest]
}

// IsWatchListSemanticsUnSupported keeps a reflector from streaming.
func (paged[Digest]) IsWatchListSemanticsUnSupported() bool { return true }

// ListWithContext lists the present, whatever version is asked for: of any other, a server may send all in one page.
func (p paged[Digest]) ListWithContext(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
	var all metainternal.List
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		page, err := p.ListWatch.ListWithContext(ctx, options)
		if err == nil {
			all.ResourceVersion, err = meta.NewAccessor().ResourceVersion(page)
		}
		return page, err
	})
	pages.PageSize, pages.PageBufferSize = pageSize, 1
	err := pages.EachListItem(ctx, metav1.ListOptions{}, func(object runtime.Object) error {
		all.Items = append(all.Items, p.store.itemOf(object))
		return nil
	})
	return &all, err
}

// An item stands in a list for its object, and is never copied.

func (*item[Digest]) GetObjectKind() schema.ObjectKind { return schema.EmptyObjectKind }
func (i *item[Digest]) DeepCopyObject() runtime.Object { return i }
