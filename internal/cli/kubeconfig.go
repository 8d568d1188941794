package cli

import (
	"errors"

	"github.com/spf13/pflag"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// A kubeconfig is the way to a cluster. What is left empty is found as kubectl finds it.
type kubeconfig struct{ path, namespace string }

func (k *kubeconfig) addFlag(flags *pflag.FlagSet) {
	flags.StringVar(&k.path, "kubeconfig", "", "the kubeconfig file (default: as kubectl finds it, or the pod's service account)")
}

func (k *kubeconfig) load() (cluster *rest.Config, namespace string, err error) {
	rules, overrides := clientcmd.NewDefaultClientConfigLoadingRules(), &clientcmd.ConfigOverrides{}
	rules.ExplicitPath, overrides.Context.Namespace = k.path, k.namespace
	found := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, overrides)
	if cluster, err = found.ClientConfig(); clientcmd.IsEmptyConfig(err) {
		return nil, "", errors.New("there is no kubeconfig, and no token of a pod's service account")
	} else if err != nil {
		return nil, "", err
	}
	cluster.UserAgent = "berth/" + currentVersion()
	namespace, _, err = found.Namespace()
	return cluster, namespace, err
}
