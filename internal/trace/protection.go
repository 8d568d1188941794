package trace

import (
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

// Protect gives each job those of the settings that it leaves unset. It returns the columns of those that no job took.
func (t *Trace) Protect(all Protection) (overruling []string) {
	return slices.Concat(
		fill(t, "preemptibility", all.Preemptibility, func(j *Job) *v1alpha1.Preemptibility { return &j.Preemptibility }),
		fill(t, "maxEvictions", all.MaxEvictions, func(j *Job) **int32 { return &j.MaxEvictions }),
		fill(t, "cooldown", all.Cooldown, func(j *Job) **time.Duration { return &j.Cooldown }),
		fill(t, "checkpointTimeout", all.CheckpointTimeout, func(j *Job) **time.Duration { return &j.CheckpointTimeout }),
		fill(t, "checkpointEvery", all.CheckpointEvery, func(j *Job) **time.Duration { return &j.CheckpointEvery }),
		fill(t, "busy", all.Busy, func(j *Job) **time.Duration { return &j.Busy }))
}

// fill returns the column if there is a value for it, and every job has its own.
func fill[Value comparable](t *Trace, column string, value Value, field func(*Job) *Value) (overruling []string) {
	var unset Value
	if value == unset {
		return nil
	}
	overruling = []string{column}
	for i := range t.Jobs {
		if own := field(&t.Jobs[i]); *own == unset {
			*own, overruling = value, nil
		}
	}
	return overruling
}

// MakeUrgent gives every nth job the highest priority that there is.
func (t *Trace) MakeUrgent(n int) {
	for i := n - 1; i < len(t.Jobs); i += n {
		t.Jobs[i].Priority = highestUserPriority
	}
}
