package tell

import (
	"slices"
	"strings"
	"time"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

// mostWarnings bounds those of one gang.
const mostWarnings = 8

// A Warning is a setting that does not hold as it is written.
type Warning struct {
	// Pod is the first pod that has it, or zero if it is the gang's.
	Pod model.Key
	Why reason.Reason
}

func (w Warning) String() string {
	if w.Pod.Name == "" {
		return w.Why.String()
	}
	return reason.HeldByPod{Pod: w.Pod.Name, Reason: w.Why}.String()
}

// Warnings returns those of a gang and its pods, and some more that only the engine knows of, which may be nil.
func Warnings(g *model.Gang, now time.Time, more ...reason.Reason) (warnings []Warning) {
	if g.Root == nil {
		return nil
	}
	warn := func(pod model.Key, why reason.Reason) {
		if why != nil && len(warnings) < mostWarnings && !slices.ContainsFunc(warnings, func(other Warning) bool { return other.Why == why }) {
			warnings = append(warnings, Warning{pod, why})
		}
	}
	most := g.MaxProtection()
	check := func(pod model.Key, field string, length time.Duration) {
		if length > most && length != model.Longest.Length {
			warn(pod, reason.TooLong(field, most))
		}
	}
	checkLease := func(pod model.Key, signals model.Signals) {
		if warn(pod, signals.Warning); signals.Warning == nil && !signals.BusyUntil.IsZero() {
			check(pod, "annotation "+v1alpha1.BusyUntilAnnotation, min(signals.BusyUntil.Sub(now), model.Longest.Length-1))
		}
	}
	for _, why := range g.Spec.Unkept {
		warn(model.Key{}, why)
	}
	warn(model.Key{}, g.Warning)
	warn(model.Key{}, g.Spec.Signals.Warning)
	checkLease(model.Key{}, g.Signals())
	check(model.Key{}, "checkpointTimeout", g.Spec.CheckpointTimeout)
	for group := range g.Root.All() {
		check(model.Key{}, "protection.cooldown", group.Spec.Cooldown.Length)
	}
	for _, p := range g.Pods {
		if p.IsLive() {
			checkLease(p.Key, p.Signals)
			check(p.Key, v1alpha1.CooldownKey, p.OwnCooldown.Length)
			warn(p.Key, overruled(p))
		}
	}
	if !g.SavedAt(now).Equal(g.Checkpointed) {
		warn(model.Key{}, reason.Invalid{Field: "annotation " + v1alpha1.CheckpointedAnnotation, Fault: "it is in the future, so it counts as no checkpoint"})
	}
	if g.Spec.MaxRuntime > 0 && g.Spec.Mode != model.Preemptible {
		warn(model.Key{}, reason.Invalid{Field: "maxRuntime", Fault: "a core is never released, so the gang runs on and cannot use reserved room"})
	}
	if g.Spec.MaxRuntime > g.MaxRuntime {
		warn(model.Key{}, reason.Invalid{Field: "maxRuntime", Fault: "it is longer than its queue allows, and counts as " + g.MaxRuntime.String()})
	}
	for _, why := range more {
		warn(model.Key{}, why)
	}
	return warnings
}

// overruled returns the label of a pod's that its gang's object contradicts, or nil.
func overruled(p *model.Pod) reason.Reason {
	const fault = "its gang's object says otherwise, and that holds"
	spec, queue, mode := p.Gang.Spec, p.Labels.Get(v1alpha1.QueueLabel), p.Labels.Get(v1alpha1.PreemptibilityLabel)
	switch {
	case spec.Generated:
		return nil
	case queue != "" && p.Gang.Queue != nil && queue != p.Gang.Queue.Spec.Name:
		return reason.Invalid{Field: "label " + v1alpha1.QueueLabel, Fault: fault}
	case mode != "" && !strings.EqualFold(mode, string(v1alpha1.Preemptible)) && spec.Mode == model.Preemptible:
		return reason.Invalid{Field: "label " + v1alpha1.PreemptibilityLabel, Fault: fault}
	default:
		return nil
	}
}
