package tell

import (
	"slices"

	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

// OwnReason returns what keeps a waiting pod back apart from its gang's turn, or nil.
func OwnReason(p *model.Pod) reason.Reason {
	if why := p.BlockedBy(); why != nil {
		return why
	}
	if g := p.Gang; g.Problem == nil && g.Root.IsFormed() {
		for group := p.Group; group != nil; group = group.Parent {
			if !group.CanForm {
				return TooFewPods(group)
			}
		}
	}
	return nil
}

// TooFewPods says why a group has too few pods for its minimum.
func TooFewPods(g *model.Group) reason.Reason {
	for !g.IsLeaf() {
		g = g.Children[slices.IndexFunc(g.Children, func(child *model.Group) bool { return !child.CanForm })]
	}
	for _, p := range g.Gang.Pods {
		if why := p.BlockedBy(); why != nil && p.IsPending() && (p.Group == g || p.Group == nil) {
			if g.Gang.Key.Lone {
				return why
			}
			return reason.HeldByPod{Pod: p.Name, Reason: why}
		}
	}
	return reason.TooFewPods{SubGroup: g.Spec.Name, Want: g.Spec.Min, Have: g.Placed + g.Succeeded + g.Waiting}
}
