package feed

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
)

const (
	// bookmarkTimeout is the shortest for which a watch gets a bookmark, which is sent two seconds before its end.
	bookmarkTimeout int64 = 3
	catchUpPause          = 50 * time.Millisecond
)

// CatchUp waits until the feed has seen every write made before the call. It fails only with its context.
//
// The version of a fresh list is no goal, since it is the whole store's and a quiet resource never reaches it. Two
// proofs race instead. A list is quick for few objects, and a replay takes a second or two however many there are.
func (f *Feed[Digest]) CatchUp(ctx context.Context) error {
	var failure error
	err := wait.PollUntilContextCancel(ctx, catchUpPause, true, func(ctx context.Context) (isProven bool, _ error) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		proofs := make(chan error, 2)
		go func() { proofs <- f.matchList(ctx) }()
		go func() { proofs <- f.matchReplay(ctx) }()
		for range cap(proofs) {
			// Of a resource that was taken away, no change can be seen.
			if failure = <-proofs; failure == nil || apierrors.IsNotFound(failure) || apierrors.IsForbidden(failure) {
				return true, nil
			}
		}
		return false, nil
	})
	if err != nil {
		return cmp.Or(failure, err)
	}
	return nil
}

// matchList waits until the feed has the latest version in a list, and has lost the objects that are not in it.
func (f *Feed[Digest]) matchList(ctx context.Context) error {
	listed, latest, present := sets.New[types.NamespacedName](), f.reflector.LastSyncResourceVersion(), ""
	for options := (metav1.ListOptions{Limit: leastPage}); ; {
		page, err := f.source.metadata.List(ctx, options)
		if err != nil {
			return err
		}
		for i := range page.Items {
			if listed.Insert(keyOf(&page.Items[i])); isBefore(latest, page.Items[i].ResourceVersion) {
				latest = page.Items[i].ResourceVersion
			}
		}
		if present, options.Continue = page.ResourceVersion, page.Continue; page.Continue == "" {
			break
		}
	}
	if err := await(ctx, func() bool { return f.hasReached(latest) }); err != nil {
		return err
	}
	f.mu.RLock()
	gone := slices.DeleteFunc(slices.Collect(maps.Keys(f.digests)), listed.Has)
	f.mu.RUnlock()
	return await(ctx, func() bool {
		gone = slices.DeleteFunc(gone, func(key types.NamespacedName) bool { return f.Get(key) == nil })
		return len(gone) == 0 || f.hasReached(present) // then they are newer than the list
	})
}

// matchReplay finds the last change so far by a second watch, from where the feed stands, and waits until the feed has it.
func (f *Feed[Digest]) matchReplay(ctx context.Context) error {
	list, err := f.source.metadata.List(ctx, metav1.ListOptions{Limit: 1})
	if err != nil {
		return err
	}
	latest := f.reflector.LastSyncResourceVersion()
	changes, err := f.source.metadata.Watch(ctx, metav1.ListOptions{ResourceVersion: latest, AllowWatchBookmarks: true, TimeoutSeconds: new(bookmarkTimeout)})
	if err != nil {
		return err
	}
	defer changes.Stop()
	for reached := latest; isBefore(reached, list.ResourceVersion); {
		event := <-changes.ResultChan()
		o, is := event.Object.(Object)
		if !is {
			return errors.New("the watch ended before the present")
		}
		if reached = o.GetResourceVersion(); event.Type != watch.Bookmark {
			latest = reached
		}
	}
	return await(ctx, func() bool { return f.hasReached(latest) })
}

func (f *Feed[Digest]) hasReached(version string) bool {
	return !isBefore(f.reflector.LastSyncResourceVersion(), version)
}

func isBefore(a, b string) bool {
	order, err := resourceversion.CompareResourceVersion(a, b)
	return err == nil && order < 0
}

func await(ctx context.Context, holds func() bool) error {
	return wait.PollUntilContextCancel(ctx, 5*time.Millisecond, true, func(context.Context) (bool, error) { return holds(), nil })
}
