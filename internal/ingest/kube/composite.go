package kube

import (
	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

// composite is the model.Grouper of a CompositePodGroup, whose children are the groups that name it.
type composite struct{}

func (composite) LeafOf(p *model.Pod) (string, reason.Reason) { return p.GangKey.Name, nil }

func (composite) Tree(c *model.Cluster, g *model.Gang) (*model.GroupSpec, reason.Reason) {
	return compose(c, g.Key, *g.Spec.Root, 1)
}

func compose(c *model.Cluster, key model.GangKey, group model.GroupSpec, depth int) (*model.GroupSpec, reason.Reason) {
	below := c.SubGroupsOf(key)
	if len(below) > v1alpha1.MaxSubGroups {
		return nil, reason.OverLimit("group "+key.Name, len(below), "groups below it", v1alpha1.MaxSubGroups)
	}
	for _, sub := range below {
		if sub.Invalid != nil {
			return nil, sub.Invalid
		}
		child := new(*sub.Root)
		child.Indivisible = child.Indivisible || group.Indivisible
		if sub.Key.Kind == compositeKind && depth < model.MaxSubGroupDepth {
			var fault reason.Reason
			if child, fault = compose(c, sub.Key, *child, depth+1); fault != nil {
				return nil, fault
			}
		}
		group.Children = append(group.Children, child)
	}
	if len(below) < group.Min {
		return nil, reason.TooFewParts{Group: key.Name, Want: group.Min, Have: len(below)}
	}
	return &group, nil
}
