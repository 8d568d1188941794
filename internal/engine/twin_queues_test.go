package engine_test

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"berth.dev/berth/api/v1alpha1"
)

// A ledger is the twin's view of the queues at one moment. Its amounts are in thousandths.
type ledger struct {
	*twin
	queues map[string]*v1alpha1.QueueSpec
}

func newLedger(objects []object) ledger {
	l := ledger{newTwin(objects), map[string]*v1alpha1.QueueSpec{}}
	for _, o := range objects {
		if queue, is := o.(*v1alpha1.Queue); is {
			l.queues[queue.Name] = &queue.Spec
		}
	}
	return l
}

// breach returns the rule that was broken by placing pods, which is all that has happened since before.
func (l ledger) breach(before ledger) error {
	for name, queue := range l.queues {
		for resource, limit := range queue.Limit {
			if used := l.used(name, resource); used > max(limit.MilliValue(), before.used(name, resource)) {
				return fmt.Errorf("queue %s uses %dm of %s, which is past its limit", name, used, resource)
			}
		}
		if queue.State == v1alpha1.QueueClosed && l.used(name, gpu) > before.used(name, gpu) {
			return fmt.Errorf("queue %s is closed, and started pods", name)
		}
	}
	var all int64
	for _, node := range l.openNodes() {
		all += node.Status.Allocatable.Name(gpu, "").MilliValue()
	}
	// Guarantees that exceed the cluster cannot all hold, which the tests of shares cover.
	if asked := l.kept("", func(string) int64 { return 0 }); asked <= all && l.lendable() < min(before.lendable(), 0) {
		return fmt.Errorf("%dm guaranteed GPUs are lent", -l.lendable())
	}
	return nil
}

func (l ledger) openNodes() []*corev1.Node {
	return those(l.nodes, func(n *corev1.Node) bool { return !n.Spec.Unschedulable })
}

func (l ledger) used(queue string, resource corev1.ResourceName) (used int64) {
	for _, pod := range l.pods {
		if gang := l.gangOf(pod); gang != nil && pod.Spec.NodeName != "" && l.isWithin(gang.Spec.Queue, queue) {
			used += request(pod, resource)
		}
	}
	return used
}

func (l ledger) isWithin(name, ancestor string) bool {
	queue := l.queues[name]
	return queue != nil && (name == ancestor || l.isWithin(queue.Parent, ancestor))
}

// lendable is the free GPUs that no guarantee keeps.
func (l ledger) lendable() int64 {
	var free int64
	for _, node := range l.openNodes() {
		free += node.Status.Allocatable.Name(gpu, "").MilliValue()
		for _, pod := range those(l.pods, func(pod *corev1.Pod) bool { return pod.Spec.NodeName == node.Name }) {
			free -= request(pod, gpu)
		}
	}
	return free - l.kept("", func(queue string) int64 { return l.used(queue, gpu) })
}

// kept is the GPUs that guarantees keep empty at a queue or, with no name, in the cluster.
func (l ledger) kept(name string, used func(queue string) int64) (kept int64) {
	for child, queue := range l.queues {
		if queue.Parent == name {
			kept += l.kept(child, used)
		}
	}
	if queue := l.queues[name]; queue != nil {
		kept = max(kept, queue.Guarantee.Name(gpu, "").MilliValue()-used(name))
		if limit, has := queue.Limit[gpu]; has {
			kept = max(min(kept, limit.MilliValue()-used(name)), 0)
		}
	}
	return kept
}
