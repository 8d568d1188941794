package model

import "k8s.io/apimachinery/pkg/types"

// A Handover is a binding that another program has been asked to carry out. It may land at any time, so its pod
// holds the room, even if it was a former leader who asked.
type Handover struct {
	Pod   Key
	UID   types.UID
	Node  string
	Cards []string
}

func (h *Handover) setIn(c *Cluster) {
	c.sharing.handovers[h.Pod] = h
	if p := c.pods[h.Pod]; p != nil && p.UID == h.UID && p.Node == nil && p.Outcome == Unfinished {
		p.setIn(c)
	}
}

func (h *Handover) removeFrom(c *Cluster) {
	delete(c.sharing.handovers, h.Pod)
	if p := c.pods[h.Pod]; p != nil && p.isHandedOver && p.IsAssumed() {
		c.Unassume(p)
	}
}

// handoverOf returns nil unless a pod that has no node is on its way to one.
func (c *Cluster) handoverOf(s *PodSpec) *Handover {
	if h := c.sharing.handovers[s.Key]; h != nil && h.UID == s.UID && s.NodeName == "" {
		return h
	}
	return nil
}
