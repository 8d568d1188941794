package engine

import (
	"fmt"
	"maps"
	"slices"

	"berth.dev/berth/internal/engine/evict"
	"berth.dev/berth/internal/engine/hold"
	"berth.dev/berth/internal/engine/share"
	"berth.dev/berth/internal/model"
)

// Cluster returns the engine's model.
func (e *Engine) Cluster() *model.Cluster { return e.cluster }

// Account returns a queue's account.
func (e *Engine) Account(queue string) share.Account { return e.tree.Named(queue).Account }

// IsMakingRoom reports whether any room is claimed, or any evicted work is expected back.
func (e *Engine) IsMakingRoom() bool {
	return len(e.evictions.expecting) > 0 || slices.ContainsFunc(e.ledger.All(), func(h *hold.Hold) bool {
		return h.IsWait || (h.Kind != hold.Reservation && h.Kind != hold.MinResources)
	})
}

// Reservations is how many there are.
func (e *Engine) Reservations() int { return len(e.ledger.Reservations()) }

// Admissions spells out which gangs are admitted, which pause after a lapse, and which have lost their holds.
func (e *Engine) Admissions() (lines []string) {
	for g, w := range e.byGang {
		lines = append(lines, fmt.Sprint(g.Key, w.admitted, w.retry.After(e.pass.now), w.holdReclaimed))
	}
	slices.Sort(lines)
	return lines
}

// Rethink has the next pass work out every gang's charge and turn again, whatever has or has not woken it.
func (e *Engine) Rethink() {
	e.touchAll(slices.Collect(maps.Values(e.byGang)))
	e.absorb()
	e.retryAll()
	for l := range e.turns.Lines() {
		e.turns.Call(l)
	}
}

// Leftovers names all that the engine keeps for gangs.
func (e *Engine) Leftovers() (names []string) {
	counts := map[string]int{
		"entries": len(e.byGang), "holds": len(e.ledger.All()), "slots": len(e.slots.line), "declaring": len(e.declaring), "owing": len(e.owing),
		"timers": e.timers.Len(), "checkpointing": len(e.evictions.checkpointing), "deadlines": len(e.evictions.deadlines),
		"moves": len(e.moves.holds), "releases": len(e.releases), "wantCore": len(e.wantCore),
	}
	if !e.turns.IsEmpty() {
		names = append(names, "turns")
	}
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		if counts[name] > 0 {
			names = append(names, fmt.Sprint(counts[name], " ", name))
		}
	}
	return names
}

// Claims is how many there are.
func (e *Engine) Claims() (count int) {
	for _, w := range e.byGang {
		count += len(w.Claims)
	}
	return count
}

// Protections names those of the victim filter.
func (e *Engine) Protections() []string { return e.filter.Names() }

// Thresholds returns the planner's, to be changed.
func (e *Engine) Thresholds() *evict.Thresholds { return &e.planner.Thresholds }
