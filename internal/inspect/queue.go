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
	"berth.dev/berth/internal/reason"
)

// A Queue is what a queue, with those below it, is promised and what it uses.
type Queue struct {
	Name   string `json:"name"`
	Parent string `json:"parent,omitempty"`
	// Depth is how many queues stand above it in a Tree.
	Depth int                 `json:"depth"`
	State v1alpha1.QueueState `json:"state"`

	Amounts
	// Pools are in name order.
	Pools []PoolAmounts `json:"pools,omitempty"`

	RunningGangs    int32 `json:"runningGangs"`
	WaitingGangs    int32 `json:"waitingGangs"`
	EvictionsPaused bool  `json:"evictionsPaused,omitempty"`
	// Message is what is wrong with it, if anything.
	Message string `json:"message,omitempty"`
}

// Amounts are a queue's, on all nodes or in one pool.
type Amounts struct {
	Promised  corev1.ResourceList `json:"promised,omitempty"`
	Guarantee corev1.ResourceList `json:"guarantee,omitempty"`
	Limit     corev1.ResourceList `json:"limit,omitempty"`
	Share     corev1.ResourceList `json:"share,omitempty"`
	Used      corev1.ResourceList `json:"used,omitempty"`
	Borrowed  corev1.ResourceList `json:"borrowed,omitempty"`
	// Wanted is what its gangs want and do not have.
	Wanted corev1.ResourceList `json:"wanted,omitempty"`
}

// PoolAmounts are those in one pool.
type PoolAmounts struct {
	Name string `json:"name"`
	Amounts
}

// A Resource is one on all nodes, or in one pool.
type Resource struct {
	Name corev1.ResourceName
	Pool string
}

func (r Resource) String() string {
	if r.Pool == "" {
		return string(r.Name)
	}
	return string(r.Name) + " in " + r.Pool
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
	in := func(pool string, s v1alpha1.QueuePoolStatus) Amounts {
		return Amounts{
			Promised: s.Deserved, Guarantee: spec.Guarantee.ListIn(pool), Limit: spec.Limit.ListIn(pool),
			Share: s.Share, Used: s.Used, Borrowed: s.Borrowed, Wanted: s.Waiting,
		}
	}
	q := Queue{
		Name: spec.Name, Parent: spec.Parent, State: spec.State, RunningGangs: status.RunningGangs, WaitingGangs: status.WaitingGangs, Message: status.Message,
		EvictionsPaused: status.EvictionsPaused || spec.EvictionsPaused,
		Amounts:         in("", v1alpha1.QueuePoolStatus{Deserved: status.Deserved, Share: status.Share, Used: status.Used, Borrowed: status.Borrowed, Waiting: status.Waiting}),
	}
	pools := map[string]v1alpha1.QueuePoolStatus{}
	for _, amount := range slices.Concat(spec.Guarantee, spec.Limit) {
		_, pool := reason.CutPool(amount.Resource)
		pools[pool] = v1alpha1.QueuePoolStatus{}
	}
	for _, pool := range status.Pools {
		pools[pool.Name] = pool
	}
	delete(pools, "")
	for _, name := range slices.Sorted(maps.Keys(pools)) {
		q.Pools = append(q.Pools, PoolAmounts{name, in(name, pools[name])})
	}
	return q
}

// In returns the queue's amounts in a pool, or with no name on all nodes.
func (q *Queue) In(pool string) Amounts {
	if pool == "" {
		return q.Amounts
	}
	if at := slices.IndexFunc(q.Pools, func(p PoolAmounts) bool { return p.Name == pool }); at >= 0 {
		return q.Pools[at].Amounts
	}
	return Amounts{}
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
func (a *Amounts) Asks(name corev1.ResourceName) bool {
	used, wanted := a.Used[name], a.Wanted[name]
	return !used.IsZero() || !wanted.IsZero()
}

// Resources returns those that are worth showing for some queues: what any is promised or limited to and
// the accelerators that any uses or wants, or else CPU. Accelerators come first, and among them those that the
// most queues ask for. Each is followed by its pools.
func Resources(queues []Queue) []Resource {
	shown, askers := sets.New[Resource](), map[corev1.ResourceName]int{}
	for _, q := range queues {
		for _, in := range append([]PoolAmounts{{Amounts: q.Amounts}}, q.Pools...) {
			for _, name := range nonZero(in.Promised, in.Limit) {
				if !in.isTwin(name) {
					shown.Insert(Resource{Name: name}, Resource{name, in.Name})
				}
			}
			for _, name := range nonZero(in.Used, in.Wanted) {
				if model.IsAccelerator(name) {
					shown.Insert(Resource{name, in.Name})
				}
			}
		}
	}
	for resource := range shown {
		for i := range queues {
			if resource.Pool == "" && queues[i].Asks(resource.Name) {
				askers[resource.Name]++
			}
		}
	}
	if len(shown) == 0 {
		return []Resource{{Name: corev1.ResourceCPU}}
	}
	return slices.SortedFunc(maps.Keys(shown), func(a, b Resource) int {
		return cmp.Or(
			model.TrueFirst(model.IsAccelerator(a.Name), model.IsAccelerator(b.Name)), cmp.Compare(askers[b.Name], askers[a.Name]),
			cmp.Compare(a.Name, b.Name), cmp.Compare(a.Pool, b.Pool))
	})
}

// isTwin reports whether the terms for GPUs in every form only repeat those for NVIDIA's, as a KAI queue's mostly do.
func (a *Amounts) isTwin(name corev1.ResourceName) bool {
	same := func(list corev1.ResourceList) bool { return list[name].Equal(list[model.GPU]) }
	return name == reason.AllGPUs && same(a.Limit) && same(a.Used) && same(a.Wanted) && (same(a.Promised) || new(a.Promised[name]).IsZero())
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
