package cli

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/klog/v2"

	"berth.dev/berth/internal/live"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/monitor"
)

func runCommand(setup *setup) *cobra.Command {
	var (
		options     = live.Options{Plugins: setup.plugins}
		kubeconfig  kubeconfig
		leaderElect bool
		shadow      shadowMode
		log         = monitor.Log{Format: monitor.Text}
	)
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Schedule a cluster",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if d := options.LeaseDuration; d < 2*time.Second || d%time.Second != 0 {
				return fmt.Errorf("--lease-duration: %s is not a whole number of seconds, from 2 up", d)
			}
			if err := shadow.prepare(cmd, &options); err != nil {
				return err
			}
			log.Out = cmd.ErrOrStderr()
			options.Log, options.Monitor = log.Logger(), monitor.New(log, currentVersion())
			klog.SetSlogLogger(options.Log)
			host, _ := os.Hostname() // the random part is enough
			options.Identity = fmt.Sprintf("%.100s_%.8s", host, rand.Text())
			if !leaderElect {
				if slices.ContainsFunc([]string{"lease-namespace", "lease-name", "lease-duration"}, cmd.Flags().Changed) {
					return errors.New("the --lease flags have no use with --leader-elect=false")
				}
				options.Lease = model.Key{}
			}
			paceCollections()
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			if options.Config, err = setup.file.Watch(ctx, options.Log); err != nil {
				return err
			}
			cluster, _, err := kubeconfig.load()
			if err != nil {
				return fmt.Errorf("no cluster to schedule: %w", err)
			}
			if shadow.isOn {
				return shadow.run(ctx, cmd, cluster, options)
			}
			return live.Run(ctx, cluster, options)
		},
	}
	flags := cmd.Flags()
	kubeconfig.addFlag(flags)
	setup.addFlag(flags)
	shadow.addFlags(cmd)
	addSchedulerNames(flags, &options.SchedulerNames)
	flags.BoolVar(&leaderElect, "leader-elect", true, "schedule only while holding a Lease, so that several replicas can run")
	flags.StringVar(&options.Lease.Namespace, "lease-namespace", "kube-system", "the Lease's namespace")
	flags.StringVar(&options.Lease.Name, "lease-name", "berth", "the Lease's name")
	durationVar(flags, &options.LeaseDuration, "lease-duration", 15*time.Second, "how long a standby waits for a leader that has stopped answering")
	flags.StringVar(&options.Serve.Plain, "listen", "127.0.0.1:8080", "the address that serves /healthz and /readyz, and on loopback /metrics and /debug/pprof too")
	flags.StringVar(&options.Serve.Secure, "secure-listen", "", "an address that serves /metrics and /debug/pprof over TLS, to those whom Kubernetes authorizes")
	flags.StringVar(&options.Serve.CertFile, "tls-cert-file", "", "the certificate for --secure-listen (default: a self-signed one)")
	flags.StringVar(&options.Serve.KeyFile, "tls-key-file", "", "that certificate's key")
	cmd.MarkFlagsRequiredTogether("tls-cert-file", "tls-key-file")
	flags.Var(&log.Format, "log-format", "text or json")
	flags.BoolVarP(&log.Verbose, "verbose", "v", false, "also log each pod that is bound or evicted")
	return cmd
}
