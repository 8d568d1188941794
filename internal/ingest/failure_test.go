package ingest

import (
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/model"
)

func TestOnlyALaterReadinessIsARepair(t *testing.T) {
	created := time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)
	for after, want := range map[time.Duration]bool{-time.Hour: true, -time.Second: false, 10 * time.Minute: false, time.Hour: true} {
		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{CreationTimestamp: metav1.NewTime(created)}}
		node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue, LastTransitionTime: metav1.NewTime(created.Add(after))}}
		if got := !repairTime(node).IsZero(); got != want {
			t.Errorf("ready %s after its creation: got %v, want %v", after, got, want)
		}
	}
}

func TestTolerationsThatKeepAMemberOnItsNode(t *testing.T) {
	const exists, noExecute = corev1.TolerationOpExists, corev1.TaintEffectNoExecute
	for _, each := range []struct {
		corev1.Toleration
		keeps bool
	}{
		{corev1.Toleration{Key: corev1.TaintNodeUnreachable, Operator: exists, Effect: noExecute, TolerationSeconds: new(int64(300))}, false},
		{corev1.Toleration{Key: corev1.TaintNodeNotReady, Operator: exists, Effect: noExecute, TolerationSeconds: new(int64(301))}, true},
		{corev1.Toleration{Key: "nvidia.com/gpu", Operator: exists}, false},
		{corev1.Toleration{Operator: exists}, true},
		{corev1.Toleration{Operator: exists, Effect: corev1.TaintEffectNoSchedule}, true},
		{corev1.Toleration{Operator: exists, Effect: corev1.TaintEffectPreferNoSchedule}, false},
	} {
		if got := outlastsFailure(each.Toleration); got != each.keeps {
			t.Errorf("%+v: got %v, want %v", each.Toleration, got, each.keeps)
		}
	}
}

func TestFaultySparesAreInvalid(t *testing.T) {
	for _, text := range []string{"one", "-1", "1025", "1.5"} {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{v1alpha1.SparesLabel: text}}, Spec: corev1.PodSpec{SchedulerName: "berth"}}
		why := Translator{SchedulerNames: []string{"berth"}}.Translate(pod).(*model.PodSpec).Blocked
		if why == nil || !strings.Contains(why.String(), v1alpha1.SparesLabel) {
			t.Errorf("%q: got %v, want a fault in the label", text, why)
		}
	}
}
