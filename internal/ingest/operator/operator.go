// Package operator knows the workloads of other projects' operators: which of their pods are one gang, the shape of
// that gang, and which pods a manifest will become.
package operator

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"berth.dev/berth/internal/ingest/wave"
	"berth.dev/berth/internal/model"
)

// A kind is one of an operator's. Any of its functions may be nil.
type kind struct {
	group, name string
	// mark is a label that its pods have.
	mark string
	// layout returns the shape of its gang, and leaf a pod's place in that.
	layout func(*drafting) *model.GroupSpec
	leaf   func(*Chain, *corev1.Pod, *model.PodSpec) string
	// later tells of the pods that it creates only once others are ready.
	later func(*drafting) *wave.Later
	// expand does for a manifest what the operator does in a cluster.
	expand func(*Expansion)
}

var table = []kind{
	{group: rayGroup, name: "RayCluster", mark: rayPrefix + "cluster", layout: rayLayout, leaf: rayLeaf, expand: expandRayCluster},
	{group: rayGroup, name: "RayJob", expand: expandRayParent},
	{group: rayGroup, name: "RayService", expand: expandRayParent},
	{group: jobSetGroup, name: "JobSet", mark: jobSetName, layout: jobSetLayout, leaf: jobSetLeaf, expand: expandJobSet},
	{group: "leaderworkerset.x-k8s.io", name: "LeaderWorkerSet", mark: lwsReplica, layout: lwsLayout, leaf: segmentOf, expand: expandLWS},
	{group: trainerGroup, name: "TrainJob", expand: expandTrainJob},
	{group: trainerGroup, name: "TrainingRuntime", expand: func(*Expansion) {}},
	{group: trainerGroup, name: clusterRuntime, expand: func(*Expansion) {}},
	{group: "sparkoperator.k8s.io", name: "SparkApplication", mark: sparkApp, expand: expandSpark},
	{group: "sparkoperator.k8s.io", name: "ScheduledSparkApplication"},
	{group: "batch.volcano.sh", name: "Job", later: dependentTasks},
	kubeflow("JAXJob", nil), kubeflow("MPIJob", lateLauncher), kubeflow("MXJob", nil), kubeflow("PaddleJob", nil),
	kubeflow("PyTorchJob", nil), kubeflow("TFJob", nil), kubeflow("XGBoostJob", nil),
}

// Kinds returns those that it knows.
func Kinds() (kinds []schema.GroupKind) {
	for _, k := range table {
		kinds = append(kinds, schema.GroupKind{Group: k.group, Kind: k.name})
	}
	return kinds
}

// find returns the zero kind for one that is not in the table.
func find(of schema.GroupKind) kind {
	if at := slices.IndexFunc(table, func(k kind) bool { return k.group == of.Group && k.name == of.Kind }); at >= 0 {
		return table[at]
	}
	return kind{}
}

// KindOf returns the kind that a reference names.
func KindOf(ref *metav1.OwnerReference) schema.GroupKind {
	return schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind()
}

// Made reports whether a pod looks like an operator's, so that its owners are worth reading.
func Made(pod *corev1.Pod) bool {
	owner := metav1.GetControllerOfNoCopy(pod)
	return (owner != nil && find(KindOf(owner)).mark != "") || slices.ContainsFunc(table, func(k kind) bool { return pod.Labels[k.mark] != "" })
}

// Knows reports whether an owner is an operator's, or one of Kubernetes' through which operators make pods.
func Knows(ref *metav1.OwnerReference) bool {
	of := KindOf(ref)
	return find(of).name != "" || slices.Contains([]string{"Pod", "Job.batch", "StatefulSet.apps"}, of.String())
}
