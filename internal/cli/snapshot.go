package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"berth.dev/berth/internal/snapshot"
	"berth.dev/berth/internal/text"
	"berth.dev/berth/internal/userfile"
)

type snapshotOptions struct {
	kubeconfig kubeconfig
	paths      []string
	redact     bool
	keep       []string
	keyFile    string
}

func snapshotCommand() *cobra.Command {
	var options snapshotOptions
	cmd := &cobra.Command{
		Use:   "snapshot",
		Short: "Print a cluster's scheduling state, with no environment, commands, images or secrets",
		Example: `  berth snapshot > cluster.json
  berth simulate -f cluster.json -f change.yaml
  berth snapshot --redact --key names.json > shareable.json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return options.run(cmd) },
	}
	flags := cmd.Flags()
	options.kubeconfig.addFlag(flags)
	flags.StringArrayVarP(&options.paths, "filename", "f", nil, "take manifests, a dump or a snapshot in place of a cluster; may be repeated")
	flags.BoolVar(&options.redact, "redact", false, "replace every name")
	flags.StringSliceVar(&options.keep, "keep", nil, "with --redact, a name or a label's key to leave as it is; may be repeated")
	flags.StringVar(&options.keyFile, "key", "", "with --redact, a file in which to save the real name for each new one")
	return cmd
}

func (o *snapshotOptions) run(cmd *cobra.Command) error {
	if !o.redact && (len(o.keep) > 0 || o.keyFile != "") {
		return errors.New("--keep and --key need --redact")
	}
	if err := refuseConnection(cmd.Flags()); err != nil && len(o.paths) > 0 {
		return err
	}
	source, files, err := o.source(cmd)
	if err != nil {
		return err
	}
	if err := checkOutput("key", o.keyFile, files); err != nil {
		return err
	}
	if !o.redact {
		return snapshot.Write(cmd.OutOrStdout(), source)
	}
	key, err := snapshot.WriteRedacted(cmd.OutOrStdout(), source, o.keep)
	if err != nil || o.keyFile == "" {
		return err
	}
	content, err := json.MarshalIndent(key, "", "  ")
	if err != nil {
		return err
	}
	return userfile.WriteFile(o.keyFile, append(content, '\n'), 0o600)
}

// source also returns the files that it has read.
func (o *snapshotOptions) source(cmd *cobra.Command) (snapshot.Source, []string, error) {
	if len(o.paths) > 0 {
		set, err := readManifests(cmd, o.paths)
		if err != nil {
			return snapshot.Source{}, nil, err
		}
		return snapshot.FromManifests(set, time.Now()), set.Files, nil
	}
	cluster, _, err := o.kubeconfig.load()
	if err != nil {
		return snapshot.Source{}, nil, fmt.Errorf("no cluster to save: %w", err)
	}
	source, err := snapshot.FromCluster(cmd.Context(), cluster, func(err error) { cmd.PrintErrln("Left out:", text.Printable(err.Error())) })
	return source, o.kubeconfig.files(), err
}
