package engine

import (
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

// stagedBlock keeps the first pods of a gang from starting until there is room to hold for the later ones.
func (e *Engine) stagedBlock(w *entry) *block {
	if !w.gang.Spec.Staged || w.rank.stage == admitting || w.gang.Root.Placed > 0 {
		return nil
	}
	for _, ask := range e.cluster.Resources.Request(w.gang.Spec.MinResources) {
		var free int64
		if ask.ID != model.Unoffered {
			free = max(e.tree.Free(ask.ID)-e.tree.Root.Held.Of(ask.ID), 0)
		}
		if ask.Value > free {
			return &block{why: reason.NoRoom{Wanted: ask.Amount, Free: free}, under: e.tree.Root}
		}
	}
	return nil
}
