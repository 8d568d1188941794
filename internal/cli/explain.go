package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"berth.dev/berth/internal/explain"
)

// completionTimeout keeps a cluster that does not answer from hanging a shell.
const completionTimeout = 5 * time.Second

// askFlags are those of a command that only reads what berth has written.
type askFlags struct {
	kubeconfig
	output output
}

func explainCommand() *cobra.Command {
	var given askFlags
	cmd := &cobra.Command{
		Use:   "explain [KIND/]NAME",
		Short: "Say why a gang, pod or job waits, and who evicted it",
		Long: `Say why a gang, pod or job waits, what would let it start, and who evicted it.

KIND is gang, podgroup, pod, job, deployment, statefulset, any kind that owns a gang,
or claimant for the reference that a victim was given. It needs only your own read access.`,
		Example: `  berth explain train
  berth explain job/train -n research -o yaml
  berth explain claimant/c3f9c2a71b0de`,
		Args: oneSubject,
		RunE: func(cmd *cobra.Command, args []string) error {
			subject, err := explain.ParseSubject(args...)
			if err != nil {
				return err
			}
			return given.answer(cmd, func(client *explain.Client, namespace string) (report, error) {
				return client.Explain(cmd.Context(), namespace, subject)
			})
		},
	}
	given.addTo(cmd, (*explain.Client).CompleteSubject)
	return cmd
}

func oneSubject(_ *cobra.Command, args []string) error {
	if len(args) == 0 || len(args) > 2 {
		return errors.New("name one gang, pod or job")
	}
	return nil
}

func statusCommand() *cobra.Command {
	var given askFlags
	var everywhere bool
	cmd := &cobra.Command{
		Use:   "status [QUEUE]",
		Short: "Show the queues against their promises, and who runs and waits",
		Example: `  berth status
  berth status research --all-namespaces`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return given.answer(cmd, func(client *explain.Client, namespace string) (report, error) {
				if everywhere {
					namespace = ""
				}
				return client.Status(cmd.Context(), namespace, strings.Join(args, ""))
			})
		},
	}
	cmd.Flags().BoolVarP(&everywhere, "all-namespaces", "A", false, "list the gangs of every namespace")
	given.addTo(cmd, (*explain.Client).CompleteQueue)
	return cmd
}

// A completer returns the names that start with what has been typed.
type completer func(client *explain.Client, ctx context.Context, namespace, typed string) ([]string, error)

func (f *askFlags) addTo(cmd *cobra.Command, argument completer) {
	f.output.addFlag(cmd, "the answer's form")
	f.addConnection(cmd, argument)
}

func (f *askFlags) addConnection(cmd *cobra.Command, argument completer) {
	flags := cmd.Flags()
	f.addFlag(flags)
	f.addNamespaceFlag(flags, "the namespace (default: the kubeconfig's)")
	cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return f.completion(argument)(cmd, args, typed)
	}
	cobra.CheckErr(errors.Join(
		cmd.RegisterFlagCompletionFunc("namespace", f.completion((*explain.Client).CompleteNamespace)),
		cmd.RegisterFlagCompletionFunc("context", f.completeContext),
	))
}

func (f *askFlags) connect() (*explain.Client, string, error) {
	cluster, namespace, err := f.load()
	if err != nil {
		return nil, "", fmt.Errorf("no cluster to ask: %w", err)
	}
	client, err := explain.NewClient(cluster)
	return client, namespace, err
}

func (f *askFlags) answer(cmd *cobra.Command, ask func(client *explain.Client, namespace string) (report, error)) error {
	client, namespace, err := f.connect()
	if err != nil {
		return err
	}
	answer, err := ask(client, namespace)
	if err != nil {
		return printable(err)
	}
	return f.output.write(cmd.OutOrStdout(), answer)
}

func (f *askFlags) completion(complete completer) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
		defer cancel()
		var names []string
		client, namespace, err := f.connect()
		if err == nil {
			names, err = complete(client, ctx, namespace, typed)
		}
		if err != nil {
			cobra.CompDebugln(err.Error(), false)
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	}
}

func (f *askFlags) completeContext(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	config, _ := f.find().RawConfig() // one that cannot be read has no contexts
	return slices.Sorted(maps.Keys(config.Contexts)), cobra.ShellCompDirectiveNoFileComp
}
