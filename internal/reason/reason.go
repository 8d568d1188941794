// Package reason holds why a gang or a pod waits or was evicted, as data, and is the one place that puts it into words.
package reason

import corev1 "k8s.io/api/core/v1"

// A Reason says why something waits. Each kind is a struct of the amounts and names that explain it.
type Reason interface {
	// Code is one word, for programs.
	Code() Code
	// String is a sentence, for people.
	String() string
}

// Code names a kind of Reason. Codes appear in status and reports, so they do not change.
type Code string

// The codes.
const (
	CodeNoRoom                Code = "NoRoom"
	CodeSearchLimit           Code = "SearchLimit"
	CodeTooFewPods            Code = "TooFewPods"
	CodeGangNotFound          Code = "GangNotFound"
	CodeSubGroupNotFound      Code = "SubGroupNotFound"
	CodeQueueNotFound         Code = "QueueNotFound"
	CodePriorityClassNotFound Code = "PriorityClassNotFound"
	CodeInvalid               Code = "Invalid"
	CodeNotInstalled          Code = "NotInstalled"
	CodeUnsupported           Code = "Unsupported"
	CodeGated                 Code = "SchedulingGated"
	CodeClaimNotReady         Code = "ClaimNotReady"
	CodeBindRefused           Code = "BindRefused"
	CodePlaced                Code = "Placed"
)

// LacksNodes reports whether more nodes could end the wait, which is what autoscalers need to know.
func (c Code) LacksNodes() bool { return c == CodeNoRoom || c == CodeSearchLimit }

// Amount is a quantity of a resource: millicores of CPU, and whole units of any other.
type Amount struct {
	Resource corev1.ResourceName
	Value    int64
}

// NoRoom is a gang, or a part of one, that the nodes cannot hold.
type NoRoom struct {
	SubGroup string
	Level    string // the node label that it must share, if any
	Domain   string // the value that its running pods already share, if any

	// Wanted is set if the total of one resource falls short, and Free is then the best on offer.
	Wanted Amount
	Free   int64

	// Pods is set if there is no room for that many equal pods, each of which asks for Each. Fit of them would fit.
	Pods, Fit int
	Each      Amount

	// Copies is set if there is no room for that many subgroups like SubGroup. Fit of them would fit.
	Copies int

	// Nodes counts, by cause, the nodes that take none of the pods.
	Nodes []Rejection
}

// Rejection is a number of nodes that refuse a pod for one cause.
type Rejection struct {
	Obstacle
	Nodes int
}

// Obstacle is what keeps a pod off a node.
type Obstacle struct {
	Cause    Cause
	Resource corev1.ResourceName // for Lacks
}

// Cause is the kind of an Obstacle.
type Cause uint8

// The causes.
const (
	None Cause = iota
	Lacks
	Cordoned
	Tainted
	NotSelected
	MissingFeature
	MissingLabel
	PortTaken
	NoPeer
	Repelled
	Uneven
	VolumeElsewhere
	NoVolume
	VolumeInUse
	NoDriver
	AttachLimit
	DeviceElsewhere
	NoDevice
	OtherPool
	NotForQueue
	SetAside
	NoSharingPlugin
	SmallGPUs
	NoOneGPU
)

// SearchLimit is a gang for which the search ended before it found a placement or ruled one out.
type SearchLimit struct{}

// TooFewPods is a gang or subgroup that has fewer pods than its minimum.
type TooFewPods struct {
	SubGroup   string
	Want, Have int
}

// NotFound is an object that a gang or pod names, but that does not exist.
type NotFound struct {
	Kind Code // one of the NotFound codes
	Name string
}

// Invalid is a field that cannot be honoured as it is written.
type Invalid struct{ Field, Fault string }

// NotInstalled is a program without which a pod cannot be given its part of a GPU.
type NotInstalled struct{ Component string }

// Unsupported is a hard rule of a pod's that berth cannot check.
type Unsupported struct{ Field string }

// Gated is a pod that still has scheduling gates.
type Gated struct{}

// ClaimNotReady is a pod that cannot use one of its claims, to a volume or to devices, on any node.
type ClaimNotReady struct{ Kind, Name, Fault string }

// BindRefused is a pod whose binding the API server refused.
type BindRefused struct{ Node, Answer string }

// Placed is a gang that has its nodes, and whose bindings are held up: by its claims, or by the API server.
type Placed struct {
	AwaitsClaims, IsThrottled bool
	// Awaits names the program that is to give a pod its part of a GPU.
	Awaits string
}

// HeldByPod is a gang that lacks its minimum because one of its pods cannot be placed.
type HeldByPod struct {
	Pod string
	Reason
}

// Hopeless is a gang that would lack room even on the empty cluster.
type Hopeless struct{ Reason }

// Surplus is a running gang whose further pods wait.
type Surplus struct{ Reason }

func (NoRoom) Code() Code        { return CodeNoRoom }
func (SearchLimit) Code() Code   { return CodeSearchLimit }
func (TooFewPods) Code() Code    { return CodeTooFewPods }
func (r NotFound) Code() Code    { return r.Kind }
func (Invalid) Code() Code       { return CodeInvalid }
func (NotInstalled) Code() Code  { return CodeNotInstalled }
func (Unsupported) Code() Code   { return CodeUnsupported }
func (Gated) Code() Code         { return CodeGated }
func (BindRefused) Code() Code   { return CodeBindRefused }
func (Placed) Code() Code        { return CodePlaced }
func (ClaimNotReady) Code() Code { return CodeClaimNotReady }
