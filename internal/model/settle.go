package model

import (
	"cmp"
	"slices"
	"time"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/reason"
)

// settle derives all that is known of a gang from its object and its pods.
func (c *Cluster) settle(g *Gang) {
	defer c.releaseStandIns(g.late) // once their successors have kept the shapes
	defer func() { g.unsettled = false }()
	g.late, g.countsLate, g.standIns = nil, false, 0
	end, _ := g.End(time.Time{})
	was := g.links
	g.Spec, g.Root, g.links, g.Used, g.Wanted = nil, nil, links{}, g.Used[:0], g.Wanted[:0]
	if c.forgetIfGone(g) {
		return
	}
	g.recall()
	g.readPods()
	g.User, g.IsBumped = g.user(), g.signals(func(s *Signals) bool { return s.IsBumped })
	root := c.treeOf(g)
	g.links = c.resolve(g)
	if was.Queue != nil && was.Priority != g.Priority && len(g.Pods) > 0 { // it may now evict others, or be evicted
		c.changes.Protections = true
	}
	g.protectByPriority()
	for _, p := range g.Pods {
		c.rank(p)
		if c.setPermanent(p, g.IsExempt()); p.nodes != g.nodes && p.Shape != nil {
			p.nodes = g.nodes
			c.reshape(p)
		}
	}
	if newEnd, _ := g.End(time.Time{}); !newEnd.Equal(end) {
		c.reviseNodesOf(g)
	}
	if root != nil {
		c.growTree(g, c.lessOtherRevisions(g, root))
		c.stage(g)
	}
}

// reviseNodesOf notes that a gang's room is due at another time.
func (c *Cluster) reviseNodesOf(g *Gang) {
	for _, p := range g.Pods {
		if p.Node != nil {
			c.revise(p.Node)
		}
	}
}

func (c *Cluster) forgetIfGone(g *Gang) (isGone bool) {
	if g.Gone = g.object == nil && len(g.Pods) == 0; g.Gone {
		delete(c.gangs, g.Key)
	}
	return g.Gone
}

func (g *Gang) readPods() {
	g.pools = g.pools[:0]
	var oldest, newest, namer *Pod
	if g.Leaving, g.Checkpointed = nil, (time.Time{}); g.object != nil {
		g.Checkpointed = g.object.Signals.Checkpointed
	}
	if !slices.ContainsFunc(g.Pods, func(p *Pod) bool { return p.Node != nil && p.IsLive() }) {
		g.Started = time.Time{}
	}
	for _, p := range g.Pods {
		p.Group = nil
		if p.Node != nil && !p.IsLost() {
			g.notePlaced(p)
		}
		if p.IsLeaving() {
			g.Leaving.Add(p.Shape.Request, 1)
		}
		if p.Signals.Checkpointed.After(g.Checkpointed) {
			g.Checkpointed = p.Signals.Checkpointed
		}
		if oldest == nil || p.Created.Before(oldest.Created) {
			oldest = p
		}
		if p.Implied != nil && (newest == nil || p.describesGangBefore(newest)) {
			newest = p
		}
		if g.Key.Kind != "" && (namer == nil || p.Created.Before(namer.Created)) && p.Labels.Get(v1alpha1.QueueLabel) != "" {
			namer = p
		}
	}
	if g.Checkpointed.After(g.checkpoints[1]) {
		g.checkpoints = [2]time.Time{g.checkpoints[1], g.Checkpointed}
	}
	if g.podsQueue = ""; namer != nil {
		g.podsQueue = namer.Labels.Get(v1alpha1.QueueLabel)
	}
	switch {
	case newest != nil && (g.object == nil || g.object.Generated):
		g.Spec, g.Created = newest.Implied, oldest.Created
	case g.IsDormant():
	case g.object != nil:
		g.Spec, g.Created = g.object, g.object.Created
	default:
		g.runs = nil // no status keeps them, so they would not outlast a restart
	}
}

// describesGangBefore reports whether the pod's labels, and not the other's, describe their gang.
// In a rollout the new template's do, unless they are faulty: a typo must not strip running pods of their protections.
func (p *Pod) describesGangBefore(other *Pod) bool {
	if isValid := p.Implied.Invalid == nil; isValid != (other.Implied.Invalid == nil) {
		return isValid
	}
	return p.Created.After(other.Created)
}

func (g *Gang) notePool(p *Pod) {
	if p.IsLive() && p.Shape.Accelerators > 0 && !slices.Contains(g.pools, p.Node.Pool) {
		g.pools = append(g.pools, p.Node.Pool)
	}
}

func (g *Gang) notePlaced(p *Pod) {
	g.Used.Add(p.Shape.Request, 1)
	g.notePool(p)
	if p.IsLive() && (g.Started.IsZero() || p.Since.Before(g.Started)) {
		g.Started = p.Since
	}
}

func (c *Cluster) resolve(g *Gang) links {
	if g.Spec == nil {
		l := links{Priority: c.podsPriority(g), Problem: reason.NotFound{Kind: reason.CodeGangNotFound, Name: g.Key.Name}}
		c.enqueue(g, &l)
		return l
	}
	l := links{Priority: c.podsPriority(g), Rights: c.rightsOf(g)}
	l.NeverPreempts = g.Spec.NeverPreempts || slices.ContainsFunc(g.Pods, func(p *Pod) bool { return p.NeverPreempts })
	c.enqueue(g, &l)
	if l.Queue != nil && l.Queue.Spec.Namespaces == nil {
		l.Warning = c.unkept[g.Key.Namespace]
	}
	l.nodes = nodeSelectors{g.Spec.NodeSelector, l.Queue.nodeSelector(), g.access, c.isWary(g.Spec)}
	c.prioritize(g, &l)
	if l.MaxRuntime = g.Spec.MaxRuntime; l.Rights < RequiredNode {
		l.MaxRuntime = l.Queue.runtimeFor(l.MaxRuntime)
	}
	if l.Problem == nil && g.isOnHold() {
		l.Problem = reason.OnHold{}
	}
	if level := c.missingLevel(g.Spec.Root); level != "" {
		l.Problem = reason.Invalid{Field: "topology", Fault: "the cluster has no " + level}
	}
	if fault := cmp.Or(g.Spec.Invalid, g.excess()); fault != nil {
		l.Problem = fault
	}
	return l
}
