package operator

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

const (
	trainerGroup   = "trainer.kubeflow.org"
	clusterRuntime = "ClusterTrainingRuntime"
	trainerStep    = trainerGroup + "/trainjob-ancestor-step"
	// trainerNode names the job and the container that train.
	trainerNode = "node"
)

// plainRuntime is as much of Kubeflow's own torch-distributed as bears on scheduling.
const plainRuntime = `{"template": {"spec": {"replicatedJobs": [{"name": "node", "template": {
	"metadata": {"labels": {"` + trainerStep + `": "trainer"}}, "spec": {"template": {"spec": {"containers": [{"name": "node"}]}}}}}]}}}`

type trainJobSpec struct {
	Suspend    bool
	RuntimeRef struct{ Kind, Name string }
	Trainer    struct {
		NumNodes         *int32
		ResourcesPerNode *corev1.ResourceRequirements
	}
	RuntimePatches []struct{ TrainingRuntimeSpec runtimeSpec }
}

type runtimeSpec struct {
	MLPolicy struct {
		NumNodes *int32
		MPI      *struct{ RunLauncherAsNode bool }
	}
	Template struct {
		Metadata metav1.ObjectMeta
		Spec     jobSetSpec
	}
}

// expandTrainJob makes a JobSet of the runtime that the job names.
func expandTrainJob(e *Expansion) {
	var job trainJobSpec
	e.decode(e.workload.Spec, &job)
	e.suspendIf(job.Suspend, "/spec/suspend")
	runtime := e.runtimeOf(&job)
	runtime.size(&job)
	for _, patch := range job.RuntimePatches {
		runtime.patch(&patch.TrainingRuntimeSpec)
	}
	spec, err := json.Marshal(runtime.Template.Spec)
	e.Err = cmp.Or(e.Err, err)
	e.makeChild(jobSetGroup+"/v1alpha2", "JobSet", spec)
	overlay(&e.Child.ObjectMeta, &runtime.Template.Metadata)
}

func (e *Expansion) runtimeOf(job *trainJobSpec) *runtimeSpec {
	kind, namespace, text := cmp.Or(job.RuntimeRef.Kind, clusterRuntime), e.workload.Namespace, json.RawMessage(plainRuntime)
	if kind == clusterRuntime {
		namespace = ""
	}
	if given := e.lookUp(kind, namespace, job.RuntimeRef.Name); given != nil {
		text = given.Spec
	} else {
		e.Guess = fmt.Sprintf("the input has no %.64s %.64q, so that is taken to have one job with nothing set", kind, job.RuntimeRef.Name)
	}
	var runtime runtimeSpec
	e.decode(text, &runtime)
	return &runtime
}

// size gives the jobs that train the TrainJob's count of nodes, and its resources for each.
func (r *runtimeSpec) size(job *trainJobSpec) {
	nodes, mpi := *cmp.Or(job.Trainer.NumNodes, r.MLPolicy.NumNodes, new(int32(1))), r.MLPolicy.MPI
	if mpi != nil && mpi.RunLauncherAsNode {
		nodes = max(nodes-1, 1)
	}
	for i := range r.Template.Spec.ReplicatedJobs {
		each := &r.Template.Spec.ReplicatedJobs[i]
		spec, isTrainer := &each.Template.Spec, each.Template.Labels[trainerStep] == "trainer"
		isNode := (mpi == nil && isTrainer) || (mpi != nil && each.Name == trainerNode)
		if isNode {
			spec.Parallelism, spec.Completions = &nodes, &nodes
		}
		at := slices.IndexFunc(spec.Template.Spec.Containers, func(c corev1.Container) bool { return c.Name == trainerNode })
		if at >= 0 && job.Trainer.ResourcesPerNode != nil && (isNode || (isTrainer && mpi.RunLauncherAsNode)) {
			spec.Template.Spec.Containers[at].Resources = *job.Trainer.ResourcesPerNode
		}
	}
}

func (r *runtimeSpec) patch(with *runtimeSpec) {
	overlay(&r.Template.Metadata, &with.Template.Metadata)
	jobs := r.Template.Spec.ReplicatedJobs
	for _, patch := range with.Template.Spec.ReplicatedJobs {
		if at := slices.IndexFunc(jobs, func(j replicatedJob) bool { return j.Name == patch.Name }); at >= 0 {
			overlay(&jobs[at].Template.ObjectMeta, &patch.Template.ObjectMeta)
			overlayTemplate(&jobs[at].Template.Spec.Template, &patch.Template.Spec.Template)
		}
	}
}

func overlay(meta, with *metav1.ObjectMeta) {
	meta.Labels, meta.Annotations = labels.Merge(meta.Labels, with.Labels), labels.Merge(meta.Annotations, with.Annotations)
}

// overlayTemplate adds to a template what another says of where, when and by whom its pods are placed.
func overlayTemplate(template, with *corev1.PodTemplateSpec) {
	overlay(&template.ObjectMeta, &with.ObjectMeta)
	spec, more := &template.Spec, &with.Spec
	spec.NodeSelector, spec.Affinity = labels.Merge(spec.NodeSelector, more.NodeSelector), cmp.Or(more.Affinity, spec.Affinity)
	spec.Tolerations, spec.SchedulingGates = append(spec.Tolerations, more.Tolerations...), append(spec.SchedulingGates, more.SchedulingGates...)
	spec.SchedulerName, spec.PriorityClassName = cmp.Or(more.SchedulerName, spec.SchedulerName), cmp.Or(more.PriorityClassName, spec.PriorityClassName)
}
