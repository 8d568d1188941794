package reason

import (
	"cmp"
	"fmt"
	"time"
)

// The codes of eviction.
const (
	CodeMakingRoom   Code = "MakingRoom"
	CodeCoreQuota    Code = "CoreQuota"
	CodeBeingEvicted Code = "BeingEvicted"
)

// CoreQuota is a gang whose core does not fit what its queue deserves.
type CoreQuota struct {
	Queue string
	Shortfall
}

// MakingRoom is a gang that waits for its victims to end.
type MakingRoom struct {
	Pods int
	// CheckpointBy is set while any of them has been asked to checkpoint first.
	CheckpointBy time.Time
	// FreeBy is when the last of them is due to be gone, if that is known.
	FreeBy time.Time
	// AwaitsPods is whether some of the pods that the room is for have yet to be created.
	AwaitsPods bool
	// PostponedUntil is set if its room is free, and it waits only for others' evictions to be over.
	PostponedUntil time.Time
}

// BeingEvicted is a gang that starts no pod while others of its pods are about to be evicted.
type BeingEvicted struct{}

// A Veto is a protection that keeps a pod from being evicted.
type Veto struct {
	Protection string
	Detail     string
	// Until is zero if it has no known end.
	Until time.Time
	// IsPrivate marks a Detail that may name objects. Only gangs in the Namespace, if there is one, are told it.
	IsPrivate bool
	Namespace string
}

// Protected is a gang that could make room but for a protection.
type Protected struct {
	Reason
	Veto Veto
}

// A Wait is what a gang that could evict waits for, since that loses less work.
type Wait struct {
	// For is empty if it has patience, and waits for room to free up by itself. IsProtection is whether it is one's end.
	For           string
	IsProtection  bool
	Until         time.Time
	SavedGPUHours float64
}

// Waiting is a gang that puts off its evictions.
type Waiting struct {
	Reason
	Wait Wait
}

// NoPlanYet is a gang for which the search for victims ran out of steps.
type NoPlanYet struct{ Reason }

// NoSurplus is a gang that would only grow, and for which no other's surplus would make room.
type NoSurplus struct{ Reason }

// NothingToReclaim is a gang that is within what its queue deserves, and for which nothing is evicted all the same.
type NothingToReclaim struct {
	Reason
	Because Restraint
	// Above is the queue whose promise it would pass, for AboveBorrows.
	Above string
}

// Restraint is why nothing is reclaimed.
type Restraint uint8

// The restraints.
const (
	NoneBorrows Restraint = iota
	NoneWouldHelp
	NeverEvicts
	AboveBorrows
)

// Healing is a gang that has fallen below its minimum.
type Healing struct {
	Reason
	By time.Time
}

// MembersLost is a gang that has lost pods with some nodes, of which Node is the first.
type MembersLost struct {
	Reason
	Node  string
	Nodes int
}

func (CoreQuota) Code() Code  { return CodeCoreQuota }
func (MakingRoom) Code() Code { return CodeMakingRoom }

func (BeingEvicted) Code() Code { return CodeBeingEvicted }

func (BeingEvicted) String() string { return "some of its pods are about to be evicted" }

func (r CoreQuota) String() string {
	return r.words(fmt.Sprintf("of work that cannot be evicted, Queue %q may run", r.Queue), "runs")
}

func (r MakingRoom) String() string {
	if !r.PostponedUntil.IsZero() {
		return "room is held for it until the evictions for other gangs are over, and at most until " + clock(r.PostponedUntil)
	}
	if r.AwaitsPods && r.Pods == 0 {
		return "room is held for it, and waits for its controller to replace its pods"
	}
	if !r.CheckpointBy.IsZero() {
		return fmt.Sprintf("room is held for it, and waits for %s to checkpoint and end, by %s", Count(r.Pods, "pod"), clock(r.CheckpointBy))
	}
	return fmt.Sprintf("room is held for it, and waits for %s to end", Count(r.Pods, "pod"))
}

func (v Veto) String() string {
	text := v.Protection
	if v.Detail != "" {
		text += " (" + v.Detail + ")"
	}
	if !v.Until.IsZero() {
		text += " until " + clock(v.Until)
	}
	return text
}

func (r Protected) String() string {
	return r.Reason.String() + "; evictions that would make room are blocked by " + r.Veto.String()
}

func (r Waiting) String() string {
	saves := "less work is lost"
	if r.Wait.SavedGPUHours >= 0.05 {
		saves = fmt.Sprintf("that saves %.1f GPU-hours of work", r.Wait.SavedGPUHours)
	}
	if r.Wait.For == "" {
		return fmt.Sprintf("%s; it has patience, and evicts at %s unless room frees up first; if it does, %s", r.Reason, clock(r.Wait.Until), saves)
	}
	return fmt.Sprintf("%s; it could evict now, but waits for %s at %s: %s", r.Reason, r.Wait.For, clock(r.Wait.Until), saves)
}

