package ingest_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"berth.dev/berth/api/v1alpha1"
)

// podKeys are the labels and annotations that berth reads on a pod.
var podKeys = strings.Fields(`
	berth.dev/gang berth.dev/subgroup berth.dev/queue berth.dev/min-member berth.dev/strategy berth.dev/max-wait berth.dev/max-runtime
	berth.dev/preemptibility berth.dev/min-non-preemptible berth.dev/max-evictions berth.dev/checkpoint-timeout berth.dev/first-wave
	berth.dev/index berth.dev/required-topology berth.dev/preferred-topology berth.dev/cooldown berth.dev/eviction-order
	berth.dev/busy-until berth.dev/checkpointed-at berth.dev/checkpoint-requested-at berth.dev/generated berth.dev/record
	berth.dev/derived-queue berth.dev/derived-gang berth.dev/derived-priority-class berth.dev/derived-index
	scheduling.k8s.io/group-name scheduling.volcano.sh/queue-name volcano.sh/task-spec volcano.sh/preemptable volcano.sh/cooldown-time
	pod-group-name kai.scheduler/queue project priorityClassName kai.scheduler/preemptibility kai.scheduler/batch-min-member
	kai.scheduler/preemption-delay kai.scheduler/staleness-grace-period kai.scheduler/topology kai.scheduler/topology-required-placement
	spark-app-selector spark-role leaderworkerset.sigs.k8s.io/group-key leaderworkerset.sigs.k8s.io/size pod-template-hash
	queue yunikorn.apache.org/queue yunikorn.apache.org/app-id yunikorn.apache.org/task-groups yunikorn.apache.org/task-group-name
	yunikorn.apache.org/schedulingPolicyParameters scheduling.x-k8s.io/pod-group`)

// FuzzPodSettings gives one tenant's pods three labels and annotations, under each scheduler's name and kind of owner.
func FuzzPodSettings(f *testing.F) {
	seed := func(scheduler, owner uint8, pairs ...string) {
		key := func(i int) uint8 {
			for at, known := range podKeys {
				if strings.HasSuffix(known, pairs[i]) {
					return uint8(at)
				}
			}
			panic("no key ends in " + pairs[i])
		}
		f.Add(scheduler, owner, key(0), pairs[1], key(2), pairs[3], key(4), pairs[5])
	}
	seed(0, 1, "min-member", "6", "dev/preemptibility", "semi-preemptible", "min-non-preemptible", "1")
	seed(0, 0, "dev/cooldown", "9999h", "busy-until", "never", "checkpoint-timeout", "1e9")
	seed(0, 2, "max-evictions", "0", "max-wait", "1", "max-runtime", "90s")
	seed(0, 1, "min-member", "1000000", "first-wave", "1", "required-topology", "rack")
	seed(0, 3, "dev/queue", "b", "derived-queue", "b", "generated", "true")
	seed(1, 0, "volcano.sh/preemptable", "false", "cooldown-time", "9999h", "queue-name", "a")
	seed(1, 0, "queue-name", "b", "task-spec", "x", "spark-role", "driver")
	seed(2, 1, "kai.scheduler/queue", "a", "priorityClassName", "system-node-critical", "batch-min-member", "2")
	seed(2, 2, "project", "b", "staleness-grace-period", "-1", "kai.scheduler/preemptibility", "non-preemptible")
	seed(3, 1, "task-groups", `[{"name": "w", "minMember": 2, "minResource": {"nvidia.com/gpu": 1}}]`, "task-group-name", "w", "apache.org/queue", "root.a")
	seed(3, 0, "apache.org/queue", "root.b", "app-id", "x", "schedulingPolicyParameters", "placeholderTimeoutInSeconds=1")
	f.Fuzz(func(t *testing.T, scheduler, owner, key1 uint8, value1 string, key2 uint8, value2 string, key3 uint8, value3 string) {
		c, settings := newCluster(t), map[string]string{}
		for i, key := range []uint8{key1, key2, key3} {
			settings[podKeys[int(key)%len(podKeys)]] = []string{value1, value2, value3}[i]
		}
		for i := range 8 {
			pod := newPod("a", i, 1)
			pod.Labels, pod.Annotations, pod.Spec.SchedulerName = settings, settings, schedulers[int(scheduler)%len(schedulers)]
			if kind := []string{"", "Job", "ReplicaSet", "DaemonSet"}[owner%4]; kind != "" {
				pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: kind, Name: "owner", UID: "owner", Controller: new(true)}}
				pod.Spec.NodeSelector = map[string]string{corev1.LabelHostname: "n0"}
			}
			c.create(pod)
		}
		c.requireFairness()
	})
}

