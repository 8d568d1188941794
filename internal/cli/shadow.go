package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"

	"berth.dev/berth/internal/live"
)

// shadowMode is berth run's with --shadow.
type shadowMode struct {
	isOn   bool
	paths  []string
	policy policy
	output output
}

func (m *shadowMode) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&m.isOn, "shadow", false, "write nothing, and compare what berth would do with what the cluster's scheduler does")
	flags.StringArrayVarP(&m.paths, "filename", "f", nil, "with --shadow, Queues and Pools to try, in a file or a folder; may be repeated")
	m.output.addFlag(cmd, "with --shadow, the form of the summary at exit")
}

// prepare refuses the flags that would have no effect, and reads the queues.
func (m *shadowMode) prepare(cmd *cobra.Command, options *live.Options) (err error) {
	given := cmd.Flags().Changed
	if !m.isOn {
		if given("filename") || given("output") {
			return errors.New("-f and -o need --shadow")
		}
		return nil
	}
	elects, _ := cmd.Flags().GetBool("leader-elect") // it is defined
	for _, flag := range []string{"leader-elect", "lease-namespace", "lease-name", "lease-duration"} {
		if given(flag) && elects {
			return fmt.Errorf("--%s: a shadow holds no Lease", flag)
		}
	}
	if !given("scheduler-name") {
		options.SchedulerNames = append(options.SchedulerNames, corev1.DefaultSchedulerName)
	}
	m.policy, err = readPolicy(cmd, m.paths)
	return err
}

func (m *shadowMode) run(ctx context.Context, cmd *cobra.Command, cluster *rest.Config, options live.Options) error {
	summary, err := live.Shadow(ctx, cluster, options, m.policy.queues, m.policy.pools)
	if err != nil || summary == nil {
		return err
	}
	return m.output.write(cmd.OutOrStdout(), summary)
}
