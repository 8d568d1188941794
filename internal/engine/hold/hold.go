// Package hold is the one ledger of room that is kept for pods which cannot be bound yet, on nodes and in queues.
package hold

import (
	"slices"
	"time"

	"berth.dev/berth/internal/engine/evict"
	"berth.dev/berth/internal/engine/place"
	"berth.dev/berth/internal/engine/share"
	"berth.dev/berth/internal/engine/turn"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

// Kind is what a hold is for.
type Kind uint8

// The kinds.
const (
	// Reservation keeps room as it frees up, so that smaller gangs cannot starve a large one.
	Reservation Kind = iota
	// LatePods is room on nodes for a running gang's pods that do not exist yet, and MinResources the same as amounts.
	LatePods
	MinResources
	// Spare is room for the replacements that a running gang may come to need.
	Spare
	// Refused is the room of members whose bindings were refused, which stays theirs during their pause.
	Refused
	// Replacement is the room that a pod is moved to. Its owner is a copy, since the gang may end with the pod.
	Replacement
	// Release and Window have victims, and no room but where a gang is to move. A Window's nodes are kept by the gangs'
	// access to them.
	Release
	Window
	// Claim is room that evictions are making. A gang that grows has one for each step.
	Claim
	// Nomination is room that another scheduler is making for a pod of its own.
	Nomination
)

// A Hold keeps room for its owner until the owner takes it, a stronger gang does, or it is of no more use.
type Hold struct {
	Kind Kind
	// Owner is nil for a nomination. That has a Pod, as does a replacement.
	Owner *Owner
	Pod   *model.Pod
	// Moved is a replacement's Pod as it was while it ran, since less is kept of one that has ended.
	Moved *model.PodSpec
	// Room is what it keeps on nodes, and Need what its queue is charged. Either may be nil.
	Room *model.Hold
	Need model.Vector
	// Awaited are the pods that must be gone first. Of those, Victims have been chosen and are yet to be evicted.
	Awaited []*model.Pod
	Victims []evict.Victim
	// End is when its wait is due to be over, if that is known. If IsOpen, it also waits for pods with no known end.
	End    time.Time
	IsOpen bool
	// IsWait marks the reservation of a gang that could evict, and waits so as to lose less.
	IsWait bool

	// Seats are its room in an order that affinity allows, and Step is the one that a claim is for.
	Seats []Seat
	Step  Step
	// HasCost is whether any pod has been evicted for it.
	HasCost bool
	// RestsOnVictims is whether it took room from another queue by a right that it has only once its own side's victims go.
	RestsOnVictims bool
	// Heir is the stronger claim that took it over, with the evictions that were under way.
	Heir *Hold
	// For is the claim that a replacement's pod is moved for.
	For *Hold

	work   share.Work
	charge share.Charge
	stands bool
	// serial is its place among all that were made. One that is renewed keeps it.
	serial uint64
}

// An Owner is a gang with its holds.
type Owner struct {
	turn.Waiter
	Claims []*Hold
	// Kept is what its holds are charged together.
	Kept   share.Account
	others [Claim]*Hold
}

// Hold returns the owner's hold of a kind that it has at most one of, or nil.
func (o *Owner) Hold(kind Kind) *Hold { return o.others[kind] }

// Holds returns them all.
func (o *Owner) Holds() []*Hold {
	holds := slices.Clone(o.Claims)
	for _, h := range o.others {
		if h != nil {
			holds = append(holds, h)
		}
	}
	return holds
}

// HasHolds reports whether it has any.
func (o *Owner) HasHolds() bool { return len(o.Claims) > 0 || o.others != [Claim]*Hold{} }

// A Step names one of a gang's in a way that outlasts changes to the gang. Its shape is nil for a group's minimum.
type Step struct {
	Group string
	Shape *model.Shape
}

// StepOf names a step.
func StepOf(step place.Step) Step {
	if step.Batch == nil {
		return Step{Group: step.Group.Spec.Name}
	}
	return Step{step.Group.Spec.Name, step.Batch.Shape.Plain()}
}

// A Seat is room for some pods of one leaf and shape on one node.
type Seat struct {
	Group string
	model.PodSet
	Node *model.Node
}

// New returns a hold on the room of a plan, which waits for no pod and is charged to no queue.
func New(kind Kind, owner *Owner, plan place.Plan) *Hold {
	h := &Hold{Kind: kind, Owner: owner, Room: plan.Hold()}
	h.Room.IsFirm = kind != Reservation && kind != Spare
	for _, move := range plan {
		seat := Seat{PodSet: model.PodSet{Shape: move.Batch.Shape, Count: move.Count}, Node: move.Node}
		if group := move.Batch.Group; group != nil {
			seat.Group = group.Spec.Name
		}
		h.Seats = append(h.Seats, seat)
	}
	return h
}

// NewClaim returns one that waits for some victims, which must be leaving, and for all else that is leaving its nodes.
func NewClaim(owner *Owner, step place.Step, plan place.Plan, victims []evict.Victim) *Hold {
	h := New(Claim, owner, plan)
	h.Step, h.Victims, h.Need = StepOf(step), victims, plan.Need()
	h.Room.For = owner.Gang
	h.await(evict.PodsOf(victims))
	return h
}

// NewWait returns a reservation for the room of a plan that is put off.
func NewWait(owner *Owner, need model.Vector, wait *evict.Wait) *Hold {
	h := New(Reservation, owner, wait.Plan)
	h.Need, h.End, h.IsWait = need, wait.Until, true
	h.await(wait.Awaited)
	return h
}

// NewReplacement returns a hold on a node for a pod like one that is moved for a claim. The cards may be left open.
func NewReplacement(claim *Hold, owner *Owner, p *model.Pod, shape *model.Shape, n *model.Node, cards []string) *Hold {
	h := newSeat(p, shape, n)
	h.Room.Nodes[0].Cards = slices.Clone(cards)
	h.Kind, h.For, h.Owner = Replacement, claim, &Owner{Waiter: turn.Waiter{Gang: owner.Gang, Rank: owner.Rank, Work: owner.Work}}
	h.Owner.Rank.Stage, h.Moved = turn.Resuming, p.PodSpec
	h.Need.Add(shape.Request, 1)
	return h
}

// NewNomination returns a hold for another scheduler's pod on the node that it is nominated to.
func NewNomination(p *model.Pod, n *model.Node) *Hold { return newSeat(p, p.Shape, n) }

func newSeat(p *model.Pod, shape *model.Shape, n *model.Node) *Hold {
	h := New(Nomination, nil, place.Plan{{Batch: &model.Batch{Shape: shape}, Node: n, Count: 1}})
	h.Pod = p
	h.await(nil)
	return h
}

// await has the hold wait for some pods, and for all others that are leaving its nodes.
func (h *Hold) await(pods []*model.Pod) {
	isAwaited := map[*model.Pod]bool{}
	for _, p := range pods {
		isAwaited[p] = true
	}
	h.Awaited = pods
	for _, part := range h.Room.Nodes {
		for _, p := range part.Node.Pods {
			if p.IsLeaving() || isAwaited[p] {
				if part.Awaited = append(part.Awaited, p.Identity()); !isAwaited[p] {
					h.Awaited = append(h.Awaited, p)
				}
			}
		}
	}
}

// IsKept reports whether the hold is in the ledger.
func (h *Hold) IsKept() bool { return h.stands }

// HasOnlyVictims reports whether it is for evictions that have no claimant, and so ends with them.
func (h *Hold) HasOnlyVictims() bool { return h.Kind == Release || h.Kind == Window }

// IsOn reports whether it keeps room on a node.
func (h *Hold) IsOn(n *model.Node) bool {
	return slices.ContainsFunc(h.Room.Nodes, func(part *model.NodeHold) bool { return part.Node == n })
}

// SharesNode reports whether another gang has a claim on any of a claim's nodes.
func (h *Hold) SharesNode() bool {
	for _, part := range h.Room.Nodes {
		for g := range part.Node.Claimants() {
			if g != h.Owner.Gang {
				return true
			}
		}
	}
	return false
}

// MayWaitLessOn reports whether a reservation may have less to wait for once room has been freed on a node. That changes
// nothing if no end is known, and it waits for all that can leave there.
func (h *Hold) MayWaitLessOn(n *model.Node) bool {
	return h.IsOn(n) && (h.IsWait || h.End.Unix() > 0 || slices.ContainsFunc(n.Pods, func(p *model.Pod) bool { return !p.Permanent && !p.IsAwaited() }))
}

// Holder says whom it is for, to those in whose way it is.
func (h *Hold) Holder() reason.Holder {
	if h.Kind == Nomination {
		return reason.Holder{Purpose: reason.ForNominee, Namespace: h.Pod.Namespace, Name: h.Pod.Name}
	}
	holder := reason.Holder{Purpose: reason.ForRunningGang, Namespace: h.Owner.Gang.Key.Namespace, Name: h.Owner.Gang.Key.Name, Queue: h.work.Queue.Spec.Name}
	if purpose, has := map[Kind]reason.HoldPurpose{Reservation: reason.ForReservation, Claim: reason.ForClaimant, Replacement: reason.ForReplacement}[h.Kind]; has {
		holder.Purpose = purpose
	}
	return holder
}

// Stands reports whether the hold, or one that has inherited it, is in the ledger.
func (h *Hold) Stands() bool { return h != nil && (h.stands || h.Heir.Stands()) }

// Taker returns the gang that its room is now for, which is that of its last heir.
func (h *Hold) Taker() *model.Gang {
	if h.Heir != nil {
		return h.Heir.Taker()
	}
	return h.Owner.Gang
}

// PodsLeft counts the awaited pods that are still there, and have not been spared.
func (h *Hold) PodsLeft() (left int) {
	for _, p := range h.Awaited {
		if p.IsLeaving() {
			left++
		}
	}
	return left
}

// HasVictim reports whether a pod is yet to be evicted for the hold.
func (h *Hold) HasVictim(p *model.Pod) bool {
	return slices.ContainsFunc(h.Victims, func(victim evict.Victim) bool { return victim.Gang == p.Gang && slices.Contains(victim.Pods, p) })
}

// HasTerms reports whether pods on other nodes may bear on a claim.
func (h *Hold) HasTerms() bool {
	return slices.ContainsFunc(h.Seats, func(s Seat) bool { return s.Shape.HasTerms() })
}

// IsIdle reports whether any room is kept empty on its nodes.
func (h *Hold) IsIdle() bool {
	return h.Room != nil && slices.ContainsFunc(h.Room.Nodes, (*model.NodeHold).IsIdle)
}

// Nominations deals out the seats of a gang's claims to its pods, and returns the node of each.
func (o *Owner) Nominations() map[model.Key]string {
	nodes, pods := map[model.Key]string{}, map[Step][]*model.Pod{}
	for group := range o.Gang.Root.All() {
		for _, b := range group.Batches {
			pods[Step{group.Spec.Name, b.Shape}] = b.Pods
		}
	}
	for _, h := range o.Claims {
		for _, s := range h.Seats {
			step := Step{s.Group, s.Shape.Plain()}
			seated := pods[step][:min(s.Count, len(pods[step]))]
			for _, p := range seated {
				nodes[p.Key] = s.Node.Name
			}
			pods[step] = pods[step][len(seated):]
		}
	}
	return nodes
}
