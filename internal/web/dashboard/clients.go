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

// serves asks discovery, since a list is forbidden whether or not its resource exists. Anyone may, so a refusal
// here is that of a server which has yet to read its roles.
func (c *clients) serves(ctx context.Context, v kinds.Kind) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, discoveryTimeout)
	defer cancel()
	root := "/apis"
	if v.Group == "" {
		root = "/api"
	}
	var served metav1.APIResourceList
	err := c.BuiltIn.Get().AbsPath(root, v.Group, v.Version).MaxRetries(0).Do(ctx).Into(&served)
	if apierrors.IsNotFound(err) {
		return false, nil
	}
	return slices.ContainsFunc(served.APIResources, func(r metav1.APIResource) bool { return r.Name == v.Resource.Resource }), err
}

func (c *clients) source(v kinds.Kind, namespace string) feed.Source {
	if v.Resource == kinds.Pods.Resource {
		return c.Pods(namespace)
	}
	return c.Within(v, namespace)
}
