package model

import (
	"fmt"

	"k8s.io/apimachinery/pkg/labels"

	"berth.dev/berth/internal/reason"
)

// nodeSelectors keep a gang's pods to some nodes, whatever they say themselves.
type nodeSelectors struct {
	// ofGang and ofQueue are label selectors, or empty.
	ofGang, ofQueue string
	access          Access
	// isWary is whether nodes that have just been repaired come last.
	isWary bool
}

func (s nodeSelectors) filters() (filters []NodeFilter) {
	add := func(text string, cause reason.Cause) {
		if selector, err := labels.Parse(text); err != nil { // ingest has reported it
			filters = append(filters, selectorFilter{labels.Nothing(), cause})
		} else if text != "" {
			filters = append(filters, selectorFilter{selector, cause})
		}
	}
	add(s.ofGang, reason.OtherPool)
	add(s.ofQueue, reason.NotForQueue)
	return filters
}

// nodeSelector returns that of the queue, or else of the nearest above it that has one.
func (q *Queue) nodeSelector() string {
	for ; q != nil; q = q.Parent {
		if q.Spec.NodeSelector != "" {
			return q.Spec.NodeSelector
		}
	}
	return ""
}

type selectorFilter struct {
	labels.Selector
	cause reason.Cause
}

func (f selectorFilter) Key() string { return fmt.Sprintf("\x00selector %d %v", f.cause, f.Selector) }

func (f selectorFilter) Rejects(node *NodeSpec) reason.Cause {
	if f.Matches(node.Labels) {
		return reason.None
	}
	return f.cause
}
