package dashboard

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/inspect"
	"berth.dev/berth/internal/model"
)

type queueTree struct {
	Resources []resourceChoice `json:"resources"`
	// Rows have each queue after its parent.
	Rows []queueRow `json:"rows"`
}

type resourceChoice struct {
	Name    corev1.ResourceName `json:"name"`
	InBytes bool                `json:"inBytes,omitempty"`
}

type queueRow struct {
	Queue string `json:"queue"`
	Depth int    `json:"depth"`
	// State is empty for a queue that is open.
	State    v1alpha1.QueueState `json:"state,omitempty"`
	IsPaused bool                `json:"isPaused,omitempty"`
	Message  string              `json:"message,omitempty"`
	Running  int32               `json:"running"`
	Waiting  int32               `json:"waiting"`
	// Amounts are by resource: first those on all nodes, and then those of each pool in which it has terms or borrows.
	Amounts map[corev1.ResourceName][]amounts `json:"amounts"`
}

type amounts struct {
	Pool     string   `json:"pool,omitempty"`
	Promised float64  `json:"promised,omitempty"`
	Used     float64  `json:"used,omitempty"`
	Borrowed float64  `json:"borrowed,omitempty"`
	Wanted   float64  `json:"wanted,omitempty"`
	Limit    *float64 `json:"limit,omitempty"`
}

func (r *reading) queueTree() queueTree {
	tree := queueTree{Resources: []resourceChoice{}, Rows: []queueRow{}}
	for _, each := range slices.CompactFunc(inspect.Resources(r.queues), func(a, b inspect.Resource) bool { return a.Name == b.Name }) {
		mebibyte := model.Amount{Resource: each.Name, Value: 1 << 20}.Quantity()
		tree.Resources = append(tree.Resources, resourceChoice{each.Name, mebibyte.Format == resource.BinarySI})
	}
	for _, q := range inspect.Tree(r.queues) {
		row := queueRow{Queue: q.Name, Depth: q.Depth, IsPaused: q.EvictionsPaused, Message: q.Message, Running: q.RunningGangs, Waiting: q.WaitingGangs, Amounts: map[corev1.ResourceName][]amounts{}}
		if q.State != v1alpha1.QueueOpen {
			row.State = q.State
		}
		for _, each := range tree.Resources {
			for _, in := range append([]inspect.PoolAmounts{{Amounts: q.Amounts}}, q.Pools...) {
				if a := amountsOf(in, each.Name); a.Pool == "" || a.Promised+a.Borrowed > 0 || a.Limit != nil {
					row.Amounts[each.Name] = append(row.Amounts[each.Name], a)
				}
			}
		}
		tree.Rows = append(tree.Rows, row)
	}
	return tree
}

func amountsOf(q inspect.PoolAmounts, name corev1.ResourceName) amounts {
	in := func(list corev1.ResourceList) float64 {
		quantity := list[name]
		if figure := quantity.AsApproximateFloat64(); figure > 0 {
			return min(figure, model.MaxAmount)
		}
		return 0
	}
	a := amounts{Pool: q.Name, Promised: in(q.Promised), Used: in(q.Used), Borrowed: in(q.Borrowed), Wanted: in(q.Wanted)}
	if _, isLimited := q.Limit[name]; isLimited {
		a.Limit = new(in(q.Limit))
	}
	return a
}
