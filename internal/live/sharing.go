package live

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"berth.dev/berth/internal/ingest/kai"
	"berth.dev/berth/internal/ingest/volcano"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

const (
	kaiBinder  = "KAI's binder"
	vgpuPlugin = "Volcano's vGPU device plugin"

	// mostBindRequests is how many may fail before a pod is placed again. The binder fails one whose pod it has yet to see.
	mostBindRequests = 3
	// longestKAIBind is more than the 40 seconds for which the binder waits for a reservation pod.
	longestKAIBind = time.Minute
)

// noKAIBinder stands for as long as BindRequests are not followed.
var noKAIBinder = &model.Unserved{Resource: model.GPU, Why: reason.NotInstalled{Component: kaiBinder}}

var nodes = corev1.SchemeGroupVersion.WithResource("nodes")

// sharedBind is what a binding keeps of its exchange with whoever gives its pod a part of a GPU.
type sharedBind struct {
	// request is the BindRequest that it has made, and failed the last that has failed.
	request, failed types.UID
	// lock is the value that it has, or may have, written to its node's lock, and lastLock another's that it last saw there.
	lock, lastLock string
}

func (job *bind) goesBy(resource corev1.ResourceName) bool {
	return job.Share != nil && job.Share.Resource == resource
}

// await has a binding looked at again, and in time has its pod told for whom it waits.
func (b *binder) await(job *bind, component string) (again bool) {
	if b.NumRequeues(job) >= mostFailures {
		b.stall(job, reason.Placed{Awaits: component}, "a binding waits for "+component, nil)
	}
	return true
}

// handOver has KAI's binder bind a pod, and follows it until the pod is seen bound or the binder has failed.
//
// The binder goes on with a request that has failed or is deleted, and no write to the pod stops it. So a failure is
// met by asking for the same room again, and that room is given up only once the binder must have ended.
func (b *binder) handOver(ctx context.Context, job *bind, obstacle error) (again bool) {
	_, requests, _ := b.reporter.optional[kai.BindRequests.Name()].followed()
	seen, client := requests.get(job.Pod), b.clients.custom.Resource(kai.BindRequests.Resource).Namespace(job.Pod.Namespace)
	want := kai.NewBindRequest(job.Pod, job.UID, job.Node, job.Share)
	if seen != nil && seen.uid == job.request && seen.uid != job.failed && seen.note.request.HasFailed() {
		failure := fmt.Errorf("%s failed: %.500s", kaiBinder, seen.note.request.Status.Message)
		b.log.Warn("a BindRequest failed", "pod", job.Pod, "node", job.Node, "error", failure)
		if job.failed, job.failures = seen.uid, job.failures+1; job.failures >= mostBindRequests {
			obstacle = failure
		}
	}
	job.refusal = obstacle
	var err error
	switch {
	case seen != nil && (obstacle != nil || !seen.note.request.Asks(want)):
		if err = client.Delete(ctx, job.Pod.Name, *metav1.NewPreconditionDeleteOptions(string(seen.uid))); apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
			err = nil
		}
		job.mayLandUntil = time.Now().Add(longestKAIBind)
	case seen != nil:
		job.request = seen.uid
	case job.request != job.failed && b.NumRequeues(job) < mostFailures: // the watch has yet to show it
	case obstacle != nil && time.Now().Before(job.mayLandUntil):
	case obstacle != nil:
		return b.giveUp(ctx, job, obstacle)
	default:
		object := &unstructured.Unstructured{}
		if object.Object, err = runtime.DefaultUnstructuredConverter.ToUnstructured(want); err == nil {
			object, err = client.Create(ctx, object, metav1.CreateOptions{})
		}
		if err == nil {
			job.request = object.GetUID()
		} else if code := statusCode(err); code != http.StatusConflict && (isRefusal(code) || code == http.StatusNotFound) {
			job.refusal, err = fmt.Errorf("its BindRequest for %s: %w", kaiBinder, err), nil
		}
	}
	if err != nil && !apierrors.IsAlreadyExists(err) {
		b.stall(job, reason.Placed{}, "cannot write a BindRequest, so that is repeated", err)
		return true
	}
	return b.await(job, kaiBinder)
}

// noteNode keeps the lock of Volcano's device plugin.
func noteNode(node *corev1.Node) string { return node.Annotations[volcano.LockKey] }

// lockNode reports whether a binding has its node's lock. The device plugin tells the pods that are on their way to it
// apart only by the second in which they were bound, so they go one at a time. It unlocks once it has served the pod.
func (b *binder) lockNode(ctx context.Context, job *bind) (has bool, _ error) {
	node := b.watches.nodes.get(model.Key{Name: job.Node})
	if node == nil || (job.lock != "" && node.note == job.lock) {
		return node != nil, nil
	}
	if node.note != job.lastLock { // the line moves, so it looks again soon
		job.lastLock = node.note
		b.Forget(job)
	}
	if since, err := time.Parse(time.RFC3339, node.note); err == nil && time.Since(since).Abs() < volcano.LockLife {
		return false, nil
	}
	if since, err := time.Parse(time.RFC3339, job.lock); err != nil || time.Since(since) > lateWrite { // an earlier write may yet show
		job.lock = time.Now().UTC().Format(time.RFC3339Nano)
	}
	var patch podPatch
	patch.Metadata.ResourceVersion, patch.Metadata.Annotations = node.version, map[string]*string{volcano.LockKey: &job.lock}
	err := b.clients.patchNode(ctx, job.Node, types.MergePatchType, &patch)
	if apierrors.IsConflict(err) {
		return false, nil
	}
	return err == nil, err
}

// unlockNode gives back the lock of a binding that did not land. If that fails, the lock runs out.
func (b *binder) unlockNode(ctx context.Context, job *bind) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	const path = "/metadata/annotations/" + volcano.LockKey
	_ = b.clients.patchNode(ctx, job.Node, types.JSONPatchType, []patchOperation{{"test", path, job.lock}, {Op: "remove", Path: path}})
}

func (c *clients) patchNode(ctx context.Context, name string, kind types.PatchType, patch any) error {
	text, err := json.Marshal(patch)
	if err == nil {
		_, err = c.metadata.Resource(nodes).Patch(ctx, name, kind, text, metav1.PatchOptions{})
	}
	return err
}

// withAssignment adds to a binding's annotations those that tell the device plugin the pod's share.
func withAssignment(marks map[string]string, job *bind, note *podNote) map[string]string {
	assignment := volcano.Assignment(job.Node, note.sharer, job.Share, time.Now())
	maps.Copy(assignment, marks)
	return assignment
}
