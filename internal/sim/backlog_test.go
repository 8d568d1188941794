package sim_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/config"
	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/ingest"
	"berth.dev/berth/internal/sim"
)

var backlogs = flag.Uint64("backlogs", 300, "how many random backlogs to play")

const gpusPerNode = 8

// A backlog is a full cluster whose queues all want more than they deserve, in three priorities.
type backlog struct {
	now time.Time
	// free holds each node's GPUs, and deserved each queue's.
	free, deserved []int
	gangs          []*gang
}

type gang struct {
	name                                   string
	queue, priority, pods, gpus, evictions int
	// created is when its pods were, and nodes is empty while it waits.
	submitted, created, started time.Time
	nodes                       []int
}

// TestNoOneInABacklogIsEvictedInVain lets many claimants loose at once, and again each time that a gang ends.
func TestNoOneInABacklogIsEvictedInVain(t *testing.T) {
	const endings, mostRounds = 8, 16
	seeds := []uint64{3975, 5703} // in these, a claimant's start moves a reservation and opens a plan
	for seed := range *backlogs {
		seeds = append(seeds, seed)
	}
	for _, seed := range seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			b := newBacklog(rand.New(rand.NewPCG(seed, 0)))
			for range endings {
				for round := 0; b.play(t) > 0; round++ {
					if round == mostRounds {
						t.Fatalf("evictions do not come to rest in\n%s", b)
					}
				}
				at := slices.IndexFunc(b.gangs, func(g *gang) bool { return len(g.nodes) > 0 })
				b.stop(b.gangs[at])
				b.gangs = slices.Delete(b.gangs, at, at+1)
			}
		})
	}
}

func oneOf[T any](r *rand.Rand, items ...T) T { return items[r.IntN(len(items))] }

func newBacklog(r *rand.Rand) *backlog {
	nodes, queues := oneOf(r, 4, 6, 8, 12), oneOf(r, 2, 3)
	b := &backlog{now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), free: slices.Repeat([]int{gpusPerNode}, nodes)}
	for range queues {
		b.deserved = append(b.deserved, nodes*gpusPerNode/oneOf(r, queues, 4))
	}
	for i := range 3*nodes + r.IntN(2*nodes) {
		size, at := oneOf(r, [][2]int{{1, 1}, {1, 1}, {1, 2}, {1, 4}, {2, 2}, {4, 1}, {4, 2}, {2, 4}, {1, 8}, {2, 8}, {4, 8}}...), b.now.Add(time.Duration(i-100)*time.Minute)
		g := &gang{name: fmt.Sprint("g", i), queue: r.IntN(queues), priority: oneOf(r, 0, 0, 1, 2), pods: size[0], gpus: size[1], submitted: at, created: at, started: at}
		for range g.pods {
			if node := slices.IndexFunc(b.free, func(free int) bool { return free >= g.gpus }); node >= 0 {
				b.bind(g, node)
			}
		}
		if b.gangs = append(b.gangs, g); len(g.nodes) < g.pods {
			b.stop(g)
		}
	}
	return b
}

func (b *backlog) bind(g *gang, node int) {
	g.nodes, b.free[node] = append(g.nodes, node), b.free[node]-g.gpus
}

func (b *backlog) stop(g *gang) {
	for _, node := range g.nodes {
		b.free[node] += g.gpus
	}
	g.nodes = nil
}

// play checks and carries out one simulation, whose victims then wait again. It returns how many there were.
func (b *backlog) play(t *testing.T) int {
	t.Helper()
	before := b.String()
	report := sim.Simulate(engine.New(config.Default()), b.objects(), ingest.Translator{SchedulerNames: []string{"berth"}}, b.now, 0)
	started, evicted := map[*gang]bool{}, map[*gang]bool{}
	for _, binding := range report.Bindings {
		g := b.gang(binding.Gang)
		b.bind(g, int(binding.Node[0]-'a'))
		g.started, started[g] = b.now, true
	}
	for _, e := range report.Evictions {
		switch victim := b.gang(e.Gang); {
		case started[victim]:
			t.Fatalf("%s is bound, only to be %s, in\n%s", e.Pod, e.Message, before)
		case !started[b.gang(e.For)]:
			t.Fatalf("%s is evicted for %s, which does not start, in\n%s", e.Pod, e.For, before)
		case !evicted[victim]:
			evicted[victim], victim.created = true, b.now
			victim.evictions++
			b.stop(victim)
		}
	}
	b.now = b.now.Add(time.Minute)
	return len(evicted)
}

func (b *backlog) gang(key string) *gang {
	return b.gangs[slices.IndexFunc(b.gangs, func(g *gang) bool { return "team/"+g.name == key })]
}

func nameOf(number int) string { return string(rune('a' + number)) }

func gpus(count int) corev1.ResourceList {
	return corev1.ResourceList{"nvidia.com/gpu": *resource.NewQuantity(int64(count), resource.DecimalSI)}
}

func (b *backlog) objects() (objects []runtime.Object) {
	for i := range b.free {
		room := gpus(gpusPerNode)
		room[corev1.ResourcePods] = resource.MustParse("110")
		objects = append(objects, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: nameOf(i)}, Status: corev1.NodeStatus{Allocatable: room}})
	}
	for i, deserved := range b.deserved {
		objects = append(objects, &v1alpha1.Queue{ObjectMeta: metav1.ObjectMeta{Name: nameOf(i)}, Spec: v1alpha1.QueueSpec{Deserved: gpus(deserved)}})
	}
	for _, g := range b.gangs {
		objects = append(objects, &v1alpha1.Gang{
			ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: g.name, CreationTimestamp: metav1.NewTime(g.submitted)},
			Spec:       v1alpha1.GangSpec{Queue: nameOf(g.queue), Minimum: v1alpha1.Minimum{MinMember: new(int32(g.pods))}},
			Status:     v1alpha1.GangStatus{GangRecord: v1alpha1.GangRecord{Evictions: int32(g.evictions)}},
		})
		for i := range g.pods {
			objects = append(objects, g.pod(i))
		}
	}
	return objects
}

func (g *gang) pod(i int) *corev1.Pod {
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: "team", Name: fmt.Sprint(g.name, "-", i), Labels: map[string]string{v1alpha1.GangLabel: g.name}, CreationTimestamp: metav1.NewTime(g.created),
		},
		Spec: corev1.PodSpec{
			SchedulerName: "berth", Priority: new(int32(g.priority)), Containers: []corev1.Container{{Resources: corev1.ResourceRequirements{Requests: gpus(g.gpus)}}},
		},
	}
	if len(g.nodes) > 0 {
		pod.Spec.NodeName, pod.Status = nameOf(g.nodes[i]), corev1.PodStatus{Phase: corev1.PodRunning, StartTime: new(metav1.NewTime(g.started))}
	}
	return pod
}

func (b *backlog) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "free %v, deserved %v\n", b.free, b.deserved)
	for _, g := range b.gangs {
		fmt.Fprintf(&text, "%s: queue %s, priority %d, %dx%d on %c, evicted %d times\n", g.name, nameOf(g.queue), g.priority, g.pods, g.gpus, g.homes(), g.evictions)
	}
	return text.String()
}

func (g *gang) homes() (names []rune) {
	for _, node := range g.nodes {
		names = append(names, rune('a'+node))
	}
	return names
}
