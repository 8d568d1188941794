package faults

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/testbed"
	"berth.dev/berth/test/faults/observer"
)

// lingering is how long a pod takes to end, or to answer a request for a checkpoint.
const lingering = 300 * time.Millisecond

// A world is what a run's cluster holds, and what it should. The test plays kubelets, controllers and workloads.
type world struct {
	pods   map[string]*corev1.Pod
	gangs  map[string]*v1alpha1.Gang
	queues map[string]bool
	// lost holds the nodes that were deleted, dead those that are unreachable, and changed when each pod last was changed.
	lost, dead map[string]bool
	// drained holds the dead nodes whose pods' tolerations have run out.
	drained map[string]bool
	changed map[string]time.Time

	jobs      map[string]*job
	submitted int
	refusals  int            // by the admission policy
	evictions map[string]int // by kind
	// wantsMoves has the stream submit jobs that leave room in pieces, and others that need it in one.
	wantsMoves bool
	// kept holds the jobs that the stream may not withdraw, and withheld the Gangs and Queues that are not to be put back yet.
	kept, withheld map[string]bool
}

func newWorld() world {
	return world{
		pods: map[string]*corev1.Pod{}, gangs: map[string]*v1alpha1.Gang{}, queues: map[string]bool{}, lost: map[string]bool{},
		changed: map[string]time.Time{}, jobs: map[string]*job{}, kept: map[string]bool{}, withheld: map[string]bool{},
		dead: map[string]bool{}, drained: map[string]bool{}, evictions: map[string]int{},
	}
}

// record returns a line for the journal, unless the write is of no interest.
func (w *world) record(object client.Object, gone bool) (news string) {
	name := object.GetName()
	switch object := object.(type) {
	case *corev1.Pod:
		before := describePod(w.pods[name])
		if w.pods[name], w.changed[name] = object, time.Now(); gone {
			delete(w.pods, name)
		}
		if after := describePod(w.pods[name]); after != before {
			return "pod " + name + " " + after
		}
	case *v1alpha1.Gang:
		before := describeGang(w.gangs[name])
		if w.gangs[name] = object; gone {
			delete(w.gangs, name)
		}
		if after := describeGang(w.gangs[name]); after != before {
			return "Gang " + name + " " + after
		}
	case *v1alpha1.Queue:
		was := w.queues[name]
		if w.queues[name] = !gone; was == gone {
			return fmt.Sprintf("Queue %s exists: %t", name, !gone)
		}
	case *v1alpha1.Window:
		return fmt.Sprintf("Window %s for %v gone: %t, %s", name, object.Spec.Queues, gone, object.Status.Message)
	case *corev1.Node:
		w.lost[name] = gone
		w.dead[name] = !gone && slices.ContainsFunc(object.Spec.Taints, func(t corev1.Taint) bool { return t.Key == corev1.TaintNodeUnreachable })
		return fmt.Sprintf("node %s gone: %t, dead: %t, cordoned: %t, %v", name, gone, w.dead[name], object.Spec.Unschedulable, object.Status.Allocatable.Name(testbed.GPU, ""))
	}
	return ""
}

func describePod(pod *corev1.Pod) string {
	switch {
	case pod == nil:
		return "is gone"
	case pod.DeletionTimestamp != nil:
		return "is ending"
	case pod.Spec.NodeName != "":
		return fmt.Sprint("is on ", pod.Spec.NodeName, " ", pod.Annotations[v1alpha1.CheckpointRequestedAnnotation], " ", pod.Annotations[v1alpha1.CheckpointedAnnotation])
	case len(pod.Status.Conditions) > 0:
		return fmt.Sprintf("waits for %q: %s", pod.Status.NominatedNodeName, pod.Status.Conditions[0].Message)
	default:
		return "waits"
	}
}

func describeGang(gang *v1alpha1.Gang) string {
	if gang == nil {
		return "is gone"
	}
	return fmt.Sprintf("is %q, with %d evictions", gang.Status.Phase, gang.Status.Evictions)
}

func (w *world) isBound(job string) bool {
	return w.hasPod(func(pod *corev1.Pod) bool { return observer.GangOf(pod.Name) == job && pod.Spec.NodeName != "" })
}

func (w *world) isEnding() bool {
	return w.hasPod(func(pod *corev1.Pod) bool { return pod.DeletionTimestamp != nil && !w.dead[pod.Spec.NodeName] })
}

