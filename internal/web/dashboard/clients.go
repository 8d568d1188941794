package dashboard

import (
	"context"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"k8s.io/client-go/rest"

	"berth.dev/berth/internal/feed"
	"berth.dev/berth/internal/kinds"
)

const discoveryTimeout = 15 * time.Second

type clients struct{ feed.Reader }

func newClients(base *rest.Config) (*clients, error) {
	config := feed.Tuned(base)
	config.Timeout, config.WarningHandlerWithContext = 0, rest.NoWarnings{} // its requests are watches
	reader, err := feed.NewReader(config)
	return &clients{reader}, err
}

// mayServe asks discovery, which anyone may. A list is forbidden whether or not its resource exists.
func (c *clients) mayServe(ctx context.Context, v kinds.Kind) bool {
	if v.Group == "" {
		return true
	}
	ctx, cancel := context.WithTimeout(ctx, discoveryTimeout)
	defer cancel()
	var served metav1.APIResourceList
	if err := c.BuiltIn.Get().AbsPath("/apis", v.Group, v.Version).Do(ctx).Into(&served); err != nil {
		return !apierrors.IsNotFound(err)
	}
	return slices.ContainsFunc(served.APIResources, func(r metav1.APIResource) bool { return r.Name == v.Resource.Resource })
}

func (c *clients) source(v kinds.Kind, namespace string) feed.Source {
	if v.Resource == kinds.Pods.Resource {
		return c.Pods(namespace)
	}
	return c.Within(v, namespace)
}
