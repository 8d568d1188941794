package model

import (
	"slices"
	"time"

	"berth.dev/berth/internal/reason"
)

// A vacancy is the place of a member that was lost or moved, and that its controller is to replace. Until the
// replacement exists, a stand-in waits in its leaf, so that room is found for it as for any pod.
type vacancy struct {
	// of is the member, which may be gone, and failedNode the node that it was lost with, if any.
	of         *Pod
	failedNode string
	since      time.Time
	// standIn and leaf are set when the gang is next settled.
	standIn *Pod
	leaf    string
}

// KeepPlaceOf opens a vacancy for a member that is still on its node.
func (c *Cluster) KeepPlaceOf(p *Pod, since time.Time) {
	v := &vacancy{of: p, since: since}
	if p.IsLost() {
		v.failedNode = p.Node.Name
	}
	if !p.isVacant {
		p.isVacant, p.Gang.vacancies = true, append(p.Gang.vacancies, v)
		c.unsettle(p.Gang)
	}
}

// CloseVacancies ends those of a gang's that are filled, or that opened no later than a time. It returns when the oldest
// of the others opened, or zero.
func (c *Cluster) CloseVacancies(g *Gang, openedBy time.Time) (oldest time.Time) {
	g.vacancies = slices.DeleteFunc(g.vacancies, func(v *vacancy) bool {
		isFilled := v.standIn != nil && (v.standIn.Group == nil || v.standIn.Group.IsFormed())
		if !isFilled && v.since.After(openedBy) {
			if oldest.IsZero() || v.since.Before(oldest) {
				oldest = v.since
			}
			return false
		}
		if v.of.isVacant = false; g.standIns > 0 {
			c.unsettle(g)
		}
		return true
	})
	return oldest
}

// HasVacancies reports whether the gang has lost or moved members whose replacements are yet to be placed.
func (g *Gang) HasVacancies() bool { return len(g.vacancies) > 0 }

// AwaitsReplacements reports whether some of those do not exist, so that room can be held for its step but not taken.
func (g *Gang) AwaitsReplacements() bool { return g.standIns > 0 }

// FailedNodes names those that the gang has lost members with, in order.
func (g *Gang) FailedNodes() (names []string) {
	for _, p := range g.Pods {
		if p.IsLost() {
			names = append(names, p.Node.Name)
		}
	}
	for _, v := range g.vacancies {
		if v.failedNode != "" {
			names = append(names, v.failedNode)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// seatStandIns makes up what leaves lack of their minimums, first for the vacancies that no waiting pod could fill.
// A pod that could fill one may have come for another member, which left none.
func (c *Cluster) seatStandIns(g *Gang, leaves map[string]*Group) {
	type kind struct {
		leaf  *Group
		needs string
	}
	if len(g.vacancies) == 0 {
		return
	}
	arrived := map[kind]int{}
	for _, p := range g.Pods {
		if p.IsPending() && p.Group != nil && p.BlockedBy() == nil {
			arrived[kind{p.Group, p.Needs.Key}]++
		}
	}
	var open, filled []*Pod
	for _, v := range g.vacancies {
		if v.standIn == nil && v.of.Shape != nil && v.of.Group != nil {
			v.standIn, v.leaf = c.standInFor(v.of), v.of.Group.Spec.Name
			v.standIn.Name, v.standIn.Created = "", v.since
		}
		if v.standIn == nil {
			continue
		}
		v.standIn.Group = leaves[v.leaf]
		if k := (kind{v.standIn.Group, v.standIn.Needs.Key}); arrived[k] > 0 {
			arrived[k], filled = arrived[k]-1, append(filled, v.standIn)
		} else {
			open = append(open, v.standIn)
		}
	}
	for _, standIn := range append(open, filled...) {
		if leaf := standIn.Group; leaf != nil && leaf.Placed+leaf.Succeeded+leaf.Waiting < leaf.Spec.Min {
			leaf.enqueue(standIn)
			g.standIns++
		}
	}
}

// standInFor returns a waiting pod that asks what a member's replacement will, as far as that can be told: the
// replacement gets devices of its own.
func (c *Cluster) standInFor(p *Pod) *Pod {
	spec, shape := *p.PodSpec, p.Shape.Plain()
	if spec.NodeName, spec.Nominated, spec.Deleting = "", "", false; p.demand != noDemand {
		c.shapes.lastID++
		bare := *shape
		bare.ID, bare.Allocators, bare.Ports, bare.inPools = c.shapes.lastID, nil, p.Needs.Ports, nil
		bare.filters = those(shape.filters, func(f *filter) bool { return f.Rejects(&NodeSpec{Name: p.Node.Name}) != reason.DeviceElsewhere })
		shape = &bare
	}
	return &Pod{PodSpec: &spec, Shape: shape, Gang: p.Gang, demand: noDemand}
}

// SpareFor returns a batch of one, which stands for any replacement of a running pod in its pool.
func (c *Cluster) SpareFor(p *Pod) *Batch {
	standIn := c.standInFor(p)
	return &Batch{Group: p.Group, Shape: c.ShapeOn(standIn.Shape, p.Node), Pods: []*Pod{standIn}, IsStandIn: true}
}

// enqueue adds a waiting pod to a leaf whose counts are yet to be summed up.
func (g *Group) enqueue(p *Pod) {
	at := slices.IndexFunc(g.Batches, func(b *Batch) bool {
		return b.Shape == p.Shape || (slices.Equal(b.Shape.Request, p.Shape.Request) && b.Shape.HasRulesOf(p.Shape))
	})
	if at < 0 {
		at, g.Batches = len(g.Batches), append(g.Batches, &Batch{Group: g, Shape: p.Shape})
	}
	g.Batches[at].Pods = append(g.Batches[at].Pods, p)
	g.Waiting++
	g.Gang.Wanted.Add(p.Shape.Request, 1)
}

// AsIfRestarted returns a copy of a gang in which the running pods of some groups wait instead, under their own names.
// It is for searches alone, and the pods themselves are still on their nodes.
func (c *Cluster) AsIfRestarted(g *Gang, groups []*Group) *Gang {
	twin, leaves := *g, map[string]*Group{}
	twin.Pods, twin.pools, twin.Wanted = nil, nil, slices.Clone(g.Wanted)
	twin.Root = twin.newGroup(g.Root.Spec, nil, leaves)
	restarts := map[*Group]bool{}
	for _, top := range groups {
		for group := range top.All() {
			restarts[group] = true
		}
	}
	for group := range g.Root.All() {
		if leaf := leaves[group.Spec.Name]; group.IsLeaf() {
			leaf.Succeeded, leaf.Waiting = group.Succeeded, group.Waiting
			for _, b := range group.Batches {
				leaf.Batches = append(leaf.Batches, &Batch{Group: leaf, Shape: b.Shape, Pods: slices.Clone(b.Pods)})
			}
		}
	}
	for _, p := range g.Pods {
		if p.Group == nil || !p.IsLive() {
			continue
		}
		copied, leaf := new(*p), leaves[p.Group.Spec.Name]
		if p.Node != nil && restarts[p.Group] {
			copied = c.standInFor(p)
			leaf.enqueue(copied)
		} else if p.Node != nil {
			leaf.Placed++
			twin.notePool(p)
		}
		copied.Group, twin.Pods = leaf, append(twin.Pods, copied)
	}
	twin.Root.sumUp()
	return &twin
}
