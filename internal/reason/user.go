package reason

import "fmt"

// The codes of users.
const (
	CodeUserLimit Code = "UserLimit"
	CodeOnHold    Code = "OnHold"
)

// UserLimit is a gang that would take its user past what a queue allows each.
type UserLimit struct {
	Queue string
	Shortfall
}

// OnHold is a gang that someone keeps from starting.
type OnHold struct{}

func (UserLimit) Code() Code { return CodeUserLimit }
func (OnHold) Code() Code    { return CodeOnHold }

func (r UserLimit) String() string {
	return r.words(fmt.Sprintf("Queue %q limits each user to", r.Queue), "its user has or was promised")
}

func (OnHold) String() string { return "is on hold, by the annotation berth.dev/hold" }

func (r UserLimit) remedy() string {
	return r.mend("its user's other work", "the queue's perUser.limit")
}
func (OnHold) remedy() string { return "it is released, as by berth release" }
