package reason

import (
	"fmt"
	"strings"
)

// Window sums up what is left on a Window's nodes.
type Window struct {
	IsOpen, HasEnded bool
	// Evictable pods are to be evicted, Kept ones cannot be, and Ending ones have been.
	Evictable, Kept, Ending int
	// Keeper names the first gang of those that are kept, and Veto says why.
	Keeper string
	Veto   *Veto
	// Problem is what is wrong with its spec, or nil.
	Problem fmt.Stringer
}

// Add counts the pods that one gang has in its way. The veto may be nil.
func (w *Window) Add(name string, pods int, veto *Veto) {
	if veto == nil {
		w.Evictable += pods
	} else if w.Kept += pods; w.Veto == nil {
		w.Keeper, w.Veto = name, veto
	}
}

// Pods is how many have yet to go.
func (w Window) Pods() int { return w.Evictable + w.Kept + w.Ending }

func (w Window) String() string {
	var parts []string
	if w.Problem != nil {
		parts = append(parts, w.Problem.String())
	}
	if w.Kept > 0 {
		parts = append(parts, fmt.Sprintf("%s cannot be evicted (%s: %s)", Count(w.Kept, "pod"), w.Keeper, w.Veto))
	}
	if w.Evictable > 0 {
		parts = append(parts, Count(w.Evictable, "pod")+" will be evicted")
	}
	if w.Ending > 0 {
		parts = append(parts, Count(w.Ending, "pod")+" still to end")
	}
	switch {
	case len(parts) > 0 || w.HasEnded:
		return strings.Join(parts, "; ")
	case w.IsOpen:
		return "its nodes are clear"
	default:
		return "nothing is in its way"
	}
}

// WindowQueueNotFound is a Window that names a Queue which does not exist.
func WindowQueueNotFound(queue string) Reason {
	return Invalid{Field: "spec.queues", Fault: NotFound{Kind: CodeQueueNotFound, Name: queue}.String()}
}

// WindowLacksNodes is a Window that selects fewer nodes than it wants, or none.
func WindowLacksNodes(has, wants int) Reason {
	if has == 0 {
		return Invalid{Field: "spec.nodeSelector", Fault: "it selects no node"}
	}
	return Invalid{Field: "spec.nodes", Fault: fmt.Sprintf("it wants %d, and selects only %d", wants, has)}
}

// WindowNodeUnfit is a Window with a node that its queues cannot count on.
func WindowNodeUnfit(node string, isDown bool) Reason {
	if isDown {
		return Invalid{Field: "spec.nodeSelector", Fault: fmt.Sprintf("node %q is out of service", node)}
	}
	return Invalid{Field: "spec.nodeSelector", Fault: fmt.Sprintf("node %q is also in another Window at that time", node)}
}
