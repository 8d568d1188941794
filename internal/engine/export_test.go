package engine

import (
	"fmt"
	"maps"
	"slices"

	"berth.dev/berth/internal/engine/evict"
	"berth.dev/berth/internal/engine/share"
	"berth.dev/berth/internal/model"
)

// Cluster returns the engine's model.
func (e *Engine) Cluster() *model.Cluster { return e.cluster }

// Account returns a queue's account.
func (e *Engine) Account(queue string) share.Account { return e.tree.Named(queue).Account }

// Reservations is how many there are.
func (e *Engine) Reservations() int { return len(e.reservations) }

// Admissions spells out which gangs are admitted, which pause after a lapse, and which have lost their holds.
func (e *Engine) Admissions() (lines []string) {
	for g, w := range e.entries {
		lines = append(lines, fmt.Sprint(g.Key, w.admitted, w.retry.After(e.now), w.holdReclaimed))
	}
	slices.Sort(lines)
	return lines
}

// Rethink has the next pass work out every gang's charge and turn again, whatever has or has not woken it.
func (e *Engine) Rethink() {
	e.refileAll()
	e.retryAll()
	for _, l := range e.lines {
		l.due = true
		e.agenda.update(l)
	}
}

// Leftovers names all that the engine keeps for gangs.
func (e *Engine) Leftovers() (names []string) {
	counts := map[string]int{
		"entries": len(e.entries), "cohorts": len(e.cohorts), "lines": len(e.lines), "desks": len(e.desks),
		"parked": len(e.parked), "blocked": len(e.blocked), "reservations": len(e.reservations), "slotLine": len(e.slotLine),
		"minimums": len(e.minimums), "holders": len(e.holders), "timers": e.timers.Len(),
		"checkpointing": len(e.checkpointing), "deadlines": len(e.deadlines), "releases": len(e.releases), "wantCore": len(e.wantCore),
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
	for _, w := range e.entries {
		count += len(w.claims)
	}
	return count
}

// Protections names those of the victim filter.
func (e *Engine) Protections() []string { return e.filter.Names() }

// LastTakeBack is the last pass in which a gang's bindings were taken back.
func (e *Engine) LastTakeBack(pod model.Key) (pass uint64) {
	return e.entries[e.cluster.Pod(pod).Gang].takenBackIn
}

// Passes is how many there have been.
func (e *Engine) Passes() uint64 { return e.pass }

// Thresholds returns the planner's, to be changed.
func (e *Engine) Thresholds() *evict.Thresholds { return &e.planner.Thresholds }