func (w *world) hasPod(is func(*corev1.Pod) bool) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(w.pods)), is)
}

// A chore is a request that can be repeated, or be made late.
type chore func(context.Context) error

// control does the chores until the run ends. One that fails is due again.
func (r *run) control() {
	for ; r.ctx.Err() == nil; r.sleep(pollPeriod) {
		r.rounds.Add(1)
		var chores []chore
		r.locked(func() { chores = r.chores() })
		began := time.Now()
		ctx, cancel := context.WithTimeout(r.ctx, time.Minute)
		var doing sync.WaitGroup
		for _, do := range chores {
			doing.Go(func() {
				if err := do(ctx); apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) {
					r.note("a chore was refused: %v", err)
				}
			})
		}
		doing.Wait()
		if cancel(); len(chores) > 0 {
			r.plane.noteLag(time.Since(began))
		}
	}
}

func (r *run) chores() (chores []chore) {
	w := &r.world
	for _, queue := range r.queues() {
		if !w.queues[queue.Name] && !w.withheld[queue.Name] {
			chores = append(chores, r.create(queue))
		}
	}
	if len(w.queues) < len(r.queues()) { // no job comes before the first of them
		return chores
	}
	for _, j := range w.jobs {
		if j.form == withGang && w.gangs[j.name] == nil && !w.withheld[j.name] {
			chores = append(chores, r.create(r.gangOf(j)))
		}
		for i := range j.pods {
			if pod := w.pods[j.podName(i)]; pod != nil && pod.DeletionTimestamp != nil && !j.reusesNames {
				j.generations[i]++
			}
			if w.pods[j.podName(i)] == nil {
				chores = append(chores, r.create(r.podOf(j, i)))
			}
		}
	}
	for _, pod := range w.pods {
		if chore := r.tend(pod); chore != nil {
			chores = append(chores, chore)
		}
	}
	for name, gang := range w.gangs { // a Gang goes after its pods, as it would with their owner
		job := observer.GangOf(name)
		if w.jobs[job] == nil && !w.hasPod(func(pod *corev1.Pod) bool { return observer.GangOf(pod.Name) == job }) {
			chores = append(chores, r.delete(gang))
		}
	}
	return chores
}

// tend returns what is to be done with a pod, or nil.
func (r *run) tend(pod *corev1.Pod) chore {
	w := &r.world
	hasLingered := time.Since(w.changed[pod.Name]) > lingering
	j, isDead := w.jobs[observer.GangOf(pod.Name)], w.dead[pod.Spec.NodeName]
	isWithdrawn := j == nil && strings.HasPrefix(pod.Name, "job")
	switch {
	case pod.DeletionTimestamp != nil && len(pod.Finalizers) > 0:
		return r.patch(pod, `{"metadata": {"uid": %q, "finalizers": null}}`, pod.UID)
	case isDead && pod.DeletionTimestamp == nil && (isWithdrawn || w.drained[pod.Spec.NodeName]):
		return func(ctx context.Context) error { return r.plane.Delete(ctx, pod, client.Preconditions{UID: &pod.UID}) }
	case isDead && (j == nil || !j.reusesNames || pod.DeletionTimestamp == nil): // it is forced out only if its name is needed
		return nil
	case isWithdrawn, w.lost[pod.Spec.NodeName], pod.DeletionTimestamp != nil && hasLingered:
		return r.delete(pod)
	case pod.Annotations[v1alpha1.CheckpointRequestedAnnotation] > pod.Annotations[v1alpha1.CheckpointedAnnotation] && hasLingered:
		return r.patch(pod, `{"metadata": {"uid": %q, "annotations": {%q: %q}}}`, pod.UID, v1alpha1.CheckpointedAnnotation, timestamp(time.Now()))
	default:
		return nil
	}
}

func (r *run) create(object client.Object) chore {
	return func(ctx context.Context) error { return r.plane.Create(ctx, object) }
}

func (r *run) patch(pod *corev1.Pod, format string, args ...any) chore {
	return func(ctx context.Context) error {
		return r.plane.Patch(ctx, pod.DeepCopy(), mergePatch(format, args...))
	}
}

func (r *run) delete(object client.Object) chore {
	return func(ctx context.Context) error {
		return r.plane.Delete(ctx, object, client.GracePeriodSeconds(0), client.Preconditions{UID: new(object.GetUID())})
	}
}
