package engine

import (
	"iter"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/engine/share"
	"berth.dev/berth/internal/engine/tell"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

// GangStatus is where a gang stands. Like all statuses, it is to be asked for after Schedule, before the next event.
type GangStatus struct {
	// Spec is nil if the pods name a Gang that does not exist.
	Spec  *model.GangSpec
	Queue string
	Bound int
	// Running counts the bound pods that have started. Succeeded and Failed count those that still exist.
	Running, Succeeded, Failed int
	// IsSound is whether its spec is valid, and all that it names exists.
	IsSound bool
	// Pending lists the pods that want a node, and Asked those that are asked to checkpoint.
	Pending, Asked []model.Key
	// Reason is nil if nothing waits.
	Reason reason.Reason
	// Place is its place in its queue as that is published, or zero if it is not in line to start.
	Place int
	// Expected is when a forecast has it start, or zero.
	Expected time.Time
	// Core is what its core holds and Elastic the rest, unless it is preemptible.
	Core, Elastic model.Amounts
	Warnings      []tell.Warning
	// Record is what its status must keep.
	Record v1alpha1.GangRecord
}

// Gangs returns the names of all gangs, in order.
func (e *Engine) Gangs() (keys []model.GangKey) {
	for _, g := range slices.SortedFunc(e.cluster.Gangs(), (*model.Gang).Compare) {
		if !g.IsDormant() {
			keys = append(keys, g.Key)
		}
	}
	return keys
}

// Gang returns a gang's status, or false if there is no such gang.
func (e *Engine) Gang(key model.GangKey) (GangStatus, bool) {
	g := e.cluster.Gang(key)
	if g == nil || g.IsDormant() {
		return GangStatus{}, false
	}
	w := e.byGang[g]
	status := GangStatus{Spec: g.Spec, Reason: e.gangReason(w), Record: g.NewRecord()}
	status.Place, status.Expected = e.teller.Place(&w.Waiter), w.expectedStart()
	status.Record.Phase, status.Record.Lapses, status.Record.HealBy.Time, status.Record.ClaimedAt.Time = w.phase(), int32(w.lapses), w.healBy, w.claimedAt
	if status.Warnings = e.warnings(w); g.Core != nil {
		status.Core, status.Elastic = e.cluster.Resources.Amounts(w.coreHolds), e.cluster.Resources.Amounts(g.Used.Beyond(w.coreHolds))
	}
	if nodes := g.FailedNodes(); status.Reason != nil && len(nodes) > 0 && (w.hasRemains || g.HasVacancies() || !g.IsRunning()) {
		status.Reason = reason.MembersLost{Reason: status.Reason, Node: nodes[0], Nodes: len(nodes)}
	}
	if status.Reason != nil && !w.healBy.IsZero() && w.healBy.After(e.pass.now) {
		status.Reason = reason.Healing{Reason: status.Reason, By: w.healBy}
	}
	if g.Spec != nil && len(g.Spec.MinResources) > 0 {
		status.Record.AdmittedAt.Time = w.admittedAt
	}
	status.Queue = queueName(g)
	status.IsSound = g.Problem == nil
	for _, p := range g.Pods {
		status.count(p)
		if p.IsPending() {
			status.Pending = append(status.Pending, p.Key)
		} else if p.IsLive() {
			status.Bound++
		}
		if _, asked := e.evictions.deadlines[p.Key]; asked {
			status.Asked = append(status.Asked, p.Key)
		}
	}
	return status, true
}

func (e *Engine) warnings(w *entry) []tell.Warning {
	more := []reason.Reason{e.cluster.JobWarning(w.Gang)}
	if _, short := e.wantCore[w]; short {
		more = append(more, reason.Invalid{Field: "preemptibility", Fault: "a part of its core can be evicted until what its queue deserves has room for it"})
	}
	more = append(more, w.sparesWarning())
	if w.veto != nil {
		more = append(more, reason.Invalid{Field: "release", Fault: "it is due, but blocked by " + w.veto.String()})
	}
	return tell.Warnings(w.Gang, e.pass.now, more...)
}

func (s *GangStatus) count(p *model.Pod) {
	switch {
	case p.Outcome == model.Succeeded:
		s.Succeeded++
	case p.Outcome == model.Failed:
		s.Failed++
	case p.NodeName != "" && p.Health != model.Unstarted && !p.IsLost():
		s.Running++
	}
}

// PodStatus is what berth has to say on a pod.
type PodStatus struct {
	// Reason is nil unless it waits. Nominated is the node where room is held for it, if any.
	Reason    reason.Reason
	Nominated string
	// Destinations is set for a pod that lists them, of a gang that others are moved for.
	Destinations model.Destinations
	// Nominations is set for each of the Listers. It need be stored only until the other pods have their own.
	Nominations model.Nominations
	// AskedAt and CheckpointBy are set while it is asked to checkpoint.
	AskedAt, CheckpointBy time.Time
	// IsEvicted is whether it is on its way out, so that nothing more need be said.
	IsEvicted bool
	// IsRequested is whether a request for its gang's nodes speaks for it.
	IsRequested bool
	Gang        model.GangKey
	// Speaks is set for the first pod that waits, of a gang that has no object to keep a status.
	Speaks *Standing
}

// Standing is the part of a gang's status that a pod's reason leaves out.
type Standing struct {
	Phase    v1alpha1.GangPhase
	Queue    string
	Place    int
	Expected time.Time
}

// Pod returns a pod's status.
func (e *Engine) Pod(key model.Key) PodStatus {
	p := e.cluster.Pod(key)
	if p == nil || p.Gang == nil {
		return PodStatus{}
	}
	w := e.byGang[p.Gang]
	status := PodStatus{Reason: e.PodReason(key), Nominated: w.nominatedNodes()[key], IsEvicted: p.IsEnding(), IsRequested: w.isRequested, Gang: p.Gang.Key}
	if status.Destinations = e.destinationsOn(w, p); status.Nominated != "" {
		status.Nominations = w.listOn(key)
	}
	if speaksForGang(p) {
		status.Speaks = &Standing{w.phase(), queueName(p.Gang), e.teller.Place(&w.Waiter), w.expectedStart()}
	}
	if by, asked := e.evictions.deadlines[key]; asked {
		status.AskedAt, status.CheckpointBy = p.AskedAt, by
	}
	return status
}

func speaksForGang(p *model.Pod) bool {
	g, waits := p.Gang, func(p *model.Pod) bool { return p.IsPending() || p.IsAssumed() }
	hasNoObject := g.Spec == nil || (g.Spec.Generated && (g.Spec.Owner == nil || g.Spec.Root == nil))
	return hasNoObject && waits(p) && g.Pods[slices.IndexFunc(g.Pods, waits)] == p
}

// Identities yields every gang with the UID that stands for it, in no order.
func (e *Engine) Identities() iter.Seq2[model.GangKey, types.UID] {
	return func(yield func(model.GangKey, types.UID) bool) {
		for g := range e.byGang {
			if !yield(g.Key, identity(g)) {
				return
			}
		}
	}
}

// identity is the UID of a gang's object, or else of its pods' owner, or else of its first pod.
func identity(g *model.Gang) types.UID {
	switch {
	case g.Spec != nil && g.Spec.Owner != nil:
		return g.Spec.Owner.UID
	case g.Spec != nil && g.Spec.UID != "":
		return g.Spec.UID
	case len(g.Pods) > 0:
		return g.Pods[0].UID
	default:
		return ""
	}
}

// QueueKind returns the kind of the queue that holds under a name.
func (e *Engine) QueueKind(name string) (kind string, exists bool) {
	if q := e.tree.Named(name); q != nil {
		return q.Spec.Kind, true
	}
	return "", false
}

// Queue returns a queue's status, or false if there is no such queue.
func (e *Engine) Queue(name string) (share.Status, bool) {
	q := e.tree.Named(name)
	if q == nil {
		return share.Status{}, false
	}
	return e.tree.Status(q), true
}

// Pool returns a Pool's status, or false if there is no such Pool.
func (e *Engine) Pool(name string) (model.PoolStatus, bool) { return e.cluster.PoolStatus(name) }
