package evict

import (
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

// prices says how much of the cluster's scarce resource a pod holds.
type prices struct {
	accelerators float64
	capacity     model.Vector
	scarce       model.Resource
}

func newPrices(cluster *model.Cluster, demand model.Vector) prices {
	p := prices{accelerators: cluster.Resources.Accelerators(cluster.Capacity()), capacity: cluster.Capacity(), scarce: model.CPU}
	if p.part(demand.Of(model.Memory), model.Memory) > p.part(demand.Of(model.CPU), model.CPU) {
		p.scarce = model.Memory
	}
	return p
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

// loss returns the work that a pod would lose, in seconds of one accelerator, and by how much that grows each second.
func (p prices) loss(pod *model.Pod, now time.Time) (lost, rate float64) {
	weight := p.weigh(pod.Shape)
	return weight * secondsLost(pod, now), weight
}

func secondsLost(p *model.Pod, now time.Time) float64 {
	return min(p.Unsaved(now), oldestWork).Truncate(time.Second).Seconds()
}

// workOf is a pod's loss, raised for each earlier eviction.
func workOf(p *model.Pod, weight float64, now time.Time) cost {
	return cost(weight*(secondsLost(p, now)+1)*float64(1+min(p.Gang.Evictions, mostRaises))*float64(perSecond)) + perPod
}
