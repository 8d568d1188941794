package observer

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"berth.dev/berth/api/v1alpha1"
)

// A loss is one time that a gang gave up pods to another. It covers those that it had by then, and whoever takes what it left broken.
type loss struct {
	to    *gang
	since moment
}

// An attempt lasts from a claimant's first victim until a pod of its own is bound or goes.
type attempt struct {
	since    moment
	nominees []*pod
	nodes    []string
	// isOutranked is whether its room or quota has gone to a gang that could have evicted it at once.
	isOutranked bool
	// isReopened is whether a new leader had to reclaim for it anew, which the shares may no longer allow.
	isReopened bool
}

// holds reports whether room on a node was held for the attempt from the first, and still is.
func (c *attempt) holds(node string) bool {
	return slices.Contains(c.nodes, node) && slices.ContainsFunc(c.nominees, func(p *pod) bool { return p.place() == node })
}

// needsReclaim reports whether a claimant's room is still in use, and by another queue among others.
func (o *Observer) needsReclaim(g *gang) bool {
	return slices.ContainsFunc(g.claim.nodes, func(node string) bool {
		isThere := func(p *pod) bool { return p.runs() && p.Spec.NodeName == node }
		wanted := o.gpusOf(func(p *pod) bool { return isThere(p) || (p.gang == g && p.waits() && p.place() == node) })
		return wanted > o.nodes[node].room().gpus && o.gpusOf(func(p *pod) bool { return isThere(p) && p.gang != nil && p.gang.Queue != g.Queue }) > 0
	})
}

// Evicting tells of a request to evict a pod, before the API server sees it. The claimant is empty for a release.
func (o *Observer) Evicting(victim types.UID, name, claimant string) {
	o.requests[victim] = o.gangs[GangOf(claimant)]
	if o.gangs[GangOf(name)] == nil {
		o.broken.add(Protections, "%s was to be evicted, and is in no gang that may be", name)
	}
}

func (o *Observer) judgeEviction(p *pod, at time.Time) {
	g, claimant := p.gang, o.requests[p.UID]
	p.isVictim = claimant != nil
	if until, err := time.Parse(time.RFC3339, p.Annotations[v1alpha1.BusyUntilAnnotation]); err == nil && at.Before(until) {
		o.broken.add(Protections, "%s was evicted %s before its busy lease ended", p.Name, until.Sub(at))
	}
	if claimant != nil {
		o.judgeClaim(p, claimant)
	}
	if g.wasDeleted {
		return
	}
	if since, runs := conditionSince(p.Pod, corev1.PodScheduled); g.Cooldown > 0 && (!runs || at.Sub(since) < g.Cooldown) {
		o.broken.add(Protections, "%s was evicted within its cooldown of %s", p.Name, g.Cooldown)
	}
	if g.Checkpoints && !hasSaved(p) {
		o.broken.add(Protections, "%s was evicted with no checkpoint", p.Name)
	}
	if claimant != nil {
		o.judgeLoss(p, claimant)
		return
	}
	if g.shortAt <= max(p.bound, g.wholeAt) {
		o.broken.add(KeptClaims, "%s was released, though its gang had its minimum", p.Name)
	}
	if g.hasHeard && g.releasedAt == 0 {
		g.releasedAt = o.now
	}
}

// hasSaved reports whether a pod's gang has reported a checkpoint that answers any request on the pod.
func hasSaved(p *pod) bool {
	asked := p.Annotations[v1alpha1.CheckpointRequestedAnnotation]
	return slices.ContainsFunc(p.gang.pods, func(other *pod) bool {
		saved := other.Annotations[v1alpha1.CheckpointedAnnotation]
		return saved != "" && saved >= asked && other.outlasted(p.born)
	})
}

func (o *Observer) judgeLoss(p *pod, claimant *gang) {
	g := p.gang
	if claimant.Queue == g.Queue && claimant.Priority <= g.Priority {
		o.broken.add(Protections, "%s was evicted for %s, of the same queue and no higher priority", p.Name, claimant.name)
	}
	// A pod that was lost to another cause counts as kept, since the scheduler may not have heard.
	kept := g.count(func(other *pod) bool { return !other.isVictim && other.outlasted(p.born) })
	kept -= g.count(func(other *pod) bool { return other.waits() && other.born > p.bound && p.bound > 0 })
	if g.Preemptibility == v1alpha1.NonPreemptible || (g.Preemptibility == v1alpha1.SemiPreemptible && kept < g.Min) {
		o.broken.add(Protections, "%s was evicted for %s, and is core", p.Name, claimant.name)
	}
	if !slices.ContainsFunc(g.losses, func(l loss) bool { return p.born < l.since && (l.to == claimant || g.count((*pod).runs)+1 < g.Min) }) {
		if g.losses = append(g.losses, loss{claimant, o.now}); g.MaxEvictions > 0 && len(g.losses) > g.MaxEvictions {
			o.broken.add(Protections, "%s was evicted for %s, past its gang's maxEvictions of %d", p.Name, claimant.name, g.MaxEvictions)
		}
	}
}

func (o *Observer) judgeClaim(victim *pod, g *gang) {
	if !g.wasNominated {
		o.broken.add(KeptClaims, "%s was evicted for %s before any room was held for that", victim.Name, g.name)
	}
	if g.claim == nil {
		c := &attempt{since: o.now}
		for _, p := range g.pods {
			if p.waits() && p.Status.NominatedNodeName != "" {
				c.nominees, c.nodes = append(c.nominees, p), append(c.nodes, p.Status.NominatedNodeName)
			}
		}
		if len(c.nominees) > 0 {
			g.claim = c
		}
	} else if victim.born > g.claim.since && g.claim.holds(victim.Spec.NodeName) && !o.isUpset(g) {
		o.broken.add(KeptClaims, "%s was given room that was held for %s, and was evicted for it in turn", victim.Name, g.name)
	}
}

// noteRival follows a pod that is bound or nominated to a node.
func (o *Observer) noteRival(rival *gang, node string) {
	for _, g := range o.gangs {
		if g.claim == nil || g == rival {
			continue
		}
		spec, isThere := o.queues[g.Queue].Spec, slices.Contains(g.claim.nodes, node)
		if rival.Queue == g.Queue {
			g.claim.isOutranked = g.claim.isOutranked || (rival.Priority > g.Priority && (isThere || len(spec.Limit) > 0))
		} else if isThere {
			used := o.gpusOf(func(p *pod) bool { // room that is held for the queue's other claimants counts as its own
				return p.gang != nil && p.gang.Queue == g.Queue && (p.runs() || (p.gang != g && p.waits() && p.place() != ""))
			})
			g.claim.isOutranked = g.claim.isOutranked || used+g.need() > o.promise(gpusIn(spec.Deserved))
		}
	}
}

// isUpset reports whether something beyond the scheduler's control may have ended a gang's claim.
func (o *Observer) isUpset(g *gang) bool {
	if g.claim.isOutranked || g.claim.isReopened || g.wasDeleted || g.isRefused || o.queues[g.Queue].wasDeleted {
		return true
	}
	first := g.claim.nominees[0]
	for _, name := range g.claim.nodes {
		n := o.nodes[name]
		intruders := o.gpusOf(func(p *pod) bool { return p.isForeign() && p.Spec.NodeName == name && p.bound > first.born })
		if intruders > 0 || (len(n.rooms) > 1 && n.room().since > first.nodesKnown) {
			return true
		}
	}
	return false
}
