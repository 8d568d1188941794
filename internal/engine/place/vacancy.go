package place

import (
	"math/bits"

	"github.com/bits-and-blooms/bitset"

	"berth.dev/berth/internal/model"
)

// A bookmark is how far something that is worked out node by node has followed the cluster.
type bookmark struct {
	level  *model.Level
	cursor model.Cursor
}

// advance returns the nodes that have changed since the last call, some perhaps many times, and some gone. It
// reports false if all must be looked at afresh.
func (b *bookmark) advance(c model.View, level *model.Level) (touched []*model.Node, ok bool) {
	touched, ok = c.TouchedSince(b.cursor)
	ok = ok && b.level == level
	b.level, b.cursor = level, c.Cursor()
	return touched, ok
}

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

// An occupancy counts the busy nodes in each domain of a level, which is the same for every shape.
type occupancy struct {
	bookmark
	nodes   bitset.BitSet // by id
	domains []int32
}

func (o *occupancy) follow(c model.View, level *model.Level) {
	touched, ok := o.advance(c, level)
	if !ok {
		touched, o.domains = c.Nodes(), resized(o.domains, len(level.Domains)+1)
		o.nodes.ClearAll()
	}
	for _, n := range touched {
		if id := uint(n.ID); n.Spec != nil && isBusy(n) != o.nodes.Test(id) {
			if d, _ := level.Locate(n); o.nodes.Flip(id).Test(id) {
				o.domains[d.Index]++
			} else {
				o.domains[d.Index]--
			}
		}
	}
}
