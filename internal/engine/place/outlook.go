package place

import (
	"cmp"
	"math"
	"slices"

	"github.com/bits-and-blooms/bitset"

	"berth.dev/berth/internal/model"
)

// An outlook ranks the nodes by how soon each will have a slot for one shape. Like a tally, it catches
// up with only the nodes that changed.
type outlook struct {
	level  *model.Level
	cursor model.Cursor
	nodes  ladder
}

const maxOutlooks = 64

// unknown is the end, in Unix seconds, of a pod whose gang has no maxRuntime.
const unknown = 1 << 36

// endOf returns when a pod is due to have left its node.
func endOf(p *model.Pod) int64 {
	if p.IsLeaving() {
		return 1
	}
	if g := p.Gang; g != nil && p.IsLive() {
		if end, known := g.End(p.Since); known {
			return min(max(end.Unix(), 1), unknown)
		}
	}
	return unknown
}

// appendLeavers appends the pods that can be expected to leave a node: the soonest first, and of those, the largest.
func appendLeavers(pods []*model.Pod, n *model.Node) []*model.Pod {
	from := len(pods)
	for _, p := range n.Pods {
		if (p.IsLeaving() || (!p.Permanent && p.IsLive())) && !p.IsAwaited() {
			pods = append(pods, p)
		}
	}
	slices.SortFunc(pods[from:], func(a, b *model.Pod) int {
		if order := cmp.Or(cmp.Compare(endOf(a), endOf(b)), a.Shape.Compare(b.Shape)); order != 0 {
			return order
		}
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return pods
}

// soonest returns the count nodes that will first have a slot for a shape, in that order.
func (p *Placer) soonest(shape *model.Shape, count int) (nodes []*model.Node) {
	o := p.outlookFor(shape)
	var taken []uint64
	for len(taken) < count && o.nodes.least() != absent {
		key := o.nodes.least()
		taken, nodes = append(taken, key), append(nodes, o.level.Outside.Nodes[indexOf(key)])
		o.nodes.set(indexOf(key), absent)
	}
	for _, key := range taken {
		o.nodes.set(indexOf(key), key)
	}
	return nodes
}

func (p *Placer) outlookFor(shape *model.Shape) *outlook {
	o := p.outlooks[shape]
	if o == nil {
		if len(p.outlooks) >= maxOutlooks {
			clear(p.outlooks)
		}
		o = &outlook{}
		p.outlooks[shape] = o
	}
	level := p.cluster.Level("") // no node has that label, so all are outside it
	touched, recent := p.cluster.TouchedSince(o.cursor)
	if all := level.Outside.Nodes; o.level != level || !recent {
		o.level, o.nodes, touched = level, slices.Repeat(ladder{absent}, 2*len(all)), all
	}
	var seen bitset.BitSet
	var scratch []*model.Pod
	var room model.Vector
	for _, n := range touched {
		if n.Spec == nil || seen.Test(uint(n.ID)) {
			continue
		}
		seen.Set(uint(n.ID))
		_, position := level.Locate(n)
		key := uint64(absent)
		if p.cluster.Admits(shape, n) {
			scratch, room = appendLeavers(scratch[:0], n), append(room[:0], n.Free...)
			if wait := waitFor(shape, room, scratch); wait != math.MaxInt64 {
				key = uint64(wait)<<indexBits | uint64(position)
			}
		}
		o.nodes.set(position, key)
	}
	o.cursor = p.cluster.Cursor()
	return o
}

// waitFor returns when some room will hold a shape as pods leave it. If it takes pods of unknown end, the
// answer is later than any known one, and the later the more of them there are.
func waitFor(shape *model.Shape, room model.Vector, leavers []*model.Pod) (wait int64) {
	for _, p := range leavers {
		if shape.Request.FitsIn(room) > 0 {
			return wait
		}
		room.Add(p.Shape.Request, 1)
		if end := endOf(p); end == unknown {
			wait = max(wait+1, unknown)
		} else {
			wait = end
		}
	}
	if shape.Request.FitsIn(room) > 0 {
		return wait
	}
	return math.MaxInt64
}
