package model

import (
	"maps"
	"slices"
)

// In a rollout, a Deployment's pods may be in one group for each revision. Those count toward one another's minimums,
// or the new one would wait for pods that are not created until it runs.

// mostRevisions keeps a change to a pod cheap. A Deployment with more groups has one for each pod, and no use for this.
const mostRevisions = 16

// revisionsOf returns how many pods each group has that the pod's Deployment is in.
func (c *Cluster) revisionsOf(p *Pod) map[*Gang]int {
	if groups := c.revisions[Key{Namespace: p.Namespace, Name: p.Deployment}]; len(groups) <= mostRevisions {
		return groups
	}
	return nil
}

// countInRevision follows a pod that joins its gang, is bound, or leaves: a change of 1, 0 or -1.
func (c *Cluster) countInRevision(p *Pod, change int) {
	if p.Deployment == "" || p.Gang.Key.Kind == "" {
		return
	}
	key := Key{Namespace: p.Namespace, Name: p.Deployment}
	pods := c.revisions[key][p.Gang] + change
	PutUnder(c.revisions, key, p.Gang, pods, pods > 0)
	for _, g := range slices.SortedFunc(maps.Keys(c.revisionsOf(p)), (*Gang).Compare) {
		if g != p.Gang {
			c.unsettle(g)
		}
	}
}

// lessOtherRevisions takes the pods that run in those off a flat minimum, and their part off its minResources.
func (c *Cluster) lessOtherRevisions(g *Gang, root *GroupSpec) *GroupSpec {
	if len(root.Children) > 0 || len(g.Pods) == 0 || g.Pods[0].Deployment == "" {
		return root
	}
	lowered := *root
	for other := range c.revisionsOf(g.Pods[0]) {
		for _, p := range other.Pods {
			if other != g && p.IsRunning() && p.Deployment == g.Pods[0].Deployment && p.Owner != g.Pods[0].Owner && lowered.Min > 1 {
				lowered.Min--
			}
		}
	}
	if lowered.Min < root.Min && len(g.Spec.MinResources) > 0 {
		spec := *g.Spec
		g.Spec, spec.MinResources = &spec, slices.Clone(spec.MinResources)
		for i := range spec.MinResources {
			amount := &spec.MinResources[i]
			amount.Value = max(amount.Value/int64(root.Min)*int64(lowered.Min), 1)
		}
	}
	return &lowered
}
