package cli

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"berth.dev/berth/internal/replay"
	page "berth.dev/berth/internal/web/report"
)

func replayCommand(setup *setup) *cobra.Command {
	var (
		first          = newTrial(setup)
		jobs, pagePath string
		changes        []string
		output         output
	)
	cmd := &cobra.Command{
		Use:   "replay --jobs CSV --nodes 64x8|CSV",
		Short: "Show how long the jobs of a trace would wait under berth",
		Example: `  berth replay --jobs examples/replay/jobs.csv --nodes 4x8
  berth replay --jobs jobs.csv --nodes nodes.csv -f queues.yaml --config berth.yaml -o json
  berth replay --jobs jobs.csv --nodes 72x8 --urgent-every 5 --checkpoint-every 30m --cooldown 10m
  berth replay --jobs jobs.csv --nodes 72x8 --compare config=strict.yaml --report out.html`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			paceCollections()
			trials, err := prepareTrials(cmd, jobs, first, changes)
			if err != nil {
				return err
			}
			var drawn *os.File
			if pagePath != "" { // a replay may take minutes, so a path that is no good must show first
				if drawn, err = os.Create(pagePath); err != nil {
					return fmt.Errorf("--report: %w", err)
				}
			}
			runs := play(trials)
			if err = output.write(cmd.OutOrStdout(), runs[0].Report); drawn == nil {
				return err
			}
			buffered := bufio.NewWriter(drawn)
			return errors.Join(err, page.Write(buffered, filepath.Base(jobs), runs...), buffered.Flush(), drawn.Close())
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&jobs, "jobs", "", "a CSV file of jobs, with at least the columns submit, duration and gpus")
	flags.AddFlagSet(first.flags)
	flags.StringArrayVar(&changes, "compare", nil, "replay again with this `FLAG=VALUE`, as in config=other.yaml or nodes=80x8; repeat it to change several")
	flags.StringVar(&pagePath, "report", "", "also write a page of charts to this HTML `file`")
	output.addFlag(cmd, "the report's form")
	cobra.CheckErr(errors.Join(cmd.MarkFlagRequired("jobs"), cmd.MarkFlagRequired("nodes")))
	return cmd
}

// prepareTrials reads all input before the first replay, so that a mistake shows at once.
func prepareTrials(cmd *cobra.Command, jobs string, first *trial, changes []string) ([]*trial, error) {
	notes, err := first.prepare(cmd, jobs, nil)
	for _, note := range notes {
		cmd.PrintErrln(note)
	}
	if err != nil || len(changes) == 0 {
		return []*trial{first}, err
	}
	second, err := first.changed(changes)
	if err != nil {
		return nil, fmt.Errorf("--compare: %w", err)
	}
	more, err := second.prepare(cmd, jobs, first)
	if err != nil {
		return nil, fmt.Errorf("--compare: %w", err)
	}
	for _, note := range more {
		if !slices.Contains(notes, note) {
			cmd.PrintErrln(note)
		}
	}
	return []*trial{first, second}, nil
}

// play runs the trials one after the other, since they share the plugins.
func play(trials []*trial) (runs []page.Run) {
	bar := newProgressBar(len(trials) * len(trials[0].input.Trace.Jobs))
	for i, t := range trials {
		t.input.Finished = func() { _ = bar.Add(1) }
		run := page.Run{Settings: t.String(), Report: replay.Run(t.engine, t.input)}
		if i > 0 {
			runs[0].Compared = run.Report
		}
		runs = append(runs, run)
	}
	_ = bar.Finish()
	return runs
}

func newProgressBar(jobs int) *progressbar.ProgressBar {
	return progressbar.NewOptions(max(jobs, 1),
		progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetVisibility(term.IsTerminal(int(os.Stderr.Fd()))),
		progressbar.OptionSetDescription("Jobs finished"), progressbar.OptionShowCount(), progressbar.OptionSetWidth(30),
		progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
}
