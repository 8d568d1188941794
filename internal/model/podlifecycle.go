package model

import (
	"cmp"
	"reflect"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"berth.dev/berth/internal/reason"
)

func (s *PodSpec) setIn(c *Cluster) {
	p, nodeName := c.pods[s.Key], s.NodeName
	same := p != nil && p.UID == s.UID
	if same && nodeName == "" && p.IsAssumed() {
		nodeName = p.Node.Name
	} else if same && p.IsAssumed() {
		c.land(p, s.Scheduled)
	}
	var cards []string
	handover := c.handoverOf(s)
	switch {
	case s.NodeName != "" && len(s.OnCards) > 0:
		cards = s.OnCards
	case same && p.Node != nil && p.Node.Name == nodeName:
		cards, handover = p.Cards, nil
	case handover != nil:
		nodeName, cards = handover.Node, handover.Cards
	}
	if same {
		s.Startup = cmp.Or(p.Startup, s.Startup) // a later readiness is a recovery
	}
	if same && p.isUnchangedBy(s, nodeName) && slices.Equal(cards, p.Cards) {
		if p.Signals != s.Signals || p.OwnCooldown != s.OwnCooldown || p.IsStateless != s.IsStateless || p.IsMovable != s.IsMovable {
			c.changes.Protections = true
			c.unsettle(p.Gang)
		}
		s.Needs, s.Implied = p.Needs, p.Implied
		p.PodSpec = s
		return
	}
	if s.WasRefused {
		c.noteRefusal(s)
	}
	wasPlaced := same && p.Node != nil
	if p != nil {
		c.dropPod(p, !same || s.Outcome != Unfinished)
	}
	if !same {
		p = &Pod{demand: noDemand}
	}
	if p.PodSpec, p.Gang, p.Group = s, nil, nil; !wasPlaced {
		p.Since = s.Scheduled
	}
	p.Cards, p.isHandedOver = cards, p.isHandedOver || handover != nil
	if holdsRoom := nodeName != "" && s.Outcome == Unfinished; holdsRoom || s.GangKey != (GangKey{}) || s.isNominee() {
		p.Permanent = s.GangKey == GangKey{}
		c.addPod(p, nodeName)
	}
}

// isNominee reports whether another scheduler is making room for the pod.
func (s *PodSpec) isNominee() bool {
	return s.GangKey == GangKey{} && s.Nominated != "" && s.NodeName == "" && s.Outcome == Unfinished && !s.Deleting
}

// Nominee returns another scheduler's pod with the node that it is nominated to, if both exist.
func (c *Cluster) Nominee(key Key) (*Pod, *Node) {
	if p := c.pods[key]; p != nil && p.isNominee() {
		return p, c.Node(p.Nominated)
	}
	return nil, nil
}

func (c *Cluster) noteNominee(p *Pod) {
	if p.isNominee() {
		c.changes.Nominees = append(c.changes.Nominees, p.Key)
	}
}

// WakeOnLanding notes that a plan waits for the pod's binding, so that its landing counts as a change.
func (p *Pod) WakeOnLanding() { p.wakesOnLanding = true }

// land notes that a pod's binding has been seen.
func (c *Cluster) land(p *Pod, at time.Time) {
	if at.After(p.Since) {
		p.Since = at
	}
	c.changes.Protections, p.wakesOnLanding = c.changes.Protections || p.wakesOnLanding, false
	if p.IsRetried() {
		c.unsettle(p.Gang)
	}
	c.countInRevision(p, 0)
}

func (s *PodSpec) removeFrom(c *Cluster) {
	if p := c.pods[s.Key]; p != nil && p.UID == s.UID {
		c.dropPod(p, true)
	}
}

// isUnchangedBy is true of most updates, such as a binding that lands where it was assumed.
func (p *Pod) isUnchangedBy(s *PodSpec, nodeName string) bool {
	stays := s.Outcome != Unfinished || (p.Node == nil && nodeName == "") || (p.Node != nil && p.Node.Name == nodeName)
	return stays && (!p.isNominee() || p.Nominated == s.Nominated) && p.Outcome == s.Outcome && p.Deleting == s.Deleting && p.DeleteBy.Equal(s.DeleteBy) &&
		p.Needs.Key == s.Needs.Key && sameUses(p.Uses, s.Uses) && p.Pin == s.Pin && p.Blocked == s.Blocked && p.IsLostWithNode == s.IsLostWithNode &&
		p.Membership == s.Membership && p.Workload == s.Workload && p.Index == s.Index && p.Implied.equal(s.Implied) &&
		p.Priority == s.Priority && p.Created.Equal(s.Created) && p.Labels.Equal(s.Labels)
}

