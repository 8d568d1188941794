package live

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"berth.dev/berth/internal/engine"
)

const (
	batchesInFlight = 8
	writesPerBatch  = 32
	// mostEvictionTries is how often an eviction with no clear answer is tried before it counts as refused,
	// unless its batch has begun.
	mostEvictionTries = 8
)

// evictor carries out evictions: first the claimant's nominations, so that its hold outlasts a restart, and then the victims.
type evictor struct {
	*scheduler
	*lane[*eviction]
}

type eviction struct {
	*engine.Evictions
	tries int
	begun bool

	mu      sync.Mutex
	left    []engine.Eviction
	refused *engine.Eviction
}

func newEvictor(s *scheduler) *evictor {
	e := &evictor{scheduler: s}
	e.lane = newLane(batchesInFlight, e.work)
	return e
}

func (e *evictor) add(batches []engine.Evictions) {
	e.rush.add(len(batches))
	for i := range batches {
		e.Add(&eviction{Evictions: &batches[i], left: slices.Clone(batches[i].Victims)})
	}
}

func (e *evictor) work(ctx context.Context, job *eviction) (again bool) {
	if job.tries++; job.tries == 1 {
		defer e.rush.add(-1)
	}
	wanted := job.begun // once a gang has lost a pod, stopping would only leave it broken
	e.ask(func(eng *engine.Engine) {
		wanted = wanted || eng.IsWanted(job.Evictions)
		job.left = slices.DeleteFunc(job.left, func(victim engine.Eviction) bool { return !eng.IsEvicting(victim) })
	})
	if wanted && !job.begun && e.reporter.failed(ctx, e.reporter.nominate(ctx, job.Nominated)) {
		return true
	}
	if wanted {
		e.evictAll(ctx, job)
	}
	if len(job.left) == 0 {
		return false
	}
	if wanted && job.refused == nil {
		if job.begun || job.tries < mostEvictionTries {
			return true
		}
		job.refused = &job.left[0]
	}
	e.tell(func(eng *engine.Engine) { eng.Spare(job.Evictions, job.left, job.refused, time.Now()) })
	return false
}

// evictAll takes the victims that a budget could refuse first, and one by one, so that a refusal costs the fewest others.
func (e *evictor) evictAll(ctx context.Context, job *eviction) {
	victims := slices.Clone(job.left)
	for _, victim := range victims {
		if victim.IsBudgeted && !e.evict(ctx, job, victim) {
			return
		}
	}
	writes, stopped := errgroup.WithContext(ctx)
	writes.SetLimit(writesPerBatch)
	for _, victim := range victims {
		if !victim.IsBudgeted && stopped.Err() == nil {
			writes.Go(func() error {
				if !e.evict(ctx, job, victim) {
					return context.Canceled
				}
				return nil
			})
		}
	}
	_ = writes.Wait() // the job knows what is left
}

func (e *evictor) evict(ctx context.Context, job *eviction, victim engine.Eviction) (gone bool) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	// Left to itself, the client would wait out a budget's refusal ten times.
	err := e.clients.core.RESTClient().Post().Namespace(victim.Pod.Namespace).Resource("pods").Name(victim.Pod.Name).SubResource("eviction").
		MaxRetries(0).Body(&policyv1.Eviction{
		ObjectMeta:    metav1.ObjectMeta{Namespace: victim.Pod.Namespace, Name: victim.Pod.Name},
		DeleteOptions: &metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &victim.UID}, GracePeriodSeconds: victim.GraceSeconds},
	}).Do(ctx).Error()

	job.mu.Lock()
	defer job.mu.Unlock()
	switch code := statusCode(err); {
	case err == nil:
		job.begun = true
		e.log.Debug("evicted", "pod", victim.Pod, "node", victim.Node, "gang", victim.Gang)
		e.monitor.Evicted(victim)
		e.reporter.notices.Add(event{victim.Pod, victim.UID, corev1.EventTypeNormal, "Preempted", "Preempting", victim.Why.String()})
	case code == http.StatusNotFound:
	case apierrors.HasStatusCause(err, policyv1.DisruptionBudgetCause) || isRefusal(code):
		e.log.Warn("eviction refused", "pod", victim.Pod, "error", err)
		job.refused = &victim
		return false
	default:
		if !errors.Is(err, context.Canceled) && job.tries == 1 {
			e.log.Warn("eviction had no certain answer, so it is repeated", "pod", victim.Pod, "error", err)
		}
		return false
	}
	job.left = slices.DeleteFunc(job.left, func(other engine.Eviction) bool { return other.Pod == victim.Pod })
	return true
}

// isRefusal reports whether a status means that a request was not carried out, and would not be if repeated.
func isRefusal(code int) bool {
	return code >= http.StatusBadRequest && code < http.StatusInternalServerError &&
		code != http.StatusRequestTimeout && code != http.StatusConflict && code != http.StatusTooManyRequests
}
