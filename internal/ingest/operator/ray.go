package operator

import (
	"encoding/json"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"berth.dev/berth/internal/model"
)

const (
	rayGroup    = "ray.io"
	rayPrefix   = rayGroup + "/"
	rayNodeType = rayPrefix + "node-type"
	headGroup   = "headgroup"
)

type raySpec struct {
	Suspend, EnableInTreeAutoscaling bool
	HeadGroupSpec                    struct{ Template corev1.PodTemplateSpec }
	WorkerGroupSpecs                 []rayWorkers
}

type rayWorkers struct {
	GroupName                         string
	Replicas, MinReplicas, NumOfHosts int32
	MaxReplicas                       *int32
	Suspend                           bool
	Template                          corev1.PodTemplateSpec
}

// pods returns how many the group has if it asks for so many replicas.
func (w *rayWorkers) pods(replicas int32) int64 {
	if w.Suspend {
		return 0
	}
	return int64(max(min(replicas, ptr.Deref(w.MaxReplicas, math.MaxInt32)), w.MinReplicas)) * int64(max(w.NumOfHosts, 1))
}

// rayLayout needs the head, and of each group of workers its minReplicas. If that is 0 it needs its replicas, unless
// Ray's autoscaler sets those: a cluster that cannot grow must not lose what it has.
func rayLayout(d *drafting) *model.GroupSpec {
	var spec raySpec
	d.decode(&spec)
	d.note(&spec.HeadGroupSpec.Template)
	groups := []*model.GroupSpec{d.placedLeaf(headGroup, 1, spec.HeadGroupSpec.Template.Annotations)}
	for _, workers := range spec.WorkerGroupSpecs {
		if !d.mayHave(len(groups) + 1) {
			break
		}
		pods := workers.pods(0)
		if pods == 0 && !spec.EnableInTreeAutoscaling {
			pods = workers.pods(workers.Replicas)
		}
		isTaken := slices.ContainsFunc(groups, func(other *model.GroupSpec) bool { return other.Name == workers.GroupName })
		d.Require(workers.GroupName != "" && !isTaken, "RayCluster's workerGroupSpecs", "the name %.64q is empty or used twice", workers.GroupName)
		d.note(&workers.Template)
		groups = append(groups, d.placedLeaf(workers.GroupName, pods, workers.Template.Annotations))
	}
	return allOf("", groups)
}

func rayLeaf(_ *Chain, pod *corev1.Pod, _ *model.PodSpec) string {
	return pod.Labels[rayPrefix+"group"]
}

func expandRayCluster(e *Expansion) {
	var spec raySpec
	e.decode(e.workload.Spec, &spec)
	e.suspendIf(spec.Suspend, "/spec/suspend")
	marks := func(group, nodeType string) labels.Set {
		return labels.Set{rayPrefix + "cluster": e.workload.Name, rayPrefix + "group": group, rayNodeType: nodeType}
	}
	e.add("head", 1, spec.HeadGroupSpec.Template, marks(headGroup, "head"), nil)
	for _, workers := range spec.WorkerGroupSpecs {
		e.add(workers.GroupName+"-worker", workers.pods(workers.Replicas), workers.Template, marks(workers.GroupName, "worker"), nil)
	}
}

// expandRayParent makes the cluster of a RayJob or a RayService. A RayJob's submitter comes once that is ready.
func expandRayParent(e *Expansion) {
	var spec struct {
		Suspend                          bool
		RayClusterSpec, RayClusterConfig json.RawMessage
	}
	e.decode(e.workload.Spec, &spec)
	e.suspendIf(spec.Suspend, "/spec/suspend")
	for _, cluster := range []json.RawMessage{spec.RayClusterSpec, spec.RayClusterConfig} {
		if len(cluster) > 0 {
			e.makeChild(e.workload.APIVersion, "RayCluster", cluster)
		}
	}
}
