package volcano

import (
	"cmp"
	"maps"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"berth.dev/berth/internal/ingest/dialect"
	"berth.dev/berth/internal/kinds"
	"berth.dev/berth/internal/model"
)

// This file does for manifests what Volcano's webhooks and controller do in a cluster.

const partitionKey = "volcano.sh/partition-id"

// Jobs is the kind of Volcano's own workloads. berth never reads those from a cluster.
var Jobs = kinds.Of[Job]("batch.volcano.sh/v1alpha1", "jobs", kinds.Namespaced, kinds.Workload)

// Job is a workload whose pods are one gang.
type Job struct {
	dialect.Meta `json:",inline"`

	Spec struct {
		SchedulerName     string           `json:"schedulerName"`
		MinAvailable      int32            `json:"minAvailable"`
		Queue             string           `json:"queue"`
		PriorityClassName string           `json:"priorityClassName"`
		NetworkTopology   *networkTopology `json:"networkTopology"`
		Tasks             []Task           `json:"tasks"`
	} `json:"spec"`
}

// A Task is a role in a Job.
type Task struct {
	Name           string                 `json:"name"`
	Replicas       int32                  `json:"replicas"`
	MinAvailable   *int32                 `json:"minAvailable"`
	Template       corev1.PodTemplateSpec `json:"template"`
	TopologyPolicy string                 `json:"topologyPolicy"`
	DependsOn      struct {
		Tasks []string `json:"name"`
	} `json:"dependsOn"`
	Partitions struct {
		Size            int32            `json:"partitionSize"`
		Min             int32            `json:"minPartitions"`
		NetworkTopology *networkTopology `json:"networkTopology"`
	} `json:"partitionPolicy"`
}

// DeepCopyObject implements runtime.Object.
func (j *Job) DeepCopyObject() runtime.Object { return dialect.Clone(j) }

// Translate implements dialect.Object. Only its PodGroup and its pods bear on scheduling.
func (*Job) Translate(*dialect.Reading) model.Object { return nil }

// Submit returns the Job's PodGroup, under some name, and completes its tasks' templates to join that.
func (j *Job) Submit(name string) *PodGroup {
	group := &PodGroup{}
	group.Start(PodGroups, j, name)
	group.Labels, group.Annotations = j.Labels, j.Annotations
	group.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(j, Jobs.GroupVersionKind)}
	spec := &group.Spec
	spec.Queue, spec.PriorityClassName, spec.NetworkTopology = j.Spec.Queue, j.Spec.PriorityClassName, j.Spec.NetworkTopology
	spec.MinTaskMember = map[string]int32{}
	var sum int64
	for i := range j.Spec.Tasks {
		task := &j.Spec.Tasks[i]
		task.Name = cmp.Or(task.Name, "default"+strconv.Itoa(i))
		j.complete(task, name)
		spec.MinTaskMember[task.Name] = task.minimum()
		sum += int64(task.minimum())
		if p := task.Partitions; p.Size > 0 {
			spec.SubGroupPolicy = append(spec.SubGroupPolicy, subGroupPolicy{
				Name: task.Name, LabelSelector: metav1.SetAsLabelSelector(map[string]string{roleKey: task.Name}), MatchLabelKeys: []string{partitionKey},
				SubGroupSize: p.Size, MinSubGroups: p.Min, NetworkTopology: p.NetworkTopology,
			})
		}
	}
	spec.MinMember = cmp.Or(j.Spec.MinAvailable, countOf(sum))
	return group
}

// countOf leaves a sum that is out of range so, for its PodGroup to refuse.
func countOf(sum int64) int32 { return int32(min(max(sum, -1), dialect.MaxMinimum+1)) }

func (t *Task) minimum() int32 {
	if t.MinAvailable != nil {
		return *t.MinAvailable
	}
	return cmp.Or(countOf(int64(t.Partitions.Min)*int64(t.Partitions.Size)), t.Replicas)
}

func (j *Job) complete(task *Task, group string) {
	meta, spec := &task.Template.ObjectMeta, &task.Template.Spec
	spec.SchedulerName = cmp.Or(spec.SchedulerName, j.Spec.SchedulerName, SchedulerName)
	spec.PriorityClassName = cmp.Or(spec.PriorityClassName, j.Spec.PriorityClassName)
	metav1.SetMetaDataAnnotation(meta, groupKey, group)
	metav1.SetMetaDataLabel(meta, "volcano.sh/job-name", j.Name)
	metav1.SetMetaDataLabel(meta, roleKey, task.Name)
	if task.TopologyPolicy != "" {
		metav1.SetMetaDataAnnotation(meta, numaKey, task.TopologyPolicy)
	}
}

// FirstPods returns how many pods the task has before any other task's are ready.
func (t *Task) FirstPods() int32 {
	if len(t.DependsOn.Tasks) > 0 {
		return 0
	}
	return t.Replicas
}

// Number gives one of the task's pods its place.
func (t *Task) Number(pod *corev1.Pod, index int) {
	if size := int(t.Partitions.Size); size > 0 {
		metav1.SetMetaDataLabel(&pod.ObjectMeta, partitionKey, strconv.Itoa(index/size))
	}
}

// LacksGroup reports whether Volcano's controller would make a PodGroup for a template's pods.
func LacksGroup(template *corev1.PodTemplateSpec) bool {
	return template.Spec.SchedulerName == SchedulerName && template.Annotations[groupKey] == ""
}

// GroupFor returns that PodGroup, under some name, and has the template join it.
func GroupFor(owner metav1.Object, template *corev1.PodTemplateSpec, name string) *PodGroup {
	group := &PodGroup{}
	group.Start(PodGroups, owner, name)
	group.Annotations = maps.Clone(owner.GetAnnotations())
	maps.DeleteFunc(group.Annotations, func(key, _ string) bool { return !strings.HasPrefix(key, "volcano.sh/") })
	spec, annotations := &group.Spec, template.Annotations
	spec.MinMember, spec.Queue, spec.PriorityClassName = 1, annotations[queueKey], template.Spec.PriorityClassName
	if least, err := strconv.ParseUint(owner.GetAnnotations()["scheduling.volcano.sh/group-min-member"], 10, 31); err == nil {
		spec.MinMember = int32(least)
	}
	spec.NetworkTopology = &networkTopology{}
	if strings.EqualFold(annotations["volcano.sh/network-topology-mode"], "soft") {
		spec.NetworkTopology.Mode = "soft"
	}
	if tier, err := strconv.Atoi(annotations[tierKey]); err == nil {
		spec.NetworkTopology.HighestTierAllowed = &tier
	}
	metav1.SetMetaDataAnnotation(&template.ObjectMeta, groupKey, name)
	return group
}
