package engine

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"berth.dev/berth/internal/engine/timer"
	"berth.dev/berth/internal/engine/turn"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

// failures follows the nodes that have failed, or that have a failure or a refusal on their record.
type failures struct {
	// alarms holds when each is next looked at, and failedAt since when those that have failed count as such.
	alarms   map[*model.Node]*timer.Timer
	failedAt map[*model.Node]time.Time
	// moved holds the gangs that have left for other room, and are yet to claim it.
	moved set[*entry]
	// isWidespread is whether most nodes look failed. The fault is then more likely between them and the control plane.
	isWidespread bool
}

func newFailures() failures {
	return failures{alarms: map[*model.Node]*timer.Timer{}, failedAt: map[*model.Node]time.Time{}, moved: set[*entry]{}}
}

// followFailures takes in the news of nodes. It comes before gangs are settled, so that after a restart they are first
// seen without the members that they had lost.
func (e *Engine) followFailures() {
	f, now := &e.failures, e.pass.now
	nodes := e.cluster.TakeTroubled()
	for _, n := range nodes {
		if since, hasFailed, _ := n.Spec.Failure(); !hasFailed {
			delete(f.failedAt, n)
		} else if _, isKnown := f.failedAt[n]; !isKnown {
			f.failedAt[n] = slices.MinFunc([]time.Time{cmp.Or(since, now), now}, time.Time.Compare)
		}
	}
	was := f.isWidespread
	if f.isWidespread = len(f.failedAt) > 1 && 2*len(f.failedAt) > len(e.cluster.Nodes()); was && !f.isWidespread {
		for n := range f.failedAt { // the others may be about to come back too
			f.failedAt[n] = now
		}
	}
	if e.wakeUps.isReconfigured || was != f.isWidespread {
		nodes = append(nodes, slices.SortedFunc(maps.Keys(f.alarms), (*model.Node).CompareName)...)
	}
	for _, n := range nodes {
		e.reviewNode(n)
	}
}

// reviewNode gives up on the pods of a node that has been failed for long enough, and keeps its record up to date.
func (e *Engine) reviewNode(n *model.Node) {
	f, now := &e.failures, e.pass.now
	alarm := cmp.Or(f.alarms[n], &timer.Timer{Fire: func() { e.reviewNode(n) }})
	if e.timers.Remove(alarm); n.Spec != nil {
		f.alarms[n] = alarm
	} else {
		delete(f.alarms, n)
	}
	if next := e.cluster.ReviewRecord(n, now, e.config.Failures.AvoidFor); !next.IsZero() {
		e.timers.Start(alarm, next)
	}
	_, hasFailed, isCertain := n.Spec.Failure()
	deadAt := f.failedAt[n]
	if !isCertain {
		deadAt = deadAt.Add(e.config.Failures.LostAfter)
	}
	switch {
	case !hasFailed && n.Spec != nil:
		e.cluster.SetDead(n, false)
	case !hasFailed, f.isWidespread && !isCertain:
	case deadAt.After(now):
		e.timers.Start(alarm, deadAt)
	case e.cluster.SetDead(n, true):
		for _, p := range n.Pods {
			if p.IsLostWithNode && p.Gang != nil && e.cluster.WillBeReplaced(p) {
				e.cluster.KeepPlaceOf(p, deadAt)
			}
		}
	}
}

// reviewVacancies keeps the places of a gang's lost and moved members for as long as it has to heal.
func (e *Engine) reviewVacancies(w *entry, isNew bool) {
	g, timeout := w.Gang, e.config.Eviction.HealTimeout
	if last := g.Record.LastEviction; isNew && e.pass.number == 1 && last != nil && last.Rule == reason.CannotHeal.String() && !last.Time.After(e.pass.now) {
		for _, p := range g.Pods { // a move was under way
			if p.Deleting && p.Node != nil {
				e.noteMoved(p, last.Time.Time)
			}
		}
	}
	openedBy := e.pass.now.Add(-timeout)
	if w.finished || g.Problem != nil {
		openedBy = e.pass.now
	}
	if oldest := e.cluster.CloseVacancies(g, openedBy); !oldest.IsZero() {
		e.hasCome(w, oldest.Add(timeout))
	}
	// The room that was held for the replacements is theirs to take, now that they have come.
	w.isInDoubt, w.awaited = w.isInDoubt || (w.awaited && !g.AwaitsReplacements()), g.AwaitsReplacements()
}

// planForReplacements is findRoom for a gang that cannot take any yet. It has the gang claim what there is.
func (e *Engine) planForReplacements(w *entry) {
	if c := w.Cohort; c.Room == turn.Untried && !e.placer.HasSlotsFor(w.Gang) {
		e.park(c)
	}
	w.HasPlanned = w.HasPlanned && w.Cohort.Room == turn.NoRoom
}
