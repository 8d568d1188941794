package engine_test

import (
	"fmt"
	"runtime"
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

// A burst is one-GPU pods that just fill an empty cluster.
type burst struct {
	name     string
	gangSize int
	required string
	// memoryStep is how much more each gang asks for than the last, which gives it a shape of its own.
	memoryStep int
}

var bursts = []burst{
	{name: "gangs of 8", gangSize: 8},
	{name: "gangs of 1", gangSize: 1},
	{name: "gangs of 1000", gangSize: 1000},
	{name: "one-rack gangs of 8", gangSize: 8, required: "rack"},
	{name: "a shape for each gang of 4", gangSize: 4, memoryStep: 1 << 10},
}

func (b burst) objects(pods int) []model.Object {
	objects := benchNodes(pods / gpusPerNode)
	spec := v1alpha1.GangSpec{Minimum: v1alpha1.Minimum{MinMember: new(int32(b.gangSize))}, Topology: v1alpha1.Topology{Required: b.required}}
	for i := range pods / b.gangSize {
		name, requests := fmt.Sprint("g", i), gpus(1)
		requests[corev1.ResourceCPU] = resource.MustParse("4")
		requests[corev1.ResourceMemory] = *resource.NewQuantity(int64(16<<30+i*b.memoryStep), resource.BinarySI)
		objects = append(objects, benchGang(name, spec, epoch))
		for member := range b.gangSize {
			objects = append(objects, benchPod(name, member, requests))
		}
	}
	return objects
}

// placeAll gives a new engine the objects, and makes sure that it binds so many pods.
func placeAll(tb testing.TB, objects []model.Object, pods int) {
	tb.Helper()
	e := engine.New(config.Default())
	for _, o := range objects {
		e.Set(o)
	}
	if bound := len(e.Schedule(epoch).Bindings); bound != pods {
		tb.Fatalf("bound %d pods of %d", bound, pods)
	}
}

func BenchmarkBurst(b *testing.B) {
	for _, burst := range bursts {
		for _, pods := range []int{4_000, 40_000} {
			b.Run(fmt.Sprintf("%s/%d pods", burst.name, pods), func(b *testing.B) {
				objects := burst.objects(pods)
				for b.Loop() {
					placeAll(b, objects, pods)
				}
				b.ReportMetric(float64(pods*b.N)/b.Elapsed().Seconds(), "pods/s")
			})
		}
	}
}

// A cost is what the engine has spent on some events.
type cost struct {
	events, allocations, bytes float64
	time                       time.Duration
}

func (c *cost) measure(event func()) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	began := time.Now()
	event()
	c.time += time.Since(began)
	runtime.ReadMemStats(&after)
	c.events++
	c.allocations += float64(after.Mallocs - before.Mallocs)
	c.bytes += float64(after.TotalAlloc - before.TotalAlloc)
}

// TestCostFollowsWork counts allocations, which unlike times are the same on every machine.
func TestCostFollowsWork(t *testing.T) {
	requireWithin := func(t *testing.T, factor float64, small, large cost) {
		t.Helper()
		if large.allocations > factor*small.allocations || large.bytes > factor*small.bytes {
			t.Errorf("%.0f allocations of %.0f bytes grew to %.0f of %.0f, which is more than %v times",
				small.allocations, small.bytes, large.allocations, large.bytes, factor)
		}
	}
	for _, burst := range bursts {
		t.Run("ten times the burst of "+burst.name, func(t *testing.T) {
			costOf := func(pods int) (c cost) {
				objects := burst.objects(pods)
				c.measure(func() { placeAll(t, objects, pods) })
				return c
			}
			requireWithin(t, 12, costOf(2_000), costOf(20_000))
		})
	}
	for _, kind := range backlogKinds {
		t.Run("ten times the backlog of "+kind.name, func(t *testing.T) {
			run := func(waiting int) *backlog {
				b := newBacklog(t, kind, []int{2, 2, 3, 4}, 30, waiting)
				for range 200 {
					b.turnOver()
				}
				return b
			}
			small, large := run(1_000), run(10_000)
			requireWithin(t, 1.5, small.ends, large.ends)
			requireWithin(t, 1.5, small.arrivals, large.arrivals)
		})
	}
}
