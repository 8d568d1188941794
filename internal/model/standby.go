package model

import (
	"maps"
	"slices"
)

// Prune forgets what has come and gone. It is for a cluster that has followed events for long, and was never settled.
// It returns how many gangs are left.
func (c *Cluster) Prune() (gangs int) {
	changes := &c.changes
	changes.Gangs = slices.DeleteFunc(changes.Gangs, c.forgetIfGone)
	changes.Deleting = slices.DeleteFunc(changes.Deleting, func(p *Pod) bool { return p.Node == nil })
	changes.Freed = slices.DeleteFunc(changes.Freed, func(n *Node) bool { return c.nodes[n.Name] != n })
	changes.Nominees = slices.DeleteFunc(changes.Nominees, func(key Key) bool { p, _ := c.Nominee(key); return p == nil })
	maps.DeleteFunc(c.troubles.unreviewed, func(n *Node, _ struct{}) bool { return c.nodes[n.Name] != n })
	changes.Ceilings = nil // the first Settle shows a new layout, which says more
	c.settleSupplies()
	return len(c.gangs)
}
