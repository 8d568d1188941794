// Package wave foresees the pods that an operator creates only after a gang's first ones are bound.
package wave

import (
	"cmp"
	"slices"

	"berth.dev/berth/internal/model"
)

// A Wave is what one of the first pods says of the rest. It is a model.Forecaster.
type Wave struct {
	// First is how many pods come first. If it is 0, all of the minimum but Late do.
	First, Late int
	// Total, if set, is how many pods the gang will have, which may be more than its minimum. All but this one are alike.
	Total int
	// Within is a node label whose value the later pods will have to share with this one.
	Within string
	// Later is set if the pod's controller has said what comes.
	Later *Later
}

// Later is a controller's word on the pods that it creates once others are ready.
type Later struct {
	// After is how many pods come before them.
	After int
	// Needs holds what they will ask for by their role, and Others what is to be expected in any other leaf.
	Needs  map[string]*model.Needs
	Others *model.Needs
}

// WaveOf returns the Wave of a pod in some role, which is zero if it is late itself or l is nil.
func (l *Later) WaveOf(role string) Wave {
	if l == nil || l.Needs[role] != nil {
		return Wave{}
	}
	return Wave{First: l.After, Late: 1, Later: l}
}

// Of returns a pod's Wave, which is zero if it has none.
func Of(p *model.PodSpec) Wave {
	wave, _ := p.Forecaster.(Wave)
	return wave
}

// Forecast implements model.Forecaster. It is empty while the first wave is incomplete.
func (w Wave) Forecast(g *model.Gang, lead *model.Pod) model.Forecast {
	if lead.Group != nil && lead.Group.Succeeded > 0 {
		return model.Forecast{}
	}
	f := forecast{gang: g, lead: lead, wave: w, leads: map[*model.Group][]*model.Pod{}}
	for _, p := range g.Pods {
		if p.IsFirstWave() {
			f.leads[p.Group] = append(f.leads[p.Group], p)
		}
	}
	f.findLateLeaves()
	f.expectNeeds()
	// If it neither starts with less nor knows what is to come, it is an ordinary gang.
	if slices.ContainsFunc(f.Leaves, func(l model.LateLeaf) bool { return l.Born.Min < l.Spec.Min || l.Needs != nil }) {
		f.Request = f.wholeRequest()
		f.confine()
	}
	return f.Forecast
}

type forecast struct {
	model.Forecast
	gang *model.Gang
	lead *model.Pod
	wave Wave
	// leads holds the pods that have a Wave, by leaf.
	leads map[*model.Group][]*model.Pod
}

func (f *forecast) findLateLeaves() {
	born, first, minimum := map[*model.Group]int{}, 0, 0
	for _, p := range f.gang.Pods {
		if p.IsLive() && p.Group != nil {
			if born[p.Group]++; f.wave.Late == 0 || p.IsFirstWave() { // a late pod makes up for none of the first
				first++
			}
		}
	}
	isSized := len(f.gang.Spec.MinResources) > 0
	for _, leaf := range neededLeaves(f.gang.Root) {
		if leaf.Succeeded > 0 { // it is finishing, so nothing more will come
			continue
		}
		has, whole := *leaf.Spec, *leaf.Spec
		if minimum += leaf.Spec.Min; leaf == f.gang.Root && isSized {
			whole.Min = max(whole.Min, f.wave.Total)
		}
		if born[leaf] < has.Min {
			has.Min, has.Trimmable = born[leaf], 0
		}
		if whole.Trimmable = 0; leaf.Placed < whole.Min {
			f.Leaves = append(f.Leaves, model.LateLeaf{Group: leaf, Born: &has, Whole: &whole, Missing: max(whole.Min-born[leaf], 0)})
		}
	}
	// With no controller's word, only a group with an object of its own is taken to count a late pod.
	isCounted := f.wave.Late == 0 || f.wave.Later != nil || !f.gang.Spec.Generated
	if first < cmp.Or(f.wave.First, max(minimum-f.wave.Late, 1)) || !isCounted {
		f.Leaves = nil
	}
}

// neededLeaves returns those that a group cannot do without and, where it has a choice, those that have begun.
func neededLeaves(g *model.Group) (leaves []*model.Group) {
	if g.IsLeaf() {
		return []*model.Group{g}
	}
	for _, child := range g.Children {
		if g.Spec.Min >= len(g.Children) || child.Placed+child.Waiting > 0 {
			leaves = append(leaves, neededLeaves(child)...)
		}
	}
	return leaves
}

// confine keeps later pods in the domain of the one pod that will choose it for them.
func (f *forecast) confine() {
	if f.wave.Total > 0 && !f.gang.Root.IsLeaf() {
		f.Within = f.wave.Within
		return
	}
	for _, l := range f.Leaves {
		if leads := f.leads[l.Group]; len(leads) == 1 {
			l.Whole.Required = cmp.Or(l.Whole.Required, Of(leads[0].PodSpec).Within)
		}
	}
}
