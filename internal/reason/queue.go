package reason

import (
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// The codes of queues and admission.
const (
	CodeBadQueue        Code = "BadQueue"
	CodeQueueForbidden  Code = "QueueForbidden"
	CodeQueueClosed     Code = "QueueClosed"
	CodeQueueLimit      Code = "QueueLimit"
	CodeWithheld        Code = "Withheld"
	CodeResourceQuota   Code = "ResourceQuota"
	CodeOvercommit      Code = "Overcommit"
	CodeExceedsCluster  Code = "ExceedsCluster"
	CodeRejected        Code = "Rejected"
	CodeInLine          Code = "InLine"
	CodeAdmissionLapsed Code = "AdmissionLapsed"
)

// BadQueue is a queue that cannot take gangs as it is written.
type BadQueue struct{ Queue, Fault string }

// QueueForbidden is a queue that a namespace may not use.
type QueueForbidden struct{ Queue, Namespace string }

// QueueClosed is a queue that is closed or draining.
type QueueClosed struct{ Queue, State string }

// A Shortfall is an amount that is wanted of a total, of which some is taken.
type Shortfall struct {
	Wanted       Amount
	Total, Taken int64
}

// QueueLimit is a gang that would take a queue past its limit.
type QueueLimit struct {
	Queue string
	Shortfall
}

// Withheld is a gang whose room is kept by other queues' guarantees, for other gangs' later pods, or by claims.
type Withheld struct {
	Wanted     Amount
	Free, Kept int64
	// ForLatePods is a part of Kept. Where no guarantee keeps any, the rest is claimed.
	ForLatePods int64
	// Queue is the one whose guarantee keeps the most, if any keeps some.
	Queue string
}

// ResourceQuota is a gang whose pods the namespace's quota would refuse.
type ResourceQuota struct {
	Quota string
	Shortfall
}

// Overcommit is a gang whose pods would have long to wait.
type Overcommit struct{ Shortfall }

// ExceedsCluster is a gang that wants more than there is.
type ExceedsCluster struct{ Shortfall }

// Rejected is a gang that a plugin's voter keeps out.
type Rejected struct{ Voter, Message string }

// InLine is a gang that must not pass another in its queue. That one is not named, as it may be another tenant's.
type InLine struct{ Queue string }

// AdmissionLapsed is a gang whose pods did not come.
type AdmissionLapsed struct{ Until time.Time }

// Reserving is a gang that lacks room and has some reserved.
type Reserving struct {
	Reason
	// Due is zero if it waits for gangs that have no maxRuntime.
	Due time.Time
}

// BehindHold is a gang that would fit but for room that is held for another.
type BehindHold struct {
	Reason
	Holder
	// IsProtected is whether it could not be evicted when its maxRuntime is over, so that none would be short enough.
	IsProtected bool
}

// A Holder is whom room is held for. Only its own namespace is told its name.
type Holder struct {
	Purpose                HoldPurpose
	Namespace, Name, Queue string
}

// HoldPurpose is why room is held.
type HoldPurpose uint8

// The purposes.
const (
	ForReservation HoldPurpose = iota
	ForClaimant
	ForRunningGang
	ForNominee
	ForReplacement
)

// NoNodeHas is a resource that a queue names and the cluster lacks.
type NoNodeHas struct{ Resource corev1.ResourceName }

// Unguaranteed is a guarantee that is beyond what its queue deserves, or of which less is kept.
type Unguaranteed struct {
	Guarantee      Amount
	Kept, Deserved int64
}

// Oversold is promises that add up to more than their parent deserves or, with no parent, than the cluster has.
type Oversold struct {
	Promised Amount
	Total    int64
	Parent   string
}

func (NoNodeHas) Code() Code    { return CodeInvalid }
func (Unguaranteed) Code() Code { return CodeInvalid }
func (Oversold) Code() Code     { return CodeInvalid }

func (r NoNodeHas) String() string {
	if plain, pool := CutPool(r.Resource); pool != "" {
		return fmt.Sprintf("it names %s, but no node in Pool %q has any", plain, pool)
	}
	return fmt.Sprintf("it names %s, but no node has any", r.Resource)
}

func (r Unguaranteed) String() string {
	if r.Kept < r.Guarantee.Value {
		return fmt.Sprintf("its guarantee of %s cannot hold: there is room to keep %s", r.Guarantee, r.Guarantee.figureOf(r.Kept))
	}
	return fmt.Sprintf("its guarantee of %s is more than the %s that it deserves", r.Guarantee, r.Guarantee.figureOf(r.Deserved))
}

func (r Oversold) String() string {
	whole := "the cluster has"
	if r.Parent != "" {
		whole = fmt.Sprintf("Queue %q deserves", r.Parent)
	}
	return fmt.Sprintf("promises are oversold: with its siblings it deserves %s, and %s %s", r.Promised, whole, r.Promised.figureOf(r.Total))
}

func (BadQueue) Code() Code        { return CodeBadQueue }
func (QueueForbidden) Code() Code  { return CodeQueueForbidden }
func (QueueClosed) Code() Code     { return CodeQueueClosed }
func (QueueLimit) Code() Code      { return CodeQueueLimit }
func (Withheld) Code() Code        { return CodeWithheld }
func (ResourceQuota) Code() Code   { return CodeResourceQuota }
func (Overcommit) Code() Code      { return CodeOvercommit }
func (ExceedsCluster) Code() Code  { return CodeExceedsCluster }
func (Rejected) Code() Code        { return CodeRejected }
func (InLine) Code() Code          { return CodeInLine }
func (AdmissionLapsed) Code() Code { return CodeAdmissionLapsed }

func (r BadQueue) String() string {
	return fmt.Sprintf("Queue %q cannot be used: %s", r.Queue, r.Fault)
}

func (r QueueForbidden) String() string {
	return fmt.Sprintf("Queue %q is not open to the namespace %q", r.Queue, r.Namespace)
}

func (r QueueClosed) String() string {
	return fmt.Sprintf("Queue %q is %s", r.Queue, strings.ToLower(r.State))
}

func (s Shortfall) words(total, taken string) string {
	return fmt.Sprintf("wants %s; %s %s, and %s %s", s.Wanted, total, s.Wanted.figureOf(s.Total), taken, s.Wanted.figureOf(s.Taken))
}

func (a Amount) figureOf(value int64) string { return Amount{a.Resource, value}.Figure() }

func (r QueueLimit) String() string {
	return r.words(fmt.Sprintf("Queue %q is limited to", r.Queue), "uses or has promised")
}

func (r Withheld) String() string {
	keep := func(who string, amount int64) string { return who + " keep " + r.Wanted.figureOf(amount) }
	keepers, claims := keep("other gangs' later pods", r.ForLatePods), keep("evictions under way", r.Kept-r.ForLatePods)
	switch {
	case r.Queue != "":
		keepers = keep(fmt.Sprintf("guarantees and holds, as for Queue %q,", r.Queue), r.Kept)
	case r.ForLatePods == 0:
		keepers = claims
	case r.ForLatePods < r.Kept:
		keepers += ", and " + claims
	}
	return fmt.Sprintf("wants %s; of the %s free, %s", r.Wanted, r.Wanted.figureOf(r.Free), keepers)
}

func (r ResourceQuota) String() string {
	return r.words(fmt.Sprintf("ResourceQuota %q allows", r.Quota), "the namespace uses or was promised")
}

func (r Overcommit) String() string {
	return r.words("the cluster admits up to", "uses or has promised")
}

func (r ExceedsCluster) String() string {
	return fmt.Sprintf("wants %s; the whole cluster has %s", r.Wanted, r.Wanted.figureOf(r.Total))
}

func (r Rejected) String() string { return fmt.Sprintf("rejected by %s: %s", r.Voter, r.Message) }

func (r InLine) String() string {
	return fmt.Sprintf("waits behind an earlier gang in Queue %q", r.Queue)
}

func (r AdmissionLapsed) String() string {
	return "was admitted, but its pods did not come; it is put to the vote again when they do, or at " + clock(r.Until)
}

func (r Reserving) String() string {
	if r.Due.IsZero() {
		return r.Reason.String() + "; room is reserved for it as it frees up"
	}
	return r.Reason.String() + "; room is reserved for it, due by " + clock(r.Due)
}

func (r BehindHold) String() string {
	text := r.Reason.String() + "; more is " + [...]string{
		ForReservation: "reserved for a gang ahead of it",
		ForClaimant:    "held for a gang that evictions make room for",
		ForRunningGang: "held for the missing pods of a running gang",
		ForReplacement: "held for a pod that is being moved",
		ForNominee:     "held for a pod that another scheduler has nominated",
	}[r.Purpose]
	var names []string
	if r.Name != "" {
		names = append(names, r.Namespace+"/"+r.Name)
	}
	if r.Queue != "" {
		names = append(names, fmt.Sprintf("in Queue %q", r.Queue))
	}
	if len(names) > 0 {
		text += " (" + strings.Join(names, ", ") + ")"
	}
	switch {
	case r.Purpose != ForReservation:
		return text
	case r.IsProtected:
		return text + ", which it cannot borrow because it is protected from eviction"
	default:
		return text + ", and needs a maxRuntime short enough to borrow"
	}
}

func clock(t time.Time) string { return t.UTC().Format(time.RFC3339) }