// sameUses relies on a pod's volumes and claims never changing. Only their names are filled in later.
func sameUses(a, b *corev1.Pod) bool {
	return a == b || (a != nil && b != nil && reflect.DeepEqual(a.Status, b.Status))
}

func (c *Cluster) addPod(p *Pod, nodeName string) {
	c.pods[p.Key] = p
	c.noteNominee(p)
	if p.Outcome == Unfinished {
		c.putInWorkload(p, true)
		c.joinTerms(p)
		c.resolveDemand(p, nodeName != "")
		p.Shape = c.takeShape(p)
		if nodeName != "" {
			c.occupy(p, c.nodeNamed(nodeName))
		}
	}
	if p.GangKey != (GangKey{}) {
		c.join(p)
		c.daemonPods.put(p, true)
	}
}

// dropPod takes a pod out. It is gone unless it is about to be added again as it was.
func (c *Cluster) dropPod(p *Pod, gone bool) {
	for _, supply := range c.supplies.all {
		supply.Forget(p, gone)
	}
	delete(c.pods, p.Key)
	c.noteNominee(p)
	if p.Gang != nil {
		c.leave(p)
		c.daemonPods.put(p, false)
	}
	if p.Node != nil {
		c.vacate(p)
	}
	if p.Shape != nil {
		c.shapes.release(p.Shape)
		p.Shape = nil
		c.leaveTerms(p)
		c.putInWorkload(p, false)
	}
}

func (c *Cluster) occupy(p *Pod, n *Node) {
	c.shapes.countPending(p.Shape, -1)
	c.alter(n, func() {
		p.Node, p.Shape, n.Pods = n, c.ShapeOn(p.Shape, n), append(n.Pods, p)
		c.chargePod(p, 1)
	})
	c.notePart(p)
	if c.noteLeaving(p); p.Deleting {
		c.changes.Deleting = append(c.changes.Deleting, p)
	}
}

func (c *Cluster) vacate(p *Pod) {
	n := p.Node
	c.alter(n, func() {
		c.chargePod(p, -1)
		i := slices.Index(n.Pods, p)
		p.Node, p.Shape, n.Pods = nil, p.Shape.Plain(), slices.Delete(n.Pods, i, i+1)
	})
	c.shapes.countPending(p.Shape, 1)
	c.noteLeaving(p)
	c.noteFreed(n)
	c.forgetIfUnused(n)
}

func (c *Cluster) setPermanent(p *Pod, permanent bool) {
	if p.Permanent != permanent && p.Node != nil {
		c.LiftLeaving(false)
		c.alter(p.Node, func() {
			c.chargePod(p, -1)
			p.Permanent = permanent
			c.chargePod(p, 1)
		})
	}
	p.Permanent = permanent
}

// Assume puts the first pod of a batch on a node, ahead of its binding, and returns it with what
// must be written first, if anything. A pod with a part takes the cards that it had in its trial.
func (c *Cluster) Assume(b *Batch, n *Node, now time.Time, cards ...string) (*Pod, *Preparation) {
	p := b.take()
	p.Since, p.Cards = now, cards
	var writes *Preparation
	if p.Uses != nil || len(p.Shape.Allocators) > 0 {
		c.alter(n, func() { writes = c.prepare(p, n) }) // with the holds off, as they may have been in its trial
	}
	c.occupy(p, n)
	if writes == nil && p.Shape.Accelerators > 0 && n.awaitsReservations() {
		writes = &Preparation{}
	}
	p.Gang.notePlaced(p)
	p.Gang.Wanted.Add(p.Shape.Plain().Request, -1)
	for g := p.Group; g != nil; g = g.Parent {
		g.Waiting--
		g.Placed++
		c.noteHome(g, n)
		g.assess()
	}
	return p, writes
}

// Unassume gives back the room of an assumed pod.
func (c *Cluster) Unassume(p *Pod) {
	if p.doomed || !p.AskedAt.IsZero() { // with no room it is no victim
		c.Ask(p, time.Time{})
		c.Spare(p, time.Time{})
	}
	c.vacate(p)
	p.Cards, p.isHandedOver = nil, false
	for _, supply := range c.supplies.all {
		supply.Abandon(p)
	}
	c.InvalidatePod(p)
	c.unsettle(p.Gang)
}

// Refuse is Unassume, and blocks the pod until Retry. It returns how often the pod has been refused.
func (c *Cluster) Refuse(p *Pod, why reason.Reason) int {
	if p.Node != nil {
		c.Unassume(p)
	}
	c.unsettle(p.Gang)
	p.refusal = why
	p.refusals++
	return p.refusals
}

// Retry lets a refused pod be placed again.
func (c *Cluster) Retry(p *Pod) {
	p.refusal = nil
	c.unsettle(p.Gang)
}
