package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"berth.dev/berth/internal/history"
)

func usageCommand() *cobra.Command {
	var (
		given      historyFlags
		form       string
		everywhere bool
	)
	cmd := &cobra.Command{
		Use:   "usage",
		Short: "Show the GPU-hours that were used, borrowed and lost, and the waits",
		Example: `  berth usage --since 7d --by user
  berth usage -A --since 2030-01 --until 2030-02 --by queue,pool -o csv
  berth usage --history history.db`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			var output output
			isCSV := strings.EqualFold(form, "csv")
			if !isCSV && output.Set(form) != nil {
				return errors.New("-o: the formats are table, csv, json and yaml")
			}
			if err := history.CheckDimensions(given.query.By); err != nil {
				return fmt.Errorf("--by: %w", err)
			}
			return given.read(cmd, func(ctx context.Context, from history.Reader, namespace string) error {
				if !everywhere {
					given.query.Namespace = namespace
				}
				usage, err := from.Usage(ctx, given.query)
				if err != nil {
					return err
				}
				for _, note := range usage.Notes(given.query) {
					cmd.PrintErrln(note)
				}
				if isCSV {
					return usage.WriteCSV(cmd.OutOrStdout())
				}
				return output.write(cmd.OutOrStdout(), usage)
			})
		},
	}
	flags := cmd.Flags()
	given.addTo(flags, inCluster)
	given.addNamespaceFlag(flags, "the namespace (default: the kubeconfig's, or all of a file's)")
	flags.BoolVarP(&everywhere, "all-namespaces", "A", false, "count every namespace")
	flags.StringSliceVar(&given.query.By, "by", history.Dimensions[:1], "what to group by: any of "+strings.Join(history.Dimensions, ", "))
	flags.StringVarP(&form, "output", "o", string(tableOutput), "the answer's form: table, csv, json or yaml")
	return cmd
}
