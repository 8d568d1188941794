package observer

import "slices"

// refusal follows a gang of which the API server will not bind one pod.
type refusal struct {
	isRefused bool
	// hasHeard is whether the present leader was told so, and releasedAt when it then let the gang's other pods go.
	hasHeard   bool
	releasedAt moment
}

// Refuse tells whether the API server refuses to bind a pod of a gang.
func (o *Observer) Refuse(gang string, refuses bool) {
	o.gangs[gang].refusal = refusal{isRefused: refuses}
}

// Answered tells that the scheduler was given that refusal.
func (o *Observer) Answered(gang string) { o.gangs[gang].hasHeard = o.gangs[gang].isRefused }

// NewLeader tells that another process schedules, which has heard no refusal.
func (o *Observer) NewLeader() {
	for _, g := range o.gangs {
		g.refusal = refusal{isRefused: g.isRefused}
		o.reopenAttempts(g)
	}
	o.newsAt, o.leaderAt = o.now+1, o.now
}

func (o *Observer) judgeBinding(p *pod) {
	if p.isForeign() {
		return
	}
	o.nodesKnown = max(o.nodesKnown, o.epochs[p.Spec.NodeSelector[EpochLabel]])
	g := p.gang
	if g == nil {
		return
	}
	if g.claim = nil; g.count((*pod).isLive) == g.Min && g.count((*pod).surelyRuns) == g.Min {
		g.wholeAt = o.now
	}
	if c := g.bequest; c != nil && c.heirWaits() && slices.Contains(c.nodes, p.Spec.NodeName) { // its victims have served it after all
		c.isFree = true
	}
	o.judgeRoom(p)
	o.judgeWindow(p)
	if n := o.nodes[p.Spec.NodeName]; n != nil && n.isTainted && !g.Tolerates {
		o.broken.add(NoOvercommit, "%s was bound to %s, whose taint it does not tolerate", p.Name, p.Spec.NodeName)
	}
	if limit, has := o.queues[g.Queue].Spec.Limit[gpu]; has && !g.wasDeleted {
		used := o.gpusOf(func(other *pod) bool {
			return other.holdsRoom() && !other.wasStranded && other.gang != nil && other.gang.Queue == g.Queue && !other.gang.wasDeleted
		})
		if used > limit.Value() {
			o.broken.add(NoLeak, "%s took Queue %s to %d GPUs, past its limit of %d", p.Name, g.Queue, used, limit.Value())
		}
	}
	if len(g.pods) < g.Min {
		o.broken.add(WholeGangs, "%s was bound when its gang had %d of %d pods", p.Name, len(g.pods), g.Min)
	}
	if g.releasedAt > 0 && p.born > g.releasedAt {
		o.broken.add(WholeGangs, "%s was bound, though its gang had been released for a refusal that still stands", p.Name)
	}
}

// judgeRoom holds a binding against all of the scheduler's own pods. Kubernetes cannot make a binding depend on its
// node, so of the rest it counts what the scheduler must have known: pods come in one watch, which shows another's
// binding before any pod that was made later, and the node had one of its sizes since the epoch that was last proved.
func (o *Observer) judgeRoom(p *pod) {
	var most int64
	if n := o.nodes[p.Spec.NodeName]; n != nil {
		for _, r := range n.rooms {
			if most = max(most, r.gpus); r.since <= p.nodesKnown {
				most = r.gpus
			}
		}
	}
	taken := o.gpusOf(func(other *pod) bool {
		return other.holdsRoom() && other.Spec.NodeName == p.Spec.NodeName && (!other.isForeign() || other.bound < p.born)
	})
	if taken > most {
		o.broken.add(NoOvercommit, "%s took %s to %d GPUs, and it offered %d", p.Name, p.Spec.NodeName, taken, most)
	}
	// The scheduler had heard of the end of any pod without which this one would not have fitted.
	p.podsKnown = p.born
	for _, gone := range o.pods {
		isUnheard := func(other *pod) bool {
			return other.Spec.NodeName == p.Spec.NodeName && !other.isForeign() && other.went >= gone.went
		}
		if gone.went > p.podsKnown && isUnheard(gone) && taken+o.gpusOf(isUnheard) > most {
			p.podsKnown = gone.went
		}
	}
}
