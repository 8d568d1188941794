package ingest_test

import (
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"berth.dev/berth/api/v1alpha1"
)

func TestAPodOfA135WorkloadWaitsUnlessItHasAnotherGang(t *testing.T) {
	const (
		inSpec   = `{"f:spec":{"f:schedulerName":{},"f:workloadRef":{".":{},"f:name":{},"f:podGroup":{}}}}`
		inLabels = `{"f:metadata":{"f:labels":{"f:workloadRef":{}}},"f:spec":{"f:schedulerName":{}}}`
		inMap    = `{"f:spec":{"f:nodeSelector":{"f:workloadRef":{}}},"f:status":{"f:workloadRef":{}}}`
	)
	for _, each := range []struct {
		fields, gang string
		waits        bool
	}{{inSpec, "", true}, {inSpec, "train", false}, {inLabels, "", false}, {inMap, "", false}} {
		c, pod := newCluster(t), newPod("a", 0, 1)
		pod.ManagedFields = []metav1.ManagedFieldsEntry{{}, {FieldsV1: metav1.NewFieldsV1(each.fields)}}
		if each.gang != "" {
			pod.Labels[v1alpha1.GangLabel], pod.Labels[v1alpha1.MinMemberLabel] = each.gang, "1"
		}
		c.create(pod)
		if reasons := c.wait(0); strings.Contains(reasons, "spec.workloadRef") != each.waits || (c.runningIn("a") == 0) != each.waits {
			t.Errorf("%+v: %d pods run, and the reasons are %q", each, c.runningIn("a"), reasons)
		}
	}
}

func TestALatePodDoesNotMoveItsGroupToAnotherQueue(t *testing.T) {
	for _, label := range []string{"", "elsewhere"} {
		c := newCluster(t)
		if err := c.apply(`
{apiVersion: scheduling.berth.dev/v1alpha1, kind: Queue, metadata: {name: named}, spec: {}}
---
{apiVersion: scheduling.berth.dev/v1alpha1, kind: Queue, metadata: {name: elsewhere}, spec: {}}
---
{apiVersion: scheduling.k8s.io/v1beta1, kind: PodGroup, metadata: {name: train, namespace: a}, spec: {schedulingPolicy: {gang: {minCount: 1}}}}`); err != nil {
			t.Fatal(err)
		}
		for i, labels := range []map[string]string{{v1alpha1.QueueLabel: "named"}, {v1alpha1.QueueLabel: label, "spark-role": "driver"}} {
			pod := newPod("a", i, 1)
			pod.Labels, pod.Spec.SchedulingGroup = labels, &corev1.PodSchedulingGroup{PodGroupName: new("train")}
			c.create(pod)
			c.wait(time.Minute)
		}
		if q, _ := c.Queue("named"); c.runningIn("a") != 2 || len(q.Used) == 0 {
			t.Errorf("with the label %q, %d pods run, and the first one's queue is charged %v", label, c.runningIn("a"), q.Used)
		}
	}
}
