package engine

import (
	"cmp"
	"slices"
	"time"

	"berth.dev/berth/internal/engine/hold"
	"berth.dev/berth/internal/engine/turn"
	"berth.dev/berth/internal/model"
)

// mayMove reports, at next to no cost, whether the room that a gang lacks could be there in pieces, for which no gang ahead
// of it has a use. It notes since when, as only that part of the gang's wait could a move have spared it.
func (e *Engine) mayMove(w *entry) bool {
	g := w.Gang
	isRival := func(l *turn.Line) bool { // one that is a barrier waits for the quota that the gang would take
		return (l.Block == nil || l.Block.IsBarrier || l.Block.Under == e.tree.Root) && !e.hasOwnRoom(w, e.firstOf(l))
	}
	may := e.config.Eviction.Moves && !e.filter.Paused && !g.NeverPreempts && !g.IsExempt() && w.Rank.Stage != turn.Growing &&
		(w.Rank.Stage == turn.Completing || w.Hold(hold.Reservation) != nil || w.Line.IsFirstAmong(isRival)) && e.isInPieces(w)
	if w.inPiecesSince = cmp.Or(w.inPiecesSince, e.onset()); !may {
		w.inPiecesSince = time.Time{}
	}
	return may
}

// isInPieces reports whether as much is free as a gang needs, however it lies.
func (e *Engine) isInPieces(w *entry) bool {
	root := e.tree.Root
	for id, need := range w.Work.Need {
		r := model.Resource(id)
		spare := e.tree.Free(r) - root.Claimed.Of(r) - root.Held.Of(r) - need
		if need > 0 && (spare < 0 || (slices.Contains(w.Work.Leads, r) && spare < e.tree.Unusable(r))) {
			return false
		}
	}
	return true
}

// hasOwnRoom reports whether a gang is sized by another resource than a rival, or could use a node that the rival cannot.
func (e *Engine) hasOwnRoom(w, rival *entry) bool {
	own, theirs, c := w.shape, rival.shape, e.cluster
	if own == nil || theirs == nil {
		return false
	}
	return c.Lead(own).ID != c.Lead(theirs).ID || (c.FilterHash(own) != c.FilterHash(theirs) &&
		slices.ContainsFunc(c.Nodes(), func(n *model.Node) bool { return c.Admits(own, n) && !c.Admits(theirs, n) }))
}
