// Package sim drives the engine without a cluster.
package sim

import (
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

// Simulate returns what a new engine does with a cluster that holds these objects at this time.
// Objects that do not say when they were created are new. Victims end at once, and are not created again.
func Simulate(e *engine.Engine, objects []runtime.Object, translator ingest.Translator, now time.Time) *Report {
	report := newReport()
	for _, object := range objects {
		if meta, is := object.(metav1.Object); is && meta.GetCreationTimestamp().Time.IsZero() {
			meta.SetCreationTimestamp(metav1.NewTime(now))
		}
		if pod, is := object.(*corev1.Pod); is {
			volcano.LiftAllocationGate(pod)
		}
		if o := translator.Translate(object); o != nil {
			e.Set(o)
		}
		if o, isForeign := object.(dialect.Object); isForeign {
			for _, why := range translator.Unkept(o) {
				report.Warnings = append(report.Warnings, Warning{Object: o.GetObjectKind().GroupVersionKind().Kind + "/" + o.GetName(), Message: why.String()})
			}
		}
	}
	for again := true; again; {
		decisions := e.Schedule(now)
		report.note(decisions)
		for _, batch := range decisions.Evictions {
			for _, victim := range batch.Victims {
				e.Remove(&model.PodSpec{Key: victim.Pod, UID: victim.UID})
			}
		}
		at, due := e.Deadline()
		again = len(decisions.Evictions) > 0 || (due && !at.After(now))
	}
	for _, key := range e.Gangs() {
		gang, _ := e.Gang(key)
		report.noteGang(key, gang)
	}
	for _, object := range objects {
		if q, is := object.(*v1alpha1.Queue); is {
			if status, _ := e.Queue(q.Name); status.Problem != nil {
				report.Warnings = append(report.Warnings, Warning{Object: "Queue/" + q.Name, Message: status.Problem.String()})
			}
		}
	}
	return report
}
