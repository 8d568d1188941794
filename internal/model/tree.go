package model

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// leaves finds a gang's leaves by name while its tree is grown.
type leaves map[string]*Group

// growTree builds a gang's groups from its spec, and sorts its pods into them.
func (g *Gang) growTree() {
	named := leaves{}
	root, roster := g.Spec.Root, g.Spec.Roster
	if roster != nil {
		root = roster.tree(g, root)
	}
	g.Root = g.newGroup(root, nil, named)
	for _, p := range g.Pods {
		p.Group = named[g.leafOf(p)]
	}
	g.creditRuns(func(name string) *Group { return named[name] })
	if roster != nil {
		roster.spill(g, named)
	}
	type batchKey struct {
		*Group
		*Shape
	}
	batches := map[batchKey]*Batch{}
	for _, p := range g.Pods {
		switch {
		case p.Group == nil || !p.IsLive():
		case p.Node != nil:
			p.Group.Placed++
		case p.BlockedBy() == nil:
			b := batches[batchKey{p.Group, p.Shape}]
			if b == nil {
				b = &Batch{Group: p.Group, Shape: p.Shape}
				batches[batchKey{p.Group, p.Shape}], p.Group.Batches = b, append(p.Group.Batches, b)
			}
			b.Pods = append(b.Pods, p)
			p.Group.Waiting++
			g.Wanted.Add(p.Shape.Request, 1)
		}
	}
	g.Root.sumUp()
}

func (g *Gang) newGroup(spec *GroupSpec, parent *Group, named leaves) *Group {
	group := &Group{Spec: spec, Gang: g, Parent: parent}
	children := spec.Children
	if spec.Segment != nil {
		children = g.segmentsOf(spec)
	}
	for _, child := range children {
		group.Children = append(group.Children, g.newGroup(child, group, named))
	}
	if group.IsLeaf() {
		named[spec.Name] = group
	}
	return group
}

// segmentsOf returns a segment for each that the minimum needs or that has a pod, in order.
func (g *Gang) segmentsOf(leaf *GroupSpec) (segments []*GroupSpec) {
	numbers := map[int]struct{}{}
	for number := range max(leaf.Min, 1) {
		numbers[number] = struct{}{}
	}
	for _, p := range g.Pods {
		if p.SubGroup == leaf.Name && p.Index >= 0 {
			numbers[p.Index/leaf.Segment.Min] = struct{}{}
		}
	}
	for _, number := range slices.SortedFunc(maps.Keys(numbers), cmp.Compare) {
		segment := *leaf.Segment
		segment.Name = segmentName(leaf.Name, number)
		segments = append(segments, &segment)
	}
	return segments
}

// segmentName cannot clash with a subgroup's, which has no brackets.
func segmentName(leaf string, number int) string { return fmt.Sprintf("%s[%d]", leaf, number) }

// leafOf names the leaf or the segment that a pod asks for.
func (g *Gang) leafOf(p *Pod) string {
	if p.GangKey != g.Key { // it names a part
		return p.GangKey.Name
	}
	if g.Spec.Roster != nil {
		return g.Spec.Roster.leafOf(p)
	}
	if size := g.segmentSize(p); size > 0 && p.Index >= 0 {
		return segmentName(p.SubGroup, p.Index/size)
	}
	return p.SubGroup
}

func (g *Gang) segmentSize(p *Pod) int {
	if g.Spec == nil {
		return 0
	}
	return g.Spec.SegmentSizes[p.SubGroup]
}
