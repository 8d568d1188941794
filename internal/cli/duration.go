package cli

import (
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
