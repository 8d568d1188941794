package operator

import (
	"cmp"
	"strconv"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"berth.dev/berth/internal/ingest/dialect"
	"berth.dev/berth/internal/model"
)

const (
	jobSetGroup    = "jobset.x-k8s.io"
	jobSetPrefix   = "jobset.sigs.k8s.io/"
	jobSetName     = jobSetPrefix + "jobset-name"
	jobSetTopology = "alpha." + jobSetPrefix + "exclusive-topology"
)

type jobSetSpec struct {
	Suspend        bool
	StartupPolicy  struct{ StartupPolicyOrder string }
	ReplicatedJobs []replicatedJob
}

type replicatedJob struct {
	Name      string
	Replicas  *int32
	DependsOn []struct{ Name string }
	Template  batchv1.JobTemplateSpec
}

func (j *replicatedJob) jobs() int { return int(max(ptr.Deref(j.Replicas, 1), 0)) }

func (j *replicatedJob) podsEach() int64 {
	pods := ptr.Deref(j.Template.Spec.Parallelism, 1)
	return int64(min(pods, ptr.Deref(j.Template.Spec.Completions, pods)))
}

// first returns the replicated jobs that are created at the start.
func (s *jobSetSpec) first() (jobs []replicatedJob) {
	for _, job := range s.ReplicatedJobs {
		if job.jobs() > 0 && len(job.DependsOn) == 0 && (jobs == nil || s.StartupPolicy.StartupPolicyOrder != "InOrder") {
			jobs = append(jobs, job)
		}
	}
	return jobs
}

func replicaName(job, index string) string { return job + "-replica-" + index }

// jobSetLayout needs every Job of each replicated job that is created at the start. One that comes later starts whole.
func jobSetLayout(d *drafting) *model.GroupSpec {
	var spec jobSetSpec
	d.decode(&spec)
	root, leaves := &model.GroupSpec{}, 0
	for _, job := range spec.ReplicatedJobs {
		if leaves += job.jobs(); !d.mayHave(leaves) {
			break
		}
		d.note(&job.Template.Spec.Template)
		annotations := labels.Merge(job.Template.Spec.Template.Annotations, job.Template.Annotations)
		each := d.placedLeaf(job.Name, d.minimumIn(annotations, job.podsEach()), annotations)
		var replicas []*model.GroupSpec
		for i := range job.jobs() {
			replica := *each
			replica.Name = replicaName(job.Name, strconv.Itoa(i))
			replicas = append(replicas, &replica)
		}
		if replicas != nil {
			root.Children = append(root.Children, allOf(job.Name, replicas))
		}
	}
	root.Min = min(max(int(d.minimumIn(d.annotations, int64(len(spec.first())))), 1), len(root.Children))
	return root
}

func jobSetLeaf(_ *Chain, pod *corev1.Pod, _ *model.PodSpec) string {
	return replicaName(pod.Labels[jobSetPrefix+"replicatedjob-name"], pod.Labels[jobSetPrefix+"job-index"])
}

func expandJobSet(e *Expansion) {
	var spec jobSetSpec
	e.decode(e.workload.Spec, &spec)
	e.suspendIf(spec.Suspend, "/spec/suspend")
	for _, job := range spec.first() {
		each, topology := job.podsEach(), cmp.Or(job.Template.Annotations[jobSetTopology], e.workload.Annotations[jobSetTopology])
		marks := labels.Set{jobSetName: e.workload.Name, jobSetPrefix + "replicatedjob-name": job.Name}
		e.add(job.Name, int64(job.jobs())*each, job.Template.Spec.Template, marks, func(pod *corev1.Pod, ordinal int) {
			index := strconv.Itoa(ordinal / int(each))
			pod.Labels[jobSetPrefix+"job-index"] = index
			pod.Labels[batchv1.JobNameLabel] = e.workload.Name + "-" + job.Name + "-" + index
			pod.Labels[jobSetPrefix+"job-key"] = dialect.GangName(pod.Labels[batchv1.JobNameLabel], pod.Namespace)
			pod.Labels[batchv1.JobCompletionIndexAnnotation] = strconv.Itoa(ordinal % int(each))
			keepApart(pod, jobSetPrefix+"job-key", topology)
		})
	}
}
