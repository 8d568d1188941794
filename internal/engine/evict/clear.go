package evict

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"berth.dev/berth/internal/engine/protect"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
	"berth.dev/berth/plugin"
)

// A Clearing is a plan with no claimant, which takes certain pods whatever they cost. Its gangs share their budgets.
type Clearing struct {
	*Planner
	prices prices
	drawn  map[protect.Budget]float64
}

// Cleared is one gang's part in a clearing.
type Cleared struct {
	Victims []Victim
	// Veto is what keeps any of the pods from going, or nil.
	Veto *reason.Veto
	// Cost is that of all that must go for the nodes to be clear, protected or not.
	Cost Cost
}

// Cost is what some pods would lose.
type Cost struct {
	Pods int
	// Lost is their work as the planner prices it, and GPUSeconds that of their accelerators alone.
	Lost, GPUSeconds float64
}

// NewClearing returns one that has no victim yet.
func (p *Planner) NewClearing() *Clearing {
	return &Clearing{p, p.pricesFor(&Claim{}), map[protect.Budget]float64{}}
}

// Clear takes some running pods of a gang for a window, with all that goes with them. Where that is protected, it takes
// as many of them as the gang can spare.
func (c *Clearing) Clear(pods []*model.Pod, since, now time.Time) Cleared {
	g := pods[0].Gang
	c.prices.now, c.prices.at = now, now
	t := gangClearing{
		Clearing: c, ctx: &protect.Context{Kind: plugin.Window, Since: since, Now: now},
		inLeaf: map[*model.Group][]*model.Pod{}, chosen: map[*model.Group]int{}, hub: g.OnlyHub(),
	}
	for _, p := range pods {
		t.inLeaf[p.Group] = append(t.inLeaf[p.Group], p)
	}
	for i := 0; g.Leaving != nil && i < len(g.Pods); i++ {
		if p := g.Pods[i]; p.IsLive() && p.IsLeaving() && !slices.Contains(t.inLeaf[p.Group], p) {
			t.chosen[p.Group]++
		}
	}
	whole := protect.Unit{Gang: g, Group: g.Root, IsGang: true, Breaks: true}
	switch {
	case g.Root != nil && !t.breaks(g.Root):
		t.trim(g.Root)
	case t.take(whole) || g.Root == nil:
		return t.Cleared
	default:
		needed := t.Cost
		t.trim(g.Root)
		t.Cost = needed
	}
	for _, p := range t.inLeaf[nil] { // a pod in no leaf adds nothing to a minimum
		t.take(protect.Unit{Gang: g, Pods: []*model.Pod{p}})
	}
	return t.Cleared
}

// Foreseen is one gang's part in clearing a window's nodes, if nothing changes until then.
type Foreseen struct {
	Cleared
	// InWay are its pods on those nodes, and At is when they are told to go.
	InWay []*model.Pod
	At    time.Time
}

// Foresee leaves out the work that reaches its maxRuntime first. A gang's own protections run out from when it was first
// due, which is zero for one that is not yet.
func (p *Planner) Foresee(w *model.Window, now time.Time, dueSince func(*model.Gang) time.Time) (all []Foreseen) {
	inWay, clearing := map[*model.Gang][]*model.Pod{}, p.NewClearing()
	for _, n := range w.Nodes {
		for _, pod := range n.Pods {
			if w.HasInWay(pod) {
				inWay[pod.Gang] = append(inWay[pod.Gang], pod)
			}
		}
	}
	for _, g := range slices.SortedFunc(maps.Keys(inWay), (*model.Gang).Compare) {
		at := slices.MaxFunc([]time.Time{now, w.Start.Add(-protect.Notice(g))}, time.Time.Compare)
		if end, ends := g.End(now); !ends || end.After(at) || !at.After(now) {
			all = append(all, Foreseen{clearing.Clear(inWay[g], cmp.Or(dueSince(g), at), at), inWay[g], at})
		}
	}
	return all
}

// A gangClearing is a clearing at work on one gang.
type gangClearing struct {
	*Clearing
	Cleared
	ctx *protect.Context
	// inLeaf holds the pods that are in the way, and chosen counts the others that are victims already.
	inLeaf map[*model.Group][]*model.Pod
	chosen map[*model.Group]int
	hub    *model.Pod
}

func (t *gangClearing) spare(group *model.Group) int {
	if group.Spec.Indivisible {
		return 0
	}
	return max(spareOf(group), 0)
}

// breaks reports whether a group would lose more than it can spare.
func (t *gangClearing) breaks(group *model.Group) bool {
	lost := len(t.inLeaf[group]) + t.chosen[group]
	for _, child := range group.Children {
		if child.IsFormed() && t.breaks(child) {
			lost++
		}
	}
	return lost > t.spare(group) || (t.hub != nil && slices.Contains(t.inLeaf[group], t.hub))
}

// trim takes the pods and subgroups that are in the way, as far as a group can spare them.
func (t *gangClearing) trim(group *model.Group) {
	g, spare := group.Gang, t.spare(group)-t.chosen[group]
	for _, p := range slices.Backward(t.inLeaf[group]) {
		if spare > 0 && p != t.hub && t.take(protect.Unit{Gang: g, Pods: []*model.Pod{p}, Breaks: g.IsLoose()}) {
			spare--
		}
	}
	for _, child := range slices.Backward(group.Children) {
		if isFormed := child.IsFormed(); !t.breaks(child) || (isFormed && spare == 0) || !t.take(protect.Unit{Gang: g, Group: child}) {
			t.trim(child)
		} else if isFormed {
			spare--
		}
	}
}

// take makes a unit a victim if the filter and the budgets allow, and reports whether they do.
func (t *gangClearing) take(u protect.Unit) bool {
	victim := Victim{Unit: u, Context: t.ctx, Rule: reason.WindowStarts}
	if u.Pods == nil {
		victim = victim.Refreshed()
	}
	for _, p := range victim.Pods {
		t.Cost = Cost{t.Cost.Pods + 1, t.Cost.Lost + t.prices.loss(p).work, t.Cost.GPUSeconds + p.Shape.Accelerators*p.Unsaved(t.ctx.Now).Seconds()}
	}
	if !slices.ContainsFunc(victim.Pods, func(p *model.Pod) bool { return slices.Contains(t.inLeaf[p.Group], p) }) {
		return true // it goes for another cause
	}
	verdict := t.filter.Judge(t.ctx, &victim.Unit)
	for _, d := range verdict.Draws {
		if verdict.Veto == nil && d.Force == protect.Binding && t.drawn[d.Budget]+d.Amount > d.Allowed {
			verdict.Veto = (&budget{Budget: d.Budget}).veto()
		}
	}
	if verdict.Veto != nil {
		if t.Veto == nil || endsSooner(verdict.Veto.Until, t.Veto.Until) {
			t.Veto = verdict.Veto
		}
		return false
	}
	for _, d := range verdict.Draws {
		t.drawn[d.Budget] += d.Amount
	}
	t.Victims = append(t.Victims, victim)
	return true
}
