package kube

import (
	"cmp"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
)

// This file does for manifests what the Job controller does in a cluster.

// LacksGroup reports whether a Job asks for a PodGroup, and has none.
func LacksGroup(job *batchv1.Job) bool {
	return job.Spec.Scheduling != nil && job.Spec.Template.Spec.SchedulingGroup == nil
}

// GroupFor returns that PodGroup, under some name, and has the Job's template join it.
func GroupFor(job *batchv1.Job, name string) *PodGroup {
	group, asked := &PodGroup{}, job.Spec.Scheduling
	group.Start(PodGroups, job, name)
	spec := &group.Spec
	spec.PriorityClassName = job.Spec.Template.Spec.PriorityClassName
	if policy := asked.SchedulingPolicy; policy != nil && policy.Gang != nil {
		spec.Policy.Gang = &minimums{MinCount: *cmp.Or(policy.Gang.MinCount, job.Spec.Parallelism, new(int32(1)))}
	}
	if asked.SchedulingConstraints != nil {
		spec.Constraints.Topology = asked.SchedulingConstraints.Topology
	}
	if asked.DisruptionMode != nil && asked.DisruptionMode.All != nil {
		spec.DisruptionMode.All = &struct{}{}
	}
	job.Spec.Template.Spec.SchedulingGroup = &corev1.PodSchedulingGroup{PodGroupName: &name}
	return group
}
