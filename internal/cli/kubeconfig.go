package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// With no kubeconfig, kubectl tries localhost:8080. That is where berth itself listens, and an error is clearer.
func init() { clientcmd.ClusterDefaults.Server = "" }

// connectionFlag annotates kubectl's flags, which help lists apart from a command's own.
const connectionFlag = "berth.dev/connection"

// A kubeconfig is the way to a cluster: kubectl's flags, and for what they leave open, kubectl's defaults.
type kubeconfig struct {
	given *genericclioptions.ConfigFlags
	// namespace is the value of --namespace.
	namespace string
}

// addFlag adds all of kubectl's flags but --namespace, which not every command has a use for.
func (k *kubeconfig) addFlag(flags *pflag.FlagSet) {
	k.given = genericclioptions.NewConfigFlags(true)
	k.given.Namespace, k.given.CacheDir = nil, nil // berth does no discovery, so it caches nothing
	connection := pflag.NewFlagSet("", pflag.ContinueOnError)
	k.given.AddFlags(connection)
	connection.VisitAll(func(flag *pflag.Flag) { flag.Annotations = map[string][]string{connectionFlag: nil} })
	flags.AddFlagSet(connection)
	k.given.Namespace = &k.namespace
}

func (k *kubeconfig) addNamespaceFlag(flags *pflag.FlagSet, usage string) {
	flags.StringVarP(&k.namespace, "namespace", "n", "", usage)
}

func (k *kubeconfig) load() (cluster *rest.Config, namespace string, err error) {
	found := k.given.ToRawKubeConfigLoader()
	if cluster, err = found.ClientConfig(); clientcmd.IsEmptyConfig(err) {
		return nil, "", errors.New("there is no kubeconfig, and no token of a pod's service account")
	} else if err != nil {
		return nil, "", err
	}
	if *k.given.Impersonate != "" && cluster.Impersonate.UserName == "" {
		return nil, "", errors.New("--as needs a kubeconfig") // client-go drops it from a service account's settings
	}
	cluster.UserAgent = "berth/" + currentVersion()
	namespace, _, err = found.Namespace()
	return cluster, namespace, err
}

// refuseConnection is for a command that was given files in the place of a cluster.
func refuseConnection(flags *pflag.FlagSet) (err error) {
	flags.Visit(func(flag *pflag.Flag) {
		if _, is := flag.Annotations[connectionFlag]; is || flag.Name == "namespace" {
			err = fmt.Errorf("-f reads files, so --%s has no use", flag.Name)
		}
	})
	return err
}

func listConnectionFlagsApart(root *cobra.Command) {
	cobra.AddTemplateFunc("flagUsages", flagUsages)
	root.SetUsageTemplate(strings.ReplaceAll(root.UsageTemplate(), "Flags.FlagUsages", "Flags | flagUsages"))
}

// flagUsages lists a command's own flags, and then kubectl's.
func flagUsages(flags *pflag.FlagSet) string {
	var own, connection pflag.FlagSet
	flags.VisitAll(func(flag *pflag.Flag) {
		if _, is := flag.Annotations[connectionFlag]; is {
			connection.AddFlag(flag)
		} else {
			own.AddFlag(flag)
		}
	})
	if !connection.HasFlags() {
		return own.FlagUsages()
	}
	return own.FlagUsages() + "\nFlags that find the cluster, as in kubectl:\n" + connection.FlagUsages()
}
