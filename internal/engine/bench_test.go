package engine_test

import (
	"fmt"
	"math"
	"runtime"
	"syscall"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/config"
	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/model"
)

const (
	gpusPerNode  = 8
	nodesPerRack = 20
)

func gpus(count int) corev1.ResourceList {
	return corev1.ResourceList{gpu: *resource.NewQuantity(int64(count), resource.DecimalSI)}
}

func benchNodes(count int) (nodes []model.Object) {
	for i := range count {
		body := nodeBody{amounts: amounts{Resources: gpus(gpusPerNode)}, Rack: fmt.Sprint("r", i/nodesPerRack)}
		nodes = append(nodes, translator.Translate(body.node(fmt.Sprint("n", i))))
	}
	return nodes
}

func benchGang(name string, spec v1alpha1.GangSpec, created time.Time) model.Object {
	return translator.Translate(&v1alpha1.Gang{
		ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: name, CreationTimestamp: metav1.NewTime(created)}, Spec: spec,
	})
}

func benchPod(gang string, number int, requests corev1.ResourceList) model.Object {
	pod := podBody{amounts: amounts{Resources: requests}}.pod(keyOf(gang), number)
	pod.UID = types.UID(pod.Name)
	return translator.Translate(pod)
}

// A cost is what the engine has spent on so many items: pods, claimants or events.
type cost struct {
	items, steps, allocations, bytes float64
	cpu                              time.Duration
}

// measure adds the cost of some work. The garbage of what came before is no part of it.
func (c *cost) measure(e *engine.Engine, items int, work func()) {
	var before, after runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&before)
	steps := e.Steps()
	c.cpu += cpuTime(work)
	runtime.ReadMemStats(&after)
	c.items, c.steps = c.items+float64(items), c.steps+float64(e.Steps()-steps)
	c.allocations, c.bytes = c.allocations+float64(after.Mallocs-before.Mallocs), c.bytes+float64(after.TotalAlloc-before.TotalAlloc)
}

