// Package sim drives the engine without a cluster.
package sim

import (
	"time"

	"k8s.io/apimachinery/pkg/runtime"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/ingest"
	"berth.dev/berth/internal/model"
)

// Simulate returns what berth would do with a cluster that holds these objects at this time.
func Simulate(objects []runtime.Object, translator ingest.Translator, now time.Time) *Report {
	e := engine.New()
	for _, object := range objects {
		if o := translator.Translate(object); o != nil {
			e.Set(o)
		}
	}
	report := newReport()
	started := map[model.GangKey]bool{}
	for _, b := range e.Schedule(now).Bindings {
		report.Bindings = append(report.Bindings, Binding{Pod: b.Pod.String(), Node: b.Node, Gang: b.Gang.String()})
		if !started[b.Gang] {
			started[b.Gang] = true
			report.Admitted = append(report.Admitted, Admission{Gang: b.Gang.String()})
		}
	}
	for _, key := range e.Gangs() {
		if gang, _ := e.Gang(key); gang.Reason != nil && (len(gang.Pending) > 0 || gang.Phase == v1alpha1.GangPending) {
			report.Pending = append(report.Pending, Pending{
				Gang: key.String(), Pods: len(gang.Pending), Reason: gang.Reason.Code(), Message: gang.Reason.String(),
			})
		}
	}
	return report
}
