package live

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/ingest/volcano"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

const (
	bindsInFlight = 128
	// mostFailures is how often a write may fail, while the API server answers others, before it counts as refused.
	// That takes some three seconds. It is how an admission webhook looks that cannot be reached.
	mostFailures = 8
	// lateWrite is how long a request that had no answer may still take effect: the API server's own timeout.
	lateWrite = time.Minute
)

// binder carries out bindings, and repeats each until its fate is certain.
//
// A binding names the version of its pod. So one that is late, even a former leader's, cannot land once anything has
// been written to that pod.
type binder struct {
	actor
	*lane[*bind]
	reporter *reporter
}

type bind struct {
	engine.Binding
	tried, hasLanded bool
	// stall is nil unless its pod is to be told that it is held up.
	stall *reason.Placed
	// version is the pod's, if that had to be asked for. Otherwise the watch's will do.
	version  string
	failures int
	// mayLandUntil is set after a try whose outcome is unknown. refusal is set if that must be waited out.
	mayLandUntil time.Time
	refusal      error
	sharedBind
}

func newBinder(base actor, r *reporter) *binder {
	b := &binder{actor: base, reporter: r}
	b.lane = newLane(bindsInFlight, b.work)
	return b
}

func (b *binder) add(bindings []engine.Binding) {
	b.urgent.add(len(bindings))
	for _, binding := range bindings {
		b.Add(&bind{Binding: binding})
	}
}

// abandon frees the room of bindings that were never sent.
func (b *binder) abandon(bindings []engine.Binding, why error) {
	b.release(why, bindings...)
	for _, binding := range bindings {
		b.reporter.settled(binding, false)
	}
}

func (b *binder) work(ctx context.Context, job *bind) (again bool) {
	again = b.try(ctx, job)
	if !job.tried {
		job.tried = true
		b.urgent.add(-1)
	}
	if !again && !job.hasLanded && job.lock != "" {
		b.unlockNode(ctx, job)
	}
	if !again {
		b.reporter.settled(job.Binding, job.hasLanded)
	} else if job.stall != nil {
		b.reporter.stalled(*job.stall, job.Binding)
	}
	return again
}

func (b *binder) try(ctx context.Context, job *bind) (again bool) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	// The version is read first, so that the engine's answer is no older.
	version, seen := job.version, b.watches.pods.get(job.Pod)
	if version == "" && seen != nil {
		version = seen.version
	}
	if job.tried || seen == nil || !seen.isServed.Load() {
		b.loop.catchUp()
	}
	switch isPending, obstacle := b.review(job); {
	case !isPending:
		if job.hasLanded = b.isSeenBound(job); job.hasLanded && job.request != "" {
			b.reporter.bound(job.Binding)
		}
		return false
	case job.goesBy(model.GPU):
		return b.handOver(ctx, job, obstacle)
	case obstacle != nil:
		return b.giveUp(ctx, job, obstacle)
	}
	var marks map[string]string
	if job.IsVital && seen != nil && seen.note != nil {
		marks = seen.note.marks
	}
	if job.goesBy(volcano.VGPU) {
		switch isLocked, err := b.lockNode(ctx, job); {
		case isRefusal(statusCode(err)):
			return b.giveUp(ctx, job, fmt.Errorf("the lock of %s: %w", vgpuPlugin, err))
		case !isLocked || seen == nil || seen.note == nil:
			return b.await(job, vgpuPlugin)
		}
		marks = withAssignment(marks, job, seen.note)
	}
	err := b.clients.bind(ctx, job.Binding, version, marks, false)
	switch code := statusCode(err); {
	case err == nil:
		job.hasLanded = true
		b.reporter.bound(job.Binding)
		return false
	case errors.Is(err, context.Canceled):
		return true
	case code == http.StatusTooManyRequests:
		if b.NumRequeues(job) >= mostFailures { // a moment's throttling is routine, and more writes would only add to it
			b.stall(job, reason.Placed{IsThrottled: true}, "binding keeps being throttled", err)
		}
		return true
	case wasNeverSent(err):
		b.stall(job, reason.Placed{}, "cannot reach the API server, so a binding waits", err)
		return true
	case code == http.StatusConflict || code == http.StatusNotFound:
		if waits, unknown := b.lookAtPod(ctx, job, err); !waits || unknown != nil {
			return waits
		}
	case isRefusal(code):
		return b.giveUp(ctx, job, err)
	default:
		b.stall(job, reason.Placed{}, "binding had no certain answer, so it is repeated", err)
		job.mayLandUntil = time.Now().Add(lateWrite)
	}
	job.failures++
	return job.failures < mostFailures || b.giveUp(ctx, job, err)
}

