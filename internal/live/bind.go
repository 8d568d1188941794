package live

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/model"
)

const (
	bindsInFlight = 64
	// mostRefusals keeps the room of a gang's member for some five seconds, since its others may be bound and idle.
	mostRefusals = 8
	// lateWrite is how long a request that had no answer may still take effect: the API server's own timeout.
	lateWrite = time.Minute
)

// binder carries out bindings, and repeats each until its fate is certain.
type binder struct {
	*scheduler
	*lane[*bind]

	mu   sync.Mutex
	open map[model.GangKey]int // each gang's bindings whose fate is not yet certain
}

type bind struct {
	engine.Binding
	tried bool
	// mayLandUntil is set after a try whose outcome is unknown.
	mayLandUntil time.Time
}

func newBinder(s *scheduler) *binder {
	b := &binder{scheduler: s, open: map[model.GangKey]int{}}
	b.lane = newLane(bindsInFlight, b.work)
	return b
}

func (b *binder) add(bindings []engine.Binding) {
	b.mu.Lock()
	for _, binding := range bindings {
		b.open[binding.Gang]++
	}
	b.mu.Unlock()
	b.send(b.preparer.holdBack(bindings))
}

func (b *binder) send(bindings []engine.Binding) {
	b.rush.add(len(bindings))
	for _, binding := range bindings {
		b.Add(&bind{Binding: binding})
	}
}

// abandon frees the room of bindings that were never sent.
func (b *binder) abandon(bindings []engine.Binding, why error) {
	b.release(why, bindings...)
	for _, binding := range bindings {
		b.settle(binding.Gang)
	}
}

// settle notes that the fate of one of a gang's bindings is certain.
func (b *binder) settle(gang model.GangKey) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.open[gang]--; b.open[gang] == 0 {
		delete(b.open, gang)
		b.reporter.gangChanged(gang)
	}
}

// isBinding reports whether the engine counts pods of a gang as bound that may not be.
func (b *binder) isBinding(gang model.GangKey) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.open[gang] > 0
}

func (b *binder) work(ctx context.Context, job *bind) (again bool) {
	again = (!job.tried || b.isPending(job)) && b.try(ctx, job)
	if !job.tried {
		job.tried = true
		b.rush.add(-1)
	}
	if !again {
		b.settle(job.Gang)
	}
	return again
}

func (b *binder) try(ctx context.Context, job *bind) (again bool) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	// The client must not retry by itself, which would hide a try of unknown outcome behind a later answer.
	err := b.clients.core.RESTClient().Post().Namespace(job.Pod.Namespace).Resource("pods").Name(job.Pod.Name).SubResource("binding").
		MaxRetries(0).Body(&corev1.Binding{
		ObjectMeta: metav1.ObjectMeta{Namespace: job.Pod.Namespace, Name: job.Pod.Name, UID: job.UID},
		Target:     corev1.ObjectReference{Kind: "Node", Name: job.Node},
	}).Do(ctx).Error()
	if err == nil {
		b.reporter.bound(job.Binding)
		return false
	}
	switch code := statusCode(err); {
	case code == http.StatusTooManyRequests:
		return true
	case code == http.StatusConflict || code == http.StatusNotFound:
		return b.lookAtPod(ctx, job, err)
	case !isRefusal(code):
		if job.mayLandUntil.IsZero() && !errors.Is(err, context.Canceled) {
			b.log.Warn("binding had no certain answer, so it is repeated", "pod", job.Pod, "node", job.Node, "error", err)
		}
		job.mayLandUntil = time.Now().Add(lateWrite)
		return true
	case time.Now().Before(job.mayLandUntil):
		return true
	case !job.Gang.Lone && job.Surplus == 0 && b.NumRequeues(job) < mostRefusals:
		return true
	default:
		b.log.Warn("binding refused", "pod", job.Pod, "node", job.Node, "error", err)
		b.release(err, job.Binding)
		return false
	}
}

// lookAtPod settles an answer that may mean success, failure or neither.
func (b *binder) lookAtPod(ctx context.Context, job *bind, answer error) (again bool) {
	pod, err := b.clients.core.Pods(job.Pod.Namespace).Get(ctx, job.Pod.Name, metav1.GetOptions{})
	switch {
	case err != nil && !apierrors.IsNotFound(err):
		return true
	case err == nil && pod.UID == job.UID && pod.Spec.NodeName != "":
		if pod.Spec.NodeName == job.Node {
			b.reporter.bound(job.Binding)
		}
		return false // the watch will show where
	case err != nil || pod.UID != job.UID || pod.DeletionTimestamp != nil:
		b.release(answer, job.Binding)
		return false
	default:
		return true
	}
}

func (b *binder) isPending(job *bind) (pending bool) {
	b.ask(func(e *engine.Engine) { pending = e.IsPending(job.Binding) })
	return pending
}

func (b *binder) release(answer error, bindings ...engine.Binding) {
	b.tell(func(e *engine.Engine) {
		now := time.Now()
		for _, binding := range bindings {
			e.Refused(binding, answer.Error(), now)
		}
	})
}

// statusCode returns the HTTP status of an answer, or 0 if there was none.
func statusCode(err error) int {
	if status, is := errors.AsType[*apierrors.StatusError](err); is {
		return int(status.ErrStatus.Code)
	}
	return 0
}
