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
	areas  heap.Heap[*area]
	offers map[*model.Node]*offer
	cursor model.Cursor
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
	horizon int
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
	order  int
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
		w.claim.Resumes, w.hasRoom, bits.Len64(uint64(w.claim.Ahead / indexLife)),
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
	defer w.uncounted()()
	touched, isRecent := w.cluster.TouchedSince(w.cursor)
	if w.cursor = w.cluster.Cursor(); !isRecent {
		touched = w.scope
	}
	var changed []*area
	for _, n := range touched {
		if o := w.offers[n]; o != nil && o.revision != n.Revision() {
			if w.appraise(o); o.area.InHeap() {
				w.areas.Remove(o.area)
				changed = append(changed, o.area)
			}
		}
	}
	for _, a := range changed {
		w.file(a)
	}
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
	defer w.uncounted()()
	*w.index = index{
		areas:  heap.New(func(a, b *area) int { return cmp.Or(a.compare(b.rank), a.order-b.order) }),
		offers: make(map[*model.Node]*offer, len(w.scope)), cursor: w.cluster.Cursor(), priorities: map[queueTier][]int32{},
		built: w.claim.Now.Add(-w.claim.Ahead), traits: w.cluster.TraitsVersion(), version: w.cluster.Version(), view: w.currentView(), ctx: w.kinds[0],
	}
	areas := slices.Collect(slices.Chunk(w.scope, 1))
	if w.areaLevel != nil {
		areas = w.domainsAt(w.areaLevel.Label, w.scope)
	}
	for i, nodes := range areas {
		a := &area{order: i}
		for _, n := range nodes {
			o := &offer{node: n, area: a}
			w.offers[n], a.offers = o, append(a.offers, o)
			w.appraise(o)
		}
		w.file(a)
	}
	w.index.wake, w.taken, w.width = w.selection.wake, nil, max(w.width, 4*w.Breadth) // beside this, a wider search costs little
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
