package reason

import (
	"fmt"
	"strings"
)

// Remedy says what would end a wait. It is empty for nil.
func Remedy(why Reason) string {
	switch r := why.(type) {
	case nil:
		return ""
	case Protected:
		return Remedy(r.Reason) + "; or evictions are no longer blocked by " + r.Veto.Protection
	case Waiting:
		return Remedy(r.Reason) + "; or its wait is over, or its patience is 0"
	case BehindHold:
		if r.Purpose != ForReservation {
			return Remedy(r.Reason) + "; or that room is no longer held"
		}
		if r.IsProtected {
			return "the gang ahead of it starts; or it gives up its protections, and has a maxRuntime that ends before the reserved room is due"
		}
		return "the gang ahead of it starts; or it has a maxRuntime that ends before the reserved room is due"
	case interface{ remedy() string }:
		return r.remedy()
	default:
		return Remedy(innerOf(why))
	}
}

func (r NoRoom) remedy() string {
	where := " on nodes that it may use"
	if level := levelNoun(r.Level); r.Domain != "" {
		where = fmt.Sprintf(" in %s %q", level, r.Domain)
	} else if r.Level != "" {
		where = " in one " + level
	}
	switch {
	case r.Copies > 0:
		return fmt.Sprintf("there is room for %s like %q", Count(r.Copies-r.Fit, "more subgroup"), r.SubGroup)
	case r.Wanted.Value > 0:
		return fmt.Sprintf("there is room for another %s%s", Amount{r.Wanted.Resource, r.Wanted.Value - r.Free}, where)
	case r.Pods > 0:
		return fmt.Sprintf("there is room for %d more of its pods%s", r.Pods-r.Fit, where)
	default:
		return "there is more room" + where
	}
}

func (r Hopeless) remedy() string {
	if r.isForWindow() {
		return "the Window ends, it asks for less, or there are more nodes that it may use"
	}
	return "it asks for less, or there are more nodes that it may use"
}

func (SearchLimit) remedy() string {
	return "there is more room, or it has fewer sizes of pod or topology rules"
}

func (r TooFewPods) remedy() string {
	return fmt.Sprintf("it gets %s, or a lower minimum", Count(r.Want-r.Have, "more pod"))
}

func (r TooFewParts) remedy() string {
	return fmt.Sprintf("%q gets %s below it", r.Group, Count(r.Want-r.Have, "more group"))
}

func (Suspended) remedy() string { return "its owner, or Kueue, resumes the Job" }

func (r Ungrouped) remedy() string { return r.Controller + " makes its PodGroup" }

func (r NotFound) remedy() string {
	switch {
	case r.Kind == CodeSubGroupNotFound:
		return "it names a leaf subgroup of its gang"
	case r.Name == "":
		return "it names a queue"
	default:
		return fmt.Sprintf("%s %q is created, or it names another", strings.TrimSuffix(string(r.Kind), "NotFound"), r.Name)
	}
}

func (r Invalid) remedy() string { return r.Field + " is corrected" }
func (r NotInstalled) remedy() string {
	return r.Component + " is installed, and berth has the rights for it"
}
func (r Unsupported) remedy() string   { return r.Field + " is removed" }
func (Gated) remedy() string           { return "the controller that set the gates removes them" }
func (r ClaimNotReady) remedy() string { return fmt.Sprintf("%s %q can be used", r.Kind, r.Name) }
func (BindRefused) remedy() string {
	return "the API server accepts the binding, which berth tries again"
}
func (BeingEvicted) remedy() string { return "those pods have been evicted" }
func (r MakingRoom) remedy() string {
	if r.AwaitsPods && r.Pods == 0 {
		return "those pods are created"
	}
	return "those pods have ended"
}

func (r Placed) remedy() string {
	if r.Awaits != "" {
		return r.Awaits + " has done its part"
	}
	if r.AwaitsClaims {
		return "the drivers of its volumes and devices have done their part"
	}
	return "the API server answers"
}

func (r BadQueue) remedy() string {
	return fmt.Sprintf("it names another queue, or Queue %q is corrected", r.Queue)
}

func (r QueueForbidden) remedy() string {
	return fmt.Sprintf("it names another queue, or Queue %q and those above it pick its namespace", r.Queue)
}

func (r QueueClosed) remedy() string {
	return fmt.Sprintf("it names another queue, or Queue %q is opened", r.Queue)
}

// mend says how a shortfall ends: what takes the total gives some up, or the total is raised.
func (s Shortfall) mend(taker, total string) string {
	if s.Wanted.Value > s.Total {
		return fmt.Sprintf("it asks for less, or %s is raised to %s", total, Amount{s.Wanted.Resource, s.Taken + s.Wanted.Value})
	}
	return fmt.Sprintf("%s gives up %s, or %s is raised by as much", taker, Amount{s.Wanted.Resource, s.Taken + s.Wanted.Value - s.Total}, total)
}

func (r QueueLimit) remedy() string {
	return r.mend(fmt.Sprintf("other work in Queue %q", r.Queue), "the queue's limit")
}

func (r CoreQuota) remedy() string {
	return "more of it is preemptible, or " + r.mend(fmt.Sprintf("other such work in Queue %q", r.Queue), "what the queue deserves")
}

func (r ResourceQuota) remedy() string { return r.mend("other work in its namespace", "the quota") }
func (r Overcommit) remedy() string    { return r.mend("other admitted work", "what the cluster admits") }

func (r Withheld) remedy() string {
	return fmt.Sprintf("there is room for another %s, or guarantees and holds keep that much less", Amount{r.Wanted.Resource, r.Wanted.Value - r.Free + r.Kept})
}

func (r ExceedsCluster) remedy() string {
	return fmt.Sprintf("it asks for less, or the cluster grows by %s", Amount{r.Wanted.Resource, r.Wanted.Value - r.Total})
}

func (r Rejected) remedy() string { return "the plugin " + r.Voter + " lets it in" }
func (InLine) remedy() string {
	return "the gang ahead of it starts, or it has a higher priority than that one"
}
func (AdmissionLapsed) remedy() string { return "its pods are created" }

func (NoNodeHas) remedy() string    { return "the name is corrected, or such nodes are added" }
func (Unguaranteed) remedy() string { return "the guarantee is lowered" }
func (Oversold) remedy() string     { return "the promises are lowered, or what they divide grows" }
