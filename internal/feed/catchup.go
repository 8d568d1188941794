package feed

import (
	"cmp"
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
)

// silence is the least time without an event after which a new watch counts as having no more to say of the past.
const silence = 50 * time.Millisecond

// CatchUp waits for a feed that lags behind the writes made before the call. It fails only with its context.
//
// The version of a fresh list is no goal, since it is the whole store's and a quiet resource never reaches it.
// So a second watch, from where the feed stands, finds the last change that the feed has yet to see. No server marks
// the end of that replay, so silence has to: a write is missed if both watches stall on it, just after a prompt list.
func (f *Feed[Digest]) CatchUp(ctx context.Context) error {
	var goal string
	var failure error
	if err := wait.PollUntilContextCancel(ctx, silence, true, func(ctx context.Context) (found bool, _ error) {
		goal, failure = f.lastChange(ctx)
		return failure == nil, nil
	}); err != nil {
		return cmp.Or(failure, err)
	}
	return wait.PollUntilContextCancel(ctx, 5*time.Millisecond, true, func(context.Context) (bool, error) {
		return !isBefore(f.reflector.LastSyncResourceVersion(), goal), nil
	})
}

// lastChange returns a version that the feed will reach, and that no change made so far comes after.
func (f *Feed[Digest]) lastChange(ctx context.Context) (string, error) {
	began := time.Now()
	list, err := f.source.ListWithContext(ctx, metav1.ListOptions{Limit: 1})
	if apierrors.IsNotFound(err) || apierrors.IsForbidden(err) { // it was taken away, and no change can be seen
		return "", nil
	} else if err != nil {
		return "", err
	}
	present, err := meta.NewAccessor().ResourceVersion(list)
	last := f.reflector.LastSyncResourceVersion()
	if err != nil || !isBefore(last, present) {
		return last, err
	}
	changes, err := f.source.WatchWithContext(ctx, metav1.ListOptions{ResourceVersion: last})
	if err != nil {
		return "", err
	}
	defer changes.Stop()
	patience := silence + time.Since(began) // a server that is slow to answer may be as slow to send
	for isBefore(last, present) {
		select {
		case <-time.After(patience):
			return last, nil
		case event, isOpen := <-changes.ResultChan():
			o, is := event.Object.(Object)
			if !isOpen || event.Type == watch.Error || !is {
				return "", errors.New("the watch ended")
			}
			last = o.GetResourceVersion()
		}
	}
	return last, nil
}

func isBefore(a, b string) bool {
	order, err := resourceversion.CompareResourceVersion(a, b)
	return err == nil && order < 0
}
