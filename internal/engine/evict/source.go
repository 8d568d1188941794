package evict

import (
	"iter"
	"slices"

	"berth.dev/berth/internal/engine/place"
	"berth.dev/berth/internal/engine/protect"
	"berth.dev/berth/internal/engine/share"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/plugin"
)

// A source is where victims may come from.
type source struct {
	preempt, reclaim, node, overrides, move bool
	rights                                  share.Rights
}

// A sourceKey is equal for claimants that may take from the same gangs.
type sourceKey struct {
	source
	priority int32
}

func (from source) key(c *Claim) sourceKey {
	if from.move && !c.Work.Queue.RunsAbove(c.Work.Priority) { // only those would be spared for its own sake
		return sourceKey{source: source{move: true}}
	}
	if from.preempt || from.node || from.move {
		return sourceKey{from, c.Work.Priority}
	}
	parent := func(q *share.Queue) *share.Queue { // siblings reclaim from the same queues
		if q == nil {
			return nil
		}
		return q.Parent
	}
	from.rights = share.Rights{Queue: from.rights.Queue.Parent, Promise: parent(from.rights.Promise), Share: parent(from.rights.Share)}
	return sourceKey{source: from}
}

// sources yields where to look. Reclaiming comes before preempting, whose victim would only reclaim in its turn.
// Last come the plans in which victims from the claimant's own side bring it within a promise further up.
func (c *Claimant) sources(yield func(source) bool) {
	g, w := c.Gang, c.Work
	own := share.Rights{Queue: w.Queue}
	switch {
	case g.NeverPreempts:
		return
	case g.Rights >= model.RequiredNode:
		_ = yield(source{node: true, rights: own}) && g.Rights == model.CriticalNode && yield(source{node: true, overrides: true, rights: own})
		return
	}
	onlySurplus := c.IsGrowth && g.Root.Succeeded == 0 // the pods that follow successes are no growth
	lower := share.ToPreempt(w.Priority, onlySurplus)
	hasBorrowers := !onlySurplus || w.Queue.HasSurplusBeside()
	reclaims, preempts := hasBorrowers && c.Rights.ReachAny(), w.Queue.HasPreemptible(lower)
	// higher yields the rights that victims from its own side, up to a cutoff in its queue, could give it.
	higher := func(preempt bool, cutoff share.Cutoff) bool {
		for q := range w.Queue.Path() {
			rights := share.Rights{Queue: w.Queue, Promise: q, Share: c.Rights.Share}
			if c.WasEvicted && w.WouldScavengeIn(q) { // its side would fill up again, and its victim take the room back
				break
			}
			isHigher := hasBorrowers && (c.Rights.Promise == nil || !c.Rights.Promise.Contains(q))
			if isHigher && q.HasBorrowingSibling() && rights.CouldHold(w, cutoff) && !yield(source{preempt: preempt, reclaim: true, rights: rights}) {
				return false
			}
		}
		return true
	}
	_ = (!reclaims || yield(source{reclaim: true, rights: c.Rights})) && (c.Rights.Promise == nil || higher(false, share.Nothing)) &&
		preempts && yield(source{preempt: true, rights: own}) &&
		(!reclaims || yield(source{preempt: true, reclaim: true, rights: c.Rights})) && higher(true, lower)
}

// RightsAfterVictims yields those that the claimant would have only once victims from its own side had gone.
func (c *Claimant) RightsAfterVictims() iter.Seq[share.Rights] {
	return func(yield func(share.Rights) bool) {
		for from := range c.sources {
			if from.reclaim && from.rights != c.Rights && !yield(from.rights) {
				return
			}
		}
	}
}

// HasSources reports, at next to no cost, whether the claimant could have any victim.
func (c *Claimant) HasSources() bool {
	for range c.sources {
		return true
	}
	return false
}

