package live

import (
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"

	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/model"
)

// nominate stores where room is held for some pods, which is all that a restart knows of a claim.
func (r *reporter) nominate(ctx context.Context, pods []model.Key) error {
	return r.writeNominees(ctx, pods, podWrite{})
}

// nominateInHaste writes only to the pods that can list the others. No write then shows that those others still exist,
// so it waits for the watch to get as far.
func (r *reporter) nominateInHaste(ctx context.Context, pods []model.Key) error {
	pods = engine.Listers(pods)
	if err := r.writeNominees(ctx, pods, podWrite{lists: true}); err != nil {
		return err
	}
	isUnseen := func(pod model.Key) bool {
		seen := r.waiting(pod)
		return seen != nil && seen.note.nominated == ""
	}
	if wait.PollUntilContextTimeout(ctx, 10*time.Millisecond, longestYield, true, func(context.Context) (bool, error) { return !slices.ContainsFunc(pods, isUnseen), nil }) != nil {
		return errEngineIsBehind
	}
	return nil
}

func (r *reporter) writeNominees(ctx context.Context, pods []model.Key, write podWrite) error {
	var writes errgroup.Group
	writes.SetLimit(writesPerBatch)
	for _, pod := range pods {
		writes.Go(func() error {
			if err := r.roomWrites.Acquire(ctx, 1); err != nil {
				return err
			}
			defer r.roomWrites.Release(1)
			if err := r.writePod(ctx, pod, write); !apierrors.IsNotFound(err) {
				return err
			}
			// No victim may go for it. The watch will soon show that, and the claim is then judged again.
			return apierrors.NewConflict(corev1.Resource("pods"), pod.Name, errors.New("it is gone"))
		})
	}
	return writes.Wait()
}