func (b *binder) stall(job *bind, why reason.Placed, message string, err error) {
	if job.stall == nil || *job.stall != why {
		job.stall = &why
		b.log.Warn(message, "pod", job.Pod, "node", job.Node, "error", err)
	}
}

func (b *binder) isSeenBound(job *bind) bool {
	pod, _ := objectOf(b.watches.pods.get(job.Pod)).(*model.PodSpec)
	return pod != nil && pod.UID == job.UID && pod.NodeName != ""
}

// review reports whether a binding is still to land, and what has come in its way since it was decided.
func (b *binder) review(job *bind) (isPending bool, obstacle error) {
	b.loop.ask(func(e *engine.Engine) {
		if isPending, obstacle = e.IsPending(job.Binding), job.refusal; isPending && obstacle == nil {
			obstacle = e.Overtaken(job.Binding)
		}
	})
	return isPending, obstacle
}

// giveUp frees a binding's room, once no earlier try can land.
func (b *binder) giveUp(ctx context.Context, job *bind, why error) (again bool) {
	if !job.mayLandUntil.IsZero() {
		if waits, unknown := b.lookAtPod(ctx, job, why); !waits || unknown != nil {
			return waits
		}
		var fence podPatch
		fence.Metadata.ResourceVersion, fence.Metadata.Annotations = job.version, map[string]*string{v1alpha1.FenceAnnotation: &job.version}
		if err := b.clients.patchPod(ctx, job.Pod, &fence); err != nil && time.Now().Before(job.mayLandUntil) {
			if !apierrors.IsConflict(err) { // what fails the binding may fail every write to the pod
				job.refusal = why
			}
			return true
		}
	}
	b.log.Warn("binding given up", "pod", job.Pod, "node", job.Node, "error", why)
	b.release(why, job.Binding)
	return false
}

// lookAtPod reports whether a pod may still wait for its binding. If it does not, the binding is settled.
func (b *binder) lookAtPod(ctx context.Context, job *bind, answer error) (waits bool, _ error) {
	pod, err := b.clients.core.Pods(job.Pod.Namespace).Get(ctx, job.Pod.Name, metav1.GetOptions{})
	isGone := apierrors.IsNotFound(err)
	if err != nil && !isGone {
		return true, err
	}
	switch isGone = isGone || pod.UID != job.UID; {
	case !isGone && pod.Spec.NodeName != "":
		if job.hasLanded = true; pod.Spec.NodeName == job.Node {
			b.reporter.bound(job.Binding)
		}
		return false, nil // the watch will show where
	case isGone || pod.DeletionTimestamp != nil:
		b.release(answer, job.Binding)
		return false, nil
	default:
		job.version = pod.ResourceVersion
		return true, nil
	}
}

func (c *clients) bind(ctx context.Context, b engine.Binding, version string, annotations map[string]string, isTrial bool) error {
	subresource := "binding"
	if isTrial {
		subresource += "?dryRun=" + metav1.DryRunAll
	}
	return c.subresources.post(ctx, b.Pod, subresource, &corev1.Binding{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Binding"},
		ObjectMeta: metav1.ObjectMeta{Namespace: b.Pod.Namespace, Name: b.Pod.Name, UID: b.UID, ResourceVersion: version, Annotations: annotations},
		Target:     corev1.ObjectReference{Kind: "Node", Name: b.Node},
	})
}

// A trialError is the API server's answer to a binding that was sent as a dry run.
type trialError struct{ error }

// tryBinding finds out whether a binding would land, and changes nothing.
func (c *clients) tryBinding(ctx context.Context, b engine.Binding) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	err := c.bind(ctx, b, "", nil, true)
	if statusCode(err) != 0 && !isThrottling(err) {
		return trialError{err}
	}
	return err
}

func hasFailedTrial(err error) bool {
	_, is := errors.AsType[trialError](err)
	return is
}
