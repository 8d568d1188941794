package v1alpha1_test

import (
	"testing"
	"time"

	"berth.dev/berth/api/v1alpha1"
)

func TestParseDuration(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"600": 10 * time.Minute, "1h30m": 90 * time.Minute, "2d": 48 * time.Hour, "2D": 48 * time.Hour, "1.5d": 36 * time.Hour, "1d2h30m": 26*time.Hour + 30*time.Minute,
	} {
		if got, err := v1alpha1.ParseDuration(text); got != want || err != nil {
			t.Errorf("%q is %v, %v; want %v", text, got, err, want)
		}
	}
	for _, text := range []string{"", "d", "-2d", "1d-2h", "2h1d", "1d1d", "2days", "1d5", "infd", "999999999d"} {
		if got, err := v1alpha1.ParseDuration(text); err == nil {
			t.Errorf("%q is %v, want an error", text, got)
		}
	}
}
