package engine

import (
	"cmp"
	"slices"
	"time"

	"berth.dev/berth/internal/engine/evict"
	"berth.dev/berth/internal/engine/hold"
	"berth.dev/berth/internal/engine/timer"
	"berth.dev/berth/internal/engine/turn"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

// moves holds the room of each pod that is moved, until a pod that replaces it has claimed that.
type moves struct {
	holds []*hold.Hold
	lapse timer.Timer
}

func (m *moves) of(p *model.Pod) *hold.Hold {
	if at := slices.IndexFunc(m.holds, func(h *hold.Hold) bool { return h.Pod == p && h.IsKept() }); at >= 0 {
		return m.holds[at]
	}
	return nil
}

// mayMove reports, at next to no cost, whether a gang is at the front of its queue, and the room that it lacks could be
// there in pieces. It notes since when, as only that part of the gang's wait could a move have spared it.
func (e *Engine) mayMove(w *entry) bool {
	g, root := w.Gang, e.tree.Root
	may := e.config.Eviction.Moves && !e.filter.Paused && !g.NeverPreempts && !g.IsExempt() && w.Rank.Stage != turn.Growing &&
		(w.Rank.Stage == turn.Completing || w.Line.IsFirstToStart() || w.Hold(hold.Reservation) != nil)
	for id, need := range w.Work.Need {
		r := model.Resource(id)
		spare := e.tree.Free(r) - root.Claimed.Of(r) - root.Held.Of(r) - need
		may = may && (need == 0 || (spare >= 0 && (!slices.Contains(w.Work.Leads, r) || spare >= e.tree.Unusable(r))))
	}
	if w.inPiecesSince = cmp.Or(w.inPiecesSince, e.onset()); !may {
		w.inPiecesSince = time.Time{}
	}
	return may
}

// holdReplacements holds the room that some victims are moved to. They must be leaving.
func (e *Engine) holdReplacements(victims []evict.Victim) {
	for _, victim := range victims {
		for _, p := range victim.Pods {
			if n := e.cluster.Node(victim.To[p.Key]); n != nil && e.moves.of(p) == nil {
				h := hold.NewReplacement(&e.byGang[p.Gang].Owner, p, e.cluster.ShapeOn(p.Shape, n), n)
				e.ledger.Keep(h)
				e.moves.holds = append(e.moves.holds, h)
			}
		}
	}
}

// isHomeless reports whether a victim was to be moved, and has lost its room.
func (e *Engine) isHomeless(victim evict.Victim) bool {
	return victim.Rule == reason.Moved && slices.ContainsFunc(victim.Pods, func(p *model.Pod) bool {
		h := e.moves.of(p)
		return h == nil || !e.ledger.HasRoom(h)
	})
}

// reviewMoves ends the holds of pods that stay after all, and of those whose replacements have not come in time.
func (e *Engine) reviewMoves() {
	e.timers.Remove(&e.moves.lapse)
	e.moves.holds = slices.DeleteFunc(e.moves.holds, func(h *hold.Hold) (isOver bool) {
		p := h.Pod
		if isOver = !p.IsLeaving(); p.Node == nil || !p.IsLive() {
			if !h.HasCost {
				most, _ := p.GraceCap()
				h.HasCost, h.End = true, e.pass.now.Add(min(p.Grace, most)+backWithin)
			}
			if isOver = !h.End.After(e.pass.now); !isOver && h.IsKept() {
				e.timers.Start(&e.moves.lapse, h.End)
			}
		}
		if isOver && h.IsKept() {
			e.drop(h)
		}
		return !h.IsKept()
	})
}

// takeReplacements gives a gang's new pods the room that is held for those that they replace.
func (e *Engine) takeReplacements(w *entry) {
	if len(e.moves.holds) == 0 || !w.hasPods {
		return
	}
	seated := w.Nominations()
	e.claimSeats(w, func(p *model.Pod) *model.Node {
		at := slices.IndexFunc(e.moves.holds, func(h *hold.Hold) bool {
			return h.IsKept() && h.HasCost && seated[p.Key] == "" && p.Replaces(h.Pod) && e.cluster.Admits(p.Shape, h.Seats[0].Node)
		})
		if at < 0 {
			return nil
		}
		h := e.moves.holds[at]
		e.drop(h)
		return h.Seats[0].Node
	})
}
