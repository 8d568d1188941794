package engine

import (
	"cmp"
	"slices"
	"time"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/engine/evict"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

// WindowStatus is where a Window stands.
type WindowStatus struct {
	Phase v1alpha1.WindowPhase
	// Nodes names those that it has. IsPicked is whether it could have had others.
	Nodes    []string
	IsPicked bool
	// Losses are in name order.
	Losses []Loss
	// Summary counts the pods that have yet to go, and says what is wrong.
	Summary reason.Window
}

// A Loss is what one gang, or one pod of another scheduler's, would lose to a Window if nothing changed until then.
type Loss struct {
	Name, Queue string
	// Node is one of the Window's that it runs on, and InWay counts its pods on those.
	Node  string
	InWay int
	// At is when it is told to go, and Cost is as of then.
	At time.Time
	evict.Cost
	// Checkpoints is whether it is asked for one first.
	Checkpoints bool
	// Veto is what keeps it there, or nil.
	Veto *reason.Veto

	gang *model.Gang
}

// TryWindow adds a Window and returns its status, before any pass has evicted for it.
func (e *Engine) TryWindow(spec *model.WindowSpec) WindowStatus {
	e.Set(spec)
	e.absorb()
	status, _ := e.Window(spec.Name)
	return status
}

// Window returns a Window's status, or false if there is no such Window.
func (e *Engine) Window(name string) (status WindowStatus, exists bool) {
	w := e.cluster.Window(name)
	switch {
	case w == nil:
		return status, false
	case w.Invalid != nil:
		return WindowStatus{Phase: v1alpha1.WindowInvalid, Summary: reason.Window{Problem: w.Invalid}}, true
	case !e.pass.now.Before(w.End):
		return WindowStatus{Phase: v1alpha1.WindowEnded, Summary: reason.Window{HasEnded: true}}, true
	}
	status = WindowStatus{Phase: v1alpha1.WindowUpcoming, IsPicked: w.Count > 0, Losses: e.foresee(w)}
	if status.Summary = (reason.Window{IsOpen: w.IsOpen, Problem: e.problemOf(w)}); w.IsOpen {
		status.Phase = v1alpha1.WindowOpen
	}
	for _, n := range w.Nodes {
		status.Nodes = append(status.Nodes, n.Name)
		for _, p := range n.Pods {
			if w.IsOpen && !p.IsLive() && !isNodesOwn(p) && (p.Gang == nil || !w.IsFor(p.Gang.Queue)) {
				status.Summary.Ending++
			}
		}
	}
	for _, loss := range status.Losses {
		status.Summary.Add(loss.Name, loss.InWay, loss.Veto)
	}
	return status, true
}

func isNodesOwn(p *model.Pod) bool {
	return p.IsNodesOwn || (p.Gang != nil && p.Gang.Rights != model.NoRights)
}

func (e *Engine) problemOf(w *model.Window) reason.Reason {
	if at := slices.IndexFunc(w.Queues, func(name string) bool { return e.tree.Named(name) == nil }); at >= 0 {
		return reason.WindowQueueNotFound(w.Queues[at])
	}
	if len(w.Nodes) < max(w.Count, 1) {
		return reason.WindowLacksNodes(len(w.Nodes), w.Count)
	}
	for _, n := range w.Nodes {
		if len(w.Queues) > 0 && isUnfit(w, n) {
			return reason.WindowNodeUnfit(n.Name, n.IsOutOfService())
		}
	}
	return nil
}

// foresee returns what clearing a window's nodes would come to.
func (e *Engine) foresee(w *model.Window) (losses []Loss) {
	for _, n := range w.Nodes {
		for _, p := range n.Pods {
			if p.Gang == nil && p.IsLive() && !p.IsNodesOwn {
				losses = append(losses, Loss{Name: p.String(), Node: n.Name, InWay: 1, Cost: evict.Cost{Pods: 1}, Veto: &reason.Veto{Protection: "another scheduler's pod"}})
			}
		}
	}
	dueSince := func(g *model.Gang) (since time.Time) {
		if guest := e.byGang[g].guest; guest != nil {
			since = guest.since
		}
		return since
	}
	for _, f := range e.planner.Foresee(w, e.pass.now, dueSince) {
		g := f.InWay[0].Gang
		losses = append(losses, Loss{
			Name: g.Key.String(), Queue: queueName(g), Node: f.InWay[0].Node.Name, InWay: len(f.InWay), At: f.At, Cost: f.Cost,
			Checkpoints: g.Spec != nil && g.Spec.CheckpointTimeout > 0, Veto: f.Veto, gang: g,
		})
	}
	slices.SortStableFunc(losses, func(a, b Loss) int { return cmp.Compare(a.Name, b.Name) })
	return losses
}
