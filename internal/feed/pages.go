package feed

import (
	"context"

	metainternal "k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/pager"
	"k8s.io/utils/ptr"
)

// Each page costs the server a walk over all that is left of the list, and costs memory here. So pages start large, while
// much is left and little is held, and then shrink.
const leastPage, largestPage, pagePart = 1000, 8000, 10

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
	var left int64
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		options.Limit = min(max(left/pagePart, leastPage), largestPage)
		page, err := p.ListWatch.ListWithContext(ctx, options)
		if list, is := page.(metav1.ListInterface); is && err == nil {
			all.ResourceVersion, left = list.GetResourceVersion(), ptr.Deref(list.GetRemainingItemCount(), 0)
		}
		return page, err
	})
	pages.PageBufferSize = 1
	err := pages.EachListItem(ctx, metav1.ListOptions{}, func(object runtime.Object) error {
		i := p.store.itemOf(object)
		if all.Items = append(all.Items, i); !p.store.isSynced() { // no one acts on a part of the first list, so it need not wait for the rest
			p.store.put(i.key, i.digest)
		}
		return nil
	})
	return &all, err
}

// An item stands in a list for its object, and is never copied.

func (*item[Digest]) GetObjectKind() schema.ObjectKind { return schema.EmptyObjectKind }
func (i *item[Digest]) DeepCopyObject() runtime.Object { return i }
