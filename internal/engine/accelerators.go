package engine

import "berth.dev/berth/internal/model"

// Accelerators returns how many a pod asks for, also through its claims. One that has ended has none.
func (e *Engine) Accelerators(pod model.Key) int64 {
	if p := e.cluster.Pod(pod); p != nil && p.Shape != nil {
		return p.Shape.Accelerators
	}
	return 0
}
