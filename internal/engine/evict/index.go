package evict

import (
	"cmp"
	"encoding/binary"
	"maps"
	"math/bits"
	"slices"
	"time"

	"berth.dev/berth/internal/engine/protect"
	"berth.dev/berth/internal/heap"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/plugin"
)

// An index ranks the nodes, or the domains of a level, by what it takes to gain room there. Like claimants share one.
// It follows the nodes that change, and a search checks each rank that it relies on. That leaves the ranks that
// have silently improved, as by a checkpoint or the end of a cooldown, so an index lasts only some seconds.
type index struct {
	areas    heap.Heap[*area]
	byDomain map[*model.Domain]*area
	offers   map[*model.Node]*offer
	// It has followed the nodes up to a revision and a cursor. Trials touch many nodes, and revise few.
	revision uint64
	cursor   model.Cursor
	// priorities holds those that have been seen of each queue's victims, in order.
	priorities map[queueTier][]int32

	// It was built at a time and from a state of the cluster, for one claimant. The first veto that it met ends at wake.
	built, wake     time.Time
	traits, version uint64
	view            view
	ctx             *protect.Context
}

const indexLife, mostIndexes = 5 * time.Second, 64

// An indexKey is equal for claimants that would rank the nodes nearly alike.
type indexKey struct {
	sourceKey
	kind               plugin.EvictionKind
	class              string
	level              *model.Level
	home               *model.Domain
	perArea, magnitude int
	resumes, forQuota  bool
	// horizon keeps the ranks for plans that open later apart from those for now.
	horizon int64
}

// A view is what the ranks depend on, beside the claimant's rights and the scheduler's own decisions.
type view struct {
	shape  *model.Shape
	events uint64
	paused bool
}

// An area is a node or a domain, with its offers from the best.
type area struct {
	heap.Position
	rank
	offers []*offer
	domain *model.Domain
}

// classOf is equal for shapes that suit the same nodes, and whose amounts agree in their first three bits.
func (s *selection) classOf(shape *model.Shape) string {
	class := binary.AppendUvarint(nil, s.cluster.FilterHash(shape))
	for _, ask := range shape.Request {
		shift := max(bits.Len64(uint64(ask.Value))-3, 0)
		class = binary.AppendVarint(binary.AppendVarint(class, int64(ask.ID)), ask.Value>>shift<<shift)
	}
	return string(class)
}

// openIndex finds the demand's index and brings it up to date, or builds one.
func (w *window) openIndex() {
	now := w.claim.Now.Add(-w.claim.Ahead)
	maps.DeleteFunc(w.indexes, func(_ indexKey, ix *index) bool {
		return now.Sub(ix.built).Abs() > indexLife || ix.traits != w.cluster.TraitsVersion()
	})
	key := indexKey{
		w.from.key(w.claim), w.kinds[0].Kind, w.classOf(w.shape), w.areaLevel, w.home, w.perArea, bits.Len(uint(w.count)),
		w.claim.Resumes, w.hasRoom, 0,
	}
	if w.claim.Ahead > 0 {
		key.horizon = w.claim.Now.UnixNano()
	}
	if w.index = w.indexes[key]; w.index == nil {
		if len(w.indexes) >= mostIndexes {
			clear(w.indexes)
		}
		w.index = &index{}
		w.indexes[key] = w.index
		w.build()
		return
	}
	touched, isRecent := w.cluster.TouchedSince(w.cursor)
	if !isRecent {
		touched = w.scope
	}
	var revised []*model.Node
	isListed := map[*model.Node]bool{}
	for _, n := range touched {
		if n.Revision() > w.revision && !isListed[n] {
			revised, isListed[n] = append(revised, n), true
		}
	}
	defer w.uncounted()()
	w.steps.Spend(len(touched) / 4)
	w.cursor, w.revision = w.cluster.Cursor(), w.cluster.Revision()
	w.update(revised)
}

// update appraises some nodes.
func (w *window) update(nodes []*model.Node) {
	defer w.uncounted()()
	w.steps.Spend(len(nodes))
	changed := map[*area]bool{}
	for _, n := range nodes {
		if o := w.offerOf(n); o != nil {
			w.appraise(o)
			changed[o.area] = true
		}
	}
	for a := range changed {
		w.file(a)
	}
}

