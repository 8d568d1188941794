package model

import (
	"cmp"
	"slices"

	"berth.dev/berth/api/v1alpha1"
)

// user goes by the label on the gang's object, or else on the first pod that has one, or else by its namespace.
func (g *Gang) user() (name string) {
	if g.Spec != nil {
		name = g.Spec.Labels[v1alpha1.UserLabel]
	}
	for i := 0; name == "" && i < len(g.Pods); i++ {
		name = g.Pods[i].Labels.Get(v1alpha1.UserLabel)
	}
	return cmp.Or(name, g.Key.Namespace)
}

// signals reports whether the gang's object, or a pod of it that has not ended, says something.
func (g *Gang) signals(says func(*Signals) bool) bool {
	return (g.object != nil && says(&g.object.Signals)) || slices.ContainsFunc(g.Pods, func(p *Pod) bool { return p.IsLive() && says(&p.Signals) })
}

// isOnHold reports whether the gang is kept from starting. One that runs must be able to heal.
func (g *Gang) isOnHold() bool {
	return g.Started.IsZero() && g.signals(func(s *Signals) bool { return s.IsOnHold })
}
