package engine

import (
	"slices"

	"berth.dev/berth/internal/engine/evict"
	"berth.dev/berth/internal/model"
)

// A gang that heals is served before all others, so a better claim to its room may turn up later in the same pass.
// Its bindings have not left the engine by then. They are taken back, and it yields until all others have had their turn.

// takeBack undoes this pass's bindings of the victims' gangs, and reports whether there were any.
// It does so once a pass for each gang, so that the pass ends.
func (e *Engine) takeBack(victims []evict.Victim) (tookAny bool) {
	for _, victim := range victims {
		w := e.entries[victim.Gang]
		if w.takenBackIn == e.pass || !slices.ContainsFunc(victim.Pods, e.isJustBound) {
			continue
		}
		isTaken := func(b Binding) bool { return b.Gang == w.gang.Key }
		for _, b := range e.out.Bindings {
			if isTaken(b) {
				e.cluster.Unassume(e.pod(b))
			}
		}
		e.out.Bindings = slices.DeleteFunc(e.out.Bindings, isTaken)
		if at := slices.IndexFunc(e.out.Outcomes, func(o Outcome) bool { return o.For == w.gang.Key && o.Started }); at >= 0 { // it has not started after all
			w.victims += e.out.Outcomes[at].Victims
			e.out.Outcomes = slices.Delete(e.out.Outcomes, at, at+1)
		}
		w.takenBackIn, e.yielders[w], tookAny = e.pass, struct{}{}, true
	}
	return tookAny
}

func (e *Engine) isJustBound(p *model.Pod) bool {
	return p.IsAssumed() && p.Since.Equal(e.now) && slices.ContainsFunc(e.out.Bindings, func(b Binding) bool { return b.Pod == p.Key })
}

// nextLine returns the line whose turn it is, or nil.
func (e *Engine) nextLine() *line {
	w := e.goesOn
	if e.goesOn = nil; w != nil && w.line != nil {
		return w.line
	}
	return e.agenda.next(e.now)
}

// endYields gives the gangs that have yielded their places back, and reports whether there were any.
func (e *Engine) endYields() bool {
	yielders := sortedByRank(e.yielders)
	clear(e.yielders)
	for _, w := range yielders {
		if !w.gang.Gone {
			e.refile(w.gang)
		}
	}
	return len(yielders) > 0
}
