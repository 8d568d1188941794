package cli

import (
	"errors"
	"strconv"
	"time"

	"github.com/spf13/pflag"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/trace"
)

// addProtectionFlags adds the settings for the jobs of a trace that have none of their own.
func addProtectionFlags(flags *pflag.FlagSet, all *trace.Protection) {
	length := func(name string, to **time.Duration, usage string) {
		flags.Func(name, usage, func(text string) error {
			d, err := v1alpha1.ParseDuration(text)
			*to = &d
			return err
		})
	}
	length("checkpoint-every", &all.CheckpointEvery, "have jobs save their work at this `interval`")
	length("checkpoint-timeout", &all.CheckpointTimeout, "give jobs this much `time` to reach a checkpoint before they are evicted")
	length("cooldown", &all.Cooldown, "spare jobs for this much `time` after they start")
	length("busy", &all.Busy, "have jobs hold a busy lease for this much `time` before they end")
	flags.Func("max-evictions", "protect jobs once they have been evicted `N` times", func(text string) error {
		most, err := strconv.ParseUint(text, 10, 31)
		if err != nil {
			return errors.New("is not a whole number such as 3")
		}
		all.MaxEvictions = new(int32(most))
		return nil
	})
	flags.Func("preemptibility", "the jobs' `mode`: preemptible, semi-preemptible or non-preemptible", func(text string) (err error) {
		all.Preemptibility, err = trace.ParseMode(text)
		return err
	})
}
