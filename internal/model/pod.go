package model

import (
	"cmp"
	"reflect"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"berth.dev/berth/internal/reason"
)

// PodSpec is what scheduling needs to know of a pod, whoever schedules it.
type PodSpec struct {
	Key
	UID    types.UID
	Labels Labels
	Needs  *Needs
	// Uses is the part of the pod that names volumes and devices, or nil if it has none.
	Uses     *corev1.Pod
	NodeName string
	// OnCards names the GPUs that it shares, once it is bound. With no part of its own, it reserves them for those that do.
	OnCards       []string
	Priority      int32
	PriorityClass string
	// NeverPreempts is whether its preemptionPolicy is Never.
	NeverPreempts bool
	Created       time.Time
	Outcome       Outcome
	Deleting      bool
	// Scheduled is when it was bound, if it says, and Ended when it succeeded or failed or was refused.
	Scheduled, Ended time.Time
	// DeleteBy is the end of its grace period, if it is being deleted.
	DeleteBy time.Time
	// Grace is how long it may take to end, and Preempted whether any scheduler has marked it as a victim.
	Grace     time.Duration
	Preempted bool
	// IsDisrupted is whether it is marked as evicted, by anyone.
	IsDisrupted bool
	// Nominated is the node that its status says room is being made on, and Destinations where that moves other pods.
	Nominated    string
	Destinations Destinations
	// Nominations are those of other pods of its gang.
	Nominations Nominations
	Pin         Pin
	// IsNodesOwn is set for another scheduler's pod that stays through a drain: a DaemonSet's, or a mirror pod.
	IsNodesOwn bool
	// Index is its place among its owner's pods, or -1.
	Index int

	// IsStateless is whether an eviction costs it only the time to start again.
	IsStateless bool
	// IsMovable is whether a controller would replace it, and it has not opted out of moves.
	IsMovable bool
	// Startup is how long it took from being scheduled to becoming ready, or zero if that is unknown.
	Startup time.Duration

	// IsLostWithNode is whether others depend on it, so that it is not waited for once its node has failed.
	// IsReplacedAtOnce is whether its kind of controller replaces it while it is still being deleted.
	IsLostWithNode, IsReplacedAtOnce bool
	// WasRefused is whether it failed because its node's kubelet would not admit it.
	WasRefused bool

	Health      Health
	OwnCooldown Span
	Signals     Signals

	// Reluctance is its own. If InheritsReluctance, it has at least that of its PriorityClass.
	Reluctance         Reluctance
	InheritsReluctance bool
	// Workload names the pods of its namespace that were submitted together, be they one gang or many, or is empty.
	Workload string

	// Membership is zero for another scheduler's pod.
	Membership
	// Implied is the gang that its labels describe, which stands unless a Gang object does.
	Implied *GangSpec
	// Blocked is why it may not be placed, if that is so.
	Blocked reason.Reason
}

// Membership is a pod's place in a gang.
type Membership struct {
	GangKey  GangKey
	SubGroup string
	// Owner is the UID of its controller.
	Owner types.UID
	// Deployment is set if that is a ReplicaSet, which is one of its revisions.
	Deployment string
	// Forecaster is nil unless some of its gang is created only after this pod is bound.
	Forecaster Forecaster
	// IsHub is whether the other pods of its job are of no use without it, as with a Spark driver.
	IsHub bool
}

// Outcome is how a pod ended.
type Outcome uint8

// The outcomes.
const (
	Unfinished Outcome = iota
	Succeeded
	Failed
)

// Pod is a pod in the model.
type Pod struct {
	*PodSpec
	// Shape is nil once it has ended.
	Shape *Shape
	// Node is where it holds room: from the decision to bind it until it has ended or is gone.
	Node *Node
	// Cards names the GPUs there that it shares or reserves.
	Cards []string
	// Since is when it was given that node.
	Since time.Time
	// Gang is nil for another scheduler's pod. Group is nil if its gang has no such leaf.
	Gang  *Gang
	Group *Group

	// Permanent marks a pod that berth cannot expect to leave: another scheduler's, or a node's own.
	Permanent bool
	// AskedAt is set from when it is chosen as a victim until it is evicted. SparedUntil is set after its eviction was refused.
	AskedAt, SparedUntil time.Time
	// IsCounted marks a pod whose eviction counts toward its gang's maxEvictions. It is set by MarkCounted.
	IsCounted bool

	nodes                 nodeSelectors // its gang's
	wakesOnLanding        bool
	demand                *Demand
	rank                  Rank
	doomed, stuck, lifted bool
	isVacant              bool
	refusal               reason.Reason
	refusals              int
	// isHandedOver is whether it is on its node only by the word of a Handover.
	isHandedOver bool
}

