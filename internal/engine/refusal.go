package engine

import (
	"fmt"
	"time"

	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

const (
	firstRetry   = time.Second
	longestRetry = time.Minute
)

// IsPending reports whether a binding still holds room that its pod has not been seen to take.
func (e *Engine) IsPending(b Binding) bool {
	p := e.pod(b)
	return p != nil && p.IsAssumed() && p.Node.Name == b.Node
}

// IsReady reports whether a binding's preparation has taken effect, or why it never will.
func (e *Engine) IsReady(b Binding) (bool, error) {
	if !e.IsPending(b) || !e.pod(b).IsLive() {
		return false, fmt.Errorf("pod %s is gone, or was bound by another", b.Pod.Name)
	}
	return e.cluster.IsReady(e.pod(b))
}

// Refused tells the engine that a binding has not landed and never will. Its room is freed, and the pod
// is placed again after a pause that grows with each refusal.
func (e *Engine) Refused(b Binding, answer string, now time.Time) {
	if !e.IsPending(b) {
		return
	}
	refusals := e.cluster.Refuse(e.pod(b), reason.BindRefused{Node: b.Node, Answer: answer})
	retry := &timer{fire: func() {
		if p := e.pod(b); p != nil {
			e.cluster.Retry(p)
		}
	}}
	e.timers.setUnlessSooner(retry, now.Add(min(firstRetry<<min(refusals-1, 16), longestRetry)))
}

func (e *Engine) pod(b Binding) *model.Pod {
	if p := e.cluster.Pod(b.Pod); p != nil && p.UID == b.UID {
		return p
	}
	return nil
}
