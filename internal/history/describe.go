package history

import (
	"cmp"
	"math"
	"time"

	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
	"berth.dev/berth/internal/trace"
)

// describe fills in all but a run's end. Whose it is stays as it was at its start.
func (r *run) describe(p *model.Pod, refine func(dated time.Time, seen Millis) Millis) {
	g := p.Gang
	r.GPUs = max(r.GPUs, p.Shape.Accelerators) // its claims may go before it does
	if r.Started == 0 || r.Queue == "" {
		r.describeGang(g)
		r.Owner = string(p.Owner)
	}
	if r.Started > 0 {
		return
	}
	r.MilliCPU, r.Memory = p.Shape.Request.Of(model.CPU), p.Shape.Request.Of(model.Memory)
	if r.Submitted == 0 {
		r.Submitted = max(millis(p.Created), 1)
	}
	if p.NodeName != "" {
		r.Node, r.Started = p.NodeName, max(refine(p.Scheduled, r.bound), r.Submitted)
		if p.Node.Pool != nil {
			r.Pool = p.Node.Pool.Name
		}
	}
}

func (r *run) describeGang(g *model.Gang) {
	if r.User, r.Priority, r.Gang = g.User, g.Priority, g.Key.Name; g.Key.Lone || g.IsLoose() {
		r.Gang = ""
	}
	if g.Spec == nil {
		return
	}
	if r.Queue, r.MaxRuntime = g.Spec.Queue, Millis(g.MaxRuntime.Milliseconds()); g.Queue != nil {
		r.Queue = g.Queue.Spec.Name
	}
	if root := g.Spec.Root; root != nil && len(root.Children) == 0 {
		r.Minimum = root.Min
	}
	// An operator that waits for admission makes its pods only when most of the wait is over.
	if len(g.Spec.MinResources) > 0 && r.Submitted == 0 && !r.isLater(g) {
		r.Submitted = millis(g.Created)
	}
}

// isLater reports whether the pod came after its gang had started.
func (r *run) isLater(g *model.Gang) bool {
	return g.Evictions > 0 || (!g.Started.IsZero() && g.Started.Before(r.pod.Created)) || (g.Root != nil && g.Root.Succeeded > 0)
}

func nodesOf(cluster *model.Cluster) []trace.Node {
	nodes := []trace.Node{}
	for _, n := range cluster.Nodes() {
		gpus := cluster.Resources.Accelerators(n.Allocatable)
		nodes = append(nodes, trace.Node{Name: n.Name, GPUs: int(min(math.Round(gpus), 1024)), MilliCPU: n.Allocatable.Of(model.CPU), Memory: n.Allocatable.Of(model.Memory)})
	}
	return nodes
}

// acceleratorsIn adds up those that are named for pools, or those that are not.
func acceleratorsIn(amounts model.Amounts, inPools bool) (count float64) {
	for _, a := range amounts {
		if name, pool := reason.CutPool(a.Resource); model.IsAccelerator(name) && (pool != "") == inPools {
			count += model.SizeOf(model.Amount{Resource: name, Value: a.Value})
		}
	}
	return count
}

// loans holds what each queue borrows, by name.
type loans map[string]*loan

type loan struct {
	used, deserved float64
	// count grows by the part of its GPUs that are borrowed, for each millisecond.
	count float64
}

func (l loans) of(queue string) *loan {
	if l[queue] == nil {
		l[queue] = &loan{deserved: math.Inf(1)}
	}
	return l[queue]
}

// readPromises takes it that no queue borrows unless some queue deserves GPUs.
func (l loans) readPromises(cluster *model.Cluster) {
	promises, isAny := map[string]float64{}, false
	for _, q := range cluster.Queues() {
		promises[q.Spec.Name] = cmp.Or(acceleratorsIn(q.Spec.Deserved, false), acceleratorsIn(q.Spec.Deserved, true))
		isAny = isAny || promises[q.Spec.Name] > 0
	}
	for name, deserved := range promises {
		if l.of(name).deserved = deserved; !isAny {
			l[name].deserved = math.Inf(1)
		}
	}
}

func (l loans) advance(by Millis) {
	for _, loan := range l {
		if loan.used > loan.deserved+1e-6 {
			loan.count += float64(by) * (1 - loan.deserved/loan.used)
		}
	}
}