// offerOf returns nil for a node that has never had room or a victim for the demand.
func (w *window) offerOf(n *model.Node) *offer {
	if o := w.offers[n]; o != nil || n.Spec == nil || (w.home != nil && w.home.Level.Locate(n) != w.home) || !w.cluster.Admits(w.shape, n) {
		return o
	}
	d := cmp.Or(w.areaLevel, w.cluster.Single()).Locate(n)
	isVictim := func(p *model.Pod) bool { return w.candidateOf(p.Gang) != nil }
	if d.IsOutside() || (!slices.ContainsFunc(n.Pods, isVictim) && (w.hasRoom || w.shape.Request.FitsIn(n.Free) == 0)) {
		return nil
	}
	if w.byDomain[d] == nil {
		w.byDomain[d] = &area{domain: d}
	}
	o := &offer{node: n, area: w.byDomain[d]}
	w.offers[n], o.area.offers = o, append(o.area.offers, o)
	return o
}

// uncounted keeps work that serves later plans too from being taken out of this one's steps.
func (s *selection) uncounted() (end func()) {
	left, spent := s.steps.Left(), s.steps.Spent()
	return func() {
		s.steps.Allow(left)
		s.deadline += s.steps.Spent() - spent
	}
}

func (w *window) build() {
	*w.index = index{
		areas:    heap.New(func(a, b *area) int { return cmp.Or(a.compare(b.rank), a.domain.Compare(b.domain)) }),
		byDomain: map[*model.Domain]*area{}, offers: map[*model.Node]*offer{},
		priorities: map[queueTier][]int32{},
		revision:   w.cluster.Revision(), cursor: w.cluster.Cursor(), traits: w.cluster.TraitsVersion(), version: w.cluster.Version(),
		built: w.claim.Now.Add(-w.claim.Ahead), view: w.currentView(), ctx: w.kinds[0],
	}
	w.update(w.nodesInReach())
	w.index.wake, w.taken, w.width = w.selection.wake, nil, max(w.width, 4*w.Breadth) // beside this, a wider search costs little
}

// nodesInReach returns those of the scope that have room or may have a victim.
func (w *window) nodesInReach() (nodes []*model.Node) {
	if w.home != nil {
		return w.scope
	}
	defer w.uncounted()()
	for g := range w.gangsInReach {
		if w.steps.Spend(1); w.runsWhereSuited(g, w.shape) {
			w.candidateOf(g)
		}
	}
	w.steps.Spend(len(w.scope) / 4)
	for _, n := range w.scope {
		if w.knownHost(n) != nil || w.shape.Request.FitsIn(n.Free) > 0 {
			nodes = append(nodes, n)
		}
	}
	return nodes
}

func (w *window) currentView() view { return view{w.shape, w.cluster.Events(), w.filter.Paused} }

// isCurrent reports whether the index was built for a claimant like this one, with no event since.
func (w *window) isCurrent() bool {
	return w.view == w.currentView() && w.filter.TreatsAlike(w.ctx, w.kinds[0])
}

// file ranks an area by its offers.
func (w *window) file(a *area) {
	w.steps.Spend(len(a.offers))
	slices.SortFunc(a.offers, func(x, y *offer) int { return cmp.Or(x.compare(y.rank), x.node.CompareName(y.node)) })
	a.rank = sum(a.offers, w.perArea)
	w.areas.Put(a)
}

// bestArea returns the best that is not in the search yet, once its first offers have been checked, or nil.
func (w *window) bestArea() *area {
	defer w.uncounted()()
	for w.areas.Len() > 0 {
		if a := w.areas.First(); !w.recheck(a) {
			return a
		}
	}
	return nil
}

// recheck appraises the offers of an area that a search would take, and reports whether any was from an earlier search.
func (w *window) recheck(a *area) (wasStale bool) {
	for _, o := range a.offers[:min(len(a.offers), w.widthFor(w.perArea))] {
		if !w.hostOf(o.node).isAppraised {
			w.appraise(o)
			wasStale = true
		}
	}
	if wasStale {
		w.file(a)
	}
	return wasStale
}
