// Package sim drives the engine without a cluster.
package sim

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/ingest"
	"berth.dev/berth/internal/ingest/dialect"
	"berth.dev/berth/internal/ingest/volcano"
	"berth.dev/berth/internal/model"
)

// A simulation stands in for the API server and the kubelets, but for no controller.
type simulation struct {
	engine     *engine.Engine
	report     *Report
	start, now time.Time
	// unbound holds the pods that have no node, and ending those that are being deleted, the soonest first.
	unbound map[model.Key]*model.PodSpec
	ending  []*model.PodSpec
	// These are all that is kept of the objects, whose memory the engine may then have.
	unreachable            map[string]bool
	queues, pools, windows []string
}

func newSimulation(e *engine.Engine, start time.Time) *simulation {
	return &simulation{engine: e, report: newReport(), start: start, now: start, unbound: map[model.Key]*model.PodSpec{}, unreachable: map[string]bool{}}
}

// Simulate returns what a new engine does with a cluster that holds these objects, from a time on and for a period.
// Objects that do not say when they were created are new. Victims end at once, and are not created again.
func Simulate(e *engine.Engine, objects []runtime.Object, translator ingest.Translator, start time.Time, period time.Duration) *Report {
	s := newSimulation(e, start)
	for _, object := range objects {
		s.create(object, translator)
	}
	// While the clock stands still, or no kubelet is there to see to it, a pod that is being deleted stays.
	s.ending = slices.DeleteFunc(s.ending, func(p *model.PodSpec) bool { return period == 0 || s.unreachable[p.NodeName] })
	slices.SortStableFunc(s.ending, func(a, b *model.PodSpec) int { return a.DeleteBy.Compare(b.DeleteBy) })

	end := start.Add(period)
	for s.settle(); s.now.Before(end); s.settle() {
		s.advance(end)
	}
	for _, key := range e.Gangs() {
		gang, _ := e.Gang(key)
		s.report.noteGang(key, gang)
	}
	for _, name := range s.queues {
		if status, _ := e.Queue(name); status.Problem != nil {
			s.report.Warnings = append(s.report.Warnings, Warning{Object: "Queue/" + name, Message: status.Problem.String()})
		}
	}
	for _, name := range s.pools {
		if status, _ := e.Pool(name); status.Problem != nil {
			s.report.Warnings = append(s.report.Warnings, Warning{Object: "Pool/" + name, Message: status.Problem.String()})
		}
	}
	for _, name := range s.windows {
		if status, _ := e.Window(name); status.Summary.Problem != nil || status.Summary.Kept > 0 {
			s.report.Warnings = append(s.report.Warnings, Warning{Object: "Window/" + name, Message: status.Summary.String()})
		}
	}
	return s.report
}

func (s *simulation) create(object runtime.Object, translator ingest.Translator) {
	if meta, is := object.(metav1.Object); is && meta.GetCreationTimestamp().Time.IsZero() {
		meta.SetCreationTimestamp(metav1.NewTime(s.now))
	}
	switch o := object.(type) {
	case *corev1.Pod:
		volcano.LiftAllocationGate(o)
	case *corev1.Node:
		s.unreachable[o.Name] = slices.ContainsFunc(o.Spec.Taints, func(t corev1.Taint) bool { return t.Key == corev1.TaintNodeUnreachable })
	case *v1alpha1.Pool:
		s.pools = append(s.pools, o.Name)
	case *v1alpha1.Window:
		s.windows = append(s.windows, o.Name)
	case dialect.Object:
		for _, why := range translator.Unkept(o) {
			s.report.Warnings = append(s.report.Warnings, Warning{Object: o.GetObjectKind().GroupVersionKind().Kind + "/" + o.GetName(), Message: why.String()})
		}
	}
	o := translator.Translate(object)
	if o == nil {
		return
	}
	s.engine.Set(o)
	if q, isQueue := o.(*model.QueueSpec); isQueue {
		s.queues = append(s.queues, q.Name)
	}
	switch p, isPod := o.(*model.PodSpec); {
	case isPod && p.Deleting:
		s.ending = append(s.ending, p)
	case isPod && p.NodeName == "":
		s.unbound[p.Key] = p
	}
}

// advance moves the clock to the next thing that happens, or else to the end.
func (s *simulation) advance(end time.Time) {
	s.now = end
	if at, due := s.engine.Deadline(); due && at.Before(s.now) {
		s.now = at
	}
	if len(s.ending) > 0 && s.ending[0].DeleteBy.Before(s.now) {
		s.now = s.ending[0].DeleteBy
	}
}

// settle carries out the engine's decisions until it has no more at this time.
func (s *simulation) settle() {
	for ; len(s.ending) > 0 && !s.ending[0].DeleteBy.After(s.now); s.ending = s.ending[1:] {
		s.engine.Remove(s.ending[0])
	}
	for again := true; again; {
		decisions := s.engine.Schedule(s.now)
		s.report.note(decisions, s.now.Sub(s.start))
		for _, b := range decisions.Bindings {
			s.bind(b)
		}
		for _, batch := range decisions.Evictions {
			for _, victim := range batch.Victims {
				s.engine.Remove(&model.PodSpec{Key: victim.Pod, UID: victim.UID})
			}
		}
		at, due := s.engine.Deadline()
		again = len(decisions.Bindings)+len(decisions.Evictions) > 0 || (due && !at.After(s.now))
	}
}

// bind lands a binding. One that waits for volumes or devices stays assumed, which is what keeps those for its pod.
func (s *simulation) bind(b engine.Binding) {
	if b.Prepare != nil {
		return
	}
	bound := *s.unbound[b.Pod] // the engine owns the old one
	bound.NodeName, bound.Scheduled, bound.Nominated = b.Node, s.now, ""
	delete(s.unbound, b.Pod)
	s.engine.Set(&bound)
}
