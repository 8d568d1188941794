package engine

import (
	"cmp"
	"slices"
	"sort"

	"berth.dev/berth/internal/engine/protect"
	"berth.dev/berth/internal/engine/share"
	"berth.dev/berth/internal/engine/turn"
	"berth.dev/berth/internal/model"
)

// reviewCore gives a gang the core that its mode says, as far as it has it already or its queue has room for more.
// So lowering a quota takes no core away, and nothing that a tenant can change gets around one.
func (e *Engine) reviewCore(w *entry, isNew bool) {
	g, restarts := w.Gang, isNew && e.pass.number == 1
	delete(e.wantCore, w)
	mayKeep := func(core []model.CorePart) bool {
		return e.hasCoreRoom(w, core) || (restarts && e.tree.HadCore(e.tree.Of(g.Queue), protect.CoreHolds(g, core)))
	}
	if g.Spec == nil || g.Spec.Mode == model.Preemptible || !g.EndsBy.IsZero() || (g.Root == nil && !mayKeep(g.Core)) {
		g.GrantCore(nil)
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
	g.GrantCore(slices.DeleteFunc(core, func(part model.CorePart) bool { return part.Pods == 0 }))
}

// hasCoreRoom reports whether a gang's queue has room for what a core holds beyond the one that it was granted.
// That follows it to another queue only if the queues changed, and not its wish.
func (e *Engine) hasCoreRoom(w *entry, core []model.CorePart) bool {
	charged, granted := w.charge.Core, w.charge.Core
	if w.Work.Queue != w.charge.Queue {
		if charged = nil; w.namedQueue != w.Gang.Spec.Queue {
			granted = nil
		}
	}
	work := w.workOf(protect.CoreHolds(w.Gang, core).Beyond(granted))
	return !slices.ContainsFunc(work.AppendCoreBounds(nil, charged, granted), func(b share.Bound) bool { return isShort(b, work.Need) })
}

func isShort(b share.Bound, need model.Vector) bool { return need.Of(b.Resource) > max(b.Left(), 0) }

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
	return w.coreNeed != nil && (w.Gang.Spec.Mode == model.NonPreemptible || w.Gang.Root.Spec.Trimmable == 0)
}

// coreCharge returns the core that a gang's queue is charged for: what runs, what it has claimed, and what it has lost.
func (w *entry) coreCharge(lost model.Vector) model.Vector {
	core := slices.Clone(w.coreHolds)
	if w.isStepAllCore() {
		core.AddVector(w.Kept.Claimed, 1)
	} else {
		core.AddVector(w.coreNeed, len(w.Claims))
	}
	if w.coreHolds != nil {
		core.AddVector(lost, 1)
	}
	return core
}

// coreBounds returns what its queues have left for more of a gang's core. What it has lost, it may always have again.
func (w *entry) coreBounds(work *share.Work) []share.Bound {
	bounds := work.AppendCoreBounds(nil, w.charge.Core, w.coreHolds)
	for i := 0; i < len(bounds) && w.coreHolds != nil; i++ {
		bounds[i] = bounds[i].Covering(w.charge.Lost.Of(bounds[i].Resource))
	}
	return bounds
}

// appendCoreBounds keeps a gang that can choose among pods, subgroups or pools from a larger core than there is room for.
func (w *entry) appendCoreBounds(bounds []share.Bound, work *share.Work, takesClaim bool) []share.Bound {
	if !w.isStepAllCore() {
		return bounds
	}
	for _, b := range w.coreBounds(work) {
		if takesClaim {
			b = b.Covering(w.Kept.Claimed.Of(b.Resource))
		}
		bounds = append(bounds, b)
	}
	return bounds
}

// coreBlock returns what keeps a gang's queue from taking on its core, or nil. A claim's core was taken on when its
// victims were chosen.
func (e *Engine) coreBlock(w *entry) *turn.Block {
	if len(w.Claims) > 0 {
		return nil
	}
	return e.nextCoreBlock(w)
}

// nextCoreBlock is coreBlock for one step more than a gang has claims for.
func (e *Engine) nextCoreBlock(w *entry) *turn.Block {
	if w.coreNeed == nil {
		return nil
	}
	blockOf := func(work *share.Work, need model.Vector) *turn.Block {
		var added model.Vector
		added.AddVector(need, len(w.Claims)+1)
		for _, b := range w.coreBounds(work) {
			if isShort(b, added) {
				return &turn.Block{Why: e.tree.Explain(b, w.Work.Queue, added.Of(b.Resource)), Under: b.Queue}
			}
		}
		return nil
	}
	first := blockOf(&w.Work, w.coreNeed)
	if first != nil || !w.Work.InAnyPool || !w.isStepAllCore() {
		return first
	}
	for work := range e.choices(w) {
		b := blockOf(work, work.Need)
		if b == nil {
			return nil
		}
		b.AnyRoom, first = true, cmp.Or(first, b)
	}
	return first
}

// grantCores gives more core to the gangs that are short of theirs, where there is now room.
func (e *Engine) grantCores() {
	for _, w := range byRank(e.wantCore) {
		had := w.Gang.Core
		if e.reviewCore(w, false); !slices.Equal(had, w.Gang.Core) {
			e.touch(w)
			e.absorb() // so that the next is held to what is left
		}
	}
}