// Identity tells the pod from any other, even one in a manifest that has no UID.
func (p *Pod) Identity() types.UID {
	if p.UID != "" {
		return p.UID
	}
	return types.UID(p.String())
}

// IsLive reports whether the pod runs or may yet run.
func (p *Pod) IsLive() bool { return !p.IsEnding() && !p.IsLost() }

// IsEnding reports whether the pod has ended, or has been told to.
func (p *Pod) IsEnding() bool { return p.Outcome != Unfinished || p.Deleting || p.doomed }

// IsPending reports whether the pod wants a node.
func (p *Pod) IsPending() bool { return p.IsLive() && p.Node == nil }

// IsOnNode reports whether the pod is on a node, and not lifted off it.
func (p *Pod) IsOnNode() bool { return p.Node != nil && !p.lifted }

// IsAssumed reports whether the pod holds room for a binding that has not been seen to land.
func (p *Pod) IsAssumed() bool { return p.Node != nil && p.NodeName == "" }

// HasStarted reports whether a pod on a node is bound, or was placed before some time.
func (p *Pod) HasStarted(by time.Time) bool { return !p.IsAssumed() || p.Since.Before(by) }

// CanBeMoved reports whether a bound pod would be replaced, by one that can go wherever its shape can.
func (p *Pod) CanBeMoved() bool {
	return p.IsMovable && p.NodeName != "" && p.Group != nil && !p.demand.IsTied
}

// Replaces reports whether the pod could be the one that a controller has made in the place of another. Of one
// that is Departed, neither the gang nor the subgroup is known.
func (p *Pod) Replaces(old *PodSpec) bool {
	isKin := (p.GangKey == old.GangKey || (p.GangKey.Lone && p.Owner == old.Owner && p.Namespace == old.Namespace)) && p.SubGroup == old.SubGroup
	return slices.Equal(p.Needs.Amounts, old.Needs.Amounts) && (isKin || (old.Name == "" && old.Owner == p.Lineage()))
}

// IsRetried reports whether the pod is assumed, and was refused before.
func (p *Pod) IsRetried() bool { return p.refusals > 0 && p.IsAssumed() }

// AwaitsRetry reports whether the pod is pending, and was refused before.
func (p *Pod) AwaitsRetry() bool { return p.refusals > 0 && p.IsPending() }

// RefusedOn returns the node of the binding that the pod pauses for, or "".
func (p *Pod) RefusedOn() string {
	refusal, _ := p.refusal.(reason.BindRefused)
	return refusal.Node
}

// BlockedBy returns what keeps this pod, as opposed to its gang, from being placed, or nil.
func (p *Pod) BlockedBy() reason.Reason {
	switch {
	case p.Blocked != nil:
		return p.Blocked
	case p.demand.Blocked != nil:
		return p.demand.Blocked
	case p.Group == nil && p.Gang.Root != nil:
		_, fault := p.Gang.leafOf(p)
		return cmp.Or[reason.Reason](fault, reason.NotFound{Kind: reason.CodeSubGroupNotFound, Name: p.SubGroup})
	default:
		return p.refusal
	}
}

// Compare ranks the pods of a gang: by priority, then a hub first, then by age and name, with worker-2 before worker-10.
func (p *Pod) Compare(other *Pod) int {
	if p.IsHub != other.IsHub && p.Priority == other.Priority {
		return TrueFirst(p.IsHub, other.IsHub)
	}
	if order := cmp.Or(cmp.Compare(other.Priority, p.Priority), p.Created.Compare(other.Created), len(p.Name)-len(other.Name)); order != 0 {
		return order
	}
	return cmp.Compare(p.Name, other.Name)
}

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
