package model

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ownQueue returns the first of the leaves that are reserved for a namespace, or nil. A namespace that has one is a
// tenant's: whatever runs there is charged to some queue, however its pods are labelled or owned.
func (c *Cluster) ownQueue(namespace string) *Queue {
	own, known := c.ownQueues[namespace]
	if known {
		return own
	}
	for _, q := range c.queues {
		if !q.hasChildren && (own == nil || q.Spec.Name < own.Spec.Name) && q.isReserved() && c.mayUse(namespace, q) {
			own = q
		}
	}
	c.ownQueues[namespace] = own
	return own
}

// isReserved reports whether a queue, or one above it, keeps any namespace out.
func (q *Queue) isReserved() bool {
	return q != nil && ((q.Spec.Namespaces != nil && !q.Spec.Namespaces.Empty()) || q.Parent.isReserved())
}

// isTrusted reports whether a namespace is the administrator's.
func (c *Cluster) isTrusted(namespace string) bool {
	return namespace == metav1.NamespaceSystem || slices.Contains(c.requiredNodeNamespaces, namespace)
}

// enqueue finds the queue that a gang is charged to, given its rights.
func (c *Cluster) enqueue(g *Gang, l *links) {
	namespace, isPinned := g.Key.Namespace, l.Rights >= RequiredNode
	if isPinned && (c.isTrusted(namespace) || c.ownQueue(namespace) == nil) {
		return
	}
	if g.Spec != nil {
		l.Queue, l.Problem = c.queueFor(g)
	}
	// Pods that run can be relabelled, and their Gang deleted. That must not take them off their tenant's books.
	home := c.ownQueue(namespace)
	if len(c.queues) == 0 { // with no Queues, staying in the implicit one keeps them from being reclaimed
		home = c.implicitQueue
	}
	if hasNoLeaf := l.Queue == nil || l.Queue.hasChildren; hasNoLeaf && (isPinned || !g.Used.Equal(nil)) && home != nil {
		if l.Queue = home; isPinned {
			l.Problem = l.Queue.Problem
		}
	}
	l.isAllCore = isPinned || (len(g.Pods) > 0 && g.Pods[0].Priority >= SystemCritical && !c.isTrusted(namespace))
}

// IsExempt reports whether the gang is a node's own pod that no queue pays for.
func (l *links) IsExempt() bool { return l.Rights >= RequiredNode && l.Queue == nil }
