package cli

import (
	"bytes"
	"cmp"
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
	"berth.dev/berth/internal/userfile"
	page "berth.dev/berth/internal/web/report"
)

func replayCommand(setup *setup) *cobra.Command {
	var (
		first   = newTrial(setup)
		jobs    jobSource
		files   replayFiles
		changes []string
		output  output
	)
	cmd := &cobra.Command{
		Use:   "replay {--jobs CSV --nodes 64x8|CSV | --history FILE}",
		Short: "Show how long the jobs of a trace would wait under berth",
		Example: `  berth replay --jobs examples/replay/jobs.csv --nodes 4x8
  berth replay --jobs jobs.csv --nodes nodes.csv -f queues.yaml --config berth.yaml -o json
  berth replay --jobs jobs.csv --nodes 72x8 --urgent-every 5 --checkpoint-every 30m --cooldown 10m
  berth replay --jobs jobs.csv --nodes 72x8 --compare config=strict.yaml --report out.html
  berth replay --history history.db --since 30d -f queues.yaml`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			paceCollections()
			if err := jobs.load(cmd); err != nil {
				return err
			}
			trials, err := prepareTrials(cmd, &jobs, first, changes)
			if err != nil {
				return err
			}
			if err := files.check(jobs.files(), trials); err != nil {
				return err
			}
			if files.runs != "" {
				first.input.Runs = replay.NewRuns()
			}
			runs := play(trials)
			// The files come first, since a reader of the output may leave early.
			return errors.Join(files.write(jobs.name(), runs, first.input.Runs), output.write(cmd.OutOrStdout(), runs[0].Report))
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&jobs.csv, "jobs", "", "a CSV file of jobs, with at least the columns submit, duration and gpus, or the output of sacct --parsable2")
	jobs.history.addTo(flags, "")
	flags.AddFlagSet(first.flags)
	flags.StringArrayVar(&changes, "compare", nil, "replay again with this `FLAG=VALUE`, as in config=other.yaml or nodes=80x8; repeat it to change several")
	flags.StringVar(&files.report, "report", "", "also write a page of charts to this HTML `file`")
	flags.StringVar(&files.runs, "runs", "", "also write a row for each run of a pod to this CSV `file`")
	output.addFlag(cmd, "the report's form")
	cmd.MarkFlagsMutuallyExclusive("jobs", "history")
	return cmd
}

// replayFiles are the names of those that a replay is to write, if any.
type replayFiles struct{ report, runs string }

// check comes before a replay, which may take minutes.
func (f replayFiles) check(used []string, trials []*trial) error {
	for _, t := range trials {
		used = append(used, t.files()...)
	}
	return cmp.Or(checkOutput("report", f.report, used), checkOutput("runs", f.runs, append(used, f.report)))
}

func (f replayFiles) write(jobs string, runs []page.Run, podRuns *replay.Runs) (err error) {
	if f.report != "" {
		var drawn bytes.Buffer
		if err = page.Write(&drawn, filepath.Base(jobs), runs...); err == nil {
			err = userfile.WriteFile(f.report, drawn.Bytes(), 0o666)
		}
	}
	if f.runs != "" {
		err = errors.Join(err, userfile.WriteFile(f.runs, podRuns.Bytes(), 0o666))
	}
	return err
}

// prepareTrials reads all input before the first replay, so that a mistake shows at once.
func prepareTrials(cmd *cobra.Command, jobs *jobSource, first *trial, changes []string) ([]*trial, error) {
	var told []string
	prepare := func(t, earlier *trial) error {
		err := t.prepare(cmd, jobs, earlier)
		for _, note := range slices.Concat(t.unread, t.notes) {
			if !slices.Contains(told, note) {
				cmd.PrintErrln(note)
				told = append(told, note)
			}
		}
		return err
	}
	if err := prepare(first, nil); err != nil || len(changes) == 0 {
		return []*trial{first}, err
	}
	second, err := first.changed(changes)
	if err == nil {
		err = prepare(second, first)
	}
	if err != nil {
		return nil, fmt.Errorf("--compare: %w", err)
	}
	return []*trial{first, second}, nil
}

// play runs the trials one after the other, since they share the plugins.
func play(trials []*trial) (runs []page.Run) {
	bar := newProgressBar(len(trials) * len(trials[0].input.Trace.Jobs))
	for i, t := range trials {
		t.input.Finished = func() { _ = bar.Add(1) }
		run := page.Run{Settings: t.String(), Notes: t.notes, Report: replay.Run(t.engine, t.input)}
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
