package model

import "slices"

// A Wave is a pod's word that some of its gang's minimum is created only after the first pods are bound, so that to
// wait for all would be to wait for ever. The zero Wave says no such thing.
type Wave struct {
	// First is how many pods come first. If it is 0, all but Late do.
	First, Late int
}

// stage lowers the minimum of a gang with no subgroups to the pods that it has, if those are its whole first wave.
// The rest become a part of its MinResources, and are taken to be like the pod that told of them.
func (g *Gang) stage() {
	root := g.Spec.Root
	at := slices.IndexFunc(g.Pods, func(p *Pod) bool { return p.Wave != Wave{} && p.IsLive() })
	if at < 0 || len(root.Children) > 0 || root.Segment != nil || len(g.runs) > 0 || (g.Spec.Roster != nil && !g.Spec.Roster.isFlat()) {
		return
	}
	lead, first, born := g.Pods[at], g.Pods[at].Wave.First, 0
	if first == 0 {
		first = max(root.Min-lead.Wave.Late, 1)
	}
	for _, p := range g.Pods {
		if p.IsLive() {
			born++
		}
	}
	// Late pods are unlike the first, so only the gang can say how large they are.
	if born < first || born >= root.Min || (lead.Wave.First == 0 && len(g.Spec.MinResources) == 0) {
		return
	}
	spec, lowered := *g.Spec, *root
	if len(spec.MinResources) == 0 {
		for _, each := range lead.Needs.Amounts {
			each.Value = min(each.Value, MaxAmount/int64(root.Min)) * int64(root.Min)
			spec.MinResources = append(spec.MinResources, each)
		}
	}
	lowered.Min, lowered.Trimmable = born, 0
	spec.Root, spec.Staged = &lowered, true
	g.Spec = &spec
}
