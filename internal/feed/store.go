package feed

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"
)

// store is a feed as its reflector sees it. An informer would put a queue and a second index between the two.
type store[Digest any] struct{ *Feed[Digest] }

// An item is a digest on its way through a reflector.
type item[Digest any] struct {
	key    types.NamespacedName
	digest *Digest
	// turn is its place in the order in which objects were decoded, and so laid out in memory.
	turn uint64
	// isTold is whether it was told before the end of its list, and so may have been revised since.
	isTold bool
}

// GetObjectMeta lets the reflector find the item's name.
func (i *item[Digest]) GetObjectMeta() metav1.Object {
	return &metav1.ObjectMeta{Namespace: i.key.Namespace, Name: i.key.Name}
}

func (s store[Digest]) itemOf(object any) *item[Digest] {
	if o, is := object.(Object); is {
		return &item[Digest]{key: keyOf(o), digest: s.digest(o), turn: s.turns.Add(1)}
	}
	digested, _ := object.(*item[Digest])
	return digested
}

// Transformer digests the objects of a streamed list as they come, so that they are never all held whole.
func (s store[Digest]) Transformer() cache.TransformFunc {
	return func(object any) (any, error) { return s.itemOf(object), nil }
}

func (s store[Digest]) Add(object any) error { return s.Update(object) }

func (s store[Digest]) Update(object any) error {
	i := s.itemOf(object)
	s.put(i.key, i.digest)
	return nil
}

func (s store[Digest]) Delete(object any) error {
	if o, is := object.(Object); is {
		s.put(keyOf(o), nil)
	}
	return nil
}

func (s store[Digest]) Replace(objects []any, _ string) error {
	items := make([]item[Digest], 0, len(objects))
	for _, object := range objects {
		if i := s.itemOf(object); i.digest != nil {
			items = append(items, *i)
		}
	}
	slices.SortFunc(items, func(a, b item[Digest]) int { return cmp.Compare(a.turn, b.turn) })
	s.replace(items)
	return nil
}

func (store[Digest]) Resync() error { return nil }
