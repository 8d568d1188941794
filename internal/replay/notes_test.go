package replay

import (
	"testing"

	"k8s.io/apimachinery/pkg/util/intstr"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/trace"
)

func queue(name string, spec v1alpha1.QueueSpec) *v1alpha1.Queue {
	q := &v1alpha1.Queue{Spec: spec}
	q.Name = name
	return q
}

func TestProtectionsThatAreCutGetANote(t *testing.T) {
	input := inputOf(1, gang(1, 0, hour, 0), gang(1, 0, hour, 0))
	input.Trace.Protect(trace.Protection{Cooldown: new(4 * hour), CheckpointTimeout: new(hour), Busy: new(2 * hour)})
	expect(t, "the notes", input.Notes(), []string{
		"The cooldown of 2 jobs holds for only 1.0h, which is the queue's maxProtection. A Queue in -f can raise that.",
		"The busy lease of 2 jobs holds for only 1.0h, which is the queue's maxProtection. A Queue in -f can raise that.",
	})

	input.Queues = []*v1alpha1.Queue{
		queue("all", v1alpha1.QueueSpec{MaxProtection: new(intstr.FromString("3h"))}), queue("default", v1alpha1.QueueSpec{Parent: "all"}),
	}
	expect(t, "the notes under a parent's limit", input.Notes(), []string{
		"The cooldown of 2 jobs holds for only 3.0h, which is the queue's maxProtection. A Queue in -f can raise that.",
	})
}

func TestQueuesThatAreNotDefinedGetANote(t *testing.T) {
	input := inputOf(1, gang(1, 0, hour, 0), gang(1, 0, hour, 0), gang(1, 0, hour, 0))
	input.Trace.Jobs[0].Queue, input.Trace.Jobs[1].Queue = "vision", "vison"
	expect(t, "the notes where none is defined", input.Notes(), nil)

	input.Queues = []*v1alpha1.Queue{queue("vision", v1alpha1.QueueSpec{})}
	expect(t, "the notes", input.Notes(), []string{"Queues of the trace that -f does not define, which get a weight of 1 and no promise: default, vison."})
}
