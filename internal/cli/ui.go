package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/web/dashboard"
)

type uiFlags struct {
	dashboard.Options
	kubeconfig kubeconfig
	paths      []string
	simulate   bool
}

func uiCommand(setup *setup) *cobra.Command {
	var (
		given   uiFlags
		address string
	)
	cmd := &cobra.Command{
		Use:   "ui",
		Short: "Serve a dashboard of a cluster, a snapshot or some manifests",
		Example: `  berth ui
  berth ui -f examples/
  berth snapshot | berth ui -f - -f job.yaml --simulate`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			listener, err := dashboard.Listen(cmd.Context(), address)
			if err != nil {
				return fmt.Errorf("--listen: %w", err)
			}
			defer listener.Close()
			board, err := given.board(cmd, setup)
			if err != nil {
				return err
			}
			debug.FreeOSMemory() // whole objects that were read from files
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			fmt.Fprintln(cmd.OutOrStdout(), "The dashboard is at", listener.URL())
			return board.Serve(ctx, listener)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&address, "listen", "127.0.0.1:8484", "the address to serve on, which must be on loopback; port 0 picks a free one")
	flags.StringArrayVarP(&given.paths, "filename", "f", nil, "show a file, a folder, or - for standard input, and not a cluster; may be repeated")
	flags.BoolVar(&given.simulate, "simulate", false, "with -f, show what berth would do next, even if the objects have a status from it")
	flags.StringVar(&given.RackLabel, "rack-label", "", "the node label to group the map by (default: the one that the scheduler packs by)")
	setup.addFlag(flags)
	addSchedulerNames(flags, &given.SchedulerNames)
	given.kubeconfig.addFlag(flags)
	given.kubeconfig.addNamespaceFlag(flags, "the namespace to read, of the kinds that you may not list across the cluster")
	return cmd
}

func (f *uiFlags) board(cmd *cobra.Command, setup *setup) (*dashboard.Board, error) {
	settings, err := setup.file.Read()
	if err != nil {
		return nil, err
	}
	if f.RackLabel = cmp.Or(f.RackLabel, settings.Topology.RackLabel); len(f.paths) == 0 {
		return f.follow(cmd.Context(), slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil)))
	}
	if err := refuseConnection(cmd.Flags()); err != nil {
		return nil, err
	}
	set, err := readManifests(cmd, f.paths)
	if err != nil {
		return nil, err
	}
	f.Source = strings.Join(f.paths, ", ")
	if f.Source == "-" {
		f.Source = "standard input"
	}
	f.SchedulerNames = schedulersOf(cmd, set, f.SchedulerNames)
	now := set.Time(time.Now())
	if !f.simulate && dashboard.HasStatus(set) {
		return dashboard.Load(set, now, f.Options), nil
	}
	f.Notes = inputNotes(cmd, set, set.Translator(f.SchedulerNames))
	return dashboard.Simulate(engine.New(settings, setup.plugins...), set, now, f.Options), nil
}

func (f *uiFlags) follow(ctx context.Context, log *slog.Logger) (*dashboard.Board, error) {
	if f.simulate {
		return nil, errors.New("--simulate needs -f; for a cluster, run: berth snapshot | berth ui -f - --simulate")
	}
	cluster, namespace, err := f.kubeconfig.load()
	if err != nil {
		return nil, fmt.Errorf("no cluster to show, and no -f: %w", err)
	}
	f.Source = cluster.Host
	if all, err := f.kubeconfig.find().RawConfig(); err == nil && f.kubeconfig.given.ClusterInfo.Server == "" {
		f.Source = cmp.Or(f.kubeconfig.given.CurrentContext, all.CurrentContext, cluster.Host)
	}
	board, err := dashboard.Follow(ctx, cluster, namespace, f.Options, log)
	if err != nil {
		return nil, fmt.Errorf("cannot read the cluster: %w", err)
	}
	return board, nil
}
