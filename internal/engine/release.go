package engine

import (
	"cmp"
	"iter"
	"reflect"
	"slices"
	"time"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/engine/evict"
	"berth.dev/berth/internal/engine/hold"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
	"berth.dev/berth/plugin"
)

// health follows whether a gang holds room that is of no use to it.
type health struct {
	// healBy is from when its remains may be released. It is zero if it has none, or has them only because a minimum was raised.
	healBy     time.Time
	hasRemains bool
	root       *model.GroupSpec
	placed     int
	// wasStaged is whether its minimum left out later pods. Their coming does not count as raising it.
	wasStaged bool

	// dueSince is when it became due for release, and veto what keeps it from that.
	dueSince time.Time
	veto     *reason.Veto
	// lookedAt is one more than the count of changes when a remedy was last sought, or zero if it has changed since.
	lookedAt uint64
	// awaited is whether it lacked the replacements of some pods when it was last refiled.
	awaited bool
}

// remains returns the highest groups that have pods running but lack their minimum.
// A gang of which any pod has succeeded is finishing, and has none.
func remains(g *model.Group) (groups []*model.Group) {
	switch {
	case g == nil || g.Placed == 0 || g.Gang.Root.Succeeded > 0:
		return nil
	case !g.IsFormed():
		return []*model.Group{g}
	}
	for _, child := range g.Children {
		groups = append(groups, remains(child)...)
	}
	return groups
}

// reviewHealth notes whether a gang is broken or due for release, and how long it has to heal.
func (e *Engine) reviewHealth(w *entry, isNew bool) {
	g, h := w.Gang, &w.health
	var root *model.GroupSpec
	var placed int
	if g.Root != nil {
		root, placed = g.Root.Spec, g.Root.Placed
	}
	if placed == 0 {
		w.whole = nil
		e.cluster.PromiseEnd(g, time.Time{})
	}
	timeout := model.Span{Length: e.config.Eviction.HealTimeout}
	if g.Spec != nil && g.Spec.HealTimeout.IsSet {
		timeout = g.Spec.HealTimeout
	}
	hasRemains, grace := timeout != model.Longest && len(remains(g.Root)) > 0, e.pass.now.Add(timeout.Length)
	switch record := g.Record; {
	case !hasRemains && w.isRetrying(): // or each try would start the time to heal anew
	case !hasRemains:
		h.healBy, w.neverStarted = time.Time{}, false
	case isNew:
		wasRaised := !record.StartedAt.IsZero() && (record.Phase == v1alpha1.GangAdmitted || g.Root.IsFormed())
		if h.healBy = record.HealBy.Time; (h.healBy.IsZero() && !wasRaised) || h.healBy.After(grace) {
			h.healBy = grace
		}
	case h.healBy.IsZero() && (placed < h.placed || (!h.hasRemains && (root == h.root || h.wasStaged || reflect.DeepEqual(root, h.root)))):
		h.healBy = grace
	}
	h.hasRemains, h.root, h.placed, h.wasStaged = hasRemains, root, placed, g.Spec != nil && g.Spec.Staged

	if h.lookedAt = 0; e.hasOverrun(w) || (!h.healBy.IsZero() && hasRemains) || len(evict.Lost(g, e.pass.now)) > 0 {
		e.releases[w] = struct{}{}
		return
	}
	e.drop(w.Hold(hold.Release))
	h.dueSince, h.veto = time.Time{}, nil
	delete(e.releases, w)
}

func (e *Engine) hasOverrun(w *entry) bool {
	g := w.Gang
	if g.Root == nil || g.Root.Placed == 0 {
		return false
	}
	end, ends := g.End(e.pass.now)
	return ends && e.hasCome(w, end)
}

// An urgency says at what point of a pass a remedy is due.
type urgency int

const (
	beforeTurns  urgency = iota // a gang that has run its time goes before anyone can preempt it
	beforeStarts                // one that cannot heal moves before a new gang takes the room
	afterTurns                  // only now is it known who still wants room
)

// releaseDue chooses the victims that go for their own gangs' sake, and reports whether there were any.
func (e *Engine) releaseDue(by urgency) (released bool) {
	ws := &e.wakeUps
	for _, w := range byRank(e.releases) {
		if w.Hold(hold.Release) != nil || w.chosen > 0 || w.lookedAt > ws.changes || (w.lookedAt > 0 && !ws.sweeps.Allows(e.timers, e.pass.now)) {
			continue
		}
		if by == beforeTurns && !e.hasOverrun(w) {
			continue
		}
		spent := e.budget.Spent()
		h := e.chooseRemedy(w, by)
		if by != beforeStarts || h != nil {
			w.lookedAt = ws.changes + 1
		}
		if h == nil {
			ws.sweeps.Spend(e.budget.Spent()-spent, e.pass.now)
			continue
		}
		h.Victims = e.choose(h.Victims, nil, true)
		e.ledger.Keep(h)
		e.evictions.chosen, released = append(e.evictions.chosen, h), true
	}
	return released
}

