package sim

import (
	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/reason"
)

// Report is what a simulation decided. Pods and gangs are named namespace/name.
type Report struct {
	Admitted  []Admission `json:"admitted"`
	Bindings  []Binding   `json:"bindings"`
	Evictions []Eviction  `json:"evictions"`
	Pending   []Pending   `json:"pending"`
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
	Pod  string `json:"pod"`
	For  string `json:"for"`
	Kind string `json:"kind"`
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
