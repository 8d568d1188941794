package protect

import (
	"cmp"
	"iter"
	"slices"
	"time"

	"berth.dev/berth/internal/model"
)

// A kind is the pods of one leaf and one shape. They are interchangeable, so a core is a number of them.
type kind struct {
	leaf  *model.Group
	shape *model.Shape
}

// spares holds how many pods of each kind that has any in the core are beyond it.
type spares map[kind]spare

// A spare counts pods. Those that are only assumed may never be bound, so no bound pod may go on their account.
type spare struct{ pods, assumed int }

func judgeCore(ctx *Context, u *Unit, r *ruling) {
	g := u.Gang
	if len(g.Core) == 0 || ctx.NeverStarted || ctx.movesItself() {
		return
	}
	if u.IsGang {
		r.veto(time.Time{}, "")
		return
	}
	if ctx.cores[g] == nil {
		if ctx.cores == nil {
			ctx.cores = map[*model.Gang]spares{}
		}
		ctx.cores[g] = sparesOf(g)
	}
	for _, p := range u.Pods {
		spare, inCore := ctx.cores[g][kind{p.Group, p.Shape}]
		switch leansOnAssumed := spare.assumed > 0 && !p.IsAssumed(); {
		case !inCore:
		case spare.pods == 0 || u.Group != nil || (leansOnAssumed && spare.pods <= spare.assumed):
			r.veto(time.Time{}, "")
		case leansOnAssumed:
			r.draw(Budget{leaf: p.Group, shape: p.Shape, ofBound: true}, 1, float64(spare.pods-spare.assumed), Binding)
			fallthrough
		default:
			r.draw(Budget{leaf: p.Group, shape: p.Shape}, 1, float64(spare.pods), Binding)
		}
	}
}

func sparesOf(g *model.Gang) spares {
	all := spares{}
	for p, inCore := range corePods(g, g.Core) {
		k := kind{p.Group, p.Shape}
		spare, has := all[k]
		if !inCore && !has {
			continue
		}
		if !inCore {
			spare.pods++
		}
		if p.IsAssumed() {
			spare.assumed++
			p.WakeOnLanding()
		}
		all[k] = spare
	}
	return all
}

// corePods yields a gang's running pods by rank, each with whether it is among the first so many of its leaf.
func corePods(g *model.Gang, core []model.CorePart) iter.Seq2[*model.Pod, bool] {
	return func(yield func(*model.Pod, bool) bool) {
		left := make(map[string]int, len(core))
		for _, part := range core {
			left[part.SubGroup] = part.Pods
		}
		for _, p := range g.Pods {
			if p.Node != nil && p.IsLive() && p.Group != nil {
				if left[p.Group.Spec.Name]--; !yield(p, left[p.Group.Spec.Name] >= 0) {
					return
				}
			}
		}
	}
}

// CoreHolds returns what a core's pods hold. A gang whose spec has become invalid goes only whole, so a core keeps all of it.
func CoreHolds(g *model.Gang, core []model.CorePart) (holds model.Vector) {
	if g.Root == nil && len(core) > 0 {
		return slices.Clone(g.Used)
	}
	for p, inCore := range corePods(g, core) {
		if inCore {
			holds.Add(p.Shape.Request, 1)
		}
	}
	return holds
}

// DueCore returns the core that a gang's mode gives it, of the pods that run, in name order. A subgroup that is core
// stays so for as long as it is formed; only then does another take its place.
func DueCore(g *model.Gang) []model.CorePart { return coreOf(g, g.Spec.Mode) }

func coreOf(g *model.Gang, mode model.Mode) []model.CorePart {
	core := []model.CorePart{}
	var add func(*model.Group)
	add = func(group *model.Group) {
		pods, children := group.Placed, group.Children
		if mode == model.SemiPreemptible {
			pods = min(pods, group.Spec.Min-group.Spec.Trimmable)
			children = slices.SortedStableFunc(slices.Values(children), func(a, b *model.Group) int {
				return cmp.Or(model.TrueFirst(a.IsFormed(), b.IsFormed()), model.TrueFirst(hasCore(a), hasCore(b)), model.TrueFirst(a.Placed > 0, b.Placed > 0))
			})[:min(group.Spec.Min, len(children))]
		}
		if group.IsLeaf() && pods > 0 {
			core = append(core, model.CorePart{SubGroup: group.Spec.Name, Pods: pods})
		}
		for _, child := range children {
			add(child)
		}
	}
	add(g.Root)
	slices.SortFunc(core, func(a, b model.CorePart) int { return cmp.Compare(a.SubGroup, b.SubGroup) })
	return core
}

func hasCore(group *model.Group) bool {
	return PodsOf(group.Gang.Core, group.Spec.Name) > 0 || slices.ContainsFunc(group.Children, hasCore)
}

// WouldHideBehindCore reports whether a pod is not core, and yet its leaf could not go whole without some that is.
// To tie it to its leaf would protect it beyond what its queue deserves.
func WouldHideBehindCore(pod *model.Pod) bool {
	group := pod.Group
	for group != nil && !hasCore(group) {
		group = group.Parent
	}
	if group == nil || (group != pod.Group && !group.Spec.Indivisible) {
		return false
	}
	for p, inCore := range corePods(pod.Gang, pod.Gang.Core) {
		if p == pod {
			return !inCore
		}
	}
	return false
}

// OutsideCore returns how many of a group's pods, or formed children, are not core, or false if none is.
func OutsideCore(group *model.Group) (count int, anyCore bool) {
	if len(group.Gang.Core) == 0 || !hasCore(group) {
		return 0, false
	}
	if group.IsLeaf() {
		return group.Placed - PodsOf(group.Gang.Core, group.Spec.Name), true
	}
	for _, child := range group.Children {
		if child.IsFormed() && !hasCore(child) {
			count++
		}
	}
	return count, true
}

// PodsOf returns how many pods of a leaf are in a core.
func PodsOf(core []model.CorePart, leaf string) int {
	if at, has := slices.BinarySearchFunc(core, leaf, func(part model.CorePart, name string) int { return cmp.Compare(part.SubGroup, name) }); has {
		return core[at].Pods
	}
	return 0
}
