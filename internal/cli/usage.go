package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/history"
	"berth.dev/berth/internal/text"
)

// inCluster is the value of --history for the one that the cluster serves.
const inCluster = "cluster"

// historyFlags say which history to read, and which part of it.
type historyFlags struct {
	kubeconfig
	path  string
	query history.Query
}

func (f *historyFlags) addTo(flags *pflag.FlagSet, unset string) {
	f.addFlag(flags)
	flags.StringVar(&f.path, "history", unset, "a `file` from berth record, or "+inCluster+" for the one that the cluster serves")
	flags.Func("since", "leave out what came before this `time`: a date in UTC such as 2030-01-31, or how long ago, such as 30d", moment(&f.query.Since))
	flags.Func("until", "leave out what came from this `time` on", moment(&f.query.Until))
}

func moment(into *time.Time) func(string) error {
	return func(given string) error {
		for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", time.DateTime, "2006-01-02T15:04", "2006-01-02 15:04", time.DateOnly, "2006-01"} {
			if at, err := time.Parse(layout, given); err == nil && at.Unix() > 0 {
				*into = at
				return nil
			}
		}
		ago, err := v1alpha1.ParseDuration(given)
		if *into = time.Now().Add(-ago); err != nil || strings.Trim(given, "0123456789") == "" { // it could be a year
			return errors.New("is neither a time such as 2030-01-31 or 2030-01-31T12:00:00+01:00, nor a length of time such as 30d")
		}
		return nil
	}
}

// read hands use the history, and the kubeconfig's namespace if it is the cluster's.
func (f *historyFlags) read(cmd *cobra.Command, use func(ctx context.Context, from history.Reader, namespace string) error) (err error) {
	if q := f.query; !q.Until.IsZero() && !q.Since.Before(q.Until) {
		return errors.New("--since must be before --until")
	}
	if f.path == inCluster {
		cluster, namespace, err := f.load()
		if err != nil {
			return fmt.Errorf("no cluster to ask, and no file given with --history: %w", err)
		}
		client, err := history.NewClient(cluster)
		if err == nil {
			err = use(cmd.Context(), client, namespace)
		}
		if err != nil {
			return errors.New(text.Printable(err.Error())) // it may quote the server
		}
		return nil
	}
	if flag := givenConnectionFlag(cmd.Flags()); flag != "" {
		return fmt.Errorf("--history names a file, so --%s has no use", flag)
	}
	file, err := history.Open(cmd.Context(), f.path)
	if err != nil {
		return err
	}
	return errors.Join(use(cmd.Context(), file, f.given.Context.Namespace), file.Close())
}

func givenConnectionFlag(flags *pflag.FlagSet) (name string) {
	flags.Visit(func(flag *pflag.Flag) {
		if _, is := flag.Annotations[connectionFlag]; is {
			name = flag.Name
		}
	})
	return name
}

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
				if note := usage.GapNote(); note != "" {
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