// cpuTime is steadier than the clock on a busy machine, and counts the garbage collector too.
func cpuTime(work func()) time.Duration {
	spent := func() time.Duration {
		var usage syscall.Rusage
		_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // fails only for a wrong argument
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	before := spent()
	work()
	return spent() - before
}

// A workload is played at some size, which is mostly a number of nodes. What it costs for each item should not follow that.
type workload struct {
	name string
	play func(tb testing.TB, size int, c *cost)
	// steps and allocations are the most for each item: about a third more than it takes.
	steps, allocations float64
	// growth is the most by which an item's cost may be multiplied between the test's sizes.
	growth float64
}

const (
	constant = 1.6
	// uneven is for cordons, which take 400 steps in some clusters and 1,000 in others, whatever their size.
	uneven = 3
	// untilPaced is for plans that find nothing. Each looks at the cluster, until they take a tenth of the time.
	untilPaced = 4
	// everyShape is for gangs that all differ. Each waiting shape that fits some freed room gets a look.
	everyShape = 12
)

var workloads = []workload{
	{"burst/gangs of 8", burst{gangSize: 8}.play, 12, 13, constant},
	{"burst/gangs of 8 in one rack", burst{gangSize: 8, required: "rack"}.play, 16, 13, constant},
	{"burst/gangs of 1", burst{gangSize: 1}.play, 51, 55, constant},
	{"burst/gangs of 1000", burst{gangSize: 1000}.play, 10, 6, constant},
	{"burst/a shape for each gang", burst{gangSize: 4, memoryStep: 1 << 10}.play, 49, 41, constant},

	{"churn/gangs of 1", traffic{gangSize: 1}.play, 250, 290, constant},
	{"churn/gangs of 8", traffic{gangSize: 8, isMixed: true}.play, 2_300, 920, constant},
	{"churn/a shape for each gang", traffic{gangSize: 2, isMixed: true, hasOwnShapes: true}.play, 64_000, 34_000, everyShape},
	{"churn/priorities", traffic{gangSize: 2, isMixed: true, priorities: 4}.play, 28_000, 3_600, untilPaced},
	{"churn/a deep tree", traffic{gangSize: 2, isMixed: true, queueLevels: 8}.play, 116_000, 12_000, untilPaced},
	{"churn/cordons", traffic{gangSize: 8, isMixed: true}.playCordons, 1_300, 400, uneven},

	{"eviction/lone pods", claimants{nodesForEach: 5, pods: 1, gpus: 1}.play, 3_000, 430, constant},
	{"eviction/pairs of whole nodes", claimants{nodesForEach: 10, pods: 2, gpus: 8}.play, 3_500, 630, constant},
	{"eviction/four nodes in one rack", claimants{nodesForEach: 20, pods: 4, gpus: 8, required: "rack"}.play, 41_000, 2_300, constant},
	{"eviction/reclaim by many queues", claimants{nodesForEach: 10, pods: 2, gpus: 8, reclaims: true}.play, 3_300, 700, constant},
	{"eviction/one large gang", claimants{nodesForEach: 25, gpus: 8}.play, 3_300, 540, constant},
	{"eviction/in vain", claimants{nodesForEach: 25, gpus: 8, isHopeless: true}.play, 2_000, 350, constant},

	{"backlog/pods", backlogKind{}.play, 810, 420, constant},
	{"backlog/pods under limits", backlogKind{isLimited: true}.play, 760, 540, constant},
	{"backlog/podless gangs", backlogKind{isPodless: true}.play, 5_900, 3_400, constant},
	{"backlog/podless gangs under limits", backlogKind{isLimited: true, isPodless: true}.play, 5_500, 3_000, constant},
}

func BenchmarkEngine(b *testing.B) {
	for _, w := range workloads {
		for _, size := range []int{5_000, 50_000} {
			b.Run(fmt.Sprint(w.name, "/", size), func(b *testing.B) {
				var c cost
				for b.Loop() {
					w.play(b, size, &c)
				}
				b.ReportMetric(0, "ns/op") // that would count the making of the cluster
				b.ReportMetric(float64(c.cpu.Microseconds())/c.items, "µs/item")
				b.ReportMetric(c.steps/c.items, "steps/item")
				b.ReportMetric(c.allocations/c.items, "allocs/item")
			})
		}
	}
}

// TestCostFollowsWork counts steps and allocations, which unlike times are the same on every machine.
func TestCostFollowsWork(t *testing.T) {
	for _, w := range workloads {
		t.Run(w.name, func(t *testing.T) {
			var small, large cost
			w.play(t, 375, &small)
			w.play(t, 3_750, &large)
			check := func(what string, ofSmall, ofLarge, most float64) {
				ofSmall, ofLarge = ofSmall/small.items, ofLarge/large.items
				if t.Logf("%.1f and %.1f %s", ofSmall, ofLarge, what); ofLarge > most || ofLarge > w.growth*ofSmall {
					t.Errorf("an item takes %.1f %s, and %.1f at ten times the size; want at most %v, and %v times as many", ofSmall, what, ofLarge, most, w.growth)
				}
			}
			check("steps", small.steps, large.steps, w.steps)
			check("allocations", small.allocations, large.allocations, w.allocations)
			check("bytes", small.bytes, large.bytes, math.Inf(1))
		})
	}
}

// A burst is one-GPU pods that just fill an empty cluster.
type burst struct {
	gangSize int
	required string
	// memoryStep is how much more each gang asks for than the last, which gives it a shape of its own.
	memoryStep int
}

func (b burst) play(tb testing.TB, nodes int, c *cost) {
	tb.Helper()
	e, objects, pods := engine.New(config.Default()), benchNodes(nodes), nodes*gpusPerNode
	for i := range pods / b.gangSize {
		name, requests := fmt.Sprint("g", i), gpus(1)
		requests[corev1.ResourceCPU] = resource.MustParse("4")
		requests[corev1.ResourceMemory] = *resource.NewQuantity(int64(16<<30+i*b.memoryStep), resource.BinarySI)
		objects = append(objects, benchGang(name, needing(b.gangSize, b.required, ""), epoch))
		for member := range b.gangSize {
			objects = append(objects, benchPod(name, member, requests))
		}
	}
	c.measure(e, pods, func() {
		if bound := settle(e, objects); bound != pods {
			tb.Fatalf("bound %d pods of %d", bound, pods)
		}
	})
}

func needing(pods int, required, queue string) v1alpha1.GangSpec {
	return v1alpha1.GangSpec{Queue: queue, Minimum: v1alpha1.Minimum{MinMember: new(int32(pods))}, Topology: v1alpha1.Topology{Required: required}}
}

// settle gives the engine some objects, and counts the pods that it binds until it rests. Victims end at once.
func settle(e *engine.Engine, objects []model.Object) (bound int) {
	for _, o := range objects {
		e.Set(o)
	}
	for again := true; again; {
		decisions := e.Schedule(epoch)
		at, due := e.Deadline()
		bound, again = bound+len(decisions.Bindings), len(decisions.Evictions) > 0 || (due && !at.After(epoch))
		for _, batch := range decisions.Evictions {
			for _, victim := range batch.Victims {
				e.Remove(&model.PodSpec{Key: victim.Pod, UID: victim.UID})
			}
		}
	}
	return bound
}
