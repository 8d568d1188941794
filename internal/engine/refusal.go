package engine

import (
	"fmt"
	"slices"
	"time"

	"berth.dev/berth/internal/config"
	"berth.dev/berth/internal/engine/hold"
	"berth.dev/berth/internal/engine/place"
	"berth.dev/berth/internal/engine/timer"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

const (
	firstRetry   = time.Second
	longestRetry = time.Minute
)

// refusals is what a gang keeps of bindings that did not land.
type refusals struct {
	// wasRefused is whether any was refused. From then on, nothing is bound or evicted for it without a trial.
	wasRefused bool
	// neverStarted is whether its remains are those of a start that was refused.
	neverStarted bool
}

// IsPending reports whether a binding still holds room that its pod has not been seen to take.
func (e *Engine) IsPending(b Binding) bool {
	p := e.pod(b)
	return p != nil && p.IsAssumed() && p.Node.Name == b.Node
}

// Overtaken returns why a pending binding should no longer be sent, or nil. It needs no pass since the last event.
func (e *Engine) Overtaken(b Binding) error {
	switch p := e.pod(b); {
	case p.Node.Spec == nil:
		return fmt.Errorf("node %s is gone", b.Node)
	case !e.cluster.Admits(p.Shape, p.Node):
		return fmt.Errorf("node %s has changed, and no longer takes the pod", b.Node)
	case e.cluster.IsCrowdedOut(p):
		return fmt.Errorf("node %s no longer has the room", b.Node)
	default:
		return nil
	}
}

// IsReady reports whether a binding's preparation has taken effect, or why it never will.
func (e *Engine) IsReady(b Binding) (bool, error) {
	if !e.IsPending(b) || !e.pod(b).IsLive() {
		return false, fmt.Errorf("pod %s is gone, or was bound by another", b.Pod.Name)
	}
	if err := e.Overtaken(b); err != nil {
		return false, err
	}
	return e.cluster.IsReady(e.pod(b))
}

// Refused tells the engine that a binding has not landed and never will, or has failed its trial. The pod
// is placed again after a pause that grows with each refusal.
func (e *Engine) Refused(b Binding, answer string, now time.Time) {
	p := e.pod(b)
	if isNominee := p != nil && b.IsNomination && p.IsPending() && p.BlockedBy() == nil; !isNominee && !e.IsPending(b) {
		return
	}
	if w := e.byGang[p.Gang]; w != nil {
		w.wasRefused, w.neverStarted = true, w.neverStarted || b.starts
		w.victims = max(w.victims, b.victims) // they may yet have gone in vain
	}
	refusals := e.cluster.Refuse(p, reason.BindRefused{Node: b.Node, Answer: answer})
	retry := &timer.Timer{Fire: func() {
		if p := e.pod(b); p != nil {
			e.cluster.Retry(p)
		}
	}}
	e.timers.Start(retry, now.Add(min(firstRetry<<min(refusals-1, 16), longestRetry)))
}

func (e *Engine) pod(b Binding) *model.Pod {
	if p := e.cluster.Pod(b.Pod); p != nil && p.UID == b.UID {
		return p
	}
	return nil
}

// trials returns the bindings that a claimant's nominations would lead to, if they are in doubt.
func (e *Engine) trials(w *entry, nominees []model.Key) (bindings []Binding) {
	if !w.wasRefused {
		return nil
	}
	for _, key := range nominees {
		bindings = append(bindings, Binding{Pod: key, UID: e.cluster.Pod(key).UID, Gang: w.Gang.Key, Node: w.nominatedNodes()[key], IsNomination: true})
	}
	return bindings
}

// isRetrying reports whether a gang may look whole only because of a pod that was refused before.
func (w *entry) isRetrying() bool {
	return w.wasRefused && slices.ContainsFunc(w.Gang.Pods, (*model.Pod).IsRetried)
}

// holdForRefused holds the room of a gang's refused members while its others wait for them, bound and idle.
func (e *Engine) holdForRefused(w *entry) {
	e.drop(w.Hold(hold.Refused))
	if !w.wasRefused || !w.healBy.After(e.pass.now) || e.config.Reservations.Policy == config.None {
		return
	}
	var plan place.Plan
	e.cluster.LiftLeaving(false)
	mark := e.cluster.Mark()
	e.ledger.Lift(e.ledger.Reservations()...)
	for _, p := range w.Gang.Pods {
		if n := e.cluster.Node(p.RefusedOn()); n != nil && p.IsPending() && p.Group != nil && !p.Group.IsFormed() && e.cluster.Slots(p.Shape, n) > 0 {
			e.cluster.Try(p.Shape, n, 1)
			plan = append(plan, place.Move{Batch: &model.Batch{Group: p.Group, Shape: p.Shape}, Node: n, Count: 1})
		}
	}
	if e.cluster.Undo(mark); len(plan) > 0 {
		e.ledger.Keep(hold.New(hold.Refused, &w.Owner, plan))
	}
}
