package live

import (
	"errors"

	"k8s.io/client-go/dynamic"
	appsv1 "k8s.io/client-go/kubernetes/typed/apps/v1"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	eventsv1 "k8s.io/client-go/kubernetes/typed/events/v1"
	policyv1 "k8s.io/client-go/kubernetes/typed/policy/v1"
	resourcev1 "k8s.io/client-go/kubernetes/typed/resource/v1"
	schedulingv1 "k8s.io/client-go/kubernetes/typed/scheduling/v1"
	storagev1 "k8s.io/client-go/kubernetes/typed/storage/v1"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"

	"berth.dev/berth/internal/feed"
)

type clients struct {
	core       corev1.CoreV1Interface
	binding    corev1.CoreV1Interface
	scheduling schedulingv1.SchedulingV1Interface
	apps       appsv1.AppsV1Interface
	policy     policyv1.PolicyV1Interface
	storage    storagev1.StorageV1Interface
	resource   resourcev1.ResourceV1Interface
	events     eventsv1.EventsV1Interface
	// custom resources are decoded one by one, so that one bad object cannot fail a whole list.
	custom   dynamic.Interface
	metadata metadata.Interface
}

func newClients(base *rest.Config) (*clients, error) {
	config := feed.Tuned(base)
	config.DisableCompression = true // beside the API server, CPU is dearer than bandwidth
	shared, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	var c clients
	var errs [10]error
	c.core, errs[0] = corev1.NewForConfigAndClient(config, shared)
	c.scheduling, errs[1] = schedulingv1.NewForConfigAndClient(config, shared)
	c.events, errs[2] = eventsv1.NewForConfigAndClient(config, shared)
	c.custom, errs[3] = dynamic.NewForConfigAndClient(config, shared)
	c.apps, errs[4] = appsv1.NewForConfigAndClient(config, shared)
	c.policy, errs[5] = policyv1.NewForConfigAndClient(config, shared)
	c.storage, errs[6] = storagev1.NewForConfigAndClient(config, shared)
	c.resource, errs[7] = resourcev1.NewForConfigAndClient(config, shared)
	c.metadata, errs[8] = metadata.NewForConfigAndClient(config, shared)
	c.binding, errs[9] = corev1.NewForConfig(feed.SideBySide(config, bindsInFlight))
	return &c, errors.Join(errs[:]...)
}
