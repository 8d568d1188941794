package cli

import (
	"maps"
	"slices"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"

	"berth.dev/berth/internal/ingest"
	"berth.dev/berth/internal/manifest"
	"berth.dev/berth/internal/sim"
)

func simulateCommand(setup *setup) *cobra.Command {
	var (
		paths          []string
		schedulerNames []string
		output         = tableOutput
		now            time.Time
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
			set, err := manifest.Read(paths, cmd.InOrStdin())
			if err != nil {
				return err
			}
			translator := set.Translator(schedulerNames)
			for _, note := range set.Notes {
				cmd.PrintErrln(note)
			}
			if output == tableOutput {
				noteUnused(cmd, set, translator)
			}
			if now.IsZero() {
				now = set.Time(time.Now())
			}
			return output.write(cmd.OutOrStdout(), sim.Simulate(e, set.Objects, translator, now))
		},
	}
	flags := cmd.Flags()
	flags.StringArrayVarP(&paths, "filename", "f", nil, "a file, a folder, or - for standard input; may be repeated")
	setup.addFlag(flags)
	addSchedulerNames(flags, &schedulerNames)
	flags.VarP(&output, "output", "o", "table, json or yaml")
	flags.TimeVar(&now, "now", time.Time{}, []string{time.RFC3339}, "the time on the clock, as in 2030-01-31T12:00:00Z (default: a snapshot's time, or else the present)")
	cobra.CheckErr(cmd.MarkFlagRequired("filename"))
	return cmd
}

// noteUnused tells people of input that has no effect, which is often why a report looks empty.
func noteUnused(cmd *cobra.Command, set *manifest.Set, translator ingest.Translator) {
	others := map[string]int{}
	for _, object := range set.Objects {
		if pod, is := object.(*corev1.Pod); is && pod.Spec.NodeName == "" && !translator.Schedules(pod) {
			others[pod.Spec.SchedulerName]++
		}
	}
	for _, name := range slices.Sorted(maps.Keys(others)) {
		cmd.PrintErrf("Pods left to the scheduler %q: %d. To place them, add --scheduler-name.\n", name, others[name])
	}
	for _, kind := range slices.Sorted(maps.Keys(set.Skipped)) {
		cmd.PrintErrf("Objects of kind %q skipped: %d.\n", kind, set.Skipped[kind])
	}
}
