package dashboard

import (
	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/feed"
	"berth.dev/berth/internal/ingest"
	"berth.dev/berth/internal/ingest/dialect"
)

// A kind is a resource that the board follows.
type kind struct {
	// versions are tried in turn.
	versions []version
	scope    dialect.Scope
	isCustom bool
	// fields and labels select the objects that matter.
	fields, labels string

	// loss is what the page lacks without it.
	loss string
	// isExpected is whether to say so if the cluster does not serve it.
	isExpected bool
	// isSlow is whether to show the page before it is read.
	isSlow bool
}

type version struct {
	schema.GroupVersionResource
	blank feed.Object
}

func (k *kind) name() string { return k.versions[0].GroupResource().String() }

func allKinds() []*kind {
	const noDevices = "GPUs that are claimed as devices are not shown"
	core := func(resource string, blank feed.Object) []version {
		return []version{{corev1.SchemeGroupVersion.WithResource(resource), blank}}
	}
	devices := func(resource string, blank feed.Object) []version {
		return []version{{resourcev1.SchemeGroupVersion.WithResource(resource), blank}}
	}
	kinds := []*kind{
		{
			versions: core("pods", &corev1.Pod{}), scope: dialect.Namespaced, fields: "status.phase!=Succeeded,status.phase!=Failed",
			loss: "GPUs that are in use may look free",
		},
		{versions: core("nodes", &corev1.Node{}), loss: "there is no map of GPUs"},
		{versions: core("namespaces", &corev1.Namespace{}), loss: "the map may lack the queue of a pod that is in no gang"},
		{ // The API server keeps no cache of events, and reads them all to find these.
			versions: core("events", &corev1.Event{}), scope: dialect.Namespaced, labels: v1alpha1.NoticeLabel, isSlow: true,
			loss: "evictions are missing",
		},
		{versions: []version{{v1alpha1.Queues, &v1alpha1.Queue{}}}, isCustom: true, isExpected: true, loss: "queues are missing"},
		{versions: []version{{v1alpha1.Gangs, &v1alpha1.Gang{}}}, scope: dialect.Namespaced, isCustom: true, isExpected: true, loss: "gangs are missing"},
		{versions: devices("deviceclasses", &resourcev1.DeviceClass{}), loss: noDevices},
		{versions: devices("resourceslices", &resourcev1.ResourceSlice{}), loss: noDevices},
		{versions: devices("resourceclaims", &resourcev1.ResourceClaim{}), scope: dialect.Namespaced, loss: noDevices},
	}
	for _, versions := range ingest.ForeignResources() {
		k := &kind{scope: versions[0].Scope, isCustom: true, loss: "other schedulers' groups and queues may be missing"}
		for _, v := range versions {
			k.versions = append(k.versions, version{v.Resource, v.New()})
		}
		kinds = append(kinds, k)
	}
	return kinds
}
