package reason

import "fmt"

// TooFewParts is a group that needs more groups below it than have been created.
type TooFewParts struct {
	Group      string
	Want, Have int
}

// Ungrouped is a pod that waits for a controller to say which gang it is in.
type Ungrouped struct{ Controller string }

// Suspended is a gang that lacks pods because its Job is suspended.
type Suspended struct{ Job string }

func (Suspended) Code() Code   { return CodeTooFewPods }
func (TooFewParts) Code() Code { return CodeTooFewPods }
func (Ungrouped) Code() Code   { return CodeGangNotFound }

func (r TooFewParts) String() string {
	return fmt.Sprintf("%q needs %d groups below it, and has %d", r.Group, r.Want, r.Have)
}

func (r Ungrouped) String() string { return "waits for " + r.Controller + " to put it in a PodGroup" }

func (r Suspended) String() string { return fmt.Sprintf("Job %q is suspended", r.Job) }

// WithLatePods is a gang that must have room for pods that do not exist yet.
type WithLatePods struct {
	Reason
	Pods int
}

func (r WithLatePods) String() string {
	return fmt.Sprintf("%s; that counts %s that will come later", r.Reason, Count(r.Pods, "pod"))
}
