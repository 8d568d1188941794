package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// connectionFlag annotates kubectl's flags, which help lists apart from a command's own.
const connectionFlag = "berth.dev/connection"

// A kubeconfig is the way to a cluster: kubectl's flags, and for what they leave open, kubectl's defaults.
// They come from client-go, since cli-runtime's bring in kustomize and Go's plugins, which double the binary.
type kubeconfig struct {
	path  string
	given clientcmd.ConfigOverrides
}

// addFlag adds all of kubectl's flags but --namespace, which not every command has a use for.
func (k *kubeconfig) addFlag(flags *pflag.FlagSet) {
	connection, names := pflag.NewFlagSet("", pflag.ContinueOnError), clientcmd.RecommendedConfigOverrideFlags("")
	names.ContextOverrideFlags.Namespace, names.ClusterOverrideFlags.APIServer.ShortName = clientcmd.FlagInfo{}, "s"
	clientcmd.BindOverrideFlags(&k.given, connection, names)
	connection.StringVar(&k.path, clientcmd.RecommendedConfigPathFlag, "", "Path to the kubeconfig file to use")
	connection.VisitAll(func(flag *pflag.Flag) { flag.Annotations = map[string][]string{connectionFlag: nil} })
	flags.AddFlagSet(connection)
}

func (k *kubeconfig) find() clientcmd.ClientConfig {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = k.path
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &k.given)
}

func (k *kubeconfig) files() []string { return k.find().ConfigAccess().GetLoadingPrecedence() }

func (k *kubeconfig) addNamespaceFlag(flags *pflag.FlagSet, usage string) {
	flags.StringVarP(&k.given.Context.Namespace, "namespace", "n", "", usage)
}

func (k *kubeconfig) load() (cluster *rest.Config, namespace string, err error) {
	found := k.find()
	if cluster, err = found.ClientConfig(); clientcmd.IsEmptyConfig(err) {
		return nil, "", errors.New("there is no kubeconfig, and no token of a pod's service account")
	} else if err != nil {
		return nil, "", err
	}
	if k.given.AuthInfo.Impersonate != "" && cluster.Impersonate.UserName == "" {
		return nil, "", errors.New("--as needs a kubeconfig") // client-go drops it from a service account's settings
	}
	cluster.UserAgent = "berth/" + currentVersion()
	namespace, _, err = found.Namespace()
	return cluster, namespace, err
}

// refuseConnection is for a command that was given files in the place of a cluster.
func refuseConnection(flags *pflag.FlagSet) error {
	name := givenConnectionFlag(flags)
	if flags.Changed("namespace") {
		name = "namespace"
	}
	if name != "" {
		return fmt.Errorf("-f reads files, so --%s has no use", name)
	}
	return nil
}

// listConnectionFlagsApart leaves kubectl's flags out of each command's usage, and lists them after it. A usage
// template would do that too, but see package report for what a template costs.
func listConnectionFlagsApart(root *cobra.Command) {
	usage := root.UsageFunc()
	root.SetUsageFunc(func(cmd *cobra.Command) error {
		var connection pflag.FlagSet
		setApart := func(flag *pflag.Flag) {
			if _, is := flag.Annotations[connectionFlag]; is {
				connection.AddFlag(new(*flag))
				flag.Hidden = true
			}
		}
		cmd.LocalFlags().VisitAll(setApart)
		cmd.InheritedFlags().VisitAll(setApart)
		err := usage(cmd)
		if connection.HasAvailableFlags() {
			cmd.Print("\nFlags that find the cluster, as in kubectl:\n", connection.FlagUsages())
		}
		return err
	})
}
