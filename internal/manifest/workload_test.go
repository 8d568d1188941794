package manifest

import (
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestWhichPodsWorkloadsMake(t *testing.T) {
	const (
		job        = "- {apiVersion: batch/v1, kind: Job, "
		deployment = "- {apiVersion: apps/v1, kind: Deployment, "
		replicaSet = "- {apiVersion: apps/v1, kind: ReplicaSet, "
		pod        = "- {apiVersion: v1, kind: Pod, "
	)
	for _, story := range []struct{ name, items, want string }{
		{"one by default", job + "metadata: {name: a}}", "a-0"},
		{"as many as run at once", job + "metadata: {name: a}, spec: {parallelism: 2, completions: 9}}", "a-0 a-1"},
		{"no more than must complete", job + "metadata: {name: a}, spec: {parallelism: 9, completions: 2}}", "a-0 a-1"},
		{"none while suspended", job + "metadata: {name: a}, spec: {suspend: true}}", ""},
		{"none while paused", deployment + "metadata: {name: a}, spec: {paused: true}}", ""},
		{"none when scaled to zero", replicaSet + "metadata: {name: a}, spec: {replicas: 0}}", ""},
		{"none for a dump", job + "metadata: {name: a, uid: 5f0e}, status: {succeeded: 1}}", ""},
		{"some before a controller has acted", job + "metadata: {name: a, uid: 5f0e}, status: {}}", "a-0"},
		{"no name twice", job + "metadata: {name: a}}\n" + deployment + "metadata: {name: a}}", "a-0 a-1"},
		{"the later of two", job + "metadata: {name: a}}\n" + job + "metadata: {name: a}, spec: {parallelism: 2}}", "a-0 a-1"},
		{"none beside a Job's own", job + "metadata: {name: a}}\n" +
			pod + "metadata: {name: own, ownerReferences: [{kind: Job, name: a}]}}", "own"},
		{"none beside a Deployment's own", deployment + "metadata: {name: a}}\n" +
			pod + "metadata: {name: own, labels: {pod-template-hash: f00}, ownerReferences: [{kind: ReplicaSet, name: a-f00}]}}", "own"},
		{"once for a Deployment and its ReplicaSet", deployment + "metadata: {name: a}}\n" +
			replicaSet + "metadata: {name: a-f00, ownerReferences: [{kind: Deployment, name: a}]}}", "a-f00-0"},
	} {
		t.Run(story.name, func(t *testing.T) {
			var got []string
			for _, pod := range all[*corev1.Pod](read(t, "kind: List\nitems:\n"+story.items)) {
				got = append(got, pod.Name)
			}
			expect(t, strings.Join(got, " "), story.want)
		})
	}
}

func TestAnIndexedJobsPods(t *testing.T) {
	pods := all[*corev1.Pod](read(t, `
apiVersion: batch/v1
kind: Job
metadata: {name: train, namespace: research, uid: 5f0e, creationTimestamp: 2026-01-31T09:00:00Z}
spec:
  parallelism: 2
  completions: 2
  completionMode: Indexed
  template:
    metadata: {labels: {berth.dev/min-member: "2"}}
    spec: {containers: [{resources: {limits: {nvidia.com/gpu: 8}}}]}
`))
	expect(t, pods[1].ObjectMeta, metav1.ObjectMeta{
		Name:              "train-1",
		Namespace:         "research",
		CreationTimestamp: metav1.Date(2026, 1, 31, 9, 0, 0, 0, time.UTC),
		Labels: map[string]string{
			"berth.dev/min-member":                     "2",
			"job-name":                                 "train",
			"controller-uid":                           "5f0e",
			"batch.kubernetes.io/job-name":             "train",
			"batch.kubernetes.io/controller-uid":       "5f0e",
			"batch.kubernetes.io/job-completion-index": "1",
		},
		Annotations: map[string]string{"batch.kubernetes.io/job-completion-index": "1"},
		OwnerReferences: []metav1.OwnerReference{
			{APIVersion: "batch/v1", Kind: "Job", Name: "train", UID: "5f0e", Controller: new(true), BlockOwnerDeletion: new(true)},
		},
	})
	expect(t, pods[0].Labels["batch.kubernetes.io/job-completion-index"], "0")
	expect(t, amounts(pods[1].Spec.Containers[0].Resources.Requests), "nvidia.com/gpu=8")
}

func TestADeploymentsPodsBelongToOneReplicaSet(t *testing.T) {
	const text = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 2, template: {spec: {priority: 1}}}}"
	pods := all[*corev1.Pod](read(t, text))
	owner := metav1.GetControllerOf(pods[0])
	expect(t, owner.Kind+" "+owner.Name, "ReplicaSet web-"+pods[0].Labels["pod-template-hash"])
	expect(t, metav1.GetControllerOf(pods[1]), owner)
	expect(t, all[*corev1.Pod](read(t, text)), pods)
}

func TestAStatefulSetsPodsHaveOrdinalsAndClaims(t *testing.T) {
	pod := all[*corev1.Pod](read(t, `
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec: {replicas: 2, ordinals: {start: 5}, volumeClaimTemplates: [{metadata: {name: data}}]}
`))[1]
	expect(t, pod.Labels, map[string]string{"statefulset.kubernetes.io/pod-name": "db-6", "apps.kubernetes.io/pod-index": "6"})
	expect(t, pod.Spec.Volumes[0].PersistentVolumeClaim.ClaimName, "data-db-6")
}

func TestAWorkloadsPodsShareTheirContainers(t *testing.T) {
	pods := all[*corev1.Pod](read(t, "{apiVersion: batch/v1, kind: Job, metadata: {name: a}, spec: {parallelism: 2, template: {spec: {containers: [{}]}}}}"))
	expect(t, &pods[0].Spec.Containers[0] == &pods[1].Spec.Containers[0], true)
}
