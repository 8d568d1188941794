package reason

import (
	"fmt"
	"path"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

func (r NoRoom) String() string {
	if r.Copies > 0 {
		each := ""
		if r.Level != "" {
			each = ", each in one " + levelNoun(r.Level)
		}
		return fmt.Sprintf("wants %d subgroups like %q%s; there is room for %d", r.Copies, r.SubGroup, each, r.Fit)
	}
	text := subject(r.SubGroup) + r.shortage()
	if len(r.Nodes) == 0 {
		return text
	}
	causes := make([]string, len(r.Nodes))
	for i, rejection := range r.Nodes {
		causes[i] = rejection.String()
	}
	return text + " (" + strings.Join(causes, ", ") + ")"
}

func (r NoRoom) shortage() string {
	within, best := "", "the nodes it may use have"
	if level := levelNoun(r.Level); r.Domain != "" {
		within, best = fmt.Sprintf(" in %s %q, where it runs", level, r.Domain), "that has"
	} else if r.Level != "" {
		within, best = " in one "+level, "the best "+level+" has"
	}
	switch {
	case r.Wanted.Value > 0:
		return fmt.Sprintf("wants %s%s; %s %s free", r.Wanted, within, best, Amount{r.Wanted.Resource, r.Free}.Figure())
	case r.Pods == 1 && r.Fit > 0:
		return "has found no node for its pod" + within
	case r.Pods > 0:
		each := ""
		if r.Each.Value > 0 {
			each = " of " + r.Each.String()
		}
		return fmt.Sprintf("wants %s%s%s; %s room for %d", Count(r.Pods, "pod"), each, within, best, r.Fit)
	default:
		return "has pods that fit apart, but not all together" + within
	}
}

func (r Rejection) String() string {
	return Count(r.Nodes, "node") + " " + r.Obstacle.String()
}

func (o Obstacle) String() string {
	if o.Cause == Lacks {
		return "short of " + resourceNoun(o.Resource)
	}
	return map[Cause]string{
		Cordoned:        "cordoned",
		Tainted:         "with a taint that it does not tolerate",
		NotSelected:     "outside its node selector or affinity",
		MissingFeature:  "without a feature that it needs",
		MissingLabel:    "without the topology label",
		PortTaken:       "with its host port taken",
		NoPeer:          "ruled out by pod affinity",
		Repelled:        "ruled out by pod anti-affinity",
		Uneven:          "ruled out by its topology spread",
		VolumeElsewhere: "out of reach of its volume",
		NoVolume:        "with no volume to bind or provision",
		VolumeInUse:     "ruled out by another pod's use of its volume",
		NoDriver:        "without its volume's CSI driver",
		AttachLimit:     "at the limit of attached volumes",
		DeviceElsewhere: "out of reach of its devices",
		NoDevice:        "without the devices that it claims",
		NoSharingPlugin: "without Volcano's vGPU device plugin",
		SmallGPUs:       "without a GPU that is known to have the memory",
		NoOneGPU:        "with the room spread over shared GPUs",
		OtherPool:       "in another pool",
		NotForQueue:     "outside its Queue's node selector",
		SetAside:        "set aside by a Window",
	}[o.Cause]
}

func (SearchLimit) String() string {
	return "has too many ways to be arranged, and none of those tried fits; the search is repeated when room changes"
}

func (r TooFewPods) String() string {
	return fmt.Sprintf("%sneeds %s to start and has %d", subject(r.SubGroup), Count(r.Want, "pod"), r.Have)
}

func (r NotFound) String() string {
	switch {
	case r.Kind == CodeSubGroupNotFound && r.Name == "":
		return "its Gang has subgroups, and it names none in the label berth.dev/subgroup"
	case r.Kind == CodeSubGroupNotFound:
		return fmt.Sprintf("its Gang has no leaf subgroup %q", r.Name)
	case r.Kind == CodeQueueNotFound && r.Name == "":
		return `names no queue, no one Queue picks its namespace, and there is no Queue "default"; set spec.queue or the label berth.dev/queue`
	default:
		return fmt.Sprintf("%s %q does not exist", strings.TrimSuffix(string(r.Kind), "NotFound"), r.Name)
	}
}

func (r Invalid) String() string { return r.Field + ": " + r.Fault }

func (r NotInstalled) String() string {
	return "wants a part of a GPU, which takes " + r.Component + "; that is not installed, or berth may not use it"
}

func (r Unsupported) String() string {
	return r.Field + " sets a rule that berth cannot check, so it will not bind the pod"
}

func (Gated) String() string { return "has scheduling gates" }

func (r ClaimNotReady) String() string { return fmt.Sprintf("%s %q %s", r.Kind, r.Name, r.Fault) }

func (r BindRefused) String() string {
	return fmt.Sprintf("the API server refused to bind it to %s: %q", r.Node, r.Answer)
}

func (r Placed) String() string {
	if r.Awaits != "" {
		return "has its nodes, and waits for " + r.Awaits
	}
	if r.AwaitsClaims {
		return "has its nodes, and waits for its volumes and devices to be ready"
	}
	if r.IsThrottled {
		return "has its nodes, but the API server keeps answering a binding with 429 Too Many Requests"
	}
	return "has its nodes, and waits for the API server to confirm a binding"
}

func (r HeldByPod) String() string { return fmt.Sprintf("pod %s: %s", r.Pod, r.Reason) }

func (r Hopeless) String() string {
	if r.isForWindow() {
		return r.Reason.String() + "; it would not fit outside the Window even if berth ran nothing else"
	}
	return r.Reason.String() + "; it would not fit even if berth ran nothing else"
}

func (r Surplus) String() string { return "runs, but its surplus waits: " + r.Reason.String() }

func subject(subGroup string) string {
	if subGroup == "" {
		return ""
	}
	return fmt.Sprintf("subgroup %q ", subGroup)
}

func levelNoun(label string) string {
	if label == corev1.LabelHostname {
		return "node"
	}
	return path.Base(label)
}

// Count puts a number before a noun, in the plural if need be.
func Count[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
