package inspect

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/ingest/dialect"
	"berth.dev/berth/internal/model"
)

// A Queue is what a queue, with those below it, is promised and what it uses.
type Queue struct {
	Name   string `json:"name"`
	Parent string `json:"parent,omitempty"`
	// Depth is how many queues stand above it in a Tree.
	Depth int                 `json:"depth"`
	State v1alpha1.QueueState `json:"state"`

	Promised  corev1.ResourceList `json:"promised,omitempty"`
	Guarantee corev1.ResourceList `json:"guarantee,omitempty"`
	Limit     corev1.ResourceList `json:"limit,omitempty"`
	Share     corev1.ResourceList `json:"share,omitempty"`
	Used      corev1.ResourceList `json:"used,omitempty"`
	Borrowed  corev1.ResourceList `json:"borrowed,omitempty"`
	// Wanted is what its gangs want and do not have.
	Wanted corev1.ResourceList `json:"wanted,omitempty"`

	RunningGangs int32 `json:"runningGangs"`
	WaitingGangs int32 `json:"waitingGangs"`
	// Message is what is wrong with it, if anything.
	Message string `json:"message,omitempty"`
}

// QueueOf reads one of berth's Queues, or another scheduler's on which berth keeps a record.
func QueueOf(object runtime.Object) (Queue, bool) {
	var status *v1alpha1.QueueStatus
	object = typed(object)
	switch o := object.(type) {
	case *v1alpha1.Queue:
		status = &o.Status
	case dialect.Object:
		status = dialect.Recall[v1alpha1.QueueStatus](o)
	}
	if status == nil {
		return Queue{}, false
	}
	spec, is := translator.Translate(object).(*model.QueueSpec)
	if !is {
		return Queue{}, false
	}
	return QueueFrom(spec, status), true
}

// QueueFrom puts together what a queue is promised and what berth says of it.
func QueueFrom(spec *model.QueueSpec, status *v1alpha1.QueueStatus) Queue {
	return Queue{
		Name: spec.Name, Parent: spec.Parent, State: spec.State, Guarantee: spec.Guarantee.List(), Limit: spec.Limit.List(),
		Promised: status.Deserved, Share: status.Share, Used: status.Used, Borrowed: status.Borrowed, Wanted: status.Waiting,
		RunningGangs: status.RunningGangs, WaitingGangs: status.WaitingGangs, Message: status.Message,
	}
}

// Tree returns the queues with each after its parent, and siblings by name. One whose parent is missing stands at
// the top, as does the first of a cycle.
func Tree(queues []Queue) []Queue {
	queues = slices.SortedStableFunc(slices.Values(queues), func(a, b Queue) int { return strings.Compare(a.Name, b.Name) })
	children, unlisted := map[string][]Queue{}, map[string]bool{}
	for _, q := range queues {
		children[q.Parent], unlisted[q.Name] = append(children[q.Parent], q), true
	}
	tree := make([]Queue, 0, len(queues))
	var list func(Queue, int)
	list = func(q Queue, depth int) {
		if unlisted[q.Name] {
			q.Depth, unlisted[q.Name] = depth, false
			tree = append(tree, q)
			for _, child := range children[q.Name] {
				list(child, depth+1)
			}
		}
	}
	for _, q := range queues {
		if _, hasParent := unlisted[q.Parent]; !hasParent {
			list(q, 0)
		}
	}
	for _, q := range queues {
		list(q, 0)
	}
	return tree
}

// Asks reports whether the queue's gangs use or want any of a resource.
func (q *Queue) Asks(name corev1.ResourceName) bool {
	used, wanted := q.Used[name], q.Wanted[name]
	return !used.IsZero() || !wanted.IsZero()
}

// Resources returns those that are worth showing for some queues: what any is promised or limited to and
// the accelerators that any uses or wants, or else CPU. Accelerators come first, and among them those that are
// asked for or promised: a KAI queue limits each maker's GPUs, whichever the cluster has.
func Resources(queues []Queue) []corev1.ResourceName {
	names, live := sets.New[corev1.ResourceName](), sets.New[corev1.ResourceName]()
	for _, q := range queues {
		names.Insert(nonZero(q.Promised, q.Limit)...)
		live.Insert(nonZero(q.Promised, q.Used, q.Wanted)...)
	}
	for name := range live {
		if model.IsAccelerator(name) {
			names.Insert(name)
		}
	}
	if len(names) == 0 {
		return []corev1.ResourceName{corev1.ResourceCPU}
	}
	return slices.SortedFunc(maps.Keys(names), func(a, b corev1.ResourceName) int {
		return cmp.Or(model.TrueFirst(model.IsAccelerator(a), model.IsAccelerator(b)), model.TrueFirst(live.Has(a), live.Has(b)), cmp.Compare(a, b))
	})
}

func nonZero(lists ...corev1.ResourceList) (names []corev1.ResourceName) {
	for _, list := range lists {
		for name, amount := range list {
			if !amount.IsZero() {
				names = append(names, name)
			}
		}
	}
	return names
}
