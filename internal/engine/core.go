package engine

import (
	"slices"
	"sort"

	"berth.dev/berth/internal/engine/protect"
	"berth.dev/berth/internal/model"
)

// reviewCore gives a gang the core that its mode says, as far as it has it already or its queue has room for more.
// So lowering a quota takes no core away, and neither a change of mode nor a raised minimum gets around one.
func (e *Engine) reviewCore(w *entry, isNew bool) {
	g := w.gang
	delete(e.wantCore, w)
	switch {
	case g.Spec == nil || g.Spec.Mode == model.Preemptible:
		g.Core = nil
		return
	case g.Root == nil:
		return
	}
	due := protect.DueCore(g)
	if isNew && e.pass == 1 && g.Core == nil { // it ran before berth did
		g.Core = due
		return
	}
	core := slices.Clone(due)
	for i := range core {
		core[i].Pods = min(core[i].Pods, protect.PodsOf(g.Core, core[i].SubGroup))
	}
	// After a restart, the cores that others have are counted first.
	if mayGrow := !isNew || e.pass > 1; mayGrow && !slices.Equal(core, due) {
		core = e.growCore(w, core, due)
	}
	if !slices.Equal(core, due) {
		e.wantCore[w] = struct{}{}
	}
	g.Core = slices.DeleteFunc(core, func(part model.CorePart) bool { return part.Pods == 0 })
}

func (e *Engine) growCore(w *entry, core, due []model.CorePart) []model.CorePart {
	had := w.charge
	had.Queue = e.tree.Of(w.gang.Queue)
	if had.Queue != w.charge.Queue {
		had.Core = nil
	}
	fits := func(core []model.CorePart) bool {
		holds := protect.CoreHolds(w.gang, core)
		_, why := e.tree.CoreRoom(&had, had.Core, holds.Beyond(had.Core))
		return why == nil
	}
	if fits(due) {
		return due
	}
	for i := range core {
		from := core[i].Pods
		more := sort.Search(due[i].Pods-from, func(more int) bool {
			core[i].Pods = from + more + 1
			return !fits(core)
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
