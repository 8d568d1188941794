package place

import (
	"iter"
	"slices"

	"berth.dev/berth/internal/model"
)

// A Step starts whole or not at all: a group's minimum or, if Batch is set, one more pod of a leaf.
type Step struct {
	Group *model.Group
	Batch *model.Batch
}

// Least returns how much of each resource the step takes at the least.
func (u Step) Least() (least model.Vector) {
	if u.Batch != nil {
		least.Add(u.Batch.Shape.Request, 1)
	} else {
		u.Group.AddLeast(&least)
	}
	return least
}

// LeastStep returns how much of each resource a gang's next step takes at the least.
func LeastStep(g *model.Gang) (least model.Vector) {
	for u := range Steps(g) {
		need := u.Least()
		if least == nil {
			least = need
		}
		for r := range least {
			least[r] = min(least[r], need.Of(model.Resource(r)))
		}
	}
	return least
}

// HasNext reports whether a gang has the pods for a next step.
func HasNext(g *model.Gang) bool { return anyStep(g, func(Step) bool { return true }) }

func anyStep(g *model.Gang, holds func(Step) bool) (found bool) {
	Steps(g)(func(u Step) bool {
		found = holds(u)
		return !found
	})
	return found
}

// HasRequirement reports whether a group, or one below it, has a required topology.
func HasRequirement(g *model.Group) bool {
	return g.Spec.Required != "" || slices.ContainsFunc(g.Children, HasRequirement)
}

// Steps yields what a gang could start next, best first.
func Steps(g *model.Gang) iter.Seq[Step] {
	return func(yield func(Step) bool) {
		switch root := g.Root; {
		case root == nil || root.Waiting == 0:
		case !root.IsFormed():
			_ = root.CanForm && yield(Step{Group: root})
		default:
			_ = surplusGroups(root, true, yield) && surplusGroups(root, false, yield) && surplusPods(root, yield)
		}
	}
}

// surplusGroups yields the subgroups that could form below a formed group: those that have begun, or the others.
func surplusGroups(formed *model.Group, begun bool, yield func(Step) bool) bool {
	return (begun && !formed.HasBegun()) || !slices.ContainsFunc(formed.Unspent(), func(child *model.Group) (stop bool) {
		if child.IsFormed() {
			return child.Waiting > 0 && !surplusGroups(child, begun, yield)
		}
		return child.CanForm && (child.Placed > 0) == begun && !yield(Step{Group: child})
	})
}

func surplusPods(formed *model.Group, yield func(Step) bool) bool {
	return !slices.ContainsFunc(formed.Batches, func(b *model.Batch) (stop bool) { return !yield(Step{formed, b}) }) &&
		!slices.ContainsFunc(formed.Unspent(), func(child *model.Group) (stop bool) { return child.IsFormed() && !surplusPods(child, yield) })
}