// groupKinds are the kinds that describe a gang, each with how a pod joins the group g and its subgroup x or y.
var groupKinds = []struct {
	apiVersion, kind string
	join             func(pod *corev1.Pod, subGroup string)
}{
	{"scheduling.berth.dev/v1alpha1", "Gang", func(p *corev1.Pod, sub string) {
		p.Labels[v1alpha1.GangLabel], p.Labels[v1alpha1.SubGroupLabel] = "g", sub
	}},
	{"scheduling.volcano.sh/v1beta1", "PodGroup", func(p *corev1.Pod, sub string) {
		p.Annotations["scheduling.k8s.io/group-name"], p.Labels["volcano.sh/task-spec"] = "g", sub
	}},
	{"scheduling.run.ai/v2alpha2", "PodGroup", func(p *corev1.Pod, sub string) {
		p.Annotations["pod-group-name"], p.Labels["kai.scheduler/subgroup-name"] = "g", sub
	}},
	{"scheduling.k8s.io/v1beta1", "PodGroup", func(p *corev1.Pod, _ string) {
		p.Spec.SchedulingGroup = &corev1.PodSchedulingGroup{PodGroupName: new("g")}
	}},
	{"scheduling.x-k8s.io/v1alpha1", "PodGroup", func(p *corev1.Pod, _ string) { p.Labels["scheduling.x-k8s.io/pod-group"] = "g" }},
	{"scheduling.sigs.k8s.io/v1alpha1", "PodGroup", func(p *corev1.Pod, _ string) { p.Labels["pod-group.scheduling.sigs.k8s.io"] = "g" }},
}

// addGroup gives tenant a one of groupKinds, with 8 pods. Its body is flow YAML, and its record JSON.
func (c *cluster) addGroup(kind int, body, record string, hasSubGroups bool) error {
	k := groupKinds[kind%len(groupKinds)]
	annotations, _ := json.Marshal(map[string]string{v1alpha1.RecordAnnotation: `{"uid": "g", ` + record + "}"}) // strings always encode
	err := c.apply(fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {name: g, namespace: a, annotations: %s}\n%s", k.apiVersion, k.kind, annotations, body))
	for i := range 8 {
		pod, subGroup := newPod("a", i, 1), ""
		if hasSubGroups {
			subGroup = []string{"x", "y"}[i%2]
		}
		k.join(pod, subGroup)
		c.create(pod)
	}
	return err
}

// FuzzGroups gives one tenant a group in any dialect, with any spec, status and record.
func FuzzGroups(f *testing.F) {
	const forged = `"phase": "Admitted", "admittedAt": "2040-01-01T00:00:00Z", "lapses": -1, "evictions": 99, "core": {"parts": [{"pods": 8}, {"subGroup": "x", "pods": -1}]}`
	f.Add(uint8(0), "spec: {preemptibility: semi-preemptible, minSubGroup: 1, subGroups: [{name: x, minMember: 4}, {name: \"y\", minMember: 2, segmentSize: 1}]}", "", true)
	f.Add(uint8(0), "spec: {minMember: 4, minResources: {nvidia.com/gpu: 6}, protection: {cooldown: 9h, maxEvictions: 0}}\nstatus: {"+forged+"}", "", false)
	f.Add(uint8(1), "spec: {queue: a, minMember: 4, minTaskMember: {x: 2}, subGroupPolicy: [{name: s, matchLabelKeys: [volcano.sh/task-spec], subGroupSize: 2}]}", forged, true)
	f.Add(uint8(1), "spec: {queue: b, minMember: 1, minResources: {nvidia.com/gpu: 8}}\nstatus: {phase: Inqueue}", `"elastic": {"cpu": "1e-999999999"}`, false)
	f.Add(uint8(2), "spec: {queue: a, priorityClassName: inference, minMember: 2}", forged, false)
	f.Add(uint8(2), "spec: {queue: a, preemptibility: semi-preemptible, minSubGroup: 1, subGroups: [{name: x, minMember: 2}, {name: z}, {name: \"y\", parent: z}]}", `"succeeded": [{"subGroup": "x", "pods": ["p"]}]`, true)
	f.Add(uint8(3), "spec: {schedulingPolicy: {gang: {minCount: 3}}, disruptionMode: {all: {}}, schedulingConstraints: {topology: [{key: rack}]}}", forged, false)
	f.Add(uint8(4), "spec: {minMember: 2, minResources: {requests.nvidia.com/gpu: 6}}", `"phase": "Running", "startedAt": "2040-01-01T00:00:00Z"`, false)
	f.Fuzz(func(t *testing.T, kind uint8, body, record string, hasSubGroups bool) {
		c := newCluster(t)
		if !strings.Contains(body, "---") && c.addGroup(int(kind), body, record, hasSubGroups) == nil { // a second document could be a Queue
			c.requireFairness()
		}
	})
}
