package model

import (
	"cmp"
	"iter"
	"slices"
)

// A Wave is a pod's word that some of its gang is created only after the first pods are bound, so that to wait for
// all would be to wait for ever. The zero Wave says no such thing.
type Wave struct {
	// First is how many pods come first. If it is 0, all of the minimum but Late do.
	First, Late int
	// Total, if set, is how many pods the gang will have, which may be more than its minimum. All but this one are alike.
	Total int
	// Within is a node label whose value the later pods will have to share with this one.
	Within string
}

// A lateLeaf is one that has yet to place all the pods that it should have, in a gang whose pods come in waves.
type lateLeaf struct {
	*Group
	// born is its spec for the pods that exist, and whole for all. Of those, missing do not exist.
	born, whole *GroupSpec
	missing     int
	// standIns take the place of the missing pods in a search, if it is known what those will ask for.
	standIns *Batch
}

func (p *Pod) leadsWave() bool { return p.Wave != Wave{} && p.IsLive() }

// stage lowers a gang's minimums to the pods that it has, if those are its whole first wave. The rest become a part
// of its MinResources. Until it starts, their stand-ins count as its pods, so that it starts only where all would fit.
func (c *Cluster) stage(g *Gang) {
	at := slices.IndexFunc(g.Pods, (*Pod).leadsWave)
	if at < 0 || (g.Pods[at].Group != nil && g.Pods[at].Group.Succeeded > 0) || g.Spec.StartsWhole {
		return
	}
	lead, missing, isLowered := g.Pods[at], 0, false
	g.late = g.lateLeaves(lead.Wave)
	for _, l := range g.late {
		missing, isLowered = missing+l.missing, isLowered || l.born.Min < l.Spec.Min
		l.Spec = l.born
		l.recount(0)
	}
	if missing == 0 {
		return
	}
	if c.makeStandIns(g, lead, missing); !isLowered && !g.HasStandIns() {
		return
	}
	spec := *g.Spec
	if spec.Staged = true; len(spec.MinResources) == 0 {
		spec.MinResources = g.wholeRequest(lead)
	}
	g.Spec = &spec
	g.confine(lead)
	g.CountLatePods(g.Root.Placed == 0 && g.HasStandIns())
}

// lateLeaves returns none if the first wave is incomplete.
func (g *Gang) lateLeaves(wave Wave) (late []lateLeaf) {
	born, live, minimum := map[*Group]int{}, 0, 0
	for _, p := range g.Pods {
		if p.IsLive() && p.Group != nil {
			if born[p.Group]++; wave.Late == 0 || p.leadsWave() { // a late pod makes up for none of the first
				live++
			}
		}
	}
	isSized := len(g.Spec.MinResources) > 0
	for leaf := range g.Root.neededLeaves() {
		if leaf.Succeeded > 0 { // it is finishing, so nothing more will come
			continue
		}
		has, whole := *leaf.Spec, *leaf.Spec
		if minimum += leaf.Spec.Min; leaf == g.Root && isSized {
			whole.Min = max(whole.Min, wave.Total)
		}
		if born[leaf] < has.Min {
			has.Min, has.Trimmable = born[leaf], 0
		}
		if whole.Trimmable = 0; leaf.Placed < whole.Min {
			late = append(late, lateLeaf{Group: leaf, born: &has, whole: &whole, missing: max(whole.Min-born[leaf], 0)})
		}
	}
	// Late pods are unlike the first, so only the gang can say how large they are.
	if live < cmp.Or(wave.First, max(minimum-wave.Late, 1)) || (wave.Late > 0 && !isSized) {
		return nil
	}
	return late
}

// neededLeaves yields those that the group cannot do without and, where it has a choice, those that have begun.
func (g *Group) neededLeaves() iter.Seq[*Group] {
	return func(yield func(*Group) bool) {
		if g.IsLeaf() {
			yield(g)
		}
		for _, child := range g.Children {
			if g.Spec.Min < len(g.Children) && child.Placed+child.Waiting == 0 {
				continue
			}
			for leaf := range child.neededLeaves() {
				if !yield(leaf) {
					return
				}
			}
		}
	}
}

// recount follows a change to a leaf's spec, or to how many pods wait in it.
func (g *Group) recount(waiting int) {
	for ; g != nil; g = g.Parent {
		g.Waiting += waiting
		g.assess()
	}
}

// confine keeps stand-ins in the domain of the one pod that will choose it for them.
func (g *Gang) confine(lead *Pod) {
	if lead.Wave.Total > 0 && !g.Root.IsLeaf() {
		root := *g.Root.Spec
		root.Required, g.Root.Spec = cmp.Or(root.Required, lead.Wave.Within), &root
		return
	}
	leads := g.leadsByLeaf()
	for _, l := range g.late {
		if len(leads[l.Group]) == 1 {
			l.whole.Required = cmp.Or(l.whole.Required, leads[l.Group][0].Wave.Within)
		}
	}
}

func (g *Gang) leadsByLeaf() map[*Group][]*Pod {
	leads := map[*Group][]*Pod{}
	for _, p := range g.Pods {
		if p.leadsWave() {
			leads[p.Group] = append(leads[p.Group], p)
		}
	}
	return leads
}

// wholeRequest returns what the gang's pods will ask for together. Those of unknown size are taken to be like the lead.
func (g *Gang) wholeRequest(lead *Pod) Amounts {
	amounts := g.bornRequest()
	for _, l := range g.late {
		needs := lead.Needs
		if l.standIns != nil {
			needs = l.standIns.Shape.needs
		}
		for _, each := range needs.Amounts {
			each.Value = min(each.Value, MaxAmount/int64(max(l.missing, 1))) * int64(l.missing)
			amounts = amounts.plus(each)
		}
	}
	return amounts
}

func (g *Gang) bornRequest() (amounts Amounts) {
	for _, p := range g.Pods {
		if p.IsLive() {
			for _, each := range p.Needs.Amounts {
				amounts = amounts.plus(each)
			}
		}
	}
	return amounts
}

func (a Amounts) plus(more Amount) Amounts {
	at := slices.IndexFunc(a, func(has Amount) bool { return has.Resource == more.Resource })
	if at < 0 {
		return append(a, more).Sorted()
	}
	a[at].Value = min(a[at].Value+more.Value, MaxAmount)
	return a
}
