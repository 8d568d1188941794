package engine

import (
	"maps"
	"slices"

	"berth.dev/berth/internal/engine/admit"
	"berth.dev/berth/internal/model"
)

// A minimum is the gangs that are owed equal minResources. It spares a look at each when the cluster's capacity changes.
type minimum struct {
	key     string
	amounts model.Amounts
	members set[*entry]
	// vast is whether that is more than the cluster has. Nothing is then promised to them.
	vast bool
}

func (e *Engine) joinMinimum(w *entry, amounts model.Vector) {
	key := string(amounts.AppendKey(nil))
	if w.minimum = e.minimums[key]; w.minimum == nil {
		w.minimum = &minimum{key: key, amounts: w.gang.Spec.MinResources, members: set[*entry]{}}
		w.minimum.vast, e.minimums[key] = e.isVast(w.minimum), w.minimum
	}
	w.minimum.members[w] = struct{}{}
}

func (e *Engine) leaveMinimum(w *entry) {
	if m := w.minimum; m != nil {
		if delete(m.members, w); len(m.members) == 0 {
			delete(e.minimums, m.key)
		}
	}
	w.minimum = nil
}

func (e *Engine) isVast(m *minimum) bool { return admit.Exceeds(e.cluster, m.amounts) != nil }

// reassessMinimums follows a change in the cluster's capacity.
func (e *Engine) reassessMinimums() {
	if e.capacity.Equal(e.cluster.Capacity()) {
		return
	}
	e.capacity = slices.Clone(e.cluster.Capacity())
	e.released[e.tree.Root] = struct{}{}
	changed := set[*entry]{}
	for _, m := range e.minimums {
		if m.vast != e.isVast(m) {
			m.vast = !m.vast
			maps.Copy(changed, m.members)
		}
	}
	for _, w := range sortedByRank(changed) {
		e.refile(w.gang)
	}
}
