package place

import (
	"cmp"
	"math"
	"slices"

	"berth.dev/berth/internal/heap"
	"berth.dev/berth/internal/model"
)

// An outlook ranks the nodes by how soon each will have a slot for one shape. It catches up with only the nodes that changed.
type outlook struct {
	cursor  model.Cursor
	byNode  []*opening // by id
	soonest heap.Heap[*opening]
}

// An opening is when a node will have a slot.
type opening struct {
	heap.Position
	node *model.Node
	wait int64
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

// departures holds a node's leavers as of a revision, for every shape. A plan for victims touches many nodes, and revises none.
type departures struct {
	node     *model.Node
	revision uint64
	leavers  []leaver
}

type leaver struct {
	request model.Request
	end     int64
}

func (p *Placer) leaversOf(n *model.Node) []leaver {
	p.departures = model.WithIndex(p.departures, n.ID)
	d := &p.departures[n.ID]
	if d.node != n || d.revision != n.Revision() {
		*d = departures{n, n.Revision(), d.leavers[:0]}
		for _, pod := range appendLeavers(make([]*model.Pod, 0, 16), n) {
			d.leavers = append(d.leavers, leaver{pod.Shape.Request, endOf(pod)})
		}
	}
	return d.leavers
}

// soonest returns the count nodes that will first have a slot for a shape, in that order.
func (p *Placer) soonest(shape *model.Shape, count int) (nodes []*model.Node) {
	o := p.outlookFor(shape)
	for len(nodes) < count && o.soonest.Len() > 0 {
		nodes = append(nodes, o.soonest.First().node)
		o.soonest.Remove(o.soonest.First())
	}
	for _, n := range nodes {
		o.soonest.Put(o.byNode[n.ID])
	}
	p.spend(4 * len(nodes))
	return nodes
}

func (p *Placer) outlookFor(shape *model.Shape) *outlook {
	o := p.outlooks[shape]
	if o == nil {
		if len(p.outlooks) >= maxOutlooks {
			clear(p.outlooks)
		}
		o = &outlook{soonest: heap.New(func(a, b *opening) int {
			if a.wait != b.wait {
				return cmp.Compare(a.wait, b.wait)
			}
			return a.node.CompareName(b.node)
		})}
		p.outlooks[shape] = o
	}
	touched, isRecent := p.cluster.TouchedSince(o.cursor)
	if o.cursor = p.cluster.Cursor(); !isRecent || o.byNode == nil || len(touched) > len(p.cluster.Nodes()) {
		touched = p.cluster.Nodes()
		for _, known := range o.byNode {
			if known != nil && known.node.Spec == nil {
				o.soonest.Remove(known)
			}
		}
	}
	p.spend(len(touched))
	for _, n := range touched {
		o.file(n, p.waitFor(shape, n))
	}
	return o
}

func (o *outlook) file(n *model.Node, wait int64) {
	if o.byNode = model.WithIndex(o.byNode, n.ID); o.byNode[n.ID] == nil {
		o.byNode[n.ID] = &opening{}
	}
	switch known := o.byNode[n.ID]; {
	case wait == math.MaxInt64:
		known.node = n
		o.soonest.Remove(known)
	case known.node != n || known.wait != wait || !known.InHeap():
		known.node, known.wait = n, wait
		o.soonest.Put(known)
	}
}

// OpensInTime reports whether a node has a slot for a shape, or will have one at a known time.
func (p *Placer) OpensInTime(shape *model.Shape, n *model.Node) bool {
	return p.waitFor(shape, n) < unknown
}

// waitFor returns when a node will hold a shape as pods leave it. If it takes pods of unknown end, the
// answer is later than any known one, and the later the more of them there are.
func (p *Placer) waitFor(shape *model.Shape, n *model.Node) (wait int64) {
	if n.Spec == nil || !p.cluster.Admits(shape, n) {
		return math.MaxInt64
	}
	room := append(make(model.Vector, 0, 8), n.Free...)
	for leavers := p.leaversOf(n); shape.Request.FitsIn(room) == 0; leavers = leavers[1:] {
		if len(leavers) == 0 {
			return math.MaxInt64
		}
		if room = room.Plus(leavers[0].request, 1); leavers[0].end == unknown {
			wait = max(wait+1, unknown)
		} else {
			wait = leavers[0].end
		}
	}
	return wait
}