func (r NoPlanYet) String() string {
	return r.Reason.String() + "; the search for victims ran out of steps, and is repeated"
}

func (r NoSurplus) String() string {
	return r.Reason.String() + "; no surplus that it may evict would make room, and growth never breaks a gang's minimum"
}

func (r NothingToReclaim) String() string {
	return r.Reason.String() + "; it is within what its queue deserves, but " + [...]string{
		NoneBorrows:   "no queue borrows, so nothing is evicted",
		NoneWouldHelp: "nothing that it may reclaim would make room",
		NeverEvicts:   "its preemptionPolicy is Never",
		AboveBorrows:  fmt.Sprintf("not within what Queue %q above it is promised", r.Above),
	}[r.Because]
}

func (r Healing) String() string {
	return r.Reason.String() + "; what still runs may be released at " + clock(r.By)
}

func (r MembersLost) String() string {
	if r.Nodes > 1 {
		return fmt.Sprintf("node %s and %s have failed; %s", r.Node, Count(r.Nodes-1, "other"), r.Reason)
	}
	return fmt.Sprintf("node %s has failed; %s", r.Node, r.Reason)
}

// Evicted tells a victim who needed its room, and under which rule.
type Evicted struct {
	Rule Rule
	// For names the claimant and Queue its queue.
	For, Queue string
	// Window names the one whose nodes were cleared.
	Window string
	// Whole is "gang" or "subgroup" if the pod goes with the rest of that, and empty if it was surplus.
	Whole string
	// Node is the pod's, if that has failed.
	Node string
	// To is the node that is held for a pod that is moved by itself.
	To string
}

// Rule is the ground for an eviction.
type Rule uint8

// The rules.
const (
	LowerPriority Rule = iota
	AboveShare
	NodesOwnPod
	DidNotHeal
	PastMaxRuntime
	Borrowed
	Scavenged
	EqualsSurplus
	WindowStarts
	NodeFailed
	CannotHeal
	Moved
)

func (r Rule) String() string {
	return [...]string{
		"LowerPriority", "AboveShare", "NodesOwnPod", "DidNotHeal", "PastMaxRuntime", "Borrowed", "Scavenged", "EqualsSurplus", "WindowStarts",
		"NodeFailed", "CannotHeal", "Moved",
	}[r]
}

// Kind is the kind of eviction that the rule is a ground for.
func (r Rule) Kind() string {
	return [...]string{"preempt", "reclaim", "required-node", "release", "release", "reclaim", "reclaim", "preempt", "window", "release", "move", "move"}[r]
}

// Anonymous returns the same for a victim that may not know the claimant, who goes by a mention instead.
func (r Evicted) Anonymous(mention string) Evicted {
	r.For = Stranger(mention)
	return r
}

// Stranger is what stands for such a claimant in a message.
func Stranger(mention string) string { return "a gang of another namespace (" + mention + ")" }

func (r Evicted) String() string {
	text := map[Rule]string{
		LowerPriority:  fmt.Sprintf("preempted for %s, which has a higher priority in Queue %q", r.For, r.Queue),
		AboveShare:     fmt.Sprintf("reclaimed for %s: its Queue %q is within its share, and this pod's is above its own", r.For, r.Queue),
		Borrowed:       fmt.Sprintf("reclaimed for %s: its Queue %q is promised the room, which this pod had borrowed", r.For, r.Queue),
		Scavenged:      fmt.Sprintf("reclaimed for %s, of Queue %q: this pod's queue has no weight, and gets only what no other wants", r.For, r.Queue),
		EqualsSurplus:  fmt.Sprintf("preempted for the minimum of %s, which comes before surplus of the same priority in Queue %q", r.For, r.Queue),
		Moved:          fmt.Sprintf("moved for %s, which needs its room in one piece; room is held for it on %s", r.For, cmp.Or(r.To, "other nodes")),
		NodesOwnPod:    fmt.Sprintf("evicted for %s, which can run only on this node", r.For),
		DidNotHeal:     "released: too few of the pods that it runs with came back",
		NodeFailed:     fmt.Sprintf("released to be replaced: node %s has failed", r.Node),
		CannotHeal:     "moved: its gang cannot get back to its minimum where it is, and room is held for it elsewhere",
		PastMaxRuntime: "released: its gang has run for its maxRuntime",
		WindowStarts:   fmt.Sprintf("evicted to clear nodes for Window %q", r.Window),
	}[r.Rule]
	if r.Whole != "" && r.For+r.Window != "" {
		text += "; its " + r.Whole + " goes whole"
	}
	return text
}

// TooLong is a protection that its queue cuts short.
func TooLong(field string, most time.Duration) Invalid {
	return Invalid{Field: field, Fault: fmt.Sprintf("is longer than the queue's maxProtection, so it holds for %s at most", most)}
}
