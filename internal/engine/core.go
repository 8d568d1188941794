package engine

import (
	"slices"
	"sort"

	"berth.dev/berth/internal/engine/protect"
	"berth.dev/berth/internal/engine/share"
	"berth.dev/berth/internal/model"
)

// reviewCore gives a gang the core that its mode says, as far as it has it already or its queue has room for more.
// So lowering a quota takes no core away, and nothing that a tenant can change gets around one.
func (e *Engine) reviewCore(w *entry, isNew bool) {
	g, restarts := w.gang, isNew && e.pass == 1
	delete(e.wantCore, w)
	mayKeep := func(core []model.CorePart) bool {
		return e.hasCoreRoom(w, core) || (restarts && e.tree.HadCore(e.tree.Of(g.Queue), protect.CoreHolds(g, core)))
	}
	if g.Spec == nil || g.Spec.Mode == model.Preemptible || (g.Root == nil && !mayKeep(g.Core)) {
		g.Core = nil
		return
	}
	if g.Root == nil {
		return
	}
	due := protect.DueCore(g)
	core := slices.Clone(due)
	if isKnown := !restarts || g.Core != nil; isKnown { // else it has no status, or ran before berth did
		for i := range core {
			core[i].Pods = min(core[i].Pods, protect.PodsOf(g.Core, core[i].SubGroup))
		}
	}
	if !mayKeep(core) { // its pods have grown, or it has moved to another queue
		for i := range core {
			core[i].Pods = 0
		}
	}
	// After a restart, the cores that others have are counted first.
	if !restarts && !slices.Equal(core, due) {
		core = e.growCore(w, core, due)
	}
	if !slices.Equal(core, due) {
		e.wantCore[w] = struct{}{}
	}
	g.Core = slices.DeleteFunc(core, func(part model.CorePart) bool { return part.Pods == 0 })
}

// hasCoreRoom reports whether a gang's queue has room for what a core holds beyond the one that it was granted.
// That follows it to another queue only if the queues changed, and not its wish.
func (e *Engine) hasCoreRoom(w *entry, core []model.CorePart) bool {
	charge, granted := w.charge, w.charge.Core
	if charge.Queue = e.tree.Of(w.gang.Queue); charge.Queue != w.charge.Queue {
		if charge.Core = nil; w.namedQueue != w.gang.Spec.Queue {
			granted = nil
		}
	}
	_, why := e.tree.CoreRoom(&charge, granted, protect.CoreHolds(w.gang, core).Beyond(granted))
	return why == nil
}

func (e *Engine) growCore(w *entry, core, due []model.CorePart) []model.CorePart {
	if e.hasCoreRoom(w, due) {
		return due
	}
	for i := range core {
		from := core[i].Pods
		more := sort.Search(due[i].Pods-from, func(more int) bool {
			core[i].Pods = from + more + 1
			return !e.hasCoreRoom(w, core)
		})
		core[i].Pods = from + more
	}
	return core
}

// coreNeed returns how much of what a gang needs next would be core.
func coreNeed(g *model.Gang, need model.Vector) model.Vector {
	switch root := g.Root; {
	case g.Spec.Mode == model.Preemptible:
		return nil
	case g.Spec.Mode == model.NonPreemptible:
		return need
	case root.IsFormed() || !root.CanForm:
		return nil
	default:
		var core model.Vector
		root.AddLeast(&core)
		if trimmable := root.Spec.Trimmable; trimmable > 0 {
			for r := range core {
				core[r] = core[r] / int64(root.Lacks) * int64(max(root.Lacks-trimmable, 0))
			}
		}
		return core
	}
}

// isStepAllCore reports whether all that a gang's next step takes would be core, whichever pods it is taken with.
func (w *entry) isStepAllCore() bool {
	return w.coreNeed != nil && (w.gang.Spec.Mode == model.NonPreemptible || w.gang.Root.Spec.Trimmable == 0)
}

// appendCoreBounds keeps a gang that can choose among pods or subgroups from a larger core than its queue has room for.
func (w *entry) appendCoreBounds(bounds []share.Bound, isClaimed bool) []share.Bound {
	if !w.isStepAllCore() {
		return bounds
	}
	from := len(bounds)
	bounds = share.AppendCoreBounds(bounds, &w.charge, w.coreHolds, w.gang.Wanted)
	for i := from; isClaimed && i < len(bounds); i++ {
		bounds[i].Left = max(bounds[i].Left, w.charge.Nominated.Of(bounds[i].Resource))
	}
	return bounds
}

// coreBlock returns what keeps a gang's queue from taking on its core, or nil. A claim's core was taken on when its
// victims were chosen.
func (e *Engine) coreBlock(w *entry) *block {
	if len(w.claims) > 0 {
		return nil
	}
	return e.nextCoreBlock(w)
}

// nextCoreBlock is coreBlock for one step more than a gang has claims for.
func (e *Engine) nextCoreBlock(w *entry) *block {
	if w.coreNeed == nil {
		return nil
	}
	var added model.Vector
	added.AddVector(w.coreNeed, len(w.claims)+1)
	if q, why := e.tree.CoreRoom(&w.charge, w.coreHolds, added); why != nil {
		return &block{why: why, under: q}
	}
	return nil
}

// grantCores gives more core to the gangs that are short of theirs, where there is now room.
func (e *Engine) grantCores() {
	for _, w := range slices.Backward(sortedByRank(e.wantCore)) {
		had := w.gang.Core
		if e.reviewCore(w, false); !slices.Equal(had, w.gang.Core) {
			e.refile(w.gang)
		}
	}
}
