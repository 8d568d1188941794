package live

import (
	"cmp"
	"errors"

	"k8s.io/client-go/dynamic"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	eventsv1 "k8s.io/client-go/kubernetes/typed/events/v1"
	resourcev1 "k8s.io/client-go/kubernetes/typed/resource/v1"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"

	"berth.dev/berth/internal/feed"
)

type clients struct {
	reader feed.Reader
	core   corev1.CoreV1Interface
	events eventsv1.EventsV1Interface
	// custom resources are decoded one by one, so that one bad object cannot fail a whole list.
	custom   dynamic.Interface
	metadata metadata.Interface

	// Each write of these has a connection to itself.
	resource     resourcev1.ResourceV1Interface
	pods         corev1.CoreV1Interface
	subresources subresources
}

func newClients(base *rest.Config) (*clients, error) {
	config := feed.Tuned(base)
	config.DisableCompression = true // beside the API server, CPU is dearer than bandwidth
	config.UserAgent = cmp.Or(config.UserAgent, rest.DefaultKubernetesUserAgent())
	shared, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	sideBySide, err := rest.HTTPClientFor(feed.SideBySide(config, bindsInFlight+evictionsInFlight+preparationsInFlight))
	if err != nil {
		return nil, err
	}
	var c clients
	var errs [7]error
	c.core, errs[0] = corev1.NewForConfigAndClient(config, shared)
	c.events, errs[1] = eventsv1.NewForConfigAndClient(config, shared)
	c.custom, errs[2] = dynamic.NewForConfigAndClient(config, shared)
	c.reader, errs[3] = feed.NewReader(config)
	c.resource, errs[4] = resourcev1.NewForConfigAndClient(config, sideBySide)
	c.metadata, errs[5] = metadata.NewForConfigAndClient(config, shared)
	c.pods, errs[6] = corev1.NewForConfigAndClient(config, sideBySide)
	if err := errors.Join(errs[:]...); err != nil {
		return nil, err
	}
	c.subresources = newSubresources(sideBySide, c.pods.RESTClient().Post().Resource("namespaces").URL(), config.UserAgent)
	return &c, nil
}
