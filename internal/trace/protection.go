package trace

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"berth.dev/berth/api/v1alpha1"
)

// Protection is how a job meets evictions. What is nil or empty is unset, so that a zero can override a default.
type Protection struct {
	// These are as on a Gang.
	Preemptibility              v1alpha1.Preemptibility
	Cooldown, CheckpointTimeout *time.Duration
	MaxEvictions                *int32

	// CheckpointEvery is how often it saves its work, and Busy for how long before its end it holds a lease.
	CheckpointEvery, Busy *time.Duration
}

var modes = []v1alpha1.Preemptibility{v1alpha1.Preemptible, v1alpha1.SemiPreemptible, v1alpha1.NonPreemptible}

// ParseMode reads a preemptibility, in any letter case.
func ParseMode(text string) (v1alpha1.Preemptibility, error) {
	mode := v1alpha1.Preemptibility(strings.ToLower(text))
	if !slices.Contains(modes, mode) {
		return "", errors.New("is not preemptible, semi-preemptible or non-preemptible")
	}
	return mode, nil
}

func (c cell) mode() v1alpha1.Preemptibility {
	mode, err := ParseMode(c.text)
	c.require(err == nil, "%v", err)
	return mode
}

// Protect gives each job those of the settings that it leaves unset.
func (t *Trace) Protect(all Protection) {
	for i := range t.Jobs {
		own := &t.Jobs[i].Protection
		*own = Protection{
			Preemptibility: cmp.Or(own.Preemptibility, all.Preemptibility), MaxEvictions: cmp.Or(own.MaxEvictions, all.MaxEvictions),
			Cooldown: cmp.Or(own.Cooldown, all.Cooldown), CheckpointTimeout: cmp.Or(own.CheckpointTimeout, all.CheckpointTimeout),
			CheckpointEvery: cmp.Or(own.CheckpointEvery, all.CheckpointEvery), Busy: cmp.Or(own.Busy, all.Busy),
		}
	}
}

// MakeUrgent gives every nth job the highest priority that there is.
func (t *Trace) MakeUrgent(n int) {
	for i := n - 1; i < len(t.Jobs); i += n {
		t.Jobs[i].Priority = highestUserPriority
	}
}
