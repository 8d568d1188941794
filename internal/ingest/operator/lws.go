package operator

import (
	"cmp"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"berth.dev/berth/internal/ingest/dialect"
	"berth.dev/berth/internal/model"
)

const (
	lwsPrefix   = "leaderworkerset.sigs.k8s.io/"
	lwsReplica  = lwsPrefix + "group-key"
	lwsIndex    = lwsPrefix + "worker-index"
	lwsSize     = lwsPrefix + "size"
	lwsTopology = lwsPrefix + "exclusive-topology"
)

type lwsSpec struct {
	Replicas             *int32
	StartupPolicy        string
	LeaderWorkerTemplate struct {
		Size           int32
		LeaderTemplate *corev1.PodTemplateSpec
		WorkerTemplate corev1.PodTemplateSpec
		SubGroupPolicy struct {
			SubGroupSize       int
			SubGroupPolicyType string
		}
	}
}

// lwsLayout returns that of one replica.
func lwsLayout(d *drafting) *model.GroupSpec {
	var spec lwsSpec
	d.decode(&spec)
	replica := &spec.LeaderWorkerTemplate
	d.note(&replica.WorkerTemplate)
	d.note(cmp.Or(replica.LeaderTemplate, &replica.WorkerTemplate))
	size, annotations := d.Minimum("LeaderWorkerSet's size", max(replica.Size, 1)), replica.WorkerTemplate.Annotations
	root := &model.GroupSpec{Min: size}
	d.Size = size
	if each := cmp.Or(max(replica.SubGroupPolicy.SubGroupSize, 0), d.segmentSize(annotations)); each > 0 && size > 1 {
		d.Segments = &dialect.Segments{Size: each, LeaderApart: replica.SubGroupPolicy.SubGroupPolicyType == "LeaderExcluded"}
		if d.Segments.LeaderApart || (size-1)%each == 0 { // otherwise the leader counts toward the first segment's size
			d.Segments.Shift = 1
		}
		root = allOf("", d.segments(size-d.Segments.Shift, annotations))
		if d.Segments.LeaderApart {
			root = allOf("", slices.Insert(root.Children, 0, d.leaf("leader", 1, Constraint{})))
		} else if len(root.Children) > 0 {
			root.Children[0].Min += d.Segments.Shift
		}
	}
	worker := needsOf(&replica.WorkerTemplate)
	d.LeaderFirst, d.Expected = spec.StartupPolicy == "LeaderReady", map[string]*model.Needs{"": worker}
	for _, segment := range root.Children {
		d.Expected[segment.Name] = worker
	}
	return root
}

func expandLWS(e *Expansion) {
	var spec lwsSpec
	e.decode(e.workload.Spec, &spec)
	replica, replicas := &spec.LeaderWorkerTemplate, int64(ptr.Deref(spec.Replicas, 1))
	size, marks := int(max(replica.Size, 1)), labels.Set{lwsPrefix + "name": e.workload.Name}
	finish := func(pod *corev1.Pod, group, index int) {
		pod.Labels[lwsPrefix+"group-index"], pod.Labels[lwsIndex] = strconv.Itoa(group), strconv.Itoa(index)
		pod.Labels[lwsReplica] = dialect.GangName(e.workload.Name+"-"+strconv.Itoa(group), pod.Namespace)
		metav1.SetMetaDataAnnotation(&pod.ObjectMeta, lwsSize, strconv.Itoa(size))
		keepApart(pod, lwsReplica, e.workload.Annotations[lwsTopology])
	}
	e.add("leader", replicas, *cmp.Or(replica.LeaderTemplate, &replica.WorkerTemplate), marks, func(pod *corev1.Pod, ordinal int) { finish(pod, ordinal, 0) })
	e.add("worker", replicas*int64(size-1), replica.WorkerTemplate, marks, func(pod *corev1.Pod, ordinal int) {
		finish(pod, ordinal/(size-1), 1+ordinal%(size-1))
	})
}
