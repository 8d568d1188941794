package cli

import (
	"time"

	"github.com/spf13/cobra"

	"berth.dev/berth/internal/sim"
)

func simulateCommand(setup *setup) *cobra.Command {
	var (
		paths          []string
		schedulerNames []string
		output         output
		now            time.Time
		period         time.Duration
	)
	cmd := &cobra.Command{
		Use:   "simulate -f FILE|DIR|-",
		Short: "Show what berth would do with some manifests, a snapshot, or a dump of a cluster",
		Example: `  berth simulate -f examples/
  berth snapshot | berth simulate -f - -f job.yaml`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			e, err := setup.newEngine()
			if err != nil {
				return err
			}
			set, err := readManifests(cmd, paths)
			if err != nil {
				return err
			}
			translator := set.Translator(schedulersOf(cmd, set, schedulerNames))
			if output == tableOutput {
				for _, note := range inputNotes(cmd, set, translator) {
					cmd.PrintErrln(note)
				}
			}
			if now.IsZero() {
				now = set.Time(time.Now())
			}
			return output.write(cmd.OutOrStdout(), sim.Simulate(e, set.Objects, translator, now, period))
		},
	}
	flags := cmd.Flags()
	flags.StringArrayVarP(&paths, "filename", "f", nil, "a file, a folder, or - for standard input; may be repeated")
	setup.addFlag(flags)
	addSchedulerNames(flags, &schedulerNames)
	output.addFlag(cmd, "the report's form")
	flags.TimeVar(&now, "now", time.Time{}, []string{time.RFC3339}, "the time on the clock, as in 2030-01-31T12:00:00Z (default: a snapshot's time, or else the present)")
	durationVar(flags, &period, "for", 0, "how long the clock runs, as in 1h; by default it stands still")
	cobra.CheckErr(cmd.MarkFlagRequired("filename"))
	return cmd
}