// chooseRemedy returns the first of a gang's that nothing blocks, or nil. Its status tells what blocks those before it.
func (e *Engine) chooseRemedy(w *entry, by urgency) (chosen *hold.Hold) {
	var first *reason.Veto
	for h := range e.remedies(w) {
		if by == beforeStarts && h.Victims[0].Context.Kind != plugin.Move {
			return nil
		}
		veto := cmp.Or(e.planner.Objection(h.Victims, e.pass.now), e.rateVeto(w))
		if veto == nil {
			chosen = h
			break
		}
		first = cmp.Or(first, veto)
		e.hasCome(w, veto.Until)
	}
	if !reflect.DeepEqual(first, w.veto) {
		w.veto, e.pass.out.Gangs = first, append(e.pass.out.Gangs, w.Gang.Key)
	}
	return chosen
}

// remedies yields the evictions that are due for a gang, the one that does most for it first.
func (e *Engine) remedies(w *entry) iter.Seq[*hold.Hold] {
	g, now := w.Gang, e.pass.now
	release := func(rule reason.Rule, groups ...*model.Group) *hold.Hold {
		h := &hold.Hold{Kind: hold.Release, Owner: &w.Owner}
		w.dueSince = cmp.Or(w.dueSince, now)
		for _, group := range groups {
			victim := evict.Released(group, w.dueSince, now)
			victim.Rule, victim.Context.NeverStarted = rule, w.neverStarted
			h.Victims = append(h.Victims, victim)
		}
		return h
	}
	return func(yield func(*hold.Hold) bool) {
		if e.hasOverrun(w) && !yield(release(reason.PastMaxRuntime, g.Root)) {
			return
		}
		if broken := remains(g.Root); len(broken) > 0 && !w.healBy.IsZero() && len(w.Claims) == 0 {
			r := e.findRestart(w)
			if h := e.move(w, r); h != nil && !yield(h) {
				return
			}
			// Half of a start that was refused is taken back, whatever becomes of its room.
			if e.hasCome(w, w.healBy) && (w.neverStarted || r != nil || e.isRoomWanted(w, broken)) && !yield(release(reason.DidNotHeal, broken...)) {
				return
			}
		}
		if lost := evict.Lost(g, now); len(lost) > 0 {
			yield(&hold.Hold{Kind: hold.Release, Owner: &w.Owner, Victims: lost})
		}
	}
}

// isRoomWanted reports whether other work waits for the room or the quota that some groups of a gang hold,
// and will not get enough from the pods that are leaving anyway.
func (e *Engine) isRoomWanted(w *entry, groups []*model.Group) bool {
	pods := podsIn(w.Gang, groups)
	e.cluster.LiftLeaving(true)
	defer e.cluster.Undo(e.cluster.Mark())
	e.ledger.Lift(e.ledger.Reservations()...)
	slotsFor := func(shape *model.Shape) (slots int) {
		for _, p := range pods {
			slots += e.cluster.Slots(shape, p.Node)
		}
		return slots
	}
	before := map[*model.Shape]int{}
	for l := range e.turns.Lines() {
		switch b := l.Block; {
		case l == w.Line && len(l.All()) == 1:
		case b != nil:
			if b.Under != nil && b.Under.Contains(w.Work.Queue) && slices.ContainsFunc(l.First().Work.Leads, func(r model.Resource) bool { return w.Gang.Used.Of(r) > 0 }) {
				return true
			}
		case l.Cohort != nil && len(e.firstOf(l).Claims) == 0 && (!e.cluster.HasLeaving() || !e.placer.HasSlotsFor(l.First().Gang)):
			for _, shape := range l.Cohort.Shapes {
				if _, isCounted := before[shape]; !isCounted {
					before[shape] = slotsFor(shape)
				}
			}
		}
	}
	for _, p := range pods {
		e.cluster.TryWithout(p, true)
	}
	for shape, slots := range before {
		if slotsFor(shape) > slots {
			return true
		}
	}
	return false
}

// podsIn returns those that run in some groups of a gang.
func podsIn(g *model.Gang, groups []*model.Group) []*model.Pod {
	within := set[*model.Group]{}
	for _, top := range groups {
		for group := range top.All() {
			within[group] = struct{}{}
		}
	}
	return slices.DeleteFunc(slices.Clone(g.Pods), func(p *model.Pod) bool {
		_, isWithin := within[p.Group]
		return !isWithin || !p.IsRunning()
	})
}
