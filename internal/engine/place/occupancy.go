package place

import (
	"github.com/bits-and-blooms/bitset"

	"berth.dev/berth/internal/model"
)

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
