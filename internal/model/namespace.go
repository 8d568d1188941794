package model

import (
	"maps"

	"k8s.io/apimachinery/pkg/labels"

	"berth.dev/berth/internal/reason"
)

// Namespace is a namespace's labels.
type Namespace struct {
	Name   string
	Labels labels.Set
	// Unkept, if set, is a warning for its gangs, unless their queue picks its namespaces.
	Unkept reason.Reason
}

func (n *Namespace) setIn(c *Cluster) {
	if c.unkept[n.Name] != n.Unkept {
		c.unkept[n.Name], c.relink = n.Unkept, true
	}
	if !maps.Equal(c.namespaces[n.Name], n.Labels) {
		c.namespaces[n.Name], c.relink = n.Labels, true
		c.rematchNamespace(n.Name)
	}
}

func (n *Namespace) removeFrom(c *Cluster) {
	delete(c.namespaces, n.Name)
	delete(c.unkept, n.Name)
	c.rematchNamespace(n.Name)
}
