package live

import (
	"context"
	"encoding/json"
	"time"

	"github.com/cespare/xxhash/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"

	"berth.dev/berth/internal/feed"
	"berth.dev/berth/internal/kinds"
	"berth.dev/berth/internal/ownerref"
)

// ownerWatchPause is how long a kind of owner that cannot be watched is left alone.
const ownerWatchPause = time.Minute

// An ownerStamp changes with all that is read of an owner, and not with its status.
type ownerStamp struct {
	key ownerref.Key
	sum uint64
}

// watchKindOf has an owner read again whenever it is edited. The caller holds the lock, and has just read it, so a
// tenant cannot name a kind into being watched.
func (o *owners) watchKindOf(ctx context.Context, key ownerref.Key) {
	resource := key.Resource()
	if _, has := o.watched[resource]; has || resource == kinds.Pods.Resource { // pods are too many to watch twice
		return
	}
	o.watched[resource] = false
	o.workers.Go(func() {
		o.watch(ctx, key)
		o.setWatched(resource, false)
		select {
		case <-ctx.Done():
		case <-time.After(ownerWatchPause):
		}
		o.mu.Lock()
		defer o.mu.Unlock()
		delete(o.watched, resource)
	})
}

func (o *owners) setWatched(resource schema.GroupVersionResource, is bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.watched[resource] = is
}

// watch follows the metadata of all objects of an owner's kind, for as long as that is served and allowed.
func (o *owners) watch(ctx context.Context, like ownerref.Key) {
	from := o.reader.Metadata(like.Resource())
	if err := from.Probe(ctx); err != nil {
		if _, isKnown := o.unwatchable.Swap(from.Name, true); !isKnown && ctx.Err() == nil {
			o.log.Warn("cannot watch a kind of owner, so an edit to one counts only once one of its pods changes", "resource", from.Name, "error", err)
		}
		return
	}
	ctx, end := context.WithCancel(ctx)
	defer end()
	open := from.WatchFuncWithContext
	from.WatchFuncWithContext = func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
		changes, err := open(ctx, options)
		if apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
			end()
		}
		return changes, err
	}
	stamp := func(m *metav1.PartialObjectMetadata) *ownerStamp {
		text, _ := json.Marshal(metav1.ObjectMeta{Generation: m.Generation, Labels: m.Labels, Annotations: m.Annotations, OwnerReferences: m.OwnerReferences}) // it cannot fail
		return &ownerStamp{like.For(m), xxhash.Sum64(text)}
	}
	o.setWatched(like.Resource(), true) // the first list tells of every owner, so no edit is missed until then
	feed.New(from, &metav1.PartialObjectMetadata{}, stamp, o.edited, o.log).Run(ctx)
}

func (o *owners) edited(changes ...feed.Change[ownerStamp]) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, c := range changes {
		if c.After != nil && o.known[c.After.key] != nil && (c.Before == nil || *c.Before != *c.After) {
			o.reads.Add(c.After.key)
		}
	}
}
