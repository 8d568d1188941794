package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/replay"
	"berth.dev/berth/internal/text"
	"berth.dev/berth/internal/trace"
)

const runtimeFactorFlag = "max-runtime-factor"

// A trial is one replay of a trace.
type trial struct {
	trialSettings
	// flags set the settings, and hold no other flag.
	flags  *pflag.FlagSet
	engine *engine.Engine
	input  replay.Input
	policy policy
	// notes tell where the input does not hold as it is written, and unread of the columns that berth does not know.
	notes, unread []string
}

// trialSettings are what --compare can change.
type trialSettings struct {
	setup         setup
	nodes, faults string
	queues        []string
	runtimeFactor float64
	urgentEvery   uint32
	restartTime   time.Duration
	protection    trace.Protection
}

func newTrial(setup *setup) *trial {
	t := &trial{trialSettings: trialSettings{setup: *setup}, flags: pflag.NewFlagSet("", pflag.ContinueOnError)}
	addProtectionFlags(t.flags, &t.protection)
	t.flags.Func("restart-time", "have each pod take this much `time` to start, whenever it does", func(text string) (err error) {
		if t.restartTime, err = v1alpha1.ParseDuration(text); t.restartTime > trace.MaxLength {
			return errors.New("is over the limit of 10 years")
		}
		return err
	})
	t.flags.VisitAll(func(flag *pflag.Flag) { flag.Value = &echo{Value: flag.Value} })
	t.flags.StringVar(&t.nodes, "nodes", "", "so many nodes of so many GPUs, as in 64x8, or a CSV file with at least the columns name and gpus")
	t.flags.StringVar(&t.faults, "faults", "", "have nodes fail and return as this `file` says: a CSV with the columns node, start and end, or StepFun's JSON")
	t.flags.StringArrayVarP(&t.queues, "filename", "f", nil, "Queues and Pools, in a file, a folder, or - for standard input; may be repeated")
	t.flags.Float64Var(&t.runtimeFactor, runtimeFactorFlag, 0, "give each job that has no maxRuntime this multiple of its true duration")
	t.flags.Uint32Var(&t.urgentEvery, "urgent-every", 0, "give every `N`th job the highest priority")
	t.setup.addFlag(t.flags)
	return t
}

// An echo is a flag's value that can say what it was set to, which that of a pflag.Func cannot.
type echo struct {
	pflag.Value
	text string
}

func (e *echo) String() string { return e.text }

func (e *echo) Set(text string) error {
	e.text = text
	return e.Value.Set(text)
}

// changed returns a trial that differs in some flags, each given as NAME=VALUE. A bare value is a configuration file.
func (t *trial) changed(changes []string) (*trial, error) {
	other := newTrial(&t.setup)
	other.trialSettings = t.trialSettings
	for _, change := range changes {
		name, value, isNamed := strings.Cut(change, "=")
		if name = strings.TrimLeft(name, "-"); !isNamed {
			name, value = "config", change
		} else if name == "f" {
			name = "filename"
		}
		if other.flags.Lookup(name) == nil {
			var names []string
			other.flags.VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
			return nil, fmt.Errorf("%s is not one of %s", text.Quote(name), strings.Join(names, ", "))
		}
		if err := other.flags.Set(name, value); err != nil {
			return nil, err
		}
	}
	return other, nil
}

// String gives the flags that were set, as on a command line.
func (t *trial) String() string {
	var words []string
	t.flags.VisitAll(func(flag *pflag.Flag) {
		values := []string{flag.Value.String()}
		if several, is := flag.Value.(pflag.SliceValue); is {
			values = several.GetSlice()
		}
		if flag.Changed {
			for _, value := range values {
				words = append(words, "--"+flag.Name+"="+value)
			}
		}
	})
	return strings.Join(words, " ")
}

// prepare reads the input. It takes the queues from an earlier trial, if there is one with the same, since standard
// input cannot be read twice.
func (t *trial) prepare(cmd *cobra.Command, jobs *jobSource, earlier *trial) (err error) {
	if t.engine, err = t.setup.newEngine(); err != nil {
		return err
	}
	cluster, err := jobs.nodes(t.nodes)
	if err != nil {
		return fmt.Errorf("--nodes: %w", err)
	}
	t.input.Nodes, t.input.RestartTime = cluster.Nodes, t.restartTime
	if t.input.Trace, err = jobs.trace(cluster.Nodes); err != nil {
		return err
	}
	t.unread = append(unreadNote(t.nodes, cluster.Unread), unreadNote(jobs.name(), t.input.Trace.Unread)...)
	if skipped := t.input.Trace.Skipped; skipped > 0 {
		t.notes = append(t.notes, fmt.Sprintf("Jobs skipped, since they never started and have no duration: %d.", skipped))
	}
	if t.faults != "" {
		if t.input.Faults, err = trace.ReadFaults(t.faults, cluster.Nodes, t.input.Trace); err != nil {
			return fmt.Errorf("--faults: %w", err)
		}
		t.unread, t.notes = append(t.unread, unreadNote(t.faults, t.input.Faults.Unread)...), append(t.notes, t.input.Faults.Notes()...)
	}
	if err := t.fillInJobs(); err != nil {
		return err
	}
	if earlier != nil && slices.Equal(t.queues, earlier.queues) {
		t.policy = earlier.policy
	} else if t.policy, err = readPolicy(cmd, t.queues); err != nil {
		return err
	}
	t.input.Queues, t.input.Pools = t.policy.queues, t.policy.pools
	t.notes = append(t.notes, t.input.Notes()...)
	return nil
}

// fillInJobs gives them what the flags say and the trace does not.
func (t *trial) fillInJobs() error {
	overruling := t.input.Trace.Protect(t.protection)
	if t.runtimeFactor != 0 || t.flags.Changed(runtimeFactorFlag) {
		if valid := t.runtimeFactor >= 1; !valid {
			return fmt.Errorf("--%s must be at least 1", runtimeFactorFlag)
		}
		overruling = append(overruling, t.input.Trace.EstimateRuntimes(t.runtimeFactor, t.restartTime)...)
	}
	for _, column := range overruling {
		t.notes = append(t.notes, fmt.Sprintf("The trace gives every job its own %s, so the flag for that changes nothing.", column))
	}
	if t.urgentEvery > 0 {
		t.input.Trace.MakeUrgent(int(t.urgentEvery))
	}
	return nil
}

// files returns the names of those that it has read, besides the trace.
func (t *trial) files() []string {
	return append([]string{t.nodes, t.faults, t.setup.file.Path}, t.policy.files...)
}

func unreadNote(file string, columns []string) []string {
	if len(columns) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("Columns of %s that berth does not read: %s.", text.Printable(file), text.Printable(text.Shorten(strings.Join(columns, ", "))))}
}
