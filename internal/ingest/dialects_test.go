package ingest_test

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"berth.dev/berth/api/v1alpha1"
)

func TestAPodOfA135WorkloadWaitsUnlessItHasAnotherGang(t *testing.T) {
	const (
		inSpec   = `{"f:spec":{"f:schedulerName":{},"f:workloadRef":{".":{},"f:name":{},"f:podGroup":{}}}}`
		inLabels = `{"f:metadata":{"f:labels":{"f:workloadRef":{}}},"f:spec":{"f:schedulerName":{}}}`
	)
	for _, each := range []struct {
		fields, gang string
		waits        bool
	}{{inSpec, "", true}, {inSpec, "train", false}, {inLabels, "", false}} {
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
