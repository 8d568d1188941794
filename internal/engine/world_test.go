package engine_test

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/config"
	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/ingest"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/status"
	"berth.dev/berth/plugin"
)

const (
	schedulerName = "berth"
	gpu           = corev1.ResourceName("nvidia.com/gpu")
)

var (
	epoch      = time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)
	translator = ingest.Translator{SchedulerNames: []string{schedulerName}}
)

type object interface {
	runtime.Object
	metav1.Object
}

// A ref names a stored object. Its kind is in lower case.
type ref struct {
	kind string
	model.Key
}

func refTo(o object) ref {
	return ref{strings.ToLower(reflect.TypeOf(o).Elem().Name()), model.Key{Namespace: o.GetNamespace(), Name: o.GetName()}}
}

func (r ref) String() string { return r.kind + " " + r.Key.String() }

// A world is an API server in memory, a virtual clock, and an engine that watches them.
// Stored objects are never changed in place, since the engine may share their maps.
type world struct {
	objects map[ref]object
	now     time.Time
	created int
	config  config.Config
	plugins []plugin.Plugin
	engine  *engine.Engine
	// amend, if set, adds to each translated object what only another dialect can say.
	amend func(model.Object)
	// history, if set, holds every event. A restart is then a standby's takeover, which has followed them all.
	history *[]func()
}

func newWorld() *world {
	return &world{objects: map[ref]object{}, now: epoch, config: config.Default(), engine: engine.New(config.Default())}
}

// put creates an object, or replaces the one of that name.
func (w *world) put(o object) {
	if old := w.objects[refTo(o)]; old != nil {
		o.SetUID(old.GetUID())
		o.SetCreationTimestamp(old.GetCreationTimestamp())
	} else {
		w.created++
		o.SetUID(types.UID(fmt.Sprint("uid-", w.created)))
		o.SetCreationTimestamp(metav1.NewTime(w.now))
	}
	w.objects[refTo(o)] = o
	w.tell(func() { w.show(o) })
}

func show(e *engine.Engine, objects ...object) { (&world{engine: e}).show(objects...) }

func (w *world) show(objects ...object) {
	for _, o := range objects {
		if translated := translator.Translate(o); translated != nil {
			if w.amend != nil {
				w.amend(translated)
			}
			w.engine.Set(translated)
		}
	}
}

func (w *world) remove(o object) {
	delete(w.objects, refTo(o))
	if translated := translator.Translate(o); translated != nil {
		w.tell(func() { w.engine.Remove(translated) })
	}
}

func (w *world) tell(event func()) {
	if event(); w.history != nil {
		*w.history = append(*w.history, event)
	}
}

// all returns the objects by kind and name.
func (w *world) all() []object {
	return slices.SortedFunc(maps.Values(w.objects), func(a, b object) int { return strings.Compare(refTo(a).String(), refTo(b).String()) })
}

// pod and gang return a copy of the stored object, or nil.
func (w *world) pod(key model.Key) *corev1.Pod {
	pod, _ := w.objects[ref{"pod", key}].(*corev1.Pod)
	return pod.DeepCopy()
}

func (w *world) gang(key model.Key) *v1alpha1.Gang {
	gang, _ := w.objects[ref{"gang", key}].(*v1alpha1.Gang)
	return gang.DeepCopy()
}

func (w *world) restart() {
	w.engine = engine.New(w.config, w.plugins...)
	if w.history == nil {
		w.show(w.all()...)
		return
	}
	for i, event := range *w.history {
		if event(); i%7 == 0 {
			w.engine.Prune()
		}
	}
}

// land answers a binding as the API server would.
func (w *world) land(b engine.Binding) {
	pod := w.pod(b.Pod)
	if pod == nil || pod.UID != b.UID || pod.Spec.NodeName != "" || pod.DeletionTimestamp != nil {
		w.engine.Refused(b, "conflict", w.now)
		return
	}
	pod.Spec.NodeName = b.Node
	w.assign(pod, b)
	dropCondition(pod, corev1.PodScheduled)
	pod.Status.Conditions = append(pod.Status.Conditions, corev1.PodCondition{Type: corev1.PodScheduled, Status: corev1.ConditionTrue, LastTransitionTime: metav1.NewTime(w.now)})
	w.put(pod)
}

func dropCondition(pod *corev1.Pod, kind corev1.PodConditionType) {
	pod.Status.Conditions = slices.DeleteFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind })
}

// end has a pod's containers exit.
func (w *world) end(pod *corev1.Pod, phase corev1.PodPhase) {
	pod.Status.Phase = phase
	pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionFalse, LastTransitionTime: metav1.NewTime(w.now)}}
	w.put(pod)
}

// terminate begins a pod's graceful deletion.
func (w *world) terminate(pod *corev1.Pod) {
	pod.DeletionTimestamp = new(metav1.NewTime(w.now))
	w.put(pod)
}

// publish writes what a restart needs of the gangs' statuses, as the live driver does. It reports whether any changed.
func (w *world) publish(keys []model.GangKey) (changed bool) {
	var writes []object
	for _, key := range keys {
		state, exists := w.engine.Gang(key)
		if !exists || key.Lone || state.Spec == nil {
			continue
		}
		gang := w.gang(key.Key)
		if gang == nil && state.Spec.Owner != nil {
			gang = &v1alpha1.Gang{ObjectMeta: metav1.ObjectMeta{
				Namespace: key.Namespace, Name: key.Name, Labels: map[string]string{v1alpha1.GeneratedLabel: "true"},
			}}
		}
		if want := status.OfGang(state); gang != nil && !equality.Semantic.DeepEqual(gang.Status, want) {
			gang.Status = want
			writes = append(writes, gang)
		}
	}
	for _, gang := range writes {
		w.put(gang)
	}
	return len(writes) > 0
}

// publishQueues is publish for queues.
func (w *world) publishQueues(names []string) (changed bool) {
	for _, name := range names {
		state, exists := w.engine.Queue(name)
		queue, stored := w.objects[ref{"queue", model.Key{Name: name}}].(*v1alpha1.Queue)
		if want := status.OfQueue(state); exists && stored && !equality.Semantic.DeepEqual(queue.Status, want) {
			queue, changed = queue.DeepCopy(), true
			queue.Status = want
			w.put(queue)
		}
	}
	return changed
}
