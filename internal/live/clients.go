package live

import (
	"errors"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
	appsv1 "k8s.io/client-go/kubernetes/typed/apps/v1"
	coordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	eventsv1 "k8s.io/client-go/kubernetes/typed/events/v1"
	policyv1 "k8s.io/client-go/kubernetes/typed/policy/v1"
	resourcev1 "k8s.io/client-go/kubernetes/typed/resource/v1"
	schedulingv1 "k8s.io/client-go/kubernetes/typed/scheduling/v1"
	storagev1 "k8s.io/client-go/kubernetes/typed/storage/v1"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
)

type clients struct {
	core       corev1.CoreV1Interface
	scheduling schedulingv1.SchedulingV1Interface
	apps       appsv1.AppsV1Interface
	policy     policyv1.PolicyV1Interface
	storage    storagev1.StorageV1Interface
	resource   resourcev1.ResourceV1Interface
	events     eventsv1.EventsV1Interface
	leases     coordinationv1.CoordinationV1Interface
	// custom resources are decoded one by one, so that one bad object cannot fail a whole list.
	custom   dynamic.Interface
	metadata metadata.Interface
}

func newClients(base *rest.Config) (*clients, error) {
	config := rest.CopyConfig(base)
	// The number of requests in flight is the limit, which follows the server's pace as a fixed rate cannot.
	config.QPS = -1
	config.DisableCompression = true // beside the API server, CPU is dearer than bandwidth
	config.ContentType = runtime.ContentTypeProtobuf
	config.AcceptContentTypes = runtime.ContentTypeProtobuf + "," + runtime.ContentTypeJSON
	var c clients
	var errs [10]error
	c.core, errs[0] = corev1.NewForConfig(config)
	c.scheduling, errs[1] = schedulingv1.NewForConfig(config)
	c.events, errs[2] = eventsv1.NewForConfig(config)
	c.leases, errs[3] = coordinationv1.NewForConfig(config)
	c.custom, errs[4] = dynamic.NewForConfig(config)
	c.apps, errs[5] = appsv1.NewForConfig(config)
	c.policy, errs[6] = policyv1.NewForConfig(config)
	c.storage, errs[7] = storagev1.NewForConfig(config)
	c.resource, errs[8] = resourcev1.NewForConfig(config)
	c.metadata, errs[9] = metadata.NewForConfig(config)
	return &c, errors.Join(errs[:]...)
}
