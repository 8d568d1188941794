package model

import (
	"cmp"
	"slices"
)

// Some operators create most of a gang only after its first pods are bound, so to wait for all would be to wait for
// ever. Such a gang's minimums are lowered to the pods that it has. Until it starts, stand-ins take the place of the
// missing ones in a search, so that it starts only where all would fit.

// A Forecaster is the word of one of the first pods on those that come later. Its values must be comparable.
type Forecaster interface {
	Forecast(g *Gang, lead *Pod) Forecast
}

// A Forecast is what a gang still lacks.
type Forecast struct {
	Leaves []LateLeaf
	// Request is what all its pods will ask for together. It is nil if the gang has no reason to start in stages.
	Request Amounts
	// Within, if set, is a level that the whole gang will keep to.
	Within string
}

// A LateLeaf has yet to place all the pods that it should have.
type LateLeaf struct {
	*Group
	// Born is its spec for the pods that exist, and Whole for all. Of those, Missing do not exist.
	Born, Whole *GroupSpec
	Missing     int
	// Needs is what each missing pod will ask for, or nil if that is unknown.
	Needs *Needs

	standIns *Batch
}

// IsFirstWave reports whether the pod is live, and says that others come later.
func (p *Pod) IsFirstWave() bool { return p.Forecaster != nil && p.IsLive() }

// stage lets a gang start with its first wave. The rest becomes a part of its MinResources.
func (c *Cluster) stage(g *Gang) {
	at := slices.IndexFunc(g.Pods, (*Pod).IsFirstWave)
	if at < 0 || g.Spec.StartsWhole {
		return
	}
	lead := g.Pods[at]
	forecast := lead.Forecaster.Forecast(g, lead)
	g.late = forecast.Leaves
	for i, l := range g.late {
		l.Spec = l.Born
		l.recount(0)
		if l.Needs != nil {
			shape := c.takeStandInShape(l.Needs, g.nodes)
			spec := &PodSpec{Key: Key{Namespace: g.Key.Namespace}, Needs: shape.needs, Priority: lead.Priority, Index: -1}
			standIn := &Pod{PodSpec: spec, Shape: shape, Gang: g, Group: l.Group, demand: noDemand}
			g.late[i].standIns = &Batch{Group: l.Group, Shape: shape, Pods: slices.Repeat([]*Pod{standIn}, l.Missing), IsStandIn: true}
		}
	}
	if forecast.Request == nil {
		return
	}
	spec := *g.Spec
	if g.Spec, spec.Staged = &spec, true; len(spec.MinResources) == 0 {
		spec.MinResources = forecast.Request
	}
	if forecast.Within != "" {
		root := *g.Root.Spec
		root.Required, g.Root.Spec = cmp.Or(root.Required, forecast.Within), &root
	}
	g.CountLatePods(g.Root.Placed == 0 && g.HasStandIns())
}

// recount follows a change to a leaf's spec, or to how many pods wait in it.
func (g *Group) recount(waiting int) {
	for ; g != nil; g = g.Parent {
		g.Waiting, g.spent = g.Waiting+waiting, 0
		g.assess()
	}
}
