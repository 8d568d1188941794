package cli

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"berth.dev/berth/api/v1alpha1"
)

// duration is a flag's length of time, which is written as one in a Gang is.
type duration time.Duration

func durationVar(flags *pflag.FlagSet, into *time.Duration, name string, unset time.Duration, usage string) {
	*into = unset
	flags.Var((*duration)(into), name, usage)
}

func (*duration) Type() string { return "duration" }

func (d *duration) String() string {
	if *d == 0 {
		return "0" // which help leaves out
	}
	return time.Duration(*d).String()
}

func (d *duration) Set(text string) error {
	length, err := v1alpha1.ParseDuration(text)
	*d = duration(length)
	return err
}

// parseLength is for where a time may stand too. It wants a unit, since a bare number could be a year or an hour.
func parseLength(text string) (time.Duration, error) {
	if strings.Trim(text, "0123456789") == "" && text != "0" {
		return 0, errors.New("it has no unit")
	}
	return v1alpha1.ParseDuration(text)
}

// moment reads a time, or how long ago it was.
func moment(into *time.Time) func(string) error {
	return func(given string) error {
		for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", time.DateTime, "2006-01-02T15:04", "2006-01-02 15:04", time.DateOnly, "2006-01"} {
			if at, err := time.Parse(layout, given); err == nil && at.Unix() > 0 {
				*into = at
				return nil
			}
		}
		ago, err := parseLength(given)
		if *into = time.Now().Add(-ago); err != nil {
			return errors.New("is neither a time such as 2030-01-31 or 2030-01-31T12:00:00+01:00, nor a length of time such as 30d")
		}
		return nil
	}
}

// parseStart refuses a time that is long past, since a mistyped date would evict at once.
func parseStart(text string, now time.Time) (time.Time, error) {
	if text == "now" {
		return now, nil
	}
	if wait, err := parseLength(text); err == nil {
		return now.Add(wait), nil
	}
	at, err := time.Parse(time.RFC3339, text)
	switch {
	case err != nil:
		return at, fmt.Errorf("%q is not now, a time as in 2030-02-01T08:00:00Z, or a wait as in 2h", text)
	case at.Before(now.Add(-time.Minute)):
		return at, fmt.Errorf("%s has passed; to drain at once, give now", text)
	default:
		return at, nil
	}
}
