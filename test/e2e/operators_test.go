package e2e

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"berth.dev/berth/internal/testbed"
)

// In these, the test makes the pods that the operator would.

var (
	leaderWorkerSet = foreignKind{"leaderworkerset.x-k8s.io", "v1", "LeaderWorkerSet", "Namespaced", false}
	jobSet          = foreignKind{"jobset.x-k8s.io", "v1alpha2", "JobSet", "Namespaced", false}
)

func ownedBy(owner client.Object) testbed.PodOption {
	return func(pod *corev1.Pod) {
		pod.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(owner, owner.GetObjectKind().GroupVersionKind())}
	}
}

func TestOperatorsWorkloadIsAGangUnderBerthsOwnNameThroughAnEviction(t *testing.T) {
	for _, workload := range []struct {
		kind foreignKind
		spec string
		// labels are those of its two pods.
		labels [2]string
	}{
		{rayCluster, `{workerGroupSpecs: [{groupName: gpu, replicas: 1}]}`, [2]string{`{ray.io/group: headgroup}`, `{ray.io/group: gpu}`}},
		{leaderWorkerSet, `{leaderWorkerTemplate: {size: 2}}`, [2]string{
			`{leaderworkerset.sigs.k8s.io/group-key: k, leaderworkerset.sigs.k8s.io/name: work, leaderworkerset.sigs.k8s.io/worker-index: "0"}`,
			`{leaderworkerset.sigs.k8s.io/group-key: k, leaderworkerset.sigs.k8s.io/name: work, leaderworkerset.sigs.k8s.io/worker-index: "1"}`,
		}},
		{jobSet, `{replicatedJobs: [{name: w, replicas: 2}]}`, [2]string{
			`{jobset.sigs.k8s.io/jobset-name: work, jobset.sigs.k8s.io/replicatedjob-name: w, jobset.sigs.k8s.io/job-index: "0"}`,
			`{jobset.sigs.k8s.io/jobset-name: work, jobset.sigs.k8s.io/replicatedjob-name: w, jobset.sigs.k8s.io/job-index: "1"}`,
		}},
	} {
		t.Run(workload.kind.kind, func(t *testing.T) {
			s := newStory(t)
			s.addRack("a", 1)
			s.addQueue("tuning", `{}`)
			s.define(workload.kind)
			owner := s.addForeign(workload.kind, "work", workload.spec)
			s.patch(owner, `{"metadata": {"labels": {"berth.dev/queue": "tuning"}}}`)
			s.startBerth()
			addMember := func(name string, index int) {
				s.addPod(fmt.Sprint(name, "-", index), gpus(4), ownedBy(owner), func(pod *corev1.Pod) {
					s.must(yamlInto(&pod.Labels, workload.labels[index]))
					metav1.SetMetaDataAnnotation(&pod.ObjectMeta, "leaderworkerset.sigs.k8s.io/size", "2")
				})
			}
			addMember("work", 0)
			s.expectWaiting("work", 1, "TooFewPods")
			addMember("work", 1)
			pods := s.expectRunning("work", 2)

			s.addPod("urgent", gpus(4), inQueue("tuning"), s.priority(10))
			urgent := s.expectRunning("urgent", 1)
			s.expectEvicted(pods, 2)
			addMember("again", 0)
			addMember("again", 1)
			s.expectWaiting("again", 2, unschedulable)
			s.finish(urgent...)
			s.expectRunning("again", 2)
		})
	}
}

func TestEditToAWorkloadCountsThoughNoPodChanges(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 1)
	s.addQueue("default", `{}`)
	s.addQueue("tuning", `{}`)
	s.define(rayCluster)
	ray := s.addForeign(rayCluster, "ray", `{workerGroupSpecs: [{groupName: gpu, replicas: 2, minReplicas: 2}]}`)
	s.startBerth()
	s.addPod("ray-head", gpus(2), ownedBy(ray), label("ray.io/group", "headgroup"))
	for i := range 2 {
		s.addPod(fmt.Sprint("ray-worker-", i), gpus(3), ownedBy(ray), label("ray.io/group", "gpu"))
	}
	pods := s.expectRunning("ray", 3)

	s.patch(ray, `{"metadata": {"labels": {"berth.dev/queue": "tuning"}}, "spec": {"workerGroupSpecs": [{"groupName": "gpu", "replicas": 2, "minReplicas": 1}]}}`)
	s.eventually(func() error { return equal("its queue", s.gang("ray").Spec.Queue, "tuning") })
	s.addPod("urgent", gpus(3), inQueue("tuning"), s.priority(10))
	s.expectRunning("urgent", 1)
	s.expectEvicted(pods, 1)
}
