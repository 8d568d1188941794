package model

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"berth.dev/berth/api/v1alpha1"
)

// noRecord is shared by the many gangs that have none.
var noRecord = &v1alpha1.GangRecord{}

// CanKeepRecord reports whether the gang has an object for its status, or an owner for one to be made under.
func (g *Gang) CanKeepRecord() bool { return g.object != nil || (g.Spec != nil && g.Spec.Owner != nil) }

// RecordsEviction reports whether the gang's object counts a pod's eviction.
func (g *Gang) RecordsEviction(pod types.UID) bool {
	_, records := slices.BinarySearch(g.evicting, pod)
	return records
}

// GrantCore sets the part of the gang that is never evicted. It is nil for a preemptible gang.
func (g *Gang) GrantCore(core []CorePart) { g.Core = core }

// CountEviction adds one to the gang's evictions.
func (g *Gang) CountEviction() { g.Evictions++ }

// UncountEviction takes back the count of an eviction that did not happen.
func (g *Gang) UncountEviction() { g.Evictions = max(g.Evictions-1, 0) }

// MarkCounted sets whether the pod's eviction is among those that its gang has counted.
func (p *Pod) MarkCounted(isCounted bool) { p.IsCounted = isCounted }

// NewRecord returns what the gang's status must keep, as far as the model knows it. The engine adds the phase and
// its own timers.
func (g *Gang) NewRecord() v1alpha1.GangRecord {
	record := v1alpha1.GangRecord{StartedAt: metav1.NewTime(g.Started), EndsBy: metav1.NewTime(g.EndsBy), Evictions: int32(g.Evictions), Succeeded: g.runs}
	for _, p := range g.Pods {
		if p.IsCounted && !p.Deleting {
			record.Evicting = append(record.Evicting, p.UID)
		}
	}
	slices.Sort(record.Evicting)
	if g.Core != nil {
		record.Core = &v1alpha1.Core{}
		for _, part := range g.Core {
			record.Core.Parts = append(record.Core.Parts, v1alpha1.CorePart{SubGroup: part.SubGroup, Pods: int32(part.Pods)})
		}
	}
	return *record.DeepCopy()
}

// recall takes up the record of an object that is new.
func (g *Gang) recall() {
	record := g.unread
	if g.unread = nil; record == nil {
		return
	}
	g.Record, g.Evictions = record, max(g.Evictions, int(record.Evictions))
	if core := record.Core; g.Core == nil && core != nil && (len(core.Parts) > 0 || !record.StartedAt.IsZero()) { // one from before its start says nothing
		g.Core = make([]CorePart, len(core.Parts))
		for i, part := range core.Parts {
			g.Core[i] = CorePart{SubGroup: part.SubGroup, Pods: int(part.Pods)}
		}
	}
	for _, run := range record.Succeeded {
		g.runs.add(run)
	}
	if record.Phase == v1alpha1.GangRunning {
		g.Started = record.StartedAt.Time
	}
	if g.EndsBy.IsZero() {
		g.EndsBy = record.EndsBy.Time
	}
}
