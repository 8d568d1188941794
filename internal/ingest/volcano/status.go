package volcano

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/ingest/dialect"
	"berth.dev/berth/internal/reason"
)

type phase string

const (
	pending   phase = "Pending"
	inqueue   phase = "Inqueue"
	running   phase = "Running"
	unknown   phase = "Unknown"
	completed phase = "Completed"
)

type groupStatus struct {
	Phase      phase       `json:"phase"`
	Running    int         `json:"running"`
	Succeeded  int         `json:"succeeded"`
	Failed     int         `json:"failed"`
	Conditions []condition `json:"conditions"`
}

type condition struct {
	Type    string                 `json:"type"`
	Status  corev1.ConditionStatus `json:"status"`
	Reason  string                 `json:"reason,omitempty"`
	Message string                 `json:"message,omitempty"`
	Since   metav1.Time            `json:"lastTransitionTime,omitzero"`
}

// inherited returns what Volcano's own scheduler had decided, for a group that berth has no record of.
func (g *PodGroup) inherited() v1alpha1.GangRecord {
	switch {
	case g.Status.Phase == inqueue && len(g.Spec.MinResources) > 0:
		return v1alpha1.GangRecord{Phase: v1alpha1.GangAdmitted, AdmittedAt: g.CreationTimestamp}
	case g.Status.Phase == completed:
		return v1alpha1.GangRecord{Phase: v1alpha1.GangFinished}
	default:
		return v1alpha1.GangRecord{}
	}
}

// Report implements dialect.Reporter.
func (g *PodGroup) Report(p *dialect.Progress) dialect.Change {
	var had condition
	if len(g.Status.Conditions) > 0 {
		had = g.Status.Conditions[0]
	}
	change := dialect.Compare(g.Status, had.Message, p, func(message string) groupStatus {
		status := groupStatus{Phase: phaseOf(p), Running: p.Running, Succeeded: p.Succeeded, Failed: p.Failed}
		c := condition{Type: "Unschedulable", Status: corev1.ConditionTrue, Reason: "NotEnoughResources", Message: message}
		switch {
		case status.Phase == running || status.Phase == completed:
			c = condition{Type: "Scheduled", Status: corev1.ConditionTrue}
		case p.Reason == nil || (p.Reason.Code() == reason.CodeTooFewPods && p.Waiting == 0):
			return status // Volcano's controller would warn of a job that is only about to get its pods
		case p.Reason.Code() == reason.CodeTooFewPods:
			c.Reason = "NotEnoughTasks"
		}
		c.Since = p.Since(c.Type == had.Type, had.Since)
		status.Conditions = []condition{c}
		return status
	})
	change.IsInline = true
	return change
}

func phaseOf(p *dialect.Progress) phase {
	switch {
	case p.Phase == v1alpha1.GangFinished:
		return completed
	case p.Phase == v1alpha1.GangRunning:
		return running
	case p.Running > 0 && p.Reason != nil && p.Reason.Code().LacksNodes():
		return unknown
	case p.Phase == v1alpha1.GangAdmitted || p.NeedsNoVote:
		return inqueue
	default:
		return pending
	}
}
