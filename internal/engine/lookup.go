package engine

import (
	"math"
	"time"

	"berth.dev/berth/internal/model"
)

// These answer single questions, for a driver that reports on the decisions of a pass.

// Accelerators returns how many a pod asks for, also through its claims, rounded up. One that has ended has none.
func (e *Engine) Accelerators(pod model.Key) int64 {
	if p := e.cluster.Pod(pod); p != nil && p.Shape != nil {
		return wholeGPUs(p)
	}
	return 0
}

func wholeGPUs(p *model.Pod) int64 { return int64(math.Ceil(p.Shape.Accelerators)) }

// QueueAccelerators returns how many a queue uses, and how many of those it borrows.
func (e *Engine) QueueAccelerators(name string) (used, borrowed float64) {
	if q := e.tree.Named(name); q != nil {
		return q.Accelerators()
	}
	return 0, 0
}

// QueueOf returns the name of a gang's queue, which is empty if it is in none.
func (e *Engine) QueueOf(key model.GangKey) string { return queueName(e.cluster.Gang(key)) }

func queueName(g *model.Gang) string {
	if g == nil || g.Queue == nil {
		return ""
	}
	return g.Queue.Spec.Name
}

// IsAdmittedAhead reports whether a gang was admitted on its minResources, ahead of any placement.
func (e *Engine) IsAdmittedAhead(key model.GangKey) bool {
	g := e.cluster.Gang(key)
	return g != nil && asksAhead(g) && !g.IsRunning()
}

// Waited returns how long the pod of one of the last pass's bindings has existed.
func (e *Engine) Waited(b Binding) time.Duration {
	return max(e.pass.now.Sub(e.cluster.Pod(b.Pod).Created), 0)
}
