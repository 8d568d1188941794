package engine

import (
	"slices"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/engine/place"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

// GangStatus is where a gang stands. Like all statuses, it is to be asked for after Schedule, before the next event.
type GangStatus struct {
	// Spec is nil if the pods name a Gang that does not exist.
	Spec  *model.GangSpec
	Phase v1alpha1.GangPhase
	Queue string
	Bound int
	// Pending lists the pods that want a node.
	Pending []model.Key
	// Reason is nil if nothing waits.
	Reason reason.Reason
	Runs   []model.Run
}

// Gangs returns the names of all gangs, in order.
func (e *Engine) Gangs() (keys []model.GangKey) {
	for g := range e.cluster.Gangs() {
		keys = append(keys, g.Key)
	}
	slices.SortFunc(keys, model.GangKey.Compare)
	return keys
}

// Gang returns a gang's status, or false if there is no such gang.
func (e *Engine) Gang(key model.GangKey) (GangStatus, bool) {
	g := e.cluster.Gang(key)
	if g == nil {
		return GangStatus{}, false
	}
	status := GangStatus{Spec: g.Spec, Phase: g.Phase(), Reason: e.gangReason(g)}
	if g.Queue != nil {
		status.Queue = g.Queue.Spec.Name
	}
	for _, run := range g.Runs() {
		run.Pods = slices.Clone(run.Pods)
		status.Runs = append(status.Runs, run)
	}
	for _, p := range g.Pods {
		if p.IsPending() {
			status.Pending = append(status.Pending, p.Key)
		} else if p.IsLive() {
			status.Bound++
		}
	}
	return status, true
}

// PodReason returns why a pod waits, or nil if it does not.
func (e *Engine) PodReason(key model.Key) reason.Reason {
	p := e.cluster.Pod(key)
	if p == nil || p.Gang == nil || !p.IsPending() {
		return nil
	}
	if hold := p.Hold(); hold != nil {
		return hold
	}
	if g := p.Gang; g.Problem == nil && g.Root.IsFormed() {
		for group := p.Group; group != nil; group = group.Parent {
			if !group.CanForm {
				return lacking(group)
			}
		}
	}
	return e.gangReason(p.Gang)
}

func (e *Engine) gangReason(g *model.Gang) reason.Reason {
	switch w := e.backlog.waiters[g]; {
	case g.Problem != nil:
		return g.Problem
	case !g.Root.CanForm:
		return lacking(g.Root)
	case w != nil && w.stage == growing:
		return reason.Surplus{Reason: e.cohortReason(w)}
	case w != nil:
		return e.cohortReason(w)
	}
	if i := slices.IndexFunc(g.Pods, (*model.Pod).IsPending); i >= 0 {
		if hold := g.Pods[i].Hold(); hold != nil {
			return reason.Surplus{Reason: reason.HeldByPod{Pod: g.Pods[i].Name, Reason: hold}}
		}
		return reason.Surplus{Reason: e.PodReason(g.Pods[i].Key)}
	}
	return nil
}

func (e *Engine) cohortReason(w *waiter) reason.Reason {
	c := w.cohort
	// A newcomer gets today's amounts; the others make do with the cohort's until they are all reworded.
	if c.why == nil || (!w.explained && c.whyAt != e.cluster.Cursor()) {
		c.why, c.whyAt = reason.SearchLimit{}, e.cluster.Cursor()
		if c.outcome != place.OutOfSteps {
			c.why = e.placer.Explain(w.gang)
		}
	}
	w.explained = true
	return c.why
}

// lacking says why a group has too few pods for its minimum.
func lacking(g *model.Group) reason.Reason {
	for !g.IsLeaf() {
		g = g.Children[slices.IndexFunc(g.Children, func(child *model.Group) bool { return !child.CanForm })]
	}
	for _, p := range g.Gang.Pods {
		if hold := p.Hold(); hold != nil && p.IsPending() && (p.Group == g || p.Group == nil) {
			if g.Gang.Key.Lone {
				return hold
			}
			return reason.HeldByPod{Pod: p.Name, Reason: hold}
		}
	}
	return reason.TooFewPods{SubGroup: g.Spec.Name, Want: g.Spec.Min, Have: g.Placed + g.Succeeded + g.Waiting}
}

// QueueStatus is what a queue is promised and what it uses.
type QueueStatus struct {
	Deserved, Used   model.Amounts
	Running, Waiting int
}

// Queue returns a queue's status, or false if no object has that name.
func (e *Engine) Queue(name string) (QueueStatus, bool) {
	q := e.cluster.Queue(name)
	if q == nil {
		return QueueStatus{}, false
	}
	return QueueStatus{Deserved: q.Spec.Deserved, Used: e.cluster.Resources.Amounts(q.Used), Running: q.Running, Waiting: q.Waiting}, true
}
