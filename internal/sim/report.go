package sim

import (
	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

// Report is what a simulation decided. Pods and gangs are named namespace/name.
type Report struct {
	Admitted  []Admission `json:"admitted"`
	Bindings  []Binding   `json:"bindings"`
	Evictions []Eviction  `json:"evictions"`
	Pending   []Pending   `json:"pending"`
	// Checkpoints are the pods that are asked for one before they are evicted. The clock stands still, so none answers.
	Checkpoints []string  `json:"checkpoints,omitempty"`
	Warnings    []Warning `json:"warnings,omitempty"`
}

// Admission is a gang that was let into its queue.
type Admission struct {
	Gang string `json:"gang"`
}

// Binding is a pod that was given a node.
type Binding struct {
	Pod  string `json:"pod"`
	Node string `json:"node"`
	Gang string `json:"gang"`
}

// Eviction is a pod that had to make room.
type Eviction struct {
	Pod string `json:"pod"`
	For string `json:"for"`
	// Kind is preempt, reclaim, required-node or release.
	Kind    string `json:"kind"`
	Gang    string `json:"gang"`
	Node    string `json:"node"`
	Message string `json:"message"`
}

// Warning is a setting that does not hold as it is written: a gang's, or that of another Object, named kind/name.
type Warning struct {
	Gang    string `json:"gang,omitempty"`
	Object  string `json:"object,omitempty"`
	Message string `json:"message"`
}

// Pending is a gang that still waits, whole or for its surplus.
type Pending struct {
	Gang    string             `json:"gang"`
	Phase   v1alpha1.GangPhase `json:"phase"`
	Pods    int                `json:"pods"`
	Reason  reason.Code        `json:"reason"`
	Message string             `json:"message"`
}

// newReport makes the lists empty, not nil, so that JSON has [] for them.
func newReport() *Report {
	return &Report{Admitted: []Admission{}, Bindings: []Binding{}, Evictions: []Eviction{}, Pending: []Pending{}}
}

func (r *Report) note(decisions engine.Decisions) {
	for _, key := range decisions.Admitted {
		r.Admitted = append(r.Admitted, Admission{Gang: key.String()})
	}
	for _, b := range decisions.Bindings {
		r.Bindings = append(r.Bindings, Binding{Pod: b.Pod.String(), Node: b.Node, Gang: b.Gang.String()})
	}
	for _, batch := range decisions.Evictions {
		for _, victim := range batch.Victims {
			r.Evictions = append(r.Evictions, Eviction{
				Pod: victim.Pod.String(), For: victim.Why.For, Kind: victim.Why.Rule.Kind(), Gang: victim.Gang.String(), Node: victim.Node, Message: victim.Why.String(),
			})
		}
	}
}

func (r *Report) noteGang(key model.GangKey, gang engine.GangStatus) {
	wasEvicted := gang.Record.Evictions > 0 && gang.Bound == 0
	if gang.Reason != nil && (len(gang.Pending) > 0 || (gang.Record.Phase != v1alpha1.GangRunning && !wasEvicted)) {
		r.Pending = append(r.Pending, Pending{
			Gang: key.String(), Phase: gang.Record.Phase, Pods: len(gang.Pending), Reason: gang.Reason.Code(), Message: gang.Reason.String(),
		})
	}
	for _, pod := range gang.Asked {
		r.Checkpoints = append(r.Checkpoints, pod.String())
	}
	for _, warning := range gang.Warnings {
		r.Warnings = append(r.Warnings, Warning{Gang: key.String(), Message: warning.String()})
	}
}