// contexts returns one for each kind of eviction that a source allows.
func (s *selection) contexts(c *Claim, from source) (contexts []*protect.Context) {
	prices := s.prices
	base := protect.Context{
		Now: c.Now, Since: c.Since, Claimant: c.Gang, Rights: from.rights, WasEvicted: c.WasEvicted, Overrides: from.overrides,
		Pods: c.pods(), Loss: func(p *model.Pod) (lost, rate float64) {
			l := prices.loss(p)
			return l.work, l.rate
		},
	}
	base.FinishesPlan = c.Resumes && slices.ContainsFunc(c.Gang.Pods, func(p *model.Pod) bool { return p.Nominated != "" })
	preempt, reclaim := plugin.GangPreempt, plugin.GangReclaim
	if b := c.Step.Batch; b != nil {
		// Successes count toward a minimum, so the pods that follow them come one by one. They are no growth. Those that
		// it needed only to start are, since they could be trimmed again at once.
		needed := b.Group.Spec.Min - b.Group.Spec.Trimmable
		base.Refills = b.Group.Placed+c.Skip < needed || base.Claimant.IsLoose()
		if !base.Refills {
			preempt, reclaim = plugin.TaskPreempt, plugin.TaskReclaim
		}
	}
	if base.Size, base.Waited = s.prices.measure(c); from.move {
		base.Waited = min(base.Waited, c.Now.Sub(c.InPiecesSince))
	}
	if least := s.cluster.Resources.Accelerators(s.need); least > 0 && c.Step.Group.Placed == 0 { // it may start with its smallest pods
		base.Size = min(base.Size, least)
	}
	add := func(wanted bool, kind plugin.EvictionKind) {
		if wanted {
			ctx := base
			ctx.Kind, contexts = kind, append(contexts, &ctx)
			ctx.SparesPromised = (kind == preempt && c.SparesPromised) || (kind == plugin.Move && !c.Work.IsPromised() && !base.FinishesPlan)
		}
	}
	add(from.preempt, preempt)
	add(from.reclaim, reclaim)
	add(from.node, plugin.RequiredNode)
	add(from.move, plugin.Move)
	return contexts
}

// setAllowances works out the quota that the claimant has before any victim adds to it.
func (s *selection) setAllowances(c *Claim, from source) {
	bounds := c.Bounds
	if from.reclaim {
		bounds = from.rights.AppendBounds(slices.Clip(bounds), c.Work)
	}
	for i, b := range bounds {
		s.bounds = append(s.bounds, share.NewRelief(b, c.Work.Queue))
		for _, p := range c.ended {
			if q := s.tree.Of(p.Gang.Queue); b.Kind.GrowsByEviction() && b.Queue.Contains(q) {
				s.bounds[i].Add(q, p.Shape.Request, 1)
			}
		}
		s.allowances = append(s.allowances, place.Allowance{Resource: b.Resource, Left: s.bounds[i].Left()})
	}
}

// candidateIn returns what the candidates of one queue have in common.
func (s *selection) candidateIn(queue *share.Queue, from source) *candidate {
	cand := s.candidateArena.one()
	if !from.node {
		cand.queue = queue
	}
	for i, b := range s.bounds {
		if b.Kind.GrowsByEviction() && b.Queue.Contains(queue) && !from.move {
			cand.relieves = append(cand.relieves, i)
		}
	}
	return cand
}

// vacate gives the claimant a pod's room and quota, or takes them back.
func (s *selection) vacate(cand *candidate, p *model.Pod, gone bool) {
	s.cluster.Lift(p, gone)
	pods := int64(1)
	if !gone {
		pods = -1
	}
	for _, i := range cand.relieves {
		if !s.eases(p, i) {
			continue
		}
		s.bounds[i].Add(s.tree.Of(p.Gang.Queue), p.Shape.Request, pods)
		s.allowances[i].Left = s.bounds[i].Left()
	}
}

// eases reports whether a pod's end would add to an allowance that it counts against. The room that it leaves on a node
// that is down goes with it, so the cluster has no more to spare.
func (s *selection) eases(p *model.Pod, allowance int) bool {
	return s.bounds[allowance].Queue != s.tree.Root || !p.Node.IsDown()
}
