package sim

import (
	"time"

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
	// Checkpoints are the pods that are asked for one before they are evicted. None answers.
	Checkpoints []string  `json:"checkpoints,omitempty"`
	Warnings    []Warning `json:"warnings,omitempty"`
}

// Admission is a gang that was let into its queue.
type Admission struct {
	Gang string `json:"gang"`
	When
}

// When is the time of a decision.
type When struct {
	// After is how long the clock had run, in seconds.
	After float64 `json:"after,omitempty"`
}

// Binding is a pod that was given a node.
type Binding struct {
	Pod  string `json:"pod"`
	Node string `json:"node"`
	Gang string `json:"gang"`
	When
}

// Eviction is a pod that had to make room.
type Eviction struct {
	Pod string `json:"pod"`
	// For is the claimant, if there is one.
	For string `json:"for,omitempty"`
	// Kind is preempt, reclaim, required-node, move, window or release.
	Kind string `json:"kind"`
	Gang string `json:"gang"`
	Node string `json:"node"`
	// To is where room is held for a pod that is moved.
	To      string `json:"to,omitempty"`
	Message string `json:"message"`
	// Queue and GPUs are the pod's.
	Queue string `json:"-"`
	GPUs  int64  `json:"-"`
	When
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

func (r *Report) note(decisions engine.Decisions, after time.Duration) {
	when := When{after.Seconds()}
	for _, key := range decisions.Admitted {
		r.Admitted = append(r.Admitted, Admission{Gang: key.String(), When: when})
	}
	for _, b := range decisions.Bindings {
		r.Bindings = append(r.Bindings, Binding{Pod: b.Pod.String(), Node: b.Node, Gang: b.Gang.String(), When: when})
	}
	for _, batch := range decisions.Evictions {
		for _, victim := range batch.Victims {
			r.Evictions = append(r.Evictions, Eviction{
				Pod: victim.Pod.String(), For: victim.Why.For, Kind: victim.Why.Rule.Kind(), Gang: victim.Gang.String(),
				Node: victim.Node, To: victim.To, Queue: victim.Queue, GPUs: victim.GPUs, Message: victim.Why.String(), When: when,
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
