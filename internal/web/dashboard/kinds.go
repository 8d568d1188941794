package dashboard

import (
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/ingest"
	"berth.dev/berth/internal/ingest/dialect"
	"berth.dev/berth/internal/ingest/kai"
	"berth.dev/berth/internal/kinds"
)

// A kind is a resource that the board follows.
type kind struct {
	// versions are tried in turn.
	versions []kinds.Kind
	// fields and labels select the objects that matter.
	fields, labels string

	// loss is what the page lacks without it, if that is worth a note.
	loss string
	// isSlow is whether to show the page before it is read.
	isSlow bool
}

func (k *kind) name() string { return k.versions[0].Name() }

const noDevices = "GPUs that are claimed as devices are not shown"

// losses has those of the kinds of Kubernetes and berth that the board follows whole.
var losses = map[string]string{
	"Node":          "there is no map of GPUs",
	"Namespace":     "the map may lack the queue of a pod that is in no gang",
	"Queue":         "queues are missing",
	"Pool":          "pools are missing",
	"Window":        "Windows are missing",
	"Gang":          "gangs are missing",
	"DeviceClass":   noDevices,
	"ResourceSlice": noDevices,
	"ResourceClaim": noDevices,
}

func allKinds() []*kind {
	all := []*kind{
		{versions: []kinds.Kind{kinds.Pods}, fields: "status.phase!=Succeeded,status.phase!=Failed", loss: "GPUs that are in use may look free"},
		{ // The API server keeps no cache of events, and reads them all to find these.
			versions: []kinds.Kind{kinds.Of[corev1.Event]("v1", "events", kinds.Namespaced, kinds.Context)},
			labels:   v1alpha1.NoticeLabel, isSlow: true, loss: "evictions are missing",
		},
		{
			versions: []kinds.Kind{kinds.Of[coordinationv1.Lease]("coordination.k8s.io/v1", "leases", kinds.Namespaced, kinds.Context)},
			labels:   v1alpha1.LeaseLabel,
		},
	}
	for _, k := range kinds.Native {
		if loss := losses[k.Kind]; loss != "" {
			all = append(all, &kind{versions: []kinds.Kind{k}, loss: loss})
		}
	}
	for _, versions := range ingest.OptionalResources() {
		if _, isForeign := versions[0].New().(dialect.Object); isForeign && versions[0].Resource != kai.BindRequests.Resource {
			all = append(all, &kind{versions: versions, loss: "other schedulers' groups and queues may be missing"})
		}
	}
	return all
}
