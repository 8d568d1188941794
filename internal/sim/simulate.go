// Package sim drives the engine without a cluster.
package sim

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/ingest"
)

// Simulate returns what a new engine does with a cluster that holds these objects at this time.
// Objects that do not say when they were created are new.
func Simulate(e *engine.Engine, objects []runtime.Object, translator ingest.Translator, now time.Time) *Report {
	for _, object := range objects {
		if meta, is := object.(metav1.Object); is && meta.GetCreationTimestamp().Time.IsZero() {
			meta.SetCreationTimestamp(metav1.NewTime(now))
		}
		if o := translator.Translate(object); o != nil {
			e.Set(o)
		}
	}
	report, decisions := newReport(), e.Schedule(now)
	for _, key := range decisions.Admitted {
		report.Admitted = append(report.Admitted, Admission{Gang: key.String()})
	}
	for _, b := range decisions.Bindings {
		report.Bindings = append(report.Bindings, Binding{Pod: b.Pod.String(), Node: b.Node, Gang: b.Gang.String()})
	}
	for _, key := range e.Gangs() {
		if gang, _ := e.Gang(key); gang.Reason != nil && (len(gang.Pending) > 0 || gang.Record.Phase != v1alpha1.GangRunning) {
			report.Pending = append(report.Pending, Pending{
				Gang: key.String(), Phase: gang.Record.Phase, Pods: len(gang.Pending), Reason: gang.Reason.Code(), Message: gang.Reason.String(),
			})
		}
	}
	return report
}
