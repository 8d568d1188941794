package live

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/monitor"
)

const (
	// Up to evictionsInFlight requests, for nominations too, are under way for all batches together.
	batchesInFlight, writesPerBatch, evictionsInFlight = 32, 32, 128
	// longestRecording is how long victims wait for their count to be stored, which their owner could prevent.
	longestRecording = time.Minute
)

// evictor carries out evictions: first it stores what a restart must know of them, and then the victims go.
type evictor struct {
	actor
	*lane[*eviction]
	reporter *reporter
	monitor  *monitor.Monitor
}

type eviction struct {
	*engine.Evictions
	// cause is nil for a release.
	cause *episode
	since time.Time
	tried bool
	// inHaste is whether other batches were waiting for a worker. Most nominations then follow the evictions.
	inHaste bool
	// failures counts the tries after which a victim was found not to have gone.
	failures int
	// tracked holds the victims that their Jobs may yet count as failures.
	tracked []engine.Eviction

	mu    sync.Mutex
	begun bool
	// left holds the victims that have not gone, and unsure those of them whose last request had no clear answer.
	left, unsure []engine.Eviction
	refused      *engine.Eviction
	// putOff is a victim whose last request a webhook answered with 429.
	putOff *engine.Eviction
	// answer is the last that was neither a yes nor a no.
	answer error
}

func (job *eviction) drop(victim engine.Eviction) {
	job.left = slices.DeleteFunc(job.left, func(other engine.Eviction) bool { return other.Pod == victim.Pod })
}

func newEvictor(base actor, r *reporter, m *monitor.Monitor) *evictor {
	e := &evictor{actor: base, reporter: r, monitor: m}
	e.lane = newLane(batchesInFlight, e.work)
	return e
}

func (e *evictor) add(batches []engine.Evictions) {
	e.urgent.add(len(batches))
	for i := range batches {
		batch := &batches[i]
		e.Add(&eviction{
			Evictions: batch, cause: e.reporter.outcomes.causeOf(batch), since: time.Now(), left: slices.Clone(batch.Victims), tracked: slices.Clone(batch.Victims),
		})
	}
}

func (e *evictor) work(ctx context.Context, job *eviction) (again bool) {
	if !job.tried {
		job.tried, job.inHaste = true, e.Len() > 0
		defer e.urgent.add(-1)
	}
	if !e.makeSure(ctx, job) {
		return true
	}
	// Once a gang has lost a pod, stopping would only leave it broken.
	if !job.begun && e.isWanted(job) && !e.prepare(ctx, job) {
		return true
	}
	if wanted := e.isWanted(job); (wanted || job.begun) && job.refused == nil {
		if !job.begun && e.isInDoubt(job) {
			return true
		}
		e.evictAll(ctx, job)
		if len(job.left) > 0 && (job.refused == nil || len(job.unsure) > 0) {
			return true
		}
	}
	if len(job.left) > 0 {
		e.loop.tell(func(eng *engine.Engine) { eng.Spare(job.Evictions, job.left, job.refused, time.Now()) })
		for _, victim := range job.left {
			e.reporter.requests.Add(victim.Pod)
		}
	}
	return false
}

// isWanted also drops the victims that have been seen to go.
func (e *evictor) isWanted(job *eviction) (wanted bool) {
	e.loop.catchUp()
	e.loop.ask(func(eng *engine.Engine) {
		wanted = eng.IsWanted(job.Evictions)
		job.left = slices.DeleteFunc(job.left, func(victim engine.Eviction) bool { return !eng.IsEvicting(victim) })
	})
	return wanted
}

func (e *evictor) isInDoubt(job *eviction) (inDoubt bool) {
	e.loop.ask(func(eng *engine.Engine) { inDoubt = eng.IsInDoubt(job.Evictions) })
	return inDoubt && time.Since(job.since) < longestRecording
}

