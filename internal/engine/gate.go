package engine

import (
	"cmp"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/config"
	"berth.dev/berth/internal/engine/evict"
	"berth.dev/berth/internal/engine/hold"
	"berth.dev/berth/internal/engine/place"
	"berth.dev/berth/internal/engine/share"
	"berth.dev/berth/internal/engine/turn"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
	"berth.dev/berth/plugin"
)

// gate returns what keeps a line's first gang from its next step, other than room, or nil.
func (e *Engine) gate(w *entry) *turn.Block {
	l := w.Line
	if w.Gang.IsExempt() {
		return nil
	}
	if b := cmp.Or(w.shut(), w.beingEvicted(), e.postponed(w), e.coreBlock(w), e.stagedBlock(w)); b != nil {
		return b
	}
	if l.Stage == turn.Admitting {
		if ballot := e.committee.Vote(e.request(w), e.pass.now); ballot.Vote == plugin.Reject {
			return e.barring(&turn.Block{Why: ballot.Why, Under: cmp.Or(ballot.Blocker, e.tree.Root), Lacks: ballot.Lacks, Until: ballot.Until})
		}
		return e.behindBarrier(w)
	}
	if e.config.Reservations.Policy == config.Strict && l.Stage != turn.Required && len(w.Claims) == 0 && !l.IsFirstToStart() {
		return &turn.Block{Why: reason.InLine{Queue: l.Queue.Spec.Name}, Under: l.Queue}
	}
	for _, b := range e.boundsOf(w, &w.Work, len(w.Claims) > 0) {
		// Where the nodes are short of it anyway, that is the better reason.
		if need := w.Work.Need.Of(b.Resource); need > max(b.Left(), 0) && (b.Kind == share.Limit || b.Kind == share.PerUser || need <= e.tree.Free(b.Resource)) {
			return e.blockAt(w, b, need)
		}
	}
	if l.Stage == turn.Starting && w.charge.Owed == nil && !w.HasHolds() { // it has not kept its place in the limit
		return e.behindBarrier(w)
	}
	return nil
}

var shutStates = []v1alpha1.QueueState{v1alpha1.QueueClosed, v1alpha1.QueueDraining}

func (w *entry) shut() *turn.Block {
	states := shutStates
	if w.admitted {
		states = states[:1]
	}
	if q := w.Work.Queue.Shut(states...); q != nil {
		return &turn.Block{Why: reason.QueueClosed{Queue: q.Spec.Name, State: string(q.Spec.State)}}
	}
	return nil
}

// beingEvicted keeps a victim from starting pods that would have to go with it. One that is to be released for want of
// healing may still heal while it checkpoints.
func (w *entry) beingEvicted() *turn.Block {
	h := w.Hold(hold.Release)
	mayHeal := h != nil && len(h.Victims) > 0 && h.Victims[0].Rule == reason.DidNotHeal && !w.neverStarted && len(evict.PodsOf(h.Victims)) == w.chosen
	if w.chosen > 0 && !mayHeal {
		return &turn.Block{Why: reason.BeingEvicted{}}
	}
	return nil
}

func (e *Engine) blockAt(w *entry, b share.Bound, wanted int64) *turn.Block {
	block := &turn.Block{Why: e.tree.Explain(b, w.Work.Queue, wanted), Under: b.Queue, Yields: b.Kind != share.PerUser}
	if b.Kind == share.Limit && w.Rank.Stage == turn.Starting && wanted <= b.Total {
		block.Lacks = b.Resource
	}
	return e.barring(block)
}

func (e *Engine) barring(b *turn.Block) *turn.Block {
	b.IsBarrier = b.Lacks != model.Unoffered && e.config.Reservations.Policy != config.None
	return b
}

// behindBarrier lets small gangs pass one that waits for quota, but not for ever.
func (e *Engine) behindBarrier(w *entry) *turn.Block {
	l, ahead := w.Line, w.Line.Barrier()
	if ahead == nil || ahead.Line.Block == nil || ahead.Rank.Admitted().Compare(w.Rank.Admitted()) >= 0 ||
		ahead.Rank.Since.Add(l.Queue.Spec.MinWait).After(e.pass.now) {
		return nil
	}
	if b := ahead.Line.Block; b.IsBarrier && w.Work.Need.Of(b.Lacks) > 0 && (b.Under != e.tree.Root || (w.unborn != nil && !w.admitted)) {
		return &turn.Block{Why: reason.InLine{Queue: l.Queue.Spec.Name}, Under: e.tree.Root}
	}
	return nil
}

// boundsOf returns what bounds an admitted gang's step, which may be one that takes the room of a claim.
// Surplus yields to every admission, unless victims have been chosen for it already.
func (e *Engine) boundsOf(w *entry, work *share.Work, takesClaim bool) []share.Bound {
	if w.Gang.IsExempt() {
		return nil
	}
	yield, own := share.ToHigher, w.Kept
	switch {
	case takesClaim:
		yield = share.ToNone
	case w.Rank.Stage == turn.Growing:
		yield, own.Claimed = share.ToAll, nil
	case w.Rank.Stage == turn.Resuming || len(w.Claims) > 0:
		yield = share.ToClaims
	}
	return w.appendCoreBounds(e.tree.AppendBounds(nil, &w.charge, &own, yield), work, takesClaim)
}

// covering has some bounds allow what a claim is for, so that they bound only what its gang would take beyond that. While
// its victims may still be spared, they allow no more than before, since other claims may count on those.
func covering(bounds []share.Bound, h *hold.Hold) []share.Bound {
	for i := 0; len(h.Victims) == 0 && i < len(bounds); i++ {
		bounds[i] = bounds[i].Covering(h.Need.Of(bounds[i].Resource))
	}
	return bounds
}

func allowances(bounds []share.Bound) (allowances []place.Allowance) {
	for _, b := range bounds {
		allowances = append(allowances, place.Allowance{Resource: b.Resource, Left: b.Left()})
	}
	return allowances
}
