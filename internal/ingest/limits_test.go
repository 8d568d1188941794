package ingest_test

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// list joins so many items, in which # stands for a number from 1.
func list(count int, item string) string {
	items := make([]string, count)
	for i := range items {
		items[i] = strings.ReplaceAll(item, "#", fmt.Sprint(i+1))
	}
	return strings.Join(items, ", ")
}

// A limit is some text with a list in it, and the most items that this may have.
type limit struct {
	text, item string
	most       int
	says       string
}

// hold checks that a limit refuses one item more, and no fewer, and that neither stops the other tenant.
func (l limit) hold(t *testing.T, submit func(c *cluster, text string) error) {
	t.Helper()
	for _, count := range []int{l.most, l.most + 1} {
		c := newCluster(t)
		if err := submit(c, fmt.Sprintf(l.text, list(count, l.item))); err != nil {
			t.Fatal(err)
		}
		if reasons := c.wait(0); strings.Contains(reasons, l.says) != (count > l.most) {
			t.Errorf("with %d items, and a limit that says %q:\n%.500s", count, l.says, reasons)
		}
		c.requireFairness()
	}
}

func TestLimitsOnAPod(t *testing.T) {
	const main = "containers: [{name: main}], "
	for _, l := range []limit{
		{main + "affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [%s]}}", "{topologyKey: rack, labelSelector: {matchLabels: {k#: v}}}", 64, "has 65 terms"},
		{main + "topologySpreadConstraints: [%s]", "{topologyKey: k#, maxSkew: 1}", 64, "has 65 terms"},
		{main + "nodeSelector: {%s}", "k#: v", 1024, "has 1025 requirements"},
		{main + "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: k, operator: In, values: [%s]}]}]}}}", "v#", 20_000, "has 20001 values"},
		{main + "tolerations: [%s]", "{key: k#}", 256, "spec.tolerations: has 257 entries, and the limit is 256"},
		{main + "volumes: [%s]", "{name: v#, persistentVolumeClaim: {claimName: v#}}", 256, "has 257 claims"},
		{"containers: [{name: main, ports: [%s]}]", "{containerPort: #, hostPort: #}", 1024, "has 1025 host ports"},
		{"containers: [%s]", "{name: c#, resources: {requests: {example.com/r#: 1}}}", 64, "has 65 resources"},
	} {
		t.Run(l.says, func(t *testing.T) {
			l.hold(t, func(c *cluster, spec string) error {
				return c.apply("{apiVersion: v1, kind: Pod, metadata: {name: p, namespace: a}, spec: {schedulerName: berth, " + spec + "}}")
			})
		})
	}
}

func TestLimitsOnAGroupHoldInEachDialect(t *testing.T) {
	const berth, volcano, kai, coscheduling = 0, 1, 2, 4
	for kind, limits := range map[int][]limit{
		berth: {
			{"spec: {subGroups: [%s]}", "{name: s#}", 1024, "has 1025 entries"},
			{"spec: {subGroups: [%s]}", "{name: s#, minMember: 1000, segmentSize: 1}", 10, "has 11000 segments"},
			{"spec: {minResources: {%s}}", "r#: 1", 64, "has 65 resources"},
		},
		volcano: {
			{"spec: {queue: a, minMember: 2000, minTaskMember: {%s}}", "r#: 1", 1024, "has 1025 subgroups"},
			{"spec: {queue: a, subGroupPolicy: [%s]}", "{name: s#, matchLabelKeys: [k]}", 64, "has 65 entries"},
			{"spec: {queue: a, subGroupPolicy: [{name: s, matchLabelKeys: [%s]}]}", "k#", 64, "has 65 label keys"},
		},
		kai:          {{"spec: {queue: a, subGroups: [%s]}", "{name: s#}", 1024, "has 1025 subgroups"}},
		coscheduling: {{"spec: {minResources: {%s}}", "r#: 1", 64, "has 65 resources"}},
	} {
		for _, l := range limits {
			t.Run(groupKinds[kind].apiVersion+" "+l.says, func(t *testing.T) {
				l.hold(t, func(c *cluster, body string) error { return c.addGroup(kind, body, "", false) })
			})
		}
	}
}

func TestLongTextIsRefusedInFewWords(t *testing.T) {
	for says, annotation := range map[string][2]string{
		"metadata.annotations: has 300004 bytes": {"note", strings.Repeat("x", 300_000)},
		"queue: has 100000 characters":           {"berth.dev/queue", strings.Repeat("x", 100_000)},
		"is not a length of time":                {"berth.dev/max-wait", strings.Repeat("x", 100_000)},
	} {
		c, pod := newCluster(t), newPod("a", 0, 1)
		pod.Annotations[annotation[0]] = annotation[1]
		c.create(pod)
		if reasons := c.wait(0); !strings.Contains(reasons, says) || len(reasons) > 300 {
			t.Errorf("want %q, briefly; got %.400s", says, reasons)
		}
	}
}

func TestManyShapes(t *testing.T) {
	inGang := map[string]string{"berth.dev/gang": "g", "berth.dev/min-member": "10000"}
	for name, test := range map[string]struct {
		labels       map[string]string
		shapes, runs int
		says         string
	}{
		"of lone pods":   {shapes: 12_000, runs: 12_000},
		"in one gang":    {labels: inGang, shapes: 10_000, runs: 10_000},
		"past the limit": {labels: inGang, shapes: 10_001, says: "has 10001 kinds of pod"},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCluster(t)
			c.addShapes(test.shapes, test.labels)
			c.create(newPod("b", 0, 6))
			if reasons := c.wait(0); c.runningIn("a") != test.runs || c.runningIn("b") != 1 || !strings.Contains(reasons, test.says) {
				t.Errorf("a runs %d pods, and b %d:\n%.500s", c.runningIn("a"), c.runningIn("b"), reasons)
			}
		})
	}
}

func TestOthersGoBetweenTheStepsOfAGangWithManyShapes(t *testing.T) {
	c := newCluster(t)
	for _, gang := range []string{"g", "h"} { // they grow in turns
		c.addShapes(2_500, map[string]string{"berth.dev/gang": gang, "berth.dev/min-member": "1"})
	}
	if bound := len(c.Schedule(c.now).Bindings); bound == 0 || bound > 1_000 {
		t.Fatalf("one pass took %d of its steps", bound)
	}
	c.create(newPod("b", 0, 6))
	if first := c.Schedule(c.now).Bindings[0].Pod; first.Namespace != "b" {
		t.Errorf("%s went before the other tenant's pod", first)
	}
}

// addShapes gives tenant a pods that are all unlike, and a node for them.
func (c *cluster) addShapes(count int, labels map[string]string) {
	if err := c.apply("{apiVersion: v1, kind: Node, metadata: {name: large}, status: {allocatable: {memory: 1Ti, pods: 20000}}}"); err != nil {
		c.t.Fatal(err)
	}
	for i := range count {
		pod := newPod("a", i, 0)
		pod.Name += labels["berth.dev/gang"]
		pod.Labels, pod.Spec.Containers[0].Resources.Requests[corev1.ResourceMemory] = labels, *resource.NewQuantity(int64(i+1), resource.DecimalSI)
		c.create(pod)
	}
}
