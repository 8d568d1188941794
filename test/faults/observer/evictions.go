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

// A request is what the scheduler said of an eviction. The claimant may be nil.
type request struct {
	claimant *gang
	kind     string
	// wasShort is whether the claimant lacked its minimum. It may find other room while the request is on its way.
	wasShort bool
}

// The kinds of eviction that need no priority over the victim, nor any right to reclaim from it.
const move, clearing = "move", "window"

// Evicting tells of a request to evict a pod, before the API server sees it. The claimant is empty if there is none.
func (o *Observer) Evicting(victim types.UID, name, claimant, kind string) {
	g := o.gangs[GangOf(claimant)]
	o.requests[victim] = request{g, kind, g != nil && g.count((*pod).surelyRuns) < g.Min}
	if o.gangs[GangOf(name)] == nil {
		o.broken.add(Protections, "%s was to be evicted, and is in no gang that may be", name)
	}
}

func (o *Observer) judgeEviction(p *pod, at time.Time) {
	g, claimant, kind := p.gang, o.requests[p.UID].claimant, o.requests[p.UID].kind
	if p.isVictim = claimant != nil || kind == clearing; p.isTracked() {
		o.broken.add(SparedJobs, "%s was evicted, which its Job counts as a failure", p.Name)
	}
	if p.wasStranded && !p.isVictim { // it has no work left to protect
		return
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
	switch {
	case kind == clearing:
		o.judgeClearing(p)
	case claimant == nil:
		o.judgeRelease(p)
		return
	case kind == move:
		o.judgeMove(p, claimant)
	default:
		o.judgePreemption(p, claimant)
		o.judgeReclaim(p, claimant)
	}
	o.judgeLoss(p, claimant)
}

// judgeRelease is also for a gang that moves itself.
func (o *Observer) judgeRelease(p *pod) {
	g := p.gang
	if g.shortAt <= max(p.bound, g.wholeAt) {
		o.broken.add(KeptClaims, "%s was released, though its gang had its minimum", p.Name)
	}
	if g.hasHeard && g.releasedAt == 0 {
		g.releasedAt = o.now
	}
}

func (o *Observer) judgeMove(p *pod, claimant *gang) {
	if len(p.OwnerReferences) == 0 {
		o.broken.add(Protections, "%s was moved for %s, and no controller would replace it", p.Name, claimant.name)
	}
	if claimant.Queue == p.gang.Queue && claimant.Priority < p.gang.Priority {
		o.broken.add(Protections, "%s was moved for %s, of the same queue and a lower priority", p.Name, claimant.name)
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

func (o *Observer) judgePreemption(p *pod, claimant *gang) {
	g := p.gang
	// A minimum may take the surplus of an equal. The rest may be going for a stronger claimant or a Window, and may be seen to go first.
	isLeft := func(other *pod) bool {
		by := o.requests[other.UID].claimant
		return (!other.isVictim || by == nil || by.Queue != g.Queue || by.Priority > g.Priority) && other.bound > 0 && other.outlasted(p.born)
	}
	takesSurplus := claimant.Priority == g.Priority && (o.requests[p.UID].wasShort || claimant.count((*pod).surelyRuns) < claimant.Min) && g.count(isLeft) >= g.Min
	if claimant.Queue == g.Queue && claimant.Priority <= g.Priority && !takesSurplus {
		o.broken.add(Protections, "%s was evicted for %s, of the same queue and no higher priority", p.Name, claimant.name)
	}
}

// judgeLoss has no claimant for a Window.
func (o *Observer) judgeLoss(p *pod, claimant *gang) {
	g := p.gang
	// A pod that was lost to another cause counts as kept, since the scheduler may not have heard.
	kept := g.count(func(other *pod) bool { return !other.isVictim && other.outlasted(p.born) })
	kept -= g.count(func(other *pod) bool { return other.waits() && other.born > p.bound && p.bound > 0 })
	if g.Preemptibility == v1alpha1.NonPreemptible || (g.Preemptibility == v1alpha1.SemiPreemptible && kept < g.Min) {
		o.broken.add(Protections, "%s was evicted, and is core", p.Name)
	}
	if !slices.ContainsFunc(g.losses, func(l loss) bool { return p.born < l.since && (l.to == claimant || g.count((*pod).runs)+1 < g.Min) }) {
		if g.losses = append(g.losses, loss{claimant, o.now}); g.MaxEvictions > 0 && len(g.losses) > g.MaxEvictions {
			o.broken.add(Protections, "%s was evicted past its gang's maxEvictions of %d", p.Name, g.MaxEvictions)
		}
	}
}
