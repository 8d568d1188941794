package dashboard

import (
	"context"
	"errors"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"k8s.io/client-go/dynamic"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	resourcev1 "k8s.io/client-go/kubernetes/typed/resource/v1"
	"k8s.io/client-go/rest"

	"berth.dev/berth/internal/feed"
)

const discoveryTimeout = 15 * time.Second

type clients struct {
	core, devices rest.Interface
	custom        dynamic.Interface
}

func newClients(base *rest.Config) (*clients, error) {
	config := feed.Tuned(base)
	config.Timeout, config.WarningHandlerWithContext = 0, rest.NoWarnings{} // its requests are watches
	core, err1 := corev1.NewForConfig(config)
	devices, err2 := resourcev1.NewForConfig(config)
	custom, err3 := dynamic.NewForConfig(config)
	return &clients{core.RESTClient(), devices.RESTClient(), custom}, errors.Join(err1, err2, err3)
}

// mayServe asks discovery, which anyone may. A list is forbidden whether or not its resource exists.
func (c *clients) mayServe(ctx context.Context, v version) bool {
	if v.Group == "" {
		return true
	}
	ctx, cancel := context.WithTimeout(ctx, discoveryTimeout)
	defer cancel()
	var served metav1.APIResourceList
	if err := c.core.Get().AbsPath("/apis", v.Group, v.Version).Do(ctx).Into(&served); err != nil {
		return !apierrors.IsNotFound(err)
	}
	return slices.ContainsFunc(served.APIResources, func(r metav1.APIResource) bool { return r.Name == v.Resource })
}

func (c *clients) source(k *kind, v version, namespace string) feed.Source {
	if !k.scope {
		namespace = metav1.NamespaceAll
	}
	if k.isCustom {
		return feed.CustomWithin(c.custom, v.GroupVersionResource, namespace)
	}
	if v.Resource == "pods" {
		return feed.Pods(c.core, namespace)
	}
	client := c.core
	if v.Group != "" {
		client = c.devices
	}
	return feed.BuiltInWithin(client, v.Resource, namespace)
}
