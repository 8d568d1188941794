package engine

import (
	"cmp"
	"reflect"
	"time"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/engine/evict"
	"berth.dev/berth/internal/engine/hold"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

// health follows whether a gang holds room that is of no use to it.
type health struct {
	// healBy is when its remains are released. It is zero if it has none, or has them only because a minimum was raised.
	healBy     time.Time
	hasRemains bool
	root       *model.GroupSpec
	placed     int
	// wasStaged is whether its minimum left out later pods. Their coming does not count as raising it.
	wasStaged bool

	// dueSince is when it became due for release, and veto what keeps it from that.
	dueSince time.Time
	veto     *reason.Veto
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

// reviewHealth notes whether a gang is due for release, or when it will be.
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

	if groups, _ := e.dueForRelease(w); len(groups) > 0 {
		h.dueSince, e.releases[w] = cmp.Or(h.dueSince, e.pass.now), struct{}{}
		return
	}
	e.drop(w.Hold(hold.Release))
	h.dueSince, h.veto = time.Time{}, nil
	delete(e.releases, w)
}

func (e *Engine) dueForRelease(w *entry) ([]*model.Group, reason.Rule) {
	g := w.Gang
	if g.Root == nil || g.Root.Placed == 0 {
		return nil, 0
	}
	if end, ends := g.End(e.pass.now); ends && e.hasCome(w, end) {
		return []*model.Group{g.Root}, reason.PastMaxRuntime
	}
	if !w.healBy.IsZero() && len(w.Claims) == 0 && e.hasCome(w, w.healBy) {
		return remains(g.Root), reason.DidNotHeal
	}
	return nil, 0
}

// releaseDue chooses as victims what is due for release, once every gang has had its chance to heal. It reports whether it did.
func (e *Engine) releaseDue() (released bool) {
	for _, w := range byRank(e.releases) {
		if w.Hold(hold.Release) != nil || w.chosen > 0 {
			continue
		}
		groups, rule := e.dueForRelease(w)
		var victims []evict.Victim
		for _, group := range groups {
			victim := evict.Released(group, w.dueSince, e.pass.now)
			victim.Rule, victim.Context.NeverStarted = rule, w.neverStarted
			victims = append(victims, victim)
		}
		veto := cmp.Or(e.planner.Objection(victims, e.pass.now), e.rateVeto(w))
		if !reflect.DeepEqual(veto, w.veto) {
			w.veto, e.pass.out.Gangs = veto, append(e.pass.out.Gangs, w.Gang.Key)
		}
		if veto != nil {
			e.hasCome(w, veto.Until)
			continue
		}
		if len(victims) > 0 {
			h := &hold.Hold{Kind: hold.Release, Owner: &w.Owner, Victims: e.choose(victims, nil, true)}
			e.ledger.Keep(h)
			e.evictions.chosen, released = append(e.evictions.chosen, h), true
		}
	}
	return released
}
