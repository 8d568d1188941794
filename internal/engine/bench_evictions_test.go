package engine_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/config"
	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/model"
)

// claimants preempt in a full cluster, one for so many nodes. Those that have no number of pods are the pods of one gang.
type claimants struct {
	nodesForEach, pods, gpus int
	required                 string
	// isHopeless leaves them one node too few, by a pod that is no victim on each of the others.
	isHopeless bool
	// reclaims gives each a queue of its own. As many others run twice what they deserve, so not all can find whole nodes.
	reclaims bool
}

func newUnlimitedEngine() *engine.Engine {
	settings := config.Default()
	settings.Eviction.RateLimit = 1 << 30
	return engine.New(settings)
}

func (cs claimants) play(tb testing.TB, nodes int, c *cost) {
	tb.Helper()
	e, count := newUnlimitedEngine(), nodes/cs.nodesForEach
	gangs, pods := count, cs.pods
	if pods == 0 {
		gangs, pods = 1, count
	}
	borrowers, owners := []string{""}, []string{""}
	if cs.reclaims {
		queues := addQueues(e, "", []int{2 * gangs}, nodes*gpusPerNode, false)
		borrowers, owners = queues[:gangs], queues[gangs:]
	}
	running, want := slices.Concat(benchNodes(nodes), scatteredGangs(nodes, borrowers...)), gangs*pods
	if cs.isHopeless {
		running, want = append(running, stayers(pods-1, nodes)...), 0
	}
	settle(e, running)
	var waiting []model.Object
	for i := range gangs {
		waiting = append(waiting, urgentGang(fmt.Sprint("urgent", i), needing(pods, cs.required, owners[i%len(owners)]), cs.gpus)...)
	}
	c.measure(e, count, func() {
		if bound := settle(e, waiting); bound != want && (!cs.reclaims || bound < want/2) {
			tb.Fatalf("bound %d pods, want %d", bound, want)
		}
	})
}

func urgentGang(name string, spec v1alpha1.GangSpec, each int) []model.Object {
	objects := []model.Object{benchGang(name, spec, epoch)}
	for member := range int(*spec.MinMember) {
		pod := podBody{amounts: amounts{Resources: gpus(each)}, Priority: new(int32(9))}.pod(keyOf(name), member)
		objects = append(objects, translator.Translate(pod))
	}
	return objects
}

func runningPod(gang string, member, node int, body podBody, age time.Duration) model.Object {
	pod := body.pod(keyOf(gang), member)
	pod.Spec.NodeName, pod.Status.StartTime = fmt.Sprint("n", node), new(metav1.NewTime(epoch.Add(-age)))
	return translator.Translate(pod)
}

// scatteredGangs fill some nodes. They are of many sizes and ages, and a quarter of them have surplus.
func scatteredGangs(nodes int, queues ...string) (objects []model.Object) {
	d, free := dice{rand.New(rand.NewPCG(1, 0))}, slices.Repeat([]int{gpusPerNode}, nodes)
	for gang, left := 0, gpusPerNode*nodes; left > 0; gang++ {
		name, each, age, pods := fmt.Sprint("low", gang), []int{1, 1, 2, 2, 4, 4, 8}[d.IntN(7)], time.Duration(3600+d.IntN(3600))*time.Second, 0
		for range []int{1, 2, 2, 4, 4, 8}[d.IntN(6)] {
			from := d.IntN(nodes)
			if next := slices.IndexFunc(free[from:min(from+500, nodes)], func(room int) bool { return room >= each }); next >= 0 {
				objects = append(objects, runningPod(name, pods, from+next, podBody{amounts: amounts{Resources: gpus(each)}}, age))
				free[from+next], left, pods = free[from+next]-each, left-each, pods+1
			}
		}
		if pods > 1 && d.oneIn(4) {
			pods /= 2
		}
		if pods > 0 {
			objects = append(objects, benchGang(name, needing(pods, "", queues[gang%len(queues)]), epoch.Add(-age)))
		}
	}
	return objects
}

// stayers are pods of a high priority, one on each node of a range.
func stayers(from, to int) (objects []model.Object) {
	for n := from; n < to; n++ {
		objects = append(objects, runningPod("high", n, n, podBody{amounts: amounts{Resources: gpus(1)}, Priority: new(int32(10)), Lone: true}, 0))
	}
	return objects
}

// TestHopeAmongManyVictims has more gangs than the planner takes away before it asks whether any number would do.
func TestHopeAmongManyVictims(t *testing.T) {
	for pods, want := range map[int]int{63: 63, 64: 0} {
		objects := slices.Concat(benchNodes(400), scatteredGangs(400, ""), stayers(63, 400), urgentGang("urgent", needing(pods, "", ""), gpusPerNode))
		if bound := settle(newUnlimitedEngine(), objects); bound != want {
			t.Errorf("a gang of %d has %d pods bound, want %d", pods, bound, want)
		}
	}
}
