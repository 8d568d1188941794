package model

import "berth.dev/berth/internal/reason"

// A Grouper works out the subgroups of a gang whose tree depends on its pods, or on other objects.
type Grouper interface {
	// Tree returns the gang's groups as they are now, given the Root of its spec, or else why it has none.
	Tree(c *Cluster, g *Gang) (*GroupSpec, reason.Reason)
	// LeafOf names a pod's leaf, and says why if the pod can have none.
	LeafOf(p *Pod) (string, reason.Reason)
}

// A Balancer is a Grouper whose leaves make up for one another, toward a total that is the Min of the spec's Root.
type Balancer interface {
	Grouper
	// Balance moves pods and successes to other leaves than those that they name.
	Balance(g *Gang, leaves map[string]*Group)
}

// leafOf names the leaf that a pod asks for.
func (g *Gang) leafOf(p *Pod) (string, reason.Reason) {
	if g.Spec.Grouper == nil {
		return p.SubGroup, nil
	}
	return g.Spec.Grouper.LeafOf(p)
}

// treeOf returns nil if the gang has no valid spec. A Grouper's fault makes the spec invalid.
func (c *Cluster) treeOf(g *Gang) *GroupSpec {
	if g.Spec == nil || g.Spec.Root == nil {
		return nil
	}
	for _, p := range g.Pods {
		g.noteSuccess(p)
	}
	if g.Spec.Grouper == nil {
		return g.Spec.Root
	}
	root, fault := g.Spec.Grouper.Tree(c, g)
	if fault != nil {
		spec := *g.Spec
		spec.Root, spec.Invalid, g.Spec = nil, fault, &spec
	}
	return root
}

// growTree builds a gang's groups, and sorts its pods into them.
func (c *Cluster) growTree(g *Gang, root *GroupSpec) {
	leaves := map[string]*Group{}
	g.Root = g.newGroup(root, nil, leaves)
	for _, p := range g.Pods {
		name, _ := g.leafOf(p)
		p.Group = leaves[name]
	}
	if balancer, is := g.Spec.Grouper.(Balancer); is {
		g.creditRuns(leaves, g.Spec.Root.Min)
		balancer.Balance(g, leaves)
	} else {
		g.creditRuns(leaves, 0)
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
	c.seatStandIns(g, leaves)
	g.Root.sumUp()
}

func (g *Gang) newGroup(spec *GroupSpec, parent *Group, leaves map[string]*Group) *Group {
	group := &Group{Spec: spec, Gang: g, Parent: parent}
	for _, child := range spec.Children {
		group.Children = append(group.Children, g.newGroup(child, group, leaves))
	}
	if group.IsLeaf() {
		leaves[spec.Name] = group
	}
	return group
}
