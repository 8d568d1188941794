package engine

import (
	"cmp"

	"berth.dev/berth/internal/model"
)

// AwaitOutcome has one reported for a gang that had victims before a restart, and may have no claim to show for it.
func (e *Engine) AwaitOutcome(key model.GangKey) {
	if w := e.byGang[e.cluster.Gang(key)]; w != nil {
		w.victims = max(w.victims, 1)
	}
}

// conclude reports what has come of the evictions for each gang that has started, lost its room or stopped waiting.
func (e *Engine) conclude() {
	heirs := e.pass.heirs
	defer clear(heirs)
	if len(e.evictions.open) == 0 {
		return
	}
	hasStarted, victims := map[model.GangKey]bool{}, map[model.GangKey]int{}
	for _, b := range e.pass.placed {
		hasStarted[b.Gang] = true
	}
	// An heir ranks above those that it inherits from, but perhaps in another queue, so their victims pass to it first.
	open := byRank(e.evictions.open)
	for i := 0; i < len(open); i++ {
		w, heir := open[i], heirs[open[i]]
		switch {
		case heir == nil || w.victims == 0 || hasStarted[w.Gang.Key]:
			continue
		case len(w.Claims) > 0:
			e.pass.out.Displaced = append(e.pass.out.Displaced, Displacement{Gang: w.Gang.Key, By: heir.Gang.Key})
		default:
			e.pass.out.Outcomes = append(e.pass.out.Outcomes, Outcome{For: w.Gang.Key, Heir: heir.Gang.Key, Victims: w.victims})
			heir.victims, w.victims, w.hadHeir, open = heir.victims+w.victims, 0, true, append(open, heir)
			e.touch(w)
		}
		delete(heirs, w)
	}
	for _, w := range open {
		g, started := w.Gang, hasStarted[w.Gang.Key]
		if w.victims > 0 && (started || g.Gone || (w.Cohort == nil && cmp.Or(g.Root, &model.Group{}).Waiting == 0)) {
			e.pass.out.Outcomes = append(e.pass.out.Outcomes, Outcome{For: g.Key, Started: started, Victims: w.victims})
			victims[g.Key], w.victims = w.victims, 0
		}
	}
	for i, b := range e.pass.placed {
		e.pass.placed[i].victims = victims[b.Gang]
	}
	clear(e.evictions.open)
}
