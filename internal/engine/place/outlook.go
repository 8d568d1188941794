package place

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"github.com/bits-and-blooms/bitset"

	"berth.dev/berth/internal/model"
)

// An outlook ranks the nodes by how soon each will have a slot for one shape. Like a tally, it catches
// up with only the nodes that changed.
type outlook struct {
	bookmark
	nodes ladder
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

// departures holds each node's leavers, by its place in Cluster.Nodes. They are the same for every shape.
type departures struct {
	bookmark
	byNode [][]leaver
	// revisions are the nodes' when they were looked at. A plan for victims touches many nodes, and revises none.
	revisions []uint64
}

type leaver struct {
	request model.Request
	end     int64
}

func (d *departures) current(c model.View) [][]leaver {
	isRearranged := d.level != c.Whole()
	touched, ok := d.advance(c, c.Whole())
	if !ok {
		touched = c.Nodes()
	}
	if isRearranged {
		d.byNode, d.revisions = resized(d.byNode, len(touched)), resized(d.revisions, len(touched))
	}
	var pods []*model.Pod
	for n, position := range eachOnce(c, touched) {
		if d.revisions[position] == n.Revision() {
			continue
		}
		d.revisions[position] = n.Revision()
		pods, d.byNode[position] = appendLeavers(pods[:0], n), d.byNode[position][:0]
		for _, p := range pods {
			d.byNode[position] = append(d.byNode[position], leaver{p.Shape.Request, endOf(p)})
		}
	}
	return d.byNode
}

// eachOnce yields those of some nodes that exist, with their places in Cluster.Nodes.
func eachOnce(c model.View, nodes []*model.Node) iter.Seq2[*model.Node, int] {
	return func(yield func(*model.Node, int) bool) {
		var seen bitset.BitSet
		for _, n := range nodes {
			if n.Spec == nil || seen.Test(uint(n.ID)) {
				continue
			}
			seen.Set(uint(n.ID))
			if _, position := c.Whole().Locate(n); !yield(n, position) {
				return
			}
		}
	}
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
	touched, ok := o.advance(p.cluster, p.cluster.Whole())
	if !ok {
		touched, o.nodes = p.cluster.Nodes(), o.nodes.emptied(len(p.cluster.Nodes()))
	}
	leavers := p.departures.current(p.cluster)
	var room model.Vector
	for n, position := range eachOnce(p.cluster, touched) {
		key := uint64(absent)
		if p.cluster.Admits(shape, n) {
			room = append(room[:0], n.Free...)
			if wait := waitFor(shape, room, leavers[position]); wait != math.MaxInt64 {
				key = uint64(wait)<<indexBits | uint64(position)
			}
		}
		o.nodes.set(position, key)
	}
	return o
}

// waitFor returns when some room will hold a shape as pods leave it. If it takes pods of unknown end, the
// answer is later than any known one, and the later the more of them there are.
func waitFor(shape *model.Shape, room model.Vector, leavers []leaver) (wait int64) {
	for _, l := range leavers {
		if shape.Request.FitsIn(room) > 0 {
			return wait
		}
		room.Add(l.request, 1)
		if l.end == unknown {
			wait = max(wait+1, unknown)
		} else {
			wait = l.end
		}
	}
	if shape.Request.FitsIn(room) > 0 {
		return wait
	}
	return math.MaxInt64
}
