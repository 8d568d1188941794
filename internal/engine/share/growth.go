package share

import (
	"math"

	"berth.dev/berth/internal/model"
)

// CountsOnNodes reports whether the queue may have so much more of a resource, by a limit or else a promise that is
// more than the cluster or a pool has. Only an autoscaler makes sense of such a figure.
func (q *Queue) CountsOnNodes(r model.Resource, more int64) bool {
	for id := range q.terms {
		allowed, of := math.Inf(1), model.Resource(id)
		for above := range q.Path() {
			allowed = min(allowed, above.terms[of].limit)
		}
		if math.IsInf(allowed, 1) {
			allowed = q.terms[of].deserved
		}
		if q.tree.cluster.Resources.Base(of) == r && allowed < model.MaxAmount && whole(allowed) > q.tree.capacity.Of(of) && q.Used.Of(of)+more <= whole(allowed) {
			return true
		}
	}
	return false
}
