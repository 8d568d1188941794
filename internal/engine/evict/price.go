package evict

import (
	"cmp"
	"math"
	"time"

	"berth.dev/berth/internal/model"
)

// cost is work lost, in a fixed point whose last digits count gangs and then pods.
type cost int64

const (
	perPod    cost = 1
	perGang   cost = 1 << 10
	perSecond cost = 1 << 16 // of one accelerator

	// Together these keep the cost of every GPU in a large cluster from overflowing.
	oldestWork = 365 * 24 * time.Hour
	mostRaises = 15
)

// usualStartup is how long a pod takes to start, where that is unknown.
const usualStartup = time.Minute

// prices says how much of the cluster's scarce resource a pod holds, and what it would lose if it were chosen at some time.
type prices struct {
	now, at      time.Time
	accelerators float64
	capacity     model.Vector
	scarce       model.Resource
}

func (p *Planner) pricesFor(c *Claim) prices {
	capacity, demand := p.cluster.Capacity(), p.tree.Root.Demand
	at := prices{c.Now.Add(-c.Ahead), c.Now, p.cluster.Resources.Accelerators(capacity), capacity, model.CPU}
	if at.part(demand.Of(model.Memory), model.Memory) > at.part(demand.Of(model.CPU), model.CPU) {
		at.scarce = model.Memory
	}
	return at
}

func (p prices) part(amount int64, of model.Resource) float64 {
	return min(float64(amount)/float64(max(p.capacity.Of(of), 1)), 1)
}

// weigh returns a pod's worth in accelerators. Where there are any, a pod without one is worth next to nothing, but
// is still told from others by its size. Where there are none, the cluster counts as a thousand.
func (p prices) weigh(shape *model.Shape) float64 {
	const slight = 1e-3
	if shape.Accelerators > 0 {
		return min(shape.Accelerators, 1024)
	}
	dominant := max(p.part(shape.Request.Of(model.CPU), model.CPU), p.part(shape.Request.Of(model.Memory), model.Memory))
	if p.accelerators > 0 {
		return slight * p.accelerators * dominant
	}
	return 1000 * max(p.part(shape.Request.Of(p.scarce), p.scarce), slight*dominant)
}

// measure returns how much of a claimant is idle until it has its room, and how long it has waited.
func (p prices) measure(c *Claim) (size float64, waited time.Duration) {
	for _, pod := range c.pods() {
		if size += p.weigh(pod.Shape); !pod.Created.IsZero() {
			waited = max(waited, c.Now.Sub(pod.Created))
		}
	}
	for i := 0; c.Step.Batch == nil && c.Step.Group.Placed > 0 && i < len(c.Gang.Pods); i++ {
		if pod := c.Gang.Pods[i]; pod.IsRunning() && c.Step.Group.Contains(pod.Group) {
			size += p.weigh(pod.Shape)
		}
	}
	return max(size, math.SmallestNonzeroFloat32), waited
}

// A loss is work, in seconds of one accelerator, that grows at some rate. The pods that lose it go after a delay.
type loss struct {
	work, rate float64
	delay      time.Duration
}

// price adds the waiting of a claimant of some size.
func (l loss) price(size float64) float64 { return l.work + waitPrice*size*l.delay.Seconds() }

// loss counts what a pod has not saved when it goes, and its time to start again. One that is not bound yet loses nothing.
func (p prices) loss(pod *model.Pod) loss {
	if pod.IsAssumed() {
		return loss{}
	}
	weight := p.weigh(pod.Shape)
	unsaved, delay := pod.Departure(p.now, p.at)
	l := loss{work: weight * (min(unsaved, oldestWork) + cmp.Or(pod.Startup, usualStartup)).Truncate(time.Second).Seconds(), delay: delay.Truncate(time.Second)}
	if _, isDue := pod.Gang.NextCheckpoint(p.now); !isDue { // it may answer the request at any time
		l.delay /= 2
	}
	if !pod.IsStateless {
		l.rate = weight
	}
	return l
}

func (p prices) lossOf(victims []Victim) (all loss) {
	for _, pod := range PodsOf(victims) {
		l := p.loss(pod)
		all = loss{all.work + l.work, all.rate + l.rate, max(all.delay, l.delay)}
	}
	return all
}

// gpuHours converts some work, in a cluster that has accelerators.
func (p prices) gpuHours(work float64) float64 {
	return min(p.accelerators, 1) * work / time.Hour.Seconds()
}

// costOf is a pod's loss and its part of the wait for its checkpoint. Each earlier eviction adds a start, so that
// equals take turns.
func (p prices) costOf(pod *model.Pod, weight float64) cost {
	l := p.loss(pod)
	l.work += weight * (1 + usualStartup.Seconds()*float64(min(pod.Gang.Evictions, mostRaises)))
	return cost(l.price(weight)*float64(perSecond)) + perPod
}
