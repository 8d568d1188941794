package dashboard

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/feed"
	"berth.dev/berth/internal/ingest"
	"berth.dev/berth/internal/inspect"
	"berth.dev/berth/internal/manifest"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/sim"
	"berth.dev/berth/internal/status"
)

// HasStatus reports whether berth has written on any of some objects, as it has on a snapshot of a cluster that it runs.
func HasStatus(set *manifest.Set) bool {
	return slices.ContainsFunc(set.Objects, func(object runtime.Object) bool {
		if pod, is := object.(*corev1.Pod); is {
			return pod.Annotations[v1alpha1.OutlookAnnotation] != ""
		}
		gang, _ := inspect.GangOf(object)
		queue, _ := inspect.QueueOf(object)
		return gang.Phase != "" || len(queue.Used)+len(queue.Promised) > 0
	})
}

// Load returns a board of some objects as they are.
func Load(set *manifest.Set, now time.Time, options Options) *Board {
	return frozenBoard(digestAll(set.Objects, set.Translator(options.SchedulerNames)), now, options)
}

// Simulate returns a board of what a new engine makes of some objects, which it changes.
func Simulate(e *engine.Engine, set *manifest.Set, now time.Time, options Options) *Board {
	translator := set.Translator(options.SchedulerNames)
	report := sim.Simulate(e, set.Objects, translator, now, 0)
	digests := digestAll(carryOut(report, set.Objects), translator)
	for _, d := range digests {
		d.gang, d.queue, d.notice = nil, nil, nil // the engine's word stands in their place
		if d.window != nil {
			state, _ := e.Window(d.window.Name)
			d.window.Status = status.OfWindow(state, d.window.Status, 0, now)
		}
	}
	options.Notes = slices.Insert(options.Notes, 0, fmt.Sprintf(
		"This is a simulation of what berth would do. Pods placed: %d. Pods evicted: %d.", len(report.Bindings), len(report.Evictions)))
	return frozenBoard(slices.Concat(digests, gangsIn(e, report), queuesIn(e, digests), noticesIn(report, now)), now, options)
}

func frozenBoard(digests []*digest, now time.Time, options Options) *Board {
	b := newBoard(options)
	b.frozen = now
	changes := make([]feed.Change[digest], len(digests))
	for i, d := range digests {
		changes[i].After = d
	}
	b.replace(changes)
	b.markRead()
	return b
}

func digestAll(objects []runtime.Object, translator ingest.Translator) (digests []*digest) {
	for _, object := range objects {
		if d := digestOf(object, translator); d != nil {
			digests = append(digests, d)
		}
	}
	return digests
}

// carryOut binds the pods that were placed, and leaves out those that were evicted.
func carryOut(report *sim.Report, objects []runtime.Object) (left []runtime.Object) {
	nodes, isEvicted := map[string]string{}, map[string]bool{}
	for _, b := range report.Bindings {
		nodes[b.Pod] = b.Node
	}
	for _, e := range report.Evictions {
		isEvicted[e.Pod] = true
	}
	for _, object := range objects {
		if pod, is := object.(*corev1.Pod); is {
			name := pod.Namespace + "/" + pod.Name
			if isEvicted[name] {
				continue
			}
			pod.Spec.NodeName = cmp.Or(nodes[name], pod.Spec.NodeName)
		}
		left = append(left, object)
	}
	return left
}

// gangsIn reads each gang's status as berth would write it.
func gangsIn(e *engine.Engine, report *sim.Report) (digests []*digest) {
	waits := map[string]bool{}
	for _, pending := range report.Pending {
		waits[pending.Gang] = true
	}
	for _, key := range e.Gangs() {
		state, _ := e.Gang(key)
		gang, _ := inspect.GangOf(&v1alpha1.Gang{Status: status.OfGang(state)})
		gang.ID, gang.LastEviction = inspect.IDOf(key), nil // the report has every eviction
		if !waits[key.String()] {                           // a victim's pods are not made again, and it does not wait for them
			gang.Reason = ""
		}
		if state.Spec != nil {
			gang.Created = state.Spec.Created
		}
		digests = append(digests, &digest{gang: &gang})
	}
	return digests
}

func queuesIn(e *engine.Engine, digests []*digest) (queues []*digest) {
	for _, d := range digests {
		spec, is := d.object.(*model.QueueSpec)
		if !is {
			continue
		}
		if state, exists := e.Queue(spec.Name); exists {
			queues = append(queues, &digest{queue: new(inspect.QueueFrom(spec, new(status.OfQueue(state))))})
		}
	}
	return queues
}

func noticesIn(report *sim.Report, now time.Time) (digests []*digest) {
	for _, e := range report.Evictions {
		n := &inspect.Notice{Role: v1alpha1.VictimNotice}
		n.Namespace, n.Gang, _ = strings.Cut(e.Gang, "/")
		n.Time, n.Kind, n.Message = metav1.NewTime(now), e.Kind, e.Message
		n.Pod, n.Node, n.Queue, n.GPUs = e.Pod, e.Node, e.Queue, e.GPUs
		n.Claimant = v1alpha1.Claimant{Name: e.For, Reference: e.For}
		digests = append(digests, &digest{notice: n})
	}
	return digests
}
