package manifest

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func amounts(list corev1.ResourceList) string {
	var parts []string
	for name, amount := range list {
		parts = append(parts, string(name)+"="+amount.String())
	}
	slices.Sort(parts)
	return strings.Join(parts, " ")
}

func readPod(t *testing.T, fields string) *corev1.Pod {
	t.Helper()
	return all[*corev1.Pod](read(t, "apiVersion: v1\nkind: Pod\n"+fields))[0]
}

func TestAPodOnANodeRunsUnlessItSaysOtherwise(t *testing.T) {
	const bound = "metadata: {name: a}\nspec: {nodeName: n1, containers: [{name: main}]}\n"
	expect(t, readPod(t, bound).Status.Phase, corev1.PodRunning)
	expect(t, readPod(t, bound+"status: {phase: Pending}").Status.Phase, corev1.PodPending)
}

func TestAPodGetsTheAPIServersDefaults(t *testing.T) {
	pod := readPod(t, `
metadata: {name: a}
spec:
  hostNetwork: true
  initContainers:
  - resources: {limits: {cpu: 1}}
  containers:
  - resources: {requests: {cpu: 500m}, limits: {cpu: 2, nvidia.com/gpu: 8}}
    ports: [{containerPort: 80}]
`)
	expect(t, pod.Namespace, "default")
	expect(t, pod.Spec.SchedulerName, "default-scheduler")
	expect(t, pod.Status.Phase, corev1.PodPending)
	expect(t, *pod.Spec.Priority, 0)
	expect(t, amounts(pod.Spec.InitContainers[0].Resources.Requests), "cpu=1")
	expect(t, amounts(pod.Spec.Containers[0].Resources.Requests), "cpu=500m nvidia.com/gpu=8")
	expect(t, pod.Spec.Containers[0].Ports, []corev1.ContainerPort{{ContainerPort: 80, HostPort: 80, Protocol: "TCP"}})
}

func TestPodLevelRequests(t *testing.T) {
	for _, story := range []struct{ name, pod, container, want string }{
		{"come from the pod's limits", "{limits: {cpu: 4}}", "{}", "cpu=4"},
		{"prefer the containers' requests", "{limits: {cpu: 4, memory: 1Gi}}", "{limits: {cpu: 1, nvidia.com/gpu: 1}}", "cpu=1 memory=1Gi"},
		{"stand if given", "{requests: {cpu: 3}}", "{requests: {cpu: 1, memory: 2Gi}}", "cpu=3 memory=2Gi"},
		{"take huge pages from the pod", "{limits: {hugepages-2Mi: 8Mi}}", "{limits: {hugepages-2Mi: 2Mi}}", "hugepages-2Mi=8Mi"},
		{"or else from the containers", "{limits: {cpu: 1}}", "{limits: {hugepages-2Mi: 2Mi}}", "cpu=1 hugepages-2Mi=2Mi"},
		{"stay off unless asked for", "{}", "{limits: {cpu: 1}}", ""},
	} {
		t.Run(story.name, func(t *testing.T) {
			pod := readPod(t, fmt.Sprintf("metadata: {name: a}\nspec: {resources: %s, containers: [{resources: %s}]}", story.pod, story.container))
			expect(t, amounts(pod.Spec.Resources.Requests), story.want)
		})
	}
}

func TestPriorityComesFromTheClass(t *testing.T) {
	const classes = `
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClassList
items:
- {metadata: {name: patient}, value: 100, preemptionPolicy: Never}
- {metadata: {name: normal}, value: 10, globalDefault: true}
- {metadata: {name: higher}, value: 20, globalDefault: true}
`
	for spec, want := range map[string]string{
		"{priorityClassName: patient}": "patient 100 Never",
		"{}":                           "normal 10 PreemptLowerPriority",
		"{priorityClassName: system-cluster-critical}": "system-cluster-critical 2000000000 PreemptLowerPriority",
		"{priorityClassName: system-node-critical}":    "system-node-critical 2000001000 PreemptLowerPriority",
		"{priorityClassName: not-dumped, priority: 7}": "not-dumped 7 PreemptLowerPriority",
		"{priority: 0}": " 0 PreemptLowerPriority",
	} {
		got := readPod(t, "metadata: {name: a}\nspec: "+spec+classes).Spec
		expect(t, fmt.Sprintf("%s %d %s", got.PriorityClassName, *got.Priority, *got.PreemptionPolicy), want)
	}
}

func TestLabelKeysAreMergedOnlyIntoNewPods(t *testing.T) {
	for uid, want := range map[string]string{"": "app=a,run in (7),team notin (red)", "5f0e": "app=a"} {
		pod := readPod(t, `
metadata: {name: a, uid: "`+uid+`", labels: {run: "7", team: red}}
spec:
  affinity:
    podAntiAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
      - {labelSelector: {matchLabels: {app: a}}, matchLabelKeys: [run, absent], mismatchLabelKeys: [team]}
      - {matchLabelKeys: [run]}
`)
		terms := pod.Spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution
		expect(t, metav1.FormatLabelSelector(terms[0].LabelSelector), want)
		expect(t, terms[1].LabelSelector, nil)
	}
}

func TestOnlyHandWrittenNodesGetWhatAKubeletWouldAdd(t *testing.T) {
	var got []string
	for _, node := range all[*corev1.Node](read(t, `
apiVersion: v1
kind: NodeList
items:
- {metadata: {name: plain}, status: {capacity: {cpu: 8}}}
- {metadata: {name: exact, labels: {kubernetes.io/hostname: own}}, status: {capacity: {cpu: 8}, allocatable: {cpu: 7, pods: 0}}}
- {metadata: {name: dumped, uid: 5f0e}, status: {capacity: {cpu: 8}}}
`)) {
		got = append(got, node.Labels[corev1.LabelHostname]+": "+amounts(node.Status.Allocatable))
	}
	expect(t, got, []string{"plain: cpu=8 pods=110", "own: cpu=7 pods=0", ": cpu=8"})
}

func TestNamesAndNamespacesAreMadeWhereNeeded(t *testing.T) {
	set := read(t, `
{apiVersion: v1, kind: Namespace, metadata: {name: given}}
---
apiVersion: v1
kind: PodList
items:
- metadata: {generateName: run-}
- metadata: {generateName: run-}
- metadata: {name: run-1}
- metadata: {generateName: run-, namespace: given}
`)
	expect(t, names(set), []string{
		`Namespace "given"`, `Pod "default/run-0"`, `Pod "default/run-2"`, `Pod "default/run-1"`, `Pod "given/run-0"`, `Namespace "default"`,
	})
	for _, namespace := range all[*corev1.Namespace](set) {
		expect(t, namespace.Labels, map[string]string{"kubernetes.io/metadata.name": namespace.Name})
	}
}
