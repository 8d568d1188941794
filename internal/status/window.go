package status

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/engine"
)

// OfWindow returns a Window's status. Its condition keeps the time that it has in the stored one, unless it changes.
func OfWindow(window engine.WindowStatus, stored v1alpha1.WindowStatus, generation int64, now time.Time) v1alpha1.WindowStatus {
	status := v1alpha1.WindowStatus{
		Phase: window.Phase, Nodes: int32(len(window.Nodes)), Pods: int32(window.Summary.Pods()), Message: window.Summary.String(),
		Conditions: slices.Clone(stored.Conditions),
	}
	if window.IsPicked {
		status.Picked = window.Nodes
	}
	for _, loss := range window.Losses {
		if loss.Veto != nil && len(status.Obstacles) < v1alpha1.MaxWindowObstacles {
			status.Obstacles = append(status.Obstacles, v1alpha1.WindowObstacle{Name: loss.Name, Node: loss.Node, Message: loss.Veto.String()})
		}
	}
	isClear := metav1.Condition{
		Type: v1alpha1.WindowClear, Status: metav1.ConditionFalse, Reason: string(window.Phase), ObservedGeneration: generation,
		LastTransitionTime: metav1.NewTime(now),
	}
	if window.Phase == v1alpha1.WindowOpen && status.Pods == 0 && status.Nodes > 0 {
		isClear.Status = metav1.ConditionTrue
	}
	meta.SetStatusCondition(&status.Conditions, isClear)
	return status
}
