package live

import (
	"context"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/ingest"
	"berth.dev/berth/internal/model"
)

// The Job controller counts a pod as failed, and backs off, only if the pod has its finalizer. So it takes that off
// before it deletes a pod of a Job that is suspended, and berth does the same before an eviction. To suspend the Job
// instead would go around PodDisruptionBudgets, fight Kueue and JobSet, and be of no use for a part of a Job.

// tracking is whether the Job controller will count a pod's end.
type tracking struct {
	// job is empty unless the pod has the finalizer, or berth has taken that off.
	job         string
	isUntracked bool
}

func trackingOf(pod *corev1.Pod) tracking {
	owner := metav1.GetControllerOfNoCopy(pod)
	if owner == nil || pod.DeletionTimestamp != nil {
		return tracking{}
	}
	if _, isUntracked := pod.Annotations[v1alpha1.UntrackedAnnotation]; isUntracked || slices.Contains(pod.Finalizers, batchv1.JobTrackingFinalizer) {
		return tracking{owner.Name, isUntracked}
	}
	return tracking{}
}

type jobNote struct{ countsEvictions bool }

func noteJob(job *batchv1.Job) jobNote { return jobNote{ingest.CountsEvictions(job)} }

// untrack keeps the victims' Jobs from counting them as failures, and reports whether that is over.
func (e *evictor) untrack(ctx context.Context, batch *eviction) (over bool) {
	var mu sync.Mutex
	var writes errgroup.Group
	writes.SetLimit(writesPerBatch)
	batch.tracked = slices.DeleteFunc(batch.tracked, func(victim engine.Eviction) bool { return !e.isToBeUntracked(victim) })
	var left []engine.Eviction
	isLastTry := e.NumRequeues(batch) >= mostFailures && time.Since(batch.since) > longestRecording
	for _, victim := range batch.tracked {
		writes.Go(func() error {
			switch err := e.untrackPod(ctx, victim); {
			case err == nil, apierrors.IsNotFound(err):
			case isRefusal(statusCode(err)), isLastTry && statusCode(err) != 0: // or a tenant could hold off an eviction by writing to its pod
				e.log.Warn("cannot keep a Job from counting an eviction as a failure", "pod", victim.Pod, "error", err)
			default:
				mu.Lock()
				defer mu.Unlock()
				left = append(left, victim)
			}
			return nil
		})
	}
	_ = writes.Wait() // none fails
	batch.tracked = left
	return len(left) == 0
}

func (e *evictor) isToBeUntracked(victim engine.Eviction) bool {
	pod := e.watches.pods.get(victim.Pod)
	if pod == nil || pod.uid != victim.UID || pod.note == nil || pod.note.job == "" {
		return false
	}
	owner := e.watches.jobs.get(model.Key{Namespace: pod.Namespace, Name: pod.note.job})
	return owner == nil || !owner.note.countsEvictions
}

// untrackPod writes only to a version that still runs, whose end the Job controller cannot have counted. It always changes
// that version, so that a late write which would put the finalizer back cannot land.
func (e *evictor) untrackPod(ctx context.Context, victim engine.Eviction) error {
	if err := e.reporter.roomWrites.Acquire(ctx, 1); err != nil {
		return err
	}
	defer e.reporter.roomWrites.Release(1)
	seen := e.watches.pods.get(victim.Pod)
	if spec, _ := objectOf(seen).(*model.PodSpec); spec == nil || spec.UID != victim.UID || spec.Outcome != model.Unfinished {
		return nil
	}
	var patch podPatch
	patch.Metadata.ResourceVersion, patch.Metadata.Annotations = seen.version, map[string]*string{v1alpha1.UntrackedAnnotation: &seen.version}
	patch.Metadata.WithoutFinalizers = []string{batchv1.JobTrackingFinalizer}
	return e.clients.patchPod(ctx, victim.Pod, &patch)
}

// retrack gives the finalizer back to a pod that was not evicted after all, or its success would never count.
func (r *reporter) retrack(ctx context.Context, key model.Key) error {
	seen := r.watches.pods.get(key)
	if seen == nil || seen.note == nil || !seen.note.isUntracked {
		return nil
	}
	if !seen.isServed.Load() {
		return errEngineIsBehind
	}
	var isVictim bool
	if r.loop.ask(func(e *engine.Engine) { isVictim = e.IsEvicting(engine.Eviction{Pod: key, UID: seen.uid}) }); isVictim {
		return nil
	}
	var patch podPatch
	patch.Metadata.ResourceVersion, patch.Metadata.Annotations = seen.version, map[string]*string{v1alpha1.UntrackedAnnotation: nil}
	patch.Metadata.Finalizers = []string{batchv1.JobTrackingFinalizer}
	return r.clients.patchPod(ctx, key, &patch)
}
