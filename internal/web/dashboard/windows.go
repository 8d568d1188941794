package dashboard

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"berth.dev/berth/api/v1alpha1"
)

type windowRow struct {
	Window    string                    `json:"window"`
	Phase     v1alpha1.WindowPhase      `json:"phase,omitempty"`
	Start     int64                     `json:"start"`
	End       int64                     `json:"end,omitempty"`
	Nodes     int32                     `json:"nodes"`
	Queues    []string                  `json:"queues,omitempty"`
	Message   string                    `json:"message,omitempty"`
	Obstacles []v1alpha1.WindowObstacle `json:"obstacles,omitempty"`
}

// windowList has those that have not ended, with the earliest first.
func (r *reading) windowList() []windowRow {
	rows := []windowRow{}
	for _, w := range r.windows {
		rows = append(rows, windowRow{
			Window: w.Name, Phase: w.Status.Phase, Start: seconds(w.Spec.Start.Time), End: seconds(w.Spec.End.Time), Nodes: w.Status.Nodes,
			Queues: w.Spec.Queues, Message: w.Status.Message, Obstacles: w.Status.Obstacles,
		})
	}
	return rows
}

// setAside notes each node's windows, as berth has published them.
func (r *reading) setAside() {
	slices.SortFunc(r.windows, func(a, b *v1alpha1.Window) int {
		return cmp.Or(a.Spec.Start.Compare(b.Spec.Start.Time), cmp.Compare(a.Name, b.Name))
	})
	for _, w := range r.windows {
		names := w.Status.Picked
		if selector, err := metav1.LabelSelectorAsSelector(w.Spec.NodeSelector); err == nil && w.Spec.Nodes == nil && w.Status.Nodes > 0 {
			for _, n := range r.Nodes() {
				if selector.Matches(n.Spec.Labels) {
					names = append(names, n.Name)
				}
			}
		}
		for _, name := range names {
			r.windowsOf[name] = append(r.windowsOf[name], w)
		}
	}
}

func isMaintenance(w *v1alpha1.Window) bool {
	return w.Status.Phase == v1alpha1.WindowOpen && len(w.Spec.Queues) == 0
}
