package reason

import (
	"reflect"
	"slices"
	"time"
)

// peel returns the reason that another adds to, and a way to add the same to a third. It returns nil for one that stands alone.
func peel(why Reason) (inner Reason, wrap func(Reason) Reason) {
	switch r := why.(type) {
	case HeldByPod:
		return r.Reason, func(inner Reason) Reason { return HeldByPod{r.Pod, inner} }
	case Surplus:
		return r.Reason, func(inner Reason) Reason { return Surplus{inner} }
	case Hopeless:
		return r.Reason, func(inner Reason) Reason { return Hopeless{inner} }
	case WithLatePods:
		return r.Reason, func(inner Reason) Reason { return WithLatePods{inner, r.Pods} }
	case Healing:
		return r.Reason, func(inner Reason) Reason { return Healing{inner, r.By} }
	case MembersLost:
		return r.Reason, func(inner Reason) Reason { return MembersLost{inner, r.Node, r.Nodes} }
	case Protected:
		return r.Reason, func(inner Reason) Reason { return Protected{inner, r.Veto} }
	case Waiting:
		return r.Reason, func(inner Reason) Reason { return Waiting{inner, r.Wait} }
	case NoPlanYet:
		return r.Reason, func(inner Reason) Reason { return NoPlanYet{inner} }
	case NoSurplus:
		return r.Reason, func(inner Reason) Reason { return NoSurplus{inner} }
	case NothingToReclaim:
		return r.Reason, func(inner Reason) Reason { return NothingToReclaim{inner, r.Because, r.Above} }
	case Reserving:
		return r.Reason, func(inner Reason) Reason { return Reserving{inner, r.Due} }
	case BehindHold:
		return r.Reason, func(inner Reason) Reason { return BehindHold{inner, r.Holder, r.IsProtected} }
	default:
		return nil, nil
	}
}

// Edit returns a reason with its layer of one type changed, if it has one.
func Edit[Layer Reason](why Reason, change func(Layer) Layer) Reason {
	if layer, is := why.(Layer); is {
		return change(layer)
	}
	if inner, wrap := peel(why); inner != nil {
		return wrap(Edit(inner, change))
	}
	return why
}

// isForWindow reports whether a Window keeps the gang from some nodes.
func (r Hopeless) isForWindow() (is bool) {
	Edit(r.Reason, func(room NoRoom) NoRoom {
		is = slices.ContainsFunc(room.Nodes, func(nodes Rejection) bool { return nodes.Cause == SetAside })
		return room
	})
	return is
}

// ForTenant returns a reason as it may be written in a namespace: without what it may say of another.
func ForTenant(why Reason, namespace string) Reason {
	why = Edit(why, func(r BehindHold) BehindHold {
		if r.Namespace != namespace {
			r.Namespace, r.Name = "", ""
		}
		return r
	})
	return Edit(why, func(r Protected) Protected {
		if r.Veto.IsPrivate && r.Veto.Namespace != namespace {
			r.Veto.Detail = ""
		}
		return r
	})
}

// Alike reports whether two reasons differ in nothing but their figures and times.
func Alike(a, b Reason) bool {
	for ; a != nil && b != nil; a, b = innerOf(a), innerOf(b) {
		if reflect.TypeOf(a) != reflect.TypeOf(b) || gist(a) != gist(b) {
			return false
		}
	}
	return a == nil && b == nil
}

func innerOf(why Reason) Reason {
	inner, _ := peel(why)
	return inner
}

// gist returns what tells apart the reasons of one type.
func gist(why Reason) string {
	switch r := why.(type) {
	case Protected:
		return r.Veto.Protection
	case Waiting:
		return r.Wait.For
	case QueueLimit:
		return r.Queue
	case UserLimit:
		return r.Queue
	case MembersLost:
		return r.Node
	case QueueClosed, Rejected:
		return r.String()
	default:
		return ""
	}
}

// ExpectedStart returns the soonest time at which a reason says that its room will be free, or zero.
func ExpectedStart(why Reason) (soonest time.Time) {
	for ; why != nil; why = innerOf(why) {
		var at time.Time
		switch r := why.(type) {
		case MakingRoom:
			at = r.FreeBy
		case Reserving:
			at = r.Due
		case Protected:
			at = r.Veto.Until
		case Waiting:
			at = r.Wait.Until
		}
		if !at.IsZero() && (soonest.IsZero() || at.Before(soonest)) {
			soonest = at
		}
	}
	return soonest
}
