package cli

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/klog/v2"

	"berth.dev/berth/internal/history"
	"berth.dev/berth/internal/live"
	"berth.dev/berth/internal/monitor"
	"berth.dev/berth/internal/server"
)

func recordCommand() *cobra.Command {
	var (
		kubeconfig kubeconfig
		path       string
		retention  time.Duration
		serve      server.Addresses
		log        = monitor.Log{Format: monitor.Text}
	)
	cmd := &cobra.Command{
		Use:   "record --history FILE",
		Short: "Keep what runs on a cluster in a file, under any scheduler",
		Long:  "Keep each pod's submission, run and end in an SQLite file, for berth usage and berth replay. It only reads the cluster.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if serve.Secure == "" && serve.CertFile != "" {
				return errors.New("--tls-cert-file needs --secure-listen")
			}
			if 0 < retention && retention < time.Hour { // 400 is seconds, and 12m is no year
				return fmt.Errorf("--retention: %s would delete nearly all of the history; give an hour or more, as in 400d", retention)
			}
			log.Out = cmd.ErrOrStderr()
			logger := log.Logger()
			klog.SetSlogLogger(logger)
			if os.Getenv("GOGC") == "" {
				debug.SetGCPercent(50) // no one waits for it, so memory counts for more than time
			}
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			cluster, _, err := kubeconfig.load()
			if err != nil {
				return fmt.Errorf("no cluster to record: %w", err)
			}
			file, err := history.OpenToRecord(ctx, path)
			if err != nil {
				return err
			}
			stopServing := func() {}
			defer func() {
				stopServing()
				err = errors.Join(err, file.Close())
			}()
			recorder, err := history.NewRecorder(ctx, file, retention)
			if err != nil {
				return err
			}
			return live.Record(ctx, cluster, recorder, logger, func() error {
				if logger.Info("recording", "history", path); serve.Secure == "" {
					return nil
				}
				stop, err := server.Aggregate(ctx, cluster, serve, history.Handler(file, logger), logger)
				if err == nil {
					stopServing = stop
				}
				return err
			})
		},
	}
	flags := cmd.Flags()
	kubeconfig.addFlag(flags)
	flags.StringVar(&path, "history", "", "the `file` to keep it in, which is made if there is none")
	durationVar(flags, &retention, "retention", 0, "forget what ended this long ago, as in 400d (default: never)")
	flags.StringVar(&serve.Secure, "secure-listen", "", "an address that serves the history to the cluster's API server, as an aggregated API")
	flags.StringVar(&serve.CertFile, "tls-cert-file", "", "the certificate for --secure-listen (default: a self-signed one)")
	flags.StringVar(&serve.KeyFile, "tls-key-file", "", "that certificate's key")
	flags.Var(&log.Format, "log-format", "text or json")
	cmd.MarkFlagsRequiredTogether("tls-cert-file", "tls-key-file")
	cobra.CheckErr(cmd.MarkFlagRequired("history"))
	return cmd
}
