package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"berth.dev/berth/internal/history"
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
			return printable(err)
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

// files returns those that read depends on.
func (f *historyFlags) files() []string {
	if f.path == inCluster {
		return f.kubeconfig.files()
	}
	return history.Files(f.path)
}

func givenConnectionFlag(flags *pflag.FlagSet) (name string) {
	flags.Visit(func(flag *pflag.Flag) {
		if _, is := flag.Annotations[connectionFlag]; is {
			name = flag.Name
		}
	})
	return name
}
