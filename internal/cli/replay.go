package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/manifest"
	"berth.dev/berth/internal/replay"
	"berth.dev/berth/internal/text"
	"berth.dev/berth/internal/trace"
)

type replayFlags struct {
	jobs, nodes   string
	queues        []string
	runtimeFactor float64
	urgentEvery   uint32
	protection    trace.Protection
}

const runtimeFactorFlag = "max-runtime-factor"

func replayCommand(setup *setup) *cobra.Command {
	var (
		given  replayFlags
		output = tableOutput
	)
	cmd := &cobra.Command{
		Use:   "replay --jobs CSV --nodes 64x8|CSV",
		Short: "Show how long the jobs of a trace would wait under berth",
		Example: `  berth replay --jobs examples/replay/jobs.csv --nodes 4x8
  berth replay --jobs jobs.csv --nodes nodes.csv -f queues.yaml --config berth.yaml -o json
  berth replay --jobs jobs.csv --nodes 72x8 --urgent-every 5 --checkpoint-every 30m --cooldown 10m`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			e, err := setup.newEngine()
			if err != nil {
				return err
			}
			input, err := given.read(cmd)
			if err != nil {
				return err
			}
			bar := newProgressBar(len(input.Trace.Jobs))
			input.Finished = func() { _ = bar.Add(1) }
			report := replay.Run(e, input)
			_ = bar.Finish()
			return output.write(cmd.OutOrStdout(), report)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&given.jobs, "jobs", "", "a CSV file of jobs, with at least the columns submit, duration and gpus")
	flags.StringVar(&given.nodes, "nodes", "", "so many nodes of so many GPUs, as in 64x8, or a CSV file with at least the columns name and gpus")
	flags.StringArrayVarP(&given.queues, "filename", "f", nil, "Queues, in a file, a folder, or - for standard input; may be repeated")
	flags.Float64Var(&given.runtimeFactor, runtimeFactorFlag, 0, "give each job that has no maxRuntime this multiple of its true duration")
	flags.Uint32Var(&given.urgentEvery, "urgent-every", 0, "give every `N`th job the highest priority")
	addProtectionFlags(flags, &given.protection)
	setup.addFlag(flags)
	flags.VarP(&output, "output", "o", "table, json or yaml")
	cobra.CheckErr(errors.Join(cmd.MarkFlagRequired("jobs"), cmd.MarkFlagRequired("nodes")))
	return cmd
}

// read returns the input, and tells people of the parts that have no effect.
func (f *replayFlags) read(cmd *cobra.Command) (input replay.Input, err error) {
	cluster, err := trace.ReadNodes(f.nodes)
	if err != nil {
		return input, fmt.Errorf("--nodes: %w", err)
	}
	noteUnread(cmd, f.nodes, cluster.Unread)
	input.Nodes = cluster.Nodes
	if input.Trace, err = trace.ReadJobs(f.jobs, cluster.Nodes); err != nil {
		return input, err
	}
	noteUnread(cmd, f.jobs, input.Trace.Unread)
	if skipped := input.Trace.Skipped; skipped > 0 {
		cmd.PrintErrf("Jobs skipped, since they never started and have no duration: %d.\n", skipped)
	}
	if cmd.Flags().Changed(runtimeFactorFlag) {
		if valid := f.runtimeFactor >= 1; !valid {
			return input, fmt.Errorf("--%s must be at least 1", runtimeFactorFlag)
		}
		input.Trace.EstimateRuntimes(f.runtimeFactor)
	}
	if f.urgentEvery > 0 {
		input.Trace.MakeUrgent(int(f.urgentEvery))
	}
	input.Trace.Protect(f.protection)
	input.Queues, err = readQueues(cmd, f.queues)
	return input, err
}

func noteUnread(cmd *cobra.Command, file string, columns []string) {
	if len(columns) > 0 {
		cmd.PrintErrf("Columns of %s that berth does not read: %s.\n", text.Printable(file), text.Printable(text.Shorten(strings.Join(columns, ", "))))
	}
}

func readQueues(cmd *cobra.Command, paths []string) (queues []*v1alpha1.Queue, err error) {
	if len(paths) == 0 {
		return nil, nil
	}
	set, err := manifest.Read(paths, cmd.InOrStdin())
	if err != nil {
		return nil, err
	}
	for _, object := range set.Objects {
		if q, is := object.(*v1alpha1.Queue); is {
			queues = append(queues, q)
		}
	}
	if len(queues) == 0 {
		return nil, errors.New("-f holds no Queue, and replay reads nothing else from it")
	}
	return queues, nil
}

func newProgressBar(jobs int) *progressbar.ProgressBar {
	return progressbar.NewOptions(max(jobs, 1),
		progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetVisibility(term.IsTerminal(int(os.Stderr.Fd()))),
		progressbar.OptionSetDescription("Jobs finished"), progressbar.OptionShowCount(), progressbar.OptionSetWidth(30),
		progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
}
