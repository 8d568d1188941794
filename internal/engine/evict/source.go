package evict

import (
	"berth.dev/berth/internal/engine/place"
	"berth.dev/berth/internal/engine/protect"
	"berth.dev/berth/internal/engine/share"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/plugin"
)

// A source is where victims may come from.
type source struct{ preempt, reclaim, node, overrides bool }

// A sourceKey is equal for claimants that may take from the same gangs.
type sourceKey struct {
	source
	queue    *share.Queue
	priority int32
}

func (from source) key(c *Claim) sourceKey {
	if from.reclaim && !from.preempt { // siblings reclaim from the same queues
		return sourceKey{source: from, queue: c.Charge.Queue.Parent}
	}
	return sourceKey{from, c.Charge.Queue, c.Step.Group.Gang.Priority}
}

// sources lists where to look. Reclaiming comes before preempting, whose victim would only reclaim in its turn.
func (p *Planner) sources(c *Claim) (sources []source) {
	g, q, need := c.Step.Group.Gang, c.Charge.Queue, c.Step.Least()
	switch g.Rights {
	case model.CriticalNode:
		return []source{{node: true}, {node: true, overrides: true}}
	case model.RequiredNode:
		return []source{{node: true}}
	default:
	}
	others, own := p.tree.AnyAboveShare(need), q.HasBelow(g.Priority)
	if others && q.FitOf(need, share.Claiming) != share.BeyondShare {
		sources = append(sources, source{reclaim: true})
	}
	if own {
		sources = append(sources, source{preempt: true})
	}
	if own && others {
		sources = append(sources, source{preempt: true, reclaim: true})
	}
	return sources
}

// HasSources reports, at next to no cost, whether a gang could have any victim.
func (p *Planner) HasSources(g *model.Gang, q *share.Queue, need model.Vector) bool {
	return !g.NeverPreempts && (g.Rights >= model.RequiredNode || q.HasBelow(g.Priority) ||
		(p.tree.AnyAboveShare(need) && q.FitOf(need, share.Claiming) != share.BeyondShare))
}

// contexts returns one for each kind of eviction that a source allows.
func (s *selection) contexts(c *Claim, from source) (contexts []*protect.Context) {
	base := protect.Context{
		Now: c.Now, Since: c.Since, Claimant: c.Step.Group.Gang, Queue: c.Charge.Queue,
		Asks: s.need, Need: s.need, Overrides: from.overrides,
	}
	preempt, reclaim := plugin.GangPreempt, plugin.GangReclaim
	if b := c.Step.Batch; b != nil {
		// Successes count toward a minimum, so the pods that follow them come one by one. They are no growth. Those that
		// it needed only to start are, since they could be trimmed again at once.
		needed := b.Group.Spec.Min - b.Group.Spec.Trimmable
		base.Pods, base.Refills = b.Pods[c.Skip:c.Skip+1], b.Group.Placed+c.Skip < needed || base.Claimant.IsLoose()
		if !base.Refills {
			preempt, reclaim = plugin.TaskPreempt, plugin.TaskReclaim
		}
	} else {
		base.Pods = firstPods(c.Step.Group)
	}
	if from.preempt && from.reclaim { // its own queue's victims may be what brings it within its share
		base.Need = s.need.Beyond(c.Charge.Queue.Below(base.Claimant.Priority).Used)
	}
	add := func(wanted bool, kind plugin.EvictionKind) {
		if ctx := base; wanted {
			ctx.Kind, contexts = kind, append(contexts, &ctx)
		}
	}
	add(from.preempt, preempt)
	add(from.reclaim, reclaim)
	add(from.node, plugin.RequiredNode)
	return contexts
}

// setAllowances works out the quota that the claimant has before any victim adds to it.
func (s *selection) setAllowances(c *Claim, from source) {
	for _, b := range c.Bounds {
		if !b.IsCore {
			b.Left = b.LeftAfter(b.Queue.Freeing(b.Resource, c.Charge.Queue))
		}
		b.Left -= c.Charge.Nominated.Of(b.Resource)
		s.bounds = append(s.bounds, b)
	}
	if from.reclaim {
		s.bounds = share.AppendShareBounds(s.bounds, c.Charge.Queue, s.need)
	}
	for _, b := range s.bounds {
		s.allowances = append(s.allowances, place.Allowance{Resource: b.Resource, Left: b.Left})
	}
}

// candidateIn returns what the candidates of one queue have in common.
func (s *selection) candidateIn(queue *share.Queue, from source) *candidate {
	cand := &candidate{}
	if !from.node {
		cand.queue = queue
	}
	for i, b := range s.bounds {
		if !b.IsCore && b.Queue.Contains(queue) {
			cand.relieves = append(cand.relieves, i)
		}
	}
	return cand
}

// vacate gives the claimant a pod's room and quota, or takes them back.
func (s *selection) vacate(cand *candidate, p *model.Pod, gone bool) {
	s.cluster.Lift(p, gone)
	for _, i := range cand.relieves {
		if !s.eases(p, i) {
			continue
		}
		if amount := p.Shape.Request.Of(s.allowances[i].Resource); gone {
			s.allowances[i].Left += amount
		} else {
			s.allowances[i].Left -= amount
		}
	}
}

// eases reports whether a pod's end would add to an allowance that it counts against. The room that it leaves on a node
// that is down goes with it, so the cluster has no more to spare.
func (s *selection) eases(p *model.Pod, allowance int) bool {
	return s.bounds[allowance].Queue != s.tree.Root || !p.Node.IsDown()
}
