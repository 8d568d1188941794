package model

import (
	"cmp"
	"iter"
	"slices"
)

// GroupSpec is a gang's root, or one of its subgroups.
type GroupSpec struct {
	Name string
	// Min counts pods at a leaf, and children elsewhere.
	Min int
	// Required and Preferred are levels, such as node labels, or empty.
	Required, Preferred string
	// Children are in order of priority.
	Children []*GroupSpec
	// Trimmable is how many of a leaf's Min are needed only to start.
	Trimmable int
	Cooldown  Span
	// Indivisible is whether it is evicted only whole, surplus and all.
	Indivisible bool
}

// Group is a GroupSpec with its pods.
type Group struct {
	Spec     *GroupSpec
	Gang     *Gang
	Parent   *Group
	Children []*Group

	// Batches holds a leaf's placeable pods by shape, in the order of their first pods.
	Batches []*Batch
	// Placed, Succeeded and Waiting count pods here and below. Waiting ones are those in batches.
	Placed, Succeeded, Waiting int
	// Lacks is how many more pods, or at an inner group children, must start for it to have its minimum.
	Lacks int
	// CanForm is whether it has the pods for its minimum, given room.
	CanForm bool

	// below sums up its children, and counted is its own part in that of its parent. Both keep a large gang's step cheap.
	below, counted progress
	// spent is how many of its first children have no step to offer.
	spent int
	// homes are for its required and its preferred level, once asked for.
	homes [3]*homes
}

// progress counts the groups that are formed, those that could be, and those with a minimum that is half done.
type progress struct{ formed, able, begun int }

// A Batch is the pods of one leaf and one shape that can be placed, in order of rank.
type Batch struct {
	Group *Group
	Shape *Shape
	Pods  []*Pod
	// IsStandIn is whether its pods only stand for some that come later. They are never bound.
	IsStandIn bool
}

func (b *Batch) take() *Pod {
	p := b.Pods[0]
	from := slices.Index(b.Group.Batches, b)
	if b.Pods = b.Pods[1:]; len(b.Pods) == 0 {
		copy(b.Group.Batches[1:], b.Group.Batches[:from]) // it is mostly the first
		b.Group.Batches = b.Group.Batches[1:]
		return p
	}
	later := b.Group.Batches[from:]
	to, _ := slices.BinarySearchFunc(later[1:], b, func(x, y *Batch) int { return x.Pods[0].Compare(y.Pods[0]) })
	copy(later, later[1:to+1])
	later[to] = b
	return p
}

// IsLeaf reports whether the group holds pods, not subgroups.
func (g *Group) IsLeaf() bool { return len(g.Children) == 0 }

// IsFormed reports whether the group has its minimum.
func (g *Group) IsFormed() bool { return g.Lacks == 0 }

// Contains reports whether other is the group or lies below it.
func (g *Group) Contains(other *Group) bool {
	for other != nil && other != g {
		other = other.Parent
	}
	return other == g
}

// Path lists the groups from the root down to this one.
func (g *Group) Path() []*Group {
	path := make([]*Group, 0, 4)
	for ; g != nil; g = g.Parent {
		path = append(path, g)
	}
	slices.Reverse(path)
	return path
}

// Candidates returns the children that are not formed and could be, by priority.
func (g *Group) Candidates() []*Group {
	return slices.DeleteFunc(slices.Clone(g.Children), func(child *Group) bool { return child.IsFormed() || !child.CanForm })
}

// All yields the group and those below it, parents first.
func (g *Group) All() iter.Seq[*Group] { return func(yield func(*Group) bool) { g.walk(yield) } }

func (g *Group) walk(yield func(*Group) bool) bool {
	return yield(g) && !slices.ContainsFunc(g.Children, func(child *Group) bool { return !child.walk(yield) })
}

// sumUp works out the counts of every inner group from its leaves.
func (g *Group) sumUp() {
	for _, child := range g.Children {
		child.sumUp()
		g.Placed += child.Placed
		g.Succeeded += child.Succeeded
		g.Waiting += child.Waiting
	}
	g.assess()
}

func (g *Group) assess() {
	has, could := g.Placed+g.Succeeded, g.Waiting
	if !g.IsLeaf() {
		has, could = g.below.formed, g.below.able
	}
	if g.Lacks = max(g.Spec.Min-has, 0); has > 0 && g.Lacks <= g.Spec.Trimmable {
		g.Lacks = 0
	}
	g.CanForm = could >= g.Lacks
	for g.spent < len(g.Children) && (g.Children[g.spent].Waiting == 0 || !g.Children[g.spent].CanForm) {
		g.spent++
	}
	if g.Parent == nil {
		return
	}
	was, sum := g.counted, &g.Parent.below
	switch {
	case g.IsFormed():
		g.counted = progress{formed: 1, begun: g.below.begun}
	case g.CanForm:
		g.counted = progress{able: 1, begun: min(g.Placed, 1)}
	default:
		g.counted = progress{}
	}
	*sum = progress{sum.formed + g.counted.formed - was.formed, sum.able + g.counted.able - was.able, sum.begun + g.counted.begun - was.begun}
}

// Unspent returns the children, but for some that have no step to offer.
func (g *Group) Unspent() []*Group { return g.Children[g.spent:] }

// HasBegun reports whether some group below has placed pods, and could yet form.
func (g *Group) HasBegun() bool { return g.below.begun > 0 }

// AddLeast adds to a vector the least of each resource that any choice of pods needs to form the group.
// The group must be able to form.
func (g *Group) AddLeast(to *Vector) {
	if g.Lacks == 0 {
		return
	}
	if len(g.Batches) == 1 {
		to.Add(g.Batches[0].Shape.Request, g.Lacks)
		return
	}
	type option struct {
		each  Vector
		count int
	}
	var options []option
	for _, b := range g.Batches {
		options = append(options, option{count: len(b.Pods)})
		options[len(options)-1].each.Add(b.Shape.Request, 1)
	}
	for _, child := range g.Candidates() {
		options = append(options, option{count: 1})
		child.AddLeast(&options[len(options)-1].each)
	}
	for _, o := range options {
		*to = to.extended(len(o.each))
	}
	for id := range *to {
		slices.SortFunc(options, func(a, b option) int { return cmp.Compare(a.each.Of(Resource(id)), b.each.Of(Resource(id))) })
		left := g.Lacks
		for _, o := range options {
			(*to)[id] += o.each.Of(Resource(id)) * int64(min(left, o.count))
			left = max(left-o.count, 0)
		}
	}
}

// AppendMinimum appends the first pods that would form the group, in parts of its batches. It must be able to form.
func (g *Group) AppendMinimum(parts []Batch) []Batch {
	left := g.Lacks
	for _, b := range g.Batches {
		if part := *b; left > 0 {
			part.Pods = b.Pods[:min(left, len(b.Pods))]
			parts, left = append(parts, part), left-len(part.Pods)
		}
	}
	for _, child := range g.Candidates()[:left] {
		parts = child.AppendMinimum(parts)
	}
	return parts
}
