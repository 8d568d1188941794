package model

import (
	"reflect"
	"slices"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/reason"
)

// maxPartDepth is how many parts may stand above one another. It also ends a cycle.
const maxPartDepth = 8

// A Part is a subgroup with an object of its own, which names its parent: another part, or a gang that is Composed.
// Its pods name it as they would a gang.
type Part struct {
	Key, Parent GangKey
	Group       GroupSpec
	// Composed is whether parts go below it, and not pods.
	Composed bool
	Invalid  reason.Reason
}

// parts holds each part by its own key, and in name order by its parent's.
type parts struct {
	named map[GangKey]*Part
	below map[GangKey][]*Part
}

// top returns the key of the gang that a key is a part of, or else that key.
func (ps *parts) top(key GangKey) GangKey {
	for depth := 0; depth < maxPartDepth && ps.named[key] != nil; depth++ {
		key = ps.named[key].Parent
	}
	return key
}

func (p *Part) setIn(c *Cluster)      { c.replacePart(p.Key, p) }
func (p *Part) removeFrom(c *Cluster) { c.replacePart(p.Key, nil) }

func (c *Cluster) replacePart(key GangKey, part *Part) {
	ps := &c.parts
	old, was := ps.named[key], c.gangs[ps.top(key)]
	if reflect.DeepEqual(old, part) {
		return
	}
	if old != nil {
		delete(ps.named, key)
		if ps.below[old.Parent] = slices.DeleteFunc(ps.below[old.Parent], func(p *Part) bool { return p == old }); len(ps.below[old.Parent]) == 0 {
			delete(ps.below, old.Parent)
		}
	}
	if part != nil {
		at, _ := slices.BinarySearchFunc(ps.below[part.Parent], key, func(p *Part, key GangKey) int { return p.Key.Compare(key) })
		ps.named[key], ps.below[part.Parent] = part, slices.Insert(ps.below[part.Parent], at, part)
	}
	c.unsettle(was)
	c.unsettle(c.gangs[ps.top(key)])
	if was == nil {
		return
	}
	for _, p := range slices.Clone(was.Pods) {
		if ps.top(p.GangKey) != was.Key {
			c.leave(p)
			c.join(p)
		}
	}
}

// compose returns a group with the parts that name it as its children, and the first fault among those.
func (ps *parts) compose(key GangKey, group GroupSpec, depth int) (_ *GroupSpec, fault reason.Reason) {
	if parts := len(ps.below[key]); parts > v1alpha1.MaxSubGroups {
		return &group, reason.OverLimit("group "+key.Name, parts, "groups below it", v1alpha1.MaxSubGroups)
	}
	for _, part := range ps.below[key] {
		child, below := new(part.Group), part.Invalid
		child.Indivisible = child.Indivisible || group.Indivisible
		if part.Composed && below == nil && depth < maxPartDepth {
			child, below = ps.compose(part.Key, *child, depth+1)
		}
		if group.Children = append(group.Children, child); fault == nil {
			fault = below
		}
	}
	if len(group.Children) < group.Min && fault == nil {
		fault = reason.TooFewParts{Group: key.Name, Want: group.Min, Have: len(group.Children)}
	}
	return &group, fault
}

// shapeSpec replaces a gang's spec by a copy wherever its tree follows from other objects.
func (c *Cluster) shapeSpec(g *Gang) {
	if g.Spec == nil || g.Spec.Root == nil || !g.Spec.Composed {
		return
	}
	spec := *g.Spec
	if spec.Root, spec.Invalid = c.parts.compose(g.Key, *spec.Root, 1); spec.Invalid != nil {
		spec.Root = nil
	}
	g.Spec = &spec
}
