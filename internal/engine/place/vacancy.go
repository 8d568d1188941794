package place

import (
	"math/bits"

	"github.com/bits-and-blooms/bitset"

	"berth.dev/berth/internal/model"
)

// vacancies say which nodes may have room for a request, without a look at each. On a busy cluster they are few, so
// a shape that has never been seen costs little.
type vacancies struct {
	cluster model.View
	byFloor map[floor]*vacancy
	found   bitset.BitSet
}

// A floor is a power of two of one resource.
type floor struct {
	resource model.Resource
	amount   int64
}

// A vacancy is the nodes that have a floor's amount, by their places in Cluster.Nodes.
type vacancy struct {
	bookmark
	nodes bitset.BitSet
}

// of returns every node that has room for a request, and some that have nearly that. It is valid until the next call.
func (vs *vacancies) of(request model.Request) *bitset.BitSet {
	vs.found.ClearAll().FlipRange(0, uint(len(vs.cluster.Nodes())))
	for _, ask := range request {
		vs.found.InPlaceIntersection(vs.above(floor{ask.ID, 1 << bits.Len64(uint64(ask.Value)) >> 1}))
	}
	return &vs.found
}

func (vs *vacancies) above(f floor) *bitset.BitSet {
	v, whole := vs.byFloor[f], vs.cluster.Whole()
	if v == nil {
		v = &vacancy{}
		vs.byFloor[f] = v
	}
	touched, ok := v.advance(vs.cluster, whole)
	if !ok {
		touched = vs.cluster.Nodes()
		v.nodes.ClearAll()
	}
	for _, n := range touched {
		if n.Spec != nil {
			_, position := whole.Locate(n)
			v.nodes.SetTo(uint(position), vs.cluster.Room(n).Of(f.resource) >= f.amount)
		}
	}
	return &v.nodes
}
