package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"

	"berth.dev/berth/internal/signals"
)

// signalTimeout keeps an API server that does not answer from stalling a training loop.
const signalTimeout = 30 * time.Second

type signalFlags struct {
	kubeconfig
	pod, gang string
}

func signalCommand() *cobra.Command {
	var given signalFlags
	cmd := &cobra.Command{
		Use:   "signal",
		Short: "Tell berth that a workload is busy, or has saved its work",
		Long:  "Tell berth that a workload is busy, or has saved its work. In a pod, the signal is about that pod unless a flag names another.",
		Args:  cobra.NoArgs,
		RunE:  func(*cobra.Command, []string) error { return errors.New("say which signal: busy or checkpointed") },
	}
	flags := cmd.PersistentFlags()
	given.addFlag(flags)
	flags.StringVar(&given.pod, "pod", "", "the pod to signal for (default: the one that this runs in)")
	flags.StringVar(&given.gang, "gang", "", "the Gang to signal for, which covers all of its pods")
	given.addNamespaceFlag(flags, "the namespace of --pod or --gang (default: this pod's, or the kubeconfig's)")
	cmd.MarkFlagsMutuallyExclusive("pod", "gang")
	cmd.AddCommand(busyCommand(&given), checkpointedCommand(&given))
	return cmd
}

func busyCommand(given *signalFlags) *cobra.Command {
	var length time.Duration
	cmd := &cobra.Command{
		Use:   "busy --for DURATION",
		Short: "Hold off evictions for a time",
		Example: `  berth signal busy --for 2m
  berth signal busy --for 0 --gang train -n research`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return given.send(cmd, func(ctx context.Context, cluster *rest.Config, target signals.Target) error {
				return signals.Busy(ctx, cluster, target, length)
			})
		},
	}
	durationVar(cmd.Flags(), &length, "for", 0, "how long from now, as in 90s or 2m; 0 ends the lease")
	cobra.CheckErr(cmd.MarkFlagRequired("for"))
	return cmd
}

func checkpointedCommand(given *signalFlags) *cobra.Command {
	return &cobra.Command{
		Use:   "checkpointed",
		Short: "Report that the gang's work so far is saved",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return given.send(cmd, signals.Checkpointed) },
	}
}

func (f *signalFlags) send(cmd *cobra.Command, signal func(context.Context, *rest.Config, signals.Target) error) error {
	for _, flag := range []string{"pod", "gang"} {
		if given := cmd.Flag(flag); given.Changed && given.Value.String() == "" { // as from a variable that is unset
			return fmt.Errorf("--%s is empty", flag)
		}
	}
	cluster, namespace, err := f.load()
	if err != nil {
		return fmt.Errorf("no cluster to signal to: %w", err)
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), signalTimeout)
	defer cancel()
	target := signals.Target{Namespace: namespace, Name: cmp.Or(f.pod, f.gang), IsGang: f.gang != ""}
	if target.Name == "" {
		switch target, err = signals.OwnPod(ctx, cluster); {
		case errors.Is(err, signals.ErrNotAPod):
			return fmt.Errorf("%w, so give --pod or --gang", err)
		case err != nil:
			return err
		case f.given.Context.Namespace != "" && namespace != target.Namespace:
			return fmt.Errorf("this is %s, so --namespace %s needs --pod or --gang", target, namespace)
		}
	}
	return signal(ctx, cluster, target)
}
