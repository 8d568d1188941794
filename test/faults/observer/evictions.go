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

// Evicting tells of a request to evict a pod, before the API server sees it. The claimant is empty for a release.
func (o *Observer) Evicting(victim types.UID, name, claimant string) {
	o.requests[victim] = o.gangs[GangOf(claimant)]
	if o.gangs[GangOf(name)] == nil {
		o.broken.add(Protections, "%s was to be evicted, and is in no gang that may be", name)
	}
}

func (o *Observer) judgeEviction(p *pod, at time.Time) {
	g, claimant := p.gang, o.requests[p.UID]
	if p.isVictim = claimant != nil; p.isTracked() {
		o.broken.add(SparedJobs, "%s was evicted, which its Job counts as a failure", p.Name)
	}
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
		o.judgeReclaim(p, claimant)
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
	// A minimum may take the surplus of an equal.
	takesSurplus := claimant.Priority == g.Priority && claimant.count((*pod).runs) < claimant.Min &&
		g.count(func(other *pod) bool { return !other.isVictim && other.bound > 0 && other.outlasted(p.born) }) >= g.Min
	if claimant.Queue == g.Queue && claimant.Priority <= g.Priority && !takesSurplus {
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
