package engine_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/model"
)

// A traffic is the kind of gangs that come to a cluster. Each of their pods asks for one GPU, or for 1 to 8 if mixed.
type traffic struct {
	gangSize                int
	isMixed, hasOwnShapes   bool
	priorities, queueLevels int
}

// A churn is a full cluster in which a quarter as many GPUs again are waited for.
type churn struct {
	traffic
	engine  *engine.Engine
	now     time.Time
	random  *rand.Rand
	nodes   []model.Object
	leaves  []string
	objects map[model.GangKey][]model.Object
	running []model.GangKey
	// placed is each running gang's place in running.
	placed    map[model.GangKey]int
	submitted int
}

func newChurn(t traffic, nodes int) *churn {
	c := &churn{
		traffic: t, engine: newUnlimitedEngine(), now: epoch, random: rand.New(rand.NewPCG(2, 2)), nodes: benchNodes(nodes),
		objects: map[model.GangKey][]model.Object{}, placed: map[model.GangKey]int{}, leaves: []string{""},
	}
	for _, node := range c.nodes {
		c.engine.Set(node)
	}
	if t.queueLevels > 0 {
		c.leaves = addQueues(c.engine, "", slices.Repeat([]int{2}, t.queueLevels), nodes*gpusPerNode, false)
	}
	for gpus := 0; gpus < nodes*gpusPerNode*5/4; {
		gpus += c.submit()
	}
	c.schedule()
	return c
}

// submit adds a gang, and returns how many GPUs it asks for.
func (c *churn) submit() int {
	c.submitted++
	name, each := fmt.Sprint("g", c.submitted), 1
	if c.isMixed {
		each <<= c.random.IntN(4)
	}
	requests := gpus(each)
	requests[corev1.ResourceCPU], requests[corev1.ResourceMemory] = resource.MustParse("4"), resource.MustParse("16Gi")
	if c.hasOwnShapes {
		requests[corev1.ResourceCPU] = *resource.NewMilliQuantity(int64(each*(1000+c.random.IntN(7000))), resource.DecimalSI)
		requests[corev1.ResourceMemory] = *resource.NewQuantity(int64(each*(1024+c.random.IntN(31<<10)))<<20, resource.BinarySI)
	}
	spec := v1alpha1.GangSpec{Minimum: v1alpha1.Minimum{MinMember: new(int32(c.gangSize))}, Queue: c.leaves[c.random.IntN(len(c.leaves))]}
	objects, priority := []model.Object{benchGang(name, spec, c.now)}, int32(c.random.IntN(max(c.priorities, 1)))
	for member := range c.gangSize {
		pod := podBody{amounts: amounts{Resources: requests}, Priority: &priority}.pod(keyOf(name), member)
		pod.CreationTimestamp = metav1.NewTime(c.now)
		objects = append(objects, translator.Translate(pod))
	}
	for _, o := range objects {
		c.engine.Set(o)
	}
	c.objects[model.GangKey{Key: keyOf(name)}] = objects
	return each * c.gangSize
}

// schedule runs the engine until it rests. A victim ends at once, and another gang arrives in its place.
func (c *churn) schedule() {
	for again := true; again; {
		decisions := c.engine.Schedule(c.now)
		at, due := c.engine.Deadline()
		again = due && !at.After(c.now)
		for _, binding := range decisions.Bindings {
			if _, runs := c.placed[binding.Gang]; !runs {
				c.placed[binding.Gang], c.running = len(c.running), append(c.running, binding.Gang)
			}
		}
		for _, batch := range decisions.Evictions {
			for _, victim := range batch.Victims {
				if _, runs := c.placed[victim.Gang]; runs {
					c.end(victim.Gang)
					c.submit()
				}
			}
			again = true
		}
	}
}

func (c *churn) end(key model.GangKey) {
	for _, o := range c.objects[key] {
		c.engine.Remove(o)
	}
	at, last := c.placed[key], c.running[len(c.running)-1]
	c.running[at], c.placed[last], c.running = last, at, c.running[:len(c.running)-1]
	delete(c.placed, key)
	delete(c.objects, key)
}

// betweenEnds is how often a gang ends for each node: ten a second on 5,000.
const betweenEnds = 500 * time.Second

// turnOver ends a gang, and has a new one arrive.
func (c *churn) turnOver() {
	c.now = c.now.Add(betweenEnds / time.Duration(len(c.nodes)))
	c.end(c.running[c.random.IntN(len(c.running))])
	c.schedule()
	c.submit()
	c.schedule()
}

// cordon takes a node out of use, and puts it back.
func (c *churn) cordon() {
	node, _ := c.nodes[c.random.IntN(len(c.nodes))].(*model.NodeSpec)
	cordoned := *node
	cordoned.Cordoned = true
	for _, spec := range []*model.NodeSpec{&cordoned, node} {
		c.engine.Set(spec)
		c.schedule()
	}
}

func (t traffic) play(_ testing.TB, nodes int, c *cost) {
	t.repeat(nodes, max(nodes/25, 300), (*churn).turnOver, c)
}

func (t traffic) playCordons(_ testing.TB, nodes int, c *cost) {
	t.repeat(nodes, 1000, (*churn).cordon, c)
}

func (t traffic) repeat(nodes, times int, event func(*churn), c *cost) {
	churn := newChurn(t, nodes)
	for range 20 { // the first pay for what the others use
		event(churn)
	}
	c.measure(churn.engine, times, func() {
		for range times {
			event(churn)
		}
	})
}

// TestMemoryIsFlatUnderChurn gives each gang a name and a shape of its own. -churn=1000000 is the long run.
func TestMemoryIsFlatUnderChurn(t *testing.T) {
	c := newChurn(traffic{gangSize: 2, isMixed: true, hasOwnShapes: true, priorities: 3, queueLevels: 2}, 20)
	pass := func(pods int) float64 {
		for until := c.submitted + pods/c.gangSize; c.submitted < until; {
			if c.turnOver(); c.submitted%100 == 0 {
				c.cordon()
			}
		}
		return liveMiB()
	}
	early, late := pass(*churnPods/10), pass(*churnPods*9/10)
	if runtime.KeepAlive(c); late > early+0.5 {
		t.Errorf("the heap grew from %.1f MiB to %.1f", early, late)
	}
	t.Logf("%.1f MiB, then %.1f", early, late)
}

var churnPods = flag.Int("churn", 30_000, "how many pods TestMemoryIsFlatUnderChurn passes through the engine")