// prepare does all that must come before the first victim goes, and reports whether that is over.
func (e *evictor) prepare(ctx context.Context, job *eviction) (over bool) {
	for ; len(job.Trials) > 0; job.Trials = job.Trials[1:] {
		if err := e.clients.tryBinding(ctx, job.Trials[0]); hasFailedTrial(err) {
			e.release(err, job.Trials[0]) // which ends the claim
			return true
		} else if err != nil {
			return false
		}
	}
	// A pod that has come since the decision may have taken another's seat.
	var nominees, grounds []model.Key
	nomineesIn := func(eng *engine.Engine) []model.Key { return eng.Nominees(e.reporter.outcomes.takerOf(job.cause)) }
	e.loop.ask(func(eng *engine.Engine) {
		nominees = nomineesIn(eng)
		for _, gang := range job.Grounds {
			grounds = append(grounds, eng.Nominees(gang)...)
		}
	})
	nominate := e.reporter.nominate
	if job.inHaste {
		nominate = e.reporter.nominateInHaste
	}
	if e.reporter.failed(ctx, nominate(ctx, nominees)) || e.reporter.failed(ctx, e.reporter.nominate(ctx, grounds)) {
		return false
	}
	e.loop.catchUp()
	e.loop.ask(func(eng *engine.Engine) {
		over = slices.Equal(nominees, nomineesIn(eng))
		for _, victim := range job.left {
			if !eng.IsRecorded(victim) && time.Since(job.since) < longestRecording {
				over = false
				e.reporter.gangs.Add(gangTurn{key: victim.Gang, waited: true})
			}
		}
	})
	return over && e.untrack(ctx, job)
}

// makeSure finds out what came of the requests that had no clear answer, and reports whether it could.
func (e *evictor) makeSure(ctx context.Context, job *eviction) (could bool) {
	stayed := job.putOff
	for ; len(job.unsure) > 0; job.unsure = job.unsure[1:] {
		victim := job.unsure[0]
		ctx, cancel := context.WithTimeout(ctx, requestTimeout)
		pod, err := e.clients.core.Pods(victim.Pod.Namespace).Get(ctx, victim.Pod.Name, metav1.GetOptions{})
		switch cancel(); {
		case err != nil && !apierrors.IsNotFound(err):
			return false
		case err != nil || pod.UID != victim.UID || pod.DeletionTimestamp != nil:
			e.evicted(job, victim)
		default:
			stayed = &victim
		}
	}
	if job.putOff = nil; stayed != nil {
		if job.failures++; job.failures >= mostFailures {
			e.log.Warn("eviction keeps failing, so it counts as refused", "pod", stayed.Pod, "error", job.answer)
			job.refused = stayed
		}
	}
	return true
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
	if e.reporter.roomWrites.Acquire(ctx, 1) != nil {
		return false
	}
	defer e.reporter.roomWrites.Release(1)
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	annotations := map[string]string{v1alpha1.EvictionKindAnnotation: victim.Kind.String()}
	if job.For.Name != "" {
		annotations[v1alpha1.EvictedForAnnotation] = job.For.String()
	}
	err := e.clients.subresources.post(ctx, victim.Pod, "eviction", &policyv1.Eviction{
		TypeMeta:      metav1.TypeMeta{APIVersion: "policy/v1", Kind: "Eviction"},
		ObjectMeta:    metav1.ObjectMeta{Namespace: victim.Pod.Namespace, Name: victim.Pod.Name, Annotations: annotations},
		DeleteOptions: &metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &victim.UID}, GracePeriodSeconds: victim.GraceSeconds},
	})

	job.mu.Lock()
	defer job.mu.Unlock()
	switch code := statusCode(err); {
	case err == nil:
		e.evicted(job, victim)
		return true
	case code == http.StatusNotFound:
		job.drop(victim)
		return true
	case apierrors.HasStatusCause(err, policyv1.DisruptionBudgetCause) || isRefusal(code):
		e.log.Warn("eviction refused", "pod", victim.Pod, "error", err)
		job.refused = &victim
	case isThrottling(err): // any other victim would meet the same
		if e.NumRequeues(job) == mostFailures {
			e.log.Warn("eviction keeps being throttled", "pod", victim.Pod, "error", err)
		}
	case code == http.StatusTooManyRequests:
		job.putOff, job.answer = &victim, err
	default:
		if !errors.Is(err, context.Canceled) && job.failures == 0 {
			e.log.Warn("eviction had no certain answer, so it is repeated", "pod", victim.Pod, "error", err)
		}
		job.unsure, job.answer = append(job.unsure, victim), err
	}
	return false
}

func (e *evictor) evicted(job *eviction, victim engine.Eviction) {
	job.drop(victim)
	job.begun = true
	e.log.Debug("evicted", "pod", victim.Pod, "node", victim.Node, "gang", victim.Gang)
	e.monitor.Evicted(victim)
	e.reporter.outcomes.evicted(job.cause, job.Evictions, victim)
}
