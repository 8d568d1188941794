package protect

import (
	"time"

	"berth.dev/berth/internal/model"
)

const (
	// LongestDelay bounds the lengths of time that are added up ahead of a window, so that no sum overflows.
	LongestDelay = 20 * 365 * 24 * time.Hour
	// slack is for the requests to reach the API server, and the kubelet to act on them.
	slack = 10 * time.Second
)

// Notice returns how long a gang takes to leave once it is chosen: to checkpoint, and then to end.
func Notice(g *model.Gang) time.Duration {
	var grace time.Duration
	for _, p := range g.Pods {
		if p.IsLive() && p.Grace > grace {
			most, _ := p.GraceCap()
			grace = min(p.Grace, most)
		}
	}
	return min(g.CheckpointTimeout(), LongestDelay) + min(grace, LongestDelay) + slack
}

// Shelter returns for how long after their start a gang's pods are safe from an eviction with no claimant, or false if
// that has no end.
func Shelter(g *model.Gang) (shelter time.Duration, ends bool) {
	if g.Spec != nil && g.Spec.Mode != model.Preemptible {
		return 0, false
	}
	if isSpent(g) {
		shelter = LongestDelay
	}
	for _, p := range g.Pods {
		if shelter = max(shelter, p.Cooldown()); p.Priority >= model.SystemCritical {
			return 0, false
		}
	}
	return min(shelter, g.MaxProtection(), LongestDelay), true
}
