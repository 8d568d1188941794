package ingest

import (
	"fmt"
	"maps"
	"slices"

	"k8s.io/utils/ptr"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

// segmented is the model.Grouper of a Gang with a segmentSize. It holds the leaves that have one, by name.
type segmented map[string]segments

// segments is how many of them a leaf's minimum needs, and the pattern for one.
type segments struct {
	count int
	each  model.GroupSpec
}

// read notes a leaf's segments, if it has any.
func (leaves segmented) read(path string, s v1alpha1.SubGroup, group *model.GroupSpec, children int, check *checker) {
	if s.SegmentSize == nil {
		check.that(s.SegmentTopology == v1alpha1.Topology{}, path+".segmentTopology", "there is no segmentSize")
		return
	}
	each := model.GroupSpec{Min: max(int(*s.SegmentSize), 1), Required: s.SegmentTopology.Required, Preferred: s.SegmentTopology.Preferred}
	group.Min = int(ptr.Deref(s.MinMember, int32(each.Min)))
	check.that(*s.SegmentSize >= 1 && children == 0, path+".segmentSize", "is for a leaf, and is at least 1")
	check.that(group.Min%each.Min == 0, path+".minMember", "%d is not a multiple of the segmentSize, %d", group.Min, each.Min)
	check.labelKey(path+".segmentTopology.required", each.Required)
	check.labelKey(path+".segmentTopology.preferred", each.Preferred)
	leaves[s.Name] = segments{group.Min / each.Min, each}
}

// segmentName cannot clash with a subgroup's, which has no brackets.
func segmentName(leaf string, number int) string { return fmt.Sprintf("%s[%d]", leaf, number) }

func (leaves segmented) LeafOf(p *model.Pod) (string, reason.Reason) {
	switch leaf, isSplit := leaves[p.SubGroup]; {
	case !isSplit:
		return p.SubGroup, nil
	case p.Index < 0:
		return p.SubGroup, reason.Invalid{Field: "label " + v1alpha1.IndexLabel, Fault: "its leaf is split into segments, and it has no index by which to join one"}
	default:
		return segmentName(p.SubGroup, p.Index/leaf.each.Min), nil
	}
}

// Tree gives a leaf each segment that its minimum needs or that has a pod, in order.
func (leaves segmented) Tree(_ *model.Cluster, g *model.Gang) (*model.GroupSpec, reason.Reason) {
	numbers := map[string]map[int]struct{}{}
	for name, leaf := range leaves {
		for number := range max(leaf.count, 1) {
			model.PutUnder(numbers, name, number, struct{}{}, true)
		}
	}
	for _, p := range g.Pods {
		if leaf, isSplit := leaves[p.SubGroup]; isSplit && p.Index >= 0 {
			numbers[p.SubGroup][p.Index/leaf.each.Min] = struct{}{}
		}
	}
	return leaves.split(*g.Spec.Root, numbers), nil
}

func (leaves segmented) split(group model.GroupSpec, numbers map[string]map[int]struct{}) *model.GroupSpec {
	group.Children = slices.Clone(group.Children)
	for i, child := range group.Children {
		group.Children[i] = leaves.split(*child, numbers)
	}
	if leaf, isSplit := leaves[group.Name]; isSplit {
		group.Min = leaf.count
		for _, number := range slices.Sorted(maps.Keys(numbers[group.Name])) {
			segment := leaf.each
			segment.Name = segmentName(group.Name, number)
			group.Children = append(group.Children, &segment)
		}
	}
	return &group
}
