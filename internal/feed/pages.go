package feed

import (
	"context"
	"errors"

	"google.golang.org/protobuf/encoding/protowire"
	corev1 "k8s.io/api/core/v1"
	metainternal "k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/pager"
	"k8s.io/utils/ptr"

	"berth.dev/berth/internal/kinds"
)

// Each page costs the server a walk over all that is left of the list, and costs memory here. So pages start large, while
// much is left and little is held, and then shrink.
const leastPage, largestPage, pagePart = 1000, 8000, 10

// Pods is the pods of a namespace, or of all. They are listed in pages, which for very many objects costs both ends much less
// than a stream that frames and flushes each.
func (r Reader) Pods(namespace string) Source {
	from, client := r.Within(kinds.Pods, namespace), apiGroup{r.BuiltIn, corev1.SchemeGroupVersion}
	from.isPaged = true
	from.ListWithContextFunc = func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		pods := &page{}
		return pods, client.Get().Namespace(namespace).Resource("pods").VersionedParams(&options, metav1.ParameterCodec).Do(ctx).Into(pods)
	}
	return from
}

// A page is a list whose pods are still encoded. Thousands of decoded ones would keep the garbage collector busier than
// all the rest of the reading.
type page struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata"`

	Items []runtime.Unknown `json:"items"`
}

func (p *page) DeepCopyObject() runtime.Object { return p } // it is never changed
func (p *page) Reset()                         { *p = page{} }

// Unmarshal splits a list in protobuf.
func (p *page) Unmarshal(list []byte) error {
	const metadata, items = 1, 2
	for len(list) > 0 {
		number, _, size := protowire.ConsumeField(list)
		if size < 0 {
			return protowire.ParseError(size)
		}
		value, _ := protowire.ConsumeBytes(list[protowire.SizeTag(number):size])
		switch list = list[size:]; number {
		case items:
			p.Items = append(p.Items, runtime.Unknown{Raw: value})
		case metadata:
			if err := p.ListMeta.Unmarshal(value); err != nil {
				return err
			}
		}
	}
	return nil
}

func decodePod(item runtime.Object) (*corev1.Pod, error) {
	pod := &corev1.Pod{}
	switch encoded, is := item.(*runtime.Unknown); {
	case !is:
		return nil, errors.New("a page holds something other than an encoded pod")
	case encoded.ContentType == runtime.ContentTypeJSON:
		return pod, json.Unmarshal(encoded.Raw, pod)
	default:
		return pod, pod.Unmarshal(encoded.Raw)
	}
}

// paged digests each page of a list while the next is on its way.
type paged[Digest any] struct {
	*cache.ListWatch
	store store[Digest]
}

// IsWatchListSemanticsUnSupported keeps a reflector from streaming.
func (paged[Digest]) IsWatchListSemanticsUnSupported() bool { return true }

// ListWithContext lists the present, whatever version is asked for: of any other, a server may send all in one page.
func (p paged[Digest]) ListWithContext(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
	var all metainternal.List
	var fetched, left int64
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		options.Limit = min(max(left/pagePart, leastPage), largestPage)
		next, err := p.ListWatch.ListWithContext(ctx, options)
		if list, is := next.(*page); is && err == nil {
			// Under a selector the server does not say how much is left, and the pages double instead.
			fetched += int64(len(list.Items))
			all.ResourceVersion, left = list.ResourceVersion, ptr.Deref(list.RemainingItemCount, fetched*pagePart)
		}
		return next, err
	})
	pages.PageBufferSize = 1
	err := pages.EachListItem(ctx, metav1.ListOptions{}, func(encoded runtime.Object) error {
		pod, err := decodePod(encoded)
		if err != nil {
			return err
		}
		i := p.store.itemOf(pod)
		all.Items = append(all.Items, i)
		if i.isTold = !p.store.isSynced(); i.isTold { // no one acts on a part of the first list, so it need not wait for the rest
			p.store.put(i.key, i.digest)
		}
		return nil
	})
	return &all, err
}

// An item stands in a list for its object, and is never copied.

func (*item[Digest]) GetObjectKind() schema.ObjectKind { return schema.EmptyObjectKind }
func (i *item[Digest]) DeepCopyObject() runtime.Object { return i }
